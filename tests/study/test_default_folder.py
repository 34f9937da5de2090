"""Without --out, a study finds its own results folder again, and leaves those of other studies alone."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from selectfw.cli.main import app
from selectfw.registry import installed
from selectfw.results.folder import Folder
from selectfw.results.origin import folder_for, origin_of, record_origin
from selectfw.spec.campaign import studies
from selectfw.spec.source import WrittenSpec, read
from studies import table_of
from tables import base_table

QUICK = "classifiers: [lda]\nvalidation: {folds: 2}\nimportance: {subsets: 0}\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def put(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def claim(found, column, data_dir=None):
    """The name of the folder that a run would take, which it then holds."""
    origin = origin_of(found, [column] * len(found), data_dir)
    folder = folder_for(origin, Path("results", "data"), installed())
    with Folder(folder).claimed():
        record_origin(origin, folder, installed())
    return folder.name


def rank(path, label="kind", column=None, extractors=None, **data):
    values = {"data": {"path": path, "label": label} | data, "extractors": extractors}
    return claim(studies(WrittenSpec(values), installed()), column or label)


def run(spec, column="kind", data_dir=None):
    data_dir = data_dir and Path(data_dir)
    return claim(studies(read(Path(spec)), installed(), data_dir), column, data_dir)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"path": "2023/data.csv"}, {"path": "2024/data.csv"}),
        ({"path": "data.csv"}, {"path": "data.xlsx"}),
        ({"path": "data.2023.csv"}, {"path": "data.2024.csv"}),
        ({"path": "data.csv"}, {"path": "data.csv", "label": "site"}),
        ({"path": "data", "extractors": ["size"]}, {"path": "data", "extractors": ["grain"]}),
    ],
)
def test_other_data_gets_another_folder_and_each_finds_its_own(first, second):
    assert [rank(**each) for each in (first, second, first, second)] == ["data", "data-2"] * 2


@pytest.mark.parametrize(
    "again", [{"label": "last"}, {"label": None}, {"ignore": ["x0"]}, {"group": "plot"}, {"path": "a/../data.csv"}]
)
def test_a_refined_rank_keeps_its_folder(again):
    assert rank("data.csv") == rank(**{"path": "data.csv", "column": "kind"} | again) == "data"


@pytest.mark.parametrize("other", ["b/data.yaml", "a/data.yml"])
def test_specs_of_one_name_keep_their_own_folders_through_edits(other):
    specs = [put(name, "data: {example: iris}") for name in ("a/data.yaml", other)]
    assert [run(spec) for spec in specs] == ["data", "data-2"]
    for spec in specs:
        put(spec, "data: {path: new.csv}\nseed: 4")
    assert [run(spec) for spec in specs] == ["data", "data-2"]


def test_another_data_dir_is_another_study():
    spec = put("data.yaml", "data: {path: t.csv}")
    for year in ("2023", "2024"):
        Path(year).mkdir()
    assert [run(spec, data_dir=year) for year in ("2023", "2024", "2023")] == ["data", "data-2", "data"]


def test_a_spec_takes_over_from_rank_but_not_rank_from_a_spec():
    assert rank("data.csv") == "data"
    assert run(put("other/data.yaml", "data: {path: data.csv, label: kind}")) == "data-2"
    assert run(put("data.yaml", "data: {path: data.csv, label: kind}")) == "data"
    assert rank("data.csv") == "data-3"
    assert run("data.yaml") == "data"


def test_a_moved_project_keeps_its_folders(tmp_path, monkeypatch):
    def both():
        return [rank("a/data.csv"), run(put("data.yaml", "data: {path: b/data.csv}"))]

    assert both() == ["data", "data-2"]
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path("project").rename(tmp_path / "renamed"))
    assert both() == ["data", "data-2"]


def test_a_deleted_folder_does_not_draw_a_study_from_its_own():
    assert [rank("a/data.csv"), rank("b/data.csv")] == ["data", "data-2"]
    Path("results/data").rename("kept")
    assert rank("b/data.csv") == "data-2"


@pytest.mark.parametrize("kept", ["data-2026", "data-2", "data-20270102"])
def test_a_folder_that_the_user_has_renamed_is_kept(kept):
    assert rank("data.csv") == "data"
    Path("results/data").rename(f"results/{kept}")
    assert rank("data.csv") == "data"


def test_a_numbered_folder_that_the_user_has_named_is_kept():
    origin = origin_of(studies(WrittenSpec({"data": {"path": "data.csv", "label": "kind"}}), installed()), ["kind"])
    with Folder(Path("results/data-1")).claimed():
        record_origin(origin, Path("results/data-1"), installed(), chosen=False)
    assert rank("data.csv") == "data"


def test_results_that_were_moved_into_another_project_are_kept(tmp_path, monkeypatch):
    assert run(put("data.yaml", "data: {path: wheat.csv}")) == "data"
    (tmp_path / "other").mkdir()
    Path("results").rename(tmp_path / "other/results")
    monkeypatch.chdir(tmp_path / "other")
    assert run(put("data.yaml", "data: {path: rice.csv}")) == "data-2"


def test_a_run_that_fails_leaves_a_folder_to_its_study(monkeypatch):
    def full_disk(folder):
        raise OSError("No space left on device")

    table_of(*base_table()).to_csv("t.csv", index=False)
    ours, theirs = (put(name, "data: {path: t.csv, label: kind}\n" + QUICK) for name in ("data.yaml", "other.yaml"))
    assert CliRunner().invoke(app, ["run", ours, "--jobs", "0"]).exit_code == 0
    monkeypatch.setattr(Folder, "publish", full_disk)
    assert CliRunner().invoke(app, ["run", theirs, "--out", "results/data", "--jobs", "0"]).exit_code != 0
    assert run(ours) == "data"


@pytest.mark.parametrize("label", ["kind", None])
def test_a_folder_without_an_origin_is_known_by_its_spec(label):
    Path("results/data/.selectfw").mkdir(parents=True)
    put("results/data/results.json", "{}")
    put("results/data/spec.yaml", f"data: {{path: ['{Path('a/data.csv').absolute()}'], label: {label or 'null'}}}")
    assert rank("b/data.csv", label, "kind") == "data-2"
    assert rank("a/data.csv", "site") == "data-3"
    assert rank("a/data.csv", label, "kind") == "data"


def test_results_of_unknown_origin_are_left_alone():
    Path("results/data/.selectfw").mkdir(parents=True)
    put("results/data/results.json", "{}")
    put("results/data/.selectfw/origin.json", "{")
    assert rank("data.csv") == "data-2"


@pytest.mark.skipif(os.name == "nt", reason="names are Unicode on Windows")
def test_a_name_that_is_not_utf8_finds_its_folder(tmp_path):
    found = studies(WrittenSpec({"data": {"path": "data.csv"}}), installed())
    origin = origin_of(found, ["kind"]).moved(tmp_path, tmp_path / os.fsdecode(b"\xe5r"))
    with Folder(Path("results/data")).claimed():
        record_origin(origin, Path("results/data"), installed())
    assert folder_for(origin, Path("results/data"), installed()).name == "data"


def test_the_command_line_says_where_the_results_went():
    def command(*words):
        result = CliRunner().invoke(app, [*words, "--jobs", "0"], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    def rows(folder):
        return json.loads(Path(folder, "results.json").read_text())["data"]["rows"]

    table = table_of(*base_table())
    for year, part in {"2023": table, "2024": table.iloc[5:-5]}.items():
        put(f"{year}/data.yaml", "data: {path: t.csv, label: kind}\n" + QUICK)
        part.to_csv(f"{year}/t.csv", index=False)
    command("run", "2023/data.yaml")
    assert str(Path("results/data-2/report.html")) in command("run", "2024/data.yaml")
    command("run", "results/data-2/spec.yaml")
    assert (rows("results/data"), rows("results/data-2")) == (60, 50)
    assert run("2024/data.yaml") == "data-2"
    command("run", "2024/data.yaml", "--out", "results/data")
    assert rows("results/data") == 50
    assert sorted(path.name for path in Path("results").iterdir()) == ["data", "data-2"]
