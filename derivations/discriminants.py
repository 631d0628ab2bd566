"""Linear discriminants for two classes, and three ways to extend them to K.

W holds one weight vector a class, as columns, and its first row holds the biases.
"""

import networkx as nx
import numpy as np

import linclf_opt as lo
from linclf_opt.answers import Discriminant
from linclf_opt.methods.discriminants import Committee

derivation = lo.Derivation(
    "Linear discriminants",
    method="discriminants",
    figures=["decision_regions"],
    w=lambda rng, d: rng.normal(size=d),
    x=lambda rng, d: rng.normal(size=d),
    b=lambda rng: rng.normal(),
    W=lambda rng, d: rng.normal(size=(d + 1, 3)),
    share=lambda rng: rng.uniform(0, 1),
)
step, mistake = derivation.step, derivation.mistake

CLASSES, SIGNS, PAIRS = np.arange(3), np.array([-1, 1]), [(0, 1), (0, 2), (1, 2)]


def binaries(W):
    return [Discriminant.stacked(column, SIGNS) for column in W.T]


@step(r"y(x) = w^\top x + w_0, \qquad \text{signed distance} = \frac{y(x)}{\|w\|}")
def distance_to_the_boundary(x, w, b):
    """Walking that far against w lands on the boundary, to which w is normal."""
    distance = (w @ x + b) / np.linalg.norm(w)
    foot = x - distance * w / np.linalg.norm(w)
    return lo.equal(w @ foot, -b)


@step(r"y(x) \ge 0 \ \Rightarrow\ t = +1", after=distance_to_the_boundary)
def ties_are_positive(w):
    """The boundary itself belongs to the positive class."""
    return list(Discriminant(w, 0, SIGNS).predict([w, 0 * w, -w])) == [1, 1, -1]


@mistake(r"K - 1\ \text{or}\ K\ \text{classifiers against the rest}\ \text{decide every point}")
def one_versus_rest_decides(X, W):
    """Several classes can claim a point. With K classifiers it can also be claimed by none."""
    claims = Committee(CLASSES, binaries(W[:, :2])).claims(X)
    return lo.equal(claims.sum(axis=1), 1, names=("classes that claim each point", "wanted"))


@mistake(r"K (K - 1) / 2\ \text{classifiers and a majority vote}\ \text{decide every point}")
def one_versus_one_decides(X, W):
    """The votes can tie."""
    claims = Committee(CLASSES, binaries(W), PAIRS).claims(X)
    return lo.equal(claims.sum(axis=1), 1, names=("classes tied for the lead", "wanted"))


@step(
    r"\text{tied votes} \ \Rightarrow\ \text{the pairwise wins form a cycle}",
    after=ties_are_positive,
)
def a_tie_is_a_cycle(X, W):
    """Without a cycle the wins rank the classes, and the first beats all the others."""
    for x, tied in zip(X, Committee(CLASSES, binaries(W), PAIRS).ambiguous(X), strict=True):
        scores = np.append(1, x) @ W
        wins = nx.DiGraph(
            [(k, j) if s >= 0 else (j, k) for (j, k), s in zip(PAIRS, scores, strict=True)]
        )
        yield not (tied and nx.is_directed_acyclic_graph(wins))


@step(
    r"\text{class}(x) = \operatorname*{argmax}_k\ y_k(x), \qquad \text{boundaries at}\ y_k = y_j",
    after=ties_are_positive,
    corrects=one_versus_rest_decides,
)
def one_discriminant_decides(X, W):
    """Differences of K scores are pairwise classifiers whose wins never form a cycle."""
    differences = np.column_stack([W[:, k] - W[:, j] for j, k in PAIRS])
    votes = Committee(CLASSES, binaries(differences), PAIRS).predict(X)
    return votes == Discriminant.stacked(W, CLASSES).predict(X)


@step(
    r"y_k\big(\lambda x_A + (1 - \lambda) x_B\big) = \lambda\, y_k(x_A) + (1 - \lambda)\, y_k(x_B)",
    after=one_discriminant_decides,
)
def regions_are_convex(X, W, share):
    """A class that wins at both ends of a segment wins all along it, so its region is connected."""
    ends = X[:2]
    first, last, between = Discriminant.stacked(W, CLASSES).predict(
        [*ends, [share, 1 - share] @ ends]
    )
    lo.assume(first == last)
    return between == first


@step(r"K = 2 \ \Rightarrow\ w = w_1 - w_2", after=one_discriminant_decides)
def two_scores_are_one(X, W):
    """Only the difference of the two scores matters."""
    first_wins = Discriminant.stacked(W[:, :2], CLASSES[:2]).scores(X).argmax(axis=1) == 0
    return first_wins == (Discriminant.stacked(W[:, 0] - W[:, 1], SIGNS).predict(X) == 1)
