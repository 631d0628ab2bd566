"""The support vector machine"""

CHAPTER = 4
TWO_CLASSES = True
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "t": "the labels of two classes, as -1 and 1",
    "w, b": "the weights and the offset of the boundary wᵀx + b = 0",
    r"\xi": "how far each point falls short of the margin",
    "C": "the price of each unit of ξ",
    r"\alpha": "the margins' multipliers. The support vectors are the points with α_i > 0",
    r"\nu": "in place of C, the largest share of points that may lie within the margin ρ",
}
