"""The rule that picks the best model, and the average of the leaders."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

import selectfw
from selectfw.evaluation.average import averaged
from selectfw.evaluation.contender import Answers, winner
from selectfw.procedure.answering import Answering
from studies import command, study

CLASSIFIERS = ["lda", {"knn": {"k": 15}}]


def two_kinds_of_signal(seed, rows):
    """A ring in two columns, which only kNN sees, and a faint shift in many, which only LDA sums well."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    X = rng.normal(size=(rows, 20))
    X[:, :2] *= 1 + 1.3 * y[:, None]
    X[:, 2:] += 0.3 * y[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(kind=np.array(["one", "two"])[y])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("average") / "results"
    table = two_kinds_of_signal(0, 800)
    table.loc[795:, "kind"] = None
    study(table, CLASSIFIERS, out, average=True, selection={"max_features": 2})
    return out


def test_within_a_standard_error_the_brier_score_decides():
    criteria, briers, sizes = np.array([0.10, 0.12, 0.2]), np.array([0.18, 0.16, 0.1]), np.array([3, 9, 9])
    assert winner(criteria, briers, sizes, margin=0.03) == 1
    assert winner(criteria, briers, sizes, margin=0.01) == 0
    assert winner(np.array([0.1, 0.1, 0.2]), briers, sizes, margin=None) == 0


def test_an_average_wins_and_the_answer_names_the_best_single_classifier(folder):
    results = selectfw.load_results(folder)
    best, compared = results.best, results.comparison.set_index("model")
    assert (best["model"], best["variant"]) == ("average", "average")
    assert {"lda:all", "knn"} <= best["members"].keys() and sum(best["members"].values()) == pytest.approx(1)
    assert best["single"]["model"] == compared.index[1]
    title = results.document["titles"][best["single"]["classifier"]]
    assert f"The best single classifier is {title} on" in " ".join(results.document["answer"])
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "What the average is made of" in page and "weighted average" in page
    assert f"k nearest neighbours on a subset ({best['members']['knn']:.0%})" in page
    assert "average" in results._repr_html_()


def test_its_error_holds_on_new_rows_and_beats_its_members(folder):
    fresh, best = two_kinds_of_signal(1, 10_000), selectfw.load_results(folder).best

    def error(name):
        return (selectfw.load_model(folder, name).predict(fresh)["predicted"] != fresh["kind"]).mean()

    assert best["interval"][0] < error(None) < best["interval"][1]
    assert error(None) < min(map(error, best["members"])) - 0.02


def test_the_saved_average_gives_what_the_study_gave_its_unlabelled_rows(folder):
    given = selectfw.load_results(folder).predictions[795:]
    again = selectfw.load_model(folder).predict(two_kinds_of_signal(0, 800)[795:])
    np.testing.assert_allclose(again["p_one"], given["p_one"], rtol=1e-5)


def test_the_written_spec_keeps_the_average_and_the_command_predicts_with_it(folder, tmp_path):
    assert yaml.safe_load((folder / "spec.yaml").read_text())["average"] is True
    two_kinds_of_signal(2, 10).to_csv(tmp_path / "new.csv", index=False)
    done = command("predict", folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    assert "10 rows classified by average" in done.stdout


def test_a_campaign_can_be_won_by_an_average(tmp_path):
    keys = {"campaign": {"vary": {"average": [False, True]}}, "selection": {"max_features": 2}}
    results = study(two_kinds_of_signal(0, 800), CLASSIFIERS, tmp_path, **keys)
    assert (results.best["model"], results.best["study"]) == ("average", "002")
    assert selectfw.load_model(tmp_path).name == selectfw.load_results(tmp_path).best["model"]


def test_a_fold_has_no_part_in_its_own_weights():
    """Among many guessers, weights from all rows would favour the lucky and seem to beat chance."""
    rng, errors = np.random.default_rng(0), []
    y, folds = np.arange(60) % 2, (np.arange(60) // 6)[None]
    for _ in range(40):
        guesses = rng.dirichlet([1, 1], size=(30, 60))
        guessers = [
            SimpleNamespace(id=place, answers=Answers(Answering(), each[None], each, each, each[:0]))
            for place, each in enumerate(guesses)
        ]
        _, answers = averaged(guessers, y, folds, None)
        errors.append([(each.argmax(axis=1) != y).mean() for each in (answers.held_out[0], answers.fitted)])
    honest, flattered = np.mean(errors, axis=0)
    assert flattered < 0.35 and 0.47 < honest < 0.53


def test_without_outer_folds_there_is_no_average():
    results = study(two_kinds_of_signal(0, 100), CLASSIFIERS, average=True, validation={"folds": 0})
    assert "average" not in set(results.comparison["model"])


def test_a_label_cannot_take_its_name():
    with pytest.raises(selectfw.InputError, match="label 'average'"):
        study(two_kinds_of_signal(0, 100), ["qda", {"lda": {"label": "average"}}], average=True)
