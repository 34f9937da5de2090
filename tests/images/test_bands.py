"""Images with bands, of several files, or in stacks, through an extractor that the engine does not know."""

import numpy as np
import pytest
from pytest import approx

from selectfw.data.images import ImageRecipe, extract_new, thumbnails
from selectfw.data.images.cache import Cache
from selectfw.data.spectrum import spectrum
from selectfw.errors import InputError
from selectfw.plugin import Band, Extractor, Feature, Files, Image, Segment, image
from selectfw.plugin.axes import band_names
from selectfw.registry import Installed
from selectfw.testing import check_extractor

AXIS = np.linspace(900, 1700, 201)


class Cubes(Extractor):
    """NAME.npy has a cube or a stack of them, NAME.axis their wavelengths, and NAME.labels a stack's classes."""

    name, suffixes, references = "cubes", (".npy",), ("white",)

    def __init__(self):
        self.reads = []

    def gather(self, paths, params):
        for path in paths:
            beside = {"axis": path.with_suffix(".axis")}
            if (labels := path.with_suffix(".labels")).exists():
                for item, label in enumerate(labels.read_text().split()):
                    yield Files(path, beside, item, {"label": label}, "It is a stack.")
            else:
                yield Files(path, beside)

    def read_files(self, files, params):
        self.reads.append(files)
        axis, planes = np.loadtxt(files.beside["axis"]), np.load(files.path)
        planes = planes if files.item is None else planes[files.item]
        if "white" in files.beside:
            planes = planes / np.load(files.beside["white"])
        return Image(planes.sum(axis=2), bands=tuple(map(Band, band_names(axis, "nm"), axis)), planes=planes)

    def features(self, params):
        return []

    def band_features(self, bands, params):
        return [Feature(band.name, "spectrum", "", "The mean") for band in bands]

    def measure(self, segment, params):
        means = np.concatenate(list(segment.spectra())).mean(axis=0)
        return {band.name: mean for band, mean in zip(segment.bands, means, strict=True)}


@pytest.fixture
def cubes(bench):
    bench.registry.extractors.add(Installed(extractor := Cubes(), "tests", "1"))
    return extractor


def put(bench, name, level=1.0, axis=AXIS):
    """Each band's value is its wavelength, times the level. Several levels make a stack."""
    path = bench.folder / f"{name}.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.multiply.outer(level, np.ones((4, 5, 1)) * axis))
    np.savetxt(path.with_suffix(".axis"), axis)
    return path


def stored(found):
    return ImageRecipe.model_validate_json(found.recipe.model_dump_json())


def test_the_bands_name_the_features_and_these_are_a_spectrum(bench, cubes):
    check_extractor(cubes, images=[put(bench, "oats/a"), put(bench, "rye/a", 2)])
    for _ in ("measured", "cached"):
        found = bench.extract(["cubes", "mean"])
        assert found.table["904 nm"].tolist() == [904, 1808]
        assert found.table["mean"].tolist() == approx([AXIS.sum(), 2 * AXIS.sum()])
        assert list(spectrum(list(found.definitions)).places.values()) == approx(AXIS)
        assert not found.notes
    assert stored(found).bands[1] == Band("904 nm", 904)


@pytest.mark.parametrize("axis", [AXIS + 2, AXIS[:-1]])
def test_an_image_with_other_bands_is_not_classified(bench, cubes, axis):
    put(bench, "a"), put(bench, "b"), put(bench, "0", axis=axis)
    found = bench.extract(["cubes"])
    assert found.table["flags"].tolist() == ["other bands", "", ""]
    assert len(found.definitions) == 201
    turned = put(bench, "../turned", axis=AXIS[::-1])
    assert extract_new([turned], bench.registry, stored(found)).table["904 nm"].tolist() == [904]
    with pytest.raises(InputError, match=r"0\.npy: it has 20\d bands .* 201 bands from 900 nm to 1700 nm, and lacks"):
        extract_new([bench.folder / "0.npy"], bench.registry, stored(found))


def test_a_class_with_bands_of_its_own_is_refused(bench, cubes):
    put(bench, "oats/a"), put(bench, "oats/b"), put(bench, "rye/a", axis=AXIS + 2)
    with pytest.raises(InputError, match=r"class 'rye' have other bands.*rye/a\.npy"):
        bench.extract(["cubes"])


