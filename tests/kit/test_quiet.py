"""The library prints nothing and changes no global state. It runs in a new process, so that imports count too."""

import subprocess
import sys

SCRIPT = """
import logging, os, pickle, random, sys, warnings

# What these do when they are imported is their own affair.
import loky, matplotlib.figure, numba, optuna, scipy.stats, sklearn.datasets, sklearn.tree
import numpy as np, pandas as pd

def state():
    loggers = [logging.getLogger(name) for name in (None, "optuna", "matplotlib", "numba", "py.warnings", "selectfw")]
    return {
        "logging": [(each.level, list(each.handlers), each.propagate) for each in loggers],
        "disabled logging": logging.root.manager.disable,
        "warnings": (list(warnings.filters), warnings.showwarning),
        "matplotlib": (dict(dict.items(matplotlib.rcParams)), "matplotlib.pyplot" in sys.modules),
        "random": (random.getstate(), pickle.dumps(np.random.get_state())),
        "numpy": (np.geterr(), np.get_printoptions()),
        "environment": (dict(os.environ), os.getcwd(), sys.stdout, sys.stderr, sys.excepthook),
    }

before = state()
import selectfw
from selectfw.sklearn import Classifier, Selector
from selectfw.testing import check_classifier

X, y = sklearn.datasets.load_iris(return_X_y=True, as_frame=True)
spec = {
    "data": {"label": "kind"},
    "classifiers": ["rda", "tree"],
    "tuning": {"trials": 3},
    "validation": {"folds": 2},
    "importance": {"subsets": 4, "max_size": 2},
    "panels": {"sizes": [2]},
}
results = selectfw.run(spec, "out", data=X.assign(kind=y), jobs=0)
results.plot().savefig("ranking.png")
results._repr_html_()
selectfw.load_model("out").predict(X)
selectfw.leave_one_out(X, y)
Classifier().fit(Selector().fit_transform(X, y), y)
check_classifier("lda")
changed = {name: (before[name], now) for name, now in state().items() if now != before[name]}
assert not changed, changed
assert "matplotlib.pyplot" not in sys.modules
"""


def test_the_library_is_silent_and_leaves_global_state_alone(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, timeout=280)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "ranking.png"]
