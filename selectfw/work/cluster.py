"""Runs units on a Dask cluster, whose workers need no shared disk."""

import logging
import pickle
import queue
import time
import warnings
from collections import deque
from collections.abc import Iterable
from concurrent.futures import CancelledError
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from selectfw.errors import InputError
from selectfw.fingerprint import library_versions, source_hash
from selectfw.installation import install_command
from selectfw.processes.pool import PATIENCE
from selectfw.processes.task import Cause, failure
from selectfw.progress import Progress
from selectfw.registry import installed
from selectfw.work.pools import DIED, Outcome, crash_of
from selectfw.work.unit import Crash, Unit, perform

Needs = Iterable[tuple[str, str]]
"""Plugins, each as the name of its shelf in the registry and its own name."""

_CONNECT = 15
_LOGS = [logging.getLogger(name) for name in ("distributed.client", "distributed.batched")]


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs some when it loses its scheduler, which we report ourselves."""
    return not record.exc_info


def _inventory(needs: list[tuple[str, str]]) -> dict[str, str]:
    """What this process has of the code that results depend on."""
    found = dict(library_versions())
    for shelf, name in needs:
        plugins = getattr(installed(), shelf)
        entry = plugins.installed.get(name.casefold())
        if entry and not entry.remedy:
            found[f"the {plugins.kind} '{name}'"] = f"{entry.version} (source {source_hash(entry.plugin)[:8]})"
    return found


def _held(content: bytes) -> bytes:
    """As a task, the data goes to each worker once, and the scheduler can restore it when workers die."""
    return content


_opened = lru_cache(maxsize=2)(pickle.loads)


def _work(training: bytes, call: bytes, needs: list[tuple[str, str]], expected: dict[str, str]) -> bytes | Crash:
    # A worker may have joined since the check at the start.
    if fault := _difference(expected, _inventory(needs)):
        return Crash(f"A worker that joined later {fault}", users_fault=True)
    try:
        function, arguments = pickle.loads(call)
    except Exception as error:
        return crash_of(failure(Cause.UNSENDABLE, error))
    # The limit is for the whole process and is not lifted, since other threads run units too.
    threadpool_limits(1)
    return perform(function, _opened(training), arguments)


def _difference(expected: dict[str, str], found: dict[str, str]) -> str | None:
    for name, version in expected.items():
        if name not in found:
            return f"lacks {name}. Install it there, and restart the worker."
        if found[name] != version:
            remedy = "Install the same on both, and restart the worker."
            return f"has {name} {found[name]}, where this machine has {version}. {remedy}"
    return None


class Cluster:
    def __init__(self, address: str, needs: Needs, progress: Progress) -> None:
        if find_spec("distributed") is None:
            raise InputError(f"--cluster needs Dask. Run: {install_command('selectfw', 'cluster')}")
        from distributed import Client

        try:
            self.client = Client(address, timeout=_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
        self.address = address
        for log in _LOGS:
            log.addFilter(_has_no_traceback)
        self.needs = sorted(set(needs))
        self.expected = _inventory(self.needs)
        try:
            self._check_workers(progress)
        except BaseException:
            self.close()
            raise
        self._count_threads()
        self.data: dict[str, Any] = {}
        self.running: dict[Any, Unit] = {}
        self.done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.unsent: deque[Outcome] = deque()
        self.suspects: deque[Unit] = deque()
        self.alone: Unit | None = None
        self.postponed: deque[Unit] = deque()

    def _check_workers(self, progress: Progress) -> None:
        if not self.client.nthreads():
            progress.say("Waiting for the first worker to join the cluster.")
            self.client.wait_for_workers(1)
        # A function of the standard library runs even where selectfw itself is missing.
        for worker, version in self.client.run(find_spec, "selectfw", on_error="return").items():
            if version is None:
                raise InputError(f"The worker {worker} lacks selectfw. Install it there, and restart the worker.")
        for worker, found in self.client.run(_inventory, self.needs, on_error="return").items():
            fault = f"cannot load selectfw ({found})." if isinstance(found, Exception) else None
            if fault := fault or _difference(self.expected, found):
                raise InputError(f"The worker {worker} {fault}")

    def _count_threads(self) -> None:
        self.width, self.counted = max(1, sum(self.client.nthreads().values())), time.monotonic()

    def submit(self, unit: Unit) -> None:
        if self.alone or self.suspects:
            self.postponed.append(unit)
        else:
            self._send(unit)

    def _send(self, unit: Unit) -> None:
        try:
            call = cloudpickle.dumps((unit.function, unit.arguments))
        except Exception as error:
            self.unsent.append((unit, crash_of(failure(Cause.UNSENDABLE, error))))
            return
        digest = unit.training.digest
        if digest not in self.data:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self.data[digest] = self.client.submit(_held, pickle.dumps(unit.training), key=f"data-{digest}")
        future = self.client.submit(_work, self.data[digest], call, self.needs, self.expected, pure=False)
        self.running[future] = unit
        future.add_done_callback(self.done.put)

    def next_done(self) -> Outcome | None:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        if self.unsent:
            return self.unsent.popleft()
        # A batch system adds workers as it goes.
        if time.monotonic() > self.counted + 10:
            self._count_threads()
        # Dask blames a death on every task that the worker had, so each of those runs again on its own.
        if not self.running:
            self.alone = self.suspects.popleft() if self.suspects else None
            if self.alone:
                self.data.clear()
                self._send(self.alone)
            while self.postponed and not self.alone:
                self._send(self.postponed.popleft())
        try:
            future = self.done.get(timeout=PATIENCE)
        except queue.Empty:
            return None
        unit = self.running.pop(future)
        try:
            return unit, future.result()
        except KilledWorker:
            if unit is self.alone:
                return unit, DIED
            self.suspects.append(unit)
            return None
        except (CancelledError, CommClosedError):
            raise OSError(f"the cluster at {self.address} was lost") from None

    def close(self) -> None:
        self.client.close()
        for log in _LOGS:
            log.removeFilter(_has_no_traceback)
