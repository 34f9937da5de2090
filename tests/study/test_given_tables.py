import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import Table

import selectfw
from tables import base_table

QUICK = {"classifiers": ["lda"], "validation": {"folds": 0}, "importance": {"subsets": 0}}
FRAME = base_table()[0].assign(kind=np.repeat([0, 1], 30))


def comparison(data, label="kind"):
    return selectfw.run(QUICK | {"data": {"label": label}}, data=data, jobs=0).comparison


@pytest.mark.parametrize(
    "convert",
    [
        pa.table,
        Table.from_pandas,
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_records(index=False, column_dtypes={"x0": ">f8", "kind": "S1"}),
    ],
    ids=["arrow", "astropy", "columns", "records"],
)
def test_other_tables_give_the_results_of_a_dataframe(convert):
    assert comparison(convert(FRAME)).equals(comparison(FRAME))


def test_the_columns_of_an_array_are_named_by_index():
    assert comparison(FRAME.to_numpy(), label=4).equals(comparison(FRAME))


def test_a_spec_may_hold_such_a_table():
    spec = QUICK | {"data": {"path": pa.table(FRAME), "label": "kind"}}
    assert selectfw.run(spec, jobs=0).comparison.equals(comparison(FRAME))


@pytest.mark.parametrize(
    "data",
    ["table.csv", np.zeros(5), np.zeros((2, 2, 2)), {"a": [1, 2], "b": [1]}, base_table(), pa.array([1]), FRAME["x0"]],
    ids=["path", "vector", "cube", "ragged", "pair", "arrow column", "series"],
)
def test_what_is_no_table_is_refused(data):
    with pytest.raises(selectfw.InputError, match=r"is no table.*Give a pandas DataFrame"):
        comparison(data)


def test_a_model_takes_such_tables_and_checks_their_units(tmp_path):
    spec = QUICK | {"data": {"label": "kind"}, "selection": {"search": "none"}}
    selectfw.run(spec, tmp_path, data=Table.from_pandas(FRAME, units={"x0": "mm"}), jobs=0)
    model = selectfw.load_model(tmp_path)
    assert model.predict(pa.table(FRAME)).equals(model.predict(FRAME))
    with pytest.raises(selectfw.InputError, match="'x0' is in 'cm'"):
        model.predict(Table.from_pandas(FRAME, units={"x0": "cm"}))


def test_a_models_columns_are_those_of_the_table(tmp_path):
    frame = FRAME.assign(x1=FRAME["x1"].where(FRAME.index % 5 > 0), hue=np.resize([*"rgb"], 60))
    data = {"label": "kind", "categorical": "hue", "missing_as_feature": "x1"}
    selectfw.run(QUICK | {"data": data, "selection": {"search": "none"}}, tmp_path, data=frame, jobs=0)
    assert selectfw.load_model(tmp_path).columns == ["x0", "x1", "x2", "x3", "hue"]


@pytest.mark.parametrize("with_means", [False, True])
def test_predictions_have_the_index_of_their_rows(with_means):
    shuffled = FRAME.astype({"kind": str}).sample(frac=0.9, random_state=0)
    if with_means:
        means = shuffled.mean(numeric_only=True).to_frame().T.assign(id="Mean")
        shuffled = pd.concat([means, shuffled.assign(id=[f"K{row}" for row in shuffled.index])], ignore_index=True)
    predictions = selectfw.run(QUICK | {"data": {"label": "kind"}}, data=shuffled, jobs=0).predictions
    assert predictions["label"].to_dict() == shuffled["kind"].dropna().to_dict()


def test_results_do_not_name_a_file_that_was_not_read(tmp_path):
    spec = QUICK | {"Data": {"label": "kind", "Path": "other.csv"}}
    assert selectfw.run(spec, tmp_path, data=FRAME, jobs=0).document["data"]["source"] == "a DataFrame"
    assert "other.csv" not in (tmp_path / "spec.yaml").read_text(encoding="utf-8")
    spec = QUICK | {"data": {"label": "kind"}, "campaign": {"vary": {"data.path": ["one.csv", "two.csv"]}}}
    with pytest.raises(selectfw.InputError, match="varies the file"):
        selectfw.run(spec, data=FRAME, jobs=0)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(60) ** 2, name="spectrum"),
        pd.Index(np.arange(60) * 0.37),
        pd.MultiIndex.from_arrays([np.arange(60) ** 2, np.arange(60) * 0.37], names=["line", "when"]),
    ],
    ids=["named", "floats", "two levels"],
)
@pytest.mark.parametrize("is_saved", [False, True])
def test_an_index_is_no_candidate(index, is_saved, tmp_path):
    frame = FRAME.set_axis(index).sample(frac=1, random_state=0)
    frame.to_parquet(tmp_path / "table.parquet")
    spec = QUICK | {"data": {"label": "kind", "path": str(tmp_path / "table.parquet")}}
    results = selectfw.run(spec, data=None if is_saved else frame, jobs=0)
    assert results.comparison.equals(comparison(FRAME))
    assert any(note.startswith("Not taken for measurements") for note in results.notes)


def test_an_index_is_a_candidate_if_the_spec_names_it():
    data = {"label": "kind", "features": ["*", "x0"]}
    assert selectfw.run(QUICK | {"data": data}, data=FRAME.set_index("x0"), jobs=0).comparison.equals(comparison(FRAME))
