"""Tuned numerical routines on arrays. They use no cvxpy, and certificates judge their answers."""
