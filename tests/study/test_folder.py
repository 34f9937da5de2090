import io
import json
import os
import re
import signal
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw import InputError
from selectfw.files import archive
from selectfw.results.folder import Folder
from studies import QUICK, study, table_of
from tables import base_table

FILES = ["ranking.csv", "comparison.csv", "path.csv", "predictions.csv", "results.json", "spec.yaml"]


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    home = tmp_path_factory.mktemp("done")
    table_of(*base_table()).to_csv(home / "b.csv", index=False)
    spec = QUICK | {"data": {"path": home / "b.csv", "label": "kind"}, "classifiers": ["lda", "rda", "knn", "tree"]}
    return selectfw.run(spec, home / "out", jobs=0)


def test_the_resolved_spec_reruns_to_the_same_results(done, tmp_path):
    selectfw.run(done.folder / "spec.yaml", tmp_path, jobs=0)
    assert contents(tmp_path) == contents(done.folder)


def test_results_load_as_they_were(done):
    loaded = selectfw.load_results(done.folder)
    assert loaded.document == done.document
    pd.testing.assert_frame_equal(loaded.predictions, done.predictions, check_dtype=False)


@pytest.mark.parametrize("name", ["lda", "rda:all", "knn", "tree"])
def test_a_saved_model_makes_the_training_errors_of_its_fit(done, name):
    X, y = base_table()
    expected = done.comparison.set_index("model")["training_error"][name]
    assert (selectfw.load_model(done.folder, name).predict(X)["predicted"] != y).mean() == pytest.approx(expected)


def test_predict_matches_columns_by_name_and_needs_only_its_own(done):
    (X, _), model = base_table(1), selectfw.load_model(done.folder, "lda")
    assert len(model.columns) < 4
    with_few, with_all = model.predict(X[model.columns[::-1]].assign(extra=1)), model.predict(X)
    pd.testing.assert_frame_equal(with_few.drop(columns="typicality"), with_all.drop(columns="typicality"))
    with pytest.raises(InputError, match=f"no column '{model.columns[0]}'"):
        model.predict(X.drop(columns=model.columns[0]))


def test_rows_far_from_every_class_are_flagged(done):
    X, _ = base_table(1)
    X.loc[4] += 12
    assert np.flatnonzero(selectfw.load_model(done.folder).predict(X)["far"]).tolist() == [4]


def test_a_damaged_newer_or_pickled_model_is_refused(done, tmp_path):
    whole, pickled = (done.folder / "model.npz").read_bytes(), io.BytesIO()
    np.savez(pickled, json=np.array([{"format": 1}], dtype=object))
    flipped = bytearray(whole)
    flipped[zipfile.ZipFile(io.BytesIO(whole)).infolist()[2].header_offset - 3] ^= 1
    cases = [(each, "damaged") for each in (whole[:999], b"", bytes(flipped), pickled.getvalue())]
    for content, message in [*cases, (archive.pack({"format": 99}), "format 99")]:
        (tmp_path / "model.npz").write_bytes(content)
        with pytest.raises(InputError, match=message):
            selectfw.load_model(tmp_path)


