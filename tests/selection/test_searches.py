from itertools import combinations, count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import selectfw
from selectfw import CannotFit, InputError
from selectfw.selection.walk import ScoredWalk
from tables import base_table

SEARCHES = ["forward", "backward", "stepwise", "exhaustive"]
EVERY = ["lda", "qda", "rda", "pda", "fda", "plsda", "knn"]


def merit(X, y, columns, classifier="lda"):
    probabilities = selectfw.leave_one_out(X[list(columns)], y, classifier)
    truth = np.unique(y) == np.asarray(y)[:, None]
    return int((probabilities.argmax(axis=1) != truth.argmax(axis=1)).sum()), np.square(probabilities - truth).sum()


def moves(path):
    return [(step.action, step.feature, step.errors) for step in path.steps]


def test_iris_confusion_under_lda():
    X, y = load_iris(return_X_y=True)
    assert pd.crosstab(y, selectfw.leave_one_out(X, y).argmax(axis=1)).to_numpy().tolist() == [
        [50, 0, 0],
        [0, 48, 2],
        [0, 1, 49],
    ]


def test_the_columns_of_an_array_are_named_by_index():
    assert moves(selectfw.select(*load_iris(return_X_y=True)))[0] == ("add", 3, 6)


@settings(max_examples=6)
@given(seed=st.integers(0, 999), search=st.sampled_from(SEARCHES[:3]), classifier=st.sampled_from(["lda", "qda"]))
def test_every_move_is_the_best_by_error_then_brier_score(seed, search, classifier):
    X, y = base_table(seed, noise=2)
    path = selectfw.select(X, y, classifier, search=search, patience=None, ties="exact")
    subset = set(path.start.subset if path.start else ())
    for step in path.steps:
        options = set(X) - subset if step.action == "add" else subset
        merits = {name: merit(X, y, sorted(subset ^ {name}), classifier) for name in options}
        assert (step.feature, step.errors) == (best := min(merits, key=merits.get), merits[best][0])
        subset ^= {step.feature}


def test_exhaustive_search_finds_the_best_of_all_subsets():
    X, y = base_table(3, noise=2)
    subsets = [each for size in range(1, 7) for each in combinations(X, size)]
    path = selectfw.select(X, y, search="exhaustive", ties="exact")
    assert set(path.features) == set(min(subsets, key=lambda s: merit(X, y, s)))


def best_within_one_se(merits, rows):
    fewest = min(errors for errors, _ in merits.values())
    bar = fewest + np.sqrt(fewest * (1 - fewest / rows))
    return min((key for key in merits if merits[key][0] <= bar + 1e-9), key=lambda key: merits[key][1])


@settings(max_examples=6)
@given(seed=st.integers(0, 999), classifier=st.sampled_from(["lda", "qda", "knn"]))
def test_by_default_the_brier_score_decides_among_moves_within_a_standard_error(seed, classifier):
    X, y = base_table(seed, noise=2)
    subset = []
    for step in selectfw.select(X, y, classifier, patience=None).steps:
        merits = {name: merit(X, y, [*subset, name], classifier) for name in X if name not in subset}
        assert merits[step.feature][1] == pytest.approx(merits[best_within_one_se(merits, len(y))][1])
        subset.append(step.feature)


@pytest.mark.parametrize("seed", range(4))
def test_exhaustive_search_ties_all_subsets_of_a_size_at_once(seed):
    X, y = base_table(seed, noise=3)
    for step in selectfw.select(X, y, search="exhaustive", max_features=3).steps:
        merits = {each: merit(X, y, each) for each in combinations(X, len(step.subset))}
        assert step.subset == best_within_one_se(merits, len(y))


def test_exhaustive_search_refuses_too_many_subsets():
    with pytest.raises(InputError, match=r"too many subsets.*max_features to 3 or less"):
        selectfw.select(*base_table(noise=56), search="exhaustive")


