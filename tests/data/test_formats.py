"""Formats other than delimited text. Most files here are called table.csv: content decides."""

import gzip
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from selectfw.data import limits
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.notes import Note
from selectfw.registry import installed
from selectfw.spec.data import DataSpec
from whole_tables import frame_of, read_table

LONG = 1237648704577142822 + 3 * np.arange(60) ** 2


def workbook(merge=None, cells=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in [list(rows), *rows.to_numpy().tolist()] if isinstance(rows, pd.DataFrame) else rows:
            sheet.append(row)
    for place, value in dict(cells).items():
        sheet[place] = value
    if merge:
        sheet.merge_cells(merge)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_the_sheet_with_the_data_is_found(B, load, assert_is_B):
    assert_is_B(load(workbook(Notes=[["Measured in", 2021]], Data=B)))


@pytest.mark.parametrize("sheet", ["later", "2"])
def test_a_sheet_can_be_chosen(sheet, B, load, assert_is_B):
    content = workbook(Early=B[::2], Later=B)
    assert Note("Only 'Early' was read, not 'Later' (data.sheet).") in load(content).notes
    assert_is_B(load(content, sheet=sheet))
    with pytest.raises(InputError, match="Did you mean 'Later'"):
        load(content, sheet="Latre")


def test_a_sheet_with_title_offset_dates_and_merged_labels(B, load, assert_is_B):
    rows = [[None, *row, date(2021, 1, 1 + i % 9)] for i, row in enumerate(B.to_numpy().tolist())]
    assert_is_B(load(workbook(merge="F4:F33", Data=[["Plates"], [], [None, *B, "taken"], *rows])))


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1.460,37", "1.775", "980"], None, [1460.37, 1775, 980]),
        (["1,460.37", "1,775", 980], None, [1460.37, 1775, 980]),
        (["1,460", "1,775", 2], ",", [1.46, 1.775, 2]),
    ],
)
def test_numbers_typed_into_a_sheet_as_text(cells, decimal, values, load):
    content = workbook(Data=[["x", "y", "class"], *zip(cells, [1.234, 2.5, 3], "aab", strict=True)])
    assert load(content, decimal=decimal).X.T.tolist() == [values, [1.234, 2.5, 3]]


def test_a_sheet_of_text_has_its_own_notation(load):
    rows = [["x", "y", "class"], ["30.628", "0,5", "a"], ["987", "1,25", "b"], ["1.002", "3", "b"]]
    assert load(workbook(Data=rows)).X.tolist() == [[30628, 0.5], [987, 1.25], [1002, 3]]


def test_doubtful_numbers_in_a_sheet_are_not_dropped_as_text(load):
    with pytest.raises(InputError, match=r"'1,460'.*data\.decimal"):
        load(workbook(Data=[["x", "y", "class"], *zip(["1,460", "1,775", "2,001"], [1, 2.5, 4], "aab", strict=True)]))


def test_a_fault_in_a_sheet_has_the_sheets_row_number(B, load):
    with pytest.raises(InputError, match="column 'b' has text in row 41"):
        load(workbook(cells={"B41": "lost"}, Data=B))


def test_a_stray_cell_at_the_end_of_a_sheet_is_refused(B, load):
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        load(workbook(cells={"XFD1048576": 1}, Data=B))


def test_an_archive_of_one_table_is_opened(B, load, assert_is_B):
    assert_is_B(load(zipped(book=workbook(Data=B))))
    with pytest.raises(InputError, match=r"2 files \(one, two\)"):
        load(zipped(one="a", two="b"))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(table=content)])
