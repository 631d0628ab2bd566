# %% [markdown]
# # Versicolor and virginica are not separable
# The proof is a point that lies in both convex hulls, in exact fractions.

# %%
from sklearn.datasets import load_iris

import linclf_opt as lo

X, y = load_iris(return_X_y=True)
proof = lo.separability(X[50:], y[50:])
print(proof)
print("checked:", proof.verify())

# %% [markdown]
# You need not trust this package: the program below uses the standard library alone.

# %%
print(proof.script())
