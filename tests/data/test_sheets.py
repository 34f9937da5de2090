"""Merged cells, hidden rows and further sheets, in Excel's format and in OpenDocument's."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableColumn, TableRow, TableRowGroup
from odf.text import P

from selectfw.errors import InputError
from whole_tables import frame_of, read_table


def xlsx(sheets, merges=(), hidden_rows=(), hidden_columns=()):
    """Rows and columns count from 0, and are those of the last sheet. A merge is (row, column, height, width)."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for row, column, height, width in merges:
        sheet.merge_cells(None, row + 1, column + 1, row + height, column + width)
    for row in hidden_rows:
        sheet.row_dimensions[row + 1].hidden = True
    for column in hidden_columns:
        sheet.column_dimensions[openpyxl.utils.get_column_letter(column + 1)].hidden = True
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods_cell(value, **attributes):
    if value is None:
        return TableCell(**attributes)
    kind = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
    cell = TableCell(**kind, **attributes)
    cell.addElement(P(text=str(value)))
    return cell


def ods_row(cells, **attributes):
    row = TableRow(**attributes)
    for cell in cells:
        row.addElement(cell)
    return row


def ods_file(tables):
    book = OpenDocumentSpreadsheet()
    for table in tables:
        book.spreadsheet.addElement(table)
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods(sheets, merges=(), hidden_rows=(), hidden_columns=()):
    """The same as `xlsx`."""
    spans = {(r, c): {"numberrowsspanned": height, "numbercolumnsspanned": width} for r, c, height, width in merges}
    covered = {(r + i, c + j) for r, c, height, width in merges for i in range(height) for j in range(width)}
    covered -= set(spans)
    tables = [Table(name=name) for name in sheets]
    *others, rows = sheets.values()
    for table, other in zip(tables, others, strict=False):
        for row in other:
            table.addElement(ods_row(map(ods_cell, row)))
    for c in range(max(map(len, rows))):
        tables[-1].addElement(TableColumn(visibility="collapse" if c in hidden_columns else "visible"))
    for r, row in enumerate(rows):
        cells = [
            CoveredTableCell() if (r, c) in covered else ods_cell(value, **spans.get((r, c), {}))
            for c, value in enumerate(row or [None])
        ]
        tables[-1].addElement(ods_row(cells, visibility="collapse" if r in hidden_rows else "visible"))
    return ods_file(tables)


@pytest.fixture(params=[xlsx, ods])
def book(request):
    return request.param


@pytest.fixture
def rows(B):
    return [list(B), *B.to_numpy().tolist()]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_merged_label_belongs_to_each_of_its_rows(width, book, rows, load, assert_is_B):
    wide = [row + [None] * (width - 1) for row in rows]
    assert_is_B(load(book({"Notes": [["Plates"]], "Data": wide}, merges=[(1, 4, 30, width), (31, 4, 30, width)])))


def test_merged_titles_and_footnotes_make_no_samples(book, rows, load, assert_is_B):
    title, footnote = [[None, "Plates of 2021"], [], []], [[None, "Measured by eye"], [], []]
    sheet = [*title, *([None, *row] for row in rows), *footnote]
    dataset = load(book({"Data": sheet}, merges=[(0, 1, 2, 5), (4, 5, 30, 1), (64, 1, 3, 5)]))
    assert_is_B(dataset)
    assert any("each is a footnote: 65" in note.text for note in dataset.notes)


def test_a_name_merged_over_two_header_rows(book, rows, load, assert_is_B):
    with_units = [rows[0], ["mm", "mm", None, "g", None], *rows[1:]]
    assert_is_B(load(book({"Data": with_units}, merges=[(0, 2, 2, 1), (0, 4, 2, 1)])))
    with_heading = [["Size", None, None, None, "class"], [*"abcd", None], *rows[1:]]
    assert_is_B(load(book({"Data": with_heading}, merges=[(0, 0, 1, 4), (0, 4, 2, 1)])))


def test_an_opendocument_sheet_counts_repeated_rows_and_cells(save):
    table = Table(name="Data")
    table.addElement(TableColumn(numbercolumnsrepeated=3))
    table.addElement(TableColumn(numbercolumnsrepeated=1021, visibility="collapse"))
    table.addElement(ods_row([TableCell()], numberrowsrepeated=3))

    def indented(*cells, **attributes):
        return ods_row([TableCell(numbercolumnsrepeated=2), *cells], **attributes)

    table.addElement(indented(ods_cell("class"), ods_cell("x")))
    table.addElement(indented(ods_cell("a", numberrowsspanned=3), ods_cell(1.5)))
    group = TableRowGroup()
    group.addElement(indented(CoveredTableCell(), ods_cell(2.5), numberrowsrepeated=2, visibility="filter"))
    table.addElement(group)
    table.addElement(indented(ods_cell("b"), ods_cell(3.5)))
    table.addElement(ods_row([TableCell()], numberrowsrepeated=1_000_000, visibility="collapse"))
    read = read_table(save(ods_file([table])))
    assert frame_of(read).to_dict("list") == {"class": list("aaab"), "x": [1.5, 2.5, 2.5, 3.5]}
    assert read.notes == (
        "2 hidden rows were read like the others: 6 to 7. To leave them out, delete them.",
        "1 hidden column was read like the others: D. To leave it out, delete it.",
    )


