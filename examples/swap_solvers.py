# %% [markdown]
# # Swap solvers
# As written, SVDD on the raw wine data defeats some solvers. Their status does not always say so.

# %%
from sklearn.datasets import load_wine

import linclf_opt as lo

X = load_wine().data[:59]
routes = [lo.svdd.primal, lo.svdd.dual]
print(lo.compare(routes, X=X, C=0.1, condition=False, time_limit=1))

# %% [markdown]
# By default the method centres and scales the data, and maps the answer back.

# %%
print(lo.compare(routes, X=X, C=0.1, tol=1e-8))
