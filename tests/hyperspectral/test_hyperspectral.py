"""The extractor hyperspectral, on simulated scans whose spectra are known."""

import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy.ndimage import binary_dilation

import selectfw
from cube_files import write_envi
from selectfw.data.images import extract, extract_new
from selectfw.data.load import load_dataset
from selectfw.data.reading.kinds import extractor_for
from selectfw.plugin import Hints, InputError
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw.testing import check_extractor
from selectfw_plugins.examples.cube_scans import BELT, PLANTED, Camera, draw_tray
from selectfw_plugins.examples.cubes import write_lots
from selectfw_plugins.examples.kernel_scans import Layout
from selectfw_plugins.extractors.hyperspectral import Hyperspectral, cube
from studies import QUICK

NM = np.arange(1100.0, 1600, 50)
NAMES = [f"{nm:g} nm" for nm in NM]
TRAY = draw_tray(Layout(kernels=5, touching=0, specks=0, cut=0, size=(36, 28), dpi=100), NM, 0, seed=0)
CAMERA = Camera.of(TRAY.numbers.shape[1], NM, seed=0)
TRUTH = np.array(list(TRAY.lines()))
RAW, WHITE, DARK = (np.array(list(CAMERA.counts(lines, 1))) for lines in (TRUTH, [1.0] * 30, [0.0] * 20))


@pytest.fixture(autouse=True)
def kernels_lie_in_several_windows(monkeypatch):
    monkeypatch.setattr(cube, "WINDOW", 10 * RAW[0].size)


def save(folder, **cubes):
    for name, values in cubes.items():
        write_envi(folder / f"{name}.hdr", values, wavelengths=NM)
    return folder


def measured(path, images=None, **params):
    data = DataSpec(path=str(path), images={key: str(value) for key, value in (images or {}).items()})
    return extract(data, installed(), [Use(name="hyperspectral", params=params)])


def assert_true_spectra(found, names=NAMES, wavelengths=NM):
    """Shading scales a kernel's spectrum above the belt's, so its shape is what must be right."""
    table = found.table
    numbers = TRAY.numbers[table["y"].round().astype(int), table["x"].round().astype(int)]
    assert sorted(numbers) == [1, 2, 3, 4, 5]
    assert list(table)[-len(names) :] == names
    true = np.array([np.interp(wavelengths, NM, spectrum) for spectrum in TRAY.spectra[numbers]])
    ratios = (table[names].to_numpy() - BELT) / (true - BELT)
    assert (np.ptp(ratios, axis=1) < 0.015).all()
    assert ((ratios > 0.75) & (ratios < 1.1)).all()
    np.testing.assert_allclose(table["area_px2"], np.bincount(TRAY.numbers.ravel())[numbers], rtol=0.15)


@pytest.mark.parametrize(
    ("white", "dark"),
    [
        ("white", "dark"),
        ("WHITEREF_scan", "DARKREF_scan"),
        ("whiteReference", "darkReference"),
        ("scan_white", "scan_dark"),
        ("white", "dark_ref"),
        ("whiteref", "dark"),
        ("white_reference", "dark_current"),
        ("white_ref_0312", "dark_ref_0312"),
        ("2024-03-12 WhiteRef", "2024-03-12 DarkRef"),
    ],
)
def test_references_beside_a_cube_give_reflectances(tmp_path, white, dark):
    save(tmp_path, **{"scan": RAW, white: WHITE, dark: DARK})
    for path in (tmp_path, tmp_path / "scan.hdr", tmp_path / "scan.img"):
        assert_true_spectra(found := measured(path))
        assert not any("left out" in note.text for note in found.notes)


@pytest.mark.parametrize("home", [".", "wheat"])
def test_references_above_the_cubes_of_a_table_are_applied(tmp_path, home):
    (tmp_path / "wheat/monday").mkdir(parents=True)
    save(tmp_path / "wheat/monday", scan=RAW)
    save(tmp_path / home, whiteReference=WHITE, darkReference=DARK, unlisted=RAW)
    (tmp_path / "cubes.csv").write_text("file,label\nwheat/monday/scan.hdr,wheat\n")
    assert_true_spectra(measured(tmp_path / "cubes.csv"))


