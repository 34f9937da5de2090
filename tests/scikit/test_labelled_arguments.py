"""What pandas and masked arrays say beyond their values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import MaskedColumn, Table

import selectfw
from selectfw.sklearn import Classifier, Selector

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
