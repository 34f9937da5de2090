import sys

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from lots import rows
from selectfw.cli.main import main
from selectfw.data.reading import batches


@pytest.fixture
def predict(home, tmp_path, monkeypatch, capsys):
    """Gives the exit status, and all that was said."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["selectfw", "predict", str(home), *words])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, "".join(capsys.readouterr())

    return run


def test_only_the_table_that_has_moved_is_withheld(predict):
    rows(1, 50).to_csv("good.csv", index=False)
    rows(2, 50).assign(width=lambda table: table["width"] * 25.4).to_csv("bad.csv", index=False)
    status, said = predict("good.csv", "bad.csv", "--out", "p.csv")
    assert status == 2
    assert "bad.csv: 50 of 50 rows" in said
    assert "--anyway" in said
    table = pd.read_csv("p.csv")
    assert table["predicted"].isna().equals(table["file"] == "bad.csv")
    assert set(pd.read_csv("p_composition.csv")["file"]) == {"good.csv"}

    assert predict("bad.csv", "--out", "p.csv", "--anyway")[0] == 0
    assert pd.read_csv("p.csv")["predicted"].notna().all()
    assert predict("bad.csv", "--out", "p.csv")[0] == 2
    with pytest.raises(FileNotFoundError):
        pd.read_csv("p_composition.csv")


@pytest.mark.parametrize("suffix", [".parquet", ".fits", ".ecsv", ".CSV"])
def test_each_format_has_the_same_table_with_the_kept_columns(predict, monkeypatch, suffix):
    monkeypatch.setattr(batches, "BATCH", 1)
    new = rows(3, 250)
    new["objID"] = [str(1237648720693755918 + row) for row in range(250)]
    new["bag"] = [f"{row:03}" for row in range(250)]
    new["mag"] = ["17"] * 248 + ["", "17.25"]
    new["count"] = ["3"] * 249 + [""]
    new["note"] = ["1"] * 247 + ["", "# a longer one", 'say "so"']
    new.loc[5, ["length", "width"]] = np.nan
    new.to_csv("new.csv", index=False)
    kept = [word for name in ("objid", "bag", "mag", "count", "note") for word in ("--keep", name)]
    for out in ("p.csv", f"q{suffix}", f"q{suffix}"):
        assert predict("new.csv", "--out", out, *kept)[0] == 0
    expected = pd.read_csv("p.csv", dtype={"bag": str, "note": str})
    if suffix == ".CSV":
        table = pd.read_csv("q.CSV", dtype={"bag": str, "note": str})
    else:
        table = pd.read_parquet("q.parquet") if suffix == ".parquet" else Table.read(f"q{suffix}").to_pandas()
    assert list(table) == list(expected)
    assert table["objID"].tolist() == [int(cell) for cell in new["objID"]]
    for name in ("bag", "note", "predicted"):
        cells = [cell.decode() if isinstance(cell, bytes) else cell for cell in table[name].fillna("")]
        assert cells == expected[name].fillna("").tolist()
    assert expected["bag"].tolist() == new["bag"].tolist()
    for name in ("p_rye", "typicality", "far", "mag", "count"):
        np.testing.assert_allclose(table[name].astype(float), expected[name].astype(float), rtol=1e-12)


@pytest.mark.parametrize("out", ["p.csv", "p.parquet"])
def test_kept_columns_go_by_their_names_in_every_table(predict, out):
    rows(7, 1).assign(m_g=1, m_r=2, RA=3, far=4, given_far=5).to_csv("a.csv", index=False)
    rows(8, 1).assign(m_i=9, m_r=2, m_g=1, ra=3, far=4, given_far=5).to_csv("b.csv", index=False)
    assert predict("a.csv", "b.csv", "--out", out, "--keep", "m_*", "--keep", "ra", "--keep", "*far")[0] == 0
    table = (pd.read_csv if out == "p.csv" else pd.read_parquet)(out).set_index("file")
    kept = table.loc[:, "m_g":].fillna(0).astype(int).to_dict("index")
    same = {"m_g": 1, "m_r": 2, "RA": 3, "given_given_far": 4, "given_far": 5}
    assert kept == {"a.csv": same | {"m_i": 0}, "b.csv": same | {"m_i": 9}}


def test_a_long_id_stays_whole_whatever_comes_after_it(predict):
    for name, code in (("a.csv", "1237648720693755918"), ("b.csv", "1.5")):
        rows(7, 1).assign(code=code).to_csv(name, index=False)
    assert predict("a.csv", "b.csv", "--out", "p.csv", "--keep", "code")[0] == 0
    assert pd.read_csv("p.csv", dtype=str)["code"].tolist() == ["1237648720693755918", "1.5"]


def test_a_column_that_is_named_by_a_number_can_be_kept(model):
    new = rows(7, 2).join(pd.DataFrame({7: ["a", "b"]}))
    for keep in (7, [7], new.columns[-1:]):
        assert model.predict(new, keep=keep)["7"].tolist() == ["a", "b"]


@pytest.mark.filterwarnings("ignore:It is strongly recommended")
def test_fits_takes_names_that_it_would_confuse_or_refuse(predict):
    rows(4, 3).assign(FAR=1, çeşit="Osmancık").to_csv("new.csv", index=False)
    assert predict("new.csv", "--out", "p.fits", "--keep", "FAR", "--keep", "çeşit")[0] == 0
    table = Table.read("p.fits")
    assert table.colnames[-2:] == ["FAR_2", r"\xe7e\u015fit"]
    assert table[0][-1] == r"Osmanc\u0131k"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "new.parquet"], "holds other data"),
        (["--out", "p.docx"], ".csv, .parquet, .fits, .ecsv"),
        (["--out", "p.csv", "--keep", "lenght"], "Did you mean 'length'"),
        (["--out", "p.csv", "--set", "fwhm=3"], "for images"),
        (["--out", "p.csv", "--limit", "broken=1%"], "Remove the limit"),
        (["./new.csv", "--out", "p.csv"], "given twice"),
    ],
)
def test_refusals_lose_nothing(predict, tmp_path, words, message):
    rows(5, 5).to_csv("new.csv", index=False)
    rows(6, 5).to_parquet("new.parquet")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    status, said = predict("new.csv", *words)
    assert status == 2
    assert message in said
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_sheet_can_be_named_and_no_other_stands_in_for_it(predict):
    with pd.ExcelWriter("book.xlsx") as book:
        rows(1, 30).to_excel(book, sheet_name="May", index=False)
        rows(2, 20).to_excel(book, sheet_name="June", index=False)
        rows(3, 20).drop(columns=["length", "width"]).assign(mass=1.5).to_excel(book, sheet_name="July", index=False)
    for words, count in (((), 30), (("--sheet", "june"), 20), (("--sheet", "2"), 20)):
        assert predict("book.xlsx", "--out", "p.csv", *words)[0] == 0
        assert len(pd.read_csv("p.csv")) == count
    for sheet, message in (
        ("Jnue", "--sheet is 'Jnue', which it lacks. Did you mean 'June'"),
        ("July", "has no column"),
    ):
        status, said = predict("book.xlsx", "--out", "p.csv", "--sheet", sheet)
        assert (status, message in " ".join(said.split())) == (2, True)


def test_a_lot_may_have_its_rows_in_several_tables(predict):
    rows(1, 100, 0.02).assign(bin=["A", "=B"] * 50).to_csv("monday.csv", index=False)
    rows(2, 60, 0.02).assign(BIN="A").to_csv("tuesday.csv", index=False)
    for by in ([], ["--by", "bin"], ["--by", "bin", "--keep", "bin"]):
        assert predict("monday.csv", "tuesday.csv", "--out", "p.csv", "--limit", "20%", *by)[0] == 0
    assert pd.read_csv("p_purity.csv").set_index("lot")["objects"].to_dict() == {"A": 110, "'=B": 50, "all": 160}
    assert pd.read_csv("p.csv")["bin"].value_counts().to_dict() == {"A": 110, "'=B": 50}
