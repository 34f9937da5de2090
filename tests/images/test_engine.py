import io
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from selectfw import fingerprint
from selectfw.data.images import extract_new, thumbnails, workers, write_files, write_overlays
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import Installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec


def test_a_scan_gives_rows_rejects_and_a_group(bench):
    bench.scan("oats/a.png"), bench.scan("oats/b.png"), bench.scan("rye/a.png")
    found = bench.extract(["mean", "blobs"])
    assert list(found.table["id"][:3]) == ["oats/a.png#1", "oats/a.png#2", "oats/b.png#1"]
    assert found.table[["mean", "area"]].to_numpy().tolist() == [[100, 100], [100, 150]] * 3
    assert found.rejects.iloc[2].to_list() == ["rye/a.png", "speck", "rye", 10, 50, 1]
    bench.scan("oats/b.png", tone=120), bench.scan("rye/a.png", tone=140)
    for keys, group in (({}, "image"), ({"group": "none"}, None)):
        data = DataSpec(path=str(bench.folder), **keys)
        assert load_dataset(data, bench.registry, [Use(name="mean"), Use(name="blobs")]).group == group
    notes = " ".join(note.text for note in found.notes)
    assert "edge 3 (oats 2, rye 1)" in notes and "speck 3 (oats 2, rye 1)" in notes
    assert "only one image each: rye." in notes


def test_losses_keep_their_rows_and_are_counted_by_class(bench):
    bench.scan("oats/good.png"), bench.put("oats/empty.png", 0), bench.put("rye/unlucky.png", 13)
    (bench.folder / "rye" / "torn.png").write_bytes(b"\x89PNG")
    found = bench.extract(["blobs", "mean"])
    flags = dict(zip(found.table["id"], found.table["flags"], strict=True))
    assert (flags["oats/empty.png"], flags["rye/torn.png"]) == ("undetected", "unreadable")
    assert flags["rye/unlucky.png"] == "edge; failed; incomplete"
    assert found.lost.sum() == 2
    notes = " ".join(note.text for note in found.notes)
    assert "undetected 1 (oats 1); unreadable 1 (rye 1)" in notes
    assert "rye/unlucky.png: mean: ZeroDivisionError: unlucky." in notes


def test_when_nothing_can_be_measured_the_cause_is_named(bench):
    bench.put("a.png", 13)
    with pytest.raises(InputError, match=r"a\.png: mean: ZeroDivisionError"):
        bench.extract()


def test_a_shared_parameter_is_one_setting(bench):
    bench.scan("a.png")
    assert bench.extract(["blobs", ("mean", {"gain": 2})]).table["area"].to_list() == [200, 300]
    with pytest.raises(InputError, match="give it once"):
        bench.extract([("blobs", {"gain": 3}), ("mean", {"gain": 2})])


def test_extractors_that_find_different_objects_are_refused(bench):
    with pytest.raises(InputError, match="different ways"):
        bench.extract(["blobs", "other"])


def test_the_cache_follows_content_parameters_and_version(bench):
    def measured(*uses):
        bench.calls.clear()
        return bench.extract(uses or ["mean"]).table["mean"].to_list(), len(bench.calls)

    path = bench.put("a.png", 10)
    assert measured() == ([10], 1)
    path.rename(bench.folder / "b.png")
    assert measured() == ([10], 0)
    bench.put("b.png", 20)
    assert measured() == ([20], 1)
    assert measured(("mean", {"gain": 2})) == ([40], 1)
    shelf = bench.registry.extractors
    shelf.installed["mean"] = Installed(shelf["mean"], "tests", "2")
    assert measured() == ([20], 1)


def test_editing_a_plugin_empties_its_cache(bench, monkeypatch):
    monkeypatch.syspath_prepend(bench.root)
    source = bench.root / "edited_extractor.py"
    source.write_text("from selectfw.plugin import Extractor\nclass Base(Extractor): pass\n")
    mean = type(bench.registry.extractors["mean"])
    plugin = type("Edited", (mean, __import__("edited_extractor").Base), {"name": "edited"})()
    bench.registry.extractors.add(Installed(plugin, "tests", "1"))
    bench.put("a.png", 10)
    bench.extract(["edited"]), bench.extract(["edited"])
    source.write_text(source.read_text() + "edited = True")
    fingerprint._source_hash.cache_clear()
    bench.extract(["edited"])
    assert (len(bench.calls), len(bench.entries())) == (2, 1)


@pytest.mark.parametrize(("file", "text"), [("METADATA", "Name: lens\nVersion: 2\n"), ("direct_url.json", "{}")])
def test_upgrading_any_library_empties_the_cache(bench, monkeypatch, request, file, text):
    def calls():
        fingerprint.environment_hash.cache_clear()
        bench.extract()
        return len(bench.calls)

    request.addfinalizer(fingerprint.environment_hash.cache_clear)
    library = bench.root / "site" / "lens-1.dist-info"
    library.mkdir(parents=True)
    (library / "METADATA").write_text("Name: lens\nVersion: 1\n")
    monkeypatch.syspath_prepend(library.parent)
    bench.put("a.png", 10)
    assert (calls(), calls()) == (1, 1)
    (library / file).write_text(text)
    assert (calls(), calls()) == (2, 2)
    assert len(bench.entries()) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data.replace(b"10.0", b"11.0")])
