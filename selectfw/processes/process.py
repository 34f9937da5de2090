"""One worker process, as its coordinator sees it.

loky starts it: afresh, with its own environment, and without running the user's script again. loky's executor would
not do. One death there fails every task in hand, and it restarts a worker whose memory has grown, table and all.
"""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import Pipe, resource_tracker
from pathlib import Path

from selectfw.processes.worker import serve

# One thread each: the cores are already shared out among the workers.
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
# glibc otherwise hands each large temporary array back to the system, and takes page faults for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20)}


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keeps a user's own random.py or select.py from the processes that start meanwhile, loky's helpers included."""
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = before


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile inherits the hold, so Ctrl-C cannot reach it before it is set to ignore that."""
    if sys.platform == "win32":
        yield
        return
    from loky.backend import resource_tracker as lokys_tracker

    # The first worker would start these helpers, which lifts the hold.
    resource_tracker.ensure_running()
    lokys_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class WorkerProcess:
    def __init__(self, modules: Sequence[str] = ()) -> None:
        """It imports the `modules` before it takes a task."""
        from loky.backend import get_context

        self.holds: str | None = None
        """The `common_key` of what it keeps."""
        self.line, its_line = Pipe()
        its_lifeline, self._lifeline = Pipe(duplex=False)
        path = [str(Path(each).absolute()) for each in sys.path]
        environment = _ONE_THREAD | _KEEP_MEMORY | {"PYTHONPATH": os.pathsep.join(path)}
        arguments = its_line, its_lifeline, path, modules
        self._process = get_context("loky").Process(target=serve, args=arguments, env=environment)
        # With its ends closed here, the worker's death shows as the end of the line.
        with its_line, its_lifeline, _safe_path(), _interrupts_held():
            self._process.start()

    def kill(self) -> None:
        """End it, and whatever a plugin has started in it."""
        from loky.backend.utils import kill_process_tree

        if self._process.is_alive():
            kill_process_tree(self._process)

    def close(self) -> None:
        """Only once no thread waits on the line."""
        self.kill()
        self.line.close()
        self._lifeline.close()
