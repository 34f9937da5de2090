"""Which rows of a table of images belong together: by their picture, their lot, or their object."""

import numpy as np
import pandas as pd
import pytest

from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec


def loaded(frame, **keys):
    return load_dataset(DataSpec(label="label", **keys), installed(), frame=frame)


def table(images, labels, seed=0, offsets=0.0, **columns):
    """As `features.csv` is, with objects at random positions."""
    rng, n = np.random.default_rng(seed), len(images)
    own = {"id": [f"{image}#{row}" for row, image in enumerate(images)], "image": images, "label": labels}
    places = {"object": np.arange(n) + 1, "flags": "", "x": rng.uniform(0, 4000, n), "y": rng.uniform(0, 4000, n)}
    features = pd.DataFrame(rng.normal(size=(n, 4)) + offsets, columns=list("abcd"))
    return pd.DataFrame(own | places | columns).join(features)


def scans(of_lots, seed=0):
    """12 lots of 3 scans of 8 kernels. The scans differ, and the lots by `of_lots`."""
    rng, scan = np.random.default_rng(seed), np.repeat(np.arange(36), 8)
    offsets = rng.normal(size=(36, 4))[scan] + of_lots * rng.normal(size=(12, 4))[scan // 3]
    folders = [f"{'ab'[lot % 2]}/lot{lot}" for lot in scan // 3]
    images = [f"{folder}/scan{each % 3}.png" for folder, each in zip(folders, scan, strict=True)]
    return table(images, [folder[0] for folder in folders], seed, offsets, folder=folders)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("of_lots", "group", "count"), [(0, "image", 36), (1.5, "folder", 12)])
def test_lots_are_left_out_whole_if_their_scans_are_alike(of_lots, group, count, seed):
    dataset = loaded(scans(of_lots, seed))
    assert (dataset.group, len(set(dataset.groups)), dataset.features) == (group, count, (*"abcd",))
    assert dataset.group_found is (group == "folder")


def test_the_spec_has_the_last_word():
    assert loaded(scans(1.5), group="image").group == "image"
    assert loaded(scans(1.5), group="none").groups is None


@pytest.mark.parametrize("objects", [1, 5])
def test_a_picture_in_two_formats_is_one_group(objects):
    names = [f"{'ab'[n % 2]}/p{n}.{suffix}" for n in range(20) for suffix in ("tif", "JPG") for _ in range(objects)]
    dataset = loaded(table(names, [name[0] for name in names]))
    assert np.bincount(dataset.groups).tolist() == [2 * objects] * 20


def test_photos_of_one_object_each_have_no_group():
    names = [f"{'ab'[n % 2]}/p{n}.jpg" for n in range(40)]
    assert loaded(table(names, [name[0] for name in names])).groups is None


OWN = 3 * np.random.default_rng(2).normal(size=(40, 4))


def frames(count, scale=0.4, same_labels=True, first=0, own=OWN):
    """Dithered frames of 40 objects around RA 0, with pixels of `scale` arcseconds."""
    rng = np.random.default_rng(1)
    xy, labels = rng.uniform(0, 1000, (40, 2)), np.array(["star", "galaxy"] * 20)
    parts = []
    for frame in range(first, first + count):
        seen = xy + rng.normal(0, 0.3, xy.shape)
        sky = {"ra": (seen[:, 0] - 500) * scale / 3600 % 360, "dec": seen[:, 1] * scale / 3600}
        places = sky | {"x": seen[:, 0] + 7 * frame, "y": seen[:, 1], "name": [f"J{n}" for n in range(40)]}
        its_labels = labels if same_labels else rng.permutation(labels)
        parts.append(table([f"exp{frame}.fits"] * 40, its_labels, frame, own, **places))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("scale", [0.03, 0.4, 21])
def test_an_object_on_several_frames_counts_once(scale):
    frame = frames(5, scale)
    dataset = loaded(frame)
    counted = frame[dataset.counted]
    assert (dataset.group, len(counted), counted["name"].nunique(), counted["image"].nunique()) == ("image", 40, 40, 5)
    assert (frame["name"].to_numpy()[dataset.original] == frame["name"]).all()
    shuffled = frame.sample(frac=1, random_state=0, ignore_index=True)
    assert set(shuffled["id"][loaded(shuffled).counted]) == set(counted["id"])


@pytest.mark.parametrize("keys", [{"group": "name"}, {"repeats": "keep"}])
def test_all_its_rows_count_if_they_are_left_out_together_or_the_spec_says_so(keys):
    assert loaded(frames(5), **keys).counted.all()


def test_frames_that_only_share_their_header_are_not_thinned():
    assert loaded(frames(5, same_labels=False)).counted.all()
    assert loaded(frames(5, own=0)).counted.all()


def test_an_object_that_a_catalogue_lists_twice_counts_once():
    one = frames(1).drop(columns=["ra", "dec", "name"])
    twins = table(["exp0.fits"] * 10, one["label"][:10], 9, OWN[:10], x=one["x"][:10] + 0.8, y=one["y"][:10])
    assert (
        loaded(
            pd.concat([one, twins.assign(id=twins["id"] + "b", object=twins["object"] + 40)], ignore_index=True)
        ).counted.sum()
        == 40
    )


@pytest.mark.parametrize("own_headers", [True, False])
def test_cutouts_are_matched_only_if_they_have_positions_of_their_own(own_headers):
    frame = frames(3).drop(columns=["object", "name"])
    frame = frame.assign(frame=frame["image"], image=frame["id"], x=16.0, y=16.0)
    if not own_headers:
        frame = frame.assign(ra=10.0, dec=(frame["label"] == "star") * 1e-3)
    assert loaded(frame).counted.sum() == (40 if own_headers else 120)


def test_test_rows_of_a_training_object_are_not_scored(tmp_path):
    later = frames(1, first=1).assign(object=np.arange(40) + 100)
    later.loc[20:, "dec"] += 1
    later.to_csv(tmp_path / "later.csv", index=False)
    scored = loaded(frames(1).drop(columns="name"), test=str(tmp_path / "later.csv")).test.scored
    assert scored.tolist() == [False] * 20 + [True] * 20


def test_cutouts_of_one_exposure_are_matched_with_those_of_the_test(tmp_path):
    training, later = (frames(1, first=n).drop(columns=["object", "name"]) for n in (0, 1))
    later.assign(image=later["id"]).to_csv(tmp_path / "later.csv", index=False)
    assert not loaded(training.assign(image=training["id"]), test=str(tmp_path / "later.csv")).test.scored.any()


@pytest.mark.parametrize("scatter", [0, 0.1])
@pytest.mark.parametrize("twice", [4, 24, 40])
def test_an_object_of_a_plain_catalogue_never_lies_in_two_folds(twice, scatter):
    rng, objects = np.random.default_rng(0), np.r_[np.arange(40), np.arange(twice)]
    frame = pd.DataFrame(OWN[objects] + rng.normal(0, 0.1, (len(objects), 4)), columns=list("abcd"))
    frame[["RA", "Dec"]] = rng.uniform(0, 80, (40, 2))[objects] + rng.normal(0, scatter / 3600, (len(objects), 2))
    dataset = loaded(frame.assign(label=objects % 2))
    sets = np.arange(len(objects)) if dataset.groups is None else dataset.groups
    assert len(set(sets[dataset.counted])) == len(set(objects[dataset.counted])) == 40


def photos(objects, seed=0, factors=30):
    """One object each, with 40 features. A flip or a turn changes most a little, and two altogether."""
    rng, shared = np.random.default_rng(seed), np.random.default_rng(99)
    X = shared.normal(size=(500, factors)) @ shared.normal(size=(factors, 40)) / factors**0.5
    X = X[objects] + rng.normal(0, 0.04, (len(objects), 40))
    X[:, :2] = rng.normal(size=(len(objects), 2))
    names = [f"{number}.png" for number in 1000 * seed + rng.permutation(len(objects))]
    own = table(names, objects % 2).drop(columns=["object", *"abcd"])
    return own.join(pd.DataFrame(X).add_prefix("f"))


@pytest.mark.parametrize("copies", [[4] * 60, [1] * 150 + [2] * 20, [12] * 40])
def test_altered_copies_count_once_whatever_their_names(copies):
    objects = np.repeat(np.arange(len(copies)), copies)
    dataset = loaded(photos(objects))
    assert sorted(objects[dataset.counted]) == list(range(len(copies)))


@pytest.mark.parametrize("factors", [1, 2, 3, 5, 30])
def test_objects_that_lie_close_by_chance_are_no_copies(factors):
    assert loaded(photos(np.arange(500), factors=factors)).counted.all()


def test_copies_of_training_images_are_not_scored(tmp_path):
    photos(np.arange(290, 310), seed=1).to_csv(tmp_path / "later.csv", index=False)
    scored = loaded(photos(np.arange(300)), test=str(tmp_path / "later.csv")).test.scored
    assert scored.tolist() == [False] * 10 + [True] * 10


def test_lots_are_found_in_the_names_of_scans():
    frame = scans(1.5).drop(columns="folder")
    dataset = loaded(frame.assign(image=frame["image"].str.replace("/scan", "_")))
    assert (dataset.group, len(set(dataset.groups))) == ("image (without its ending)", 12)


@pytest.mark.parametrize(("side", "decimals"), [(4, 1), (0.02, 9)])
def test_neighbours_that_share_the_skys_trends_are_not_one_object(side, decimals):
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 1, (3000, 2))
    frame = pd.DataFrame(6 * places[:, [0, 1, 0, 1]] + rng.normal(size=(3000, 4)), columns=list("abcd"))
    frame[["ra", "dec"]] = (10 + side * places).round(decimals)
    assert loaded(frame.assign(label=places[:, 0] > 0.5), group="none").counted.all()


