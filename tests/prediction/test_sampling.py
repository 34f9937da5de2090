"""Lots whose rows are not so many independent objects: replicates, one farm's kernels, and rows that are none."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.prediction.purity import Limits
from studies import study

QUICK = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def kernels(rng, good, bad, apart=8.0):
    is_bad = np.repeat([False, True], [good, bad])
    values = rng.normal(size=(len(is_bad), 2)) + np.outer(is_bad, [apart, 0])
    return pd.DataFrame(values, columns=["length", "width"]).assign(kind=np.where(is_bad, "bad", "good"))


def scanned(rng, table, times):
    scans = table.assign(kernel=[f"K{row}" for row in table.index]).loc[table.index.repeat(times)]
    scans[["length", "width"]] += rng.normal(0, 0.05, (len(scans), 2))
    return scans.reset_index(drop=True)


def farm(rng, name, good, bad):
    table = kernels(rng, good, bad, apart=3.0)
    return table.assign(length=table["length"] + rng.normal(0, 0.5), farm=f"F{name}")


def trained(table, folder, **data):
    study(table, out=folder, data=data, **QUICK)
    return selectfw.load_model(folder)


@pytest.fixture(scope="module")
def of_scans(tmp_path_factory):
    rng = np.random.default_rng(0)
    return trained(scanned(rng, kernels(rng, 150, 150), 5), tmp_path_factory.mktemp("scans"))


@pytest.fixture(scope="module")
def of_farms(tmp_path_factory):
    rng = np.random.default_rng(0)
    farms = pd.concat([farm(rng, name, 25, 25) for name in range(60)], ignore_index=True)
    return trained(farms, tmp_path_factory.mktemp("farms"), group="farm")


@pytest.mark.parametrize("times", [1, 3, 8])
def test_more_scans_of_the_same_kernels_give_the_same_bounds(of_scans, times):
    rng = np.random.default_rng(1)
    lot = kernels(rng, 38, 2).assign(width=0.0, length=lambda table: 8.0 * (table["kind"] == "bad"))
    once, often = scanned(rng, lot, 1), scanned(rng, lot, times)
    [verdict] = of_scans.purity(often, 0.1).itertuples()
    assert (verdict.count, verdict.objects, verdict.verdict) == (2, 40, "too few to tell")
    assert any("count as one object" in note for note in of_scans.notes) == (times > 1)
    assert verdict.high == pytest.approx(of_scans.purity(once, 0.1)["high"].item())
    assert of_scans.composition(often)["high"].tolist() == pytest.approx(of_scans.composition(once)["high"].tolist())


@pytest.mark.parametrize(("good_scans", "bad_scans"), [(3, 1), (1, 5), (9, 2)])
def test_an_object_weighs_the_same_however_often_it_was_scanned(of_scans, good_scans, bad_scans):
    rng = np.random.default_rng(1)
    lot = kernels(rng, 460, 40)
    lot[["length", "width"]] = rng.normal(0, 0.3, (500, 2)) + np.outer(lot["kind"] == "bad", [8, 0])
    once, uneven = scanned(rng, lot, 1), scanned(rng, lot, np.where(lot["kind"] == "bad", bad_scans, good_scans))
    pd.testing.assert_frame_equal(of_scans.purity(uneven, 0.05), of_scans.purity(once, 0.05), atol=1e-4)
    assert of_scans.purity(uneven, 0.05)[["count", "objects"]].to_numpy().tolist() == [[40, 500]]
    shares = [of_scans.composition(table)["share"].tolist() for table in (uneven, once)]
    assert shares[0] == pytest.approx(shares[1], abs=1e-5)


def test_an_object_may_have_its_scans_in_several_files_but_not_in_several_lots(of_scans, tmp_path):
    rng = np.random.default_rng(1)
    lot, files = kernels(rng, 40, 0), [tmp_path / f"{name}.csv" for name in "abc"]
    for file in files:
        scanned(rng, lot, 1).assign(bin=file.stem).to_csv(file, index=False)
    for by, together in ((None, 40), ("bin", 120)):
        with of_scans.predictions(None, False) as predictions:
            predictions.take(of_scans.parts(files, (), by=by))
            verdicts = predictions.purity("lot", Limits.of(0.05, None, of_scans.classes))
        assert verdicts["objects"].tolist() == [40, 40, 40, together]
        assert any("across files" in note for note in predictions.notes) == (by is None)


@pytest.mark.parametrize("form", ["first rows", "letter case", "blank scans", "unnamed"])
def test_the_objects_are_the_same_however_their_scans_are_listed(of_scans, form):
    rng = np.random.default_rng(1)
    lot = kernels(rng, 180, 20)
    lot[["length", "width"]] = rng.normal(0, 0.3, (200, 2)) + np.outer(lot["kind"] == "bad", [8, 0])
    scans = scanned(rng, lot, 1 if form == "unnamed" else np.where(lot["kind"] == "bad", 2, 30))
    is_later = scans["kernel"].duplicated()
    if form == "blank scans":
        scans.loc[is_later & (scans["kind"] == "bad"), ["length", "width"]] = np.nan
    elif form == "unnamed":
        scans.loc[scans["kind"] == "bad", "kernel"] = "?"
    else:
        scans.loc[is_later, "kernel"] = scans["kernel"].str.lower() if form == "letter case" else None
    [verdict] = of_scans.purity(scans, 0.05).itertuples()
    assert (verdict.count, verdict.objects, verdict.verdict) == (20, 200, "fail")
    assert any("no name recurs" in note for note in of_scans.notes) == (form == "unnamed")


def test_kernel_1_of_an_ear_is_not_its_kernel_10(of_scans):
    rng = np.random.default_rng(1)
    names = [f"{ear}.{kernel}" for ear in range(1, 4) for kernel in range(1, 21)]
    scans = scanned(rng, kernels(rng, 60, 0), 2).assign(kernel=np.repeat(names, 2))
    assert of_scans.purity(scans, 0.1)["objects"].item() == 60


def test_doubtful_kernels_that_training_scanned_again_excuse_no_impurity(tmp_path):
    rng = np.random.default_rng(0)
    table = kernels(rng, 600, 600, apart=3.0)
    results = study(scanned(rng, table, np.where(abs(table["length"] - 1.5) < 0.75, 10, 1)), out=tmp_path, **QUICK)
    model, lot = selectfw.load_model(tmp_path), kernels(rng, 4600, 400, apart=3.0)
    fresh = kernels(rng, 5000, 5000, apart=3.0)
    error = 100 * (model.predict(fresh)["predicted"] != fresh["kind"]).mean()
    low, high = re.search(r"an error of \S+ \(([\d.]+)% to ([\d.]+)%", " ".join(results.notes)).groups()
    assert float(low) < error < float(high) < 100 * results.best["error"]
    lot["kernel"] = lot.index
    bad = model.composition(lot).set_index("class").loc["bad"]
    assert bad["low"] < 0.08 < bad["high"]
    assert model.purity(lot, 0.05)["verdict"].item() != "pass"


def test_scans_without_names_are_taken_to_repeat_as_in_training(of_scans):
    rng = np.random.default_rng(1)
    lot = scanned(rng, kernels(rng, 40, 0), 5)
    assert of_scans.purity(lot.drop(columns="kernel"), 0.1)["objects"].item() == 40
    assert "about 5 rows of each 'kernel'" in of_scans.notes[0]
    assert of_scans.purity(lot.assign(kernel="bag 7"), 0.1)["objects"].item() == 40
    assert "count as unnamed: bag 7" in of_scans.notes[0]


def test_the_lot_of_one_farm_has_error_rates_of_its_own(of_farms):
    rng, verdicts, misses = np.random.default_rng(1), Counter(), 0
    for _ in range(30):
        lot = farm(rng, "new", 1880, 120)
        verdicts[of_farms.purity(lot, 0.055, anyway=True)["verdict"].item()] += 1
        bad = of_farms.composition(lot, anyway=True).set_index("class").loc["bad"]
        misses += not bad["low"] <= 0.06 <= bad["high"]
    assert verdicts["pass"] <= 3
    # One training may show the farms as more alike than they are. As 40 farms, such lots miss more often than not.
    assert misses <= 9


def test_a_lot_of_many_farms_is_known_better_if_it_names_them(of_farms):
    rng = np.random.default_rng(1)
    lot = pd.concat([farm(rng, name, 47, 3) for name in range(60)], ignore_index=True)
    [named] = of_farms.purity(lot, 0.1).itertuples()
    assert not of_farms.notes
    [unnamed] = of_farms.purity(lot.drop(columns="farm"), 0.1).itertuples()
    assert unnamed.low < named.low < 0.06 < named.high < unnamed.high - 0.02
    assert "take these rows for one 'farm'" in of_farms.notes[0]


@pytest.mark.parametrize("form", ["spacers", "summaries", "frame"])
def test_rows_that_are_no_objects_change_no_verdict(form, tmp_path):
    rng = np.random.default_rng(0)
    model, lot = trained(kernels(rng, 300, 300), tmp_path / "model"), kernels(rng, 400, 8).drop(columns="kind").round(4)
    lines = lot.to_csv(index=False).splitlines()
    if form == "summaries":
        lines = lot.rename("K{}".format).to_csv(index_label="id").splitlines()
        lines += lot.agg(["mean", "std", "min", "max"]).round(4).to_csv(header=False).splitlines()
    else:
        lines = [line + "\n," * (number % 20 == 19) for number, line in enumerate(lines)]
    (path := tmp_path / "lot.csv").write_text("\n".join(lines))
    saved = pd.read_csv(path) if form == "frame" else path
    pd.testing.assert_frame_equal(model.purity(saved, 0.07).iloc[:, 1:], model.purity(lot, 0.07).iloc[:, 1:])


@pytest.mark.parametrize(("column", "size", "spread"), [("lot", 10, 0.3), ("bag_no", 18, 2.0), ("origin", 8, 0.3)])
def test_the_few_kernels_of_a_lot_are_not_taken_for_scans_of_one(column, size, spread, tmp_path):
    rng = np.random.default_rng(0)
    table = kernels(rng, 20 * size, 20 * size, apart=20)
    lots = np.arange(len(table)) // size
    table[["length", "width"]] += rng.normal(0, spread, (40, 2))[lots]
    model = trained(table.assign(**{column: [f"L{each}" for each in lots]}), tmp_path, group=column)
    [verdict] = model.purity(kernels(rng, 24, 16, apart=20).assign(**{column: "new"}), 0.05).itertuples()
    assert (verdict.objects, verdict.verdict) == (40, "fail")


def test_many_scans_of_each_kernel_still_count_once(tmp_path):
    rng = np.random.default_rng(0)
    model = trained(scanned(rng, kernels(rng, 40, 40), 12), tmp_path)
    assert model.purity(scanned(rng, kernels(rng, 30, 0), 12), 0.05)["objects"].item() == 30


def with_moisture(rng, table, shift=0.0):
    return table.assign(moisture=rng.normal(12 + shift, 1, len(table)))


@pytest.fixture(scope="module")
def of_dry_kernels(tmp_path_factory):
    rng = np.random.default_rng(0)
    return trained(with_moisture(rng, kernels(rng, 500, 500)), tmp_path_factory.mktemp("dry"))


@pytest.mark.parametrize("shift", [-1.5, 1.5, 2.0])
def test_a_pure_lot_does_not_fail_for_being_moister_or_drier(of_dry_kernels, shift):
    rng = np.random.default_rng(1)
    [verdict] = of_dry_kernels.purity(with_moisture(rng, kernels(rng, 1500, 0), shift), 0.02).itertuples()
    assert (verdict.verdict, verdict.obstacle) == ("too few to tell", "shift")
    assert any("moisture" in note for note in of_dry_kernels.notes)


def test_a_moist_lot_still_fails_for_a_known_class_and_a_dry_one_for_strangers(of_dry_kernels):
    rng = np.random.default_rng(1)
    mixed = with_moisture(rng, kernels(rng, 1400, 100), 1.5)
    with_strangers = with_moisture(rng, kernels(rng, 1500, 0), np.repeat([0, 6], [1400, 100]))
    assert [of_dry_kernels.purity(lot, 0.02)["verdict"].item() for lot in (mixed, with_strangers)] == ["fail"] * 2


@pytest.mark.parametrize(("shift", "bad"), [(1.5, 0), (-2.0, 0), (2.0, 450)])
def test_the_composition_of_a_shifted_lot_holds_its_true_shares(of_dry_kernels, shift, bad):
    rng = np.random.default_rng(2)
    table = of_dry_kernels.composition(with_moisture(rng, kernels(rng, 1500 - bad, bad), shift)).set_index("class")
    truth = pd.Series({"bad": bad / 1500, "good": 1 - bad / 1500, "unknown": 0})
    assert ((table["low"] - 1e-3 <= truth) & (truth <= table["high"] + 1e-3)).all(), table


def test_strangers_in_a_lot_that_has_not_shifted_keep_their_lower_bound(of_dry_kernels):
    rng = np.random.default_rng(2)
    lot = with_moisture(rng, kernels(rng, 1500, 0), np.repeat([0, 6], [1350, 150]))
    assert 0.05 < of_dry_kernels.composition(lot).set_index("class").loc["unknown", "low"] < 0.1
