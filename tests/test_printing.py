import re
import shutil
import subprocess
from contextlib import suppress

import cvxpy as cp
import numpy as np
import pytest
import slips
import textbook
from sklearn.preprocessing import Normalizer

import linclf_opt as lo
from linclf_opt.methods.catalogue import METHODS
from linclf_opt.notation.plain import plain
from linclf_opt.running.loading import bundled


@pytest.mark.parametrize(
    ("thing", "expected"),
    [
        (lo.svdd.primal, r"\|x_i - a\|^2 \le r + \xi_i \quad \forall i"),
        (lo.svdd.primal, r"r + C \sum_i \xi_i"),
        (lo.svdd.dual, r"\sum_i \alpha_i \|x_i\|^2 - \|X^\top \alpha\|^2"),
        (lo.dualize(lo.svdd.primal), r"\sum_i \alpha_i \|x_i\|^2 - \|X^\top \alpha\|^2"),
        (lo.least_squares.primal, r"\frac{1}{2} \|T - \tilde{X} W\|_F^2"),
        (lo.dualize(slips.ridge), r"\frac{1}{4 C} \|X^\top z\|^2"),
        (lo.dualize(slips.lasso), r"\|X^\top u\|_\infty \le C"),
    ],
)
def test_it_reads_like_the_textbook(thing, expected):
    assert expected in lo.latex(thing) and expected in thing._repr_latex_()


def rows(thing, **data):
    """The printed problem's second column."""
    return [re.split("  +", line, maxsplit=1)[1] for line in lo.as_text(thing, **data).splitlines()]


def test_data_print_by_name_and_never_by_entry():
    x, lam = cp.Variable(2, name="beta"), cp.Parameter(name="lam", nonneg=True, value=7.25)
    A = cp.Constant(np.array([[1.25, 2], [3, 5]]), name="Q")
    text = lo.latex(cp.norm(A @ x - np.array([7.5, 9])) + lam * cp.geo_mean(x))
    assert text == r"\|Q \beta - b\|_2 + \lambda \operatorname{geomean}(\beta)"


def test_a_number_from_the_sample_data_is_never_printed():
    def shifted(X, y):
        return cp.Problem(cp.Minimize(cp.sum_squares(cp.Variable(len(y), "u")) + y @ y / 2))

    assert rows(shifted) == ["‖u‖² + ½ ‖y‖²"]


def test_show(command, tmp_path):
    assert "‖xᵢ - a‖² ≤ r + ξᵢ" in command("show", "svdd.primal").stdout
    assert "βᵢ = C - αᵢ" in command("show", "svdd.primal", "--steps").stdout
    assert r"\alpha \le C" in command("show", "svdd.primal", "--dual", "--latex").stdout
    (path := tmp_path / "mine.py").write_text("def broken(X):\n    return nope\n")
    for name, message in (
        (f"{path}:broken", "line 2"),
        (f"{path}:f", "no 'f'"),
        ("svdd.nope", "svdd.dual"),
    ):
        result = command("show", name)
        assert result.exit_code == 2 and message in result.stderr


