"""The only code that knows cvxpy's node classes."""
