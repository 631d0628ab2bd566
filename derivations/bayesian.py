"""Bayesian logistic regression, with a Gaussian prior of variance C on the weights."""

import numpy as np
from scipy.integrate import quad
from scipy.special import expit

import linclf_opt as lo
from linclf_opt import bayesian, logistic
from linclf_opt.methods.notation import with_ones

derivation = lo.Derivation(
    "Bayesian logistic regression",
    method="bayesian",
    figures=["approaches"],
    x=lambda rng, d: rng.normal(size=d),
)
step = derivation.step


@step(
    r"-\log p(w \mid \text{data}) = \frac{\|w\|^2}{2C} + \sum_i \log\big(1 "
    r"+ e^{-t_i y(x_i)}\big) + \text{const}"
)
def the_mode():
    """This is the penalised log-loss divided by C, so the posterior mode is its optimum."""
    return lo.equivalent(
        logistic.primal,
        bayesian.mode,
        transform=lambda value, C: value / C,
        map=lambda best: best.values,
    )


@step(
    r"\Sigma^{-1} = \sum_i p_i (1 - p_i)\, \phi_i \phi_i^\top "
    r"+ \operatorname{diag}(0, 1/C, \dots, 1/C)",
    after=the_mode,
)
def the_laplace_covariance(X, y, C):
    """The Gaussian has the same curvature as the posterior at its mode."""
    posterior, Phi = lo.optimum(bayesian.mode, X=X, y=y, C=C).answer, with_ones(X)
    p = expit(posterior.scores(X))
    curvature = Phi.T * p * (1 - p) @ Phi + np.diag([0] + [1 / C] * X.shape[1])
    return lo.equal(posterior.covariance @ curvature, np.eye(len(curvature)))


@step(
    r"p(t = 1 \mid x) = \int \sigma(a)\ \mathcal{N}\big(a \mid y(x),\ \phi^\top \Sigma "
    r"\phi\big)\, da",
    after=the_laplace_covariance,
)
def the_predictive_probability(X, y, C, x):
    """The score of x is Gaussian under the posterior, so one integral remains."""
    posterior, phi = lo.optimum(bayesian.mode, X=X, y=y, C=C).answer, np.append(1, x)
    mean, deviation = posterior.scores([x])[0], np.sqrt(phi @ posterior.covariance @ phi)
    integral = quad(lambda z: expit(mean + deviation * z) * np.exp(-z * z / 2), -9, 9)[0]
    return lo.equal(posterior.probabilities([x])[0, 1], integral / np.sqrt(2 * np.pi), scale=1)
