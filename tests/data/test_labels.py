"""Classes, groups, repeats, and rows from several files."""

import numpy as np
import pandas as pd
import pytest

from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec

ROWS = np.arange(60)


def said(dataset):
    return " ".join(note.text for note in dataset.notes)


def counted(dataset):
    return int((dataset.original == np.arange(len(dataset.y))).sum())


def test_an_unclear_label_is_asked_for_with_the_likely_columns(B, load):
    with pytest.raises(SpecFault, match=r"Likely: 'kind' \(2 values\)\."):
        load(B.rename(columns={"class": "kind"}))
    with pytest.raises(SpecFault, match=r"'class' \(2 values\), 'variety' \(3 values\)"):
        load(B.assign(variety=ROWS % 3))


def test_spellings_of_a_label_are_one_class(B, load, assert_is_B):
    messy = B.copy()
    messy.loc[[31, 32, 33], "class"] = ["Star", "star ", "STAR"]
    assert_is_B(load(messy))
    assert "'STAR', 'Star', 'star' are one class" in said(load(messy))
    assert load(messy, merge_labels=False).classes == ("STAR", "Star", "galaxy", "star")


def test_1_and_1_point_0_are_one_class(B, load):
    dataset = load(B.assign(**{"class": ["1", "1.0", "2.0"] * 20}))
    assert dataset.classes == ("1", "2")
    assert "'1', '1.0' are one class" in said(dataset)


@pytest.mark.parametrize("name", ["NA", "None", "no", "null", "True"])
def test_a_word_for_nothing_can_be_a_class(name, B, load):
    assert name in load(B.replace("star", name)).classes


def test_na_among_numbered_classes_is_no_label(B, load):
    assert load(B.assign(**{"class": ["1", "2", "NA"] * 20})).y[:3].tolist() == [0, 1, -1]


def test_rows_without_a_label_stay_and_are_counted(B, load):
    B.loc[[0, 20, 59], "class"] = ["", "unknown", ""]
    dataset = load(B, unlabelled="Unknown")
    assert np.flatnonzero(dataset.y < 0).tolist() == [0, 20, 59]
    assert "Rows without a label: 3." in said(dataset)


def test_a_slip_in_unlabelled_is_named(B, load):
    B.loc[:9, "class"] = "blended"
    assert "No row has the label 'blendet' of data.unlabelled, so 'blended'" in said(load(B, unlabelled="blendet"))
    assert "No row has" not in said(load(B, unlabelled=["Blended", "-1"]))


def test_a_missing_number_does_not_take_a_class_with_it(B, load):
    assert load(B.assign(**{"class": ROWS % 3}), missing=0).classes == ("0", "1", "2")


def test_tiny_classes_are_named(B, load):
    B.loc[[0, 1, 59], "class"] = ["quasar", "quasar", "comet"]
    assert "'comet' (1 row), 'quasar' (2 rows)" in said(load(B))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["star"] * 600, "one class only, 'star'"),
        ([""] * 600, "is empty in every row"),
        (np.linspace(0, 1, 600), "is continuous"),
        ([f"obj{i}" for i in range(600)], "600 values in 600 rows"),
        (np.arange(600) % 201, "201 classes, past the limit of 200"),
    ],
)
def test_labels_that_are_no_classes_are_refused(labels, message, B, load):
    with pytest.raises(InputError, match=message):
        load(pd.concat([B] * 10).assign(**{"class": labels}), label="class")


def test_groups_follow_their_values(B, load):
    B["scan"] = ["A", "A ", "a", "10"] * 15
    groups = load(B, group="scan").groups
    assert groups[0] == groups[1]
    assert len(set(groups)) == 3
    B.loc[8, "scan"] = ""
    with pytest.raises(InputError, match="'scan' has no group in row 10"):
        load(B, group="scan")


