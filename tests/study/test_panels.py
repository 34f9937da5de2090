"""The best few features for each size."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selectfw
from selectfw.evaluation.comparison import are_few_and_mixed
from selectfw.evaluation.contender import Losses
from selectfw.evaluation.panels import picks, recommended, trusted_searches
from selectfw.procedure.offers import Offer
from selectfw.selection.criterion import Criterion
from selectfw.study.panel_job import delivered
from studies import command, study, table_of
from tables import base_table

NO_RANKING = {"importance": {"subsets": 0}}


def three_causes(seed, rows):
    """Three causes in units of their own, five near-copies of the strongest, and noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    length, hue, gloss = rng.normal(size=(3, rows)) + np.outer([2.0, 1.6, 1.6], y)
    columns = {"length": 500 + 40 * length, "hue": 0.01 * hue, "gloss": gloss}
    columns |= {f"copy_{name}": length + 0.15 * rng.normal(size=rows) for name in "abcde"}
    columns |= {f"noise_{name}": rng.normal(size=rows) for name in "abcd"}
    return pd.DataFrame(columns).assign(kind=np.array(["one", "two"])[y])


def causes_in(features):
    return sorted({"length" if name.startswith("copy") else name for name in features})


def panels(table, classifiers=("lda",), sizes=(1, 2, 3), **keys):
    return study(table, classifiers, panels={"sizes": list(sizes)}, **NO_RANKING | keys).document["panels"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("panels") / "results"
    study(three_causes(0, 400), out=out, panels={})
    return out


def test_the_smallest_panel_that_is_enough_has_each_cause_once(folder):
    results = selectfw.load_results(folder)
    assert results.panels["size"].tolist() == list(range(1, 11))
    [panel] = [each for each in results.document["panels"] if each["recommended"]]
    assert (panel["size"], causes_in(panel["features"])) == (3, ["gloss", "hue", "length"])
    assert any(sentence.startswith("3 features are enough: ") for sentence in results.document["answer"])
    assert pd.read_csv(folder / "panels.csv")["error"].tolist() == pytest.approx(results.panels["error"].tolist())
    assert "The rule of the panel of 3" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_panel_predicts_from_its_own_columns_with_the_error_that_it_claims(folder):
    fresh = three_causes(1, 5000)
    for panel in selectfw.load_results(folder).document["panels"][:4]:
        model = selectfw.load_model(folder, size=panel["size"])
        assert sorted(model.columns) == sorted(panel["features"])
        error = (model.predict(fresh[panel["features"]])["predicted"] != fresh["kind"]).mean()
        assert panel["interval"][0] < error < panel["interval"][1]


def test_a_linear_rule_in_the_tables_units_gives_the_panels_answers(folder):
    fresh, rules = (
        three_causes(2, 2000),
        pd.read_csv(folder / "rules.csv").query("size == 3").fillna({"feature": "one"}),
    )
    weights = rules.pivot_table("weight", "feature", "class")
    scores = fresh.assign(one=1.0)[weights.index] @ weights
    assert (scores.idxmax(axis=1) == selectfw.load_model(folder, size=3).predict(fresh)["predicted"]).all()


@pytest.mark.parametrize(
    "keys", [{"classifiers": ["qda"]}, {"classifiers": ["knn"]}, {"selection": {"criterion": "balanced_error"}}]
)
def test_there_is_no_rule_where_the_highest_linear_score_would_not_be_the_answer(keys):
    assert [each["rule"] for each in panels(three_causes(0, 100), **keys)] == [[], [], []]


def test_the_command_takes_a_size_and_names_those_that_there_are(folder, tmp_path):
    features = selectfw.load_results(folder).document["panels"][1]["features"]
    three_causes(3, 10)[features].to_csv(tmp_path / "new.csv", index=False)
    done = command("predict", folder, tmp_path / "new.csv", "--size", 2, "--out", tmp_path / "out.csv")
    assert "10 rows classified by lda:panel 2" in done.stdout
    with pytest.raises(selectfw.InputError, match=r"no panel of size 11\. Choose from 1, 2, 3"):
        selectfw.load_model(folder, size=11)
    with pytest.raises(selectfw.InputError, match="either"):
        selectfw.load_model(folder, "lda", size=2)


def test_a_panel_holds_two_near_copies_whose_difference_matters():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame(rng.normal(size=(200, 8)) + 0.5 * y[:, None]).add_prefix("weak_")
    brightness = 10 * rng.normal(size=200)
    table = table.assign(g=brightness + y + 0.2 * rng.normal(size=200), r=brightness, kind=y)
    assert "g" not in selectfw.select(table.drop(columns="kind"), y, max_features=2).features
    [panel] = panels(table, sizes=[2])
    assert sorted(panel["features"]) == ["g", "r"] and panel["error"] < 0.05


def test_a_subset_goes_to_the_classifier_that_gets_the_most_from_it():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(size=(300, 5))
    X[:, :2] *= 1 + 3 * y[:, None]
    [panel] = panels(pd.DataFrame(X).add_prefix("x").assign(kind=y), ["lda", "qda"], sizes=[2])
    assert (panel["model"], sorted(panel["features"])) == ("qda", ["x0", "x1"])


def test_keep_and_blocks_hold():
    selection = {"keep": ["noise_a", "noise_b"], "blocks": {"looks": ["hue", "gloss"]}}
    found = panels(three_causes(0, 200), sizes=[1, 2, 3, 4], selection=selection)
    assert [each["size"] for each in found] == [2, 3, 4]
    assert all({"noise_a", "noise_b"} <= set(each["features"]) for each in found)
    assert causes_in(found[-1]["features"]) == ["gloss", "hue", "length", "noise_a", "noise_b"]


def test_groups_are_held_out_whole():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.repeat(rng.normal(size=(40, 6)), 4, axis=0) + 0.05 * rng.normal(size=(160, 6)))
    table = table.add_prefix("x").assign(tray=np.arange(160) // 4, kind=np.arange(160) // 4 % 2)
    [grouped], [blind] = (
        panels(table, [{"knn": {"k": 1}}], sizes=[3], data={"group": group, "features": "x*"})
        for group in ("tray", "none")
    )
    assert blind["error"] < 0.05 and grouped["error"] > 0.3


def test_on_noise_the_errors_are_near_a_half_and_nothing_is_recommended():
    found = []
    for seed in range(5):
        X = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 50))).add_prefix("x")
        found += panels(table_of(X, np.arange(60) % 2), ["lda", "qda"], sizes=[2, 5])
    assert np.mean([each["error"] for each in found]) == pytest.approx(0.5, abs=0.06)
    assert not any(each["recommended"] for each in found)