def test_stepwise_drops_a_feature_that_a_later_pair_makes_useless():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 100)
    shared = 3 * rng.normal(size=200)
    a, b = shared + y + 0.2 * rng.normal(size=200), shared + 0.2 * rng.normal(size=200)
    X = pd.DataFrame({"decoy": a - b + 0.4 * a + 0.3 * rng.normal(size=200) - 0.4 * b * 0.5, "a": a, "b": b})
    path = selectfw.select(X, y, search="stepwise", criterion="brier")
    assert [step[:2] for step in moves(path)][::3] == [("add", "decoy"), ("remove", "decoy")]


def test_backward_search_may_keep_its_start():
    X, y = base_table()
    assert selectfw.select(X[["x0", "x1"]], y, search="backward").features == ["x0", "x1"]


@pytest.mark.parametrize("search", SEARCHES)
def test_limits_hold(search):
    path = selectfw.select(*base_table(noise=4), search=search, max_features=2, keep=["x6"])
    assert "x6" in path.features
    assert len(path.features) == 2
    assert all("x6" in step.subset for step in path.steps)


def test_patience_stops_a_search_and_says_so():
    X, y = base_table(noise=4)
    assert selectfw.select(X, y, patience=1).stopped == "no improvement in 1 step"
    assert len(selectfw.select(X, y, patience=None).steps) == 8


def test_choose():
    X, y = base_table(1, noise=20)
    sizes = [len(selectfw.select(X, y, choose=how, patience=None).features) for how in ("one_se", "best", "last")]
    assert sizes[0] < sizes[1] < sizes[2] == 24


@pytest.mark.parametrize(
    ("keys", "costs"),
    [
        ({"criterion": "balanced_error"}, [[0, 40 / 2 / 30], [40 / 2 / 10, 0]]),
        ({"criterion": "cost", "cost": {"two": {"one": 7}}}, [[0, 1], [7, 0]]),
        ({"criterion": "cost", "cost": [[0, 2], [9, 0]]}, [[0, 2], [9, 0]]),
    ],
)
def test_criteria_weigh_the_confusion_matrix(keys, costs):
    X, y = (each[:40] for each in base_table())
    path = selectfw.select(X, y, max_features=1, **keys)
    predicted = selectfw.leave_one_out(X[path.features], y).argmax(axis=1)
    assert path.chosen.criterion == pytest.approx(np.array(costs)[(y == "two") * 1, predicted].mean())


def test_blocks_enter_whole():
    path = selectfw.select(*base_table(noise=4), blocks={"good": ["x0..x1"], "rest": ["x[4-7]"]}, max_features=1)
    assert (path.steps[0].feature, path.features) == ("good", ["x0", "x1"])


@pytest.mark.parametrize("classifier", EVERY)
def test_units_offsets_orders_and_spelling_change_no_path(classifier):
    X, y = base_table(noise=2)
    expected = moves(selectfw.select(X, y, classifier, patience=None))
    rows = np.random.default_rng(0).permutation(60)
    tables = [(each, y) for each in (X * 1e-9, X * 1e9, X + 1e9, X * 10.0 ** np.arange(-9, 9, 3))]
    tables += [(X.iloc[rows, ::-1], y[rows]), (X, np.where(y == "one", "z", "a"))]
    for table, labels in tables:
        assert moves(selectfw.select(table, labels, classifier, patience=None)) == expected


@pytest.mark.parametrize("classifier", ["lda", "qda"])
@pytest.mark.parametrize("extra", ["1.0", "x0", "x0 - 2 * x1"])
def test_a_singular_column_changes_nothing_and_is_named(classifier, extra):
    X, y = base_table()
    wider = X.assign(z=X.eval(extra))
    np.testing.assert_allclose(*(selectfw.leave_one_out(each, y, classifier) for each in (wider, X)), atol=1e-9)
    for search in ("forward", "backward"):
        path = selectfw.select(wider, y, classifier, search=search, patience=None)
        [(name, reason)] = path.skipped.items()
        assert f"'{name}' is" in reason
        assert max(len(step.subset) for step in (*path.steps, path.start) if step) == 4


