"""Small synthetic data sets, each made to show one effect. Figures use them if given no data."""

import numpy as np

from ..inputs import Array


def clouds(
    centres: list, sizes: list[int], spread: list | float = 0.6, seed: int = 1
) -> tuple[Array, Array]:
    rng, codes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    noise = rng.normal(size=(len(codes), 2)) @ np.dot(np.eye(2), spread)
    return np.array(centres)[codes] + noise, np.array(list("ABCD"))[codes]


def three_classes() -> tuple[Array, Array]:
    """Each lies at its own angle, so that the three pairwise boundaries miss each other."""
    parts, layout = [], [([0, 2.6], 0.3), ([-2.4, -1.2], 0.7), ([2.4, -1.2], 2.5)]
    for seed, (centre, angle) in enumerate(layout):
        c, s = np.cos(angle), np.sin(angle)
        parts.append(clouds([centre], [25], [[1.1 * c, 1.1 * s], [-0.35 * s, 0.35 * c]], seed)[0])
    return np.vstack(parts), np.repeat(list("ABC"), 25)


def far_points() -> tuple[Array, Array]:
    X, y = clouds([[-1, 1], [1, -1], [8, -6]], [40, 40, 14], [[0.9, 0.7], [-0.3, 0.4]])
    return X, np.where(y == "C", "B", y)


def three_in_a_row() -> tuple[Array, Array]:
    return clouds([[-3, -3], [0, 0], [3, 3]], [30] * 3, [[0.9, -0.7], [0.3, 0.4]])


def slanted() -> tuple[Array, Array]:
    return clouds([[0, 0], [3, 0]], [80, 80], [[1.5, 1.1], [-0.2, 0.3]])


def narrowly_separable() -> tuple[Array, Array]:
    return clouds([[1, 2], [3.2, 2]], [15, 15], [[0.8, 0.9], [-0.2, 0.2]], seed=2)


def overlapping() -> tuple[Array, Array]:
    return clouds([[0, 0], [2, 0.8]], [12, 12], 0.9, seed=3)


def two_lumps() -> Array:
    return clouds([[0, 0], [3, 1.5]], [35, 25])[0]
