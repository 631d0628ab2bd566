"""Fisher's criterion, and five routes to the direction that maximises it.

The classes have the means m₁ and m₂, and S_W is their summed scatter about those means.
"""

import numpy as np

import linclf_opt as lo
from linclf_opt import fisher

derivation = lo.Derivation(
    "Fisher's discriminant",
    method="fisher",
    figures=["fisher_projection"],
    w=lambda rng, d: rng.normal(size=d),
)
step, mistake = derivation.step, derivation.mistake


def difference(X, y):
    return X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)


def within(X, y):
    deviations = np.vstack([X[y == k] - X[y == k].mean(axis=0) for k in np.unique(y)])
    return deviations.T @ deviations


def between(X, y):
    """The K-class S_B."""
    offsets = {k: X[y == k].mean(axis=0) - X.mean(axis=0) for k in np.unique(y)}
    return sum(np.sum(y == k) * np.outer(offset, offset) for k, offset in offsets.items())


def J(X, y, w):
    one, two = X[y < 0] @ w, X[y > 0] @ w
    return (two.mean() - one.mean()) ** 2 / (len(one) * one.var() + len(two) * two.var())


def regular(X, y):
    """S_W is safely invertible."""
    return np.linalg.eigvalsh(within(X, y))[0] > 1e-4 * np.sum(X.var(axis=0)) > 0


def unit(w):
    return w / np.linalg.norm(w)


@step(r"J(w) = \frac{\big(w^\top (m_2 - m_1)\big)^2}{s_1^2 + s_2^2}")
def projected_means(X, y, w):
    """Project onto w. The projected means differ by the projection of the mean difference."""
    return lo.equal((X[y > 0] @ w).mean() - (X[y < 0] @ w).mean(), w @ difference(X, y))


@step(
    r"J(w) = \frac{w^\top S_B w}{w^\top S_W w}, \qquad S_B = (m_2 - m_1)(m_2 - m_1)^\top",
    after=projected_means,
    assume=regular,
)
def a_ratio_of_quadratics(X, y, w):
    """Both parts are quadratic in w, so J ignores its length."""
    S_B = np.outer(difference(X, y), difference(X, y))
    yield lo.equal(J(X, y, w), (w @ S_B @ w) / (w @ within(X, y) @ w))
    yield lo.equal(J(X, y, w), J(X, y, 3 * w))


@step(
    r"\nabla J = \frac{2\,\big((w^\top S_W w)\, S_B w "
    r"- (w^\top S_B w)\, S_W w\big)}{(w^\top S_W w)^2}",
    after=a_ratio_of_quadratics,
    assume=regular,
)
def the_quotient_rule():
    """So J is stationary where S_B w is a multiple of S_W w."""

    def slope(X, y, w):
        S_B, S_W = np.outer(difference(X, y), difference(X, y)), within(X, y)
        return 2 * ((w @ S_W @ w) * S_B @ w - (w @ S_B @ w) * S_W @ w) / (w @ S_W @ w) ** 2

    return lo.gradient(J, slope, wrt="w")


@step(
    r"S_B w = \lambda S_W w, \qquad \lambda_{\max} = \max_w J(w)",
    after=the_quotient_rule,
    assume=regular,
)
def the_eigenproblem(X, y, w):
    """That multiple is J itself, so the top eigenvector is the best direction."""
    best, delta = lo.optimum(fisher.eigenproblem, X=X, y=y), difference(X, y)
    yield lo.equal(delta * (delta @ best["w"]), best.value * within(X, y) @ best["w"])
    yield lo.at_most(J(X, y, w), best.value)


@step(r"w \propto S_W^{-1} (m_2 - m_1)", after=the_eigenproblem, assume=regular)
def the_closed_form():
    """S_B w always points along the mean difference, so no eigensolver is needed."""
    return lo.equivalent(fisher.eigenproblem, fisher.closed_form)


@step(r"S_W = \sigma^2 I \ \Rightarrow\ w \propto m_2 - m_1", after=the_closed_form)
def round_classes(w):
    """For round classes, just join the means. A threshold halfway then classifies them."""
    cloud = np.vstack([np.eye(len(w)), -np.eye(len(w))])
    X, y = np.vstack([cloud, cloud + w]), np.repeat([-1, 1], len(cloud))
    best = lo.optimum(fisher.closed_form, X=X, y=y)
    yield lo.equal(best["w"], unit(w))
    yield lo.equal(best.answer.scores([w / 2]), 0, scale=w @ w)


