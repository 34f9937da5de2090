"""For each way that a study can run, what its page says is held against the spec, the data and the results."""

import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import selectfw
from pages import BARE, Page, page, run, table
from selectfw.cli.main import app
from selectfw.evaluation.bootstrap import headline
from selectfw.evaluation.contender import Losses
from selectfw.plugin import CannotFit, Classifier
from selectfw.registry import installed
from selectfw.report import histograms
from selectfw.report.words import percent

LDA, QDA = "linear discriminant analysis", "quadratic discriminant analysis"
NAMES = ["w", "x", "y", "z", "aa", "ab"]
"""The first four tell the classes apart. The last two are noise, and lead the alphabet."""
NO_PANELS = {"panels": {"sizes": []}}
NO_RANKING = NO_PANELS | {"importance": {"subsets": 0}}
"""For a test that reads nothing of either."""
SEARCHES = {
    "forward": "forward selection",
    "backward": "backward elimination",
    "stepwise": "floating stepwise selection",
    "exhaustive": "exhaustive search",
    "thorough": "floating search with swaps",
}


def three_classes(rows=20):
    return table(NAMES, ["one", "two", "three"], rows)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("selectfw.report.page._write_figures", lambda *_: {})


@pytest.mark.parametrize("search", SEARCHES)
def test_each_search_is_named_and_no_other(search):
    results = run(three_classes(), selection={"search": search, "max_features": 3}, **NO_PANELS)
    shown, [model] = page(results), results.models
    methods = shown.part("methods")
    assert [title for title in SEARCHES.values() if title in methods] == [SEARCHES[search]]
    assert f"chosen by {SEARCHES[search]}" in methods and "at most 3 features" in methods
    assert f"The subset of {LDA} {' '.join(model['selected'])} The search ended: {model['stopped']}." in shown.text
    assert f"over the folds is {results.document['importance']['stability']:.2f}" in shown.text
    pair = results.document["projections"]["pair"]["features"]
    if search in ("forward", "stepwise"):
        assert pair == model["selected"][:2] and "they entered first" in shown.text
    else:
        assert pair == results.ranking["feature"].tolist()[:2] and "entered first" not in shown.text
    assert "best pair" not in shown.text


def test_without_a_search_nothing_is_said_of_selection_or_of_a_choice():
    results = run(three_classes(), selection={"search": "none"})
    shown = page(results)
    assert f"The only model is {LDA} on all 6 features." in shown.part("answer")
    assert not re.search("[Ss]tability|Selection|[Cc]hosen|counted as tied|luck|Folds", shown.text)
    assert results.ranking["selection_frequency"].isna().all()


@pytest.mark.parametrize("search", ["forward", "backward"])
def test_a_fixed_subset_is_never_called_selected(search):
    selection = {"search": search, "keep": ["a*", "w"], "max_features": 3}
    results = run(three_classes(), classifiers=["lda", "qda"], selection=selection)
    shown = page(results)
    assert "The subset was fixed, not selected: aa, ab, w." in shown.part("answer")
    assert "a subset that was fixed in advance (aa, ab, w)" in shown.part("methods")
    assert "Fixing the features did not lower the error" in shown.part("models")
    claims = "|".join([*SEARCHES.values(), "[Ss]tability", "Selection", "search ended", "Folds", "best pair"])
    assert not re.search(claims, shown.text)
    assert results.document["importance"]["stability"] is None
    assert results.document["projections"]["pair"]["features"] == results.ranking["feature"].tolist()[:2]


