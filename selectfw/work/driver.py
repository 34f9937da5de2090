"""Feeds the units of many jobs to a pool. A unit that the record has, or that two jobs share, runs once."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from selectfw.errors import InputError
from selectfw.files.spill import give_back_memory
from selectfw.progress import Progress
from selectfw.work.pools import Pool
from selectfw.work.record import Record
from selectfw.work.unit import Crash, Job, Unit

T = TypeVar("T")


@dataclass
class _Running(Generic[T]):
    index: int
    job: Job[T]
    ahead: float
    results: list[Any] | None = None
    lacking: int = 0
    parent: "_Running[Any] | None" = None
    """The job that waits for this one, at the place `index` of its batch."""


@dataclass
class Driver:
    pool: Pool
    record: Record
    progress: Progress
    meanwhile: Callable[[], None] | None = None
    """Called once, as the first wait for the workers begins."""
    waiting: dict[str, list[tuple[_Running[Any], int]]] = field(default_factory=dict)
    ready: deque[_Running[Any]] = field(default_factory=deque)
    total: float = 0
    done: float = 0
    spared: float = 0
    """The expected seconds of the units that the record had, which are in neither of those."""
    ran: int = 0
    reused: int = 0

    def run(self, jobs: Sequence[tuple[Job[T], float]]) -> Iterator[tuple[int, T]]:
        """Each job's index and return value, as it ends. A job comes with its expected seconds."""
        unstarted = deque(_Running(index, job, seconds) for index, (job, seconds) in enumerate(jobs))
        self.total, began = sum(seconds for _, seconds in jobs), time.time()
        self.progress.begin("Fitting and ranking", self.total)
        while unstarted or self.ready or self.waiting:
            # Jobs start only as workers need them, since each holds its results in memory until it ends.
            if not self.ready and unstarted and len(self.waiting) < 4 * self.pool.width:
                self.ready.append(unstarted.popleft())
            if self.ready:
                running = self.ready.popleft()
                try:
                    self._resume(running)
                except StopIteration as end:
                    self.total -= running.ahead
                    if running.parent:
                        self._deliver(running.parent, running.index, end.value)
                    else:
                        yield running.index, end.value
                self.progress.revise(self.total)
            elif self.meanwhile:
                self.meanwhile()
                self.meanwhile = None
            else:
                self._take_next_result()
            counts = {"done": self.done, "total": self.total, "ran": self.ran, "reused": self.reused}
            self.record.note("progress", counts | {"began": began, "spared": self.spared})
            self.record.commit_if_due()

    def _resume(self, running: _Running[Any]) -> None:
        results, running.results = running.results, None
        batch = next(running.job) if results is None else running.job.send(results)
        self.total += batch.ahead - running.ahead
        running.ahead, running.results = batch.ahead, [None] * len(batch.units)
        for place, unit in enumerate(batch.units):
            if not isinstance(unit, Unit):
                self.ready.append(_Running(place, unit, ahead=0, parent=running))
                running.lacking += 1
                continue
            if unit.key not in self.waiting:
                self.record.use(unit.key, unit.code | unit.edition)
                if (packed := self.record.get(unit.key)) is not None:
                    running.results[place] = unit.result(packed)
                    self.reused += 1
                    self.spared += unit.seconds
                    continue
                self.total += unit.seconds
                self.pool.submit(unit)
            self.waiting.setdefault(unit.key, []).append((running, place))
            running.lacking += 1
        if not running.lacking:
            self.ready.append(running)

    def _take_next_result(self) -> None:
        if not (finished := self.pool.next_done()):
            return
        rows = len(finished[0].training.y)
        self._finish(*finished)
        del finished
        give_back_memory(rows)

    def _finish(self, unit: Unit, outcome: bytes | Crash) -> None:
        if isinstance(outcome, bytes):
            self.record.put(unit.key, outcome)
        elif outcome.users_fault:
            raise InputError(outcome.message)
        self.ran, self.done = self.ran + 1, self.done + unit.seconds
        self.progress.advance(unit.seconds)
        result = unit.result(outcome) if isinstance(outcome, bytes) else outcome
        for running, place in self.waiting.pop(unit.key):
            self._deliver(running, place, result)

    def _deliver(self, running: _Running[Any], place: int, result: Any) -> None:
        assert running.results is not None
        running.results[place] = result
        running.lacking -= 1
        if not running.lacking:
            self.ready.append(running)
