"""All the code on which a proved bound rests. docs/proofs.md gives its argument.

Nothing here searches, calls a solver or imports cvxpy.
"""
