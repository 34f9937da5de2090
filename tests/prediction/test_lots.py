"""Which rows make up a lot: those of one name in a column, and each of them once."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from lots import rows
from selectfw.data.reading import batches
from selectfw.errors import Drift, InputError
from selectfw.prediction import lot_names
from studies import study

QUICK = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def figures(table):
    return table.iloc[:, 1:].reset_index(drop=True)


@pytest.fixture
def day():
    lots = {"007": rows(1, 200, 0.02), "7": rows(2, 150, 0.4), "all": rows(3, 120, 0.99)}
    return pd.concat([table.assign(Lot=name) for name, table in lots.items()], ignore_index=True)


def test_each_lot_of_a_file_gets_what_a_file_of_its_own_would(model, day, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 1)
    day.sample(frac=1, random_state=0).to_csv(path := tmp_path / "day.csv", index=False)
    verdicts, shares = model.purity(path, 0.2, by="lot"), model.composition(path, by="lot")
    assert verdicts.set_index("lot")["verdict"].to_dict() == {
        "007": "pass",
        "7": "fail",
        "all": "pass",
        "(all)": "fail",
    }
    for name, table in [*day.groupby("Lot"), ("(all)", day)]:
        pd.testing.assert_frame_equal(figures(verdicts[verdicts["lot"] == name]), figures(model.purity(table, 0.2)))
        pd.testing.assert_frame_equal(figures(shares[shares["lot"] == name]), figures(model.composition(table)))


def test_only_the_lot_that_has_moved_is_withheld(model, day):
    day.loc[day["Lot"] == "all", "width"] *= 25.4
    assert (model.predict(day)["predicted"] != "").all()
    with pytest.raises(Drift, match="Lot all: 120 of 120 rows") as caught:
        model.predict(day, by="Lot")
    table = caught.value.predictions
    assert (table["predicted"] == "").equals(table["Lot"] == "all")


def test_empty_rows_between_lots_belong_to_none(model, day):
    spaced = day.reindex([*range(200), -1, *range(200, len(day)), -2]).reset_index(drop=True)
    pd.testing.assert_frame_equal(model.purity(spaced, 0.2, by="Lot"), model.purity(day, 0.2, by="Lot"))


@pytest.mark.parametrize(
    "spellings",
    [
        ["Bin 7", "bin 7", "BIN  7", "Bin\xa07"],
        ["7", "7.0", " 7", "7.00"],
        ["2026-03-01", "2026-03-01 00:00:00", "2026-03-01T00:00:00.000000", "2026-03-01"],
    ],
)
def test_a_lot_is_one_however_its_name_is_spelt(model, spellings):
    verdicts = model.purity(rows(1, 200, 0.1).assign(bin=spellings * 50), 0.2, by="bin")
    assert verdicts[["lot", "objects"]].to_numpy().tolist() == [[spellings[0], 200]]


@pytest.mark.parametrize("names", [["Bin 7", "Bin7"], ["1.1", "1.10"], ["a", "A"]])
def test_names_that_may_differ_on_purpose_are_two_lots_with_a_note(model, names):
    assert model.purity(rows(1, 200, 0.1).assign(bin=names * 100), 0.2, by="bin")["lot"].tolist() == [*names, "all"]
    assert f"'{names[0]}' and '{names[1]}'" in model.notes[0]


def test_a_lot_that_gets_no_verdict_is_named(model, day):
    day.loc[day["Lot"] == "7", "length":"fwhm"] = np.nan
    day.loc[0, "Lot"] = "single"
    assert model.purity(day, 0.2, by="Lot")["lot"].tolist() == ["007", "all", "(all)"]
    assert any(note.endswith("verdict in: single, 7.") for note in model.notes)


def test_a_column_that_does_not_name_every_rows_lot_is_refused(model, day, monkeypatch):
    with pytest.raises(InputError, match=r"no column 'lots' to tell its lots apart\. Did you mean 'Lot'"):
        model.composition(day, by="lots")
    with pytest.raises(InputError, match="column 'Lot' is empty in row 2"):
        model.composition(day.assign(Lot=day["Lot"].mask(day["Lot"].duplicated())), by="Lot")
    monkeypatch.setattr(lot_names, "MOST_LOTS", 100)
    with pytest.raises(InputError, match="limit of 100 lots"):
        model.composition(day, by="mass")


@pytest.mark.parametrize("form", ["twice", "a block", "sorted", "rounded", "in single precision"])
def test_rows_that_were_pasted_again_count_once(model, form):
    lot = rows(4, 90, 0.1).round(2 if form == "rounded" else 9)
    pasted = pd.concat([lot, lot[lot["kind"] == "rye"] if form == "a block" else lot], ignore_index=True)
    if form == "in single precision":
        pasted.loc[len(lot) :, "length":"fwhm"] = pasted.loc[len(lot) :, "length":"fwhm"].astype("f4").astype(float)
    pasted = pasted.sort_values("length") if form == "sorted" else pasted
    pd.testing.assert_frame_equal(model.purity(pasted, 0.2), model.purity(lot, 0.2))
    pd.testing.assert_frame_equal(model.composition(pasted), model.composition(lot))
    assert (model.predict(pasted)["predicted"] != "").all()
    assert f"Rows that repeat another: {len(pasted) - len(lot)}." in model.notes[0]


def test_rows_that_two_lots_share_count_in_each_but_once_in_all(model):
    week = rows(5, 100, 0.1)
    both = pd.concat([week[:60].assign(export="monday"), week.assign(export="friday")])
    verdicts = model.purity(both, 0.2, by="export")
    assert verdicts["objects"].tolist() == [60, 100, 100]
    pd.testing.assert_frame_equal(figures(verdicts[2:]), figures(model.purity(week, 0.2)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("digits", [0, 1])
def test_coarse_rows_that_agree_by_chance_all_count(model, seed, digits):
    lot = rows(seed, 1500, 0.1)[["length", "width"]].round(digits)
    assert lot.duplicated().sum() > 200
    assert model.purity(lot, 0.2)["objects"].item() == len(lot)


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_cluster_in_a_few_columns_all_count(model, seed):
    lot = rows(seed, 300, 0.1)[["length", "width"]]
    lot.iloc[:100] = lot.iloc[100:140].sample(100, replace=True, random_state=seed).to_numpy()
    assert model.purity(lot.sample(frac=1, random_state=seed), 0.2)["objects"].item() == len(lot)


def test_the_readings_of_blanks_all_count(model):
    lot = rows(6, 200, 0.1)
    lot.loc[:3, "length":"fwhm"] = 0.0
    assert model.purity(lot, 0.2)["objects"].item() == 200
    lot.loc[:19, "length":"fwhm"] = 0.0
    assert model.purity(pd.concat([lot, lot[100:]]), 0.2)["objects"].item() == 200


def test_linked_genotypes_all_count(tmp_path):
    rng = np.random.default_rng(0)
    haplotypes = rng.integers(0, 2, (60, 30))

    def plants(count):
        line = rng.integers(0, 60, count)
        return pd.DataFrame(haplotypes[line]).add_prefix("snp").assign(kind=np.where(line < 30, "a", "b"))

    study(plants(600), out=tmp_path, **QUICK)
    assert selectfw.load_model(tmp_path).purity(plants(80), 0.2)["objects"].item() == 80


def test_a_study_that_kept_its_repeats_keeps_those_of_a_lot(tmp_path):
    study(rows(0, 200), out=tmp_path, data={"repeats": "keep"}, **QUICK)
    assert selectfw.load_model(tmp_path).purity(pd.concat([rows(1, 50)] * 2), 0.2)["objects"].item() == 100
