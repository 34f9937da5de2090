"""A mask means the same to every extractor, however it was saved."""

import numpy as np
import PIL.Image
import pytest
from PIL import ExifTags, ImageOps
from scipy import ndimage
from scipy.ndimage import binary_dilation

from selectfw.data.images.masks import fitted, labelled
from selectfw.errors import InputError
from selectfw.plugin import Image
from selectfw.registry import Installed
from selectfw_plugins.extractors.grain import Size
from selectfw_plugins.extractors.stargalaxy import Traditional

NUMBERS = np.zeros((60, 80), dtype=np.uint8)
NUMBERS[6:16, 8:18], NUMBERS[6:16, 18:28], NUMBERS[20:28, 50:62] = 1, 2, 3
TOUCHING = [(12.5, 10.5), (22.5, 10.5), (55.5, 23.5)]
BLOBS = [(17.5, 10.5), (55.5, 23.5)]
PHOTO = np.uint8(30 + 170 * (NUMBERS > 0) + np.random.default_rng(0).integers(0, 9, NUMBERS.shape))


def coloured(*colours):
    return PIL.Image.fromarray(np.array(colours, dtype=np.uint8)[NUMBERS])


def palette(colours, entries=(0, 1, 2, 3), clear=None):
    mask = PIL.Image.fromarray(np.array(entries, dtype=np.uint8)[NUMBERS])
    mask.putpalette(np.array(colours, dtype=np.uint8).tobytes())
    if clear is not None:
        mask.info["transparency"] = clear
    return mask


def with_void():
    """As PASCAL VOC draws it, with a rim around the objects."""
    rims = binary_dilation(NUMBERS > 0, iterations=2) & (NUMBERS == 0)
    mask = PIL.Image.fromarray(np.where(rims, np.uint8(255), NUMBERS))
    mask.putpalette(bytes([*BLACK, *RED, *GREEN, *BLUE, *BLACK * 251, 224, 224, 192]))
    return mask


def cut_out():
    colours = np.random.default_rng(1).integers(0, 256, (*NUMBERS.shape, 3))
    return PIL.Image.fromarray(np.uint8(np.dstack([colours, 255 * (NUMBERS > 0)])))


WHITE, BLACK, RED, GREEN, BLUE = (255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)
MASKS = {
    "white first entry": (palette([WHITE, RED, GREEN, BLUE]), TOUCHING),
    "black object in a palette": (palette([BLUE, RED, BLACK, GREEN]), TOUCHING),
    "entries of one colour": (palette([BLACK, RED, RED, RED]), TOUCHING),
    "void rims": (with_void(), TOUCHING),
    "black last entry": (palette([RED, GREEN, BLUE, BLACK], (3, 0, 1, 2)), TOUCHING),
    "clear entry": (palette([RED, GREEN, BLUE, WHITE], (2, 0, 1, 3), clear=2), TOUCHING),
    "colours on white": (coloured(WHITE, RED, BLACK, BLUE), TOUCHING),
    "black paint": (coloured((*BLACK, 0), *[(*BLACK, 255)] * 3), BLOBS),
    "translucent paint": (coloured((*WHITE, 0), (*RED, 90), (*BLACK, 90), (*BLUE, 90)), TOUCHING),
    "grey and alpha": (coloured((255, 0), *[(255, 255)] * 3), BLOBS),
    "cut-out photo": (cut_out(), BLOBS),
}


@pytest.fixture(params=["mean", "size", "traditional"])
def centres(request, bench):
    """Where an extractor finds the objects of a mask. `mean` has the default `read`."""
    for plugin in (Size(), Traditional()):
        bench.registry.extractors.add(Installed(plugin, "tests", "1"))
    bench.folder.mkdir()
    (bench.root / "masks").mkdir()

    def centres(mask, **options):
        mask.save(bench.root / "masks" / "a.png", **options)
        table = bench.extract([request.param], images={"masks": str(bench.root / "masks"), "objects": "many"}).table
        return np.array(sorted(zip(table["x"], table["y"], strict=True)))

    return centres


