"""Every row that is read is used, or left out for a reason."""

import numpy as np
import pandas as pd
import pytest

from selectfw.errors import InputError

ROWS = np.arange(60)


def left_out(dataset):
    account = dataset.account
    assert account.read == account.used + sum(kind.count for kind in account.left_out)
    return {str(kind.reason): list(map(int, kind.rows)) for kind in account.left_out}


def test_each_row_is_used_or_listed_by_its_line(B, load):
    B.loc[2, "class"] = ""
    header, *rows = B.to_csv(index=False).splitlines()
    lines = [header, *rows[:5], "# second night", ",,,,", header, "", *rows[5:], rows[0], "Source: our plates", ",,,,"]
    dataset = load("\n".join(lines))
    assert (dataset.account.read, dataset.account.used) == (66, 59)
    assert left_out(dataset) == {
        "no label": [4],
        "a comment": [7],
        "empty": [8, 68],
        "the header again": [9],
        "a repeat of another row": [66],
        "a footnote": [67],
    }


def test_rows_are_accounted_for_across_batches(load):
    rows = [f"{row % 977}.5,{row}.25,{'xy'[row % 2]}" for row in range(40_000)]
    rows[30_000] = "# a remark"
    dataset = load("\n".join(["a,b,class", *rows, ",,"]))
    assert left_out(dataset) == {"a comment": [30_002], "empty": [40_002]}


@pytest.mark.parametrize("ids", [[f"K{row}" if row < 25 else f"# {row}" for row in ROWS], [f"# {row}" for row in ROWS]])
def test_full_rows_whose_ids_start_with_a_hash_and_a_space_are_samples(ids, B, load, assert_is_B):
    B.insert(0, "id", ids)
    assert_is_B(load(B))
    assert load(B).ids == tuple(ids)


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_row_that_was_commented_out_is_a_comment(with_ids, B, load):
    if with_ids:
        B.insert(0, "id", [f"K{row}" for row in ROWS])
    lines = B.to_csv(index=False).splitlines()
    lines[9] = "# " + lines[9]
    assert left_out(load("\n".join(lines))) == {"a comment": [10]}


def summaries(rows, words, decimals):
    figures = rows[list("abcd")].agg(["mean", "std", "count"][: len(words)]).round(decimals)
    return figures.assign(id=words, **{"class": rows["class"].iloc[0]})


@pytest.mark.parametrize("where", ["below", "above", "at the end"])
@pytest.mark.parametrize("words", [["Mean", "SD"], ["Mittelwert", "Streuung", "Anzahl"], ["Average"]])
def test_each_class_s_summary_rows_are_dropped_with_a_note(words, where, B, load, assert_is_B):
    one, two = (rows for _, rows in B.assign(id=[f"K{row}" for row in ROWS]).groupby("class"))
    of_one, of_two = (summaries(rows, words, 2) for rows in (one, two))
    parts = {"below": [one, of_one, two, of_two], "above": [of_one, one, of_two, two]}.get(
        where, [one, two, of_one, of_two]
    )
    dataset = load(pd.concat(parts))
    assert_is_B(dataset)
    assert len(left_out(dataset)["a summary of other rows"]) == 2 * len(words)
    assert "a summary of other rows" in " ".join(note.text for note in dataset.notes)


def test_summary_rows_marked_in_the_label_are_dropped(B, load, assert_is_B):
    parts = [[rows, summaries(rows, ["x"], 3).assign(**{"class": f"{name} mean"})] for name, rows in B.groupby("class")]
    assert_is_B(load(pd.concat(part for pair in parts for part in pair).drop(columns="id")))


def test_a_sample_called_max_and_a_class_called_sd_stay(B, load):
    table = B.assign(id=[*(f"K{row}" for row in ROWS[:-1]), "Max"]).replace("star", "SD")
    assert (load(table).account.used, load(table).classes) == (60, ("SD", "galaxy"))


@pytest.mark.parametrize("first", ["n.d.", "lost"])
def test_a_first_sample_with_words_for_values_is_no_row_of_units(first, B, load):
    B.insert(0, "id", [f"K{row}" for row in ROWS])
    header, *rows = B.to_csv(index=False).splitlines()
    text = "\n".join([header, f"K99,{first},{first},{first},{first},", *rows])
    with pytest.raises(InputError, match="has text in row 2"):
        load(text)
    assert load(text, missing=first).ids[0] == "K99"


@pytest.mark.parametrize("signed", [ROWS % 2 == 0, ROWS >= 57])
@pytest.mark.parametrize("bare", [1, 0.01], ids=["points", "fractions"])
def test_a_column_with_some_percent_signs_gets_one_scale(bare, signed, B, load):
    points = (12 + B["c"]).round(1)
    cells = np.where(signed, points.astype(str) + "%", (points * bare).astype(str))
    np.testing.assert_allclose(load(B.assign(e=cells)).X[:, 4], points / 100)


def test_percent_signs_on_no_common_scale_are_refused_with_a_row_of_each(B, load):
    with pytest.raises(InputError, match=r"row 2 \('12%'\)\. In row 3 it has none \('900'\)"):
        load(B.assign(e=["12%", "900", "13%", "950"] * 15))


@pytest.mark.parametrize("written", ["{:e}", "{:.2E}", "{:g}", "{:.3e} nm"])
def test_bands_have_plain_names_however_they_were_written(written, load):
    table = pd.DataFrame(np.random.default_rng(0).random((20, 8)), columns=range(960, 1040, 10))
    names = load(table.rename(columns=written.format).assign(label=["x", "y"] * 10)).features
    assert [name.removesuffix(" nm") for name in names] == list(map(str, table.columns))


@pytest.mark.parametrize("written", ["{}", "band_{:05}"])
def test_a_band_under_a_blank_header_is_named_by_its_neighbours(written, load):
    names = [written.format(band) for band in range(900, 916, 2)]
    table = pd.DataFrame(np.random.default_rng(0).random((20, 9)), columns=[*names[:3], "", *names[4:], ""])
    dataset = load(table.assign(label=["x", "y"] * 10))
    assert dataset.features == (*names, "column_9")
    assert f"taken for the band '{names[3]}'" in " ".join(note.text for note in dataset.notes)
    assert "no part of a spectrum: column_9" in " ".join(note.text for note in dataset.notes)
