import re
import sqlite3
from contextlib import closing

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy.stats import spearmanr

import selectfw
from selectfw.progress import Progress
from selectfw.report.answer import of_dataset
from studies import QUICK, study, table_of
from tables import base_table

SMALL_RANKING = {"importance": {"subsets": 6, "max_size": 2}}


pytestmark = pytest.mark.usefixtures("no_page")


class Listener(Progress):
    ran = None

    def say(self, message):
        self.ran = int(re.match(r"Units of work: (\d+)", message)[1])


def campaign(home, vary, table=None, progress=False, **keys):
    (table_of(*base_table(noise=2)) if table is None else table).to_csv(home / "b.csv", index=False)
    spec = QUICK | {"data": {"path": "b.csv", "label": "kind"}, "classifiers": ["lda"], "campaign": {"vary": vary}}
    return selectfw.run(spec | SMALL_RANKING | keys, home / "out", data_dir=home, jobs=0, progress=progress)


def stored(home):
    with closing(sqlite3.connect(home / "out/record.sqlite")) as record:
        return record.execute("SELECT count(*) FROM units").fetchone()[0]


def test_the_leaderboard_effects_and_consensus_follow_from_the_studies(tmp_path):
    results = campaign(tmp_path, {"classifiers": ["lda", "knn"], "selection.max_features": [1, 3]})
    each = [selectfw.load_results(folder) for folder in sorted((tmp_path / "out/studies").iterdir())]
    errors = [one.best["nested_error"] for one in each]
    assert results.table("leaderboard")["nested_error"].tolist() == sorted(errors)
    assert results.best["error"] > results.best["nested_error"] == min(errors)
    assert results.table("effects")["mean_error"].tolist()[:2] == pytest.approx(
        [np.mean(errors[:2]), np.mean(errors[2:])]
    )
    ranks = pd.concat([one.ranking.set_index("feature")["rank"] for one in each], axis=1)
    assert results.ranking.set_index("feature")["mean_rank"].to_dict() == ranks.mean(axis=1).to_dict()
    agreement = spearmanr(ranks).statistic[np.triu_indices(4, 1)].mean()
    assert results.document["datasets"][0]["agreement"] == pytest.approx(agreement)
    assert selectfw.load_model(tmp_path / "out").name == results.best["model"]


def test_widening_runs_only_what_is_new(tmp_path):
    campaign(tmp_path, {"selection.search": ["forward"]})
    before, heard = stored(tmp_path), Listener()
    campaign(tmp_path, {"selection.search": ["forward", "backward"]}, progress=heard)
    assert 5 <= heard.ran == stored(tmp_path) - before < before


def test_changed_data_reuses_nothing(tmp_path):
    table = table_of(*base_table())
    campaign(tmp_path, {"seed": [0]}, table)
    before, heard = stored(tmp_path), Listener()
    table.loc[3, "x2"] += 1e-6
    campaign(tmp_path, {"seed": [0]}, table, progress=heard)
    assert heard.ran is None, "it speaks of the units only if some were reused"
    assert stored(tmp_path) == before


def test_studies_of_the_same_rows_share_their_folds(tmp_path):
    # Without x0 the rows sort otherwise, and only the same folds give the same model of x1 the same predictions.
    keys = {"selection": {"keep": "x1", "max_features": 1}, "importance": {"subsets": 0}}
    campaign(tmp_path, {"data.ignore": [[], ["x0"]]}, **keys)
    first, second = (selectfw.load_results(tmp_path / "out/studies" / number) for number in ("001", "002"))
    briers = [each.comparison.set_index("model")["brier"]["lda"] for each in (first, second)]
    assert briers[0] == pytest.approx(briers[1], abs=1e-12)


def test_other_rows_get_a_leaderboard_of_their_own(tmp_path):
    table_of(*base_table(1)).to_csv(tmp_path / "c.csv", index=False)
    results = campaign(tmp_path, {"data.path": ["b.csv", "c.csv"]})
    assert results.table("leaderboard")[["dataset", "rank"]].to_numpy().tolist() == [["b.csv", 1], ["c.csv", 1]]


def test_the_saved_spec_reruns_the_campaign_from_anywhere(tmp_path):
    results = campaign(tmp_path, {"selection.criterion": ["error", "brier"]})
    assert selectfw.run(tmp_path / "out/spec.yaml", jobs=0).document == results.document


def test_a_study_that_cannot_run_does_not_stop_the_rest(tmp_path):
    table = table_of(*base_table(noise=28))
    results = campaign(tmp_path, {"classifiers": ["qda", "lda"]}, table, selection={"search": "none"})
    assert results.table("leaderboard")["study"].tolist() == ["002"]
    assert any(note.startswith("Study 001 has no results") for note in results.notes)


def test_joint_tuning_prunes_gives_a_front_and_opens_in_optuna(tmp_path):
    X, y = base_table(noise=10)
    keys = {"tuning": {"joint": True, "trials": 25}, "validation": {"folds": 0}, "importance": {"subsets": 0}}
    [rda] = study(table_of(X, y), ["rda"], out=tmp_path, **keys).models
    finished = [trial for trial in rda["trials"] if not trial["pruned"]]
    assert 5 <= len(finished) < len(rda["trials"])
    assert rda["loo_errors"] == min(trial["errors"] for trial in finished)
    for point in rda["front"]:
        steps = selectfw.select(X, y, "rda", point["params"]).steps
        assert steps[point["size"] - 1].errors == point["errors"]
    assert (np.diff([point["errors"] for point in rda["front"]]) < 0).all()
    exported = optuna.load_study(study_name="rda", storage=f"sqlite:///{tmp_path / 'optuna.sqlite'}")
    assert [trial.params for trial in exported.trials] == [trial["params"] for trial in rda["trials"][1:]]


def test_a_time_budget_ends_joint_tuning():
    keys = {"tuning": {"joint": True, "seconds": 1e-9}, "importance": {"subsets": 0}}
    [rda] = study(table_of(*base_table()), ["rda"], **keys).models
    assert len(rda["trials"]) == 1


def test_a_varied_largest_size_is_not_taken_for_the_panel_to_measure():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = pd.DataFrame(rng.normal(size=(300, 6)) + 2 * np.outer(y, [1, 1, 1, 0, 0, 0]), columns=list("abcdef"))
    results = study(table_of(X, y), panels={}, campaign={"vary": {"selection.max_features": [1, 2]}})
    assert not any(row.panel.asked for row in results.outcome.datasets[0].panels)


def test_a_campaign_s_answer_gives_the_criterion_that_was_asked_for():
    keys = {"selection": {"criterion": "balanced_error"}, "campaign": {"vary": {"selection.max_features": [1, 2]}}}
    outcome = study(table_of(*base_table()), **keys).outcome
    said = " ".join(of_dataset(outcome.datasets[0], outcome.titles).sentences)
    assert f"balanced error of {100 * outcome.datasets[0].best.criterion:.1f}%" in said