def test_a_column_constant_in_one_class_is_skipped_by_qda_alone():
    X, y = base_table()
    X["z"] = np.where(y == "one", 0, X["x3"].to_numpy()[::-1])
    assert selectfw.select(X, y, "qda").skipped == {"z": "'z' is constant in class 'one'"}
    for other in ("lda", "rda", "pda", "knn"):
        assert "z" in selectfw.select(X, y, other, patience=None, choose="last").features


def test_more_columns_than_rows():
    X, y = base_table(noise=96)
    assert selectfw.select(X, y).features[0] in ("x0", "x1")
    for classifier in ("lda", "qda"):
        with pytest.raises(CannotFit, match="without a penalty, not 100"):
            selectfw.leave_one_out(X, y, classifier)


def test_an_even_k_gives_no_tied_vote_to_the_truth():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 300)
    predicted = selectfw.leave_one_out(rng.normal(size=(600, 3)), y, "knn", {"k": 2}).argmax(axis=1)
    assert (predicted != y).mean() == pytest.approx(0.5, abs=0.07)


@settings(max_examples=10)
@given(seed=st.integers(0, 999), k=st.integers(1, 6))
def test_knn_on_tied_data_ignores_row_order_and_label_names(seed, k):
    rng = np.random.default_rng(seed)
    X, y, rows = rng.integers(3, size=(40, 2)), np.arange(40) % 2, rng.permutation(40)
    expected = selectfw.leave_one_out(X, y, "knn", {"k": k}).argmax(axis=1)
    swapped = selectfw.leave_one_out(X[rows], 1 - y[rows], "knn", {"k": k}).argmax(axis=1)
    np.testing.assert_array_equal(1 - swapped, expected[rows])


def test_a_class_with_one_group_has_its_rows_left_out_singly():
    X, y = base_table()
    np.testing.assert_array_equal(selectfw.leave_one_out(X, y, groups=y), selectfw.leave_one_out(X, y))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X.mask(X > 2.5), y), "nan in row"),
        (lambda X, y: (X.assign(note="text"), y), "'note' of X is not numeric"),
        (lambda X, y: (X, y[:50]), "X has 60 rows"),
        (lambda X, y: (X, ["one"] * 60), "only one class"),
        (lambda X, y: (X, X["x0"]), "looks continuous"),
        (lambda X, y: (X, y, "rda", {"alpah": 1}), "Did you mean 'alpha'"),
        (lambda X, y: (X, y, "pda", {"omega": [[1]]}), "4 × 4"),
        (lambda X, y: (X, y, "lda", None, {"one": 1}), "Give one for: two"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(InputError, match=message):
        selectfw.leave_one_out(*change(*base_table()))


@pytest.mark.parametrize("search", SEARCHES)
def test_a_block_enters_without_its_collinear_column(search):
    X, y = base_table()
    wider = X.assign(sum=X["x0"] + X["x1"], across=X["x0"] - X["x2"])
    blocks = {"good": ["x0", "x1", "sum"], "rest": ["x2", "x3", "across"]}
    path = selectfw.select(wider, y, blocks=blocks, search=search, patience=None)
    found = {len(step.subset): step.brier * 60 for step in (path.start, *path.steps) if step}
    assert found == pytest.approx({1: merit(X, y, ["x0", "x1"])[1], 2: merit(X, y, X.columns)[1]})


@pytest.mark.parametrize("classifier", ["lda", "qda", "knn"])
@pytest.mark.parametrize("search", ["stepwise", "thorough"])
def test_a_search_ends_where_rounding_meets_a_perfect_score(search, classifier, monkeypatch):
    additions, steps = ScoredWalk.additions, count()

    def counted(*arguments, **keys):
        assert next(steps) < 5000, "The search goes round in circles."
        return additions(*arguments, **keys)

    monkeypatch.setattr(ScoredWalk, "additions", counted)
    for rows in range(40, 64, 3):
        y = np.arange(rows) % 3 % 2
        X = np.random.default_rng(rows).normal(size=(rows, 7)) + np.outer(y, np.arange(7))
        path = selectfw.select(X, y, classifier, search=search, patience=None)
        assert 0 <= min(step.brier for step in path.steps) < 1e-9
