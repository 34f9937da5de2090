"""Which columns become features, and what their values are."""

import numpy as np
import pandas as pd
import pytest

from selectfw.errors import InputError
from selectfw.spec.base import SpecFault

ROWS = np.arange(60)
NOISE = np.random.default_rng(1).normal(size=60)


def reasons(dataset):
    return {aside.column: aside.reason for aside in dataset.set_aside}


def test_constant_empty_and_repeated_columns_are_named(B, load, assert_is_B):
    dataset = load(B.assign(one=1.5, none=np.nan, twin=B["b"]))
    assert_is_B(dataset)
    assert reasons(dataset) == {"one": "constant", "none": "empty", "twin": "a repeat of 'b'"}


def test_which_repeated_column_stays_does_not_depend_on_order(B, load):
    assert reasons(load(B.assign(z=B["a"]).iloc[:, ::-1])) == {"z": "a repeat of 'a'"}


@pytest.mark.parametrize(
    "values",
    [
        lambda B: B["a"] + 2 * B["b"],
        lambda B: np.where(ROWS < 30, 0, NOISE),
        lambda B: (ROWS == 7) * 1,
        lambda B: np.sort(NOISE),
        lambda B: np.sort((30_000 + 5_000 * NOISE).round()),
        lambda B: np.sort((40 + 8 * NOISE).round()),
    ],
    ids=["collinear", "constant in one class", "nonzero in one row", "sorted", "sorted areas", "sorted counts"],
)
def test_awkward_measurements_stay(values, B, load):
    assert "e" in load(B.assign(e=values(B))).features


