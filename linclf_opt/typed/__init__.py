"""Take a problem as people type it, with loops and plain products, to the form that cvxpy likes."""