def test_hidden_rows_and_columns_are_read_and_named(book, rows, load, assert_is_B):
    sheets = {"Notes": [["Plates"]], "Data": [*rows, []]}
    dataset = load(book(sheets, hidden_rows=[4, 5, 6, 11, 61], hidden_columns=[1, 3]))
    assert_is_B(dataset)
    assert tuple(note.text for note in dataset.notes) == (
        "4 hidden rows were read like the others: 5 to 7, 12. To leave them out, delete them.",
        "2 hidden columns were read like the others: B, D. To leave them out, delete them.",
    )


def test_what_is_hidden_in_another_sheet_gets_no_note(book, rows, load):
    dataset = load(book({"Data": rows, "Notes": [["Plates"], ["Old"]]}, hidden_rows=[1], hidden_columns=[0]))
    assert dataset.notes == ()


def test_hidden_rows_of_a_sheet_that_another_program_wrote(rows, save):
    """Rows need no numbers, true may be spelt out, and a sheet's file may have any name."""
    original = zipfile.ZipFile(io.BytesIO(xlsx({"Data": rows}, hidden_rows=[9])))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in original.namelist():
            member = original.read(name).replace(b"sheet1.xml", b"plates.xml").replace(b'hidden="1"', b"hidden='true'")
            archive.writestr(name.replace("sheet1", "plates"), re.sub(rb'<row r="\d+"', b"<row", member))
    table = read_table(save(content.getvalue()))
    assert table.notes == ("1 hidden row was read like the others: 10. To leave it out, delete it.",)


@pytest.mark.parametrize("more", [[["a", "class"], [0.5, "star"]], [[7]], [["marker", "class"], ["AA", "star"]]])
@pytest.mark.parametrize("sheet", [None, "Data"])
def test_a_further_sheet_with_data_is_named_however_small(more, sheet, book, rows, load, assert_is_B):
    dataset = load(book({"Late": more, "Cite": [["Please cite us."]], "Empty": [[None]], "Data": rows}), sheet=sheet)
    assert_is_B(dataset)
    assert tuple(note.text for note in dataset.notes) == ("Only 'Data' was read, not 'Late' (data.sheet).",)


def test_a_hidden_sheet_is_named_and_not_chosen(B, tmp_path):
    with pd.ExcelWriter(tmp_path / "b.xlsx") as writer:
        B[:9].to_excel(writer, sheet_name="Shown", index=False)
        B.to_excel(writer, sheet_name="Old", index=False)
        writer.book["Old"].sheet_state = "hidden"
    table = read_table(tmp_path / "b.xlsx")
    np.testing.assert_array_equal(table.column("a"), B["a"][:9])
    assert table.notes == ("Only 'Shown' was read, not 'Old' (data.sheet).",)


def test_a_decimal_comma_may_be_typed_into_some_cells_of_a_column(book, rows, load, assert_is_B):
    typed = [
        [str(cell).replace(".", ",") if number % 3 == 1 else cell for cell in row] for number, row in enumerate(rows)
    ]
    with pytest.raises(InputError, match=r"data\.decimal"):
        load(book({"kernels": typed}))
    assert_is_B(load(book({"kernels": typed}), decimal=","))


@pytest.mark.parametrize("is_merged_down", [True, False])
@pytest.mark.parametrize(
    ("lower", "names"),
    [
        (["a", "b", "c", "d"], "a,b,c,d"),
        ([1, 2, 1, 2], "length 1,length 2,width 1,width 2"),
        (["mm", "px", "mm", "px"], "length mm,length px,width mm,width px"),
    ],
)
def test_names_under_headings_are_no_sample(lower, names, is_merged_down, book, rows, load, assert_is_B):
    header = [["class", "length", None, "width", None], [None, *lower]]
    merges = [(0, 1, 1, 2), (0, 3, 1, 2), *[(0, 0, 2, 1)] * is_merged_down]
    sheet = [*header, *([row[4], *row[:4]] for row in rows[1:])]
    dataset = load(book({"Data": sheet}, merges=merges))
    assert_is_B(dataset, names.split(","))
    assert not dataset.recipe.units


@pytest.mark.parametrize("sizes", [(20, 20, 20), (30, 29, 1)])
def test_the_index_that_pandas_merges_too_far_keeps_its_labels(sizes, B, load, tmp_path):
    labels = np.repeat(["barley", "rye", "wheat"], sizes)
    B.assign(**{"class": labels, "id": range(60)}).set_index(["class", "id"]).to_excel(tmp_path / "b.ods")
    assert tuple(np.bincount(load(tmp_path / "b.ods").y)) == sizes


def test_new_rows_come_from_the_sheet_that_was_guessed_in_training(book, rows, B, load, save):
    raw = [rows[0], *([*(2 * value for value in row[:4]), row[4]] for row in rows[1:])]
    training = book({"corrected": rows, "raw": raw})
    for sheets in ({"raw": raw, "corrected": rows}, {"May": rows}, {"May": rows, "corrected": raw}):
        dataset = load(training, test=str(save(book(sheets), "new.xlsx")), repeats="keep")
        np.testing.assert_array_equal(dataset.test.X, B[list("abcd")])
