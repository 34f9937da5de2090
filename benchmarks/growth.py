"""Time and memory as tables grow. Memory is the peak of what Python and numpy allocate during a call."""

import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import selectfw
from benchmarks.tables import simulated_table
from benchmarks.timing import warm_seconds


def _measured(action: Callable[[], object], times: int = 3) -> tuple[float, int]:
    seconds = warm_seconds(action, times)
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _table(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    return simulated_table((n // 2, n // 4, n // 4), p)


def _search(name: str, n: int, p: int, steps: int = 10, times: int = 3) -> tuple[float, int]:
    return _measured(partial(selectfw.select, *_table(n, p), name, max_features=steps, patience=None), times)


def _two_fits(name: str, params: dict[str, object], n: int, p: int) -> tuple[float, int]:
    """Each to half of the rows, with the predictions of the other half."""
    return _measured(partial(selectfw.leave_one_out, *_table(n, p), name, params, groups=np.arange(n) % 2), 1)


def _study(n: int, p: int) -> tuple[float, int]:
    """With its panels, signals, calibration and typicality."""
    X, y = _table(n, p)
    spec = {"data": {"label": "kind"}, "classifiers": ["lda"], "validation": {"folds": 3}}
    return _measured(partial(selectfw.run, spec, data=pd.DataFrame(X).add_prefix("x").assign(kind=y), jobs=0), 1)


def _report(title: str, measure: Callable[[int, int], tuple[float, int]], n: int, p: int) -> None:
    base, longer, wider = measure(n, p), measure(10 * n, p), measure(n, 10 * p)
    rows, columns = (f"{seconds / base[0]:.1f} and {peak / base[1]:.1f}" for seconds, peak in (longer, wider))
    print(f"  {title:6} from {n:,} × {p}: ten times the rows {rows}, the columns {columns}", flush=True)


def run() -> None:
    print("Growth in time and memory (target 12), of ten forward steps")
    for name in ("lda", "qda", "rda", "pda", "fda", "plsda"):
        _report(name, partial(_search, name), 5000, 100)
    _report("knn", partial(_search, "knn", times=1), 1000, 50)
    print("Of fitting and predicting, and of a whole study with LDA")
    _report("kfda", partial(_two_fits, "kfda", {}), 3000, 30)
    _report("forest", partial(_two_fits, "forest", {"max_samples": 5000}), 10_000, 30)
    _report("study", _study, 1500, 40)
    for n, p, steps in ((1_000_000, 100, 10), (200, 20_000, 20)):
        seconds, peak = _search("lda", n, p, steps, 1)
        print(f"LDA, {steps} of {p:,} features on {n:,} rows: {seconds:.1f} s, and with the table itself", end=" ")
        print(f"{1 + peak / (8 * n * p):.2f} times its size (target 3)", flush=True)
    for p in (3, 50):
        for n in (10_000, 100_000):
            X, y = simulated_table((n // 2, n // 2), p)
            seconds, peak = _measured(partial(selectfw.leave_one_out, X, y, "knn"), 1)
            print(f"kNN leave-one-out, {n:,} × {p}: {seconds:.2f} s, {peak / n:,.0f} bytes a row", flush=True)
