"""What pandas and masked arrays say beyond their values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import MaskedColumn, Table
from sklearn.pipeline import make_pipeline

import selectfw
from selectfw.sklearn import Classifier, Selector
from studies import QUICK

Y = pd.Series(["star"] * 40 + ["galaxy"] * 20)
X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=[900, 910, 920]).add(Y == "star", axis=0)


def test_a_series_of_priors_goes_by_its_index():
    by_name = selectfw.leave_one_out(X, Y, priors={"star": 0.9, "galaxy": 0.1})
    for priors in (pd.Series({"star": 0.9, "galaxy": 0.1}), pd.Series([0.1, 0.9])):
        np.testing.assert_array_equal(selectfw.leave_one_out(X, Y, priors=priors), by_name)


def test_a_frame_of_costs_goes_by_its_names():
    costs = pd.DataFrame([[0, 1], [9, 0]], index=["star", "galaxy"], columns=["star", "galaxy"])
    paths = [selectfw.select(X, Y, criterion="cost", cost=cost) for cost in (costs, {"galaxy": {"star": 9}})]
    assert paths[0].chosen.criterion == paths[1].chosen.criterion


@pytest.mark.parametrize("hide", [lambda gaps: np.ma.masked_array(X, gaps), lambda gaps: X.convert_dtypes().mask(gaps)])
def test_a_hidden_value_is_missing(hide):
    gaps = np.zeros(X.shape, dtype=bool)
    gaps[7, 1] = True
    with pytest.raises(selectfw.InputError, match="nan in row 7"):
        selectfw.leave_one_out(hide(gaps), Y)


@pytest.mark.parametrize(("kind", "method"), [(Classifier, "predict"), (Selector, "transform")])
def test_columns_that_numbers_name_must_keep_their_order(kind, method):
    answer = getattr(kind().fit(X, Y), method)
    np.testing.assert_array_equal(answer(X), answer(X.to_numpy()))
    with pytest.raises(ValueError, match="another order"):
        answer(X.iloc[:, ::-1])


def test_any_other_series_is_a_list():
    path = selectfw.select(
        X, Y, keep=pd.Series([920, 900]).sort_values(), priors=Y.to_frame().value_counts(normalize=True)
    )
    assert {900, 920} <= set(path.features)


@pytest.mark.parametrize("labels", [Y.to_numpy(str), (Y == "star").to_numpy(int)])
def test_a_masked_label_is_missing(labels):
    masked = MaskedColumn(labels, mask=np.arange(60) == 9)
    for call in (selectfw.select, selectfw.leave_one_out, Classifier().fit, Selector().fit):
        with pytest.raises(selectfw.InputError, match="y is missing in row 9"):
            call(X, masked)
    with pytest.raises(selectfw.InputError, match="groups is missing in row 9"):
        selectfw.select(X, Y, groups=masked)


@pytest.mark.parametrize(("kind", "method"), [(Classifier, "predict"), (Selector, "transform")])
def test_the_adapters_do_not_look_under_a_mask(kind, method):
    masked = np.ma.masked_greater(X.to_numpy(), 2)
    with pytest.raises(ValueError, match="NaN"):
        kind().fit(masked, Y)
    with pytest.raises(ValueError, match="NaN"):
        getattr(kind().fit(X, Y), method)(masked)


@pytest.mark.parametrize("convert", [Table.from_pandas, pa.table])
def test_other_libraries_tables_keep_their_names(convert):
    named = X.add_prefix("nm")
    assert selectfw.select(convert(named), Y).features == selectfw.select(named, Y).features


def test_priors_and_costs_of_numbered_classes_go_by_their_index():
    numbers, priors = 1 * (Y == "star"), pd.Series([0.9, 0.1], pd.RangeIndex(1, -1, -1))
    by_name = selectfw.leave_one_out(X, numbers, priors={0: 0.1, 1: 0.9})
    np.testing.assert_array_equal(selectfw.leave_one_out(X, numbers, priors=priors), by_name)
    costs = [[0, 1], [5, 0]]
    paths = [selectfw.select(X, numbers, criterion="cost", cost=cost) for cost in (costs, pd.DataFrame(costs))]
    assert paths[0] == paths[1]


def test_a_pipeline_takes_the_groups_of_a_shuffled_table():
    table = X.assign(kind=Y, lot=np.arange(60) // 2).sample(frac=1, random_state=0)
    rows, pipeline = table[X.columns].to_numpy(), make_pipeline(Selector(), Classifier())
    pipeline.fit(rows, table["kind"], selector__groups=table["lot"], classifier__groups=table["lot"])
    assert pipeline[0].features_ == selectfw.select(rows, table["kind"], groups=table["lot"]).features


def test_a_column_of_labels_and_a_repeated_index_in_another_order_are_refused():
    with pytest.raises(selectfw.InputError, match="another order"):
        Classifier().fit(X[::-1], Y.to_frame())
    twice = np.arange(60) % 30
    with pytest.raises(selectfw.InputError, match="That index repeats"):
        selectfw.select(X.set_axis(twice)[::-1], Y.set_axis(twice))


@pytest.mark.parametrize("fit", [selectfw.select, Selector().fit, Classifier().fit])
def test_dates_are_no_measurement(fit):
    days = pd.date_range("2024", periods=60)
    with pytest.raises(selectfw.InputError, match="'measured' of X has dates"):
        fit(X.add_prefix("nm").assign(measured=days), Y)
    with pytest.raises(selectfw.InputError, match="groups is missing in row 0"):
        fit(X, Y, groups=days.where(days > days[0]))


def test_a_series_in_another_order_is_refused():
    shuffled = Y.sample(frac=1, random_state=0)
    with pytest.raises(selectfw.InputError, match=r"y\.loc\[X\.index\]"):
        selectfw.select(X, shuffled)
    with pytest.raises(selectfw.InputError, match="groups has the index of X in another order"):
        selectfw.select(X, Y, groups=pd.Series(np.arange(60) // 2)[::-1])
    np.testing.assert_array_equal(selectfw.leave_one_out(X.set_axis(X.index + 100), Y), selectfw.leave_one_out(X, Y))


@pytest.mark.parametrize("kind", [Classifier, Selector])
def test_the_adapters_refuse_it_too_but_take_a_shuffled_table(kind):
    with pytest.raises(selectfw.InputError, match=r"y\.loc\[X\.index\]"):
        kind().fit(X, Y.sort_values())
    rows, groups = X.sample(frac=1, random_state=0), pd.Series(np.arange(60) // 2)
    assert kind().fit(rows, Y.loc[rows.index], groups.loc[rows.index]).n_features_in_ == 3
    with pytest.raises(selectfw.InputError, match="groups has the index of X in another order"):
        kind().fit(rows, Y.loc[rows.index], groups)


@pytest.mark.parametrize(("kind", "method"), [(Classifier, "predict"), (Selector, "transform")])
def test_columns_that_numbers_name_must_be_the_same_ones(kind, method):
    with pytest.raises(selectfw.InputError, match="has the columns 910, 920, 930, but `fit` saw 900, 910, 920"):
        getattr(kind().fit(X, Y), method)(X.set_axis([910, 920, 930], axis=1))


@pytest.mark.parametrize(
    ("levels", "convert"),
    [
        (pd.to_datetime(["2024-03-01", "2024-04-01"]), lambda column: column.dt.date),
        (pd.to_datetime(["2024-03-01 09:30", "2024-03-01 14:00"]), lambda column: column.astype(str)),
        (pd.Index([False, True]), lambda column: column.astype(int)),
        (pd.Index([0.1, 0.7]), lambda column: column.astype("float32")),
    ],
)
def test_a_category_is_known_in_another_type(tmp_path, levels, convert):
    table = X.assign(kind=Y, sown=levels[(np.arange(60) % 50 > 35) * 1])
    data = {"label": "kind", "categorical": ["sown"], "group": "none"}
    selectfw.run({"data": data} | QUICK, tmp_path, data=table, jobs=0)
    model = selectfw.load_model(tmp_path, "lda:all")
    pd.testing.assert_frame_equal(model.predict(table.assign(sown=convert(table["sown"]))), model.predict(table))
