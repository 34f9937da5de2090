"""Delimited text, saved and typed in the ways that users do."""

import bz2
import csv
import gzip
import lzma
import re

import numpy as np
import pandas as pd
import pytest

from selectfw.data.cleaning.new_rows import read_rows
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec
from whole_tables import frame_of, read_table


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def inserted(frame, at, line, **options):
    lines = text(frame, **options).splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


FORMS = {
    "semicolons": lambda B: text(B, sep=";"),
    "decimal comma": lambda B: text(B, sep=";", decimal=","),
    "decimal comma in quotes": lambda B: text(B, decimal=","),
    "decimal comma and tabs": lambda B: text(B, sep="\t", decimal=","),
    "decimal comma and spaces": lambda B: text(B, sep=" ", decimal=","),
    "bars": lambda B: text(B, sep="|"),
    "aligned": lambda B: B.to_string(index=False),
    "doubled tabs": lambda B: text(B, sep="\t").replace("\tstar", "\t\tstar", 3),
    "all quoted": lambda B: text(B, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda B: text(B, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "R's row names": lambda B: text(B, sep=" ", index=True, index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "pandas' index": lambda B: text(B.set_axis(np.arange(60) ** 2), index=True),
    "Windows": lambda B: text(B, lineterminator="\r\n").encode("utf-8-sig"),
    "old Mac": lambda B: text(B, lineterminator="\r"),
    "UTF-16": lambda B: text(B, sep="\t").encode("utf-16"),
    "sep line": lambda B: "sep=;\n" + text(B, sep=";"),
    "title": lambda B: "Survey of 2021,,,,\n,,,,\n" + text(B),
    "title of five words": lambda B: "Stars and galaxies of Hydra\n" + text(B, sep=" "),
    "long title": lambda B: "A title, with commas, that has, more parts, than, columns\n" + text(B),
    "settings": lambda B: "".join(f"Setting {i},{i}.5\n" for i in range(90)) + text(B),
    "comments": lambda B: "# made by hand\n# 2 classes\n" + inserted(B, 9, "# second night"),
    "commented header": lambda B: "# a catalogue\n# " + text(B, sep=" "),
    "units": lambda B: inserted(B, 1, "mm,g,px,[deg],"),
    "descriptions": lambda B: inserted(B, 1, "Its area,Its length,Its width,Its mass,Its kind"),
    "numbered by #": lambda B: text(B, index=True, index_label="#"),
    "ImageJ's summary": lambda B: text(B, index=True) + "Mean,1,2,3,4,\nSD,1,2,3,4,\n",
    "rule of dashes": lambda B: inserted(B, 1, "-- -- -- -- ----", sep=" "),
    "groups above names": lambda B: "Size,,Colour,,\n" + text(B),
    "empty rows": lambda B: "\n\n" + inserted(B, 7, ",,,,\n  ") + "\n,,,,\n" * 50,
    "header again": lambda B: inserted(B, 31, "a,b,c,d,class"),
    "separator at the end": lambda B: text(B).replace("\n", ",\n"),
    "separator after the data only": lambda B: re.sub("(star|galaxy)", r"\1,", text(B)),
    "totals": lambda B: text(B) + "45.1,44.2,3.1,0.2,Total\n",
    "footnote": lambda B: text(B) + "Source: our own plates\n",
    "typographic minus": lambda B: text(B).replace("-", "−"),
    "Fortran": lambda B: text(B, float_format="%.6E").replace("E", "D"),
    "gzip": lambda B: gzip.compress(text(B).encode()),
    "bzip2": lambda B: bz2.compress(text(B).encode()),
    "xz": lambda B: lzma.compress(text(B).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form, B, load, assert_is_B):
    assert_is_B(load(FORMS[form](B)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_the_file_is_decoded(encoding, save):
    rows = "x,y,class\n" + "1.5,2.5,plain\n" * 25_000 + "1.5,2.5,Rosé\n"
    assert frame_of(read_table(save(rows.encode(encoding))))["class"].iloc[-1] == "Rosé"


@pytest.mark.parametrize("label", ["≥5", "−1", "喀笛乖矗", "µ×½"])
def test_signs_in_utf_8_are_not_taken_for_windows_letters(label, B, load):
    table = B.rename(columns={"a": f"size {label}"})
    assert load(table.to_csv(index=False).encode()).features[0] == f"size {label}"


def test_the_spec_overrides_each_guess(B, load, assert_is_B):
    odd = "1:2:3:4:5\n" + inserted(B, 1, "1:1:1:1:1", sep=":", decimal=",").replace("a:b", "а:b")
    keys = {"separator": ":", "decimal": ",", "skip_rows": 1, "header": True, "unit_rows": 1}
    assert_is_B(load(odd.encode("cp1251"), encoding="cp1251", format="delimited", **keys), "аbcd")


def test_each_guess_names_its_key(B, load):
    guesses = " ".join(load("Title\n" + inserted(B, 1, "mm;g;;;", sep=";", decimal=",")).guesses)
    for key in ("format", "separator", "decimal", "header", "skip_rows", "unit_rows", "label", "id"):
        assert f"(data.{key})" in guesses


@pytest.mark.parametrize("label", ["5", "last", "column_5"])
def test_columns_without_a_header_are_numbered(label, B, load, assert_is_B):
    assert_is_B(load(text(B, header=False), label=label), [f"column_{i}" for i in (1, 2, 3, 4)])


def test_columns_can_be_named(B, load, assert_is_B):
    assert_is_B(load("Our plates\n" + text(B, header=False), columns=[*"wxyz", "class"]), "wxyz")
    with pytest.raises(InputError, match=r"5 columns, and data\.columns names 2"):
        load(text(B, header=False), columns=["x", "class"])


@pytest.mark.parametrize("names", [["740", "742", "744", "746"], ["0", "1", "2", "3"], ["905.5", "810", "77", "60"]])
@pytest.mark.parametrize("label", ["kind", ""])
def test_numbers_can_be_the_header(names, label, B, load, assert_is_B):
    assert_is_B(load(B.set_axis([*names, label], axis=1), label="last"), names)


def test_the_name_of_the_label_marks_the_header(B, load):
    assert load(B[["a", "b", "class"]].set_axis(["0", "1", "y"], axis=1), label="y").features == ("0", "1")


def test_a_header_that_lacks_its_last_name_does_not_shift_the_others(B, load):
    B["a"] = (1e6 * B["a"]).abs().astype(int)
    with pytest.raises(InputError, match="row 2 has 5 cells where the table has 4"):
        load(text(B).replace(",class", ""), label="last")


def test_a_first_row_that_happens_to_be_ordered_is_data(B, load):
    B.iloc[0, :4] = [5.1, 3.5, 1.4, 0.2]
    assert len(load(text(B, header=False), label="last").y) == 60


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("gaps", [1, 3, 4])
def test_a_first_row_with_gaps_is_data(header, gaps, B, load):
    B.iloc[0, :gaps] = np.nan
    assert np.isnan(load(text(B, header=header), label="last").X[0]).sum() == gaps


def test_samples_in_columns(B, load, assert_is_B):
    turned = "A title\n" + B[["class", *"abcd"]].T.to_csv(header=False)
    assert_is_B(load(turned, transpose=True))
    with pytest.raises(InputError, match=r"data\.transpose"):
        load(turned)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "987.25", "12,000"], [1234.5, 987.25, 12000]),
        (["1.234,5", "987,25", "12.000"], [1234.5, 987.25, 12000]),
        (["1\xa0234,5", "987,25", "12 000"], [1234.5, 987.25, 12000]),
        (["1'234.5", "+3", ".5"], [1234.5, 3, 0.5]),
        (["50%", "12.5 %", "0%"], [0.5, 0.125, 0]),
        (["TRUE", "FALSE", "true"], [1, 0, 1]),
    ],
)
def test_numbers_as_spreadsheets_show_them(cells, values, save):
    table = read_table(save("x;class\n" + "".join(f"{cell};a\n" for cell in cells)))
    assert list(frame_of(table)["x"]) == values


def test_each_column_may_have_its_own_decimal_mark(save):
    table = read_table(save("x;y\n1,5;2.5\n1,234;1.234\n"))
    assert table.values.tolist() == [[1.5, 2.5], [1.234, 1.234]]


@pytest.mark.parametrize(("mark", "first"), [(",", 1234), (".", 1.234)])
def test_an_ambiguous_number_needs_the_decimal_mark(mark, first, save):
    path = save("x;y\n1.234;5\n987;6\n")
    with pytest.raises(InputError, match=r"'1\.234'.*data\.decimal"):
        read_table(path)
    assert read_table(path, decimal=mark).values[0, 0] == first


def test_one_comma_among_points_is_not_a_thousand(B, load):
    with pytest.raises(InputError, match=r"row 5 \('1,234'\)"):
        load(inserted(B, 4, "1,234\t1\t1\t1\tstar", sep="\t"))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("row", [0, 1, 39, 59])
def test_a_stray_word_is_named_with_row_and_column(header, row, B, load):
    B["b"] = B["b"].astype(object)
    B.loc[row, "b"] = "n.d."
    name = "b" if header else "column_2"
    with pytest.raises(InputError, match=rf"table.csv: column '{name}' has text in row {row + 1 + header} \('n.d.'\)"):
        load(text(B, header=header), label="last")
    assert np.isnan(load(text(B, header=header), label="last", missing="n.d.").X[row, 1])
    assert name not in load(text(B, header=header), label="last", ignore=name).features


def test_a_column_mostly_of_one_word_is_still_numeric(B, load):
    with pytest.raises(InputError, match="column 'b' has text"):
        load(B.assign(b=B["b"].astype(object).where(B.index % 5 == 0, "below limit")))


def test_numbers_with_units_are_not_dropped_in_silence(B, load):
    assert "Not taken for measurements: b" in " ".join(
        note.text for note in load(B.assign(b=B["b"].astype(str) + " mm")).notes
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,3,star", "row 21 has 4 cells"),
        ("1,5,2,3,4,star", "row 21 has 6 cells"),
        ('1,2,3,4,"star', "row 21 opens a quote"),
        ('1,2,3,4,"star\n1,2,3,4,star\n1,2,3,4,star"', "row 21 opens a quote"),
    ],
)
def test_a_broken_row_is_named(line, message, B, load):
    with pytest.raises(InputError, match=message):
        load(inserted(B, 20, line))


@pytest.mark.parametrize("sep", [",", ";", " "])
@pytest.mark.parametrize("at", [0, 2, 4])
def test_a_remark_of_several_lines_may_hold_separators(at, sep, B, load):
    remarked = B.copy()
    remarked.insert(at + 1, "note", "ok")
    remarked.loc[20, "note"] = sep.join(["cracked", "dark", "small", "dry", "old", "bent"]) + "\nremeasured"
    np.testing.assert_array_equal(load(text(remarked, sep=sep)).X, load(text(B)).X)


def test_stray_quotes_are_found_among_words_too(load):
    lines = ["hue,size,class", *(["red,big,a", "tan,wee,b"] * 5), '"red,big,a', "tan,wee,b", 'red",big,a', "tan,wee,b"]
    with pytest.raises(InputError, match=r"row 12 opens a quote .* ends in row 14"):
        load("\n".join(lines))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("g,r,i,class", "r,g,i,class"),
        ("g,r,i,class", "CLASS,I,R,G"),
        ("g,r,i,class", "g,r,z,class"),
        ("400,402,404,406,408,class", "408,406,404,402,400,class"),
        ("id,400,402,404,406,class", "id,401,403,405,407,class"),
    ],
)
def test_a_second_header_with_other_columns_is_refused(first, second, load):
    values = np.random.default_rng(0).normal(size=(20, first.count(","))).round(3)
    rows = [",".join([*map(str, row), "xy"[number % 2]]) for number, row in enumerate(values)]
    with pytest.raises(InputError, match="row 12 is a second header"):
        load("\n".join([first, *rows[:10], second, *rows[10:]]))


