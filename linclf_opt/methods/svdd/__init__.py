"""Support vector data description"""

CHAPTER = 5
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "a, r": "the ball's centre, and its squared radius",
    r"\xi": "how far the squared distance of each point exceeds r",
    "C": "the price of each unit of ξ",
    r"\alpha": "the multipliers. The centre is the mean of the points with these weights",
    "s": "with known outliers, r - ‖a‖² in place of r. Their constraints are turned round",
    "K": "the kernel matrix, with entries k(x_i, x_j)",
}
