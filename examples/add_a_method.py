# %% [markdown]
# # Add a method of my own
# The nearest points of two convex hulls. They coincide exactly when no hyperplane separates them.

# %%
import cvxpy as cp
from sklearn.datasets import load_iris

import linclf_opt as lo


@lo.formulation
def nearest_points(X, y):
    """Find the shortest vector between the hulls."""
    u = cp.Variable(len(X), name="u", nonneg=True)
    shares = [cp.sum(u) == 2, y @ u == 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(X.T @ cp.multiply(y, u)) / 2), shares)


X, y = load_iris(return_X_y=True)
print(lo.compare([nearest_points, lo.dualize(nearest_points)], X=X, y=2.0 * (y == 0) - 1))

# %% [markdown]
# A derivation records what you claim about it. `linclf-opt check` and `report` take this file.

# %%
derivation = lo.Derivation("Nearest points")


@derivation.step(r"\operatorname{dist}(H_+, H_-) > 0 \iff \text{separable}")
def apart_means_separable(X, y):
    """Disjoint hulls have a hyperplane between them."""
    return (lo.optimum(nearest_points, X=X, y=y).certificate.lower > 0) == lo.separability(
        X, y
    ).separable


print(derivation.check())