@pytest.mark.parametrize(
    "header", ["400,402,404,406,408,class", "id,400,403,405,410,class", "400,402,404,406,408,sort"]
)
def test_a_header_of_wavelengths_may_come_again(header, load):
    values = np.random.default_rng(0).normal(size=(20, 5)).round(3)
    rows = [",".join([*map(str, row), "xy"[number % 2]]) for number, row in enumerate(values)]
    label = header.rpartition(",")[2]
    clean, joined = (load("\n".join([header, *rows[:12], *again, *rows[12:]]), label=label) for again in ([], [header]))
    assert joined.features == clean.features
    np.testing.assert_array_equal(joined.X, clean.X)


def test_answers_that_spell_their_columns_names_are_no_header(load):
    rows = [f"red,green,blue,{number / 7:.3f},{'xy'[number % 2]}" for number in range(20)]
    assert len(load("\n".join(["red,green,blue,mass,class", *rows])).y) == 20


def test_names_with_spaces_above_spaced_columns_are_refused(B, load):
    with pytest.raises(InputError, match="6 names for 5 columns"):
        load(text(B, sep=" ").replace("a b", "major axis b", 1))


def test_ids_keep_every_digit_and_leading_zeros(B, load):
    long = [str(1237648704577142822 + 7 * i) for i in range(60)]
    assert list(load(B.assign(objID=long)).ids) == long
    assert load(B.assign(ID=[f"{i:04}" for i in range(60)])).ids[1] == "0001"
    assert list(load(B.assign(gaia=long)).others["gaia"]) == long


