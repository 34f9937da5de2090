"""Runs whole `selectfw` commands and studies."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from selectfw.work.resources import cores

DATA = Path(os.environ.get("DATA", Path(__file__).parents[2] / "shared" / "data")).absolute()
"""The real data, laid out as the specs in experiments/ expect."""

_POLL = 0.1


@dataclass
class Run:
    """What a command took, with its workers."""

    seconds: float = 0
    cpu_seconds: float = 0
    largest_process: int = 0
    """The peak of its resident bytes, as far as ten looks a second show it."""
    all_processes: int = 0
    """The same for their sum, in which a page that they share counts once. Only if `timed` is asked for it."""
    printed: str = ""
    finished: bool = True

    @property
    def foretold(self) -> float | None:
        """The seconds that a study said it would take."""
        found = re.search(r"takes about (\d+) (\w)", self.printed)
        return found and int(found[1]) * {"s": 1, "m": 60, "h": 3600}[found[2]]


def timed(*words: object, env: dict[str, str] | None = None, patience: float = np.inf, sum_memory: bool = False) -> Run:
    """Run a command, but for no more than `patience` seconds."""
    call, run, start = [sys.executable, "-P", "-m", "selectfw", *map(str, words)], Run(), time.perf_counter()
    spent: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as output, psutil.Popen(call, stdout=output, stderr=output, env=env) as process:
        while process.poll() is None:
            _look_at(process, run, spent, sum_memory)
            if time.perf_counter() - start > patience:
                run.finished = False
                process.kill()
            time.sleep(_POLL if len(spent) > 1 else _POLL / 10)
        run.seconds, run.cpu_seconds = time.perf_counter() - start, sum(spent.values())
        output.seek(0)
        run.printed = output.read()
    if process.returncode and run.finished:
        sys.exit(run.printed)
    return run


def _look_at(process: psutil.Process, run: Run, spent: dict[int, float], sum_memory: bool) -> None:
    with suppress(psutil.Error):
        family = [process, *process.children()]
        sizes = [each.memory_info().rss for each in family]
        spent |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        run.largest_process = max(run.largest_process, *sizes)
        if sum_memory:
            run.all_processes = max(run.all_processes, sum(each.memory_full_info().pss for each in family))


def saved(X: np.ndarray, y: np.ndarray, path: Path) -> Path:
    """The table as a CSV file whose label is `kind`."""
    pd.DataFrame(X).add_prefix("x").assign(kind=y).to_csv(path, index=False, float_format="%.7g")
    return path


def in_processes(function: Callable[..., object], tasks: Iterable[object]) -> list[object]:
    """On every core, or on as many as JOBS says."""
    with ProcessPoolExecutor(int(os.environ.get("JOBS", cores())), get_context("spawn")) as pool:
        return list(pool.map(function, tasks))
