import numpy as np
import pandas as pd

from selectfw.notes import NoteKind


def openings(dataset, kind):
    return [note.text.split(":")[-2].strip() for note in dataset.notes if note.kind == kind]


def untidy(table):
    """With a gap, a row without a label and a repeated row."""
    table = table.copy()
    table.loc[3, "a"] = np.nan
    table.loc[4, "class"] = ""
    return pd.concat([table, table.iloc[[7]]])


def test_gaps_and_repeats_are_housekeeping_and_a_missing_label_is_a_caution(B, load):
    dataset = load(untidy(B))
    assert openings(dataset, NoteKind.CAUTION) == ["Rows without a label"]
    assert openings(dataset, NoteKind.HOUSEKEEPING) == [
        "Missing values, filled with the median of the training rows, unless a row's other values foretell them well",
        "Rows that repeat another",
    ]


def test_the_notes_of_test_data_keep_their_kinds(B, load, save):
    later = untidy(B.assign(b=B["b"] + 0.5))
    dataset = load(B, test=str(save(later, "later.csv")))
    assert all(note.text.startswith("Test data: ") for note in dataset.notes)
    assert openings(dataset, NoteKind.CAUTION) == ["Rows without a label, which are not scored"]
    assert openings(dataset, NoteKind.HOUSEKEEPING) == ["Missing values, treated as selectfw predict does"]


def test_gaps_that_go_with_the_class_are_a_caution(B, load):
    B.loc[:19, "c"] = np.nan
    (note,) = load(B).notes
    assert "go with the class" in note.text
    assert note.kind == NoteKind.CAUTION