def test_the_answer_gives_the_panel_of_max_features():
    results = study(three_causes(0, 400), selection={"max_features": 2}, panels={})
    assert results.best["variant"] == "all"
    panel = results.document["panels"][-1]
    assert f"The best panel of 2 features is {', '.join(panel['features'])}," in " ".join(results.document["answer"])


def test_without_validation_errors_are_flagged_and_none_is_recommended():
    found = panels(three_causes(0, 100), validation={"folds": 0})
    assert [(each["interval"], each["recommended"]) for each in found] == [(None, False)] * 3


def test_a_classifier_that_cannot_search_still_gets_panels():
    [panel] = panels(three_causes(0, 150), ["logistic"], sizes=[3], tuning={"trials": 0})
    assert (panel["model"], causes_in(panel["features"])) == ("logistic", ["gloss", "hue", "length"])
    assert panel["rule"]


def test_the_order_of_rows_and_columns_changes_no_panel():
    table = three_causes(0, 120)
    first, second = (panels(each, ["lda", "knn"]) for each in (table, table.iloc[::-1, ::-1]))
    assert [(each["features"], each["model"], each["error"]) for each in first] == [
        (each["features"], each["model"], each["error"]) for each in second
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"panels": {"sizes": [40]}}, "exceeds max_features"),
        ({"panels": {"sizes": [9]}}, "from 1 to 4"),
        ({"panels": {"sizes": [0]}}, "sizes"),
        ({"panels": {"sizes": [2]}, "selection": {"search": "none"}}, "search: none"),
        ({"panels": {"search": "thorogh"}}, "thorough"),
    ],
)
def test_impossible_panels_are_refused(keys, words):
    with pytest.raises(selectfw.InputError, match=f"panels.*{words}"):
        study(table_of(*base_table()), **keys)


@settings(max_examples=5)
@given(seed=st.integers(0, 999), classifier=st.sampled_from(["lda", "qda"]))
def test_the_thorough_search_scores_as_refits_do_and_finds_the_best_pair_and_triple(seed, classifier):
    X, y = base_table(seed, noise=4)
    keys = {"criterion": "brier", "patience": None, "max_features": 6}
    thorough, every = (
        selectfw.select(X, y, classifier, search=name, **keys).steps for name in ("thorough", "exhaustive")
    )
    assert [len(step.subset) for step in thorough] == [1, 2, 3, 4, 5, 6]
    assert [set(step.subset) for step in thorough[:3]] == [set(step.subset) for step in every[:3]]
    for step in thorough:
        probabilities = selectfw.leave_one_out(X[list(step.subset)], y, classifier)
        assert step.brier == pytest.approx(np.square(probabilities - (y[:, None] == ["one", "two"])).sum() / len(y))


