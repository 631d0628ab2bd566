"""Bayesian logistic regression"""

from .posterior import Posterior as Posterior  # stored solutions look for it here

CHAPTER = 8
TWO_CLASSES = True
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "t": "the labels of two classes, as -1 and 1",
    "w, b": "the weights and the offset",
    "C": "the variance of the Gaussian prior on each weight",
    "y(x)": "the score of a point, wᵀx + b",
    r"\sigma": "the sigmoid, 1 / (1 + exp(-a))",
}
