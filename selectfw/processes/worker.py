"""What runs in a worker process. It imports little, so that it heeds its coordinator from the start."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle

from selectfw import progress
from selectfw.processes.task import Cause, Notice, failure

KEPT = b""
"""Sent in place of the common part of a task, when the worker has it already."""


def _die_with_coordinator(lifeline: Connection) -> None:
    # Nothing is ever sent on the lifeline, so this returns only when the other end is gone.
    with suppress(OSError):
        wait([lifeline])
    os._exit(0)


class _Server:
    def __init__(self, line: Connection) -> None:
        self.line = line
        self.common: Any = None

    def answer(self) -> bytes:
        """Wait for a task, and give its pickled value or Failure."""
        common = self.line.recv_bytes()
        call = self.line.recv_bytes()
        try:
            if common != KEPT:
                # The last table goes first, so that two are never in memory.
                self.common = None
                self.common = pickle.loads(common)
            function, arguments = pickle.loads(call)
        except Exception as error:
            return pickle.dumps(failure(Cause.UNSENDABLE, error))
        del common
        try:
            return bytes(cloudpickle.dumps(function(self.common, *arguments)))
        except Exception as error:
            return pickle.dumps(failure(Cause.RAISED, error))


def serve(line: Connection, lifeline: Connection, path: list[str], modules: Sequence[str]) -> None:
    """Import the `modules`, and answer the tasks that come on `line`. `path` is the coordinator's `sys.path`."""
    # Ctrl-C reaches every process of the terminal, and is the coordinator's to deal with.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_coordinator, args=(lifeline,), daemon=True).start()
    sys.path[:] = path
    # The libraries leave half a million objects, which Python would search for cycles again and again.
    gc.set_threshold(50_000)
    # What a plugin prints must not end up in the summary.
    os.dup2(2, 1)
    progress.on_compile.append(lambda: line.send(Notice.COMPILING))
    for module in modules:
        import_module(module)
    server = _Server(line)
    with suppress(EOFError, ConnectionError):
        while True:
            answer = server.answer()
            sys.stdout.flush()
            line.send_bytes(answer)
            del answer