def document():
    hostile = cp.Variable(name=r"a_b \input{x} 100% & #1 $ ~^ 日本")
    things = [f for method in METHODS for f in method.formulations]
    things += [
        problem for problem, _ in textbook.problems().values() if len(problem.constraints) < 9
    ]
    things.append(cp.Problem(cp.Minimize(hostile), [(hostile >= 1).set_label("50% {rule}")]))
    things.append(on_weights(lambda X, y, C, w: min(C, 2) * cp.norm1(X[y != 0].clip(0, 1)[:9] @ w)))
    displays = []
    for thing in things:
        displays.append(lo.latex(thing))
        with suppress(lo.NotApplicableError):
            displays += [lo.latex(lo.dualize(thing)), lo.dual_steps(thing).latex()]
    displays += [
        step.statement for path in bundled() for step in lo.load_derivation(path).steps.values()
    ]
    body = "\n".join(rf"\[{display}\]" for display in displays)
    return (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_everything_compiles_with_amsmath_alone(tmp_path):
    (tmp_path / "all.tex").write_text(document(), encoding="utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert run.returncode == 0, run.stdout[-1500:].decode(errors="replace")


@pytest.mark.parametrize(
    ("factor", "printed"),
    [
        (lambda n: 1 / n, "1/n"),
        (lambda n: 1 / (n - 1), "1/(n - 1)"),
        (lambda n: n + 1, "(n + 1)"),
        (lambda n: 11, "11"),
    ],
)
def test_the_size_of_the_sample_does_not_leak(factor, printed):
    def scaled(X):
        return cp.Problem(
            cp.Minimize(factor(len(X)) * cp.sum_squares(X @ cp.Variable(X.shape[1], "w")))
        )

    assert rows(scaled)[0] == f"{printed} ‖X w‖²"


def test_two_things_never_share_a_symbol():
    def clash(lam):
        return cp.Problem(cp.Minimize(lam * cp.square(cp.Variable(name="lambda"))))

    assert lo.latex(clash).count(r"\lambda \hat{\lambda}^2") == 1


def test_rows_and_columns_keep_their_shape():
    u, v, W = cp.Variable(2, "u"), cp.Variable((3, 1), "v"), cp.Variable((3, 2), "W")
    assert lo.latex(W + u[None] - v) == r"W + \mathbf{1} u^\top - v \mathbf{1}^\top"
    assert lo.latex(cp.multiply(W, v)) == r"\big(W_{ij} v_i\big)_{i,j}"
    assert lo.latex(v.T @ W + u[None]) == r"(W^\top v + u)^\top"


def test_a_label_folded_into_a_coefficient_does_not_hide_the_number():
    def two_points(X, y):
        w = cp.Variable(X.shape[1], "w")
        return cp.Problem(cp.Minimize(cp.sum_squares(w)), [y[i] * (X[i] @ w) >= 1 for i in (0, 1)])

    assert "1/4 ‖" in lo.as_text(lo.dualize(two_points))


def on_weights(objective, limit=lambda X, w: []):
    def formulation(X, y, C):
        w = cp.Variable(X.shape[1], name="w")
        return cp.Problem(cp.Minimize(objective(X, y, C, w)), limit(X, w))

    return formulation


def test_a_scalar_that_stands_for_a_vector_keeps_its_ones():
    mean = on_weights(lambda X, y, C, w: cp.sum_squares(w), lambda X, w: [cp.sum(X @ w) >= 1])
    assert "‖λ Σᵢ xᵢ‖²" in lo.as_text(lo.dualize(mean))
    t, S = cp.Variable(name="t"), cp.Variable((2, 2), name="S")
    assert lo.latex(cp.sum_squares(cp.promote(t, (3,)))) == "3 t^2"
    assert lo.latex(S - t >> 0) == r"S \succeq t \mathbf{1} \mathbf{1}^\top"


@pytest.mark.parametrize(
    ("objective", "printed"),
    [
        (lambda X, y, C, w: max(C, 1) * cp.norm1(w), ["max(C, 1) ‖w‖₁"]),
        (lambda X, y, C, w: (C if C < 9 else 9) * cp.norm1(w), ["C ‖w‖₁", "C < 9"]),
        (lambda X, y, C, w: w[0] if len(X) > 99 else w[1], ["w₂", "n ≤ 99", "X ∈ R^(n × d)"]),
        (lambda X, y, C, w: np.minimum(C, 10) * w[0] + C, ["min(C, 10) w₁ + C"]),
        (lambda X, y, C, w: cp.norm1(np.clip(np.asarray(X), -9, 9) @ w), ["‖clip(X, -9, 9) w‖₁"]),
        (lambda X, y, C, w: cp.norm1(X[:100] @ w - 1), ["‖A w - 1‖₁", "A = X_(1:100)"]),
        (lambda X, y, C, w: cp.norm1(X[y > 0] @ w), ["‖A w‖₁", "A = X_([y > 0])"]),
        (lambda X, y, C, w: cp.norm1(X @ w - np.sign(y)), ["‖X w - sign(y)‖₁"]),
        (lambda X, y, C, w: np.ptp(y) * float(C) * w[0], ["C c w₁", "c = ptp(y)"]),
        (lambda X, y, C, w: cp.quad_form(w, np.cov(X.T)), ["wᵀA w", "A = cov(Xᵀ)"]),
        (lambda X, y, C, w: sum(cp.abs(x @ w) for x in X.clip(-9, 9)), ["‖clip(X, -9, 9) w‖₁"]),
        (lambda X, y, C, w: cp.norm1(np.array(X) ** 3 @ w), ["Σᵢ |Σⱼ wⱼ Xᵢⱼ³|"]),
        (lambda X, y, C, w: (len(X) - 2 * X.shape[1]) * w[0], ["(n - 2 d) w₁", "X ∈ R^(n × d)"]),
    ],
)
def test_each_letter_is_defined_and_each_branch_is_stated(objective, printed):
    assert rows(on_weights(objective)) == printed


def test_arrays_keep_their_python_names_even_if_changed_in_place():
    def centred(X, y):
        X -= np.median(X, axis=0)
        r, w = np.sort(y), cp.Variable(X.shape[1])
        return cp.Problem(cp.Minimize(cp.norm1(X @ w - r)))

    def overwritten(X):
        X[X > 10] = 10  # which changes nothing in the sample
        return cp.Problem(cp.Minimize(cp.norm1(X @ cp.Variable(X.shape[1], "w"))))

    assert rows(centred)[1:] == ["b = median(X, axis = 0)", "r = sort(y)"]
    assert "r = sort(y)" in rows(lo.dualize(centred))
    assert rows(overwritten) == ["‖A w‖₁", "A = replaced(X, [X > 10], 10)"]


def test_shapes_come_from_use():
    def ridge(Phi, t, lam):
        w = cp.Variable(Phi.shape[1])
        return cp.Problem(cp.Minimize(cp.sum_squares(Phi @ w - t) + lam * w @ w))

    def portfolio(mu, Sigma, gamma):
        w = cp.Variable(len(mu))
        return cp.Problem(cp.Maximize(mu @ w - gamma * cp.quad_form(w, Sigma)))

    def completion(M, mask):
        Z = cp.Variable(M.shape)
        return cp.Problem(cp.Minimize(cp.normNuc(Z)), [cp.multiply(mask, Z) == mask * M])

    assert rows(ridge) == ["‖Φ w - t‖² + λ ‖w‖²"] and rows(portfolio) == ["μᵀw - γ wᵀΣ w"]
    assert rows(completion) == ["‖Z‖_*", "mask ∘ Z = M ∘ mask"]


def test_like_terms_of_a_dual_are_collected():
    def quantile(X, y, tau):
        e = y - X @ cp.Variable(X.shape[1], "w")
        return cp.Problem(cp.Minimize(cp.sum(cp.maximum(tau * e, (tau - 1) * e))))

    assert rows(lo.dualize(quantile)) == ["τ Σᵢ yᵢ - yᵀz", "Xᵀz = τ Σᵢ xᵢ", "0 ≤ z ≤ 1"]


def test_the_steps_end_with_slackness_recovery_and_strong_duality():
    ball, lasso = str(lo.dual_steps(lo.svdd.primal)), str(lo.dual_steps(slips.lasso))
    assert "αᵢ (‖xᵢ - a‖² - r - ξᵢ) = 0" in ball and "a = Xᵀα" in ball
    assert "has not been checked" in ball and "if the primal is feasible" in lasso
    x = cp.Variable(name="x")
    assert "Slater" in str(lo.dual_steps(cp.Problem(cp.Minimize(-cp.sqrt(x)), [x <= 0])))


def test_an_atoms_options_are_printed():
    S = cp.Variable((3, 3), name="S", symmetric=True)
    assert lo.latex(cp.diag(S, 1)) == r"\operatorname{diag}(S, 1)"
    assert lo.latex(cp.lambda_sum_largest(S, 2)).endswith("(S, 2)")
    assert lo.latex(cp.cumsum(S, axis=1)) != lo.latex(cp.cumsum(S, axis=0))
    assert lo.latex(cp.vec(M := cp.Variable((2, 3), "M"), order="C")) != lo.latex(M.flatten("F"))


def test_an_argument_that_picks_a_variant_keeps_its_value():
    def hinge(X, y, loss=1.0, power=2):
        w = cp.Variable(X.shape[1], name="w")
        shortfall = cp.pos(1 - cp.multiply(y, X @ w))
        return cp.Problem(cp.Minimize(cp.sum(shortfall if loss == 1 else shortfall**power)))

    assert lo.as_text(hinge).endswith("w)") and lo.as_text(hinge, loss=1).endswith("w)")
    assert rows(hinge, loss=2, power=2)[0].endswith("w)²")


def test_a_given_covariance_does_not_fix_the_number_of_points():
    def ridge(X, y, Sigma):
        w = cp.Variable(X.shape[1], name="w")
        return cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) / len(y) + cp.quad_form(w, Sigma)))

    assert "1/n ‖X w - y‖²" in lo.as_text(ridge, Sigma=np.eye(4) + 1)


