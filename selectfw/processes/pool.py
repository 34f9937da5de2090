"""Runs tasks in worker processes. Each has one task at a time, so a death is known to be that task's alone."""

import atexit
import multiprocessing
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Generic, TypeVar

import cloudpickle

from selectfw.processes.process import WorkerProcess
from selectfw.processes.task import Cause, Failure, Notice, Task, failure
from selectfw.processes.worker import KEPT
from selectfw.progress import SILENT, Progress

T = TypeVar("T")

PATIENCE = 0.3
"""Seconds that `next_done` waits."""
COMPILING = "Compiling the fast loops for this machine. Later runs start at once."

_TRIES = 2
_STARTING = threading.Lock()
"""Held to start or end a process, in any pool."""
_ahead: list[WorkerProcess] = []


def may_start_workers() -> bool:
    """Python forbids it in a daemon, such as a worker of the user's own `multiprocessing.Pool`."""
    return not multiprocessing.current_process().daemon


@contextmanager
def worker_ahead(modules: Sequence[str]) -> Iterator[None]:
    """Start a worker that imports the `modules` while the caller is still busy. The first pool to need one takes it."""
    try:
        # A pool says what is wrong if no worker can start.
        with suppress(OSError):
            _ahead.append(WorkerProcess(modules))
        yield
    finally:
        with _STARTING:
            while _ahead:
                _ahead.pop().close()


class WorkerPool(Generic[T]):
    """Up to `width` workers, started as tasks come. A thread feeds each, so that none waits for a busy caller."""

    def __init__(self, width: int, progress: Progress = SILENT) -> None:
        self.width = width
        self._progress = progress
        self._waiting: queue.SimpleQueue[Task[T] | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[tuple[Task[T], T | Failure]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._workers: set[WorkerProcess] = set()
        self._closed = False
        self._told_of_compiling = False
        self._sending = threading.Lock()
        # Python waits for its child processes at exit, which would be for ever if nobody closed the pool.
        atexit.register(self.close)

    def submit(self, task: Task[T]) -> None:
        self._waiting.put(task)
        if len(self._threads) < self.width:
            thread = threading.Thread(target=self._feed_one_worker, daemon=True)
            thread.start()
            self._threads.append(thread)

    def next_done(self) -> tuple[Task[T], T | Failure] | None:
        """A finished task, or None after a short wait."""
        try:
            return self._done.get(timeout=PATIENCE)
        except queue.Empty:
            return None

    def close(self) -> None:
        """End the workers at once, whatever they have in hand."""
        with _STARTING:
            self._closed = True
            for worker in self._workers:
                worker.kill()
        for _ in self._threads:
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()
        while self._workers:
            self._workers.pop().close()
        atexit.unregister(self.close)

    def _start(self) -> WorkerProcess:
        with _STARTING:
            if self._closed:
                raise EOFError
            worker = _ahead.pop() if _ahead else WorkerProcess()
            self._workers.add(worker)
            return worker

    def _discard(self, worker: WorkerProcess) -> None:
        with _STARTING:
            worker.close()
            self._workers.remove(worker)

    def _feed_one_worker(self) -> None:
        worker = None
        while (task := self._waiting.get()) and not self._closed:
            worker = self._carry_out(task, worker)

    def _carry_out(self, task: Task[T], worker: WorkerProcess | None) -> WorkerProcess | None:
        """Gives the worker that can take the next task, if there is one."""
        outcome: T | Failure
        for _ in range(_TRIES):
            try:
                worker = worker or self._start()
                outcome = self._ask(worker, task)
                break
            except (EOFError, OSError, MemoryError):
                outcome = Failure(Cause.DIED)
            except Exception as error:
                # The caller waits for an outcome, so this thread must outlive any fault.
                outcome = failure(Cause.RAISED, error)
            if worker:
                self._discard(worker)
            worker = None
        self._done.put((task, outcome))
        return worker

    def _ask(self, worker: WorkerProcess, task: Task[T]) -> T | Failure:
        # One table at a time is pickled, and let go once it is sent.
        with nullcontext() if worker.holds == task.common_key else self._sending:
            try:
                common = KEPT if worker.holds == task.common_key else cloudpickle.dumps(task.common)
                call = cloudpickle.dumps((task.function, task.arguments))
            except Exception as error:
                return failure(Cause.UNSENDABLE, error)
            worker.holds = None
            worker.line.send_bytes(common)
            del common
        worker.line.send_bytes(call)
        answer: T | Failure | Notice = worker.line.recv()
        while isinstance(answer, Notice):
            if not self._told_of_compiling:
                self._told_of_compiling = True
                self._progress.say(COMPILING)
            answer = worker.line.recv()
        if not isinstance(answer, Failure):
            worker.holds = task.common_key
        return answer
