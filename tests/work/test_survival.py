"""Real runs that are killed, starved of disk, or spread over processes and a cluster."""

import json
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial

import psutil
import pytest

from studies import command

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


def units(folder):
    if not (folder / "record.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "record.sqlite", timeout=30)) as record:
        known = record.execute("PRAGMA user_version").fetchone()[0]
        return record.execute("SELECT count(*) FROM units").fetchone()[0] if known else 0


@contextmanager
def running(lab, out, until, *words):
    """A slow run, once it has finished that many units."""
    call = [sys.executable, "-m", "selectfw", "run", "spec.yaml", "--out", out, *words]
    env = lab.env | {"SLOW": "0.15"}
    # A shell may have started the tests with Ctrl-C ignored, which the run would inherit.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        call, cwd=lab.home, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as run:
        try:
            deadline = time.monotonic() + 200
            while units(lab.home / out) < until:
                assert run.poll() is None, run.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield run
        finally:
            run.kill()


def counts(done):
    return [int(number) for number in re.search(r"(\d+) were run, and (\d+) had", done.stderr).groups()]


def test_a_run_killed_at_random_moments_ends_with_the_same_results(lab, straight):
    rng = random.Random(0)
    for how in (signal.SIGKILL, signal.SIGINT):
        with running(lab, "killed", units(lab.home / "killed") + rng.randint(1, 4), "--jobs", "2") as run:
            workers = psutil.Process(run.pid).children()
            time.sleep(rng.uniform(0, 0.1))
            run.send_signal(how)
            assert "Traceback" not in run.stderr.read()
            assert run.wait() != 0
        psutil.wait_procs(workers, timeout=1, callback=workers.remove)
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in workers if worker.is_running())
    kept = units(lab.home / "killed")
    done = lab.run("killed", "--jobs", 2)
    assert counts(done)[0] == units(lab.home / "straight") - kept
    assert lab.tables("killed") == straight


def test_while_it_runs_a_folder_has_a_status_and_refuses_a_second_run(lab):
    with running(lab, "busy", 1, "--jobs", "1") as run:
        while units(lab.home / "busy") < 21:
            assert run.poll() is None
            time.sleep(0.02)
        # Stopped between commits, so that it holds the folder but not the database.
        with closing(sqlite3.connect(lab.home / "busy/record.sqlite", timeout=30)) as record:
            record.execute("BEGIN EXCLUSIVE")
            run.send_signal(signal.SIGSTOP)
        shown = command("status", lab.home / "busy").stdout
        second = lab.run("busy")
    assert shown.startswith("Running.")
    assert "selection.search=forward" in shown
    assert (second.returncode, "Another run" in second.stderr) == (2, True)


def test_a_full_disk_loses_nothing(lab, straight):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    failed = lab.run("full", "--jobs", 1, preexec_fn=limit)
    assert failed.returncode == 1
    assert "Free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert lab.run("full", "--jobs", 0).returncode == 0
    assert lab.tables("full") == straight


def test_a_changed_plugin_reuses_only_the_other_plugins_work(lab, straight):
    shutil.copytree(lab.home / "straight", lab.home / "changed")
    shutil.copytree(lab.home / "site", lab.home / "site2")
    about = lab.home / "site2/odd_plugins.dist-info/METADATA"
    about.write_text(about.read_text().replace("1.0", "1.1"))
    ran, reused = counts(lab.run("changed", "--jobs", 0, env=lab.env | {"PYTHONPATH": str(lab.home / "site2")}))
    # Each classifier has three models, in four folds and on all rows.
    assert min(ran, reused) >= 15


def test_a_plugin_that_fails_or_dies_costs_only_its_own_units(lab):
    keys = "classifiers: [raises, dies, centre]\nvalidation: {folds: 2}\nselection: {search: none}"
    (lab.home / "bad.yaml").write_text("data: {path: b.csv, label: kind}\nimportance: {subsets: 0}\n" + keys)
    done = lab.run("bad", spec="bad.yaml")
    results = json.loads((lab.home / "bad/results.json").read_text())
    assert done.returncode == 1
    assert [model["classifier"] for model in results["models"]] == ["centre"]
    assert "raises on all features: KeyError" in done.stdout
    assert "dies on all features: its worker process died" in done.stdout
    assert "Traceback" in (lab.home / "bad/errors.log").read_text()


@pytest.fixture
def cluster(lab):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=True, **options) as started:
        yield started


@contextmanager
def worker(cluster, folder, env):
    """In an empty folder of its own, so that it sees none of the run's files."""
    folder.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    call = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--nthreads", "1", "--no-nanny", *local]
    with subprocess.Popen(call, cwd=folder, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_that_loses_a_worker_gives_the_same_results(lab, straight, cluster, tmp_path):
    env = lab.env | {"SLOW": "0.15"}
    with (
        worker(cluster, tmp_path / "a", env) as first,
        running(lab, "dask", 3, "--cluster", cluster.scheduler_address) as run,
    ):
        first.kill()
        with worker(cluster, tmp_path / "b", lab.env):
            assert run.wait(200) == 0, run.stderr.read()
    assert lab.tables("dask") == straight


def test_a_worker_that_lacks_a_plugin_is_named_before_work_starts(lab, cluster, tmp_path):
    with worker(cluster, tmp_path / "a", lab.env | {"PYTHONPATH": ""}):
        refused = lab.run("lacking", "--cluster", cluster.scheduler_address)
    assert refused.returncode == 2
    assert re.search(r"worker tcp://127.0.0.1:\d+ lacks the classifier 'slow'", refused.stderr)
    assert units(lab.home / "lacking") == 0