def test_named_references_come_first(tmp_path):
    save(tmp_path, scan=RAW, tile=WHITE, shutter=DARK, whiteref=WHITE // 2)
    assert_true_spectra(measured(tmp_path, {"white": tmp_path / "tile.hdr", "dark": tmp_path / "shutter.img"}))
    with pytest.raises(InputError, match="swapped"):
        measured(tmp_path, {"dark": tmp_path / "tile.hdr", "white": tmp_path / "shutter.img"})
    save(tmp_path, tile=WHITE[:, 1:])
    with pytest.raises(InputError, match="white reference has 141 samples"):
        measured(tmp_path, {"white": tmp_path / "tile.hdr"})


def test_white_wheat_is_no_reference(tmp_path):
    found = measured(save(tmp_path, white=TRUTH, white_2=TRUTH, red=TRUTH))
    assert set(found.table["image"]) == {"white.hdr", "white_2.hdr", "red.hdr"}
    assert "The cube 'white' is taken for a scan. If it is a reference, name it white_ref" in said(found)


@pytest.mark.parametrize("given", ["cubes", "list.csv"])
def test_counts_are_not_mixed_with_reflectances(tmp_path, given):
    save(tmp_path / "cubes", a=RAW, b=RAW, WHITEREF_a=WHITE, DARKREF_a=DARK)
    (tmp_path / "list.csv").write_text("file,label\ncubes/a.hdr,x\ncubes/b.hdr,y\n")
    found = measured(tmp_path / given)
    [lost] = found.table["image"][found.lost]
    assert lost.endswith("b.hdr")
    assert any("no white reference, as other images do" in note.text for note in found.notes)


def test_one_of_several_references_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="unknown which white reference is its own"):
        measured(save(tmp_path, scan=RAW, white_ref_0312=WHITE, white_ref_0313=WHITE))
    save(save(tmp_path / "all", white_ref=WHITE) / "rye", scan=RAW, WHITEREF_gone=WHITE // 2)
    with pytest.raises(InputError, match="unknown which white reference is its own"):
        measured(tmp_path / "all")


def test_new_cubes_get_the_references_of_training_unless_those_have_changed(tmp_path):
    old = save(tmp_path / "old", a=RAW, tile=WHITE, shutter=DARK)
    recipe = measured(old, {"white": old / "tile.hdr", "dark": old / "shutter.hdr"}).recipe
    new = save(tmp_path / "new", a=RAW, b=RAW, WHITEREF_a=WHITE, DARKREF_a=DARK)
    own, trained = np.split(extract_new([new], installed(), recipe).table[NAMES].to_numpy(), 2)
    np.testing.assert_array_equal(own, trained)
    save(old, tile=WHITE // 2)
    with pytest.raises(InputError, match=r"tile\.hdr has changed since training"):
        extract_new([new], installed(), recipe)
    assert not extract_new([new], installed(), recipe, settings={"white": old / "tile.hdr"}).lost.any()


def test_a_new_cube_without_references_is_withheld(tmp_path):
    recipe = measured(save(tmp_path / "old", a=RAW, white=WHITE, dark=DARK)).recipe
    found = extract_new([save(tmp_path / "new", counts=RAW, reflectances=TRUTH)], installed(), recipe)
    assert ["references are missing" in sentence for sentence in found.drifted] == [True] * 5 + [False] * 5


def test_a_frame_cameras_tiff_is_corrected_pixel_by_pixel(tmp_path):
    light = np.linspace(0.4, 1, len(TRUTH), dtype=np.float32)[:, None, None] * CAMERA.gain
    for name, values in {"scan": light * TRUTH, "white_ref": light}.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", np.moveaxis(values[..., ::-1], 2, 0))
    assert_true_spectra(measured(tmp_path, wavelengths=NM[::-1].tolist()))
    assert list(measured(tmp_path).table)[-2:] == ["band 9", "band 10"]


def test_dead_pixels_and_bad_bands_are_left_out(tmp_path):
    cubes = {"scan": RAW.copy(), "white": WHITE.copy(), "dark": DARK.copy()}
    for values in cubes.values():
        values[:, 3::7, 4] = values[:, np.nonzero(TRAY.numbers == 1)[1].mean().astype(int)] = 250
    save(tmp_path, **cubes)
    write_envi(tmp_path / "scan.hdr", cubes["scan"], "bsq", wavelengths=NM, more="bbl = {0,1,1,1,1,1,1,1,1,0}")
    assert_true_spectra(measured(tmp_path), NAMES[1:-1], NM[1:-1])


def test_a_users_mask_gives_the_plain_mean_of_its_pixels(tmp_path):
    (tmp_path / "masks").mkdir()
    PIL.Image.fromarray(TRAY.numbers.astype(np.uint8)).save(tmp_path / "masks" / "scan.png")
    table = measured(save(tmp_path, scan=TRUTH), {"masks": tmp_path / "masks"}).table
    numbers = TRAY.numbers[table["y"].round().astype(int), table["x"].round().astype(int)]
    np.testing.assert_allclose(table[NAMES], [TRUTH[TRAY.numbers == k].mean(axis=0) for k in numbers], rtol=1e-5)


def test_other_wavelengths_are_refused_or_resampled(tmp_path):
    recipe = measured(save(tmp_path / "old", scan=TRUTH)).recipe
    recalibrated = write_envi(tmp_path / "a.hdr", TRUTH, wavelengths=NM + 0.7)
    assert_true_spectra(extract_new([recalibrated], installed(), recipe))
    with pytest.raises(InputError, match="10 bands from 1120 nm"):
        extract_new([write_envi(tmp_path / "b.hdr", TRUTH, wavelengths=NM + 20)], installed(), recipe)
    axis = np.arange(1120, 1500, 40)
    found = measured(tmp_path / "old", resample=[1120, 1500, 40])
    assert_true_spectra(found, [f"{nm} nm" for nm in axis], axis)
    assert len(extract_new([tmp_path / "b.hdr"], installed(), found.recipe).table.dropna()) == 5
    with pytest.raises(InputError, match="from 1100 to 1550 nm"):
        measured(tmp_path / "old", resample=[1000, 1500, 40])


def test_it_keeps_the_contract_and_lends_its_bands_to_other_extractors(tmp_path):
    header = save(tmp_path, scan=RAW, white=WHITE, dark=DARK) / "scan.hdr"
    check_extractor("hyperspectral", images=[header])
    extractor = Hyperspectral()
    params = extractor.defaults() | {"rim": 0}
    image = extractor.read(header, params)
    segment = replace(next(iter(extractor.find(image, Hints(), params))), image=image)
    values = extractor.measure(segment, params)
    np.testing.assert_allclose(np.vstack(list(segment.spectra())).mean(axis=0), [values[name] for name in NAMES], 1e-6)


def test_rank_needs_no_extractor_where_only_one_reads_the_files(tmp_path):
    PIL.Image.new("L", (4, 4)).save(tmp_path / "scan.tif")
    assert extractor_for(tmp_path, installed()) is None
    assert extractor_for(save(tmp_path, scan=TRUTH), installed()) == "hyperspectral"
    assert_true_spectra(measured(tmp_path))


def test_a_planted_band_leads_and_new_cubes_are_classified(tmp_path, monkeypatch):
    monkeypatch.undo()
    write_lots(tmp_path / "old", scans=4, seed=1)
    for name in ("sound", "damaged"):
        (tmp_path / "new" / name).mkdir(parents=True)
        for path in (tmp_path / "old" / name).glob("scan4.*"):
            shutil.move(path, tmp_path / "new" / name)
    images = {role: str(tmp_path / "old" / f"{role}.hdr") for role in ("white", "dark")}
    spec = {"data": {"path": str(tmp_path / "old"), "images": images}, "extractors": ["hyperspectral"]}
    spec |= {"transforms": ["snv"], "classifiers": ["lda"], "selection": {"intervals": 20, "max_features": 2}}
    outcome = selectfw.run(QUICK | spec, tmp_path / "results", jobs=0).outcome
    assert abs(float(outcome.signals[0].features[0].split()[0]) - PLANTED) <= 10
    intervals = {row.name for row in outcome.block_ranking if ".." in row.name}
    assert intervals == {f"{first} nm..{first + 20} nm" for first in range(1100, 1600, 25)}
    table = selectfw.load_model(tmp_path / "results").predict(tmp_path / "new")
    assert len(table) == 32
    assert (table["predicted"] == table["image"].str.partition("/")[0]).mean() > 0.85


def test_the_wheat_cubes_give_one_row_each(shared):
    dataset = load_dataset(DataSpec(path=str(shared / "data/cubes/wheat")), installed(), [Use(name="hyperspectral")])
    assert np.bincount(dataset.y).tolist() == [50, 50]
    assert len(set(dataset.others["image"])) == 100
    assert dataset.features[-10:] == tuple(f"band {k}" for k in range(1, 11))
    assert dataset.groups is None
    assert 0.05 < dataset.X[:, -10:].mean() < 0.6


def said(found):
    return " ".join([*found.guesses, *(note.text for note in found.notes)])


def test_white_wheat_beside_both_references_is_a_scan(tmp_path):
    assert_true_spectra(measured(save(tmp_path, white=RAW, white_ref=WHITE, dark_ref=DARK)))


def test_a_lone_reference_is_said_to_be_alone(tmp_path):
    found = measured(save(tmp_path, scan=RAW, whiteref=WHITE))
    assert "but none is named as a dark one" in said(found)


@pytest.mark.parametrize("times", [("10.000000", "5.0"), ("1.0e-02", "5.0e-03"), ("3,8 ms", "1,9 ms")])
def test_a_white_reference_of_another_exposure_is_allowed_for(tmp_path, times):
    half = (DARK.mean(axis=0) + (WHITE - DARK.mean(axis=0)) / 2).astype(WHITE.dtype)
    for name, values, time in (("scan", RAW, times[0]), ("white", half, times[1]), ("dark", DARK, times[0])):
        write_envi(tmp_path / f"{name}.hdr", values, wavelengths=NM, more=f"tint = {time}")
    assert_true_spectra(found := measured(tmp_path))
    assert "2 times the exposure" in said(found)


@pytest.mark.parametrize("whites", ["exposure = 10000 us", "integration time = 10000 ms", "exposure = 1/100 s"])
def test_exposures_that_are_stated_in_two_ways_are_not_compared(tmp_path, whites):
    write_envi(tmp_path / "scan.hdr", RAW, wavelengths=NM, more="exposure = 10 ms")
    write_envi(tmp_path / "white.hdr", WHITE, wavelengths=NM, more=whites)
    assert_true_spectra(measured(save(tmp_path, dark=DARK)))


def test_a_sample_that_is_named_white_divides_nothing(tmp_path):
    with pytest.raises(InputError, match="shows objects"):
        measured(save(tmp_path, red=RAW, white=RAW, dark_current=DARK))


def test_a_dark_kind_of_kernel_is_no_fault(tmp_path):
    found = measured(save(tmp_path, wheat=TRUTH.astype(np.float32), ergot=(TRUTH / 8).astype(np.float32)))
    assert "brightness" not in said(found)


def test_kernels_that_outshine_the_white_are_flagged(tmp_path):
    found = measured(save(tmp_path, scan=(TRUTH * 20_000).astype(np.uint16), white=WHITE, dark=DARK))
    assert found.table["flags"].str.contains("too bright").all()


def test_lines_of_a_white_reference_that_show_the_belt_do_not_count(tmp_path):
    assert_true_spectra(measured(save(tmp_path, scan=RAW, white=np.vstack([RAW[:1]] * 400 + [WHITE]), dark=DARK)))


@pytest.mark.parametrize("which", ["scan", "white"])
@pytest.mark.parametrize("ceiling", [4095, 16380, 65535])
def test_a_saturated_band_is_missing_and_not_wrong(tmp_path, which, ceiling):
    cubes = {name: ceiling // 4095 * values for name, values in {"scan": RAW, "white": WHITE, "dark": DARK}.items()}
    cubes[which][..., 3] = ceiling
    found = measured(save(tmp_path, **cubes))
    assert found.table[NAMES].isna().all().tolist() == [band == 3 for band in range(len(NM))]
    assert "saturated" in said(found)


def test_a_white_reference_that_is_mostly_saturated_is_refused(tmp_path):
    with pytest.raises(InputError, match="white reference is saturated"):
        measured(save(tmp_path, scan=RAW, white=np.full_like(WHITE, 4095), dark=DARK))


@pytest.mark.parametrize("scale", [1, 100])
def test_reflectances_are_not_corrected_again(tmp_path, scale):
    found = measured(save(tmp_path, scan=(scale * TRUTH).astype(np.float32), white=WHITE, dark=DARK))
    found.table[NAMES] /= scale
    assert_true_spectra(found)
    assert "not corrected" in said(found)


def test_cubes_of_counts_and_of_reflectances_make_no_study(tmp_path):
    with pytest.raises(InputError, match=r"brightness is .* in the other images"):
        measured(save(tmp_path, counts=RAW, reflectances=TRUTH.astype(np.float32)))


def test_a_glint_hides_no_dark_kernel(tmp_path):
    dim = (TRUTH / 4).astype(np.float32)
    dim[1:4, 1:4] = 8
    assert len(measured(save(tmp_path, scan=dim)).table) == 5


@pytest.mark.parametrize("width", [2, 4])
def test_dead_columns_side_by_side_cut_no_kernel(tmp_path, width):
    raw, white = RAW.copy(), WHITE.copy()
    middle = round(np.nonzero(TRAY.numbers == 1)[1].mean())
    raw[:, middle : middle + width] = white[:, middle : middle + width] = 0
    assert_true_spectra(measured(save(tmp_path, scan=raw, white=white, dark=DARK)))


def as_counts(reflectances):
    return np.array(list(CAMERA.counts(reflectances, 2)))


@pytest.mark.parametrize("level", [0.02, 0.04, 0.08, 0.1])
def test_a_kernel_as_dark_as_the_belt_is_found_beside_bright_ones(tmp_path, level):
    spectra = TRAY.spectra.copy()
    spectra[3] = level * np.linspace(0.8, 1.2, len(NM))
    table = measured(
        save(tmp_path, scan=as_counts(replace(TRAY, spectra=spectra).lines()), white=WHITE, dark=DARK)
    ).table
    numbers = TRAY.numbers[table["y"].round().astype(int), table["x"].round().astype(int)]
    assert sorted(numbers) == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(table[NAMES][numbers == 3], spectra[[3]], atol=0.01)


@pytest.mark.parametrize("level", [0.045, 0.08])
def test_an_empty_well_is_no_kernel_but_is_named(tmp_path, level):
    spectra = TRAY.spectra.copy()
    spectra[3] = level
    found = measured(save(tmp_path, scan=as_counts(replace(TRAY, spectra=spectra).lines()), white=WHITE, dark=DARK))
    assert len(found.table) == 4
    assert "taken for wells or stains" in said(found)


def test_a_kernel_on_a_tinted_stretch_of_the_belt_counts_once(tmp_path):
    belt = np.zeros_like(TRUTH)
    lines = np.nonzero(TRAY.numbers == 3)[0]
    belt[lines.min() - 8 : lines.max() + 9] = BELT * np.linspace(0, 0.6, len(NM))
    belt *= (1 - TRAY.shade)[..., None]
    assert len(measured(save(tmp_path, scan=TRUTH + belt)).table) == 5


@pytest.mark.parametrize("shift", [(7, 7), (0, -10)])
def test_a_shadow_is_no_dark_kernel(tmp_path, shift):
    shadow = np.roll(TRAY.numbers > 0, shift, (0, 1)) & (TRAY.shade < 0.1)
    assert len(measured(save(tmp_path, scan=np.where(shadow[..., None], TRUTH / 3, TRUTH))).table) == 5


@pytest.mark.parametrize(("belt", "noted"), [(BELT, False), (2 * BELT, True)])
def test_a_belt_that_goes_with_the_class_is_named(tmp_path, belt, noted):
    save(tmp_path / "wheat", scan=TRUTH)
    darker = replace(TRAY, spectra=TRAY.spectra * 0.6)
    save(tmp_path / "rye", scan=np.array(list(darker.lines())) + (belt - BELT) * (1 - TRAY.shade[..., None]))
    assert ("background's level goes with the class" in said(measured(tmp_path))) == noted


def test_unlike_exposures_need_that_of_the_white(tmp_path):
    old = save(tmp_path / "old", white=WHITE, dark=DARK)
    write_envi(old / "a.hdr", RAW, wavelengths=NM, more="tint = 10")
    recipe = measured(old).recipe
    shorter = write_envi(old / "b.hdr", as_counts(0.8 * TRUTH), wavelengths=NM, more="tint = 8")
    with pytest.raises(InputError, match="Write the white's own exposure"):
        measured(old)
    assert all("The exposure is 8" in sentence for sentence in extract_new([shorter], installed(), recipe).drifted)
    write_envi(old / "white.hdr", WHITE, wavelengths=NM, more="tint = 10")
    first, second = np.split(measured(old).table[NAMES].to_numpy(), 2)
    np.testing.assert_allclose(first, second, atol=0.02)


@pytest.mark.parametrize(("name", "brightness"), [("lot_white", 1), ("lot_dark", 1), ("dark_lot", 0.25)])
def test_kernels_that_are_named_by_their_colour_are_no_reference(tmp_path, name, brightness):
    kernels = as_counts(replace(TRAY, spectra=brightness * TRAY.spectra).lines())
    with pytest.raises(InputError, match=f"{name}.hdr is named as its .* shows objects"):
        measured(save(tmp_path, lot=RAW, **{name: kernels}))


def test_each_scan_may_have_the_exposure_of_its_own_white(tmp_path):
    for name, time in (("a", 10), ("b", 8)):
        save(tmp_path, **{f"WHITEREF_{name}": as_counts([time / 10] * 30), f"DARKREF_{name}": DARK})
        write_envi(tmp_path / f"{name}.hdr", as_counts(time / 10 * TRUTH), wavelengths=NM, more=f"tint = {time}")
    first, second = np.split(measured(tmp_path).table[NAMES].to_numpy(), 2)
    np.testing.assert_allclose(first, second, atol=0.02)


def test_a_sensors_glow_is_no_object(tmp_path):
    lines, samples = np.indices(TRAY.numbers.shape)
    glow = (150 * np.exp(-(lines**2 + samples**2) / 2 / 25**2))[..., None]
    raw, white, dark = ((as_counts(each) + glow).astype(np.uint16) for each in (TRUTH, TRUTH * 0 + 0.9, TRUTH * 0))
    assert len(measured(save(tmp_path, lot=raw, white=white, dark=dark)).table) == 5


def test_a_round_tile_is_no_object(tmp_path):
    width = TRAY.numbers.shape[1]
    lines, samples = np.indices((width, width)) - width / 2
    tile = np.where(np.hypot(lines, samples) < 0.4 * width, 1, BELT)[..., None]
    found = measured(save(tmp_path, lot=RAW, lot_white=as_counts(tile), lot_dark=DARK))
    assert 0.3 < np.median(found.table[NAMES]) < 1


def test_a_noisy_dark_without_an_offset_shows_no_objects(tmp_path):
    raw, white, dark = ((values - CAMERA.dark).clip(0).astype(np.uint16) for values in (RAW, WHITE, DARK))
    assert len(measured(save(tmp_path, lot=raw, lot_white=white, lot_dark=dark)).table) == 5


@pytest.mark.parametrize(("blank", "more"), [(0, ""), (9999, "data ignore value = 9999")])
def test_dropped_lines_cut_no_kernel_in_two(tmp_path, blank, more):
    raw, middle = RAW.copy(), round(np.nonzero(TRAY.numbers == 1)[0].mean())
    raw[middle : middle + 2] = blank
    write_envi(save(tmp_path, white=WHITE, dark=DARK) / "scan.hdr", raw, wavelengths=NM, more=more)
    assert_true_spectra(found := measured(tmp_path))
    assert "dropped lines" in said(found)
    raw[middle - 3 : middle + 4] = blank
    write_envi(tmp_path / "scan.hdr", raw, wavelengths=NM, more=more)
    cut = set(TRAY.numbers[middle - 4 : middle + 5].ravel()) - {0}
    assert len(measured(tmp_path).table) == 5 - len(cut)


def test_padding_is_no_dropped_line(tmp_path):
    lines, samples = np.nonzero(TRAY.numbers == 1)
    box = np.s_[lines.min() : lines.max() + 1, samples.min() : samples.max() + 1]
    kernel = (TRUTH * binary_dilation(TRAY.numbers == 1, iterations=4)[..., None])[box]
    found = measured(save(tmp_path, scan=np.pad(kernel, ((12, 12), (0, 0), (0, 0)))))
    assert len(found.table) == 1
    assert "dropped lines" not in said(found)


def test_a_gap_in_one_band_is_no_dropped_line(tmp_path):
    scan = TRUTH.copy()
    scan[20:70, :, len(NM) // 2] = np.nan
    found = measured(save(tmp_path, scan=scan))
    assert len(found.table) == 5
    assert "dropped lines" not in said(found)


def test_a_masked_background_has_no_dropped_lines(tmp_path):
    found = measured(save(tmp_path, scan=TRUTH * (TRAY.numbers > 0)[..., None]))
    assert_true_spectra(found)
    assert "dropped lines" not in said(found)
