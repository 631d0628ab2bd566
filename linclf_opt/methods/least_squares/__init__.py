"""Least squares"""

CHAPTER = 1
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    r"\tilde{X}": "X with a first column of ones",
    "T": "the labels: row i is 1 in the column of point i's class, and 0 elsewhere",
    "W": "the weights, one column a class. The first row is the bias",
    "y(x)": "the outputs for a point, one for each of the K classes",
    r"\Lambda": "the dual's variable, which is the residual at the optimum",
}