@pytest.mark.parametrize("kind", MASKS)
def test_palettes_and_transparency_name_the_objects(bench, centres, kind):
    bench.put("a.png", PHOTO)
    mask, expected = MASKS[kind]
    assert centres(mask) == pytest.approx(np.array(expected), abs=0.2)


def tagged(orientation):
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize(("orientation", "suffix"), [(2, "jpg"), (3, "jpg"), (6, "jpg"), (3, "tif"), (8, "png")])
def test_a_mask_fits_a_turned_photo_whichever_way_up_it_was_drawn(bench, centres, orientation, suffix):
    PIL.Image.fromarray(PHOTO).save(bench.folder / f"a.{suffix}", exif=tagged(orientation))
    stored = PIL.Image.fromarray(NUMBERS)
    shown = stored.copy()
    shown.getexif()[ExifTags.Base.Orientation] = orientation
    shown = np.asarray(ImageOps.exif_transpose(shown))
    expected = np.array(sorted(tuple(np.argwhere(shown == n).mean(axis=0)[::-1]) for n in (1, 2, 3)))
    for found in (centres(stored), centres(PIL.Image.fromarray(shown)), centres(stored, exif=tagged(orientation))):
        assert sorted(np.round(2 * found).tolist()) == sorted((2 * expected).tolist())


def test_a_mask_that_fits_either_way_up_is_refused(bench, centres):
    PIL.Image.fromarray(np.maximum(PHOTO, PHOTO[::-1, ::-1])).save(bench.folder / "a.png", exif=tagged(3))
    with pytest.raises(InputError, match=r"EXIF tag.*a\.png.*Save the photo without"):
        centres(PIL.Image.fromarray(NUMBERS))


def test_many_greys_on_white_are_objects_and_no_fringe(bench):
    mask = np.full((40, 140), 255, dtype=np.uint8)
    mask[10:30, 10:130] = np.repeat(np.arange(1, 13) * 15, 10)
    bench.put("a.png", mask), bench.put("../masks/a.png", mask)
    table = bench.extract(images={"masks": str(bench.root / "masks")}).table
    assert list(table["mean"]) == list(range(15, 181, 15))


@pytest.mark.parametrize("name", ["a.npy", "a.png"])
def test_an_extractor_of_another_format_takes_masks_in_that_or_as_pictures(bench, name):
    class Arrays(type(bench.registry.extractors["mean"])):
        name, suffixes = "arrays", (".npy",)

        def read(self, path, params):
            return Image(np.load(path))

    bench.registry.extractors.add(Installed(Arrays(), "tests", "1"))
    bench.folder.mkdir(), (bench.root / "masks").mkdir()
    np.save(bench.folder / "a.npy", NUMBERS * 10)
    if name == "a.npy":
        np.save(bench.root / "masks" / name, NUMBERS)
    else:
        palette([WHITE, RED, GREEN, BLUE]).save(bench.root / "masks" / name)
    assert list(bench.extract(["arrays"], images={"masks": str(bench.root / "masks")}).table["mean"]) == [10, 20, 30]


def test_a_map_of_probabilities_is_cut_at_a_half():
    chances = ndimage.gaussian_filter((NUMBERS > 0).astype(float), 1)
    assert labelled(chances).max() == 2
    np.testing.assert_array_equal(labelled(chances) > 0, chances > 0.5)
    np.testing.assert_array_equal(labelled(NUMBERS / 3), NUMBERS)


def test_a_photo_on_black_is_no_mask():
    photo = np.random.default_rng(0).integers(100, 200, (*NUMBERS.shape, 3), dtype=np.uint8) * (NUMBERS > 0)[..., None]
    with pytest.raises(InputError, match="most of them scattered"):
        fitted(Image(photo), Image(PHOTO), "a.png")
    tiles = np.kron(np.arange(300).reshape(15, 20), np.ones((4, 4), dtype=int))
    assert fitted(Image(tiles), Image(PHOTO), "a.png").max() == 299