@mistake(r"w \propto S_W^\dagger (m_2 - m_1)", assume=lambda X: X.shape[1] > 1)
def a_pseudo_inverse_will_do(X, y):
    """It discards the null space of S_W, where a direction may separate the classes perfectly."""
    w = np.linalg.pinv(within(X, y), rcond=1e-10) @ difference(X, y)
    best = lo.optimum(fisher.eigenproblem, X=X, y=y)
    return lo.equal(J(X, y, w), best.value, names=("J with the pseudo-inverse", "largest J"))


@step(
    r"w \propto (S_W + S_B)^{-1} (m_2 - m_1)",
    after=the_closed_form,
    corrects=a_pseudo_inverse_will_do,
)
def invert_the_total_scatter(X, y):
    """This is the same direction when S_W is invertible, and the perfect one when there is one.
    So a pseudo-inverse is safe here, and for S_W only if the mean difference is in its range."""
    delta, largest = difference(X, y), lo.optimum(fisher.eigenproblem, X=X, y=y).value
    w = np.linalg.pinv(within(X, y) + np.outer(delta, delta), rcond=1e-10) @ delta
    return lo.equal(1 / (1 + J(X, y, w)), 1 / (1 + largest), scale=1)


@step(
    r"\min_w\ w^\top S_W w \quad \text{s.t.}\ (m_2 - m_1)^\top w = 1",
    after=a_ratio_of_quadratics,
    assume=regular,
)
def as_a_qp():
    """Use the free length of w to fix the numerator. The optimum is 1 over the largest J."""

    def rescaled(best, X, y):
        return best["w"] / (difference(X, y) @ best["w"])

    return lo.equivalent(fisher.eigenproblem, fisher.qp, transform=lambda J: 1 / J, map=rescaled)


@step(
    r"\min_t\ t \quad \text{s.t.}\ t\, S_W \succeq S_B", after=a_ratio_of_quadratics, assume=regular
)
def as_an_sdp():
    """The constraint says that J(w) is at most t for every w."""
    return lo.equivalent(fisher.eigenproblem, fisher.sdp)


@step(
    r"t_i = \frac{n}{n_2}\ \text{or}\ {-\frac{n}{n_1}} \ "
    r"\Rightarrow\ w_{\mathrm{LS}} \propto S_W^{-1} (m_2 - m_1)",
    after=the_closed_form,
    assume=regular,
)
def as_least_squares():
    """Regression on these targets finds Fisher's direction, and its error follows from J."""

    def pairing(y):
        return np.sum(y > 0) * np.sum(y < 0) / len(y)

    def error(J, y):
        return len(y) ** 2 / pairing(y) / (1 + pairing(y) * J) / 2

    def regression(best, X, y):
        w = best["w"] * len(y) * best.value / (1 + pairing(y) * best.value)
        w /= difference(X, y) @ best["w"]
        return {"w": w, "b": -X.mean(axis=0) @ w}

    return lo.equivalent(fisher.closed_form, fisher.least_squares, transform=error, map=regression)


@step(
    r"S_B = \sum_k n_k (m_k - m)(m_k - m)^\top, \qquad S_B W = S_W W \Lambda",
    after=the_eigenproblem,
    y=lambda n: np.arange(n) % 3,
    assume=lambda X, y: len(X) > 3 and regular(X, y),
)
def several_classes(X, y):
    """S_B has rank at most K - 1, so that many eigenvectors carry all of the separation."""
    best, S_B, S_W = lo.optimum(fisher.multiclass, X=X, y=y), between(X, y), within(X, y)
    yield lo.equal(best.value, np.trace(np.linalg.solve(S_W, S_B)))
    for w in best["W"].T:
        yield lo.equal(S_B @ w, (w @ S_B @ w) / (w @ S_W @ w) * S_W @ w, scale=np.trace(S_B))


@step(
    r"K = 2 \ \Rightarrow\ S_B = \frac{n_1 n_2}{n} (m_2 - m_1)(m_2 - m_1)^\top",
    after=several_classes,
    assume=regular,
)
def two_classes_again():
    """For two classes the two definitions of S_B differ only by a factor."""

    def scaled(J, y):
        return J * np.sum(y > 0) * np.sum(y < 0) / len(y)

    return lo.equivalent(fisher.eigenproblem, fisher.multiclass, transform=scaled)


@step(
    r"\max_W\ 2 \langle M, W \rangle - \operatorname{tr}\big(W^\top (S_W + S_B) W\big) "
    r"= \sum_k \frac{\lambda_k}{1 + \lambda_k}",
    after=several_classes,
    assume=regular,
)
def several_classes_as_a_qp():
    """With S_B = M Mᵀ, a QP finds the span of the eigenvectors. It is checked here for K = 2."""
    return lo.equivalent(fisher.multiclass, fisher.multiclass_qp, transform=lambda r: r / (1 + r))