def test_kept_features_do_not_make_a_search_look_stable():
    """Beside the four that are kept, there is only noise to choose from."""
    frame = table([*NAMES, *"bcdefghijk"], ["one", "two"], 30)
    selection = {"keep": NAMES[:4], "max_features": 5, "choose": "last"}
    results = run(frame, selection=selection, validation={"folds": 5}, panels={"sizes": [4, 5]})
    only_kept, with_noise = (panel["stability"] for panel in results.document["panels"])
    assert only_kept is None and with_noise < 0.6
    often = results.ranking.set_index("feature")["selection_frequency"].drop(NAMES[:4])
    expected = 1 - (often * (1 - often)).mean() * 5 / 4 / (often.mean() * (1 - often.mean()))
    shown = page(results)
    assert f"stability of the rest of its subset over the folds is {expected:.2f}".replace("-", "−") in shown.text
    assert "Every subset had to hold w, x, y and z." in shown.part("methods")
    assert "the last was taken" in shown.part("methods")


def test_without_folds_no_error_is_offered_for_quoting():
    results = run(three_classes(), validation={"folds": 0}, panels={"sizes": [1, 2]})
    shown = page(results)
    assert f"Error, not validated{percent(results.best['error'])}" in shown.part("answer")
    assert "No panel is recommended, since validation is off." in shown.part("answer")
    assert not re.search("[Nn]ested|to quote|Quote|Expect|outer fold|[Hh]eld-out|[Ss]tability|[Nn]eeded", shown.text)


@pytest.mark.parametrize("given", [True, False])
def test_groups_are_named_and_said_to_be_found_only_if_they_were(given):
    frame = three_classes(8).loc[np.repeat(range(24), 3)].reset_index(names="vial")
    frame[NAMES] += 0.05 * np.random.default_rng(0).normal(size=(72, 6))
    frame["vial"] = "V" + frame["vial"].astype(str)
    shown = page(run(frame, {"group": "vial"} if given else {}, **NO_PANELS))
    methods = shown.part("methods")
    assert "72 labelled rows from 24 groups" in methods and "the rows with the same 'vial'" in methods
    assert "leave-one-group-out error" in methods and "leave-one-out" not in methods
    assert ("found by its values" in methods) == ("By random folds" in shown.part("answer")) == (not given)
    assert "data.group" not in shown.part("answer")


