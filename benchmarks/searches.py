"""Fifteen forward steps on three tables, beside loops over R's closed-form leave-one-out, and scikit-learn."""

import platform
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import selectfw
from benchmarks.tables import guide_star_table, simulated_table
from benchmarks.timing import selector_seconds, warm_seconds

STEPS = 15
CASES = [
    ("lda", {}, "lda", 150),
    ("qda", {}, "qda", 75),
    ("rda", {"alpha": 0.5, "lambda": 0.01}, "qda", 40),
    ("pda", {"lambda": 0.01}, "lda", 100),
    ("knn", {"k": 9}, "knn.cv", 30),
]
"""The targets are for the 628 × 46 table."""
TRIED_IN_R = 60
"""The most candidates that R scores in a step. Its time is scaled up to all of them."""

_SCRIPT = """
library(MASS); library(class)
table <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
y <- factor(table[, 1]); X <- scale(table[, -1])
peers <- list(
  lda = function(x) lda(x, y, CV = TRUE)$class,
  qda = function(x) qda(x, y, CV = TRUE)$class,
  knn.cv = function(x) knn.cv(x, y, k = 9))
cpu <- function() sum(proc.time()[1:2])
forward <- function(predicted) {
  chosen <- c(); seconds <- 0
  for (step in 1:as.integer(commandArgs(TRUE)[2])) {
    others <- setdiff(1:ncol(X), chosen)
    tried <- head(others, as.integer(commandArgs(TRUE)[3]))
    start <- cpu()
    errors <- sapply(tried, function(j) sum(predicted(X[, c(chosen, j), drop = FALSE]) != y, na.rm = TRUE))
    seconds <- seconds + (cpu() - start) * length(others) / length(tried)
    chosen <- c(chosen, tried[which.min(errors)])
  }
  seconds
}
for (name in names(peers)) cat(name, median(replicate(3, forward(peers[[name]]))), "\\n")
"""


def _r_seconds(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    if not shutil.which("Rscript"):
        print("  R is not measured: install it with MASS and class (in Debian, r-cran-mass and r-cran-class).")
        return {}
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "table.csv"), Path(folder, "forward.R")
        np.savetxt(data, np.column_stack([y, X]), delimiter=",")
        script.write_text(_SCRIPT, encoding="utf-8")
        lines = subprocess.check_output(["Rscript", script, data, str(STEPS), str(TRIED_IN_R)], text=True).splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text(encoding="utf-8")) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def _beside_r(X: np.ndarray, y: np.ndarray, has_targets: bool = False) -> dict[str, float]:
    """Print each classifier's seconds for a forward search, and give them."""
    scaled = f", with R's time scaled up from {TRIED_IN_R} candidates a step" if X.shape[1] > TRIED_IN_R else ""
    print(f"{len(y):,} × {X.shape[1]:,} in {y.max() + 1} classes, on {_processor()}{scaled}")
    peers, ours = _r_seconds(X, y), {}
    for name, params, peer, target in CASES:
        ours[name] = warm_seconds(partial(selectfw.select, X, y, name, params, max_features=STEPS, patience=None), 15)
        line = f"  {name}  {1000 * ours[name]:6.1f} ms"
        if peers:
            line += f"   R's {peer} {peers[peer]:.2f} s: {peers[peer] / ours[name]:.0f} times"
            line += f" (target {target})" if has_targets else ""
        print(line, flush=True)
    return ours


def _candidates(path: object, p: int, search: str) -> int:
    """How many subsets a search scored. Floating search also tries the removals that it then does not make."""
    sizes = [len(step.subset) for step in path.steps]
    if search == "backward":
        return sum(size + 1 for size in sizes)
    added = sum(p - len(step.subset) + 1 for step in path.steps if step.action == "add")
    return added + sum(size for size in sizes if size > 2) * (search == "stepwise")


def _per_candidate(X: np.ndarray, y: np.ndarray, name: str, params: dict, search: str) -> float:
    action = partial(selectfw.select, X, y, name, params, search=search, max_features=None, patience=None)
    return warm_seconds(action, 3) / _candidates(action(), X.shape[1], search)


def _vector_share(kernel: object) -> str:
    """Of a kernel's floating-point instructions, those that work on whole vectors."""
    import numba

    fresh = numba.njit(**{key: value for key, value in kernel.targetoptions.items() if key != "nopython"})(
        kernel.py_func
    )
    fresh.compile(kernel.signatures[0])
    kinds = re.findall(
        r"\bv?(?:add|sub|mul|div|min|max|sqrt|fn?m(?:add|sub)\d+)([ps])[sd]\b", fresh.inspect_asm(fresh.signatures[0])
    )
    return f"{kinds.count('p')} of {len(kinds)}" if kinds else "not counted on this processor"


def run() -> None:
    from selectfw_plugins.classifiers.gaussian.row_kernel import score_rows
    from selectfw_plugins.classifiers.knn.variations import score_packs

    _beside_r(*simulated_table((50, 50), 2000))
    _beside_r(*simulated_table((77,) * 26, 16))
    X, y = guide_star_table()
    ours = _beside_r(X, y, has_targets=True)
    sizes = np.arange(1, STEPS + 1)
    each = np.interp(sizes, [1, 8, 15], [selector_seconds(X, y, size) for size in (1, 8, 15)])
    total = float(each @ (X.shape[1] - sizes + 1))
    print(f"scikit-learn's selector with LDA: {total:.0f} s, extrapolated: {total / ours['lda']:,.0f} times")

    # The smallest class has 31 rows, so QDA cannot start backward from all 46 columns.
    print("Cost of a candidate, against forward search, over whole paths on the first 28 columns (target 3)")
    for name, params, *_ in [*CASES, ("fda", {}), ("plsda", {})]:
        forward, *others = (_per_candidate(X[:, :28], y, name, params, s) for s in ("forward", "backward", "stepwise"))
        print(f"  {name:6} backward {others[0] / forward:.2f}, stepwise {others[1] / forward:.2f}")
    print(f"Vector instructions: Gaussian rows {_vector_share(score_rows)}, kNN {_vector_share(score_packs)}")
