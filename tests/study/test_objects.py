"""Classifiers and searches that are passed as objects, as a notebook has them."""

import pickle
import sys
import threading
from importlib import import_module
from types import ModuleType

import cloudpickle
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import selectfw
from selectfw.object_hash import object_hash
from selectfw.registry import installed
from selectfw.sklearn import Classifier, Selector
from studies import study, table_of
from tables import base_table

CELL = """
from dataclasses import dataclass
import numpy as np
from selectfw.plugin import Classifier, Parameter, Search

POWER = 2

def closeness(X, means):
    return 1 / (1e-9 + np.square(X[:, None] - means).sum(axis=2)) ** POWER

@dataclass
class Centres:
    means: np.ndarray

    def probabilities(self, X):
        odds = closeness(X, self.means)
        return odds / odds.sum(axis=1, keepdims=True)

class Centre(Classifier):
    name = "centre"
    parameters = (Parameter("stretch", float, 1.0),)

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, sample, params):
        means = np.array([sample.X[sample.y == k].mean(axis=0) for k in range(len(sample.priors))])
        return Centres(params["stretch"] * means + self.shift)

class Few(Search):
    name = "few"

    def run(self, walk, params):
        for _ in range(2):
            walk.take(walk.additions().best())
        return "enough"
"""
X, Y = (each[::2] for each in base_table())
TABLE = table_of(X, Y)
QUICK = {"data": {"label": "kind"}, "validation": {"folds": 2}, "importance": {"subsets": 0}}


def notebook(source=CELL):
    cell = ModuleType("__main__")
    exec(source, vars(cell))
    return cell


def run(cell, out=None, jobs=0, **keys):
    spec = QUICK | {"classifiers": [{cell.Centre(): {"search": "own"}}], "selection": {"search": cell.Few()}}
    return selectfw.run(spec | keys, out, data=TABLE, jobs=jobs)


def test_objects_give_the_same_results_on_worker_processes():
    cell = notebook()
    here, there = run(cell), run(cell, jobs=1)
    assert there.models[0]["stopped"] == "enough" and not there.document["failures"]
    assert there.comparison.equals(here.comparison)


def test_finished_work_is_reused_until_the_code_is_edited(tmp_path, monkeypatch):
    run(notebook(), tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("selectfw.procedure.fit.choose", None)
        assert not run(notebook(), tmp_path).document["failures"]
    edited = notebook(CELL.replace("POWER = 2", "POWER = 5"))
    assert run(edited, tmp_path).comparison.equals(run(edited).comparison)
    assert not run(edited).comparison.equals(run(notebook()).comparison)
    assert len(run(notebook(CELL.replace("range(2)", "range(3)")), tmp_path).models[0]["path"]) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("POWER = 2", "POWER = 3"),
        ("1e-9", "1e-8"),
        ("return odds /", "return odds *"),
        (".mean(axis=0)", ".max(axis=0)"),
        ("shift=0.0", "shift=0.5"),
        ("float, 1.0", "float, 2.0"),
    ],
    ids=["variable", "function", "model", "comprehension", "state", "parameter"],
)
def test_the_hash_follows_all_that_an_object_uses(old, new):
    before = object_hash(notebook().Centre())
    assert object_hash(notebook("\n\n" + CELL.replace("range(2)", "range(3)")).Centre()) == before
    assert object_hash(notebook(CELL.replace(old, new)).Centre()) != before


@pytest.mark.parametrize("line", ["    import helpers\n", "    helpers.POWER\n"], ids=["imported", "named"])
def test_an_object_that_uses_a_module_of_the_users_never_has_the_same_hash(tmp_path, monkeypatch, line):
    (tmp_path / "helpers.py").write_text("POWER = 2")
    monkeypatch.syspath_prepend(tmp_path)
    centre = notebook("import helpers" + CELL.replace("(X, means):\n", f"(X, means):\n{line}")).Centre()
    del sys.modules["helpers"]
    assert object_hash(centre) != object_hash(centre)


def test_the_hash_follows_a_file_that_a_worker_would_import(tmp_path, monkeypatch):
    (tmp_path / "my_cell.py").write_text(CELL)
    monkeypatch.syspath_prepend(tmp_path)
    centre = import_module("my_cell").Centre()
    before = object_hash(centre)
    assert object_hash(centre) == before
    (tmp_path / "my_cell.py").write_text(CELL.replace("POWER = 2", "POWER = 3"))
    assert object_hash(centre) != before
    del sys.modules["my_cell"]


def test_a_model_needs_its_object_again(tmp_path):
    cell = notebook()
    run(cell, tmp_path, calibrate=False)
    with pytest.raises(selectfw.InputError, match=r"no classifier 'centre'.*classifier="):
        selectfw.load_model(tmp_path)
    predicted = selectfw.load_model(tmp_path, "centre:all", classifier=cell.Centre()).predict(X)
    expected = Classifier(cell.Centre()).fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(predicted[["p_one", "p_two"]], expected)


def test_the_functions_on_arrays_and_the_adapters_take_objects():
    cell = notebook()
    path = selectfw.select(X, Y, cell.Centre(), search=cell.Few())
    probabilities = selectfw.leave_one_out(X[path.features], Y, cell.Centre())
    assert (probabilities.argmax(axis=1) != (Y == "two")).sum() == path.chosen.errors
    assert clone(Selector(cell.Centre(), search=cell.Few())).fit(X, Y).path_ == path
    fitted = Classifier(cell.Centre(), {"stretch": 2}).fit(X, Y)
    np.testing.assert_array_equal(pickle.loads(cloudpickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))
    assert "centre" not in installed().classifiers.installed


@pytest.mark.parametrize(
    ("classifiers", "words"),
    [
        (lambda cell: [cell.Centre], "Centre is a class. Give an instance"),
        (lambda cell: [cell.Centre(), cell.Centre(1.0)], "Two classifiers are named 'centre'"),
        (lambda cell: [type("Mine", (cell.Centre,), {"name": "LDA"})()], "name 'LDA' is taken"),
        (lambda cell: [type("Mine", (cell.Centre,), {"name": ""})()], "Mine has no name"),
    ],
)
def test_an_object_that_results_could_not_name_is_refused(classifiers, words):
    with pytest.raises(selectfw.InputError, match=words):
        study(TABLE, classifiers(notebook()))


def test_a_scikit_learn_estimator_is_told_how_to_become_a_classifier():
    with pytest.raises(selectfw.InputError, match=r"GaussianNB is no classifier of selectfw.*plugin\.Estimator"):
        selectfw.select(X, Y, GaussianNB())


def test_an_object_that_cannot_travel_is_refused_before_any_work(tmp_path):
    with pytest.raises(selectfw.InputError, match=r"'centre' cannot be sent.*jobs=0"):
        selectfw.run(QUICK | {"classifiers": [notebook().Centre(threading.Lock())]}, tmp_path / "out", data=TABLE)
    assert not (tmp_path / "out").exists()


def test_facts_may_be_arrays_and_have_gaps(tmp_path):
    facts = "    def describe(self, model, sample):\n        return {'w': np.array([1, np.nan]), 'k': np.int64(2)}\n\n"
    results = run(notebook(CELL.replace("    def fit(", facts + "    def fit(")), tmp_path)
    assert results.models[0]["facts"] == {"w": [1, None], "k": 2}
    assert "Inside the best model" in (tmp_path / "report.html").read_text()


def test_a_search_that_takes_nothing_is_told_so():
    cell = notebook(CELL.replace("walk.additions().best()", "None"))
    assert "the search took None" in str(run(cell).document["failures"])