def test_a_class_in_one_group_is_said_to_be_split():
    frame = three_classes().assign(lot=np.maximum(np.arange(60) // 5, 3))
    methods = page(run(frame, {"group": "lot"}, **NO_RANKING)).part("methods")
    assert "Classes with only one group (one) had their rows left out singly." in methods


def test_costs_are_stated_and_selection_is_judged_by_them():
    selection = {"criterion": "cost", "cost": {"two": {"one": 5}}, "max_features": 2}
    results = run(three_classes(), selection=selection, **NO_RANKING)
    shown, costs = page(results), results.comparison.set_index("model")["criterion"]
    assert "The cost was 5 for taking 'two' for 'one', and 1 for any other error." in shown.part("methods")
    assert "least expected loss" in shown.part("methods")
    assert re.search(rf"the mean cost.*: in the outer folds it is {costs['lda']:.3g} for", shown.part("models"))
    assert f"and {costs['lda:all']:.3g} for {LDA} on all" in shown.part("models")


def test_panels_show_the_criterion_by_which_they_were_chosen():
    selection = {"criterion": "cost", "cost": {"two": {"one": 5}}}
    results = run(three_classes(), selection=selection, **NO_RANKING | {"panels": {"sizes": [1, 2]}})
    on_page = page(results).part("panels")
    assert "Mean cost" in on_page
    assert all(f"{cost:.4f}" in on_page for cost in results.panels["criterion"])


def test_each_entry_has_its_own_priors_parameters_and_scaling():
    classifiers = [
        {"lda": {"priors": "equal"}},
        {"qda": {"label": "mine", "priors": {"one": 2, "two": 1, "three": 1}, "scale": False}},
        {"knn": {"k": 9, "metric": "mahalanobis"}},
        "nearest_centre",
    ]
    methods = page(run(three_classes(), classifiers=classifiers, **BARE)).part("methods")
    assert "k nearest neighbours (k = 9, metric = mahalanobis)" in methods
    assert f"equal for {LDA}, and set by hand (one 0.5, three 0.25, two 0.25) for {QDA} 'mine'" in methods
    assert "proportional to the classes' sizes for k nearest neighbours." in methods
    assert "Priors play no part in the nearest class centre." in methods
    assert f"only centred for {QDA} 'mine'" in methods
    assert "tuned" not in methods


@pytest.mark.parametrize("trials", [0, 3])
def test_a_parameter_is_said_to_be_tuned_only_if_it_was(trials):
    results = run(three_classes(), classifiers=[{"knn": {"metric": "euclidean"}}], tuning={"trials": trials}, **BARE)
    methods = page(results).part("methods")
    assert ("tuned to minimise the leave-one-out error: k for k nearest" in methods) == bool(trials)
    assert ("We used k nearest neighbours (k = " in methods) == (not trials)
    assert f"The final model was k nearest neighbours (k = {results.best['params']['k']}," in methods


@pytest.mark.parametrize(
    ("basis", "named"),
    [("spline", {"knots"}), ("polynomial", {"degree"}), (["polynomial"], {"degree"})],
)
def test_a_default_is_stated_where_it_has_an_effect(basis, named):
    results = run(three_classes(), classifiers=[{"fda": {"basis": basis, "lambda": 1}}], **BARE)
    final = page(results).part("methods").partition("The final model was")[2]
    assert set(re.findall(r"(knots|degree|terms) = ", final)) == named


def test_filled_values_are_counted_and_kept_out_of_the_distributions():
    frame = three_classes(40).assign(x=lambda frame: frame["x"] - frame["x"].nsmallest(4).mean())
    undefined = int((frame["x"] <= 0).sum())
    frame.loc[[1, 50, 100], "w"] = np.nan
    frame.loc[5:34, "y"] = np.nan
    results = run(frame, transforms=[{"log": {"columns": ["x"], "undefined": "missing"}}], **BARE)
    shown = page(results)
    assert "We filled 3 missing values with the median" in shown.part("methods")
    assert "Where gaps went with the class, we filled 30 missing values" in shown.part("methods")
    assert re.search(rf"by log \(columns = \['x'\].*missing\)\. That left {undefined} value", shown.part("methods"))
    found = {row["feature"]: row for row in results.document["distributions"]}
    for name in ("w", "y", "z"):
        by_class = frame.groupby("kind")[name]
        assert [sum(counts) for counts in found[name]["counts"]] == by_class.count().tolist()
        assert found[name]["medians"] == pytest.approx(by_class.median().tolist())
        assert f"{name} one {by_class.median()['one']:.2f}".replace("-", "−")[:-1] in shown.part("features")
    z = found["z"]
    values = frame["z"][frame["kind"] == "one"]
    assert z["counts"][0] == np.histogram(values, len(z["counts"][0]), (z["low"], z["high"]))[0].tolist()


@pytest.mark.parametrize("beside", [["lda"], []])
def test_a_borrowed_subset_is_not_said_to_be_searched_for(beside):
    """The classes differ in spread too, so that the borrower is the best."""
    frame = three_classes(30)
    frame.loc[frame["kind"] == "one", NAMES] *= 4
    results = run(frame, classifiers=[*beside, {"qda": {"search": "borrow"}}], **NO_PANELS)
    shown, model = page(results), results.models[-1]
    lender = results.document["titles"][model["subset_from"]]
    assert f"There was no search for {QDA}, which took the best of those subsets." in shown.part("methods")
    assert f"to minimise the leave-one-out error of {LDA}" in shown.part("methods")
    assert f"It did not search, but took the subset that {lender} had chosen." in shown.part("subsets")
    assert "The search ended" not in shown.text and "entered first" not in shown.text


def test_the_loss_when_dropped_names_the_classifier_and_the_features_that_it_is_of():
    """Of over 400 features, only those of the selected subset are dropped."""
    frame = table([f"f{j * 7 % 401}" for j in range(401)], ["one", "two"], 12)
    frame.iloc[:, :401] = np.random.default_rng(1).normal(size=(24, 401)) + 0.7 * (np.arange(24) > 11)[:, None]
    keys = {"selection": {"max_features": 2}, **NO_RANKING}
    results = run(frame, classifiers=[{"pda": {"lambda": 10}}], **keys)
    assert results.best["model"] == "pda:all"
    chosen, ranking = results.models[0]["selected"], results.ranking
    assert set(ranking["feature"][ranking["error_when_dropped"].notna()]) == set(chosen)
    assert (
        f"leaves the subset of {len(chosen)} that was chosen for penalised discriminant analysis. Those are not the"
        " best model’s features."
    ) in page(results).part("features")


def test_the_loss_when_dropped_is_that_of_a_refit():
    frame = three_classes()
    shown = page(run(frame, selection={"search": "none"}))
    assert f"error of {LDA}, in percentage points, when the feature leaves the 6 features that {LDA}" in shown.text
    assert "not the best model’s" not in shown.text

    def error(names):
        answers = selectfw.leave_one_out(frame[names], frame["kind"]).argmax(axis=1)
        return (np.unique(frame["kind"])[answers] != frame["kind"]).mean()

    for row in shown.rows("Loss when dropped"):
        rise = error([name for name in NAMES if name != row["Feature"][1:]]) - error(NAMES)
        assert float(row["Loss when dropped"].replace("−", "-")) == pytest.approx(100 * rise, abs=0.006)


class Broken(Classifier):
    name = "broken"
    title = "a broken rule"

    def fit(self, sample, params):
        raise KeyError("boom")


def test_a_plugin_that_failed_is_announced_and_not_said_to_be_compared():
    shown = page(run(three_classes(), classifiers=["lda", Broken()], **NO_PANELS))
    assert "Part of this run failed" in shown.text and "FAILED: a broken rule on all features: KeyError" in shown.text
    assert f"We used {LDA}. There was no result for a broken rule." in shown.part("methods")
    assert "broken" not in shown.part("models")


class Narrow(Classifier):
    name = "narrow"
    search = "borrow"

    def fit(self, sample, params):
        if len(sample.names) > 3:
            raise CannotFit("it takes up to three features")
        return installed().classifiers["lda"].fit(sample, {})


def test_a_model_that_cannot_run_is_not_said_to_have_run():
    shown = page(run(three_classes(), classifiers=["lda", Narrow()], selection={"max_features": 2}, **NO_RANKING))
    assert "On all features there was no result for narrow." in shown.part("methods")
    assert "no result for narrow on all features, which cannot run: it takes up to three" in shown.text


def test_a_test_table_and_a_rival_have_the_figures_of_a_recount(tmp_path):
    frame = three_classes(30)
    frame[::3].to_csv(tmp_path / "test.csv", index=False)
    frame = frame.drop(frame.index[::3])
    rival = {"column": "z", "class": "two", "threshold": 0.25}
    results = run(frame, {"test": str(tmp_path / "test.csv")}, report={"rival": rival}, **NO_RANKING)
    shown, errors = page(results), np.sum(confusion := results.best["test"]["confusion"]) - np.trace(confusion)
    assert re.search(rf"makes {errors} errors? in 30 rows: {percent(errors / 30)}", shown.part("classes"))
    assert "It was scored once on 30 separate test rows." in shown.part("methods")
    ours, theirs = shown.rows("Area under ROC curve")
    wrong = (results.predictions["predicted"] == "two") != (results.predictions["label"] == "two")
    assert ours["Error"].startswith(percent(wrong.mean()))
    assert theirs["Error"].startswith(percent(((frame["z"] >= 0.25) != (frame["kind"] == "two")).mean()))
    assert "compared with the rule z ≥ 0.25 for 'two'" in shown.part("methods")


def test_with_30_classes_what_is_cut_off_is_said_to_be_and_missed_classes_are_counted():
    results = run(table(NAMES, [f"c{k:02}" for k in range(30)], 6), **NO_PANELS)
    shown, predictions = page(results), results.predictions
    found = (predictions["predicted"] == predictions["label"]).groupby(predictions["label"]).mean()
    assert f"{(found < 0.5).sum()} classes are mostly missed: '{found.idxmin()}'" in shown.part("answer")
    assert len(shown.rows("Completeness")) == 30
    assert "The first 25 of the 30 classes are shown." in shown.part("features")
    for row in shown.rows("True class"):
        taken = (predictions["label"] == row["True class"]) & (predictions["predicted"] == row["Predicted"])
        assert taken.sum() == int(row["Rows"]) > 0


def test_one_missed_class_is_named_on_the_first_screen():
    frame = three_classes(40)
    assert "missed" not in page(run(frame, **BARE)).part("answer")
    frame.loc[:5, "kind"] = "rare"
    results = run(frame, **BARE)
    found = percent((results.predictions["predicted"][:6] == "rare").mean())
    assert f"The class 'rare' is mostly missed: {found} of its rows are found." in page(results).part("answer")


def test_labels_are_not_called_clean_where_none_was_checked():
    frame = three_classes().assign(kind=np.resize(["one", "two"], 60))
    shown = page(run(frame, **NO_PANELS))
    assert "No model beats the majority class" in shown.part("answer")
    assert "No label was checked" in shown.part("labels") and "There is no row" not in shown.text


@pytest.mark.parametrize("form", ["titled", "named", "transposed", "two files"])
def test_a_suspect_is_found_where_the_page_says(form, tmp_path):
    frame = table(NAMES, ["one", "two"], 30).round(4).assign(w=lambda frame: frame["w"] + 9 * (frame.index > 29))
    frame.loc[47, ["kind", "ab"]] = "one", 0.4242
    file = tmp_path / "b.csv"
    if form == "transposed":
        frame.T.to_csv(file, header=False)
    elif form == "two files":
        frame[:40].to_csv(tmp_path / "a.csv", index=False)
        frame[40:].to_csv(file, index=False)
    else:
        lines = (frame.assign(id=[f"k{j}" for j in range(60)]) if form == "named" else frame).to_csv(index=False)
        lines = lines.splitlines()
        file.write_text("\n".join(["# weighed in May", *lines[:20], "# second tray", *lines[20:]]))
    data = {"path": sorted(map(str, tmp_path.iterdir())), "transpose": form == "transposed"}
    results = run(None, data, **BARE)
    [row] = page(results).rows("Probability")
    where = row["In b.csv"]
    number, cells = int(re.search(r"\d+", where)[0]), [line.split(",") for line in file.read_text().splitlines()]
    assert "0.4242" in ([line[number - 1] for line in cells] if form == "transposed" else cells[number - 1])
    assert where == {"transposed": "column 49 (AW)", "two files": "line 9"}.get(form, "line 51")
    assert row.get("Id") == ("k47" if form == "named" else None)
    assert results.table("suspects")["column" if form == "transposed" else "line"].tolist() == [number]


def test_the_command_of_each_panel_predicts_from_its_features_alone(tmp_path, monkeypatch, no_figures):
    frame = three_classes()
    results = run(frame, out=tmp_path, panels={"sizes": [1, 2]})
    shown = page(results)
    monkeypatch.chdir(tmp_path)
    cards = re.findall(r'<div class="pick".*?</div>', shown.html, re.S)
    for card, panel in zip(cards, results.document["panels"], strict=True):
        text = Page(card).text
        assert f"{' '.join(panel['features'])} {percent(panel['error'])} error" in text
        frame[panel["features"]].to_csv("new.csv", index=False)
        assert CliRunner().invoke(app, shlex.split(text.partition("selectfw")[2])).exit_code == 0
        expected = selectfw.load_model(tmp_path, size=panel["size"]).predict("new.csv")
        np.testing.assert_allclose(pd.read_csv("predicted.csv")["p_one"], expected["p_one"], atol=1e-6)
    assert "The best pair of features" in shown.text
    assert results.document["projections"]["pair"]["features"] == results.document["panels"][1]["features"]


@pytest.mark.parametrize("transforms", [[], ["snv"]])
def test_a_panel_says_when_more_must_be_measured_than_its_features(transforms):
    frame = table([f"{900 + 10 * j} nm" for j in range(8)], ["one", "two"], 30)
    shown = page(run(frame, transforms=transforms, selection={"max_features": 1}))
    for part in ("answer", "panels"):
        assert ("This feature is worked out from 8 columns" in shown.part(part)) == bool(transforms)
        assert ("worked out from" in shown.part(part)) == bool(transforms)


def test_each_range_of_a_purity_has_the_threshold_and_the_completeness_of_a_recount():
    frame = table(NAMES, ["one", "two"], 110).assign(w=lambda frame: frame["w"] + 3 * (frame.index > 109))
    results = run(frame, report={"purity": {"two": 0.8}, "purity_by": "aa"}, **NO_RANKING)
    shown, cuts = page(results), results.document["purity"]
    assert len(cuts) == 2 and "in each range of aa" in shown.part("methods")
    edge = cuts[0]["within"]["high"]
    for row, sign, inside in zip(
        shown.rows("Wanted purity"), "<≥", (frame["aa"] < edge, frame["aa"] >= edge), strict=True
    ):
        assert row["Class"] == f"two where aa {sign} {edge:.12g}"
        taken = results.predictions["p_two"][inside & (frame["kind"] == "two")] >= float(row["Threshold"])
        assert row["Completeness"].startswith(percent(taken.mean()))


def test_unlabelled_strangers_are_counted_also_from_stored_results(tmp_path, no_figures):
    frame = three_classes(40)
    frame.loc[[3, 50, 90], "kind"] = None
    frame.loc[50, NAMES] += 50
    for results in (run(frame, out=tmp_path, **BARE), selectfw.load_results(tmp_path)):
        assert "3 rows without a label got a prediction" in (text := page(results).part("data"))
        assert "Of those, 1 lies far from every class" in text


@pytest.mark.parametrize(("rows", "group_size"), [(120, 1), (120, 2), (120, 30), (300_000, 1000)])
def test_an_interval_does_not_start_at_zero_after_nine_mistakes(rows, group_size):
    """The mistakes are all in a few groups, so that many bootstrap samples miss them."""
    wrong = (np.arange(rows) < 9) * 1.0
    estimate, _ = headline([Losses(wrong, wrong, wrong, 1)], None, np.arange(rows) // group_size, 0)
    assert float(percent(estimate.interval.low).removesuffix("%")) > 0
    assert percent(1 - estimate.interval.low) not in ("100.0%", "100.00%")


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (2_459_000.5, 1e-3), (1_420_405_751, 100)])
def test_the_printed_rule_and_medians_keep_the_digits_that_tell_the_classes_apart(centre, unit):
    y = np.repeat([0, 1], 60)
    frame = pd.DataFrame(
        {"u": centre + unit * np.random.default_rng(0).normal(3.0 * y), "kind": np.array(["a", "b"])[y]}
    )
    results = run(frame, panels={"sizes": [1]})
    rule = page(results).part("panels").partition("Term")[2].replace("−", "-")
    intercepts, weights = np.array(re.findall(r"-?\d[\d.e+-]*", rule), dtype=float).reshape(2, 2)
    printed = intercepts + frame[["u"]].to_numpy() * weights
    exact = [score.intercept + frame["u"] * score.weights["u"] for score in results.outcome.panels[0].rule]
    np.testing.assert_allclose(printed, np.transpose(exact), atol=0.01)
    [shown] = results.outcome.distributions
    assert len({histograms.value(median, shown) for median in shown.medians}) == 2


def test_a_panel_is_called_by_the_features_that_it_has():
    frame = table(["u", "v"], ["a", "b"], rows=30)
    results = run(frame, panels={"sizes": [2]})
    short = replace(results.outcome.panels[0], size=3)
    shown = page(results, panels=[short]).part("panels")
    assert "2 features" in shown and "3 features" not in shown
    assert "cannot use 1 more feature" in shown
