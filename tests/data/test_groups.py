"""The search for a group, and the repeats that are none."""

import numpy as np
import pandas as pd
import pytest

from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec


def samples(count=30, sizes=(3,), alike=0.8, seed=0, classes=2):
    """Noise in which `number` is the sample, and the classes take turns."""
    rng = np.random.default_rng(seed)
    number = np.repeat(np.arange(count), rng.choice(sizes, count))
    X = alike**0.5 * rng.normal(size=(count, 4))[number] + (1 - alike) ** 0.5 * rng.normal(size=(len(number), 4))
    return pd.DataFrame(X, columns=list("abcd")).assign(label=number % classes), number


def loaded(frame, **keys):
    return load_dataset(DataSpec(**keys), installed(), frame=frame)


def said(dataset):
    return " ".join(note.text for note in dataset.notes)


NAMES = {
    "words": lambda number: [f"T{each}" for each in number],
    "taking turns": lambda number: 7 * number + 100,
    "by class": lambda number: 100 * (number % 2) + number // 2,
    "scattered": lambda number: np.random.default_rng(1).permutation(9000)[number],
}


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("sizes", [(3,), (1, 2, 3, 6), (1, 1, 2, 3)])
@pytest.mark.parametrize("names", NAMES)
def test_replicates_are_found_whatever_their_column_is_called(names, sizes, shuffled):
    frame, number = samples(sizes=sizes)
    frame = frame.assign(weight=NAMES[names](number))
    dataset = loaded(frame.sample(frac=1, random_state=0, ignore_index=True) if shuffled else frame)
    assert (dataset.group, dataset.group_found, dataset.features) == ("weight", True, (*"abcd",))
    assert len(set(dataset.groups)) == 30


