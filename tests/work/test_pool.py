"""The pool of worker processes. Functions are local to their tests, so that they travel as a notebook's do."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import psutil
import pytest

from selectfw.procedure.training import Training
from selectfw.processes.pool import COMPILING, WorkerPool
from selectfw.processes.process import WorkerProcess
from selectfw.processes.task import Cause, Task
from selectfw.progress import SILENT, Progress
from selectfw.work.cluster import Cluster
from selectfw.work.pools import Processes
from selectfw.work.unit import Unit

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


def outcomes(pool, tasks):
    """In the order of the tasks. It closes the pool."""
    found = {}
    with closing(pool):
        for task in tasks:
            pool.submit(task)
        while len(found) < len(tasks):
            found.update(filter(None, [pool.next_done()]))
    return [found[task] for task in tasks]


def call(function, *arguments):
    return Task(function, None, "nothing", arguments)


def test_a_death_is_tried_twice_and_costs_no_other_task(tmp_path):
    def work(_, name, deaths):
        with (tmp_path / name).open("a") as tries:
            tries.write("x")
        if len((tmp_path / name).read_text()) <= deaths:
            os._exit(9)
        return name

    deaths = {"a": 0, "always": 9, "b": 0, "once": 1, "c": 0}
    a, always, *others = outcomes(WorkerPool(2), [call(work, *each) for each in deaths.items()])
    assert always.cause is Cause.DIED
    assert [a, *others] == ["a", "b", "once", "c"]
    assert [len((tmp_path / name).read_text()) for name in deaths] == [1, 2, 1, 2, 1]


def test_the_common_part_is_sent_only_when_it_changes_or_its_worker_dies():
    def count(seen, die=False):
        if die:
            os._exit(9)
        seen.append(None)
        return seen[0], len(seen) - 1

    tasks = [Task(count, [key], key, ()) for key in "aaabb"]
    tasks += [Task(count, ["b"], "b", (True,)), Task(count, ["b"], "b", ())]
    *first, _, last = outcomes(WorkerPool(1), tasks)
    assert first == [("a", 1), ("a", 2), ("a", 3), ("b", 1), ("b", 2)]
    assert last == ("b", 1)


def test_what_cannot_travel_fails_alone():
    class Unloadable:
        def __reduce__(self):
            return int, ("no number",)

    tasks = [
        call(print, threading.Lock()),
        Task(print, Unloadable(), "unloadable", ()),
        Task(print, Unloadable(), "unloadable", ()),
        call(lambda _: threading.Lock()),
        call(lambda _: Unloadable()),
        call(lambda _: 1 / 0),
        call(lambda _: "well"),
    ]
    *failures, last = outcomes(WorkerPool(1), tasks)
    assert [each.cause for each in failures] == [Cause.UNSENDABLE] * 3 + [Cause.RAISED] * 3
    assert "ZeroDivisionError" in failures[-1].trace
    assert last == "well"


def test_a_worker_has_one_thread_and_says_once_that_it_compiles(monkeypatch):
    def work(_):
        from threadpoolctl import threadpool_info

        from selectfw.plugin.kernels import kernel

        assert kernel(eval("lambda x: x + 1"))(1) == 2
        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    progress, said = Progress(), []
    progress.say = said.append
    assert outcomes(WorkerPool(1, progress), [call(work), call(work)]) == [{1}, {1}]
    assert said == [COMPILING]


@pytest.fixture(params=["processes", "cluster"])
def unit_pool(request):
    if request.param == "processes":
        yield Processes(1, SILENT)
        return
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=True, **options) as cluster:
        yield Cluster(cluster.scheduler_address, [], SILENT)


def test_a_unit_may_hold_an_object_of_a_local_class(unit_pool):
    class Scale:
        factor = 3

    def total(training, scale) -> float:
        return float(training.X.sum() * scale.factor)

    training = Training(np.ones((2, 2)), np.arange(2), None, ("a", "b"), ("x", "y"), np.ones((0, 2)))
    units = [Unit(total, training, (argument,), {}, {}, 0) for argument in (threading.Lock(), Scale())]
    crash, packed = outcomes(unit_pool, units)
    assert "jobs=0" in crash.message
    assert units[1].result(packed) == 12


SCRIPT = """
import os, sys, time
from selectfw.processes.pool import WorkerPool
from selectfw.processes.task import Task

def work(_, seconds):
    print("from a worker", flush=True)
    os.write(1, b"from its C library\\n")
    time.sleep(seconds)
    return sys.stdin.read()

print("the script ran", flush=True)
pool = WorkerPool(1)
pool.submit(Task(work, None, "", (float(sys.argv[1]),)))
try:
    while not (finished := pool.next_done()):
        pass
    print(repr(finished[1]), sys.stdin.read())
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.fixture
def script(tmp_path):
    """The command for a script with no guard, which never closes its pool."""
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts" / "script.py").write_text(SCRIPT)
    return [sys.executable, tmp_path / "scripts" / "script.py"]


def test_a_plain_script_runs_once_and_keeps_its_input_and_output(script, tmp_path):
    for name in ("random", "signal"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('a script of the user')")
    done = subprocess.run([*script, "0"], input="typed", capture_output=True, text=True, cwd=tmp_path, timeout=100)
    assert done.stdout.splitlines() == ["the script ran", "'' typed"]
    assert done.stderr.splitlines() == ["from a worker", "from its C library"]


@posix
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_a_busy_worker_ends_quietly_with_its_coordinator(script, how):
    def heed():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*script, "200"], start_new_session=True, preexec_fn=heed, **pipes) as run:
        assert [run.stderr.readline(), run.stderr.readline()] == ["from a worker\n", "from its C library\n"]
        assert psutil.Process(run.pid).children()
        if how == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
        else:
            run.kill()
        # The pipes end only when every process that shares them has.
        printed, errors = run.communicate(timeout=100)
    assert errors == ""
    assert ("stopped" in printed) == (how == "Ctrl-C")


@posix
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting():
    with closing(WorkerProcess()) as worker:
        os.kill(worker._process.pid, signal.SIGINT)
        assert WorkerPool(0)._ask(worker, call(lambda _: "alive")) == "alive"


DAEMON = """
import multiprocessing
import selectfw

def errors(_):
    spec = {"data": {"example": "iris"}, "classifiers": ["lda"], "selection": {"search": "none"}}
    results = selectfw.run(spec | {"validation": {"folds": 2}, "importance": {"subsets": 0}}, jobs=1)
    return results.document["models"][0]["loo_errors"]

with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(errors, [0]))
"""


@posix
def test_a_study_runs_inside_the_users_own_pool():
    done = subprocess.run([sys.executable, "-c", DAEMON], capture_output=True, text=True, timeout=200)
    assert done.stdout == "[3]\n", done.stderr
