"""What a study claims beside its headline must hold under groups, other priors and the choice among models."""

import re

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.evaluation.contender import Answers, Competitor, Losses, best_first
from selectfw.evaluation.rival import RivalScore, against_rival
from selectfw.evaluation.statistics import error_on_test, independent_tests, share_interval
from selectfw.records.basics import ModelId, Variant
from selectfw.selection.criterion import Criterion
from studies import study

QUICK = {"selection": {"search": "none"}, "importance": {"subsets": 0}}


def table(rng, usual, rare, apart):
    is_rare = np.repeat([False, True], [usual, rare])
    values = rng.normal(size=(len(is_rare), 2)) + np.outer(is_rare, [apart, 0])
    return pd.DataFrame(values, columns=["a", "b"]).assign(kind=np.where(is_rare, "rare", "usual"))


def frames(rng, count, rows):
    """Mistakes at a rate of 20%, which differs between frames."""
    groups = np.repeat(np.arange(count), rows)
    return 1.0 * (rng.random(len(groups)) < rng.beta(2, 8, count)[groups]), groups


@pytest.mark.parametrize(("count", "rows", "named"), [(1, 400, True), (3, 200, True), (30, 50, True), (30, 50, False)])
def test_the_interval_on_test_data_allows_for_its_groups(count, rows, named):
    rng, intervals = np.random.default_rng(0), []
    for _ in range(200):
        wrong, groups = frames(rng, count, rows)
        intervals.append(error_on_test(wrong, groups if named else None, *frames(rng, 30, 50)).interval)
    assert np.mean([each.low <= 0.2 <= each.high for each in intervals]) > 0.9
    assert np.median([each.high - each.low for each in intervals]) < 0.6 / np.sqrt(count)


def test_more_scans_of_the_same_test_samples_do_not_narrow_the_interval(tmp_path):
    rng, widths = np.random.default_rng(0), []

    def scanned(samples, times, prefix):
        scans = samples.assign(sample=[f"{prefix}{row}" for row in samples.index]).loc[samples.index.repeat(times)]
        return scans.assign(b=scans["b"] + rng.normal(0, 0.01, len(scans)))

    training, test = scanned(table(rng, 40, 40, 2), 3, "S"), table(rng, 20, 20, 2)
    for times in (1, 10):
        scanned(test, times, "T").to_csv(path := tmp_path / f"{times}.csv", index=False)
        low, high = study(training, data={"group": "sample", "test": str(path)}, **QUICK).best["test"]["interval"]
        widths.append(high - low)
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_one_group_does_not_show_how_groups_differ():
    hits = 1.0 * (np.arange(100) > 0)
    assert share_interval(hits, np.zeros(100, dtype=int)).low < 0.25


def test_a_model_for_equal_priors_is_held_to_guessing_in_that_mix():
    rng = np.random.default_rng(0)
    real, noise = (study(table(rng, 900, 100, apart), priors="equal", **QUICK).best for apart in (1.5, 0))
    assert real["error"] > real["majority"]["error"]
    assert (real["beats_majority"], noise["beats_majority"]) == (True, False)


def test_a_purity_cut_and_the_reliability_hold_in_the_mix_of_the_priors(tmp_path):
    rng, keys = np.random.default_rng(0), {"priors": {"usual": 0.95, "rare": 0.05}, "report": {"purity": {"rare": 0.8}}}
    results = study(table(rng, 2000, 2000, 2.5), out=tmp_path, **keys, **QUICK).document
    new = table(rng, 19_000, 1000, 2.5)
    taken = selectfw.load_model(tmp_path).predict(new)["p_rare"] >= results["purity"][0]["threshold"]
    assert results["purity"][0]["target"] == 0.8
    # Within the sampling error of the new rows. A cut for the table's mix alone would give under 0.2.
    assert 0.77 < (new["kind"][taken] == "rare").mean() < 0.95
    assert np.mean([each["low"] <= each["promised"] <= each["high"] for each in results["reliability"]]) > 0.8


def test_tests_count_as_fewer_the_more_alike_they_are():
    apart = list(np.random.default_rng(0).normal(size=(8, 2000)))
    assert independent_tests(apart, None) == pytest.approx(8, rel=0.15)
    assert independent_tests(apart[:2] * 4, None) == pytest.approx(2, rel=0.15)