@pytest.mark.parametrize(
    "values",
    [ROWS // 30, np.where(ROWS < 30, 3.5, -6), np.where(ROWS % 7, ROWS // 30, np.nan), ["G"] * 30 + ["S"] * 30],
)
def test_a_copy_of_the_label_is_set_aside(values, B, load):
    assert reasons(load(B.assign(e=values))) == {"e": "a copy of the label"}


@pytest.mark.parametrize(
    "values",
    [ROWS, 60 - ROWS, ROWS % 30, 1000 + 10 * ROWS, ROWS + ROWS // 5, ROWS + ROWS // 30 * 500, np.argsort(NOISE)],
    ids=["plain", "falling", "restarting", "by tens", "with gaps", "by class", "shuffled"],
)
def test_a_row_counter_is_set_aside_until_listed(values, B, load):
    dataset = load(B.assign(e=values))
    assert reasons(dataset) == {"e": "a row counter"}
    assert "Not taken for measurements: e" in " ".join(note.text for note in dataset.notes)
    assert load(B.assign(e=values), features=["*", "e"]).features == (*"abcde",)


def sampled(column, sizes=(70, 50, 60)):
    """A shuffled table with `column(rng, k, rows)` for class k."""
    rng = np.random.default_rng(5)
    values = np.concatenate([column(rng, k, rows) for k, rows in enumerate(sizes)]).round()
    frame = pd.DataFrame({"a": rng.normal(size=len(values)), "lfd": values, "class": np.repeat([*"xyz"], sizes)})
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("ends", [(0, 1000, 2000, 3000), (50_000, 50_400, 59_000, 61_000)])
def test_the_row_numbers_of_a_larger_table_are_set_aside(ends, load):
    frame = sampled(lambda rng, k, rows: rng.choice(np.arange(ends[k], ends[k + 1]), rows, replace=False))
    assert reasons(load(frame)) == {"lfd": "a row counter"}
    assert load(frame, features=["*", "lfd"]).features == ("a", "lfd")


@pytest.mark.parametrize(
    "column",
    [
        lambda rng, k, rows: 1e6 * rng.normal(20 + 5.5 * k, 1, rows),
        lambda rng, k, rows: 1e6 * rng.uniform(2 * k, 2 * k + 1, rows),
        lambda rng, k, rows: 1e6 * rng.uniform(k, k + 1.2, rows),
        lambda rng, k, rows: 1e6 * np.split(np.sort(np.random.default_rng(1).normal(9, 1, 180)), [70, 120])[k],
    ],
    ids=["bells", "with gulfs", "overlapping", "graded by size"],
)
def test_an_area_in_pixels_that_separates_the_classes_stays(column, load):
    assert load(sampled(column)).features == ("a", "lfd")


EVEN = np.random.default_rng(2).random((2, 60))
SKY, CODES = [360 * EVEN[0], 120 * EVEN[1] - 60], (900 * EVEN).round()


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("ra dec", np.round(SKY, 1)),
        ("RAJ2000 DEJ2000", SKY),
        ("alpha delta", SKY),
        ("alpha delta", [35 + EVEN[0], 20 + EVEN[1]]),
        ("RA DE", SKY),
        ("lat lon", SKY[::-1]),
        ("ra_x dec_x ra_y dec_y", [*SKY, *np.add(SKY, 1e-5)]),
        ("RA.x Dec.x mjd_right", [*SKY, 52_000 + CODES[1]]),
        ("ra_gaia dec_gaia", SKY),
        ("RAcen Deccen GALACTIC_L GALACTIC_B", [*SKY, *np.multiply(SKY, 0.9)]),
        ("tract hpix_4096 htm20 BRICKID", [*CODES, *(CODES + 7)]),
        ("centroid_x centroid_y", 500 * EVEN),
        ("ALPHA_J2000 X_IMAGE", [SKY[0], 2000 * EVEN[1]]),
        ("plate mjd fiberid", [CODES[0], 52_000 + CODES[1], CODES[1]]),
        ("timestamp", [np.cumsum(EVEN[0])]),
        ("sowing_date", [45_000 + CODES[0]]),
        ("cam_col Run", [CODES[0] % 6, CODES[1]]),
        ("specObjID SEED_ID", CODES),
        ("centroid-0", [500 * EVEN[0]]),
    ],
)
def test_bookkeeping_is_set_aside_until_listed(names, values, B, load):
    wide = B.assign(**dict(zip(names.split(), values, strict=True)))
    assert set(reasons(load(wide))) == set(names.split())
    assert load(wide, features=names.split()).features == tuple(names.split())


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("Ra dE L", [(4 + NOISE).round(2), (3 + EVEN[0]).round(2), (60 + 3 * NOISE).round(2)]),
        ("ra de", [4 + 0.8 * NOISE, 1 + 4 * EVEN[0]]),
        ("alpha delta", [np.exp(1 + NOISE), np.exp(3 * EVEN[0])]),
        ("field_x field_y lat_left long_left", [*CODES, *(10 * EVEN)]),
        ("ra_error dec_error", EVEN / 3),
        ("pm_ra pm_dec", [8 * NOISE, 20 * EVEN[0] - 10]),
        ("RA Dec", [900 * EVEN[0], 400 * EVEN[1]]),
        ("heading_date TAI", [(138 + 8 * NOISE).round(), 4 + EVEN[0]]),
        ("JD flowering_date", [10 * EVEN[0], (60 + 9 * NOISE).round()]),
        ("area x y", [CODES[0], 0.31 + EVEN[0] / 50, 0.33 + EVEN[1] / 50]),
    ],
)
def test_a_name_alone_does_not_set_a_column_aside(names, values, B, load):
    assert not reasons(load(B.assign(**dict(zip(names.split(), values, strict=True)))))


@pytest.mark.parametrize("names", ["Ra", "L a* b*", "x y", "lipid ACID", "ID", "field", "alpha delta", "X2_IMAGE"])
def test_measurements_with_suspicious_names_stay(names, B, load):
    assert not reasons(load(B.assign(**{name: NOISE + i for i, name in enumerate(names.split())})))


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), ([1e-9, 1, 1e9, 1e20], 0)])
def test_units_and_offsets_change_nothing(scale, offset, B, load):
    B[list("abcd")] = B[list("abcd")] * scale + offset
    dataset = load(B)
    np.testing.assert_array_equal(dataset.X, B[list("abcd")])
    assert not dataset.notes


