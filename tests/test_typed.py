"""Formulations as people type them: with loops, plain products and Python names."""

import pickle
from fractions import Fraction

import cvxpy as cp
import looped
import numpy as np
import pytest
from conftest import close
from hypothesis import given
from hypothesis import strategies as st

import linclf_opt as lo
from linclf_opt.expressions.tree import evaluate
from linclf_opt.typed.problem import Restated

DATA = looped.data(24, 9)


def minimise(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("f", looped.FORMULATIONS)
def test_a_loop_is_solved_as_one_family_with_its_own_multipliers(f):
    ours, theirs = f(**DATA), f(**DATA)
    solution = lo.solve(ours)
    theirs.solve(solver="CLARABEL", tol_gap_abs=1e-11, tol_gap_rel=1e-11)
    assert solution.certificate.proved and solution.value == close(theirs.value)
    assert len(Restated(ours).problem.constraints) <= 2 and lo.audit(ours).proved
    multipliers = [solution[f"constraint {i}"] for i in range(len(theirs.constraints))]
    assert multipliers == pytest.approx(
        [np.sum(c.dual_value) for c in theirs.constraints], abs=1e-3
    )
    assert lo.solve(lo.dualize(f), **DATA).value == close(theirs.value)


@given(st.integers(0, 10**9))
def test_a_rolled_loop_has_the_same_value_at_any_point(seed):
    rng = np.random.default_rng(seed)
    n, X, T = 9, rng.normal(size=(9, 3)), rng.normal(size=(9, 2, 3))
    w, u, W, b = cp.Variable(3), cp.Variable(n + 1), cp.Variable((n, 3)), cp.Variable()
    listed, order = [cp.Variable(3) for _ in range(n)], rng.permutation(n)

    def pick(options):
        return options[rng.integers(len(options))]

    vectors = [
        lambda i: w - X[i],
        lambda i: W[order[i]],
        lambda i: listed[i] + b,
        lambda i: X[i] * u[i],
    ]
    vectors += [
        lambda i: X[:3] @ W[i],
        lambda i: (T[i] @ w) @ T[i],
        lambda i: cp.multiply(X[i], listed[i - 1]),
    ]
    vectors += [
        lambda i: cp.hstack([u[i], b, 1]),
        lambda i: (T[i] @ W[i]) @ T[0],
        lambda i: W.T[::-1, i] / (i + 1),
    ]
    scalars = [
        cp.sum,
        cp.norm,
        cp.norm1,
        cp.sum_squares,
        cp.max,
        cp.log_sum_exp,
        cp.geo_mean,
        lambda v: v[1],
    ]
    scalars += [
        lambda v: v @ X[0],
        lambda v: cp.sum(cp.huber(v)),
        lambda v: v[None] @ v[:, None],
        cp.abs,
    ]
    vector, scalar, other = pick(vectors), pick(scalars), pick(scalars[:6])
    terms = sum(X[i, 0] * other(vector(i)) for i in range(n)) + cp.max(
        cp.hstack([u[i] * i for i in range(n)])
    )
    typed = minimise(
        terms + sum(map(cp.sum, listed)), *(scalar(vector(i)) <= u[i + 1] - u[i] for i in range(n))
    )
    restated = Restated(typed, convex=False)
    values = {v.id: 2 + rng.random(v.shape) for v in typed.variables()}
    values |= {
        stack.id: np.array([values[v.id] for v in listed]) for stack, _ in restated.stacks.values()
    }
    with np.errstate(invalid="ignore"):
        ours, theirs = (
            np.concatenate(
                [np.ravel(evaluate(part.expr, values)) for part in (p.objective, *p.constraints)]
            )
            for p in (restated.problem, typed)
        )
    assert ours == pytest.approx(theirs, nan_ok=True)
    assert len(restated.problem.constraints) == (n if scalar is cp.geo_mean else 1)


SHAPES = [(), (1,), (8,), (1, 1), (1, 8), (8, 1), (8, 8), (3,), (2, 3)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("shape", SHAPES)
def test_the_sides_of_a_looped_constraint_may_differ_in_shape(shape):
    rng = np.random.default_rng(0)
    for other in SHAPES[:7] if 8 in shape or shape in SHAPES[:4] else [(), (1,), (3,)]:
        x, floors = cp.Variable((8, *shape)), rng.integers(9, size=(8, *other))
        for sense in (1, -1):
            rows = [x[i] >= floors[i] if sense > 0 else x[i] <= -floors[i] for i in range(8)]
            typed = minimise(sense * cp.sum(x), *rows)
            x.value = rng.normal(size=x.shape)
            ours, theirs = (
                np.concatenate([np.ravel(c.expr.value) for c in constraints])
                for constraints in (Restated(typed).problem.constraints, rows)
            )
            assert ours == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("atom", [cp.rel_entr, cp.kl_div, cp.maximum])
def test_a_looped_atom_may_broadcast_its_arguments(atom):
    def problem():
        x, t, w = cp.Variable((8, 3)), cp.Variable(8), cp.Variable(3)
        rows = [atom(np.arange(1, 4) + i, t[i]) + atom(w, i + 1) <= x[i] for i in range(8)]
        return minimise(cp.sum(x) + cp.sum_squares(t) + cp.sum_squares(w), *rows)

    best = problem().solve(solver="CLARABEL")
    assert lo.solve(problem()).value == close(best, 1e-5)
    assert lo.dualize(problem()).solve(solver="CLARABEL") == close(best, 1e-5)


def test_a_loop_that_cannot_be_broadcast_is_left_alone():
    x, t = cp.Variable((8, 3)), cp.Variable((8, 1, 1))
    typed = minimise(0, *(cp.promote(t[i], (3,)) <= x[i] for i in range(8)))
    assert Restated(typed).problem is typed


def test_an_offset_of_length_one_leaves_each_point_its_own_margin():
    def svm(X, y, C):
        w, b, xi = cp.Variable(X.shape[1]), cp.Variable(1), cp.Variable(len(y), nonneg=True)
        margins = [y[i] * (X[i] @ w + b) >= 1 - xi[i] for i in range(len(y))]
        return minimise(w @ w / 2 + C * cp.sum(xi), *margins)

    best = looped.svm(**DATA).solve()
    assert lo.solve(svm, **DATA).value == close(best) == lo.solve(lo.dualize(svm), **DATA).value


def test_quadratics_that_cannot_be_rolled_up_are_taken_one_by_one():
    x, c = cp.Variable(8), np.arange(1.0, 9)
    problem = minimise(-cp.sum(x), *(c[i] * x[i] * x[i] <= 1 for i in range(8)))
    assert lo.solve(problem).value == close(-np.sum(c**-0.5))
    concave = cp.Problem(cp.Maximize(cp.sum(x) + 0.5 * x @ np.diag(-c) @ x))
    assert lo.solve(concave).value == close(np.sum(0.5 / c)) and lo.audit(concave).proved
    x.value = np.zeros(8)
    assert not lo.audit(concave).verified
    assert lo.solve(minimise(cp.sum(cp.huber(x)) + x @ x + x[0] * x[1] + 1)).value == close(1)


def test_a_family_of_matrix_products_prints_each_member():
    M, T = cp.Variable((9, 3), "M"), np.random.default_rng(0).normal(size=(9, 3, 3))
    assert lo.as_text(minimise(0, *(T[i] @ M[i] >= 1 for i in range(9)))).count("≥") == 9


def test_terms_that_differ_in_a_late_digit_are_not_rolled_together():
    x = cp.Variable(8)
    terms = [cp.huber(x[i], 1 + 1e-12 * i) for i in range(8)]
    typed = minimise(sum(terms))
    assert Restated(typed).problem is typed


def test_a_conflict_and_a_failure_name_the_constraint_that_was_typed():
    x = cp.Variable(12)
    steps = [(x[i + 1] >= x[i] + 1).set_label(f"step {i}") for i in range(11)]
    conflict = lo.solve(minimise(0, *steps, x[6] <= x[3] + 2)).conflict
    assert (
        conflict.labels[:3] == ["step 3", "step 4", "step 5"] and conflict.members[3].position == 11
    )
    parts = [cp.Variable(nonneg=True, name=f"p{i}") for i in range(9)]
    conflict = lo.solve(minimise(sum(parts), parts[4] <= -1)).conflict
    assert conflict.labels[1] == "the domain of p4"
    dual = lo.dualize(minimise(cp.sum_squares(x), *steps))
    assert set(dual.var_dict) == {"step"} and dual.multipliers["step 4"].shape == ()


def test_variables_take_their_python_names():
    assert set(lo.solve(looped.svm, **DATA).values) == {"theta", "offset", "zeta"}
    assert {"w", "b", "xi_1", "xi_24"} < set(
        lo.solve(looped.svm_with_a_list_of_slacks, **DATA).values
    )

    def keyed():
        x = {k: cp.Variable() for k in (5, 0)}
        return minimise(sum(cp.square(v - k) for k, v in x.items()))

    assert lo.solve(keyed)["x_5"] == close(5)

    def clash():
        a, b = cp.Variable(), cp.Variable(name="a")
        return minimise(cp.square(a - 1) + cp.square(b - 2))

    assert lo.solve(clash)["a"] == close(2)


def gain_by_vectors(a, X, y):
    return cp.sum_squares(X.T @ cp.multiply(y, a)) / 2


STYLES = {
    "Gram": lambda a, X, y: 0.5 * a.T @ (np.outer(y, y) * (X @ X.T)) @ a,
    "bracketed": lambda a, X, y: a @ ((np.outer(y, y) * (X @ X.T)) @ a) / 2,
    "factors": lambda a, X, y: cp.multiply(a, y) @ X @ X.T @ cp.multiply(y, a) / 2,
    "typed twice": lambda a, X, y: (X.T @ cp.multiply(y, a)).T @ (X.T @ cp.multiply(y, a)) / 2,
    "entrywise": lambda a, X, y: cp.sum(cp.multiply(w := X.T @ cp.multiply(y, a), w)) / 2,
    "outer": lambda a, X, y: cp.sum(cp.multiply(cp.outer(a, a), np.outer(y, y) * (X @ X.T))) / 2,
    "double sum": lambda a, X, y: (
        0.5
        * sum(
            a[i] * a[j] * y[i] * y[j] * (X[i] @ X[j]) for i in range(len(y)) for j in range(len(y))
        )
    ),
}


def svm_dual(style):
    def dual(X, y, C):
        alpha = cp.Variable(len(y))
        return cp.Problem(
            cp.Maximize(cp.sum(alpha) - style(alpha, X, y)),
            [alpha >= 0, alpha <= C, y @ alpha == 0],
        )

    return dual


@pytest.mark.parametrize("name", STYLES)
def test_a_convex_quadratic_is_accepted_however_it_is_written(name):
    dual, best = svm_dual(STYLES[name]), lo.solve(svm_dual(gain_by_vectors), **DATA)
    solution = lo.solve(dual, **DATA)
    assert solution.certificate.proved and solution.value == close(best.value)
    assert solution["alpha"] == close(best["alpha"], 1e-4)
    assert lo.solve(lo.dualize(dual), **DATA).value == close(best.value)
    assert lo.compare([looped.svm, dual], solvers=["OSQP", "CLARABEL"], tol=1e-9, **DATA).agree
    assert lo.check_equivalent(looped.svm, dual, trials=10)
    assert (
        lo.check_equivalent(looped.svm, svm_dual(lambda *a: 2 * STYLES[name](*a))).verdict
        == "refuted"
    )


def test_products_that_are_convex_only_together_are_proved_exactly():
    x, y = cp.Variable(name="x"), cp.Variable(name="y")
    solution = lo.solve(minimise(x**2 + 0.1 * x * y + y**2 - x))
    certificate = pickle.loads(pickle.dumps(solution)).certificate
    assert certificate.proved and certificate.lower <= Fraction(-100, 399) <= certificate.upper
    assert lo.solve(minimise((x - 1) * (x - 3) + cp.abs(y))).value == close(-1)
    disc = (x * x + y * y <= 2 * x).set_label("disc")
    assert lo.solve(minimise(-x, disc))["disc"] == close(0.5, 1e-4)
    X, a = DATA["X"], cp.Variable(9)
    ball = minimise(x, *((row - a) @ (row - a) <= x for row in X))
    assert lo.solve(ball).value == close(lo.solve(lo.svdd.hard_dual, X=X).value)


def test_a_quadratic_that_is_not_convex_gets_a_direction():
    x, y, v = cp.Variable(name="x"), cp.Variable(name="y"), cp.Variable(3, name="v")
    for problem, words in (
        (
            minimise(x**2 + 3 * x * y + y**2),
            r"not convex: moving x by -?1, y by -?1 gives it the curvature -2",
        ),
        (minimise(v @ np.diag([1, -2, 1]) @ v), r"moving v\[1\] by 1 gives it the curvature -4"),
        (cp.Problem(cp.Maximize(v @ v)), "negative of the objective is not convex"),
        (minimise(x, (x * y >= 1).set_label("area")), "'area' is not convex: moving"),
        (minimise(x * y * y), "Check its signs"),
    ):
        for use in (lo.solve, lo.dualize):
            with pytest.raises(lo.InputError, match=words):
                use(problem)


def test_loops_over_arrays_of_one_entry():
    t, floors = cp.Variable(1), np.arange(8.0)[:, None]
    shifted = sum(t - cp.Constant(floor)[0] for floor in floors)
    total = cp.sum(cp.sum(t), axis=-1)
    problem = minimise(cp.square(total - 5), shifted <= 0)
    assert lo.solve(problem).value == close(1.5**2) == lo.dualize(problem).solve()
