import os

import pytest

from studies import command, install_plugin, table_of
from tables import base_table

PLUGIN = '''
import os, time
import numpy as np
from selectfw.plugin import Classifier, hookimpl


class Centres:
    def __init__(self, sample):
        self.means = np.array([sample.X[sample.y == k].mean(axis=0) for k in range(len(sample.priors))])

    def probabilities(self, X):
        odds = 1 / (1e-9 + np.square(X[:, None] - self.means).sum(axis=2)) ** 2
        return odds / odds.sum(axis=1, keepdims=True)


class Centre(Classifier):
    name = "centre"

    def fit(self, sample, params):
        return Centres(sample)


class Slow(Centre):
    """Takes long enough over each unit for a test to interrupt the run."""

    name = "slow"

    def fit(self, sample, params):
        if sample.parent is None:
            print("noise on standard output")
            time.sleep(float(os.environ.get("SLOW", 0)))
        return Centres(sample)


class Raises(Centre):
    name = "raises"

    def fit(self, sample, params):
        raise KeyError("oops")


class Dies(Centre):
    name = "dies"

    def fit(self, sample, params):
        if sample.parent is None and len(sample.y) == 30:
            os._exit(9)
        return Centres(sample)


@hookimpl
def selectfw_classifiers():
    return [Centre(), Slow(), Raises(), Dies()]
'''

SPEC = """
data: {path: b.csv, label: kind}
classifiers: [slow, rda]
tuning: {trials: 12}
validation: {folds: 4}
importance: {subsets: 8}
panels: {sizes: [2]}
campaign:
  vary:
    selection.search: [forward, backward]
"""


class Lab:
    """A folder with a table, a campaign, and a package of plugins that misbehave."""

    def __init__(self, home):
        self.home = home
        install_plugin(home / "site", "odd_plugins", PLUGIN)
        table_of(*base_table())[::2].to_csv(home / "b.csv", index=False)
        (home / "spec.yaml").write_text(SPEC)
        self.env = os.environ | {"PYTHONPATH": str(home / "site")}

    def run(self, out, *words, spec="spec.yaml", **options):
        return command("run", spec, "--out", out, *words, **{"cwd": self.home, "env": self.env} | options)

    def tables(self, out):
        names = ("ranking.csv", "comparison.csv", "leaderboard.csv", "studies/002/ranking.csv", "results.json")
        return [(self.home / out / name).read_text() for name in names]


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def straight(lab):
    """The tables of one job, run straight through."""
    done = lab.run("straight", "--jobs", 1)
    assert done.returncode == 0, done.stderr
    return lab.tables("straight")