def test_ids_are_a_column_with_unique_values_or_else_row_numbers(B, load):
    assert load(B.assign(id=ROWS // 2)).ids[:3] == ("1", "2", "3")
    assert load(B.assign(id=ROWS + 500)).ids[0] == "500"
    assert load(B.assign(id=ROWS + 500), id="row").ids[0] == "1"
    assert load(B.assign(tag=ROWS + 500), id="tag").ids[0] == "500"


def test_doubled_rows_count_once_despite_their_ids(B, load):
    doubled = pd.concat([B, B]).assign(id=np.arange(120))
    dataset = load(doubled)
    assert dataset.original.tolist() == [*ROWS, *ROWS]
    assert "Rows that repeat another: 60. They count once" in said(dataset)
    assert counted(load(doubled, repeats="keep")) == 120


def test_one_repeat_of_precise_measurements_counts_once(B, load):
    assert counted(load(pd.concat([B, B[:1]]))) == 60


@pytest.mark.parametrize("decimals", [1, 2])
def test_doubled_coarse_rows_count_once(decimals, B, load):
    assert counted(load(pd.concat([B, B]).round(decimals))) == 60


def test_equal_rows_of_different_classes_both_count(B, load):
    assert counted(load(pd.concat([B, B[:5].assign(**{"class": "star"})]))) == 65


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("columns", "spread"), [(2, 1), (4, 1), (8, 0.3)], ids=["few", "independent", "correlated"])
def test_repeats_of_coarse_measurements_all_count(columns, spread, seed):
    random = np.random.default_rng(seed)
    X = (random.normal(size=(300, 1)) * (1 - spread) + spread * random.normal(size=(300, columns))).round()
    frame = pd.DataFrame(X).assign(label=np.arange(300) % 2)
    dataset = load_dataset(DataSpec(), installed(), frame=frame)
    assert counted(dataset) == 300
    assert "Chance explains that" in said(dataset)
    assert counted(load_dataset(DataSpec(repeats="once"), installed(), frame=frame)) == len(frame.drop_duplicates())


def test_rows_with_nothing_measured_are_no_repeats(B, load):
    B.loc[[5, 6, 7], list("abcd")] = np.nan
    assert counted(load(B)) == 60


def test_files_are_stacked_by_column_name(B, save, assert_is_B):
    paths = [save(B[:20], "one.csv"), save(B[20:].iloc[:, ::-1].rename(columns=str.upper).to_parquet(), "two.pq")]
    assert_is_B(load_dataset(DataSpec(path=[str(path) for path in paths]), installed()))


def test_stacked_files_can_be_the_classes(B, save, load, assert_is_B):
    for name, rows in B.groupby("class"):
        path = save(rows.drop(columns="class"), f"{name}.csv")
    assert_is_B(load(path.with_name("*.csv"), label="file"))
    save(B[["a", "b"]], "quasar.csv")
    with pytest.raises(InputError, match=r"quasar\.csv lacks 'c', 'd'"):
        load(path.with_name("*.csv"), label="file")


@pytest.fixture
def apart(B):
    """The measurements and the labels of B, with ids that a float could not tell apart."""
    B = B.assign(objid=1237648704577142822 + ROWS)
    return B.drop(columns="class"), B[["objid", "class"]][::-1]


def test_labels_are_joined_on_an_id(apart, save, load, assert_is_B):
    rows, labels = apart
    assert_is_B(load(rows, labels={"path": str(save(labels, "labels.csv"))}))
    other = save(labels[:50].set_axis(["source", "kind"], axis=1).assign(night=ROWS[:50] // 9), "labels.csv")
    dataset = load(rows, id="objid", label="kind", group="night", labels={"path": str(other), "on": "source"})
    assert (dataset.y < 0).tolist() == [True] * 10 + [False] * 50
    assert len(set(dataset.groups[10:])) == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda labels: pd.concat([labels, labels[:1].assign(**{"class": "x"})]), "repeats an id in row 62"),
        (lambda labels: labels.assign(objid=ROWS), "No 'objid' of table.csv"),
        (lambda labels: labels.assign(objid="1.23765E+18"), "rounded id"),
    ],
)
def test_a_join_that_would_mislabel_is_refused(change, message, apart, save, load):
    with pytest.raises(InputError, match=message):
        load(apart[0], labels={"path": str(save(change(apart[1]), "labels.csv"))})


def test_doubled_rows_of_one_precise_column_count_once(B, load):
    assert counted(load(pd.concat([B, B])[["a", "class"]])) == 60


@pytest.mark.parametrize("missing", ["NA", "?", "nan", "null", "-99"])
@pytest.mark.parametrize("form", ["{}", "S{}"])
def test_rows_without_an_id_get_no_label(B, save, load, missing, form):
    named = B.assign(id=[missing if row % 6 == 0 else form.format(row) for row in ROWS])
    labels = save(named[["id", "class"]], "labels.csv")
    assert (load(named.drop(columns="class"), labels={"path": str(labels)}).y < 0).tolist() == list(ROWS % 6 == 0)


def test_na_is_an_id_among_other_words(B, save, load):
    rows = B.drop(columns="class").assign(region=np.repeat(["EU", "NA"], 30))
    labels = save("region,class\nEU,galaxy\nNA,star\n", "labels.csv")
    assert load(rows, labels={"path": str(labels)}).y.tolist() == [0] * 30 + [1] * 30


def test_stacked_files_with_replicates_may_number_their_objects_anew_too(B, save, load):
    labels, rng = {"path": str(save(B[["class"]].assign(id=ROWS), "labels.csv"))}, np.random.default_rng(1)
    for night in "12":
        values = rng.normal(size=(60, 4)).repeat(2, axis=0) + rng.normal(size=(120, 4)) / 5
        path = save(pd.DataFrame(values, columns=list("abcd")).assign(id=ROWS.repeat(2)), f"night{night}.csv")
    with pytest.raises(InputError, match=r"night1\.csv and night2\.csv both have"):
        load(path.with_name("night*.csv"), labels=labels)


