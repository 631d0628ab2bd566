"""Helpers that let a formulation read like its formula: labels, kernels and weighted sums."""

from typing import Any

import cvxpy as cp
import numpy as np

from .. import inputs
from ..algorithms import kernels
from ..inputs import Array
from .shared.kernelised import GRAM_REMEDY, features_of


def named(name: str, value: Any) -> cp.Constant:
    """Data that prints under its textbook name."""
    return cp.Constant(np.asarray(value, dtype=float), name=name)


def with_ones(X: Array) -> Array:
    """X with a leading column of ones, so that the first weight is the bias."""
    return np.column_stack([np.ones(len(X)), X])


def class_codes(y: Array) -> Array:
    return inputs.labels(y, len(y))[1]


def one_hot(y: Array) -> Array:
    """1-of-K targets, with the classes in sorted order."""
    codes = class_codes(y)
    return np.eye(codes.max() + 1)[codes]


def signs(y: Array) -> Array:
    """+1 for the larger of two labels, and -1 for the other."""
    classes, codes = inputs.labels(y, len(y))
    inputs.require_two_classes(classes)
    return 2.0 * codes - 1


signs.gives_signs = True  # type: ignore[attr-defined]  # so that algebra can see through it


def gram(X: Array, **options: Any) -> Array:
    """The matrix K of inner products k(x_i, x_j)."""
    inputs.require_small(len(X) ** 2, "The kernel matrix", GRAM_REMEDY)
    kernel = kernels.choose(X, **options)
    if isinstance(kernel, kernels.Linear):
        return X @ X.T
    K = kernel.block(kernel.points(X), kernel.points(X)) + kernel.offset
    return (K + K.T) / 2


def features(X: Array, kernel: Any = "linear", **options: Any) -> Array:
    """Points whose distances are those in the kernel's feature space."""
    if kernel == "linear":
        return X
    chosen = kernels.choose(X, kernel=kernel, **options)
    return features_of(chosen, chosen.points(X))


def total(terms: cp.Expression, weights: Any = None) -> cp.Expression:
    """The sum of the terms, times one weight for all or one weight each."""
    if weights is None:
        return cp.sum(terms)
    return weights * cp.sum(terms) if np.ndim(weights) == 0 else weights @ terms


def squares(M: cp.Expression, weights: Any = None) -> cp.Expression:
    """The sum of the squared entries, times one weight for all rows or one weight each."""
    if weights is None:
        return cp.sum_squares(M)
    if np.ndim(weights) == 0:
        return weights * cp.sum_squares(M)
    return cp.sum_squares(cp.multiply(np.sqrt(weights)[:, None], M))
