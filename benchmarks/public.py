"""How many public test problems does the default `lo.solve` verify and prove?

    python benchmarks/public.py FOLDER [NAME ...]

The folder holds Netlib LPs (.mps.gz), QPs of Maros and Meszaros (.mat) and SDPLIB's SDPs
(.dat-s.gz). Its optima.csv has the columns file, optimum and note. A note of "ill-posed" leaves a
problem out of the shares.
"""

import csv
import gzip
import re
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from time import perf_counter

import cvxpy as cp
import highspy
import numpy as np
import scipy.io
import scipy.sparse as sp

import linclf_opt as lo


def between(lower, A, x, upper):
    A, equal = sp.csr_array(A), lower == upper
    above, below = (lower > -1e19) & ~equal, (upper < 1e19) & ~equal
    constraints = [A[equal] @ x == lower[equal]] if equal.any() else []
    constraints += [A[above] @ x >= lower[above]] if above.any() else []
    return constraints + ([A[below] @ x <= upper[below]] if below.any() else [])


def read_lp(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, "lp.mps")).write_bytes(gzip.decompress(path.read_bytes()))
        highs.readModel(str(plain))
    lp, M = highs.getLp(), highs.getLp().a_matrix_
    A = sp.csc_array((M.value_, M.index_, M.start_), shape=(lp.num_row_, lp.num_col_))
    x = cp.Variable(lp.num_col_, name="x")
    rows = between(np.array(lp.row_lower_), A, x, np.array(lp.row_upper_))
    bounds = between(np.array(lp.col_lower_), sp.eye_array(x.size), x, np.array(lp.col_upper_))
    return cp.Problem(cp.Minimize(np.array(lp.col_cost_) @ x + lp.offset_), rows + bounds)


def read_qp(path):
    data = scipy.io.loadmat(path)
    q, r, lower, upper = (data[name].astype(float).ravel() for name in "qrlu")
    x = cp.Variable(len(q), name="x")
    objective = cp.quad_form(x, cp.psd_wrap(data["P"].astype(float))) / 2 + q @ x + r[0]
    return cp.Problem(cp.Minimize(objective), between(lower, data["A"].astype(float), x, upper))


def read_sdp(path):
    text = re.sub(r'(?m)^["*].*\n', "", gzip.decompress(path.read_bytes()).decode())
    lines = [line.split() for line in re.sub(r"[,(){}]", " ", text).splitlines() if line.strip()]
    m, count = int(lines[0][0]), int(lines[1][0])
    c, entries = np.array(lines[3][:m], float), np.array(lines[4:], float)
    x, constraints = cp.Variable(m, name="x"), []
    for block, size in enumerate(map(int, lines[2][:count]), 1):
        own = entries[entries[:, 1] == block]
        own = np.vstack([own, own[own[:, 2] != own[:, 3]][:, [0, 1, 3, 2, 4]]])
        k, _, i, j = own[:, :4].astype(int).T
        rows, height = (i - 1, -size) if size < 0 else ((i - 1) * size + j - 1, size**2)
        F = sp.csc_array((own[:, 4], (rows, k)), shape=(height, m + 1))
        slack = F[:, 1:] @ x - F[:, [0]].toarray().ravel()
        constraints.append(slack >= 0 if size < 0 else slack.reshape((size, size), order="C") >> 0)
    return cp.Problem(cp.Minimize(c @ x), constraints)


def read(path):
    return (read_qp if path.suffix == ".mat" else read_lp if ".mps" in path.name else read_sdp)(
        path
    )


def distance(value, published):
    """Relative, beyond the published value's last digit."""
    if published == "infeasible":
        return 0.0 if value == np.inf else np.inf
    last = 10.0 ** Decimal(published).as_tuple().exponent if float(published) else 0
    return max(abs(value - float(published)) - last, 0) / (abs(float(published)) or 1)


def main(folder, names):
    counts = {"problems": 0, "verified": 0, "proved": 0}
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        if names and row["file"].partition(".")[0] not in names:
            continue
        problem, start = read(folder / row["file"]), perf_counter()
        try:
            solution = lo.solve(problem, time_limit=120)
            verdict = "proved" if solution.certificate.proved else "verified"
            off = distance(solution.value, row["optimum"])
            detail = f"{solution.value:<16.10g} by {solution.solver}"
            detail += f", {off:.0e} FROM THE PUBLISHED VALUE" if off > 1e-6 else ""
        except lo.NotVerifiedError as error:
            verdict, detail = "refused", error.attempts[0].certificate.reason
        if row["note"] != "ill-posed":
            counts["problems"] += 1
            counts["verified"] += verdict != "refused"
            counts["proved"] += verdict == "proved"
        seconds = perf_counter() - start
        print(f"{row['file']:<20}{verdict:<9}{seconds:6.1f} s  {detail}  {row['note']}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
