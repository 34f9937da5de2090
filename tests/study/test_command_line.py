import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from studies import command, table_of
from tables import base_table


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder, (X, y) = tmp_path_factory.mktemp("home"), base_table()
    table = table_of(X.rename(columns={"x0": "[red]\x1b[2Jx"}), np.where(y == "one", "<b>", "two"))
    table.to_csv(folder / "b.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def ranked(home):
    return command("rank", "b.csv", "--label", "kind", cwd=home)


def test_rank_compares_the_default_classifiers(home, ranked):
    assert ranked.returncode == 0, ranked.stderr
    assert len(json.loads((home / "results/b/results.json").read_text())["models"]) == 9
    assert "completeness" in ranked.stdout
    assert "[red]" in ranked.stdout
    assert "\x1b" not in ranked.stdout


def test_status_shows_the_leaders(home, ranked):
    best = json.loads((home / "results/b/results.json").read_text())["best"]["classifier"]
    shown = command("status", "results/b", cwd=home).stdout
    assert shown.startswith("Finished.")
    assert best in shown


def test_predict_writes_a_table_and_never_over_other_data(home, ranked):
    assert command("predict", "results/b", "b.csv", "--out", "p.csv", cwd=home).returncode == 0
    assert list(pd.read_csv(home / "p.csv"))[:4] == ["id", "predicted", "p_<b>", "p_two"]
    before = (home / "b.csv").read_bytes()
    assert command("predict", "results/b", "b.csv", "--out", "b.csv", cwd=home).returncode == 2
    assert (home / "b.csv").read_bytes() == before


def test_check_runs_nothing(home):
    (home / "c.yaml").write_text("data: {path: b.csv, label: kind}")
    checked = command("check", "c.yaml", cwd=home)
    assert "60 rows, 4 features" in checked.stdout
    assert not (home / "results/c").exists()


def test_a_misspelt_column_has_status_2_with_file_and_line(home):
    (home / "d.yaml").write_text("data:\n  path: b.csv\n  label: knid\n")
    failed = command("run", "d.yaml", cwd=home)
    assert failed.returncode == 2
    assert failed.stderr.startswith("selectfw: d.yaml, line 3: data.label")
    assert "'kind'" in failed.stderr
    assert not (home / "results/d").exists()


@pytest.mark.parametrize("words", [["--help"], ["run", "e.yaml"]])
def test_help_and_faults_in_a_spec_need_no_heavy_library(home, words):
    (home / "e.yaml").write_text("data: {example: iris}\nselection: {serach: none}")
    call = [sys.executable, "-X", "importtime", "-m", "selectfw", *words]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(call, capture_output=True, text=True, cwd=home).stderr.splitlines()
    }
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "matplotlib", "pandas"}


@pytest.mark.parametrize(("words", "remedy"), [(["rank", "f.yaml"], "selectfw run f.yaml"), (["run", "."], "rank")])
def test_the_wrong_command_points_to_the_right_one(home, words, remedy):
    (home / "f.yaml").write_text("data: {example: iris}")
    failed = command(*words, cwd=home)
    assert failed.returncode == 2
    assert remedy in failed.stderr


def test_predictions_for_several_tables_name_their_file(home, ranked):
    pd.read_csv(home / "b.csv").head(2).to_csv(home / "few.csv", index=False)
    assert command("predict", "results/b", "few.csv", "b.csv", "--out", "both.csv", cwd=home).returncode == 0
    assert list(pd.read_csv(home / "both.csv")["file"]) == ["few.csv"] * 2 + ["b.csv"] * 60


def test_a_model_of_a_table_refuses_a_folder(home, ranked):
    (home / "photos").mkdir()
    refused = command("predict", "results/b", "photos", "--out", "q.csv", cwd=home)
    assert (refused.returncode, "photos is a folder" in refused.stderr) == (2, True)