def test_an_id_that_starts_with_a_hash_is_no_comment(B, load):
    B.insert(0, "id", [f"#{i}" for i in range(60)])
    assert load(B).ids == tuple(B["id"])


def test_batches_agree_on_a_column_that_changes_late(save):
    frame = pd.DataFrame({"x": np.arange(60_000) / 7, "note": ["1"] * 59_999 + ["late"]})
    table = read_table(save(frame))
    np.testing.assert_array_equal(table.column("x"), frame["x"])
    assert list(frame_of(table)["note"]) == list(frame["note"])


def test_repeated_names_are_numbered(B, load, assert_is_B):
    assert_is_B(load(text(B).replace("a,b,c", "a,a,a (2)", 1)), ["a", "a (3)", "a (2)", "d"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b,class\n", "no rows"),
        (b"\n \n", "no rows"),
        (b"<!DOCTYPE html><p>Not found", "no table"),
        (bytes(range(256)), "no table"),
        (gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:30], "cannot be read"),
    ],
)
def test_what_is_no_table_is_refused(content, message, load):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        load(content)


def test_a_misspelt_path_or_column_gets_the_nearest_name(B, save, load):
    with pytest.raises(InputError, match=r"Did you mean 'beans\.csv'"):
        load(save(B, "beans.csv").with_name("baens.csv"))
    with pytest.raises(SpecFault, match="Did you mean 'class'") as fault:
        load(B, label="clas")
    assert fault.value.keys == ("data", "label")


