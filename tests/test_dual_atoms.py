"""Every convex or concave atom of cvxpy has a dual, with the primal's value."""

import cvxpy as cp
import numpy as np
import pytest
from conftest import close
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from flint import arb

import linclf_opt as lo
from linclf_opt import atoms
from linclf_opt.certificates.constants import ALGEBRA
from linclf_opt.expressions.tree import walk

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
A, c = RNG.normal(size=(3, 3)), np.array([0.7, 1.2, 2.1])


def perspective(x, S, M):
    t = cp.Variable(nonneg=True)
    return cp.perspective(cp.sum_squares(x), t) + t


OF_VECTORS = {
    **{
        f"power {p}": lambda x, p=p: cp.power(x - 1, p) for p in (1, 1.5, 3, 4, 6, 0.5, 0.3, -1, -2)
    },
    **{f"norm {p}": lambda x, p=p: cp.pnorm(x - 1, p) for p in (1, 1.5, 2, 3, np.inf, 0.5, -1)},
    "exact power": lambda x: cp.power(x, np.pi, approx=False),
    "exact norm": lambda x: cp.pnorm(x, np.e, approx=False),
    "exact mean": lambda x: cp.geo_mean(x, [1, 2, np.pi], approx=False),
    "weighted mean": lambda x: cp.geo_mean(x, [1, 2, 3]),
    "mean with a zero": lambda x: cp.geo_mean(x, [1, 0, 3]),
    "nested": lambda x: cp.xexp(cp.abs(x - 1)),
    "two largest": lambda x: cp.sum_largest(x, 2),
    "a fraction of largest": lambda x: cp.sum_largest(x, 1.5),
    "more than all": lambda x: cp.sum_largest(x, 5),
    "smallest": lambda x: cp.sum_smallest(x, 2),
    "ratio": lambda x: cp.quad_over_lin(x[:2] - 3, x[2]),
    "entropy to data": lambda x: cp.rel_entr(x, c),
    "entropy from data": lambda x: cp.rel_entr(c, x),
    "entropy to a scalar": lambda x: cp.rel_entr(x, x[0] + 1),
    "divergence": lambda x: cp.kl_div(x, x[::-1] + c),
    "divergence to data": lambda x: cp.kl_div(x, c + 1),
    "dotsort": lambda x: cp.dotsort(x, c),
    "quad_form": lambda x: cp.quad_form(x, A @ A.T),
    "maximum": lambda x: cp.maximum(x, 1),
    "minimum": lambda x: cp.minimum(x, 1),
    "huber with a scale": lambda x: cp.huber(x[:2] - 4, 1, x[2]),
    "convolve": lambda x: cp.norm(cp.convolve(c, x) - 1),
    "indicator": lambda x: cp.transforms.indicator([cp.norm(x) <= 2.2]),
    **{
        f.__name__: f
        for f in (
            *(cp.abs, cp.entr, cp.exp, cp.log, cp.log1p, cp.logistic, cp.huber, cp.max),
            *(cp.min, cp.cummax, cp.cumsum, cp.geo_mean, cp.harmonic_mean, cp.inv_prod, cp.tv),
            *(cp.log_sum_exp, cp.std, cp.ptp, cp.var),
        )
    },
}
SPECTRAL = cp.lambda_max, cp.lambda_min, cp.log_det, cp.tr_inv, cp.normNuc, cp.sigma_max
ATOMS = {
    **{name: lambda x, S, M, f=f: f(x) for name, f in OF_VECTORS.items()},
    **{f.__name__: lambda x, S, M, f=f: f(S) for f in (*SPECTRAL, cp.von_neumann_entr)},
    **{f"{f.__name__} of any matrix": lambda x, S, M, f=f: f(M) for f in SPECTRAL},
    "two eigenvalues": lambda x, S, M: cp.lambda_sum_largest(S, 2),
    "two eigenvalues of any matrix": lambda x, S, M: cp.lambda_sum_largest(M, 2),
    "matrix_frac": lambda x, S, M: cp.matrix_frac(x, S),
    "linear in its matrix": lambda x, S, M: cp.quad_form(c, S),
    "kron": lambda x, S, M: cp.norm1(cp.kron(A[:2], M[:, :2])),
    "largest by rows": lambda x, S, M: cp.sum_largest(M, 2, axis=1),
    "means by columns": lambda x, S, M: cp.geo_mean(M + 3, axis=0),
    "ratios by rows": lambda x, S, M: cp.quad_over_lin(M, x[0], axis=1),
    "norm of a matrix": lambda x, S, M: cp.pnorm(M, 3),
    "picked": lambda x, S, M: cp.norm(x[[2, 0]]),
    "perspective": perspective,
}