@pytest.mark.parametrize("tabled", [False, True])
def test_the_cache_follows_the_files_beside_an_image(bench, cubes, tabled):
    path = put(bench, "a")
    data = {"path": bench.table("file\nimages/a.npy\n")} if tabled else {}
    bench.extract(["cubes"], **data), bench.extract(["cubes"], **data)
    assert len(cubes.reads) == 1
    np.savetxt(path.with_suffix(".axis"), AXIS + 1)
    assert "901 nm" in bench.extract(["cubes"], **data).definitions


def test_a_stack_gives_a_labelled_row_for_each_image(bench, cubes):
    put(bench, "train/stack", [1, 2, 3]).with_suffix(".labels").write_text("oats rye oats")
    found = bench.extract(["cubes"])
    assert found.table[["id", "label", "900 nm"]].to_numpy().tolist()[1] == ["train/stack.npy[1]", "rye", 1800]
    assert (found.group, found.guesses) == (None, ("It is a stack.",))
    assert len(set(thumbnails(found, found.table["id"]))) == 3
    assert not any(files.columns for files in cubes.reads)
    listed = bench.extract(["cubes"], label="kind", images={"catalogue": bench.table("kind,mass\na,1\nb,2\nb,3\n")})
    assert listed.table[[listed.label, "900 nm"]].to_numpy().tolist() == [["a", 900], ["b", 1800], ["b", 2700]]
    with pytest.raises(InputError, match="2 rows for 3 cutouts"):
        bench.extract(["cubes"], images={"catalogue": bench.table("kind,mass\na,1\nb,2\n")})


def test_a_reference_is_no_image_and_serves_new_ones_until_another_is_given(bench, cubes):
    path, white = put(bench, "a", 2), put(bench, "tile", 4)
    found = bench.extract(["cubes"], images={"white": str(white)})
    assert found.table["900 nm"].tolist() == [0.5]
    again = extract_new([path], bench.registry, stored(found))
    assert again.table["900 nm"].tolist() == [0.5] and "that of training" in again.notes[0].text
    white.unlink()
    with pytest.raises(InputError, match="--set white=FILE"):
        extract_new([path], bench.registry, stored(found))
    new = extract_new([path], bench.registry, stored(found), settings={"white": put(bench, "../tile", 8)})
    assert new.table["900 nm"].tolist() == [0.25]
    with pytest.raises(InputError, match="applies no dark"):
        bench.extract(["cubes"], images={"dark": str(path)})


@pytest.mark.parametrize("name", ["tile.raw", "tile"])
def test_the_other_files_of_a_reference_enter_the_key_of_the_cache(bench, cubes, name):
    put(bench, "a", 2)
    white = put(bench, "../tile", 4)
    entries = []
    for content in (b"old", b"new"):
        white.with_name(name).write_bytes(content)
        found = bench.extract(["cubes"], images={"white": str(white)})
        entries.append(Cache(found.toolkit).entry(found.sources[0]))
    assert entries[0] != entries[1]


def test_a_segment_reads_its_box_in_pieces(monkeypatch):
    values, sizes = np.arange(120.0).reshape(10, 4, 3), []

    class Lazy:
        shape = values.shape

        def __getitem__(self, box):
            sizes.append(values[box].size)
            return values[box]

    monkeypatch.setattr(image, "PIECE", 24)
    bad = values[..., 0] == 3
    whole = Image(values[..., 0], bands=tuple(map(Band, "gri")), planes=Lazy(), bad=bad)
    segment = Segment(np.zeros((9, 4)), np.ones((9, 4), dtype=bool), top=-1, left=1, image=whole)
    assert np.array_equal(np.concatenate(list(segment.spectra())), values[:8, 1:].reshape(-1, 3)[1:])
    assert max(sizes) <= 24
    assert np.array_equal(segment.planes()[2:, :3], values[1:8, 1:])
    assert np.isnan(segment.planes()[0]).all()


def test_planes_must_fit_the_bands():
    with pytest.raises(ValueError, match=r"shape \(4, 5, 2\)"):
        Image(np.zeros((4, 5)), bands=(Band("g"), Band("r")), planes=np.zeros((2, 4, 5)))