@pytest.mark.parametrize("count", ["1 716", "1 716 000"])
def test_spaces_between_thousands_are_no_separator_in_a_table_of_words(load, count):
    rows = [f"s{row};lot{row % 2};dry;clean;red;old;{count[:-1]}{row**2 % 10}\n" for row in range(8)]
    dataset = load("id;class;state;purity;colour;age;count\n" + "".join(rows))
    assert dataset.X[:, 0].tolist() == [int(count[:-1].replace(" ", "") + str(row**2 % 10)) for row in range(8)]


def two_blocks(first, second, names_above=False):
    blocks = {
        "Protein": np.arange(40.0).reshape(20, 2) % 7 + 0.5,
        "Moisture": np.arange(40.0).reshape(20, 2) % 9 + 10.25,
    }
    above, below = ("sample,class", ",") if names_above else (",", "sample,class")
    rows = [",".join(map(str, [f"S{n}", "xy"[n % 2], *blocks[first][n], *blocks[second][n]])) for n in range(20)]
    return "\n".join([f"{above},{first},,{second},", f"{below},NIR,Ref,NIR,Ref", *rows])


@pytest.mark.parametrize("names_above", [False, True])
def test_names_that_repeat_under_headings_are_joined_with_them(names_above, load):
    one, swapped = (
        load(two_blocks(*order, names_above)) for order in (["Protein", "Moisture"], ["Moisture", "Protein"])
    )
    assert one.features == ("Protein NIR", "Protein Ref", "Moisture NIR", "Moisture Ref")
    np.testing.assert_array_equal(swapped.X[:, [swapped.features.index(name) for name in one.features]], one.X)