def test_patterns_exact_names_and_vectors(B, load):
    B.columns = ["FLUX[0]", "FLUX[1]", "FLUX0", "Shape", "class"]
    assert load(B, features="FLUX[0]").features == ("FLUX[0]",)
    assert load(B, features="FLUX").features == ("FLUX[0]", "FLUX[1]")
    assert load(B, features=["sh*", "*[1]"]).features == ("FLUX[1]", "Shape")
    assert load(B, ignore="FLUX*").features == ("Shape",)
    assert load(B, features=["Shape", "FLUX0"], ignore="FLUX*").features == ("FLUX0", "Shape")
    with pytest.raises(SpecFault, match="Did you mean 'Shape'") as fault:
        load(B, ignore=["FLUX0", "Shap"])
    assert fault.value.keys == ("data", "ignore", 1)


def test_the_label_is_never_a_feature(B, load):
    assert load(B, features="*").features == (*"abcd",)
    with pytest.raises(SpecFault, match="is the label"):
        load(B, features="class")


def test_a_text_column_becomes_dummies_when_listed(B, load):
    B["colour"] = ["red", "red ", "None", "blue", ""] * 12
    assert "text with 3 levels" in reasons(load(B))["colour"]
    dataset = load(B, features=["a", "colour"])
    assert dataset.blocks == {"colour": ("colour=None", "colour=blue")}
    np.testing.assert_array_equal(dataset.X[:5, 1:], [[0, 0], [0, 0], [1, 0], [0, 1], [np.nan, np.nan]])


def test_numerals_can_be_categories(B, load):
    assert load(B.assign(soil=ROWS % 3), categorical="soil").features == (*"abcd", "soil=1", "soil=2")


def test_no_numeric_column_is_refused(B, load):
    with pytest.raises(InputError, match=r"no numeric column.*'colour' is text"):
        load(pd.DataFrame({"colour": ["red", "blue"] * 30, "class": B["class"]}))


@pytest.mark.parametrize("code", [-9999, -999, -99, 99, 99.99, 9999, -1e30, np.inf])
def test_sentinels_are_missing_and_counted_by_class(code, B, load):
    B.loc[[3, 4, 40], "c"] = code
    dataset = load(B)
    assert np.argwhere(np.isnan(dataset.X)).tolist() == [[3, 2], [4, 2], [40, 2]]
    assert "3 (2 in 'galaxy', 1 in 'star')" in " ".join(note.text for note in dataset.notes)


def test_sentinels_can_be_kept_or_added(B, load):
    B.loc[[3, 4], "c"] = [-9999, 0]
    np.testing.assert_array_equal(load(B, sentinels=False, missing=0).X[3:5, 2], [-9999, np.nan])


def test_a_magnitude_of_99_is_missing_whatever_its_other_values(B, load):
    B["MAGERR_ISO"] = [99, 6e13, *NOISE[2:] ** 2]
    assert np.isnan(load(B).X[0, 4])


@pytest.mark.parametrize(("code", "centre", "spread"), [(99, 80, 15), (9999, 9000, 900), (-99, -70, 15), (99, 9, 3)])
def test_a_sentinels_number_among_its_like_is_a_value(code, centre, spread, B, load):
    B["e"] = [code, *(centre + spread * NOISE[1:]).round()]
    assert load(B).X[0, 4] == code


def test_a_number_too_large_to_square_is_refused(B, load):
    B.loc[5, "a"] = 3e200
    with pytest.raises(InputError, match=r"column 'a' is past the limit of 1e\+150 in row 7"):
        load(B)


def test_names_that_look_like_formulas_or_markup_stay_text(B, load):
    dataset = load(B.rename(columns={"a": "=1+1", "b": "<script>"}).replace("star", "=1+1"))
    assert (dataset.features[:2], dataset.classes) == (("=1+1", "<script>"), ("=1+1", "galaxy"))


@pytest.mark.parametrize("from_sentinels", [False, True])
def test_a_colour_that_was_worked_out_from_a_sentinel_is_named(from_sentinels, load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(19, 1, (200, 2)), columns=["u", "g"]).assign(label=np.arange(200) % 2)
    coded = frame["u"].mask(frame.index < 6, 99.0)
    frame = frame.assign(u_g=(coded if from_sentinels else frame["u"]) - frame["g"], u=coded)
    # Such objects are badly measured anyway.
    frame.loc[:5, "u_g"] += 20
    notes = " ".join(note.text for note in load(frame).notes)
    assert "99 in u" in notes
    assert ("wild values of u_g" in notes) == from_sentinels