def problem(name, place):
    """The atom in the objective, where its weight is data, or in a constraint, where it is not."""
    x = cp.Variable(3, "x")
    S = cp.Variable((3, 3), "S", symmetric=True)
    M = cp.Variable((3, 3), "M")
    atom = ATOMS[name](x, S, M)
    atom = atom if atom.is_convex() else -atom
    centre = 2 * np.eye(3) + A / 3
    pull = cp.sum_squares(x - c) + cp.sum_squares(S - centre) + cp.sum_squares(M - centre)
    if place == "objective":
        weights = 0.6 + np.arange(atom.size).reshape(atom.shape) / 4
        return cp.Problem(cp.Minimize(pull + cp.sum(cp.multiply(weights, atom))))
    t = cp.Variable(atom.shape, "t")
    return cp.Problem(cp.Maximize(-pull - cp.sum(cp.exp(t / 5))), [atom <= t])


@pytest.mark.parametrize("place", ["objective", "constraint"])
@pytest.mark.parametrize("name", ATOMS)
def test_the_dual_has_the_primal_value_and_solution(name, place):
    primal = problem(name, place)
    dual = lo.dualize(primal)
    primal.solve(solver="CLARABEL")
    assert dual.solve(solver="CLARABEL") == close(primal.solution.opt_val, 1e-5)
    for variable, value in dual.primal_values().items():
        assert value == pytest.approx(primal.var_dict[variable].value, abs=3e-3)
    assert "The dual" in str(dual.steps)


def test_the_cases_cover_the_atoms_that_cvxpy_can_compile():
    used = {type(n) for name in ATOMS for n in walk(problem(name, "objective").objective.expr)}
    missing = {atom.__name__ for atom in set(CANON_METHODS) - used}
    assert missing == {"And", "Not", "Or", "Xor", "quantum_rel_entr", "SuppFuncAtom"}


def test_a_slope_of_zero_in_an_entropy_leaves_the_value_finite():
    x = cp.Variable()
    dual = lo.dualize(cp.Problem(cp.Minimize(x), [cp.exp(x) <= 5, x >= -1]))
    assert dual.solve() == close(-1) and lo.solve(dual).value == close(-1)


def test_a_symmetric_variable_is_recovered_symmetric():
    S = cp.Variable((3, 3), "S", symmetric=True)
    primal = cp.Problem(cp.Minimize(cp.norm1(cp.vec(S - A, order="F"))), [S[0, 1] == 5])
    dual = lo.dualize(primal)
    dual.solve()
    S.value = dual.primal_values()["S"]  # cvxpy refuses a matrix that is not symmetric
    assert primal.objective.value == close(dual.value) and S.value[1, 0] == close(5)


def test_a_variable_is_not_recovered_by_dividing_by_zero():
    x, weight = cp.Variable(3, "x"), cp.Parameter(nonneg=True, value=0.0)
    fit = cp.sum_squares(x - c)
    for objective, limits, best in (
        (fit, [cp.sum_squares(x) <= 100], None),
        (fit + np.array([0, 1, 1]) @ cp.square(x), [], None),
        (fit + weight * cp.sum_squares(x), [], None),
        (fit, [cp.sum_squares(x) <= 1], c / np.linalg.norm(c)),
    ):
        primal = cp.Problem(cp.Minimize(objective), limits)
        dual = lo.dualize(primal)
        assert dual.solve(solver="CLARABEL") == pytest.approx(primal.solve(), abs=1e-6)
        assert dual.primal_values().get("x") == (best if best is None else close(best, 1e-3))
    assert "Recover x where λ is positive" in str(dual.steps)


@pytest.mark.parametrize("name", atoms.ATOMS)
def test_a_listed_atom_has_cvxpys_values_and_a_right_dual(name):
    atom, entry = getattr(cp, name), atoms.ATOMS[name]
    more = [0.75] * (entry.formula.__code__.co_argcount - 2)
    assert type(atom(1.0, *more)).__name__ == name
    value = entry.formula(ALGEBRA, *map(arb, [1.5, *more]))
    assert float(value) == close(atom(1.5, *more).value, 1e-12)

    concave = atom(cp.Variable(nonneg=True), *more).is_concave()

    def primal(X, y):
        w = cp.Variable(X.shape[1], nonneg=True)
        curve = cp.sum(getattr(cp, name)(w, *more))
        cost = cp.sum_squares(X @ w - y) + (-curve if concave else curve)
        return cp.Problem(cp.Minimize(cost))

    assert lo.dualize(primal)(A, c).solve() == close(primal(A, c).solve(), 1e-5)
    assert "shown for" not in lo.as_text(lo.dualize(primal)).lower()
