"""Cuts, bins, rivals and ranges of bands, on columns that are not as tidy as they might be."""

import json

import numpy as np
import pandas as pd
import pytest

from lots import rows
from selectfw.evaluation.classes import in_bins
from selectfw.evaluation.thresholds import stretches
from studies import command, study

BARE = {"importance": {"subsets": 0}, "panels": {"sizes": []}}


@pytest.mark.parametrize("brightest", [30.0, 2e5, 1e12])
def test_one_bright_object_leaves_the_ranges_of_a_cut_as_they_are(brightest):
    flux = np.append(np.random.default_rng(0).lognormal(size=1499), brightest)
    sizes = [inside.sum() for _, inside in stretches("flux", flux, np.ones(1500, dtype=bool), 0.95)]
    np.testing.assert_allclose(sizes, [250] * 6, atol=5)


@pytest.mark.parametrize("common", [1, 20, 39])
def test_a_common_value_has_one_bin_and_leaves_the_rest_theirs(common):
    column = pd.Series(np.append(np.full(850, common), np.random.default_rng(0).integers(1, 40, 150)), name="visits")
    y = np.arange(1000) % 2
    names = [each.name for each in in_bins(column, y, y[None], None, ["a", "b"])]
    assert str(common) in names and len(names) >= 6


@pytest.mark.parametrize(
    ("score", "words"),
    [
        (lambda x: x, None),
        (lambda x: 1 - x, "is lower for 'wheat'"),
        (lambda x: 3 + x, "one side"),
        (lambda x: x - 3, "one side"),
    ],
)
def test_a_rival_that_is_misread_is_not_simply_beaten(score, words):
    table = rows(0, 200)
    table["score"] = score(1 / (1 + np.exp(21 - table["length"])))
    results = study(table, data={"ignore": ["score"]}, report={"rival": {"column": "score", "class": "wheat"}}, **BARE)
    said = [note for note in results.notes if "unfair" in note]
    assert [words in note for note in said] == ([True] if words else [])


@pytest.mark.parametrize(("value", "is_named"), [(1e4, True), (-3.7e12, True), (15.0, False)])
def test_a_wild_value_is_named_with_its_row(value, is_named):
    table = rows(0, 200).assign(id=[f"K{row}" for row in range(200)])
    table.loc[17, "width"] = value
    assert any("in 'width' (row K17)" in note for note in study(table, **BARE).notes) == is_named


@pytest.mark.parametrize("order", [1, -1])
def test_no_signal_or_interval_spans_a_gap_in_the_spectrum(order):
    rng, kind = np.random.default_rng(0), np.arange(80) % 2
    places = [*range(1000, 1340, 10), *range(1600, 1860, 10)][::order]
    spectra = (kind + rng.normal(size=80))[:, None] + 0.1 * rng.normal(size=(80, len(places)))
    table = pd.DataFrame(spectra, columns=[f"{place} nm" for place in places]).assign(kind=kind)
    outcome = study(table, selection={"intervals": 4}, panels={"sizes": []}).outcome
    assert len(outcome.data.blocks) == 4
    for bands in (*outcome.data.blocks.values(), *(signal.features for signal in outcome.signals)):
        assert len({int(band[:4]) < 1500 for band in bands}) == 1


@pytest.mark.parametrize("sizes", [[], [1]])
def test_the_summary_says_that_a_threshold_is_not_for_a_panel(sizes, tmp_path):
    rows(0, 600).to_csv(tmp_path / "kernels.csv", index=False)
    spec = {"data": {"path": "kernels.csv", "label": "kind"}, "classifiers": "lda", "importance": {"subsets": 0}}
    spec |= {"panels": {"sizes": sizes}, "report": {"purity": {"wheat": 0.8}}}
    (tmp_path / "s.yaml").write_text(json.dumps(spec))
    summary = " ".join(command("run", "s.yaml", "--jobs", 0, cwd=tmp_path).stdout.split())
    assert "take p ≥" in summary
    assert ("That holds for the best model alone." in summary) == bool(sizes)
