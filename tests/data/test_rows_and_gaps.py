"""ARFF, VOTable, ECSV, Parquet and delimited text give every row, and their gaps as gaps."""

import base64
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import MaskedColumn, Table

from whole_tables import frame_of, read_table

NAN = np.nan
ARFF = "@relation r\n@attribute x numeric\n@attribute class {a,'b{2}'}\n@data\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,a,{2}\n0,'b{2}'\n",
        "1.5, a, { 2 } % twice\n0, 'b{2}', {0.5}\n",
        "1.5\ta\t{2}\n0\t'b{2}'\t{1e-1}\n",
        "{0 1.5},{2}\n{1 'b{2}'}, {3} % {4}\n",
        "{0 1.5} {2}\n{1 'b{2}'}\n",
    ],
)
def test_arff_rows_with_weights_are_read_with_a_note(rows, save):
    table = read_table(save(ARFF + rows))
    assert frame_of(table).to_dict("list") == {"x": [1.5, 0], "class": ["a", "b{2}"]}
    (note,) = table.notes
    assert "weights" in note
    assert "row 5" in note


def test_arff_weights_of_one_need_no_note(save):
    table = read_table(save(ARFF + "1.5,a,{1}\n{},{1.0}\n"))
    assert (list(table.column("x")), table.notes) == ([1.5, 0], ())


def votable(*tables, version="1.4"):
    return f'<VOTABLE version="{version}"><RESOURCE>{"".join(tables)}</RESOURCE></VOTABLE>'


def tabledata(field, cells):
    rows = "".join(f"<TR><TD>{cell}</TD></TR>" for cell in cells)
    return f'<TABLE name="t"><FIELD name="x" {field}</FIELD><DATA><TABLEDATA>{rows}</TABLEDATA></DATA></TABLE>'


@pytest.mark.parametrize("version", ["1.1", "1.2", "1.4"])
@pytest.mark.parametrize(
    ("field", "cells", "expected"),
    [
        ('datatype="boolean">', ["T", "?", "", "F"], [[1], [NAN], [NAN], [0]]),
        ('datatype="short">', ["0", "", "4"], [[0], [NAN], [4]]),
        ('datatype="int"><VALUES null="-1"/>', ["0", "-1", ""], [[0], [NAN], [NAN]]),
        ('datatype="int" arraysize="*"><VALUES null="-1"/>', ["1 -1", "", "3 4"], [[1, NAN], [NAN, NAN], [3, 4]]),
    ],
)
def test_gaps_in_a_votable(version, field, cells, expected, save):
    np.testing.assert_array_equal(read_table(save(votable(tabledata(field, cells), version=version))).values, expected)


def test_gaps_in_a_binary_votable(save):
    rows = [(0, b"T", 5), (0b10000000, b"F", 0), (0b01000000, b"F", 0)]
    stream = base64.b64encode(b"".join(struct.pack(">Bci", *row) for row in rows)).decode()
    fields = '<FIELD name="b" datatype="boolean"/><FIELD name="i" datatype="int"/>'
    table = f'<TABLE>{fields}<DATA><BINARY2><STREAM encoding="base64">{stream}</STREAM></BINARY2></DATA></TABLE>'
    np.testing.assert_array_equal(read_table(save(votable(table))).values, [[1, 5], [NAN, 0], [0, NAN]])


def test_a_further_votable_table_of_the_same_name_is_named(save):
    content = votable(tabledata('datatype="int">', range(60)), tabledata('datatype="int">', [1]))
    (note,) = read_table(save(content)).notes
    assert note.startswith("Only 't' (number 1) was read, not 't")


@pytest.mark.parametrize(
    "options",
    [{"format": "ascii.ecsv"}, {"format": "ascii.ecsv", "serialize_method": "data_mask"}, {"format": "parquet"}],
)
def test_masked_logicals_integers_and_vectors(options, tmp_path):
    gap = [False, True, False]
    columns = {
        "b": MaskedColumn([True, True, False], mask=gap),
        "i": MaskedColumn([1, 2, 0], mask=gap),
        "v": MaskedColumn([[1, 2]] * 3, mask=np.column_stack([gap, [False] * 3])),
    }
    Table(columns).write(tmp_path / "t", **options)
    np.testing.assert_array_equal(read_table(tmp_path / "t").values, [[1, 1, 1, 2], [NAN, NAN, NAN, 2], [0, 0, 1, 2]])


def test_nulls_and_empty_lists_in_parquet(tmp_path):
    columns = {"b": [True, None, False], "i": pa.array([1, None, 0], pa.uint8()), "v": [[1, None], [], [2, 3]]}
    pq.write_table(pa.table(columns), tmp_path / "t")
    np.testing.assert_array_equal(read_table(tmp_path / "t").values, [[1, 1, 1, NAN], [NAN] * 4, [0, 0, 2, 3]])


@pytest.mark.parametrize("form", ["votable", "ascii.ecsv"])
def test_a_vector_of_one_element_has_the_name_that_it_has_in_fits(form, tmp_path):
    Table({"x": [[1.5], [2.5]]}).write(tmp_path / "t", format=form)
    assert frame_of(read_table(tmp_path / "t")).to_dict("list") == {"x": [1.5, 2.5]}


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_ecsv_rows_whose_ids_start_with_a_hash(delimiter, tmp_path):
    ids = ["#1", "two", "# 3"]
    path = tmp_path / "t.ecsv"
    Table({"id": ids, "x": [1.5, 2.5, 3.5]}).write(path, delimiter=delimiter)
    text = path.read_text() + "# checked by eye\n"
    path.write_text(text)
    table = read_table(path)
    assert frame_of(table).to_dict("list") == {"id": ids, "x": [1.5, 2.5, 3.5]}
    (note,) = table.notes
    assert note.endswith(f"taken for comments: {len(text.splitlines())}.")


@pytest.mark.parametrize("label", ["star", "star, double", "star\ndouble"])
def test_quotes_count_in_a_row_whose_id_starts_with_a_hash(label, save):
    table = read_table(save(f'# Plates, "old\nid,x,class\n#1,1.5,"{label}"\n#2,2.5,"{label}"\nc,3.5,galaxy\n'))
    assert list(frame_of(table)["class"]) == [label, label, "galaxy"]
