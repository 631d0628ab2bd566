"""cvxpy's entrywise atoms, one entry each. To teach the package another, add it to `ATOMS`.

An atom with no entry still works: it prints by its name, and is dualized through its cones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import cvxpy as cp


class Algebra(Protocol):
    """What a formula may use, beside + and -. Both symbols and exact intervals provide it."""

    def times(self, u: Any, v: Any) -> Any: ...
    def exp(self, u: Any) -> Any: ...
    def log(self, u: Any) -> Any: ...
    def log1p(self, u: Any) -> Any: ...
    def abs(self, u: Any) -> Any: ...
    def relative_entropy(self, u: Any, v: Any) -> Any: ...  # u log(u / v), and 0 at u = 0


@dataclass(frozen=True)
class Atom:
    """What is known of an atom f.

    `formula(algebra, u, ...)` gives one entry of f. It serves to print f, to compare it with other
    formulas, and to enclose its value on constants.

    `conjugate(z, c)` is for a convex f of one argument, with the weight c >= 0. It lists what
    c f(u) = max over z of z u + ... adds to z u: cvxpy expressions, whose entries are summed, and
    constraints on z. `identity` says the same in LaTeX, for the worked steps.
    """

    formula: Callable[..., Any]
    conjugate: Callable[[Any, Any], list[Any]] | None = None
    identity: str | None = None


def entropy(z: Any, c: Any) -> Any:
    """-z log(z / c). The weight c is a number, or else an expression of the multipliers."""
    return c * cp.entr(z / c) if isinstance(c, float) else -cp.rel_entr(z, c)


# Each key is the atom's name in cvxpy. tests/test_dual_atoms.py checks every entry.
ATOMS = {
    "exp": Atom(
        formula=lambda f, u: f.exp(u),
        conjugate=lambda z, c: [entropy(z, c), z],
        identity=r"c\, \exp(u) = \max_{z \ge 0}\ z u - z \log(z / c) + z",
    ),
    "logistic": Atom(
        formula=lambda f, u: f.log1p(f.exp(u)),
        conjugate=lambda z, c: [entropy(z, c), entropy(c - z, c)],
        identity=r"c\, \log(1 + \exp(u)) = \max_{0 \le z \le c}\ z u - z \log(z / c) "
        r"- (c - z) \log(1 - z / c)",
    ),
    "xexp": Atom(lambda f, u: f.times(u, f.exp(u))),  # its conjugate has no closed form
    # The conjugates of these also look at the argument, so they are in duality/conjugates.py.
    "abs": Atom(lambda f, u: f.abs(u)),
    "log": Atom(lambda f, u: f.log(u)),
    "log1p": Atom(lambda f, u: f.log1p(u)),
    "entr": Atom(lambda f, u: -f.relative_entropy(u, 1)),
    "rel_entr": Atom(lambda f, u, v: f.relative_entropy(u, v)),
    "kl_div": Atom(lambda f, u, v: f.relative_entropy(u, v) - u + v),
}
