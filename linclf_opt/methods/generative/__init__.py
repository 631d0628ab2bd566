"""Gaussian classes"""

CHAPTER = 6
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    r"\mu_k, \Sigma": "the model's class means and shared covariance",
    r"\Lambda, H": "its natural parameters: the inverse of Σ, and that times the means",
    "S, B": "the data's moments XᵀX / n and XᵀT / n",
    "D": "a diagonal matrix with the roots of the classes' shares of the data",
    "m_k, S_W": "the data's class means and within-class scatter",
    "T": "the labels: row i is 1 in the column of point i's class, and 0 elsewhere",
}
