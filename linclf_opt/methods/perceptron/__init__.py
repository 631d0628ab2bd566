"""The perceptron"""

CHAPTER = 3
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "t": "the labels of two classes, as -1 and 1",
    r"\phi_i": "point i with a leading 1, so that the first weight is the bias. Φ has these rows",
    "Z": "the rows z_i = t_i φ_i, so that Z w holds the margins",
    "w": "the weights. With K classes, they are the columns of W",
    r"\xi": "how far each margin falls short of 1",
    r"\lambda, \alpha": "the multipliers of the margins: a weight for each point",
    r"\gamma, \eta": "the widest margin, and the size of the update rule's steps",
    "T": "the labels: row i is 1 in the column of point i's class, and 0 elsewhere",
}
