"""The slips of plugins' authors: each is named, and none spoils a result."""

import numpy as np
import pytest

import selectfw
from lots import rows
from selectfw.data.load import load_dataset
from selectfw.plugin import Claim, Classifier, Reader, Search, Transform
from selectfw.registry import Installed, installed
from selectfw.spec.data import DataSpec
from studies import study

TABLE = rows(0, 60)
BARE = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


@pytest.fixture
def install(monkeypatch):
    def install(plugin):
        shelf = installed().shelf_of(plugin)
        monkeypatch.setitem(shelf.installed, plugin.name, Installed(plugin, "tests", "1"))
        return plugin

    return install


class Centre(Classifier):
    """The nearest centre."""

    name, sign, logs, scribbles = "centre", -1, False, False

    def fit(self, sample, params):
        centres = np.array([sample.X[sample.y == k].mean(axis=0) for k in range(len(sample.priors))])
        if self.scribbles:
            sample.X[:] = np.random.default_rng(0).normal(size=sample.X.shape)
        plugin = self

        class Model:
            def probabilities(self, X):
                odds = np.exp(plugin.sign * np.linalg.norm(X[:, None] - centres, axis=2).clip(max=300))
                shares = odds / odds.sum(axis=1, keepdims=True)
                return np.log(shares) if plugin.logs else shares

        return Model()


class Cube(Transform):
    """Third powers, less their mean."""

    name, power, in_place, extra = "cube", 3, False, False

    def fit(self, X, names, params):
        return {"mean": float(X.mean())}

    def apply(self, X, names, params, state):
        cubes = np.power(X, self.power, out=X if self.in_place else None) - state["mean"]
        return np.column_stack([cubes, cubes[:, 0]]) if self.extra else cubes


def test_a_transform_may_write_into_its_rows_and_learn_plain_numbers(install, tmp_path):
    plugin, probabilities = install(Cube()), []
    for plugin.in_place in (False, True):
        study(TABLE, out=tmp_path / str(plugin.in_place), transforms=["cube"], **BARE)
        probabilities.append(selectfw.load_model(tmp_path / str(plugin.in_place)).predict(TABLE)["p_rye"])
    np.testing.assert_array_equal(*probabilities)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"extra": True}, r"transform 'cube' gave the shape \(60, \d+\)"),
        ({"power": "three"}, r"Error: .* in the transform 'cube' at line \d+ of test_faulty_plugins.py"),
    ],
)
def test_a_faulty_transform_is_named_before_any_work(install, fault, message):
    vars(install(Cube())).update(fault)
    with pytest.raises(selectfw.InputError, match=message):
        study(TABLE, transforms=["cube"], **BARE)


def test_a_faulty_search_is_named(install):
    class Lost(Search):
        """It fails."""

        name = "lost"

        def run(self, walk, params):
            raise ZeroDivisionError("boom")

    install(Lost())
    notes = study(TABLE, selection={"search": "lost"}, importance={"subsets": 0}).notes
    assert any("boom, in the search 'lost'" in note for note in notes)


def test_a_faulty_reader_is_named(install, tmp_path):
    class Nosy(Reader):
        """It fails."""

        name = "nosy"

        def claim(self, path, head):
            return [Claim.NO][1]

        def read(self, source):
            raise NotImplementedError

    install(Nosy())
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(selectfw.InputError, match=r"IndexError: .* in the reader 'nosy'"):
        load_dataset(DataSpec(path=str(tmp_path / "table.csv")), installed())


def test_logarithms_for_probabilities_cost_only_their_own_models(install):
    install(Centre()).logs = True
    results = study(TABLE, ["lda", "centre"], **BARE)
    assert any("negative probabilities" in note for note in results.notes)
    assert "lda:all" in list(results.comparison["model"])


def test_a_classifier_that_writes_into_its_rows_spoils_no_other(install):
    plugin, losses = install(Centre()), []
    for plugin.scribbles in (False, True):
        comparison = study(TABLE, ["centre", "qda"], **BARE).comparison.set_index("model")
        losses.append(comparison.loc["qda:all", ["loo_error", "nested_error"]].to_list())
    assert losses[0] == losses[1]


@pytest.mark.parametrize("changed", ["classifier", "transform"])
def test_a_model_whose_plugin_answers_otherwise_is_refused(install, tmp_path, changed):
    classifier, transform = install(Centre()), install(Cube())
    study(TABLE, ["centre"], out=tmp_path, transforms=["cube"], **BARE)
    assert (selectfw.load_model(tmp_path).predict(TABLE)["predicted"] == TABLE["kind"]).mean() > 0.7
    if changed == "classifier":
        classifier.sign = 1
    else:
        transform.power = 1
    with pytest.raises(selectfw.InputError, match="classifier 'centre' or the transform 'cube' has changed"):
        selectfw.load_model(tmp_path)