def exposures(names, scale=1.0):
    """200 objects, each seen three times."""
    rng, seen = np.random.default_rng(0), np.tile(np.arange(200), 3)
    frame = pd.DataFrame(rng.normal(size=(200, 4))[seen] + rng.normal(0, 0.05, (600, 4)), columns=list("abcd"))
    places = [150, 2] + rng.uniform(0, 0.2, (200, 2))[seen] + rng.normal(0, 0.1 / 3600, (600, 2))
    frame[names.split()] = scale * places
    return frame.assign(label=seen % 2), seen


@pytest.mark.parametrize(
    ("names", "scale"),
    [
        ("X_WORLD Y_WORLD", 1),
        ("TARGET_RA TARGET_DEC", 1),
        ("raMean decMean", 1),
        ("RA_1 Dec_1", 1),
        ("glon glat", 1),
        ("coord_ra coord_dec", 1),
        ("coord_ra coord_dec", np.pi / 180),
    ],
)
def test_an_object_counts_once_whatever_its_survey_calls_a_position(names, scale):
    frame, seen = exposures(names, scale)
    dataset = loaded(frame.assign(PLATE_RA=150.1 + seen // 50, PLATE_DEC=2.1))
    assert dataset.features == tuple("abcd")
    assert sorted(seen[dataset.counted]) == list(range(200))


@pytest.mark.parametrize("names", ["field_ra field_dec", "longitude latitude"])
def test_rows_of_one_field_or_site_are_not_one_object(names):
    assert loaded(exposures(names)[0], group="none").counted.all()


def copy_of(scan, scale, flip=False, turns=0, lost=0):
    """Of a scan's rows, with the errors of measuring them again."""
    rng, copy = np.random.default_rng(len(scan)), scan.iloc[lost:].copy()
    points = (copy["x"] + (-1j if flip else 1j) * copy["y"]).to_numpy() * 1j**turns * scale
    copy[["x", "y"]] = np.column_stack([points.real, points.imag]) + 4000 + rng.normal(0, 0.1, (len(copy), 2))
    copy[[*"abcd"]] = scale * (copy[[*"abcd"]] + rng.normal(0, 0.05, (len(copy), 4)))
    return copy.assign(image=copy["image"].str.replace("scan", "export"), id=copy["id"] + " again")


@pytest.mark.parametrize("change", [(0.25,), (0.8, True), (0.5, False, 1), (0.9, True, 3, 1)])
def test_a_resized_or_turned_copy_of_a_scan_changes_nothing(change):
    own = scans(0)
    copies = [copy_of(scan, *change) for _, scan in own.groupby("image")]
    dataset = loaded(frame := pd.concat([*copies, own], ignore_index=True))
    assert len(set(dataset.groups[dataset.counted])) == 36
    assert dataset.counted.sum() == len(own)
    if len(change) < 4:
        assert frame["id"][dataset.counted].tolist() == own["id"].tolist()


def test_what_only_the_copy_shows_stays_with_its_original():
    own = scans(0)
    first = own[own["image"] == own["image"][0]]
    dataset = loaded(pd.concat([own.iloc[1:], copy_of(first, 0.5)], ignore_index=True))
    assert np.bincount(np.unique(dataset.groups[dataset.counted], return_inverse=True)[1]).tolist() == [8] * 36


def test_a_thumbnail_is_known_though_its_kernels_are_measured_badly():
    own = pd.concat([table([f"{label}/scan.png"] * 120, label, seed) for seed, label in enumerate("ab")])
    thumbnail = copy_of(own[:120], 0.25, lost=25)
    thumbnail[[*"abcd"]] += np.random.default_rng(5).normal(0, 0.4, (95, 4))
    assert loaded(pd.concat([own, thumbnail], ignore_index=True)).counted.tolist() == [True] * 240 + [False] * 95


@pytest.mark.parametrize(("play", "alike"), [(0, 0), (10, 30)])
def test_other_kernels_in_the_same_tray_are_no_copies(play, alike):
    """The second tray has a variety for each well."""
    rng, well = np.random.default_rng(0), np.tile(np.arange(12), 20)
    x, y = 300 * np.array(np.divmod(well, 4)) + rng.normal(0, play, (2, len(well)))
    images = [f"tray{row // 12}.png" for row in range(len(well))]
    frame = table(images, well % 2, offsets=alike * rng.normal(size=(12, 4))[well]).assign(x=x, y=y)
    assert loaded(frame).counted.all()


def test_a_copy_of_a_training_scan_is_not_scored(tmp_path):
    own = scans(0).drop(columns="folder")
    pd.concat([copy_of(own[:8], 0.5), own[-8:]]).to_csv(tmp_path / "later.csv", index=False)
    assert loaded(own[:-8], test=str(tmp_path / "later.csv")).test.scored.tolist() == [False] * 8 + [True] * 8
