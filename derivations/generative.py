"""Gaussian classes with a shared covariance give a linear classifier."""

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

import linclf_opt as lo
from linclf_opt import fisher, generative


def pooled(X, y):
    deviations = np.vstack([X[y == k] - X[y == k].mean(axis=0) for k in (-1, 1)])
    return deviations.T @ deviations / len(X)


def regular(X, y):
    return np.linalg.eigvalsh(pooled(X, y))[0] > 1e-2 * X.var(axis=0).sum() > 0


derivation = lo.Derivation("Gaussian classes", method="generative", assume=regular)
step = derivation.step


@step(r"\mu_k = m_k, \qquad \Sigma = S_W / n")
def maximum_likelihood():
    """The likelihood is concave in the natural parameters, and these estimates maximise it."""
    return lo.equivalent(
        generative.closed_form, generative.likelihood, map=lambda best: best.values
    )


@step(
    r"p(k \mid x) = \operatorname{softmax}_k \big(\mu_k^\top \Sigma^{-1} x "
    r"- \tfrac12 \mu_k^\top \Sigma^{-1} \mu_k + \log \pi_k\big)",
    after=maximum_likelihood,
)
def the_posterior_is_a_softmax(X, y):
    """In Bayes' rule the term that is quadratic in x is the same for all classes, and cancels."""
    joint = [
        np.log(np.mean(y == k))
        + multivariate_normal(X[y == k].mean(axis=0), pooled(X, y)).logpdf(X)
        for k in (-1, 1)
    ]
    model = lo.optimum(generative.closed_form, X=X, y=y).answer
    return lo.equal(model.probabilities(X), softmax(joint, axis=0).T)


@step(
    r"w = \Sigma^{-1} (\mu_2 - \mu_1) \propto S_W^{-1} (m_2 - m_1)",
    after=the_posterior_is_a_softmax,
)
def fishers_direction_again(X, y):
    """For two classes the model rediscovers Fisher's direction, and supplies a threshold."""
    w = lo.optimum(generative.closed_form, X=X, y=y).answer.binary().weights
    return lo.equal(w / np.linalg.norm(w), lo.optimum(fisher.closed_form, X=X, y=y)["w"])
