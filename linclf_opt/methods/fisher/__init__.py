"""Fisher's discriminant"""

CHAPTER = 2
SYMBOLS = {
    "X": "the data: n points x_i as rows, with d features each",
    "m_k": "the mean of class k, which has n_k points. m is the mean of all points",
    r"\delta": "the difference of two class means, m_2 - m_1",
    "S_W": "the within-class scatter: the sum of (x_i - m_k)(x_i - m_k)ᵀ for x_i in class k",
    "S_B": "the between-class scatter: δδᵀ, or for K classes the sum of n_k (m_k - m)(m_k - m)ᵀ",
    "w": "a direction on which the points are projected",
    "s_k^2": "the scatter of class k along w",
    "W": "several such directions, as columns",
    "M, R": "roots of the scatters, with S_B = M Mᵀ and S_W + S_B = RᵀR",
    "t": "in the SDP, a bound on J. In least squares, the targets",
    "J(w)": "Fisher's criterion, the ratio of wᵀ S_B w to wᵀ S_W w",
}
