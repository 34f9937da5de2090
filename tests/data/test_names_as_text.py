"""Ids, groups, levels and labels are compared as written, but for clear slips."""

import numpy as np
import pandas as pd
import pytest

from selectfw.errors import InputError

ROWS = np.arange(60)
DOTTED = [f"{row // 12 + 1}.{row % 12 + 1}" for row in ROWS]
PADDED = [str(row // 3 + 1).zfill(row % 3 + 2) for row in ROWS]
CASED = [f"{'pP'[row % 2]}{row // 2}" for row in ROWS]


@pytest.mark.parametrize("column", ["id", "tag"])
@pytest.mark.parametrize("ids", [DOTTED, PADDED, CASED])
def test_labels_are_joined_on_ids_as_written(ids, column, B, load, save):
    table = B.assign(**{column: ids, "class": ["x", "y"] * 30})
    labels = save(table[[column, "class"]][1:][::-1], "labels.csv")
    dataset = load(table.drop(columns="class"), labels={"path": str(labels)})
    assert dataset.y.tolist() == [-1, *(ROWS[1:] % 2)]
    assert dataset.features == (*"abcd",)


def test_ids_that_a_program_wrote_as_floats_still_join(B, load, save, assert_is_B):
    labels = save(B[["class"]].assign(id=ROWS * 1.0), "labels.csv")
    assert_is_B(load(B.drop(columns="class").assign(id=ROWS), labels={"path": str(labels)}))


def test_ids_that_lost_their_zeros_are_named_as_the_cause(B, load, save):
    labels = save(B[["class"]].assign(id=ROWS), "labels.csv")
    with pytest.raises(InputError, match="'000' is not '0'"):
        load(B.drop(columns="class").assign(id=[f"{row:03}" for row in ROWS]), labels={"path": str(labels)})


@pytest.mark.parametrize("names", [DOTTED, PADDED, CASED])
def test_groups_are_as_written(names, B, load):
    assert len(set(load(B.assign(g=np.repeat(names[:30], 2)), group="g").groups)) == 30


@pytest.mark.parametrize(
    "classes",
    [
        ["AA", "Aa", "aa"],
        ["RRYY", "RrYy", "rryy"],
        ["A/A", "A/a", "a/a"],
        ["WxWx", "Wxwx", "wxwx"],
        ["Rht1/Rht1", "Rht1/rht1", "rht1/rht1"],
        ["A", "a", "b"],
        ["CO", "Co", "Ni"],
        ["1.1", "1.10", "1.2"],
        ["+", "++", "-"],
        ["-", "1+", "2+"],
        ["-", "infected"],
    ],
)
def test_classes_that_look_alike_stay_apart(classes, B, load):
    dataset = load(B.assign(**{"class": np.resize(classes, 60)}))
    assert [dataset.classes[k] for k in dataset.y] == list(np.resize(classes, 60))


def test_a_rare_genotype_is_no_slip(B, load):
    assert load(B.assign(**{"class": ["aa"] * 2 + ["AA"] * 28 + ["BB"] * 30})).classes == ("AA", "BB", "aa")


@pytest.mark.parametrize(
    "labels",
    [["Star", "STAR", "qso", "QSO"] * 15, ["Yes", "yes", "No", "no"] * 15, ["m"] + ["M"] * 29 + ["F"] * 30],
)
def test_clear_slips_merge(labels, B, load):
    dataset = load(B.assign(**{"class": labels}))
    assert [dataset.classes[k].lower() for k in dataset.y] == [label.lower() for label in labels]
    assert len(dataset.classes) == 2


def test_a_dash_among_named_classes_is_no_label(B, load):
    assert load(B.assign(**{"class": ["rye", "oat", "-"] * 20})).y[:3].tolist() == [1, 0, -1]


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["1.1", "1.10", "1.2"], ["+", "++", "-"]])
def test_levels_are_as_written(levels, B, load):
    dataset = load(B.assign(geno=[*levels * 19, "", "NA", levels[0]]), categorical="gen*")
    assert dataset.blocks["geno"] == tuple(f"geno={level}" for level in levels[1:])
    np.testing.assert_array_equal(dataset.X[[0, 1, 2, 58], 4:], [[0, 0], [1, 0], [0, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("rows", [300, 4200])
@pytest.mark.parametrize("values", [np.linspace(0.05, 0.95, 42).round(3), np.arange(1, 15) / 20])
def test_a_label_of_many_decimal_numbers_is_continuous_unless_declared(values, rows, load):
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(size=rows), "class": np.resize(values, rows)})
    with pytest.raises(InputError, match=r"is continuous.*data\.categorical"):
        load(table)
    assert len(load(table, categorical="class").classes) == len(values)


def test_percentages_are_a_continuous_label(B, load):
    with pytest.raises(InputError, match="is continuous"):
        load(B.assign(**{"class": [f"{10 + row % 20 / 10:.1f}%" for row in range(60)]}))


@pytest.mark.parametrize(("marked", "used"), [(3, 57), (59, 60), (60, 60)])
def test_a_few_rows_whose_ids_have_a_sign_in_front_are_commented_out(marked, used, B, load):
    ids = [f"{'#' * (60 - row <= marked)}S-{row:03}" for row in range(60)]
    assert load(B.assign(id=ids)[["id", *B]]).account.used == used
