"""Runs small studies, in this process or through the command line."""

import subprocess
import sys

import selectfw

QUICK = {"validation": {"folds": 4}, "importance": {"subsets": 12}, "tuning": {"trials": 4}, "panels": {"sizes": []}}


def table_of(X, y):
    return X.assign(kind=y)


def study(table, classifiers=("lda",), out=None, data=None, **keys):
    """The results of a quick study of a DataFrame whose label is `kind`."""
    spec = QUICK | {"data": {"label": "kind"} | (data or {}), "classifiers": list(classifiers)} | keys
    return selectfw.run(spec, out, data=table, jobs=0)


def command(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "selectfw", *map(str, words)], capture_output=True, text=True, timeout=280, **options
    )


def install_plugin(folder, name, source, version="1.0"):
    """Make a one-module plugin package that is found wherever `folder` is on the Python path."""
    about = folder / f"{name}.dist-info"
    about.mkdir(parents=True, exist_ok=True)
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (about / "entry_points.txt").write_text(f"[selectfw]\n{name} = {name}\n")
    (folder / f"{name}.py").write_text(source)
