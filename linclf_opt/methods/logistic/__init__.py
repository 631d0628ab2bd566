"""Logistic regression"""

CHAPTER = 7
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "t": "the labels of two classes, as -1 and 1",
    "w, b": "the weights and the offset",
    "y(x)": "the score of a point, wᵀx + b",
    r"\sigma": "the sigmoid, 1 / (1 + exp(-a))",
    "C": "the weight of the loss against the penalty on w",
    r"\alpha": "the dual's variable: C times the probability of the wrong label",
}