def test_swaps_and_removals_find_a_pair_that_forward_selection_misses():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    shared = 3 * rng.normal(size=300)
    X = pd.DataFrame({"a": shared + 2 * y, "b": shared + 0.3 * rng.normal(size=300), "decoy": y + rng.normal(size=300)})
    X = X.join(pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("noise"))
    keys = {"criterion": "brier", "max_features": 2}
    assert "decoy" in selectfw.select(X, y, **keys).features
    assert sorted(selectfw.select(X, y, search={"thorough": {"subsets": 0}}, **keys).features) == ["a", "b"]


def coin_flips(rng, share, rows=200):
    wrong = (rng.random(rows) < share) * 1.0
    return Losses(wrong, wrong, wrong, 1)


def test_the_classifier_for_a_fold_is_picked_without_it():
    rng, folds, errors = np.random.default_rng(0), (np.arange(200) % 10)[None], []
    for _ in range(40):
        field = [coin_flips(rng, 0.5) for _ in range(20)]
        final, by_fold = picks(
            field, np.zeros((20, 10), dtype=bool), folds, Criterion(1 - np.eye(2), 200, loose=True), None
        )
        errors.append(
            (field[final].error, np.mean([field[by_fold[fold]].wrong[row] for row, fold in enumerate(folds[0])]))
        )
    lucky, honest = np.mean(errors, axis=0)
    assert lucky < 0.45 and honest == pytest.approx(0.5, abs=0.02)


def test_a_panel_that_misses_a_rare_class_is_not_enough():
    rng, y = np.random.default_rng(0), 1 * (np.arange(400) < 10)
    best, same = coin_flips(rng, 0.1, 400), coin_flips(rng, 0.08, 400)
    wrong = np.maximum(same.wrong, y)
    blind = replace(same, criterion=wrong, wrong=wrong)
    assert recommended([blind], best, 0.0, 0.5, 0 * y, None, 0).place == 0
    assert recommended([blind], best, 0.0, 0.5, y, None, 0) is None
    assert recommended([blind, same], best, 0.0, 0.5, y, None, 0).place == 1


def test_a_panel_that_does_not_beat_guessing_is_not_enough():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    sizes, best = [coin_flips(rng, share, 100) for share in (0.12, 0.05)], coin_flips(rng, 0.08, 100)
    assert recommended(sizes, best, 0.05, 0.5, y, None, 0).place == 0
    assert recommended(sizes, best, 0.05, sizes[0].error, y, None, 0).place == 1


def test_the_luck_of_the_best_model_is_allowed_for():
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    sizes, best = [coin_flips(rng, share, 4000) for share in (0.3, 0.15, 0.1)], coin_flips(rng, 0.1, 4000)
    assert recommended(sizes, best, 0.0, 0.5, y, None, 0).place == 2
    assert recommended(sizes[:2], best, 0.06, 0.5, y, None, 0).place == 1
    assert recommended(sizes[:2], best, 0.0, 0.5, y, None, 0) is None


def test_about_half_the_luck_of_a_size_that_passes_by_chance_is_taken_off():
    rng, y, errors = np.random.default_rng(0), np.arange(100) % 2, []
    for _ in range(150):
        sizes = [coin_flips(rng, 0.3, 100) for _ in range(10)]
        if choice := recommended(sizes, coin_flips(rng, 0.17, 100), 0.0, 0.5, y, None, 0):
            errors.append(sizes[choice.place].error + np.array([0, choice.luck_in_error]))
    lucky, allowing_for_it = np.mean(errors, axis=0)
    assert lucky < 0.26 and 0.4 < (allowing_for_it - lucky) / (0.3 - lucky) < 1


def test_a_size_that_was_never_in_doubt_has_no_luck():
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    poor, good = coin_flips(rng, 0.4, 1000), coin_flips(rng, 0.1, 1000)
    choice = recommended([poor, good, good], good, 0.0, 0.5, y, None, 0)
    assert choice.place == 1 and choice.luck_in_error < 0.001


def test_a_campaign_has_each_sizes_best_panel_and_consensus_signals(tmp_path):
    campaign = {"vary": {"data.ignore": [["hue", "gloss"], []]}}
    study(three_causes(0, 300), out=tmp_path, campaign=campaign, panels={"sizes": [1, 3]})
    results = selectfw.load_results(tmp_path)
    assert results.document == json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    three = results.document["panels"][1]
    assert (three["study"], causes_in(three["features"])) == ("002", ["gloss", "hue", "length"])
    assert sorted(selectfw.load_model(tmp_path / "studies" / "002", size=3).columns) == sorted(three["features"])
    leader = results.document["signals"][0]
    assert (causes_in(leader["features"]), len(leader["features"]), leader["studies"]) == (["length"], 6, 2)
    assert "Consensus signals" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("gain", "expected"), [(0.0, 0), (0.002, 0), (0.1, 2)])