@pytest.mark.parametrize(
    ("objective", "text"),
    [
        (lambda X, y, C, w: cp.sum_squares(X[y == 0] @ w), "A = X_([y = 0])"),
        (lambda X, y, C, w: w[X.shape[1] - 1] + w[2] + cp.norm1(w[:10]), "w_d + w₃ + ‖w_(1:10)‖₁"),
        (lambda X, y, C, w: cp.norm(w[:, None], 1), "‖w‖₁"),
        (
            lambda X, y, C, w: sum(cp.abs(x @ w - t) for x, t in zip(X, y, strict=True)),
            "‖X w - y‖₁",
        ),
        (lambda X, y, C, w: -sum(cp.geo_mean(x + w) for x in X), "-Σᵢ geomean(xᵢ + w)"),
        (
            lambda X, y, C, w: sum(cp.abs(X[i] @ w) for i in range(len(X) - 1)),
            "Σᵢ₌₁^(n - 1) |xᵢᵀw|",
        ),
        (lambda X, y, C, w: sum(x @ w for x, t in zip(X, y, strict=True) if t > 0), "shown for"),
        (
            lambda X, y, C, w: sum(x @ w for i, x in enumerate(X) if i < 50),
            "tests a loop's counter",
        ),
        (lambda X, y, C, w: cp.norm1(Normalizer().transform(X) @ w), "cannot be followed"),
    ],
)
def test_the_sample_does_not_show_unless_it_is_named(objective, text):
    assert text in lo.as_text(on_weights(objective))


