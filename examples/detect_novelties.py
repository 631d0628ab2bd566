# %% [markdown]
# # Detect novelties
# Describe the benign tumours of the Wisconsin breast cancer data, and see what falls outside.

# %%
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linclf_opt as lo

X, y = load_breast_cancer(return_X_y=True)
train, unseen = train_test_split(X[y == 1], random_state=0)
model = make_pipeline(StandardScaler(), lo.SVDD(nu=0.05, gamma=0.01)).fit(train)
print(model[-1].certificate_)

# %%
for name, points in (("training", train), ("unseen benign", unseen), ("malignant", X[y == 0])):
    print(f"{name}: {(model.predict(points) < 0).mean():.0%} outside")