def test_the_first_search_stands_unless_another_is_better_by_more_than_chance(gain, expected):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    noise = rng.uniform(-0.2, 0.2, 400)
    right = [0.7 + noise, 0.6 + noise, 0.7 + gain + rng.permutation(noise)]
    held_out = [np.where(np.eye(2)[y] > 0, each[:, None], 1 - each[:, None])[None] for each in right]
    assert trusted_searches(held_out, y, [np.arange(0)], Criterion(1 - np.eye(2), 400), None) == [expected]


def test_the_rule_comes_with_the_transforms_that_it_needs(tmp_path):
    counts = np.random.default_rng(0).poisson(np.repeat([[2, 5], [9, 5]], 40, axis=0))
    table = pd.DataFrame(counts, columns=["a", "b"]).assign(kind=np.repeat(["x", "y"], 40))
    study(table, out=tmp_path, transforms=[{"log": {"offset": 1}}], panels={"sizes": [1]})
    assert "First transform the table by log (offset = 1," in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(3))
def test_a_marker_with_one_odd_row_is_enough(seed):
    rng, kind = np.random.default_rng(seed), np.arange(120) % 2
    table = pd.DataFrame(rng.normal(size=(120, 3)), columns=list("abc")).assign(marker=kind, kind=kind)
    table.loc[seed, "marker"] = 1 - kind[seed]
    panels = study(table, ["lda", "rda", "plsda"], panels={"sizes": [1, 2, 3]}, importance={"subsets": 0}).panels
    assert panels["error"].max() < 0.02
    assert panels["features"][panels["recommended"]].tolist() == ["marker"]


def test_a_panel_that_misses_all_of_a_tiny_class_is_not_enough():
    rng, y = np.random.default_rng(0), (np.arange(400) < 5).astype(int)
    rest = coin_flips(rng, 0.1, 400)

    def finding(count):
        wrong = np.where(y, np.arange(400) >= count, rest.wrong).astype(float)
        return replace(rest, criterion=wrong, wrong=wrong)

    assert recommended([finding(0), finding(2)], finding(2), 0.0, 0.5, y, None, 0).place == 1
    assert recommended([finding(0), finding(1)], finding(1), 0.0, 0.5, y, None, 0).place == 0


def test_a_panel_that_a_larger_one_beats_is_not_enough_however_poor_the_best_model_is():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    one, two, best = (coin_flips(rng, share, 400) for share in (0.16, 0.06, 0.18))
    assert recommended([one], best, 0.0, 0.5, y, None, 0).place == 0
    assert recommended([one, two], best, 0.0, 0.5, y, None, 0).place == 1


def test_the_columns_behind_a_panel_are_named():
    results = study(three_causes(0, 200), panels={"sizes": [1]}, transforms=[{"snv": {"columns": "*"}}])
    [panel] = results.document["panels"]
    assert len(panel["columns"]) == panel["made_from"] > 1 and panel["features"][0] in panel["columns"]


@pytest.mark.parametrize(
    ("subsets", "expected"),
    [("ab cd dc cd ce", "cd"), ("ab cd cd cd ba", "ab"), ("ab cd cd ce cf", "ab"), ("ab", "ab")],
)
def test_a_panel_is_the_subset_that_its_error_is_about(subsets, expected):
    assert delivered([Offer("knn", list(each)) for each in subsets.split()]).features == list(expected)


@pytest.mark.parametrize(("are_mixed", "expected"), [(True, 1), (False, 0)])
def test_a_few_groups_give_a_recommended_panel_only_if_each_holds_both_classes(are_mixed, expected):
    table = three_causes(0, 240)
    years = np.arange(240) // 60 if are_mixed else np.arange(240) % 4
    keys = {"data": {"group": "year"}, "panels": {"sizes": [1, 2, 3]}}
    results = study(table.assign(year=2020 + years), **keys, **NO_RANKING)
    answer = " ".join(results.document["answer"])
    assert results.best["beats_majority"] is None
    assert sum(panel["recommended"] for panel in results.document["panels"]) == expected
    assert "too few groups to tell" in answer
    assert ("these groups cannot rule out" in answer) != are_mixed


def test_many_mixed_groups_must_show_that_a_model_beats_guessing():
    y = np.arange(120) % 2
    assert are_few_and_mixed(np.arange(120) // 30, y)
    assert not are_few_and_mixed(np.arange(120) // 4, y)
