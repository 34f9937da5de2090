"""`predict --out` and `extract --out` replace their own earlier files, and nothing of the user's or of a study."""

import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import selectfw
from selectfw import InputError
from selectfw.cli.main import app
from selectfw.files.output import replacing
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan
from studies import study, table_of
from tables import base_table


def command(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--jobs", "1"], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def add_column(path, name="checked", place=None):
    rows = [line.split(",") for line in path.read_text().splitlines()]
    for row in rows:
        row.insert(len(row) if place is None else place, name if row is rows[0] else "yes")
    path.write_text("".join(",".join(row) + "\n" for row in rows))


def assert_refused(words, file, message):
    before = file.read_bytes()
    with pytest.raises(InputError, match=message):
        command(*words)
    assert file.read_bytes() == before


@pytest.fixture
def forget(monkeypatch, tmp_path):
    """Go on as on another machine, whose cache knows none of the files."""
    return lambda: monkeypatch.setenv("SELECTFW_CACHE", str(tmp_path / "other cache"))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder, (X, y) = tmp_path_factory.mktemp("home"), base_table()
    X.to_csv(folder / "new.csv", index=False)
    X.head(5).to_csv(folder / "few.csv", index=False)
    table_of(X, y).head(20).assign(x0=0.5).to_csv(folder / "test.csv", index=False)
    study(table_of(X, y), out=folder / "first", data={"test": folder / "test.csv"})
    study(table_of(X, np.where(y == "one", 'a, "b"', "c")), out=folder / "second")
    return folder


@pytest.mark.parametrize("remembered", [True, False])
def test_predict_replaces_its_own_table(home, tmp_path, forget, remembered):
    out = tmp_path / "p.csv"
    command("predict", home / "second", home / "new.csv", home / "few.csv", "--out", out)
    if not remembered:
        forget()
    for _ in range(2):
        command("predict", home / "first", home / "few.csv", "--out", out)
    assert out.read_text().startswith("id,predicted,p_one,p_two,")
    assert len(out.read_text().splitlines()) == 6


@pytest.mark.parametrize("remembered", [True, False])
@pytest.mark.parametrize(("name", "place"), [("checked", None), ("p_value", None), ("", None), ("lot", 1), ("far", 5)])
def test_predict_keeps_a_table_with_an_added_column(home, tmp_path, forget, remembered, name, place):
    words = ["predict", home / "first", home / "new.csv", "--out", tmp_path / "p.csv"]
    command(*words)
    add_column(tmp_path / "p.csv", name, place)
    if not remembered:
        forget()
    assert_refused(words, tmp_path / "p.csv", "would be lost")
    assert {path.name for path in tmp_path.glob("*.*")} == {"p.csv", "p_composition.csv"}


def test_predict_keeps_a_table_with_a_corrected_cell(home, tmp_path):
    out = tmp_path / "p.csv"
    words = ["predict", home / "first", home / "new.csv", "--out", out]
    command(*words)
    out.write_text(out.read_text().replace(",one,", ",two,", 1))
    assert_refused(words, out, "has been changed")
    out.unlink()
    command(*words)


def test_a_table_that_is_saved_meanwhile_is_kept(tmp_path):
    path = tmp_path / "t.csv"
    with pytest.raises(InputError, match="other data"), replacing(path, b"id,") as file:
        file.write("id,a\n")
        path.write_text("mine")
    assert path.read_text() == "mine"


@pytest.mark.parametrize("file", ["first/test_predictions.csv", "first/predictions.csv", "second/predictions.csv"])
def test_predict_keeps_the_files_of_any_study(home, file):
    assert_refused(["predict", home / "first", home / "new.csv", "--out", home / file], home / file, "a study's")


def test_a_study_is_known_without_its_hidden_files(home, tmp_path):
    copy = shutil.copytree(home / "first", tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    words = ["predict", copy / "model.npz", home / "new.csv", "--out"]
    assert_refused([*words, copy / "predictions.csv"], copy / "predictions.csv", "a study's")
    for folder in (copy, copy, home / "first", home / "first"):
        command(*words, folder / "mine.csv")


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    layout = Layout(kernels=8, touching=0, specks=2, cut=0, size=(50, 35), falloff=0, dpi=120)
    for seed, (name, length) in enumerate({"short": 5.5, "long": 7.5}.items()):
        (folder / "scans" / name).mkdir(parents=True)
        pixels, _ = draw_scan(Variety(length, 3.0, (200, 155, 95)), layout, seed)
        Image.fromarray(pixels).save(folder / "scans" / name / "a.png")
    spec = {"data": {"path": folder / "scans", "group": "none"}, "extractors": ["size"], "classifiers": ["lda"]}
    selectfw.run(spec | {"validation": {"folds": 2}, "importance": {"subsets": 0}}, folder / "results", jobs=0)
    return folder


@pytest.mark.parametrize("remembered", [True, False])
@pytest.mark.parametrize(("name", "place"), [("t.csv", 2), ("t.csv", None), ("t_rejects.csv", None)])
def test_extract_keeps_a_table_with_an_added_column(scans, tmp_path, forget, remembered, name, place):
    words = ["extract", scans / "scans", "--extractor", "size", "--out", tmp_path / "t.csv"]
    command(*words)
    add_column(tmp_path / name, place=place)
    if not remembered:
        forget()
    assert_refused(words, tmp_path / name, "would be lost")


def test_extract_keeps_the_features_of_a_study(scans):
    file = scans / "results" / "features.csv"
    assert_refused(["extract", scans / "scans", "--extractor", "size", "--out", file], file, "a study's")


@pytest.mark.parametrize("name", ["lot_composition.csv", "lot_rejects.csv", "lot_overlays/a.png.jpg"])
def test_predict_keeps_an_edited_side_file(scans, tmp_path, name):
    words = ["predict", scans / "results", scans / "scans/long/a.png", "--out", tmp_path / "lot.csv"]
    command(*words)
    command(*words)
    with (tmp_path / name).open("r+b") as file:
        file.seek(0, 2)
        file.write(b"looked at\n")
    assert_refused(words, tmp_path / name, "has been changed")


def test_the_overlays_of_a_replaced_table_go_with_it(scans, tmp_path):
    (tmp_path / "other.png").write_bytes((scans / "scans/long/a.png").read_bytes())
    words = ["--extractor", "size", "--out", tmp_path / "t.csv"]
    command("extract", scans / "scans/long/a.png", *words)
    (tmp_path / "t_overlays" / "mine.jpg").write_text("mine")
    command("extract", tmp_path / "other.png", *words)
    assert sorted(path.name for path in (tmp_path / "t_overlays").glob("*.jpg")) == ["mine.jpg", "other.png.jpg"]


def test_a_folder_of_the_users_gets_no_overlays(scans, tmp_path):
    (tmp_path / "t_overlays").mkdir()
    (picture := tmp_path / "t_overlays" / "a.png.jpg").write_text("mine")
    words = ["extract", scans / "scans/long/a.png", "--extractor", "size", "--out", tmp_path / "t.csv"]
    assert_refused(words, picture, "did not make")


def test_edited_rejects_leave_the_composition_of_their_lot(scans, tmp_path):
    out = ["--out", tmp_path / "lot.csv"]
    command("predict", scans / "results", scans / "scans/long/a.png", *out)
    add_column(tmp_path / "lot_rejects.csv")
    another = ["predict", scans / "results", scans / "scans/short/a.png", *out]
    assert_refused(another, tmp_path / "lot_composition.csv", "lot_rejects.csv")
