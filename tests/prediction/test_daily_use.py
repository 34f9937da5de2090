"""Lots, options and files as they come together at an intake."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from typer.testing import CliRunner

import selectfw
from lots import rows
from selectfw.cli.main import app
from studies import study


def predict(home, table, folder, *options, out="p.csv"):
    table.to_csv(folder / "new.csv", index=False)
    words = ["predict", home, folder / "new.csv", "--model", "lda", "--out", folder / out, *options]
    return " ".join(CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output.split())


@pytest.mark.parametrize("count", [3, 300])
def test_a_lot_whose_name_has_no_number_is_no_summary(tmp_path, count):
    def coarse(seed, size):
        return rows(seed, size)[["length", "width", "mass", "kind"]].round({"length": 1, "width": 0, "mass": 0})

    study(coarse(0, 400), out=tmp_path)
    model = selectfw.load_model(tmp_path)
    for seed in range(1, 8):
        lots = coarse(seed, 900 + count).assign(
            bin=np.repeat(["Bin 1", "Bin 2", "Bin 3", "Truck"], [300] * 3 + [count])
        )
        if count == 300:
            lots.loc[1000, "length":"mass"] = lots.loc[:899, "length":"mass"].median()
        assert (model.predict(lots, by="bin")["predicted"] != "").all()


def test_priors_do_not_change_what_far_rows_may_be(home, tmp_path):
    lot = rows(1, 500, 0.0)
    lot.loc[:69, ["length", "width"]] += 2
    lot.loc[:69, "density"] += 3
    verdicts = []
    for priors in ([], ["--priors", "rye=0.9999,wheat=0.0001"]):
        predict(home, lot, tmp_path, "--limit", "wheat=8%", "--of", "rye", "--anyway", *priors)
        verdicts.append(pd.read_csv(tmp_path / "p_purity.csv"))
    pd.testing.assert_frame_equal(*verdicts)


def test_failures_are_shown_among_many_lots(home, tmp_path):
    lots = [rows(seed, 150, 0.7 if seed == 1 else 0).assign(bin=f"b{seed:02}") for seed in range(1, 46)]
    said = predict(home, pd.concat(lots), tmp_path, "--by", "bin", "--limit", "30%", "--of", "rye")
    assert "b01: FAIL" in said and "These are 40 of 46 verdicts: pass 45, fail 1." in said
    assert "These are the last 13 of 46." in said


@pytest.mark.parametrize("cells", [["1.1", "1.10"], ["1E1", "12E3"], ["9007199254740993", "1.5"]])
def test_kept_codes_stay_as_written(home, tmp_path, cells):
    predict(home, rows(1, 40).assign(plot=cells * 20), tmp_path, "--keep", "plot")
    assert pd.read_csv(tmp_path / "p.csv", dtype=str)["plot"].tolist() == cells * 20


@pytest.mark.filterwarnings("ignore:.*NULL")
@pytest.mark.parametrize("out", ["p.fits", "p.ecsv"])
def test_kept_truths_may_have_gaps(home, tmp_path, out):
    predict(home, rows(1, 30).assign(checked=["True", "False", ""] * 10), tmp_path, "--keep", "checked", out=out)
    assert np.ma.filled(Table.read(tmp_path / out)["checked"], False).tolist() == [True, False, False] * 10


def test_a_refused_call_replaces_none_of_its_files(home, tmp_path):
    predict(home, rows(1, 100), tmp_path, "--limit", "5%")
    with (tmp_path / "p_purity.csv").open("a") as file:
        file.write("signed off\n")
    before = {path: path.read_bytes() for path in tmp_path.glob("p*")}
    with pytest.raises(selectfw.InputError, match="has been changed"):
        predict(home, rows(2, 100), tmp_path, "--limit", "5%")
    assert before == {path: path.read_bytes() for path in tmp_path.glob("p*")}


def test_rows_that_are_there_three_times_count_once(model):
    lot = rows(4, 90, 0.1)
    thrice = pd.concat([lot] * 3, ignore_index=True).sort_values("length")
    pd.testing.assert_frame_equal(model.composition(thrice), model.composition(lot))