def test_a_model_that_knows_such_columns_by_one_row_still_finds_them(save):
    needed = ["NIR", "NIR (2)"]
    [rows, *_] = read_rows(save(two_blocks("Protein", "Moisture")), installed(), needed, DataSpec(), {"format": 1})
    assert rows.X[0].tolist() == [0.5, 10.25]


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_a_calibration_above_the_table_is_passed_over(end, B, load):
    block = end.join(
        ["Export 1.2", "Calibration,b,c,d", "Slope,1.0,1.01,0.99", "Bias,0.1,-0.2,0.05", "SEP,0.2,0.1,2.0", ""]
    )
    np.testing.assert_array_equal(load(block + text(B)).X, load(text(B)).X)


@pytest.mark.parametrize("padding", ["", ",,,,"])
def test_a_count_of_the_samples_is_a_footnote(padding, B, load):
    B = B.assign(id=[f"S{n}" for n in range(60)])[["id", B.columns[-1], *B.columns[:-1]]]
    assert load(text(B) + f"Number of samples,60{padding}").classes == load(text(B)).classes


def test_means_below_a_line_that_announces_them_are_no_samples(B, load):
    label = B.columns[-1]
    means = B.groupby(label).mean().round(3).reset_index()
    B.insert(0, "id", [f"S{n}" for n in range(60)])
    dataset = load(text(pd.concat([B, pd.DataFrame({"id": ["Averages"]}), means])))
    assert dataset.ids == tuple(B["id"])
    B.loc[58:, "id"] = ""
    assert len(load(text(B)).y) == 60


def test_units_are_compared_though_the_first_file_has_none(B, save):
    files = [save(text(B), "0.csv")]
    files += [save(inserted(B, 1, f"{unit},mm,mm,mm,"), f"{unit}.csv") for unit in ("mg", "kg")]
    with pytest.raises(InputError, match=r"kg\.csv: column 'a' is in 'kg', where mg\.csv has 'mg'"):
        load_dataset(DataSpec(path=list(map(str, files))), installed())


def test_a_pattern_passes_over_the_lock_file_of_an_open_workbook(B, save, tmp_path):
    save(text(B), "lot.csv"), save(b"\x03Ann \x00 \x00", "~$lot.csv")
    assert len(load_dataset(DataSpec(path=str(tmp_path / "*.csv")), installed()).y) == 60


@pytest.mark.parametrize("between", ["class,a,b", "# tumours", "SD,,", "Max,NA,NA"])
def test_samples_that_are_named_like_statistics_stay(between, load):
    values = np.random.default_rng(0).normal(size=(30, 2)).round(3)
    rows = [f"{name},{a},{b}" for name, (a, b) in zip(["SD", "Max", "Min"] * 10, values, strict=True)]
    X = load("\n".join(["class,a,b", *rows[:3], between, *rows[3:]])).X
    np.testing.assert_array_equal(X[~np.isnan(X).all(axis=1)], values)


@pytest.mark.parametrize("title", ["Date,2024-01-01,Operator,Kim", "Trial 7,,,Page 1"])
def test_a_title_is_no_row_of_headings(title, B, load):
    named = B.assign(id=range(60))[["id", *B.columns]].set_axis(["id", "w", "err", "y", "err", "class"], axis=1)
    assert load(f"{title}\n{text(named)}").features == ("w", "err", "y", "err (2)")


@pytest.mark.parametrize("names_above", [False, True])
def test_joined_files_must_have_the_same_headings(names_above, load):
    first, swapped = (two_blocks(*order, names_above) for order in (["Protein", "Moisture"], ["Moisture", "Protein"]))
    assert load(f"{first}\n{first}", repeats="keep").X.shape == (40, 4)
    with pytest.raises(InputError, match="second header"):
        load(f"{first}\n{swapped}")


@pytest.mark.parametrize("names", ["400,410,420,430", "l,w,t,h"])
def test_the_label_may_be_named_in_the_row_of_the_headings(names, B, load, assert_is_B):
    body = B[["class", *"abcd"]].to_csv(index=False, header=False)
    dataset = load(f"class,Size,,,\n,{names}\n{body}")
    assert_is_B(dataset, names.split(","))