def test_unpacking_is_limited(pack, load, monkeypatch):
    monkeypatch.setattr(limits, "max_unpacked", lambda packed: 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        load(pack(b"1,2\n" * 2**19))


def test_the_number_of_columns_is_limited(load):
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        load(("1," * 100_001 + "a\n") * 2)


@pytest.mark.parametrize("form", ["to_csv", "to_parquet"])
def test_the_number_of_cells_is_limited(form, B, load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 200)
    with pytest.raises(InputError, match="limit of 200 cells"):
        load(getattr(B, form)())


def test_arff_with_quotes_gaps_and_sparse_rows(save):
    table = read_table(
        save(
            "% A comment\n@RELATION r\n@attribute 'major axis' real\n@ATTRIBUTE grade {1, 2}\n"
            "@attribute class{'a, b',c}\n@data\n1.5,2,'a, b' % why\n?,1,c\n{0 2.5}\n{1 2, 2 c}\n"
        )
    )
    np.testing.assert_array_equal(table.column("major axis"), [1.5, np.nan, 2.5, 0])
    assert list(frame_of(table)["class"]) == ["a, b", "c", "a, b", "c"]
    assert table.categories == {"grade", "class"}


def test_parquet_with_vectors_long_ids_and_nulls(B, load, assert_is_B):
    parent = pd.array([None, *LONG[1:]], dtype="Int64")
    frame = pd.DataFrame({"id": LONG, "parent": parent, "v": B[list("abcd")].to_numpy().tolist()})
    dataset = load(frame.assign(label=B["class"].astype("category")).to_parquet())
    assert_is_B(dataset, [f"v[{i}]" for i in range(4)])
    assert dataset.ids == tuple(map(str, LONG))
    assert list(dataset.others["parent"][1:]) == list(map(str, LONG[1:]))


@pytest.mark.parametrize("form", ["fits", "votable", "ascii.ecsv"])
def test_catalogues_with_vectors_long_ids_and_masks(form, B, load, tmp_path):
    count = MaskedColumn(np.arange(60) ** 2 % 7, mask=np.arange(60) == 3)
    table = Table({"objID": LONG, "v": B[list("abcd")].to_numpy(), "n": count, "class": list(B["class"])})
    table.write(tmp_path / "catalogue.dat", format=form)
    dataset = load(tmp_path / "catalogue.dat")
    assert dataset.features == ("v[0]", "v[1]", "v[2]", "v[3]", "n")
    np.testing.assert_array_equal(dataset.X, np.column_stack([table["v"], count.astype(float).filled(np.nan)]))
    assert (dataset.ids, dataset.classes) == (tuple(map(str, LONG)), ("galaxy", "star"))


def test_the_chips_of_an_ldac_catalogue_are_stacked(B, load, assert_is_B, tmp_path):
    head = Table({"Field Header Card": ["x" * 80]})
    hdus = [fits.PrimaryHDU()]
    for chip in (B[:25], B[25:]):
        hdus += [
            fits.BinTableHDU(head, name="LDAC_IMHEAD"),
            fits.BinTableHDU(Table.from_pandas(chip), name="LDAC_OBJECTS"),
        ]
    fits.HDUList(hdus).writeto(tmp_path / "chips.cat")
    assert_is_B(load(tmp_path / "chips.cat"))
    assert len(load(tmp_path / "chips.cat", sheet="4").y) == 35


def test_a_fits_image_is_no_table(load, tmp_path):
    fits.writeto(tmp_path / "frame.fits", np.zeros((4, 4)))
    with pytest.raises(InputError, match="name an extractor"):
        load(tmp_path / "frame.fits")


def test_sextractor_vectors_also_in_the_last_place(save):
    table = read_table(save("#   1 NUMBER  Running number\n#   2 A  [pix]\n#   4 B  b\n 1 2 3 4 5 6\n"))
    assert table.names == ("NUMBER", "A[0]", "A[1]", "B[0]", "B[1]", "B[2]")


def votable(data):
    field = '<FIELD name="MAG" datatype="float"/>'
    return f"<VOTABLE><RESOURCE><TABLE>{field}<DATA>{data}</DATA></TABLE></RESOURCE></VOTABLE>"


def test_a_votable_vector_of_undeclared_size(save):
    table = read_table(save(votable("<TABLEDATA><TR><TD> 1.5 2.5</TD></TR></TABLEDATA>")))
    assert frame_of(table).to_dict("list") == {"MAG[0]": [1.5], "MAG[1]": [2.5]}


def test_a_votable_link_is_not_followed(save):
    other = save(b"\0\0\0\0", "other.bin")
    with pytest.raises(InputError, match="behind a link"):
        read_table(save(votable(f'<BINARY><STREAM href="{other.as_uri()}"/></BINARY>')))


def test_a_dataframe_is_read_and_left_unchanged(B, assert_is_B):
    frame = B.astype({"a": "Float64", "b": object, "class": "category"}).assign(e=-9999.0)
    frame.index = [f"obj{i}" for i in range(60)]
    before = frame.copy()
    dataset = load_dataset(DataSpec(), installed(), frame=frame)
    assert_is_B(dataset)
    assert dataset.ids == tuple(frame.index)
    pd.testing.assert_frame_equal(frame, before)


def test_iris_is_written_to_the_cache_once(tmp_path, monkeypatch):
    monkeypatch.setenv("SELECTFW_CACHE", str(tmp_path))
    dataset = load_dataset(DataSpec(example="iris"), installed())
    assert dataset.X[0].tolist() == [5.1, 3.5, 1.4, 0.2]
    assert np.bincount(dataset.y).tolist() == [50, 50, 50]
    assert (dataset.original == np.arange(150)).all()
    monkeypatch.delattr("selectfw_plugins.examples.iris.Iris.write")
    assert load_dataset(DataSpec(example="iris", ignore="sepal*"), installed()).features == (
        "petal_length",
        "petal_width",
    )


@pytest.mark.parametrize("second", ["#   1 FWHM\n#   2 MAG_AUTO\n", "#   1 MAG_ISO\n#   2 FWHM\n"])
def test_joined_sextractor_catalogues_must_have_one_header(second, save):
    first, rows = "#   1 MAG_AUTO  Kron\n#   2 FWHM\n", "20.5 3.1\n# 1 more to check\n21.5 3.3\n"
    assert len(read_table(save(first + rows + first + rows))) == 4
    with pytest.raises(InputError, match="header above row 8 has other columns"):
        read_table(save(first + rows + second + rows))
