"""What tells the classes apart without being a measurement of them."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from studies import study

KIND = np.repeat(["bread", "durum"], 100)


def noise(seed=0, mean=12.0, spread=0.4):
    values = np.random.default_rng(seed).normal(mean, spread, size=(200, 3))
    return pd.DataFrame(values, columns=["protein", "ash", "oil"]).assign(label=KIND)


def said(dataset):
    return " ".join(note.text for note in dataset.notes)


@pytest.mark.parametrize(("decimals", "mean", "spread"), [(0, 60, 4), (1, 1.7, 0.1), (1, 0, 1), (3, 0.05, 0.01)])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_column_is_rounded_alike_in_every_class(load, decimals, mean, spread, kind):
    table = noise(decimals, mean, spread).round(decimals + 2)
    table.loc[:94, "ash"] = table["ash"].round(decimals)
    dataset = load(table.astype({"ash": kind}).astype({"ash": float}))
    np.testing.assert_allclose(dataset.X[:, 1], dataset.X[:, 1].round(decimals), atol=1e-12)
    np.testing.assert_allclose(dataset.X[:, 1], table["ash"], atol=0.51 * 10.0**-decimals)
    np.testing.assert_array_equal(dataset.X[:, [0, 2]], table[["protein", "oil"]])
    assert f"'ash' has steps of {10.0**-decimals:g} in 'bread'. That" in said(dataset)


@pytest.mark.parametrize(
    ("mean", "spread", "coarsen", "words"),
    [
        (12, 1, lambda values: (2 * values).round() / 2, "steps of 0.5"),
        (350, 20, lambda values: values.round(-1), "steps of 10"),
        (0.5, 0.035, lambda values: values.round(1), "steps of 0.1"),
        (10, 2, lambda values: values.map(lambda value: float(f"{value:.2g}")), "2 digits"),
        (0.5, 0.1, lambda values: values.round(5), "steps of 1e-05"),
    ],
)
def test_other_steps_are_evened_out_too(load, mean, spread, coarsen, words):
    table = noise(1, mean, spread)
    expected = coarsen(table["ash"])
    table.loc[:99, "ash"] = expected
    dataset = load(table)
    np.testing.assert_allclose(dataset.X[:, 1], expected)
    assert f"'ash' has {words} in 'bread'" in said(dataset)
    np.testing.assert_array_equal(load(table, round_alike=False).X[:, 1], table["ash"])


def test_rounding_spares_a_narrow_class_and_makes_no_zero(load):
    rng = np.random.default_rng(0)
    quasars, galaxies, stars = rng.uniform(0.1, 2, 80).round(1), rng.uniform(0.01, 1, 80), rng.normal(0.1, 1e-4, 40)
    table = noise().assign(z=[*quasars, *galaxies, *stars], label=np.repeat(["quasar", "galaxy", "star"], [80, 80, 40]))
    z = load(table).X[:, 3]
    np.testing.assert_allclose(z[80:160], np.where(galaxies < 0.05, galaxies, galaxies.round(1)))
    np.testing.assert_array_equal(z[160:], stars)


@pytest.mark.parametrize("centre", [0.0072, 0.002, 0.985])
def test_a_column_that_rounding_has_erased_in_one_class_is_set_aside(centre, load):
    rng, is_coarse = np.random.default_rng(0), np.arange(200) < 100
    awn = np.where(is_coarse, 0, rng.normal(60, 5, 200))
    table = pd.DataFrame({"length": rng.normal(6, 0.2, 200), "shape": rng.normal(centre, 5e-4, 200), "awn": awn})
    table = table.assign(width=rng.normal(3, 0.2, 200))
    table[is_coarse] = table[is_coarse].round(2)
    table = table.assign(label=np.where(is_coarse, "oat", "rye"))
    assert "shape" in load(table, features=["*", "shape"]).features
    assert "shape" in load(table.drop(columns="width")).features
    dataset = load(table)
    assert dataset.features == ("length", "awn", "width")
    assert [each.reason for each in dataset.set_aside] == ["all but erased in 'oat', which is saved in steps of 0.01"]
    np.testing.assert_allclose(dataset.X[:, 0], table["length"].round(2))


def test_the_codes_of_hybrids_are_no_finer_measurements(load):
    rng = np.random.default_rng(0)
    table = noise().assign(dosage=np.r_[rng.choice([1, 2, 3], 100), rng.choice([1.5, 2.5], 100)])
    np.testing.assert_array_equal(load(table).X[:, 3], table["dosage"])


def spectra():
    rng, axis = np.random.default_rng(0), np.linspace(0, 3, 24)
    values = rng.normal(size=(200, 8)) @ np.cos(np.arange(8)[:, None] * axis) + 1e-4 * rng.normal(size=(200, 24))
    return pd.DataFrame(values, columns=[f"{1000 + 10 * band} nm" for band in range(24)]).assign(kind=KIND)


@pytest.mark.parametrize("fault", ["decimals", "gaps"])
def test_a_covariance_learns_nothing_from_a_rough_spectrum(fault):
    table = spectra()
    if fault == "decimals":
        table[:100] = table[:100].round(3)
    else:
        table.iloc[:80, 5:9] = np.nan
    results = study(table, ["qda"], importance={"subsets": 0}, selection={"search": "none"})
    assert results.best["error"] > 0.38
    assert len(results.document["data"]["features"]) == (20 if fault == "gaps" else 24)


def test_neighbours_learn_nothing_from_decimals():
    table = noise().round(3).rename(columns={"label": "kind"})
    table[:100] = table[:100].round(1)
    assert study(table, ["knn"], importance={"subsets": 0}).best["error"] > 0.4


@pytest.mark.parametrize("seed", range(5))
def test_four_digits_and_many_zeros_are_no_rounding(load, seed):
    table = noise(seed, 90, 12)
    table.loc[:99, "protein"] += 45
    table.loc[:89, "ash"] = 0
    table["protein"] = [float(f"{value:.4g}") for value in table["protein"]]
    assert "rounder" not in said(load(table))


@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_a_copy_in_single_precision_is_a_copy(load, save, tmp_path, scale):
    table = noise()
    columns = list(table)[:3]
    table[columns] *= 2.0 ** round(np.log2(scale))
    digits, exponents = np.frexp(table[columns].to_numpy())
    copy = table.copy()
    copy[columns] = np.ldexp(digits.astype(np.float32).astype(float), exponents)
    Table.from_pandas(copy).write(tmp_path / "copy.fits")
    assert load(pd.concat([table, copy])).counted.sum() == 200
    assert not load(table, test=str(tmp_path / "copy.fits")).test.scored.any()


def test_rows_that_differ_only_in_late_digits_are_no_copies(load):
    assert load(noise(mean=1e9, spread=1), repeats="once").counted.all()


RISING = np.cumsum(np.random.default_rng(0).integers(5, 200, 200))
SCATTERED = np.random.default_rng(0).permutation(RISING)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, 1722500000 + SCATTERED) for name in ("time_stamp", "ScanTime", "createdAt", "epoch")),
        *((name, 59000 + SCATTERED / 1e4) for name in ("obsmjd", "midpointMjdTai", "obs_time")),
        ("time", RISING[::4].repeat(4) / 60),
        ("scan_time", (1722500000 + SCATTERED) * (np.arange(200) != 9)),
        *((name, SCATTERED) for name in ("recno", "row_num", "Unnamed: 0.1", "level_0", "...1", "X")),
        ("", SCATTERED % 150),
    ],
)
def test_times_and_row_numbers_are_no_features(load, name, values):
    assert load(pd.concat([pd.Series(values, name=name), noise()], axis=1)).features == ("protein", "ash", "oil")


@pytest.mark.parametrize("name", ["development_time", "time", "peak time (s)", "level_1"])
def test_a_duration_is_a_feature(load, name):
    assert name in load(noise().assign(**{name: 2000 + SCATTERED // 100})).features


def test_a_duration_by_which_the_table_is_sorted_is_a_feature(load):
    assert "development time" in load(noise().assign(**{"development time": RISING / 7})).features


def test_a_column_that_runs_through_a_sorted_table_is_named(load):
    table = noise().assign(stage=RISING / 7, size=np.tile(RISING[:100] / 7, 2))
    assert "these run with its rows: stage. If" in said(load(table))
    assert "run with" not in said(load(table.assign(label=KIND[np.argsort(SCATTERED)])))


@pytest.mark.parametrize(("odd", "named"), [([0], True), ([99, 150, 7], True), (list(range(0, 200, 20)), False)])
def test_a_column_that_all_but_spells_the_label_is_named(load, odd, named):
    code = (KIND == "durum") ^ np.isin(np.arange(200), odd)
    dataset = load(noise().assign(code=code + 1))
    assert "code" in dataset.features
    assert ("one value for its class in: code." in said(dataset)) == named


@pytest.mark.parametrize("name", ["wdbc", "glass", "spam", "sonar"])
def test_real_tables_give_nothing_away(shared, load, name):
    notes = said(load(shared / "data" / "arena" / f"{name}.csv.gz"))
    assert not any(words in notes for words in ("rounder", "one value for its class", "run with its rows"))


@pytest.mark.parametrize("form", ["%.2f", "%.3f", "%g", "%.4g"])
def test_a_copy_with_fewer_digits_is_a_copy(load, save, form):
    table = noise(spread=1).round(3 if form == "%.2f" else 7)
    later = pd.concat([table[::2], noise(1, spread=1)[::2]]).to_csv(index=False, float_format=form)
    assert load(table, test=str(save(later, "later.csv"))).test.scored.tolist() == [False] * 100 + [True] * 100
    stacked = load(save(table, "earlier.csv").with_name("*er.csv"))
    assert stacked.counted.tolist() == [True] * 200 + [False] * 100 + [True] * 100
    assert stacked.original[200:300].tolist() == list(range(0, 200, 2))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("decimals", "spread"), [(1, 0.1), (1, 0.3), (0, 1)])
def test_other_rows_that_round_alike_by_chance_are_no_copies(load, save, seed, decimals, spread):
    later = save(noise(seed + 10, spread=spread).round(decimals), "later.csv")
    assert load(noise(seed, spread=spread), test=str(later)).test.scored.all()


@pytest.mark.parametrize("name", ["wdbc", "glass", "sonar"])
def test_real_rows_with_fewer_digits_are_told_from_new_ones(shared, load, save, name):
    table = pd.read_csv(shared / "data" / "arena" / f"{name}.csv.gz").drop_duplicates()
    later = save(table.round(2), "later.csv")
    assert load(table[::2], test=str(later)).test.scored.tolist() == list(np.arange(len(table)) % 2 == 1)


def test_numbers_too_large_for_single_precision_to_show_their_steps_are_not_round(load):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values = np.append(rng.normal(0, 1.6, 400), rng.uniform(3, 6, 14))
        values[400] = 1.000001
        assert "rounder" not in said(load(pd.DataFrame({"v": values, "label": ["a"] * 400 + ["b"] * 14})))


@pytest.mark.parametrize(
    ("arrange", "is_named"),
    [
        (lambda table: table, True),
        (lambda table: table.sample(frac=1, random_state=0), False),
        (lambda table: table.sort_values(["label", "protein"]), False),
        (lambda table: table.assign(label=["bread", "durum"] * 100), False),
    ],
    ids=["in time", "shuffled", "sorted", "in turns"],
)
def test_readings_that_drift_through_runs_of_one_class_are_named(load, arrange, is_named):
    table = noise(mean=0).assign(label=np.repeat(["bread", "durum"] * 5, 20))
    table.loc[:, "protein":"oil"] = table.loc[:, "protein":"oil"].cumsum()
    assert ("Neighbouring rows" in said(load(arrange(table)))) == is_named
    assert "Neighbouring rows" not in said(load(noise()))


def test_a_limit_of_detection_is_not_to_be_made_a_gap(load):
    table = noise().astype({"ash": object})
    table.loc[:50, "ash"] = "<0.01"
    with pytest.raises(ValueError, match="limit of detection, write a number"):
        load(table)
