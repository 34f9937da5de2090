"""A table too long to choose on whole, or to keep every model's answers in memory. Both limits are lowered here."""

import gc
import pickle

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.evaluation.contender import Losses
from selectfw.files import spill
from selectfw.plugin import Classifier
from selectfw.procedure import predictor, training
from selectfw.selection import sample
from selectfw.study import timing
from selectfw_plugins.classifiers.gaussian import LDA
from studies import study

PANELS = {"sizes": [1, 2]}


def long_table(rows=900):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 3
    X = rng.normal(size=(rows, 5)) + np.array([[0, 0, 0, 0, 0], [2, 0, 0, 0, 0], [0, 2, 0, 0, 0]])[y]
    return pd.DataFrame(X, columns=list("abcde")).assign(kind=y)


class Watched(Classifier):
    """LDA, noting how many rows it searches and is fitted on."""

    name = "watched"
    searched, fitted = set(), set()

    def fit(self, sample, params):
        self.fitted.add(len(sample.y))
        return LDA().fit(sample, {})

    def leave_one_out(self, sample, params):
        return LDA().leave_one_out(sample, {})

    def scorer(self, sample, blocks, params):
        self.searched.add(len(sample.y))
        return LDA().scorer(sample, blocks, {})

    def seconds(self, shape, params):
        return LDA().seconds(shape, {})


@pytest.mark.parametrize("folds", [0, 3])
def test_choices_use_a_sample_and_fits_and_errors_use_all(monkeypatch, tmp_path, folds):
    table, keys = long_table(), {"panels": PANELS, "validation": {"folds": folds}, "selection": {"max_features": 2}}
    whole = study(table, [Watched()], **keys)
    assert "very long" not in " ".join(whole.notes)
    Watched.searched.clear()
    Watched.fitted.clear()
    monkeypatch.setattr(timing, "CHOICE_ROWS", 300)
    sampled = study(table, [Watched()], out=tmp_path, **keys)

    assert max(Watched.searched) <= 303
    assert Watched.fitted >= ({600, 900} if folds else {900})
    assert "chosen, and signals tested, on about 300 of its rows" in " ".join(sampled.notes)
    # The sample finds the same two features, so all that is fitted to them must be the same.
    assert set(sampled.panels.features[1].split("; ")) == {"a", "b"}
    assert sampled.panels.error[1] == pytest.approx(whole.panels.error[1], abs=1e-12)
    assert sampled.best["nested_error"] == whole.best["nested_error"]
    assert set(sampled.signals.name[sampled.signals.needed.eq(True)]) == ({"a", "b"} if folds else set())


def test_an_own_search_uses_all_rows(monkeypatch):
    monkeypatch.setattr(timing, "CHOICE_ROWS", 300)
    results = study(long_table(), [{"lda": {"search": "own"}}])
    assert "of its rows" not in " ".join(results.notes)
    assert "of the rows" not in " ".join(results.notes)


def test_answers_on_disk_give_the_same_results_and_models(monkeypatch, tmp_path):
    table, keys = long_table(300), {"classifiers": ["lda", "knn"], "panels": PANELS, "average": True}
    study(table, out=tmp_path / "memory", **keys)
    monkeypatch.setattr(spill, "LONG", 50)
    monkeypatch.setattr(spill, "_FILE_BYTES", 200_000)
    study(table, out=tmp_path / "disk", **keys)
    for name in ("results.json", "predictions.csv"):
        assert (tmp_path / "disk" / name).read_bytes() == (tmp_path / "memory" / name).read_bytes()
    disk, memory = (selectfw.load_model(tmp_path / each).predict(table) for each in ("disk", "memory"))
    assert disk.equals(memory)


def test_a_spilt_array_travels_and_its_file_goes_with_it(monkeypatch):
    monkeypatch.setattr(spill, "LONG", 5)
    monkeypatch.setattr(spill, "_open_file", None)
    losses = Losses(np.arange(9.0), np.ones(9), np.zeros(2), size=1)
    assert "criterion" not in vars(losses)
    losses.wrong[0] = 7
    copy = pickle.loads(pickle.dumps(losses))
    assert (copy.criterion.tolist(), copy.error, copy.size) == (list(range(9)), 1, 1)
    stream = spill._open_file().stream
    del losses, copy
    gc.collect()
    assert stream.closed


def test_rows_that_are_copied_and_answered_in_parts_give_the_same_results(monkeypatch):
    table, keys = long_table(300), {"classifiers": ["lda", "knn"], "importance": {"subsets": 0}}
    whole = study(table, **keys)
    monkeypatch.setattr(predictor, "_ROWS_AT_ONCE", 32)
    monkeypatch.setattr(training, "_CELLS_AT_ONCE", 70)
    monkeypatch.setattr(sample, "_SLICE", 70)
    monkeypatch.setattr(spill, "VERY_LONG", 50)
    parted = study(table, **keys)
    pd.testing.assert_frame_equal(parted.predictions, whole.predictions, rtol=1e-9)
    pd.testing.assert_frame_equal(parted.comparison, whole.comparison, rtol=1e-9)


def test_a_table_that_is_arranged_in_place_gives_the_same_sample():
    X, y = np.random.default_rng(0).normal(size=(50, 4)), np.arange(50) % 2
    own = np.array(X, order="F")
    copied, in_place = (sample.make_sample(each, y, "dbca", "uv", overwrite=each is own).sample for each in (X, own))
    assert np.shares_memory(in_place.X, own)
    np.testing.assert_array_equal(in_place.X, copied.X)
