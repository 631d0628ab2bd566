"""Solve one formulation, or compare many, believing no solver."""
