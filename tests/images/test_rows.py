"""Names are compared as they are written, and every row of a table comes back."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.data.images import extract_new, write_rejects
from selectfw.errors import InputError

PLACES = {"x": "c", "y": "r", "origin": 0}
ALIKE = [("1.1", "1.10"), ("007", "7"), ("1e3", "1000")]


@pytest.mark.parametrize(("one", "other"), [*ALIKE, ("a", "A")])
def test_a_catalogue_finds_each_frame_by_its_name_as_written(bench, one, other):
    bench.scan(f"{one}.png", 10), bench.scan(f"{other}.png", 20)
    if len(list(bench.folder.iterdir())) < 2:
        pytest.skip("This file system ignores letter case.")
    path = bench.table(f"on,c,r\n{other},45,35\n{one},45,35\n")
    found = bench.extract(["mean", "blobs"], images={"catalogue": path, "file": "on"} | PLACES)
    assert list(found.table["mean"]) == [20, 10]


@pytest.mark.parametrize(("one", "other"), ALIKE)
def test_ids_groups_labels_and_frames_stay_as_written(bench, one, other):
    for number in range(6):
        bench.put(f"{number}.png", 10 + 5 * number)
    names = [one] * 3 + [other] * 3
    rows = [f"images/{n}.png,{name},{name},{(one, other)[n % 2]},{name}\n" for n, name in enumerate(names)]
    path = bench.table("photo,tag,lot,kind,night\n" + "".join(rows))
    found = bench.extract(["relative"], path=path, id="tag", group="lot", label="kind", images={"frame": "night"})
    assert list(found.table["id"]) == [f"{name}#{n % 3 + 1}" for n, name in enumerate(names)]
    assert list(found.table[found.group]) == names
    assert list(found.table[found.label]) == [one, other] * 3
    assert set(found.recipe.frames) == {one, other}


@pytest.mark.parametrize(("one", "other"), ALIKE)
def test_parts_of_file_names_stay_as_written(bench, one, other):
    bench.put(f"a_{one}.png", 10), bench.put(f"b_{other}.png", 20)
    found = bench.extract(group="lot", images={"pattern": "_(?P<lot>.+)"})
    assert list(found.table[found.group]) == [one, other]


def test_an_image_that_is_listed_twice_finds_its_mask_twice(bench):
    bench.put("a.png", 10), bench.put("../masks/a.png", 255)
    path = bench.table("photo,n\nimages/a.png,1\nimages/a.png,2\n")
    assert list(bench.extract(path=path, images={"masks": str(bench.root / "masks")}).table["mean"]) == [10, 10]


def test_one_frame_gets_only_its_own_rows_of_a_catalogue_of_several(bench):
    frame = bench.scan("one.png", 10)
    path = bench.table("on,c,r\ntwo.png,45,35\none.png,45,35\n")
    found = bench.extract(["blobs"], path=str(frame), images={"catalogue": path} | PLACES)
    assert list(found.table["flags"]) == ["no frame", ""]


def test_a_model_of_several_frames_needs_no_column_of_frames_for_one(bench):
    frame = bench.scan("one.png")
    images = {"catalogue": bench.table("on,c,r\none,45,35\n"), "file": "on"} | PLACES
    recipe = bench.extract(["blobs"], images=images).recipe
    assert list(
        extract_new([frame], bench.registry, recipe, catalogue=bench.table("c,r\n45,35\n8,3\n")).table["area"]
    ) == [150, 100]


def test_training_on_a_table_without_any_image_is_refused(bench):
    with pytest.raises(InputError, match="None of the images"):
        bench.extract(path=bench.table("photo,n\ngone.png,1\nlost.png,2\n"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with a frame of stars and galaxies, and the model that was trained on it."""
    from astropy.io import fits

    folder = tmp_path_factory.mktemp("trained")
    (ys, xs), rng = np.indices((190, 190)), np.random.default_rng(0)
    pixels, rows = rng.normal(100, 1, ys.shape), []
    for number, (row, column) in enumerate(np.ndindex(6, 6)):
        x, y, wide = 20 + 30 * column, 20 + 30 * row, number % 2
        pixels += rng.uniform(50, 90) * np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / (4 + 12 * wide))
        rows.append({"c": x, "r": y, "class": ("star", "galaxy")[wide]})
    fits.writeto(folder / "frame.fits", pixels)
    fits.writeto(folder / "star.fits", pixels[5:36, 5:36])
    pd.DataFrame(rows).to_csv(folder / "objects.csv", index=False)
    spec = {
        "data": {"path": str(folder / "frame.fits"), "images": {"catalogue": str(folder / "objects.csv")} | PLACES},
        "extractors": ["traditional"],
        "classifiers": ["lda"],
        "selection": {"search": "none"},
        "validation": {"folds": 2},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SELECTFW_CACHE", str(folder / "cache"))
        selectfw.run(spec, out=folder / "results", jobs=1)
        yield folder, selectfw.load_model(folder / "results")


@pytest.mark.parametrize(
    ("text", "predicted", "flags"),
    [
        ("a,900,5\nb,50,20\nc,,\nd,20,20\n", ["", "galaxy", "", "star"], ["outside", "", "no position", ""]),
        ("a,900,5\n", [""], ["outside"]),
    ],
)
def test_predict_gives_a_row_for_each_row_of_a_catalogue(trained, text, predicted, flags):
    folder, model = trained
    (folder / "new.csv").write_text("name,c,r\n" + text)
    with model.predictions(None, anyway=True) as predictions:
        predictions.take(model.parts(model.extract([folder / "frame.fits"], folder / "new.csv"), ()))
        table = predictions.table()
    assert (list(table["predicted"]), list(table["flags"])) == (predicted, flags)


@pytest.mark.parametrize(
    ("names", "predicted", "flags"),
    [
        (["gone.fits", "star.fits", "", "star.fits"], ["", "star", "", "star"], ["unreadable", "", "no file", ""]),
        (["gone.fits", "lost.fits"], ["", ""], ["unreadable", "unreadable"]),
    ],
)
def test_predict_gives_a_row_for_each_row_of_a_table_of_paths(trained, names, predicted, flags):
    folder, model = trained
    (folder / "paths.csv").write_text("photo,n\n" + "".join(f"{name},{n}\n" for n, name in enumerate(names)))
    table = model.predict(folder / "paths.csv")
    assert (list(table["predicted"]), list(table["flags"])) == (predicted, flags)
    assert table["id"].is_unique and table["id"].str.len().all()


@pytest.mark.parametrize(
    "names", [["rye/1.png", "oats/1.png"], ["rye/lot/1.png", "oats/lot/1.png"], ["1.png", "2.png"]]
)
def test_images_that_a_table_names_by_absolute_paths_stay_apart(bench, names):
    table = bench.table("photo\n" + "".join(f"{bench.scan(name)}\n" for name in names))
    assert bench.extract(["blobs"], path=table).table["image"].unique().tolist() == names


@pytest.mark.parametrize("text", ["photo\n{}\n{}\n{}\n", "photo,weight\n{},\n{},2\n{},3\n"])
def test_paths_at_the_top_of_a_table_are_no_units(bench, text):
    names = [f"images/{bench.put(f'{number}.png', 50).name}" for number in range(3)]
    assert bench.extract(path=bench.table(text.format(*names))).table["image"].tolist() == names


def test_a_list_of_paths_does_not_lose_its_first_to_the_header(bench):
    table = bench.table("".join(f"{bench.put(f'{number}.png', 50)}\n" for number in range(3)))
    with pytest.raises(InputError, match="has no header"):
        bench.extract(path=table)


def test_the_rejects_of_an_earlier_table_do_not_stay(bench):
    bench.scan("a.png")
    rejects = write_rejects(bench.extract(["blobs"]), bench.root / "out.csv", [])
    assert rejects.exists()
    assert write_rejects(bench.extract(["mean"]), bench.root / "out.csv", []) is None
    assert not rejects.exists()
