import subprocess
import sys

from studies import install_plugin

PLUGIN = """
from selectfw.plugin import hookimpl
from selectfw_plugins.classifiers.forest import Forest

class Copse(Forest):
    name = "copse"

@hookimpl
def selectfw_classifiers():
    return [Copse()]
"""
NOTEBOOK = """
from pathlib import Path
import numpy as np, selectfw

table = {"a": np.arange(20.0) % 7, "b": np.arange(20.0) ** 0.5, "class": ["x", "y"] * 10}
spec = {"classifiers": ["lda"], "validation": {"folds": 0}, "importance": {"subsets": 0}}
file = Path("copse.py")
for addition in ("", "", "POWER = 2"):
    selectfw.run(spec, data=table, jobs=0)
    print("ran")
    file.write_text(file.read_text() + addition)
try:
    selectfw.run(spec, data=table, jobs=0)
except selectfw.InputError as error:
    print(error)
"""


def test_a_run_is_refused_once_an_imported_plugin_has_other_code(tmp_path):
    install_plugin(tmp_path, "copse", PLUGIN)
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.count("ran\n") == 3
    assert "copse.py has changed since Python imported it. Restart Python" in done.stdout
