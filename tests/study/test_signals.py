"""Features that say the same, whether a model needs them, and the intervals of gains."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import few
from selectfw.evaluation import signals
from selectfw.report.few import signals_of
from studies import study, table_of
from tables import base_table


def by_name(results):
    return {each["name"]: each for each in results.document["signals"]}


@pytest.mark.parametrize("seed", range(4))
def test_planted_causes_are_the_leading_signals_one_each(seed):
    found, _, noise_is_needed = few.planted_causes(seed, classifiers=["lda"], validation={"folds": 4})
    assert found and not noise_is_needed


def test_a_signal_is_named_for_its_best_member_whatever_their_scales_and_signs():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    size = rng.normal(size=600) + 2 * y
    blurred = {"area": np.exp(size + 0.3 * rng.normal(size=600)), "smallness": 0.3 * rng.normal(size=600) - size}
    results = study(pd.DataFrame({**blurred, "width": size, "other": rng.normal(size=600), "kind": y}))
    assert results.signals["name"].tolist() == ["width", "other"]
    assert sorted(by_name(results)["width"]["features"]) == ["area", "smallness", "width"]
    assert results.ranking.set_index("feature")["signal"]["area"] == "width"
    assert results.document["answer"][0] == "1 signal separates the classes: width (and 2 like it)."


@pytest.mark.parametrize("search", ["forward", "none"])
def test_carrying_information_is_told_from_adding_what_nothing_else_does(search):
    rng, y = np.random.default_rng(0), np.arange(800) % 2
    length, hue = rng.normal(size=(2, 800)) + 1.5 * y
    table = pd.DataFrame({"length": length, "length_again": length + 0.05 * rng.normal(size=800), "hue": hue})
    table = table.assign(echo=length + rng.normal(size=800), noise=rng.normal(size=800), kind=y)
    results = study(table, selection={"search": search}, importance={"subsets": 30})
    verdicts = {min(each["features"]): (each["above_noise"], each["needed"]) for each in results.document["signals"]}
    assert verdicts == {"length": (True, True), "hue": (True, True), "echo": (True, False), "noise": (False, False)}
    assert "add what no other does" in results.document["answer"][1]


def test_the_only_signal_is_needed():
    X, y = base_table()
    results = study(table_of(pd.DataFrame({"a": X["x0"] + X["x1"], "b": X["x0"] + X["x1"] + 0.1 * X["x2"]}), y))
    assert results.signals["needed"].tolist() == [True]


def test_repeated_folds_are_each_tested():
    results = study(
        table_of(*base_table()).assign(x0=lambda table: table["x0"] + 2 * (table["kind"] == "two")),
        validation={"folds": 3, "repeats": 2},
    )
    assert by_name(results)["x0"]["needed"] is True


def test_without_outer_folds_nothing_is_said_of_need():
    assert study(table_of(*base_table()), validation={"folds": 0}).signals["needed"].isna().all()


def test_the_levels_of_a_category_are_one_signal():
    X, y = base_table()
    hue = np.where(y == "one", np.tile(["red", "blue"], 30), np.tile(["green", "green", "grey", "red"], 15))
    results = study(table_of(X.assign(hue=hue), y), data={"categorical": "hue"})
    assert len(by_name(results)["hue"]["features"]) == 3


@pytest.mark.parametrize("pattern", ["{}", "nm{}"])
def test_the_signals_of_spectra_are_ranges_of_bands(pattern):
    rng, y, bands = np.random.default_rng(0), np.arange(200) % 2, np.arange(1100, 1700, 10)
    peaks = np.exp(-0.5 * np.square((bands - np.arange(1100, 1701, 75)[:, None]) / 40))
    depths = rng.normal(size=(200, len(peaks)))
    depths[:, 4] += 2.5 * y
    spectra = pd.DataFrame(depths @ peaks + 0.02 * rng.normal(size=(200, 60)), columns=map(pattern.format, bands))
    found = study(spectra.assign(kind=y), selection={"search": "none"}).document["signals"]
    names = list(spectra.columns)
    for each in found:
        places = sorted(map(names.index, each["features"]))
        assert places == list(range(places[0], places[-1] + 1))
    first, last = found[0]["name"].split("..")
    # The planted peak lies at 1400, and is 40 wide.
    assert 1340 <= bands[names.index(first)] < bands[names.index(last)] <= 1460


def test_bands_that_all_rise_and_fall_together_still_make_several_ranges():
    rng = np.random.default_rng(0)
    runs = signals.ranges(rng.normal(size=(50, 1)) + 0.01 * rng.normal(size=(50, 120)))
    assert [j for run in runs for j in run] == list(range(120))
    assert 12 <= len(runs) <= 24


def test_a_stand_in_comes_from_the_same_signal():
    """Either of two unrelated columns would do beside `total`, but neither says what the other does."""
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    first, second = 3 * rng.normal(size=400), rng.normal(size=400) + 3 * y
    table = pd.DataFrame({"total": first + second, "first": first, "mirror": 2 * second - first, "kind": y})
    assert not study(table, selection={"max_features": 2}).ranking["stand_ins"].any()


def test_the_intervals_of_gains_cover_other_samples():
    assert few.gain_coverage(0, rows=80, samples=8) >= 0.9


def test_a_gain_over_every_subset_still_has_the_error_of_its_rows():
    few_rows, many_rows = (
        study(pd.concat([table_of(*base_table(seed)) for seed in range(count)]), importance={"subsets": 100}).ranking
        for count in (1, 16)
    )
    assert few_rows["standard_error"][0] > 2 * many_rows["standard_error"][0] > 0.002
    assert ((few_rows["low"] > 0) | ~few_rows["above_noise"]).all()


def test_a_block_is_named_where_no_feature_is_above_the_noise_by_itself():
    outcome = study(table_of(*base_table()), selection={"blocks": {"pair": ["x0", "x1"]}}).outcome
    assert "block" not in " ".join(signals_of(outcome).sentences)

    def faint(rows):
        return [replace(row, gain=replace(row.gain, above_noise=False)) for row in rows]

    only_blocks = replace(outcome, ranking=faint(outcome.ranking), signals=faint(outcome.signals))
    assert signals_of(only_blocks).sentences == ["Above the noise is 1 of 3 blocks, led by pair."]