def test_the_luckiest_of_many_guessers_does_not_beat_a_rival_that_guesses():
    rng, y, criterion = np.random.default_rng(0), np.arange(200) % 2, Criterion(1 - np.eye(2), 200)
    wins = covered = 0
    for _ in range(60):
        field = []
        for name, held_out in enumerate(rng.dirichlet([1, 1], (12, 1, 200))):
            losses = Losses.of(held_out, y, criterion, 1)
            field.append(Competitor(ModelId(str(name), Variant.ALL), [], Answers.held_out_only(held_out), losses))
        rival = RivalScore("score", rng.random(200), 1, "star", 0.5)
        found = against_rival(rival, y, best_first(field, criterion, None), None, None, 0)
        wins += found.p_value < 0.05 and found.model.error.value < found.rival.error.value
        covered += found.model.error.interval.low <= 0.5 <= found.model.error.interval.high
    assert wins <= 4
    assert covered >= 55


def test_a_rival_with_scores_in_one_group_is_compared_there():
    rng = np.random.default_rng(0)
    rows = table(rng, 120, 120, 2).assign(farm=np.arange(240) % 12)
    rows["score"] = rows["a"].where(rows["farm"] == 0)
    rival = {"column": "score", "class": "rare", "threshold": 1}
    found = study(rows, ["lda", "qda"], data={"group": "farm"}, report={"rival": rival}, **QUICK).document["rival"]
    assert (found["rows"], found["p_value"]) == (20, 1)


@pytest.mark.parametrize("selection", [{}, {"criterion": "cost", "cost": {"rare": {"usual": 3}}}])
def test_the_best_model_is_that_for_the_mix_of_the_priors(tmp_path, selection):
    """One neighbour takes no heed of priors, which serves it well on the table's own rows."""
    rng, keys = np.random.default_rng(0), QUICK | {"selection": QUICK["selection"] | selection}
    priors = {"usual": 0.95, "rare": 0.05}
    results = study(table(rng, 400, 400, 2.5), ["lda", {"knn": {"k": 1}}], tmp_path, priors=priors, **keys)
    new = table(rng, 19_000, 1000, 2.5)
    wrong = selectfw.load_model(tmp_path).predict(new)["predicted"] != new["kind"]
    costs = wrong * np.where(new["kind"] == "rare", 3 if selection else 1, 1)
    assert results.outcome.best.single.classifier == "lda"
    assert results.outcome.best.criterion == pytest.approx(costs.mean(), abs=0.015)


@pytest.mark.parametrize("rare", [300, 1200])
def test_an_estimated_mix_is_right_though_the_classifier_leans(tmp_path, rare):
    rng = np.random.default_rng(0)
    study(table(rng, 1700, 300, 2.5), [{"knn": {"k": 3}}], tmp_path, priors="equal", **QUICK)
    answers = selectfw.load_model(tmp_path).predict(table(rng, 2000 - rare, rare, 2.5), priors="estimate")
    assert answers["p_rare"].mean() == pytest.approx(rare / 2000, abs=0.04)


def test_the_error_by_objects_is_corrected_as_the_headline_is():
    rng = np.random.default_rng(3)
    kinds, centres = np.arange(60) % 2, rng.normal(size=(60, 5))
    centres[:, 0] += 1.5 * kinds
    is_doubtful = (centres[:, 0] > 0.75) != kinds
    sample = np.repeat(np.arange(60), np.where(is_doubtful, 6, 2))
    frame = pd.DataFrame(centres[sample] + rng.normal(0, 0.1, (len(sample), 5)), columns=list("abcde"))
    results = study(frame.assign(kind=kinds[sample], sample=sample), ["lda", "qda", "knn"], data={"group": "sample"})
    [note] = [each for each in results.notes if "every group counts once" in each]
    by_objects, by_rows = map(float, re.search(r"error of ([\d.]+)%.*not ([\d.]+)%", note).groups())
    best, predictions = results.outcome.best, results.predictions
    plain = (predictions["predicted"].astype(int) != kinds[sample]).groupby(sample).mean().mean()
    assert best.error.value > best.nested_error + 0.01
    assert by_rows == pytest.approx(100 * best.error.value, abs=0.06)
    assert by_objects == pytest.approx(100 * (plain + best.error.value - best.nested_error), abs=0.06)


def test_a_classifier_without_degrees_of_doubt_has_no_purity_curve_that_runs_backwards():
    rng = np.random.default_rng(0)
    kinds = np.arange(400) % 2
    frame = pd.DataFrame(rng.normal(size=(400, 2)) + 1.5 * kinds[:, None], columns=["a", "b"]).assign(kind=kinds)
    results = study(frame, [{"knn": {"k": 1}}], selection={"search": "none"})
    for curve in results.outcome.tradeoffs:
        assert (np.diff(curve.purity) <= 0).all()