def test_a_strangers_folder_is_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        study(table_of(*base_table()), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["results.json"]


def test_a_run_does_not_replace_its_own_input(done):
    with pytest.raises(InputError, match="would replace"):
        selectfw.run({"data": {"path": done.folder / "predictions.csv", "label": "label"}}, done.folder)


def test_a_busy_folder_is_refused(tmp_path):
    with Folder(tmp_path).claimed(), pytest.raises(InputError, match="Another run"):
        study(table_of(*base_table()), out=tmp_path)


def test_a_stale_lock_names_the_file_to_delete(tmp_path):
    with Folder(tmp_path).claimed():
        with pytest.raises(InputError, match="delete") as refusal, Folder(tmp_path).claimed():
            pass
        Path(re.search("delete (.*) and run again", str(refusal.value))[1]).unlink()
        assert not Folder(tmp_path).is_busy()


def publish(path, files):
    folder = Folder(path)
    with folder.claimed():
        for name, text in files.items():
            (folder.staging / name).parent.mkdir(exist_ok=True)
            (folder.staging / name).write_text(text)
        folder.publish()


def texts(path):
    files = [file for file in path.rglob("*") if file.is_file() and ".selectfw" not in file.parts]
    return {file.relative_to(path).as_posix(): file.read_text() for file in files}


@pytest.mark.parametrize("has_checksums", [True, False])
def test_edited_files_are_kept_whether_or_not_they_have_a_successor(tmp_path, has_checksums):
    publish(tmp_path, {"a.csv": "old", "b.csv": "old", "figures/c.svg": "old"})
    later = (tmp_path / ".selectfw/files.json").stat().st_mtime + 60
    for name in ("a.csv", "figures/c.svg"):
        (tmp_path / name).write_text("mine")
        os.utime(tmp_path / name, (later, later))
    if not has_checksums:
        (tmp_path / ".selectfw/checksums.json").unlink()
    publish(tmp_path, {"a.csv": "new", "b.csv": "new"})
    kept = {"a.edited.csv": "mine", "figures/c.edited.svg": "mine"}
    assert texts(tmp_path) == kept | {"a.csv": "new", "b.csv": "new"}
    (tmp_path / "a.csv").write_text("mine too")
    publish(tmp_path, {"a.csv": "newer"})
    assert texts(tmp_path) == kept | {"a.csv": "newer", "a.edited-2.csv": "mine too"}


@pytest.fixture
def heeds_ctrl_c():
    """A shell may have started the tests with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_waits_until_all_files_are_replaced(tmp_path, monkeypatch, heeds_ctrl_c):
    publish(tmp_path, {"a.csv": "old", "b.csv": "old", "results.json": "old"})
    replace = Path.replace

    def interrupted(path, target):
        if path.suffix == ".csv":
            signal.raise_signal(signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, new := {"a.csv": "new", "b.csv": "new", "results.json": "new"})
    assert texts(tmp_path) == new


def test_files_of_a_run_that_stopped_half_way_are_not_taken_for_edits(tmp_path, monkeypatch):
    def replace_but_not_the_last(source, target):
        if target.name == "results.json":
            raise KeyboardInterrupt
        os.replace(source, target)  # noqa: PTH105

    publish(tmp_path, {"a.csv": "1", "results.json": "1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_but_not_the_last)
        publish(tmp_path, {"a.csv": "2", "results.json": "2"})
    assert texts(tmp_path) == {"a.csv": "2", "results.json": "1"}
    publish(tmp_path, {"a.csv": "3", "results.json": "3"})
    assert texts(tmp_path) == {"a.csv": "3", "results.json": "3"}


def test_a_failed_run_leaves_the_last_results_whole(done, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    before = contents(done.folder)
    monkeypatch.setattr("selectfw.api.write_report", full)
    with pytest.raises(OSError, match="No space"):
        study(table_of(*base_table(1)), out=done.folder)
    assert contents(done.folder) == before


def test_a_new_run_removes_its_stale_files_and_keeps_the_users(tmp_path):
    table = table_of(*base_table())
    study(table, out=tmp_path, report={"bins": "x0"})
    (tmp_path / "thoughts.txt").write_text("mine")
    assert (tmp_path / "bins.csv").exists()
    study(table, out=tmp_path)
    assert not (tmp_path / "bins.csv").exists()
    assert (tmp_path / "thoughts.txt").read_text() == "mine"


def test_formulas_stay_text_in_every_table(tmp_path):
    X, y = base_table()
    results = study(table_of(X.rename(columns={"x0": "=1+1"}), np.where(y == "one", "@SUM(A1)", "-1")), out=tmp_path)
    for file in tmp_path.glob("*.csv"):
        cells = pd.read_csv(file, header=None, dtype=str).fillna("").to_numpy().ravel()
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert "=1+1" in json.loads((tmp_path / "results.json").read_text())["data"]["features"]
    assert set(selectfw.load_results(tmp_path).predictions["label"]) == set(results.predictions["label"])