def test_a_damaged_cache_is_measured_again(bench, damage):
    bench.put("a.png", 10)
    bench.extract()
    [entry] = bench.entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert bench.extract().table["mean"].to_list() == [10]
    assert len(bench.calls) == 2


def test_an_unwritable_cache_stops_nothing(bench):
    bench.scan("a.png")
    (bench.root / "cache").write_text("a file in the way")
    found = bench.extract(["blobs"])
    assert len(thumbnails(found, found.table["id"])) == 2


def test_workers_give_the_same_table_and_survive_a_crash(bench, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setattr(workers, "BATCH", 0.003)
    for tone in range(60, 70):
        bench.put(f"{tone}.png", tone)
    table = bench.extract(jobs=2).table
    assert bench.calls == [os.getpid()] * 2
    assert table["mean"].fillna(0).to_list() == [60, 61, 62, 63, 64, 65, 0, 67, 68, 69]
    assert table["flags"][6] == "failed"


def test_an_extractor_that_cannot_go_to_workers_runs_here(bench, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    bench.registry.extractors["mean"].lock = threading.Lock()
    for tone in range(1, 6):
        bench.put(f"{tone}.png", tone)
    assert bench.extract(jobs=2).table["mean"].to_list() == [1, 2, 3, 4, 5]


def crowd(bench, name):
    """Two nights, of which the second is twice as bright."""
    for night in (1, 2):
        for i in range(42):
            label, tone = ("star", 20) if i % 3 else ("galaxy", 40)
            bench.put(f"{label}/{name.format(night=night, label=label, i=i)}.png", tone * night)


def test_frames_are_guessed_from_names_and_serve_new_images(bench):
    crowd(bench, "run_{night}_{i}_{i}")
    found = bench.extract(["relative"])
    assert found.table.groupby("label")["relative"].agg(set).to_dict() == {"galaxy": {2}, "star": {1}}
    new = extract_new(
        [bench.put("../new/run_1_5.png", 80), bench.put("../new/run_9_5.png", 80)], bench.registry, found.recipe
    )
    assert new.table["relative"].to_list() == [80 / 20, 80 / 40]
    assert "frame" not in bench.extract(["relative"], images={"frame": "none"}).table


@pytest.mark.parametrize("images", [{}, {"frame": "folder"}])
def test_frames_that_would_give_the_label_away_are_not_used(bench, images):
    crowd(bench, "{label}_{night}_{i}")
    found = bench.extract(["relative"], images=images)
    assert set(found.table["relative"]) == {0.5, 1, 2}
    assert not found.recipe.frames


def colours(source):
    pixels = np.asarray(PIL.Image.open(source).convert("RGB")).reshape(-1, 3).astype(int)
    named = {"green": (0, 230, 118), "red": (255, 23, 68), "blue": (0, 176, 255), "orange": (255, 145, 0)}
    return {name for name, colour in named.items() if (np.abs(pixels - colour).max(axis=1) < 25).sum() > 30}


def test_overlays_show_rejects_and_classes(bench):
    bench.scan("oats/a.png"), bench.put("oats/single.png", 9)
    found = bench.extract(["blobs"])
    written = write_files(found, bench.root / "out")
    assert [path.name for path in written] == ["features.csv", "rejects.csv", "oats_a.png.jpg"]
    assert colours(written[2]) == {"green", "red"}
    [path] = write_overlays(found, bench.root / "new", {"oats/a.png#1": "oats", "oats/a.png#2": "rye"})
    assert colours(path) == {"blue", "orange", "red"}


def test_overlays_beside_the_classes_are_not_read_as_one(bench):
    bench.scan("oats/a.png")
    assert write_overlays(bench.extract(["blobs"]), bench.folder / "table_overlays")
    assert set(bench.extract(["blobs"]).table["image"]) == {"oats/a.png"}


def test_a_thumbnail_outlines_its_object(bench):
    bench.scan("a.png")
    [picture] = thumbnails(bench.extract(["blobs"]), ["a.png#2", "unknown"], size=64).values()
    pixels = np.asarray(PIL.Image.open(io.BytesIO(picture)))
    grey, green = (np.argwhere((pixels == colour).all(axis=2)) for colour in (100, (0, 230, 118)))
    assert len(grey) == 4 * 150
    assert (green.min(axis=0) == grey.min(axis=0) - 1).all() and (green.max(axis=0) == grey.max(axis=0) + 1).all()


def test_an_image_that_has_gone_costs_only_its_picture(bench):
    path = bench.scan("a.png")
    found = bench.extract(["blobs"])
    path.unlink()
    assert thumbnails(found, found.table["id"]) == {}


def test_a_folders_name_stays_text_in_the_table(bench):
    bench.put("=1+1/a.png", 10)
    [path] = write_files(bench.extract(), bench.root / "out")
    assert pd.read_csv(path)["label"][0] == "'=1+1"


def test_the_manuals_extractor_works_alone_and_beside_one_that_finds_objects(bench):
    manual, module = (Path(__file__).parents[2] / "docs" / "images.md").read_text("utf-8"), {"__name__": __name__}
    exec(manual.split("```python")[1].split("```")[0], module)
    bench.registry.extractors.add(Installed(*module["selectfw_extractors"](), "manual", "1"))
    bench.scan("a.png")
    assert bench.extract(["tone"]).table["tone_mean"].to_list() == [100 * 251 / (60 * 80)]
    assert bench.extract(["tone", "blobs"]).table["tone_mean"].to_list() == [100, 100]