def test_stacked_files_share_labels_only_if_they_share_objects(B, save, load):
    first = B.drop(columns="class").assign(id=ROWS)
    noise = np.random.default_rng(1).normal(size=(60, 4))
    labels = {"path": str(save(B[["class"]].assign(id=ROWS), "labels.csv"))}
    nights = save(first, "night1.csv").with_name("night*.csv")
    save(pd.DataFrame(first[list("abcd")] + noise / 3).assign(id=ROWS), "night2.csv")
    assert load(nights, labels=labels).group == "id"
    save(pd.DataFrame(noise, columns=list("abcd")).assign(id=ROWS), "night2.csv")
    with pytest.raises(InputError, match=r"night1\.csv and night2\.csv both have the 'id' '0'"):
        load(nights, labels=labels)
    assert (load(nights, labels=labels, group="id").y >= 0).all()


@pytest.fixture
def later(B):
    """Other objects than those of B, with the same numbers and the other class."""
    values = np.random.default_rng(1).normal(size=(60, 4))
    return pd.DataFrame(values, columns=list("abcd")).assign(id=ROWS, **{"class": B["class"].to_numpy()[::-1]})


@pytest.mark.parametrize("first_id", [0, 1000])
def test_a_test_table_may_have_its_own_labels(B, later, save, load, first_id):
    labels = {"path": str(save(B[["class"]].assign(id=ROWS), "labels.csv"))}
    path = save(later.assign(id=ROWS + first_id), "later.csv")
    test = load(B.drop(columns="class").assign(id=ROWS), labels=labels, test=str(path)).test
    assert test.y.tolist() == [1] * 30 + [0] * 30
    assert test.scored.all()


def test_a_column_that_training_has_beside_its_labels_is_no_label_of_the_test_table(B, later, save, load):
    truth = pd.DataFrame({"id": np.arange(120), "class": [*B["class"], *B["class"]]})
    path = save(later.assign(id=ROWS + 60), "later.csv")
    test = load(B.assign(id=ROWS), labels={"path": str(save(truth, "labels.csv"))}, test=str(path)).test
    assert test.y.tolist() == [0] * 30 + [1] * 30


def test_test_rows_are_not_scored_on_the_labels_of_training_rows(B, later, save, load):
    truth = pd.DataFrame({"id": np.arange(70), "class": [*B["class"], *["star"] * 10]})
    path = save(later.drop(columns="class").assign(id=ROWS + 10), "later.csv")
    training = B.drop(columns="class").assign(id=ROWS)
    dataset = load(training, labels={"path": str(save(truth, "labels.csv"))}, test=str(path))
    assert dataset.test.scored.tolist() == [False] * 50 + [True] * 10
    assert "training row's id in data.labels: 50" in said(dataset)


@pytest.mark.parametrize(("dropped", "kept"), [("1.10", "1.1"), ("01", "1"), ("Co", "CO"), ("1E2", "100")])
def test_an_unlabelled_class_does_not_take_a_like_one_with_it(B, load, save, dropped, kept):
    table = B.assign(**{"class": np.tile([dropped, kept, "7"], 20)})
    later = save(table[ROWS % 3 > 0].assign(a=0.5), "later.csv")
    dataset = load(table, unlabelled=[dropped], test=str(later))
    assert (dataset.y < 0).tolist() == list(ROWS % 3 == 0)
    assert kept in dataset.classes
    assert (dataset.test.y >= 0).all()


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["2.8", "2.9", "2.10"], {"2.8", "2.9", "2.10"}),
        (["1.1", "3.20", "4.0"], {"1.1", "3.20", "4"}),
        (["0.25", "0.50", "1.00"], {"0.25", "0.5", "1"}),
    ],
)
def test_a_code_keeps_its_last_zero_but_a_padded_number_does_not(B, load, written, classes):
    assert set(load(B.assign(**{"class": np.tile(written, 20)})).classes) == classes


def test_a_gap_in_a_category_counts_once(B, load):
    colour = np.where(ROWS % 20 == 0, "", np.tile(list("pqrst"), 12))
    assert "them well: 3 (2 in 'galaxy', 1 in 'star'), in the columns colour." in said(
        load(B.assign(colour=colour), features=["*", "colour"])
    )


@pytest.mark.parametrize("word", ["unknown", "TBD", "n.d.", "Pending"])
def test_a_label_that_may_mean_none_is_named(word, B, load):
    dataset = load(B.assign(**{"class": B["class"].astype(str).mask(B.index % 6 == 0, word)}))
    assert f"'{word}' is taken for a class" in " ".join(note.text for note in dataset.notes)
