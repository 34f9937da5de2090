"""Tables for `predict` and `data.test`."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from selectfw.data.cleaning.new_rows import read_rows
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.data import DataSpec


@pytest.fixture
def trained(save):
    """Trains on some content, and gives the Dataset and a function that reads new content as (ids, X)."""

    def train(content, **keys):
        data = DataSpec(path=str(save(content, "train.csv")), **keys)
        dataset = load_dataset(data, installed())
        recipe = json.loads(json.dumps(dataset.recipe.model_dump(mode="json"), allow_nan=False))

        def read(new, features=dataset.features):
            parts = list(read_rows(save(new, "new.csv"), installed(), features, data, recipe))
            return [name for part in parts for name in part.ids], np.vstack([part.X for part in parts])

        return dataset, read

    return train


def test_columns_are_matched_by_name(B, trained):
    dataset, read = trained(B)
    ids, X = read(B[list("dcba")].rename(columns=str.upper).assign(extra="text"))
    np.testing.assert_array_equal(X, dataset.X)
    assert ids == list(dataset.ids)
    np.testing.assert_array_equal(read(B[["c"]], ["c"])[1], dataset.X[:, 2:3])


def test_a_missing_column_is_named(B, trained):
    with pytest.raises(InputError, match=r"new\.csv has no column 'c'"):
        trained(B)[1](B.drop(columns="c"))


def test_one_row_is_enough(B, trained):
    np.testing.assert_array_equal(trained(B)[1](B[:1])[1], B.iloc[:1, :4])


@pytest.mark.parametrize("rows", [1, 2, 60])
def test_wavelengths_head_a_table_without_labels(rows, B, trained):
    B.columns = ["740.5", "741.5", "743", "750", "class"]
    np.testing.assert_array_equal(trained(B)[1](B.iloc[:rows, :4])[1], B.iloc[:rows, :4])


def test_the_new_file_may_have_another_form_or_the_same_odd_one(B, trained):
    odd = "Title\n" + B.to_csv(index=False, sep=":", decimal=",")
    dataset, read = trained(odd, separator=":", decimal=",", skip_rows=1)
    for new in (odd, B, B.to_parquet()):
        np.testing.assert_array_equal(read(new)[1], dataset.X)


@pytest.mark.parametrize("keys", [{}, {"columns": ["kind", *"wxyz"]}])
def test_files_without_a_header_with_or_without_the_label(keys, B, trained):
    bare = B[["class", *"abcd"]]
    dataset, read = trained(bare.to_csv(index=False, header=False), label="first", **keys)
    for new in (bare, bare.drop(columns="class")):
        np.testing.assert_array_equal(read(new.to_csv(index=False, header=False))[1], dataset.X)
    with pytest.raises(InputError, match="3 columns where training had 5"):
        read(B[list("abc")].to_csv(index=False, header=False))


def test_renamed_columns_answer_to_either_name(B, trained):
    dataset, read = trained(B, columns=[*"wxyz", "class"])
    for new in (B[list("badc")], B[list("abcd")].set_axis(list("wxyz"), axis=1)):
        np.testing.assert_array_equal(read(new)[1], dataset.X)


def test_sentinels_are_judged_by_the_training_rows(B, trained):
    _, read = trained(B.assign(d=80 + 10 * B["d"]), missing=["lost", 7])
    _, X = read("a,b,c,d\n-9999,99,lost,99\n7,1.5,,-9999\n")
    np.testing.assert_array_equal(X, [[np.nan, np.nan, np.nan, 99], [np.nan, 1.5, np.nan, np.nan]])


def test_categories_have_the_levels_of_training(B, trained):
    _, read = trained(B.assign(colour=["red", "red", "None", "blue"] * 15), features=["a", "colour"])
    _, X = read("colour,a\nBLUE,1\nNone,2\ngreen,3\nred,4\n")
    np.testing.assert_array_equal(X[:, 1:], [[0, 1], [1, 0], [np.nan, np.nan], [0, 0]])


def test_ids_come_from_the_column_of_training(B, trained):
    _, read = trained(B.assign(tag=np.arange(60)), id="tag")
    assert read(B[:2].assign(tag=["007", "x"]))[0] == ["007", "x"]


def test_a_stray_word_matters_only_in_a_feature(B, trained):
    _, read = trained(B)
    new = "a,b,c,d\n1,2,3,4\n1,lost,3,4\n"
    assert read(new, ["a"])[1].shape == (2, 1)
    with pytest.raises(InputError, match="column 'b' has text in row 3"):
        read(new)


def test_a_long_file_is_streamed(save, monkeypatch):
    monkeypatch.setattr("selectfw_plugins.readers.text.PASSAGE", 2**15)
    monkeypatch.setattr("selectfw.data.reading.batches.BATCH", 10_000)
    peaks = []
    for count in (15_000, 45_000):
        path = save("a,b,c,d\n" + "1.5,2.5,3.5,4.5\n" * count)
        tracemalloc.start()
        last = [part.ids[-1] for part in read_rows(path, installed(), ["a"], DataSpec())][-1]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert last == str(count)
    assert peaks[1] < 1.3 * peaks[0]


def test_test_rows_have_the_features_and_classes_of_training(B, save, load):
    later = B[45:].iloc[:, ::-1].replace("star", "STAR")
    later.loc[45, ["a", "class"]] = [-9999, ""]
    dataset = load(B[:45], test=str(save(later, "later.csv")))
    assert dataset.test.y.tolist() == [-1] + [1] * 14
    np.testing.assert_array_equal(dataset.test.X, later[list("abcd")].replace(-9999, np.nan))


def test_test_rows_seen_in_training_are_counted(B, save, load):
    dataset = load(B[:45], test=str(save(B[40:], "later.csv")))
    assert "Rows equal to a training row: 5 of 20" in " ".join(note.text for note in dataset.notes)


def test_no_other_sheet_stands_in_for_a_test_sheet_that_lacks_a_feature(B, load, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "both.xlsx") as book:
        B[::2].to_excel(book, sheet_name="first", index=False)
        B[1::2].drop(columns="c").to_excel(book, sheet_name="later", index=False)
    with pytest.raises(InputError, match="has no column 'c'"):
        load(path, test=str(path), test_sheet="later")


def test_a_test_class_unknown_to_training_is_refused(B, save, load):
    with pytest.raises(InputError, match=r"class that training lacks in row 32 \('stars'\). Did you mean 'star'"):
        load(B, test=str(save(B.replace("star", "stars"), "later.csv")))


def test_a_dataframe_gives_rows(B):
    (rows,) = read_rows(pd.DataFrame(B), installed(), ["b"], DataSpec())
    np.testing.assert_array_equal(rows.X, B[["b"]])


def sized(B, scale):
    return B.assign(**{name: (scale * (6 + B[name])).round(3 if scale < 100 else 0) for name in "abcd"})


@pytest.mark.parametrize("new_form", [{}, {"sep": ";"}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("decimal", ".,")
def test_three_decimals_are_read_as_in_training(decimal, new_form, B, trained):
    B = sized(B, 1)
    dataset, read = trained(B.to_csv(index=False, sep=";", decimal=decimal, float_format="%.3f"), decimal=decimal)
    np.testing.assert_array_equal(read(B.to_csv(index=False, float_format="%.3f", **new_form))[1], dataset.X)


@pytest.mark.parametrize("mark", ".,")
def test_thousands_are_read_as_in_training(mark, B, trained):
    _, read = trained(sized(B, 1000))
    np.testing.assert_array_equal(read(f"id;a\nK0;5{mark}425\nK1;7{mark}096\n", ["a"])[1], [[5425], [7096]])


def test_numbers_that_agree_with_training_in_neither_reading_are_refused(B, trained):
    with pytest.raises(InputError, match=r"'5\.425' in column 'a' may have three decimals"):
        trained(sized(B, 25))[1]("id;a\nK0;5.425\n", ["a"])


@pytest.mark.parametrize("training", ["{:.1f}%", "{:.1f}"])
@pytest.mark.parametrize("new", ["{:.1f}%", "{:.1f}"])
def test_percentages_are_read_on_the_scale_of_training(training, new, B, trained):
    dataset, read = trained(B.assign(a=(12 + B["a"]).map(training.format)))
    np.testing.assert_allclose(read(B.assign(a=(12 + B["a"]).map(new.format)))[1], dataset.X)


def with_units(B, units):
    header, *rows = B.to_csv(index=False).splitlines()
    return "\n".join([header, units, *rows])


@pytest.mark.parametrize(
    ("units", "message"), [("mm,g,%,px,", "'b' is in 'g'.*'mg'"), ("[cm],[mg],,,", r"'a' is in '\[cm")]
)
def test_other_units_than_in_training_are_refused(units, message, B, trained):
    dataset, read = trained(with_units(B, "mm,mg,%,px,"))
    with pytest.raises(InputError, match=message):
        read(with_units(B, units))
    for same in (B, with_units(B, "[mm],(MG),,px,")):
        np.testing.assert_array_equal(read(same)[1], dataset.X)


@pytest.mark.parametrize(
    ("new", "ids"),
    [
        ("id,a,b\nA,n.d.,n.d.\nB,1,2\nC,,\nE,3,4\nF,,\nG,,\n", list("ABCEFG")),
        ("a;b;id\nlost;;K1\n1;2;K2\nNA;NA;K3\n3;4;K4\n;;K5\nlost;lost;K6\n", [f"K{row}" for row in range(1, 7)]),
        ("a,b\nn.d.,n.d.\n1,2\n,\n\n3,4\n,\nNA,NA\n", list("123456")),
    ],
)
def test_every_row_comes_out_and_those_without_values_are_empty(new, ids, B, trained):
    found, X = trained(B)[1](new, ["a", "b"])
    assert found == ids
    assert np.isnan(X).all(axis=1).tolist() == [True, False, True, False, True, True]


def test_a_summary_row_comes_out_empty(B, trained):
    new = B.assign(id=[f"K{row}" for row in range(60)])
    new.loc[60] = [*B[list("abcd")].mean().round(3), "", "Mean"]
    ids, X = trained(B)[1](new)
    assert (ids[-1], np.isnan(X).all(axis=1).tolist()) == ("Mean", [False] * 60 + [True])


def test_a_vector_of_one_element_answers_to_either_name(B, trained):
    np.testing.assert_array_equal(trained(B.rename(columns={"a": "a[0]"}))[1](B, ["a[0]"])[1], B[["a"]])


@pytest.mark.parametrize("form", ["fits", "votable", "ascii.ecsv"])
def test_the_units_that_a_format_declares_must_agree_too(form, B, trained, tmp_path):
    def content(unit):
        Table.from_pandas(B, units={"a": unit}).write(tmp_path / "made", format=form, overwrite=True)
        return (tmp_path / "made").read_bytes()

    dataset, read = trained(content("arcsec"))
    np.testing.assert_array_equal(read(content("arcsec"))[1], dataset.X)
    with pytest.raises(InputError, match="'a' is in 'deg', where training has 'arcsec'"):
        read(content("deg"))


def test_mega_is_not_milli(B, trained):
    _, read = trained(with_units(B, "mJy,mg,,,"))
    with pytest.raises(InputError, match="'a' is in 'MJy'"):
        read(with_units(B, "MJy,mg,,,"))


def test_a_vector_of_another_length_is_not_matched_in_silence(B, save, load):
    def apertures(count):
        return B.rename(columns={name: f"MAG[{j}]" for j, name in enumerate("abcd"[:count])})

    with pytest.raises(InputError, match="'mag' has 4 elements, where training had 3"):
        load(apertures(3), test=str(save(apertures(4), "new.csv")), features=["MAG[0]"])
    for count, notes in ((1, 0), (2, 1), (3, 0)):
        dataset = load(apertures(3), test=str(save(apertures(count), "new.csv")), features=["MAG[0]"])
        assert sum("elements" in note.text for note in dataset.notes) == notes


def test_a_wavelength_in_brackets_is_no_place_in_a_vector(B, save, load):
    names = {"a": "Abs[450]", "b": "Abs[620]"}
    new = save(B.rename(columns=names).assign(**{"Abs[750]": 1.5}), "new.csv")
    np.testing.assert_array_equal(load(B.rename(columns=names), test=str(new)).test.X, B[list("abcd")])
