"""Arithmetic that accounts for every rounding. Proofs trust it, and `certificates.core`."""
