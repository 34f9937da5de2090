"""Two jobs against one, and what a unit of work costs the coordinator."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

import selectfw
from benchmarks.commands import saved, timed
from benchmarks.tables import guide_star_table
from selectfw.progress import Progress

STUDIES = 4
SEEDS = 30


class _Watch(Progress):
    """Counts units, and notes the coordinator's largest size."""

    def __init__(self) -> None:
        self.units, self.process = 0, psutil.Process()
        self.peak = self.process.memory_info().rss

    def advance(self, amount: float = 1) -> None:
        self.units += 1
        if self.units % 50 == 0:
            self.peak = max(self.peak, self.process.memory_info().rss)


def _busy(_: int) -> float:
    X, y = guide_star_table()
    start = time.perf_counter()
    for name in ("rda", "fda", "plsda", "knn") * 20:
        selectfw.select(X, y, name)
    return time.perf_counter() - start


def _ceiling() -> float:
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(_busy, range(2)))
        return 2 * pool.submit(_busy, 0).result() / max(pool.map(_busy, range(2)))


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        table = saved(*guide_star_table(), home / "table.csv")
        timed("rank", table, "--label", "kind", "--out", home / "warm")
        print(f"Two processes that share nothing do {_ceiling():.2f} times the work of one on this machine")
        vary = f"campaign: {{vary: {{seed: {list(range(STUDIES))}}}}}"
        (spec_file := home / "spec.yaml").write_text("data: {path: table.csv, label: kind}\n" + vary)
        one, two = (timed("run", spec_file, "--out", home / f"jobs {n}", "--jobs", n).seconds for n in (1, 2))
        print(f"{STUDIES} default studies of 628 × 46: {one:.1f} s, with two jobs {two:.1f} s:", end=" ")
        print(f"{one / two:.2f} times (target 1.7)", flush=True)

        # The cheapest classifiers, in about as many units for each study as the default one has.
        spec = {
            "data": {"path": table, "label": "kind"},
            "classifiers": [{"pda": {"lambda": 10.0**-power}} for power in range(7)],
            "campaign": {"vary": {"seed": range(SEEDS)}},
        }
        watch, start = _Watch(), time.process_time()
        selectfw.run(spec, home / "many", jobs=1, progress=watch)
        each = (time.process_time() - start) / watch.units
        unit = one / STUDIES / (watch.units / SEEDS)
        print(
            f"{watch.units:,} units: {1000 * each:.1f} ms of the coordinator each, results included;"
            f" {watch.peak / 2**20:.0f} MB"
        )
        print(f"  enough for {unit / each:.0f} workers on the default study's units of {1000 * unit:.0f} ms,", end=" ")
        print(f"and for {1 / each:.0f} on units of one second")
