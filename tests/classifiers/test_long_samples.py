"""The ways in which FDA and PLS-DA save memory on a long table change nothing."""

from dataclasses import replace

import numpy as np
import pytest

from exact import arranged, plugin


@pytest.mark.parametrize(
    ("name", "limit"), [("fda", "fda.fixed._MOST_CELLS"), ("plsda", "plsda.model._LONG")], ids=["fda", "plsda"]
)
@pytest.mark.parametrize("awkward", [None, "groups", "outlier"])
def test_a_table_in_pieces_gives_the_same_model(monkeypatch, name, limit, awkward):
    rng, y = np.random.default_rng(0), np.arange(1200) % 3
    X = rng.normal(size=(1200, 4)) + y[:, None] * [1, 0.5, 0, 0]
    if awkward == "outlier":
        X[7, 2] = 1e5
    sample = arranged(X, y, groups=np.arange(1200) // 100 if awkward == "groups" else None).sample
    classifier, params = plugin(name, {"components": 2} if name == "plsda" else {})

    def results():
        fresh = replace(sample)
        return classifier.fit(fresh, params).probabilities(sample.X), classifier.leave_one_out(fresh, params)

    expected = results()
    monkeypatch.setattr(f"selectfw_plugins.classifiers.{limit}", 10)
    monkeypatch.setattr("selectfw_plugins.classifiers.gaussian.blend._CELLS", 10)
    np.testing.assert_allclose(results(), expected, rtol=0, atol=1e-8)
