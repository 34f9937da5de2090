"""Gets each image measured: from the cache, here, or in other processes."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter

from selectfw.data.images import cache, pruning
from selectfw.data.images.measuring import Measured, measure_image
from selectfw.data.images.sources import ImageFile
from selectfw.data.images.toolkit import Toolkit
from selectfw.processes.pool import WorkerPool, may_start_workers
from selectfw.processes.task import Cause, Failure, Task

Image = tuple[int, ImageFile, Path | None]
"""Its index, its source, and its entry in the cache."""
Results = list[tuple[int, Measured]]

WORTH_WORKERS = 4.0
"""Seconds of remaining work below which starting processes would cost more than it saves."""
BATCH = 0.25
"""Seconds of work in one message to a worker."""


def measure_all(sources: Sequence[ImageFile], toolkit: Toolkit, jobs: int) -> Iterator[tuple[int, Measured]]:
    """Each source's index and result, in any order."""
    store = cache.Cache(toolkit)
    entries = []
    images: list[Image] = []
    for index, source in enumerate(sources):
        entries.append(entry := store.entry(source))
        if (measured := cache.load(entry)) is not None:
            yield index, measured
        else:
            images.append((index, source, entry))
    if not images:
        return
    pruning.take_over(store.folder, store.stamp)
    try:
        yield from _measure_new(images, toolkit, jobs)
    finally:
        pruning.trim(store.folder.parent, in_use=list(filter(None, entries)))


def _measure_new(images: list[Image], toolkit: Toolkit, jobs: int) -> Iterator[tuple[int, Measured]]:
    parallel = jobs > 1 and may_start_workers()
    spent = 0.0
    for done, image in enumerate(images):
        # The first image is not timed: it pays for imports, and compiles kernels once for all workers.
        each, left = spent / max(done - 1, 1), len(images) - done
        if parallel and done > 1 and left > 1 and each * left >= WORTH_WORKERS:
            yield from _in_workers(images[done:], toolkit, min(jobs, left), max(1, int(BATCH / (each + 1e-3))))
            return
        start = perf_counter()
        results = _measure(toolkit, [image])
        spent += perf_counter() - start if done else 0
        yield from results


def _measure(toolkit: Toolkit, batch: Sequence[Image]) -> Results:
    results = []
    for index, source, entry in batch:
        measured = measure_image(source, toolkit)
        cache.store(entry, measured)
        results.append((index, measured))
    return results


def _in_workers(images: list[Image], toolkit: Toolkit, jobs: int, size: int) -> Iterator[tuple[int, Measured]]:
    pool: WorkerPool[Results] = WorkerPool(jobs)
    batches: dict[Task[Results], list[Image]] = {}
    unmeasured = {image[0]: image for image in images}

    def submit(batch: list[Image]) -> None:
        task = Task(_measure, toolkit, "toolkit", (batch,))
        batches[task] = batch
        pool.submit(task)

    workers_serve = True
    with closing(pool):
        # An empty batch tells whether workers can load the extractor at all.
        submit([])
        for start in range(0, len(images), size):
            submit(images[start : start + size])
        while batches and workers_serve:
            if (finished := pool.next_done()) is None:
                continue
            task, outcome = finished
            batch = batches.pop(task)
            if not isinstance(outcome, Failure):
                for index, measured in outcome:
                    del unmeasured[index]
                    yield index, measured
            elif outcome.cause is not Cause.DIED or not batch:
                workers_serve = False
            elif len(batch) > 1:
                # A worker died, in a decoder or for lack of memory. Only an image that kills one alone is given up.
                for image in batch:
                    submit([image])
    for index, image in unmeasured.items():
        if workers_serve:
            yield index, Measured(fault="failed", error="it crashed the process, or filled the memory")
        else:
            yield from _measure(toolkit, [image])