@pytest.mark.parametrize("sizes", [(3,), (2, 3, 4, 5)])
def test_numbers_given_out_class_by_class_are_no_feature_even_if_their_rows_are_unlike(sizes):
    frame, number = samples(sizes=sizes, alike=0)
    dataset = loaded(frame.assign(label=number // 15, person=500 + number, record=9000 + number))
    assert (dataset.group, dataset.features) == ("person", (*"abcd",))
    assert loaded(frame.assign(label=number // 15, person=500 + number), ignore="person").groups is None


@pytest.mark.parametrize("plots", [4, 8])
@pytest.mark.parametrize("text", [True, False])
def test_a_few_large_plots_are_found(plots, text):
    frame, number = samples(plots, (25, 30, 40), alike=0.5)
    frame = frame.assign(label=number // (plots // 2), block=[f"P{each}" for each in number] if text else number + 1)
    assert loaded(frame).group == "block"


def test_none_turns_the_search_off_and_a_listed_feature_stays_one():
    frame, number = samples()
    frame = frame.assign(tray=number * 3)
    assert loaded(frame, group="none").groups is None
    assert loaded(frame, features=["*", "tray"]).features == (*"abcd", "tray")
    assert loaded(frame, ignore="tray").group == "tray"


@pytest.mark.parametrize("seed", range(5))
def test_an_id_that_makes_no_difference_changes_nothing(seed):
    frame, number = samples(alike=0, seed=seed)
    crossed = np.arange(len(frame)) % 9
    dataset = loaded(frame.assign(tray=NAMES["words"](number), sample_id=number * 5, night=NAMES["words"](crossed)))
    assert (dataset.groups, dataset.features) == (None, (*"abcd",))


COUNTS = {
    "Poisson": lambda rng, y: rng.poisson(np.where(y, 30, 6)),
    "flat and adjoining": lambda rng, y: rng.integers(10, 20, len(y)) + 10 * y,
    "three values": lambda rng, y: rng.integers(2, 5, len(y)) + 4 * y,
    "skewed": lambda rng, y: rng.geometric(0.3, len(y)) + 25 * y,
}


@pytest.mark.parametrize("rows", [80, 3000])
@pytest.mark.parametrize("kind", COUNTS)
def test_a_real_count_stays_a_feature_though_other_features_follow_it(kind, rows):
    rng, y = np.random.default_rng(rows), np.arange(rows) % 2
    count = COUNTS[kind](rng, y)
    others = {"length": count + rng.normal(size=rows), "mass": count**2 * rng.lognormal(0, 0.1, rows)}
    frame = pd.DataFrame({"spikelets": count, **others, "noise": rng.normal(size=rows), "label": y})
    dataset = loaded(frame)
    assert (dataset.groups, len(dataset.features)) == (None, 4)
    assert loaded(frame, ignore="spikelets").groups is None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [60, 600])
def test_a_count_by_which_the_table_is_sorted_stays_a_feature(rows, seed):
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    frame = pd.DataFrame({"seeds": rng.poisson(np.where(y, 25, 6)), "a": rng.normal(size=rows), "label": y})
    assert loaded(frame.sort_values("seeds", ignore_index=True)).groups is None


@pytest.mark.parametrize(("plot_effect", "expected"), [(0, "ear"), (1.5, "field")])
def test_of_nested_groups_the_coarsest_that_matters_is_taken(plot_effect, expected):
    frame, number = samples(60)
    plot = number % 10
    frame[list("abcd")] += plot_effect * np.random.default_rng(3).normal(size=(10, 4))[plot]
    assert loaded(frame.assign(ear=NAMES["words"](number), field=NAMES["words"](plot))).group == expected


def test_a_row_without_a_found_group_stands_alone():
    frame, number = samples()
    frame = frame.assign(tray=NAMES["words"](number))
    frame.loc[[0, 50], "tray"] = None
    assert len(set(loaded(frame).groups)) == 32


@pytest.mark.parametrize("blanks", [0, 12])
def test_one_lot_for_each_class_is_too_few_to_tell(blanks):
    frame, number = samples(2, (40,))
    dataset = loaded(frame.assign(lot=np.where(np.arange(80) < blanks, np.nan, 7 + number)))
    assert dataset.groups is None
    assert "'lot', but there are too few groups to tell" in said(dataset)


def test_doubled_rows_are_repeats_and_no_groups():
    frame, _ = samples(alike=0)
    frame = frame.assign(tag=NAMES["words"](range(len(frame))))
    dataset = loaded(pd.concat([frame, frame], ignore_index=True))
    assert (dataset.groups, dataset.account.used) == (None, 90)


@pytest.mark.parametrize("overlap", [0.15, 0])
@pytest.mark.parametrize("levels", [2, 3])
def test_linked_coarse_features_repeat_by_themselves(levels, overlap):
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    pattern = 4 * (y ^ (rng.random(240) < overlap)) + rng.choice(4, 240, p=[0.5, 0.3, 0.1, 0.1])
    frame = pd.DataFrame(rng.integers(levels, size=(8, 20))[pattern]).add_prefix("snp").assign(label=y)
    assert loaded(frame).account.used == 240


def test_coarse_rows_that_fill_up_a_small_class_count_once():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(110, 25))).add_prefix("snp").assign(label=np.arange(110) < 10)
    assert loaded(pd.concat([frame, frame[:10].sample(90, replace=True, random_state=0)])).account.used == 110


@pytest.mark.parametrize("group", [None, "tray"])
def test_test_rows_of_a_training_group_are_not_scored(group, load, save):
    frame, number = samples(40)
    frame = frame.assign(tray=NAMES["words"](number))
    later = (number >= 30) | ((number < 6) & (np.arange(120) % 3 == 0))
    dataset = load(frame[~later], test=str(save(frame[later], "later.csv")), group=group)
    assert dataset.test.scored.tolist() == [False] * 6 + [True] * 30
    assert "6 of 36 rows have the same 'tray' as training rows" in said(dataset)


@pytest.mark.parametrize(("alike", "scored"), [(0.9, 0), (0, 40)])
def test_test_rows_with_the_ids_of_training_rows_are_new_only_if_they_are_unlike(alike, scored, load, save):
    frame, number = samples(40, (2,), alike)
    frame = frame.assign(id=number)
    assert load(frame[::2], test=str(save(frame[1::2], "later.csv"))).test.scored.sum() == scored


def test_copies_of_training_rows_are_not_scored(B, load, save):
    test = str(save(B[40:], "later.csv"))
    assert load(B[:45], test=test).test.scored.sum() == 15
    assert load(B[:45], test=test, repeats="keep").test.scored.sum() == 20


@pytest.mark.parametrize(
    ("name", "keys", "group"),
    [
        ("grain/wheat_kernels_two_years.csv", {}, "plot"),
        ("grain/FTIR_Spectra_olive_oils.csv", {"transpose": True, "label": "Wavenumbers"}, "Sample Number:"),
        ("stars/sdss_dr17_head.csv", {}, None),
        ("stars/skyserver_dr14.csv", {}, None),
        ("stars/splus.txt", {}, None),
        ("stars/sdss/photoObj-003900-6-0269.fits", {"label": "OBJC_TYPE"}, None),
        ("arena/digits.csv.gz", {}, None),
        ("arena/letter.csv.gz", {}, None),
        ("arena/musk.csv.gz", {}, None),
        ("arena/spam.csv.gz", {}, None),
    ],
)
def test_real_tables_have_only_their_real_groups(shared, name, keys, group):
    assert load_dataset(DataSpec(path=str(shared / "data" / name), **keys), installed()).group == group


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("rows", "spread"), [(60, 12), (100, 25), (200, 25), (200, 40)])
def test_a_count_with_few_rows_to_a_value_stays_a_feature(rows, spread, seed):
    rng = np.random.default_rng(seed)
    label = np.arange(rows) * 2 // rows
    falling_number = rng.normal(200 + 180 * label, spread).round()
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"]).assign(fn=falling_number, label=label)
    dataset = loaded(frame)
    assert (dataset.group, dataset.features) == (None, ("a", "b", "fn"))


def first_rows_only(number):
    return np.where(np.diff(number, prepend=-1), [f"bag {each}" for each in number], "")


def first_without_ending(pattern, ending):
    return lambda number: [name.replace(ending, ".") for name in with_endings(pattern)(number)]


def with_endings(pattern):
    return lambda number: [pattern.format(each, row % 3 + 1, "abc"[row % 3]) for row, each in enumerate(number)]


@pytest.mark.parametrize(
    ("column", "names", "group"),
    [
        ("where", lambda number: [f"{each // 15 + 1}.{each % 15 + 1}" for each in number], "where"),
        ("plot", lambda number: [f"{each // 6 + 1}.{each % 6 + 1}" for each in number], "plot"),
        ("mjd", lambda number: 59000.125 + 0.37 * number, "mjd"),
        ("bag", first_rows_only, "bag (filled down)"),
        ("id", with_endings("S{0:02}_{1}"), "id (without its ending)"),
        ("scan", with_endings("wheat {0}-rep{1}.csv"), "scan (without its ending)"),
        ("id", with_endings("S{0}{2}"), "id (without its ending)"),
        ("id", with_endings("S{0}.{2}op"), "id (without its ending)"),
        ("id", with_endings("S{0}_{1:04}.dx"), "id (without its ending)"),
        ("id", with_endings("S{0} ({1}).spc"), "id (without its ending)"),
        ("id", with_endings("S{0}_{1}_abs.csv"), "id (without its ending)"),
        ("id", first_without_ending("lot/S{0:02}_{1}.dx", "_1."), "id (without its ending)"),
        ("id", first_without_ending("sample_{0} ({1}).txt", " (1)."), "id (without its ending)"),
    ],
)
def test_groups_are_found_as_people_write_them(load, column, names, group):
    frame, number = samples()
    dataset = load(frame.assign(**{column: names(number)}))
    assert (dataset.group, dataset.features) == (group, (*"abcd",))
    assert len(set(zip(dataset.groups, number, strict=True))) == len(set(dataset.groups)) == 30


def test_an_id_made_of_the_class_and_a_number_names_no_group(load):
    frame, _ = samples(alike=0)
    dataset = load(frame.assign(id=[f"class{label}_{row}" for row, label in enumerate(frame["label"])]))
    assert dataset.group is None
    assert "too few groups" not in said(dataset)


def test_a_group_is_found_beside_the_labels(load, save):
    frame, number = samples()
    frame = frame.assign(id=[f"k{row}" for row in frame.index], bag=[f"b{each}" for each in number])
    labels = save(frame[["id", "label", "bag"]], "labels.csv")
    dataset = load(frame.drop(columns=["label", "bag"]), labels={"path": str(labels)})
    assert (dataset.group, len(set(dataset.groups))) == ("bag", 30)


def test_a_group_is_found_though_one_row_in_twenty_has_the_wrong_class():
    frame, number = samples(40)
    frame.loc[::20, "label"] = 1 - frame["label"]
    assert loaded(frame.assign(bag=[f"b{each}" for each in number])).group == "bag"


def test_test_rows_of_an_implied_group_of_training_are_not_scored(load, save):
    frame, number = samples(40)
    frame = frame.assign(id=with_endings("S{0}_{1}")(number))
    dataset = load(frame[:89], test=str(save(frame[89:], "test.csv")))
    assert dataset.test.scored.tolist() == [False] + [True] * 30


@pytest.mark.parametrize(("bags", "words"), [(None, "no column 'bag'"), ("B1", "'B1' is taken for another than 'b1'")])
def test_a_test_table_whose_groups_cannot_be_checked_gets_a_note(load, save, bags, words):
    frame, number = samples(40)
    later = frame[90:] if bags is None else frame[90:].assign(bag=bags)
    training = frame.assign(bag=[f"b{each}" for each in number])[:90]
    assert words in said(load(training, test=str(save(later, "test.csv"))))


@pytest.mark.parametrize(
    ("name", "values", "noted"), [("folder", "01", False), ("Classes", "xy", False), ("scan", "xy", True)]
)
def test_a_column_that_only_spells_the_label_is_not_taken_for_too_few_groups(name, values, noted):
    frame, _ = samples(sizes=(1,), count=60)
    frame["label"] = "class " + frame["label"].astype(str)
    frame[name] = frame["label"].map({f"class {k}": f"class {value}" for k, value in enumerate(values)})
    assert ("too few groups" in said(loaded(frame, label="label"))) == noted


def test_a_group_may_be_any_whole_numbers_beside_the_labels(tmp_path):
    frame, number = samples()
    frame["id"] = [f"K{row}" for row in range(len(frame))]
    frame[["id", "label"]].assign(bag=501 + number).to_csv(tmp_path / "labels.csv", index=False)
    assert loaded(frame.drop(columns="label"), labels={"path": str(tmp_path / "labels.csv")}).group == "bag"


def test_an_id_goes_before_a_position_as_the_group():
    frame, number = samples()
    assert (
        loaded(frame.assign(ra=100 + number * 1.2345678, dec=number * -1.1111117, source_id=7 * number)).group
        == "source_id"
    )


def test_replicates_of_training_samples_are_not_scored(tmp_path):
    frame, number = samples(60, sizes=(2,), alike=0.95)
    frame["sample"] = [f"S{each:03}_{row % 2 + 1}" for row, each in enumerate(number)]
    frame[1::2].to_csv(tmp_path / "test.csv", index=False)
    scored = loaded(frame[:80:2].reset_index(drop=True), test=str(tmp_path / "test.csv")).test.scored
    assert scored.tolist() == [False] * 40 + [True] * 20


@pytest.mark.parametrize("group", [None, "sample"])
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("again", ["S{:02}_2", "S{:02} (2)", "S{:02}b", "s{}", "S-{:03}"])
@pytest.mark.parametrize(("alike", "scored"), [(0.9, 10), (0, 40)])
def test_second_scans_under_a_like_name_are_new_only_if_they_are_unlike(load, save, group, rows, again, alike, scored):
    frame, number = samples(40, (rows + 1,), alike)
    is_last = np.arange(len(number)) % (rows + 1) == rows
    training = frame.assign(sample=[f"S{each:02}" for each in number])[~is_last & (number < 30)]
    later = frame[is_last].assign(sample=[again.format(each) for each in range(40)])
    dataset = load(training, test=str(save(later, "later.csv")), group=group)
    assert dataset.test.scored[30:].all()
    assert dataset.test.scored.sum() == scored


def test_a_named_group_is_not_widened_to_what_its_names_share(load, save):
    frame, plot = samples(20, (3,), 0.9)
    frame["plant"] = [f"P{each}_{row % 3}" for row, each in enumerate(plot)]
    later = save(frame[2::3], "later.csv")
    assert load(frame.drop(index=frame.index[2::3]), test=str(later), group="plant").test.scored.all()


@pytest.mark.parametrize("sizes", [(2,), (1, 2, 3)])
@pytest.mark.parametrize("names", [lambda number: number // 3, lambda number: [f"K{each // 3}" for each in number]])
def test_replicates_that_are_numbered_anew_in_each_class_are_found(names, sizes):
    frame, number = samples(count=90, sizes=sizes, alike=0.9, classes=3)
    frame = frame.assign(sample=names(number))
    dataset = loaded(frame, label="label")
    assert (dataset.group, len(set(dataset.groups))) == ("sample (within each label)", 90)


def test_a_field_that_shows_in_one_feature_of_every_class_is_no_replicate():
    frame, number = samples(count=90, sizes=(3,), alike=0, classes=3)
    seeing = np.random.default_rng(1).normal(size=30)[number // 3]
    assert loaded(frame.assign(field=number // 3, a=frame["a"] / 5 + seeing), label="label").group is None


@pytest.mark.parametrize("is_new", [True, False])
def test_test_rows_that_are_numbered_anew_count_unless_they_are_the_same_objects(is_new, tmp_path):
    frame, number = samples(count=90, sizes=(4,), alike=0.9, classes=3)
    others = samples(count=90, sizes=(4,), alike=0.9, classes=3, seed=int(is_new))[0]
    others.assign(sample=number // 3)[1::2].to_csv(tmp_path / "test.csv", index=False)
    dataset = loaded(frame.assign(sample=number // 3)[::2], label="label", test=str(tmp_path / "test.csv"))
    assert dataset.group == "sample (within each label)"
    assert dataset.test.scored.tolist() == [is_new] * 180


def test_plots_that_are_numbered_anew_in_each_variety_are_found():
    frame, number = samples(count=8, sizes=(40,), alike=0.3)
    dataset = loaded(frame.assign(plot=1 + number // 2), label="label")
    assert (dataset.group, len(set(dataset.groups))) == ("plot (within each label)", 8)
    assert loaded(samples(count=8, sizes=(40,), alike=0)[0].assign(plot=1 + number // 2), label="label").group is None


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("S{sample:03} #{scan}", "part 1"),
        ("Sample {sample} #{scan}", "parts 1 to 2"),
        ("{row:04}_S{sample:03}", "part 2"),
        ("rep{scan}_S{sample:03}.csv", "part 2"),
        ("S{sample:03}_{scan}_2024-03-10", "part 1"),
    ],
)
def test_replicates_are_found_by_a_part_of_their_names(name, group):
    frame, number = samples()
    names = [name.format(sample=sample, scan=row % 3, row=row) for row, sample in enumerate(number)]
    dataset = loaded(frame.assign(name=names), label="label")
    assert (dataset.group, len(set(dataset.groups))) == (f"name ({group})", 30)
    assert loaded(samples(alike=0)[0].assign(name=names), label="label").group is None


@pytest.mark.parametrize("ending", ["_2", "R", " rescan"])
def test_rescans_of_a_few_samples_are_found(ending):
    frame, number = samples(count=100, sizes=(1, 1, 1, 1, 2), alike=0.95)
    is_rescan = np.diff(number, prepend=-1) == 0
    names = [f"S{sample:02}{ending * again}" for sample, again in zip(number, is_rescan.tolist(), strict=True)]
    assert len(set(loaded(frame.assign(name=names), label="label").groups)) == 100


@pytest.mark.parametrize(("decimals", "shuffled"), [(1, False), (3, False), (3, True)])
def test_a_value_measured_once_for_each_bag_shows_the_bags_and_stays_a_feature(decimals, shuffled, tmp_path):
    frame, bag = samples(40, sizes=(4, 6), alike=0)
    frame["protein"] = np.random.default_rng(1).normal(12, 2, 40).round(decimals)[bag]
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    dataset = loaded(frame.reset_index(drop=True))
    assert (dataset.group, dataset.features[-1]) == ("protein (shared)", "protein")
    assert (pd.Series(dataset.groups).groupby(bag[frame.index]).nunique() == 1).all()
    assert len(set(dataset.groups)) == frame["protein"].nunique()
    assert loaded(frame.reset_index(drop=True), group="none").groups is None
    frame[:10].assign(a=0.5).to_csv(tmp_path / "test.csv", index=False)
    tested = loaded(frame.reset_index(drop=True), test=str(tmp_path / "test.csv"))
    assert "10 of 10 rows have a training sample's 'protein'" in said(tested)


def test_shuffled_pairs_that_share_a_value_are_found_in_a_long_table():
    frame, bag = samples(6000, sizes=(2,), alike=0)
    frame["protein"] = np.random.default_rng(1).normal(12, 2, 6000)[bag]
    assert loaded(frame.sample(frac=1, random_state=0, ignore_index=True)).group == "protein (shared)"


@pytest.mark.parametrize("kind", ["coarse", "sorted", "sorted by a like one", "drifting", "doses"])
def test_other_values_that_repeat_show_no_bags(kind):
    frame = samples(600, sizes=(1,))[0].sort_values("label", ignore_index=True)
    frame["e"] = (frame["a"] + 2 * frame["label"]).round(1)
    if kind == "sorted":
        frame = frame.sort_values(["label", "e"], ignore_index=True)
    if kind == "sorted by a like one":
        frame = frame.assign(f=frame["e"] + 0.05 * frame["b"]).sort_values(["label", "f"], ignore_index=True)
    if kind == "drifting":
        frame["e"] = (0.05 * frame["b"].cumsum()).round(1)
    if kind == "doses":
        frame["e"] = np.tile(np.repeat(np.random.default_rng(0).permutation(30) / 4, 10), 2)
    assert loaded(frame).groups is None


@pytest.mark.parametrize(("name", "outer"), [("sample", "year"), ("Sample #", "Harvest year"), ("Lab no", "Season")])
@pytest.mark.parametrize("shuffled", [False, True])
def test_replicates_are_found_where_their_numbers_start_again_each_year(name, outer, shuffled):
    frame, number = samples(count=100, sizes=(2, 3, 4), alike=0.9)
    labels = np.random.default_rng(1).integers(2, size=100)[number]
    frame = frame.assign(label=labels, **{name: 1 + number % 20, outer: 2019 + number // 20})
    dataset = loaded(frame.sample(frac=1, random_state=0, ignore_index=True) if shuffled else frame, label="label")
    assert (dataset.group, len(set(dataset.groups))) == (f"{name} (within each {outer})", 100)
    assert dataset.features == (*"abcd",)


def test_numbers_that_start_again_are_no_group_if_their_rows_are_unlike_unless_it_is_named():
    frame, number = samples(count=100, alike=0)
    labels = np.random.default_rng(1).integers(2, size=len(frame))
    frame = frame.assign(label=labels, sample=1 + number % 20, year=2019 + number // 20)
    assert loaded(frame, label="label").group is None
    named = loaded(frame, label="label", group="sample (within each year)")
    assert (len(set(named.groups)), named.features) == (100, (*"abcd",))


@pytest.mark.parametrize("name", ["Sample #", "Plot #", "Plot nr", "Lab no", "Entry", "Accession number", "Crop year"])
def test_the_numbers_of_a_laboratory_are_no_features_but_a_count_of_kernels_is(name):
    frame = samples(count=90, sizes=(1,))[0]
    numbers = np.random.default_rng(0).integers(1900, 2020, size=(2, 90))
    assert loaded(frame.assign(**{name: numbers[0], "Kernel no": numbers[1]})).features == (*"abcd", "Kernel no")


def test_the_year_is_tried_as_the_outer_column_among_many_of_text():
    frame, number = samples(count=100, alike=0.9)
    rng = np.random.default_rng(1)
    markers = pd.DataFrame(rng.choice(["AA", "AB", "BB"], size=(len(frame), 60))).add_prefix("marker_")
    frame = frame.assign(label=rng.integers(2, size=100)[number], sample=1 + number % 20, year=2019 + number // 20)
    assert loaded(frame.join(markers), label="label").group == "sample (within each year)"
