"""Arithmetic that accounts for every rounding. With `certificates.core`, it is what proofs trust."""