def test_formulas_that_could_be_misread():
    A, c = cp.Constant(np.arange(9).reshape(3, 3), name="A"), cp.Constant([1, 2, 4], name="c")
    a, b = cp.Parameter(name="a"), cp.Parameter(name="b")
    x, t, S = cp.Variable(3, "x"), cp.Variable(name="t"), cp.Variable((3, 3), "S")
    for thing, text in (
        (c @ A @ x, "cᵀA x"),
        (cp.norm(x @ A - c), "‖Aᵀx - c‖₂"),
        (cp.norm1(-(A @ x)), "‖A x‖₁"),
        (cp.norm1((-x - c)[:, None]), "‖x + c‖₁"),
        (cp.trace(cp.square(S)), "Σᵢ Sᵢᵢ²"),
        (t / (a / b), "(b t)/a"),
        (t / (c @ c), "t/‖c‖²"),
        (cp.quad_over_lin(x, 1.5), "2/3 ‖x‖²"),
        (x <= S, "x ≤ sᵢ   for all i"),
        (x[:, None] <= S, "xᵢ ≤ sᵢ   for all i"),
        (cp.maximum(S, x), "(max(Sᵢⱼ, xⱼ))ᵢ,ⱼ"),
        (cp.sum(c * t) + t, "t Σᵢ cᵢ + t"),
        (cp.sum(cp.log_sum_exp(S, axis=0, keepdims=True)), "Σᵢ log(Σⱼ exp(Sⱼᵢ))"),
        (S - cp.sum(S, axis=0, keepdims=True), "(Sᵢⱼ - Σₖ Sₖⱼ)ᵢ,ⱼ"),
        (cp.Variable(name="名A") + cp.Variable(name="[U+540D]"), "名A + [U+540D]"),
        (cp.Variable(name="a\x1bb"), "a[U+001B]b"),
    ):
        assert plain(lo.latex(thing)) == text
    sixth, fourth = (cp.Problem(cp.Minimize(cp.power(t, p))) for p in (6, 4))
    assert lo.as_text(sixth).endswith("t ≥ 0") and "≥" not in lo.as_text(fourth)


def test_columns_and_stacked_rows_are_transposed():
    A, x, E = cp.Parameter((3, 2), name="A"), cp.Variable(3, name="x"), cp.Variable((3, 2), "E")
    assert lo.latex(cp.max(A.T @ x)) == r"\max_i A_{:,i}^\top x"
    assert r"x^\top \\ x^\top" in lo.latex(cp.vstack([x, x]))
    assert "hat" not in lo.latex(cp.sum(cp.abs(E)) + cp.sum(cp.exp(E)))
