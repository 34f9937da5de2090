import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.evaluation.territories import territory
from selectfw.procedure.bends import bends_of
from studies import study


def sources(seed, count, colour=None):
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    table = pd.DataFrame(np.exp(1.3 * rng.normal(size=(count, 4))), columns=["blue", "green", "red", "infrared"])
    table["colour"] = rng.normal(size=count) + (3 * y if colour is None else colour)
    return table.assign(kind=np.where(y, "quasar", "star"))


def far_share(X, new, may_bend):
    rows = np.arange(len(X))
    found, _ = territory(X, np.arange(X.shape[1]), rows % 2, rows // 2 % 10, 1e-3, may_bend)
    return (found.typicality(found.remoteness(new)) < 0.01).mean()


def test_long_tails_do_not_hide_strangers_from_a_stored_model(tmp_path):
    table, strangers = sources(0, 600), sources(1, 400, colour=8.5)
    study(table, out=tmp_path)
    model = selectfw.load_model(tmp_path)
    assert model.predict(sources(2, 2000))["far"].mean() < 0.025
    assert model.predict(strangers, anyway=True)["far"].mean() > 0.7
    assert far_share(table.to_numpy()[:, :5].astype(float), strangers.to_numpy()[:, :5].astype(float), False) < 0.3


def test_bends_of_a_small_table_do_not_make_new_rows_far():
    rng = np.random.default_rng(0)
    shares = [far_share(rng.standard_t(3, (60, 40)), rng.standard_t(3, (300, 40)), True) for _ in range(12)]
    assert np.mean(shares) < 0.025


def test_only_columns_with_long_tails_are_bent_whatever_their_units_and_gaps():
    rng = np.random.default_rng(0)
    y = np.arange(500) % 2
    flux, rare_level = np.exp(rng.normal(size=500)), rng.random(500) < 0.03
    X = np.column_stack([rng.normal(size=500) + 50 * y, 1e-20 * flux, rare_level, -1e9 * flux, np.full(500, np.nan)])
    X[::7, 1] = np.nan
    assert bends_of(X, y).places.tolist() == [1, 3]
    assert not bends_of(X[:, [0, 2]], y).places.size
    assert not bends_of(X[:, [2]], y).places.size


def test_beyond_training_a_bend_goes_on_straight():
    flux = np.exp(np.random.default_rng(0).normal(size=(500, 1)))
    top = flux.max()
    below, end, above, far = bends_of(flux, np.arange(500) % 2).apply(top + np.array([[-1e-3], [0], [1e-3], [1e3]]))
    assert above - end == pytest.approx(end - below, rel=1e-3)
    assert far - end == pytest.approx(1e6 * (above - end))


def test_a_broken_sum_of_long_tails_is_still_drift(tmp_path):
    def parts(seed):
        table = sources(seed, 600)
        return table.assign(total=table["blue"] + table["green"] + np.random.default_rng(seed).normal(0, 0.05, 600))

    study(parts(0), out=tmp_path)
    model, new = selectfw.load_model(tmp_path), parts(1)
    with pytest.raises(selectfw.Drift):
        model.predict(new.assign(total=2 * new["total"]))
    with pytest.raises(selectfw.Drift, match="columns that moved: red"):
        model.predict(new.assign(red=new["red"] - 20))
