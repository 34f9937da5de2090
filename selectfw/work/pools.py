"""Where units run on this machine."""

import sys
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from threadpoolctl import ThreadpoolController

from selectfw.procedure.training import Training
from selectfw.processes.pool import WorkerPool
from selectfw.processes.task import Cause, Failure, Task
from selectfw.progress import Progress
from selectfw.work.unit import Crash, Unit, perform

Outcome = tuple[Unit, bytes | Crash]

DIED = Crash("its worker process died twice. The cause is a fault in the plugin, or too little memory")


class Pool(Protocol):
    width: int
    """How many units run at once."""

    def submit(self, unit: Unit) -> None: ...

    def next_done(self) -> Outcome | None:
        """A finished unit, or None after a short wait."""

    def close(self) -> None: ...


class InProcess:
    """Runs units one by one in the caller's process, where a debugger can follow them."""

    width = 1

    def __init__(self) -> None:
        self.waiting: deque[Unit] = deque()
        self._modules = 0
        self._controller: Any = None

    def _thread_pools(self) -> Any:
        """Finding them takes longer than a small unit, and only an import brings a new one."""
        if self._modules != len(sys.modules):
            self._modules, self._controller = len(sys.modules), ThreadpoolController()
        return self._controller

    def submit(self, unit: Unit) -> None:
        self.waiting.append(unit)

    def next_done(self) -> Outcome:
        unit = self.waiting.popleft()
        with self._thread_pools().limit(limits=1):
            return unit, perform(unit.function, unit.training, unit.arguments)

    def close(self) -> None:
        self.waiting.clear()


def crash_of(failure: Failure) -> Crash:
    if failure.cause is Cause.DIED:
        return DIED
    if failure.cause is Cause.UNSENDABLE:
        message = f"it cannot be sent to a worker ({failure.message}). Run it with jobs=0, and no cluster"
        return Crash(message, failure.trace)
    return Crash(failure.message, failure.trace)


class Processes:
    """Runs units in worker processes, each of which gets the table once."""

    def __init__(self, width: int, progress: Progress) -> None:
        self.width = width
        self.workers: WorkerPool[bytes | Crash] = WorkerPool(width, progress)
        self.units: dict[Task[bytes | Crash], Unit] = {}

    def submit(self, unit: Unit) -> None:
        task = Task(_perform, unit.training, unit.training.digest, (unit.function, unit.arguments))
        self.units[task] = unit
        self.workers.submit(task)

    def next_done(self) -> Outcome | None:
        finished = self.workers.next_done()
        if finished is None:
            return None
        task, outcome = finished
        return self.units.pop(task), crash_of(outcome) if isinstance(outcome, Failure) else outcome

    def close(self) -> None:
        self.workers.close()


def _perform(training: Training, function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes | Crash:
    return perform(function, training, arguments)
