"""Work on cvxpy's expression trees, whose node classes are not a stable interface."""
