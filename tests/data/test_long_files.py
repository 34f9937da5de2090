"""Oddities far below the rows from which a file's form is guessed, where its rows are cut many at a time."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selectfw.data.reading import batches, numerals
from selectfw.data.reading.tables import read_parts
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.data import Reading
from selectfw_plugins.readers import records, text

X = np.random.default_rng(0).normal(5, size=(2000, 2)).round(4)
HEADER = "id;a;b;class"
ROWS = [f"K{row};{a};{b};{'xy'[row % 2]}" for row, (a, b) in enumerate(X)]
LATE = 1700
"""A line of the file."""


@pytest.fixture(autouse=True)
def short_passages_and_batches(monkeypatch):
    monkeypatch.setattr(text, "PASSAGE", 5000)
    monkeypatch.setattr(batches, "BATCH", 1200)


def with_late(line, end="\n"):
    lines = [HEADER, *ROWS]
    lines.insert(LATE - 1, line)
    return end.join(lines)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("K;1.5;n.d.;x", rf"column 'b' has text in row {LATE} \('n.d.'\)"),
        ("K;1.5;0x10;x", rf"column 'b' has text in row {LATE} \('0x10'\)"),
        ("K;1,5;2.5;x", rf"column 'a' has text in row {LATE} \('1,5'\). Its decimal mark"),
        ("K;1.5;x", f"row {LATE} has 3 cells"),
        ("K;1;5;2;x", f"row {LATE} has 5 cells"),
        ("id;b;a;class", f"row {LATE} is a second header"),
        ("Class;a;b;ID", f"row {LATE} is a second header"),
        ("# id;b;a;class", f"row {LATE} is a second header"),
        ("ID;a;b;kind", f"row {LATE} is a second header"),
        ('K;1;2;"x', f"row {LATE} opens a quote"),
        ('"K\nL";1;2;x\nM;1;lost;x', f"has text in row {LATE + 2}"),
    ],
)
def test_a_late_fault_is_named_with_its_row(line, message, end, load):
    with pytest.raises(InputError, match=message):
        load(with_late(line, end))


@pytest.mark.parametrize("at", [30, *range(LATE, LATE + 300, 37)])
def test_a_repeated_header_must_have_the_same_units(at, load):
    def joined(*units):
        return "\n".join([HEADER, "-;mm;mg;-", *ROWS[:at], HEADER, *units, *ROWS[at:]])

    for units in (["-;mm;mg;-"], ["-;(mm);[MG];-"], []):
        np.testing.assert_array_equal(load(joined(*units)).X, X)
    for units in ("-;mm;g;-", "-;mm;Mg;-"):
        with pytest.raises(InputError, match=f"row {at + 4} has other units"):
            load(joined(units))


TITLES = {
    "a line": lambda lot: [f"Kernels of lot {lot}"],
    "other words": lambda lot: [["Spring", "Winter"][lot % 2] + " wheat"],
    "padded": lambda lot: [f"Kernels of lot {lot};;;", ";;;"],
    "settings": lambda lot: [
        f"Date;2024-05-0{lot}",
        *(f"Gain {chr(97 + n)};{lot + n}" for n in range(20)),
    ],
    "padded settings": lambda lot: [f"Exposure;{lot}0;;", f"Gain;{lot}.5;;"],
}


@pytest.mark.parametrize("at", [30, LATE])
@pytest.mark.parametrize("titles", TITLES.values(), ids=TITLES)
def test_files_that_were_joined_may_each_have_titles_and_footnotes(titles, at, load):
    first, second = [*titles(1), HEADER, *ROWS[:at], "Measured in May"], [*titles(2), HEADER, *ROWS[at:]]
    dataset = load("\n".join([*first, *second]))
    np.testing.assert_array_equal(dataset.X, X)


def test_a_sample_above_a_repeated_header_is_no_title(load):
    lines = ["K0;1.0;2.0", HEADER, *ROWS[:30], "K30;1.0;2.0;", HEADER, *ROWS[30:]]
    assert "no label" in [kind.reason for kind in load("\n".join(lines), skip_rows=1).account.left_out]


@pytest.mark.parametrize("at", [30, 700, LATE])
@pytest.mark.parametrize("title", [[], ["Second lot"]])
@pytest.mark.parametrize("more", [False, True])
def test_a_second_part_with_fewer_or_more_columns_is_named(more, title, at, load):
    header = "id;a;b;c;class" if more else "id;a;class"
    rows = [f"K{row};{a};{f'{b};{a + b};' * more}{'xy'[row % 2]}" for row, (a, b) in enumerate(X[at:])]
    with pytest.raises(InputError, match=f"row {at + 2 + len(title)} is a second header"):
        load("\n".join([HEADER, *ROWS[:at], *title, header, *rows]))


def test_a_late_byte_of_another_encoding_is_refused(load):
    with pytest.raises(InputError, match="not all utf-8 text"):
        load(with_late("K;1;2;Rosé").encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (HEADER, "the header again"),
        (HEADER.upper(), "the header again"),
        ("\ufeffid ; a; b; class\xa0", "the header again"),
        (f"# {HEADER}", "a comment"),
        (" # second night;;;", "a comment"),
        ("#K77;1.5;2.5;x", "a comment"),
        ("; ;;", "empty"),
        (f"Mean;{X[: LATE - 2, 0].mean():.4f};{X[: LATE - 2, 1].mean():.4f};", "a summary of other rows"),
    ],
)
def test_a_late_row_that_is_no_sample_is_left_out(line, reason, load):
    dataset = load(with_late(line) + "\nSource: our plates;;;")
    left_out = {str(kind.reason): kind.rows for kind in dataset.account.left_out}
    assert left_out == {reason: (str(LATE),), "a footnote": ("2003",)}
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.whereabouts.lines[[LATE - 3, LATE - 2]].tolist() == [LATE - 1, LATE + 1]


@pytest.mark.parametrize(
    ("cell", "value"),
    [("−1.5", -1.5), (" +2. ", 2), ("1.5D+01", 15), ('"3"', 3), ("-", np.nan), ("NA", np.nan), ("-inf", np.nan)],
)
def test_a_late_number_in_another_spelling_is_read(cell, value, load):
    np.testing.assert_array_equal(load(with_late(f"K;{cell};2.5;x")).X, np.insert(X, LATE - 2, [value, 2.5], axis=0))


def outcome(path):
    try:
        parts = list(read_parts(path, installed(), Reading(separator=";", decimal=".", header=True, skip_rows=0)))
    except InputError as error:
        return str(error)
    texts = [{name: cells.tolist() for name, cells in part.text.items()} for part in parts]
    skipped = [row for part in parts for row in part.skipped]
    return [(part.values.tobytes(), part.lines.tolist()) for part in parts], texts, skipped


CELLS = st.sampled_from(["1.5", "", " ", "x", "#", "# x", "class", '"x"', '""', '"a;b"', '"a""b"', ' "x"', '"', "é\f"])
LINES = st.lists(CELLS, min_size=4, max_size=4).map(";".join) | st.sampled_from(["", HEADER, "A remark", "K;1;2;x;"])


@given(st.lists(st.tuples(st.integers(990, 1300), LINES), max_size=3), st.lists(LINES, max_size=2))
def test_cutting_many_lines_at_once_equals_cutting_each(save, inserted, foot):
    lines = [HEADER, *ROWS[:1300]]
    for place, line in inserted:
        lines.insert(place, line)
    path = save("\n".join([*lines, *foot]))
    at_once = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "_without_quotes", lambda *_: None)
        assert outcome(path) == at_once


@pytest.mark.parametrize("mark", ".,")
def test_a_cell_is_converted_as_if_it_had_been_matched(mark):
    random = np.random.default_rng(0)
    spellings = ["".join(random.choice(list("0159.,+-eE x_"), random.integers(1, 6))) for _ in range(500)]
    for cell in [*spellings, "nan(1)", "1e999", "0x1p3", "1" * 400, "-0"]:
        cells = pa.array(["", "1", cell], pa.large_string())[1:]
        values, others = numerals.plain_numbers(cells, 1, mark)
        np.testing.assert_array_equal(values[:, 0], numerals._matched(cells, mark))
        np.testing.assert_array_equal(others, np.isnan(values))


@pytest.mark.parametrize(
    ("first", "second"), [([], []), ([], ["id;a;b;c;class"]), (["plot;depth;moisture;site"], ["id;a;b;c;class"])]
)
def test_a_table_above_another_is_not_passed_over_in_silence(first, second, load):
    wider = [f"K{row};{a};{b};{a * b:.3f};{'xy'[row % 2]}" for row, (a, b) in enumerate(X[50:])]
    lines = "\n".join([*first, *ROWS[:50], *second, *wider])
    end = len(first) + 50
    with pytest.raises(InputError, match=rf"rows {end - 49} to {end} look like a table.*skip_rows: {end}\."):
        load(lines, label="last")
    assert len(load(lines, label="last", skip_rows=end).y) == len(wider)
