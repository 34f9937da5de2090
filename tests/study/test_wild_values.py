"""Lone values far beyond the rest of their column."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from selectfw.procedure.cells import Cells
from selectfw.study.wild import wild_cells
from studies import study

ALL = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def kernels(count=200):
    """`length` separates the classes well, `width` less so, and `dust` not at all."""
    rng, is_rye = np.random.default_rng(0), np.arange(count) % 2
    columns = {"length": 6 + 0.8 * is_rye, "width": 3 + 0.3 * is_rye, "dust": np.ones(count)}
    table = pd.DataFrame(columns) + rng.normal(0, 0.2, (count, 3))
    return table.assign(kind=np.where(is_rye, "rye", "oat"), id=[f"K{row}" for row in range(count)])


def slipped(table, factors):
    table = table.copy()
    table.loc[list(factors), "length"] *= list(factors.values())
    return table


def wild_rows(values, y=None):
    y = np.arange(len(values)) % 2 if y is None else y
    return wild_cells(np.asarray(values, dtype=float)[:, None], y).rows.tolist()


@pytest.mark.parametrize(
    "factors", [{17: 10}, {17: 1000}, {17: -1}, {17: 0.1}, {4: 10, 17: 100, 30: 0.1, 55: 0.1, 96: 10, 133: 1000}]
)
def test_a_slip_leaves_the_best_feature_at_the_top_and_in_the_panel(factors):
    results = study(slipped(kernels(), factors), panels={"sizes": [1]})
    assert results.outcome.ranking[0].name == "length"
    assert results.document["panels"][0]["features"] == ["length"]
    named = [note for note in results.notes if "as missing" in note and "in 'length' (row K" in note]
    assert len(named) == 1
    assert len(factors) > 1 or "(row K17)" in named[0]
    assert results.document["setup"]["filled"]["wild"] == len(factors)


def test_a_kept_value_is_trained_on_and_named():
    results = study(slipped(kernels(), {17: 1000}), data={"wild_values": "keep"})
    assert results.outcome.ranking[0].name == "width"
    assert any("Trained on as measured" in note and "(row K17)" in note for note in results.notes)


def test_a_held_out_row_is_judged_as_it_was_measured(tmp_path):
    table = slipped(kernels(), {16: 10})
    row = study(table, out=tmp_path, **ALL).predictions.loc[16]
    assert (row["label"], row["predicted"], row["far"]) == ("oat", "rye", True)
    assert row["p_rye"] > 0.99
    assert selectfw.load_model(tmp_path).predict(table).loc[16, "far"]
    assert "we took 1 lone value" in (tmp_path / "report.html").read_text()


def test_the_model_is_that_of_a_table_with_a_gap_there(tmp_path):
    study(slipped(kernels(), {17: 10}), out=tmp_path / "wild", calibrate=False, **ALL)
    study(slipped(kernels(), {17: np.nan}), out=tmp_path / "gap", calibrate=False, **ALL)
    wild, gap = (selectfw.load_model(tmp_path / name).predict(kernels())["p_rye"] for name in ("wild", "gap"))
    np.testing.assert_allclose(wild, gap, atol=1e-12)


def test_a_transform_decides_whether_a_row_is_odd():
    rng, kind = np.random.default_rng(0), np.arange(80) % 2
    shape = 1 + np.sin(np.arange(40) / 6) / 4 + kind[:, None] * np.arange(40) / 2000
    spectra = shape * rng.uniform(0.9, 1.1, (80, 1)) + rng.normal(0, 0.003, (80, 40))
    spectra[5] *= 10
    spectra[8, 20] *= 10
    table = pd.DataFrame(spectra, columns=[f"{1000 + 2 * band} nm" for band in range(40)]).assign(kind=kind)
    assert study(table, ["pda"], **ALL).document["setup"]["filled"]["wild"] == 41
    assert study(table, ["pda"], transforms=["snv"], **ALL).document["setup"]["filled"]["wild"] == 1


@pytest.mark.parametrize("size", [2, 3, 12])
def test_values_that_mark_a_rare_class_are_its_evidence(size):
    values, y = np.random.default_rng(0).normal(size=400), np.zeros(400, dtype=int)
    values[:2] += 50
    assert wild_rows(values) == [0, 1]
    y[:size] = 1
    assert wild_rows(values, y) == []


def test_values_that_are_spared_for_their_class_are_named():
    table = slipped(kernels(), {0: 10, 1: 10})
    table.loc[[0, 1, 2], "kind"] = "stone"
    results = study(table, **ALL)
    assert results.document["setup"]["filled"]["wild"] == 0
    assert any("Trained on as measured" in note and "(row K1)" in note for note in results.notes)


def test_many_far_values_are_part_of_what_is_measured():
    values = np.random.default_rng(0).normal(size=1000)
    values[:10] += 50
    assert wild_rows(values) == list(range(10))
    values[10] += 50
    assert wild_rows(values) == []


@pytest.mark.parametrize("count", [20, 60, 2000])
@pytest.mark.parametrize(
    ("law", "most"), [("normal", 1), ("poisson", 20), ("exponential", 20), ("lognormal", 50), ("standard_cauchy", 150)]
)
def test_an_honest_tail_is_seldom_taken_for_a_slip(law, most, count):
    """Of 1,000 columns. A power law has a chance of 5% at each of the three farthest values."""
    X = getattr(np.random.default_rng(0), law)(size=(count, 1000)).astype(float)
    assert len(np.unique(wild_cells(X, np.arange(count) % 2).columns)) <= most


@pytest.mark.parametrize("values", [[0] * 99 + [1], [0] * 90 + [1] * 9 + [500], [7] * 50, [np.nan] * 50, [1, 2, 900]])
def test_too_few_or_too_coarse_values_show_nothing(values):
    assert wild_rows(values) == []


@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1), st.sampled_from([1e-200, 1, 1e200]))
def test_neither_order_nor_units_nor_gaps_matter(seed, unit):
    rng = np.random.default_rng(seed)
    values = np.append(1e4, rng.uniform(1, 2, 99))
    values[rng.integers(1, 100, 30)] = np.nan
    order = rng.permutation(100)
    assert wild_rows(unit * (3 - values[order])) == [order.argmin()]


def test_cells_follow_their_rows_into_a_part_of_the_table():
    cells = Cells(np.array([2, 9, 5, 9]), np.array([0, 0, 1, 2]), np.array([1.0, 2, 3, 4]))
    part = cells.in_rows(np.array([9, 0, 2]))
    assert (part.rows.tolist(), part.columns.tolist(), part.values.tolist()) == ([2, 0, 0], [0, 0, 2], [1, 2, 4])


def test_far_values_of_many_columns_may_together_mark_a_class():
    X, y = np.random.default_rng(0).normal(size=(160, 20)), (np.arange(160) < 40).astype(int)
    X[np.arange(40), np.arange(40) % 20] += 40
    assert not len(wild_cells(X, y))
    assert len(wild_cells(X, np.arange(160) // 2 % 2)) == 40
