"""Folders of spectra: their classes, replicates and axes."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.data.cleaning.new_rows import read_rows
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.plugin import Claim, Spectrum, SpectrumReader
from selectfw.registry import Installed, Registry, installed
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec
from spectrum_files import TRANSMITTANCE, jcamp, opus, spc
from studies import QUICK

AXIS = np.linspace(1000, 1110, 12)
CLASSES = ("rye", "wheat")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def fill(folder, name="{kind}/{sample}.{replicate}", form=opus, axis=AXIS, alike=0.0, samples=range(1, 7)):
    """Two replicates of each sample. They are no more alike than any two spectra, unless `alike`."""
    rng = np.random.default_rng(samples[0])
    for k, kind in enumerate(CLASSES):
        for sample in samples:
            own = alike * rng.normal(size=len(axis))
            for replicate in (0, 1):
                values = 3 * k * (axis > 1050) + own + rng.normal(0, 0.1, len(axis))
                write(folder / name.format(kind=kind, sample=sample, replicate=replicate), form(axis, values))
    return folder


def groups_of(dataset):
    return {frozenset(np.array(dataset.ids)[dataset.groups == group]) for group in set(dataset.groups)}


def pairs(name):
    return {
        frozenset(name.format(kind=kind, sample=sample, replicate=replicate) for replicate in (0, 1))
        for kind in CLASSES
        for sample in range(1, 7)
    }


def assert_classes_follow_names(dataset):
    assert dataset.classes == CLASSES
    assert all(dataset.classes[k] in name for k, name in zip(dataset.y, dataset.ids, strict=True))


def test_folders_are_classes_and_opus_extensions_are_replicates(tmp_path, load):
    write(fill(tmp_path) / "rye" / "notes.txt", b"dried overnight")
    dataset = load(tmp_path)
    assert dataset.features == tuple(f"{place:g} cm-1" for place in AXIS)
    assert_classes_follow_names(dataset)
    assert groups_of(dataset) == pairs("{kind}/{sample}.{replicate}")
    assert [note.text for note in dataset.notes] == ["Files that hold no spectra were left out: notes.txt."]
    assert load(tmp_path, group="none").groups is None
    both = load_dataset(DataSpec(path=[str(tmp_path / kind) for kind in CLASSES]), installed())
    assert (both.ids, both.y.tolist()) == (dataset.ids, dataset.y.tolist())


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("{kind}/S{sample}_{replicate}.dx", jcamp),
        ("{kind}/{sample}/scan{replicate}.spc", spc),
        ("{kind}/day{replicate}/{sample}.0", opus),
    ],
)
def test_replicates_are_found_in_other_names(tmp_path, load, name, form):
    assert groups_of(load(fill(tmp_path, name, form, alike=1))) == pairs(name)


def test_a_class_saved_under_one_name_is_no_group(tmp_path, load):
    dataset = load(fill(tmp_path, "{kind}/{kind}.{sample}{replicate}"))
    assert dataset.groups is None
    assert any("too few groups" in note.text for note in dataset.notes)


@pytest.mark.parametrize("spelt", ["{kind}{sample}.{replicate}", "{kind}{sample}"])
@pytest.mark.parametrize("beside", [True, False])
def test_classes_come_from_a_table(tmp_path, load, spelt, beside):
    name = "{kind}{sample}.{replicate}"
    folder = fill(tmp_path / "spectra", name)
    rows = [(spelt.format(kind=k, sample=s, replicate=r), k, s) for k in CLASSES for s in range(1, 7) for r in (0, 1)]
    table = (folder if beside else tmp_path) / "book.csv"
    pd.DataFrame(rows, columns=["Probe", "variety", "protein"]).drop_duplicates().to_csv(table, index=False)
    dataset = load(folder) if beside else load(folder, labels={"path": str(table)})
    assert_classes_follow_names(dataset)
    assert len(dataset.features) == len(AXIS)
    assert groups_of(dataset) == pairs(name)
    assert not dataset.notes


def test_the_tables_own_samples_and_groups_go_first(tmp_path, load):
    name = "{kind}{sample}{replicate}.dx"
    folder = fill(tmp_path, name, jcamp)
    ids = sorted(path.name for path in folder.iterdir())
    columns = {"file": ids, "class": [each[:-5] for each in ids], "sample": [each[:-4] for each in ids]}
    pd.DataFrame(columns).assign(day=[1, 2, 3] * 8).to_csv(folder / "labels.csv", index=False)
    assert groups_of(load(folder)) == groups_of(load(folder, group="sample")) == pairs(name)
    assert len(groups_of(load(folder, group="day"))) == 3


def test_a_folder_without_classes_is_refused(tmp_path, load):
    folder = fill(tmp_path, "{kind}{sample}.{replicate}")
    with pytest.raises(InputError, match="no classes"):
        load(folder)
    for name in ("a.csv", "b.csv"):
        write(folder / name, b"file,class\nrye1.0,rye\nwheat1.0,wheat\n")
    with pytest.raises(SpecFault, match="Choose one"):
        load(folder)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "9.0 is empty"),
        (bytes(600), "rye/9.0: it does not begin as an OPUS"),
        (opus(AXIS, (TRANSMITTANCE, AXIS)), "rye/9.0 holds transmittance, and rye/1.0 absorbance"),
        (spc(AXIS, AXIS), "rye/9.0 has its axis in nm"),
        (opus(AXIS + 3, AXIS), r"different axes. rye/9.0 has 12 points from 1003.*data.resample"),
        (opus(AXIS[:-1], AXIS[:-1]), "different axes. rye/9.0 has 11 points"),
    ],
)
def test_one_odd_file_is_named(tmp_path, load, content, words):
    write(fill(tmp_path) / "rye" / "9.0", content)
    with pytest.raises(InputError, match=words):
        load(tmp_path)


def test_an_axis_may_drift_a_little_or_run_backwards(tmp_path, load):
    write(fill(tmp_path) / "rye" / "9.0", opus(AXIS[::-1] + 0.2, AXIS[::-1]))
    dataset = load(tmp_path)
    np.testing.assert_array_equal(dataset.X[dataset.ids.index("rye/9.0")], AXIS)


def test_resampling_interpolates_within_the_range_that_all_have(tmp_path, load):
    fine = np.arange(1013, 1150, 4)
    write(fill(tmp_path) / "rye" / "9.0", opus(fine, 2 * fine))
    dataset = load(tmp_path, resample=True)
    assert dataset.features == tuple(f"{place:g} cm-1" for place in AXIS[2:])
    np.testing.assert_allclose(dataset.X[dataset.ids.index("rye/9.0")], 2 * AXIS[2:])
    write(tmp_path / "rye" / "9.0", opus(fine + 500, fine))
    with pytest.raises(InputError, match="no range that all the spectra share"):
        load(tmp_path, resample=True)


def new_values(path, dataset, features, **keys):
    [rows] = read_rows(path, installed(), features, DataSpec(**keys), dataset.recipe.model_dump())
    return rows.X


def test_new_spectra_need_the_axis_of_training(tmp_path, load, save):
    dataset = load(fill(tmp_path / "old", axis=AXIS + 1 / 3))
    np.testing.assert_array_equal(new_values(tmp_path / "old", dataset, dataset.features), dataset.X)
    fine = np.arange(1013, 1150, 4)
    export = pd.DataFrame([2 * fine], columns=fine).add_prefix("wn")
    for path in (save(opus(fine, 2 * fine), "new.0"), save(export)):
        with pytest.raises(InputError, match=r"data.resample|has no column"):
            new_values(path, dataset, dataset.features[3:5])
        np.testing.assert_allclose(
            new_values(path, dataset, dataset.features[3:5], resample=True), [[2060.66, 2080.66]]
        )
        with pytest.raises(InputError, match=r"1000\.33 cm-1"):
            new_values(path, dataset, dataset.features[:5], resample=True)
    with pytest.raises(InputError, match="'transmittance', where training has 'absorbance'"):
        new_values(save(opus(AXIS + 1 / 3, (TRANSMITTANCE, AXIS))), dataset, dataset.features)


def test_stacked_tables_are_resampled_but_not_across_a_gap_or_a_sentinel(save):
    shifted = np.delete(np.arange(995, 1120, 2), np.s_[25:33])
    frames = (pd.DataFrame(axis + np.arange(8)[:, None] / 2, columns=axis) for axis in (AXIS.astype(int), shifted))
    tables = [frame.add_prefix("nm") for frame in frames]
    tables[1].loc[0, "nm1001"] = -9999
    paths = [str(save(table, f"{kind}.csv")) for table, kind in zip(tables, CLASSES, strict=True)]
    with pytest.raises(InputError, match=r"data\.resample"):
        load_dataset(DataSpec(path=paths, label="file"), installed())
    dataset = load_dataset(DataSpec(path=paths, label="file", resample=True), installed())
    kept = np.delete(AXIS, [5, 6])
    assert dataset.features == tuple(f"nm{place:g}" for place in kept)
    np.testing.assert_allclose(dataset.X[8], [np.nan, *kept[1:]])


def test_a_study_scores_and_predicts_other_folders(tmp_path):
    data = {"path": str(fill(tmp_path / "old")), "test": str(fill(tmp_path / "new", samples=range(6, 9)))}
    results = selectfw.run(
        QUICK | {"data": data, "classifiers": ["lda"], "importance": {"subsets": 0}}, tmp_path / "results", jobs=0
    )
    assert any("4 of 12 rows have the same 'sample'" in note.text for note in results.outcome.notes)
    table = selectfw.load_model(tmp_path / "results").predict(tmp_path / "new")
    assert len(table) == 12
    assert list(table["predicted"]) == [name.partition("/")[0] for name in table["id"]]


class Stranger(SpectrumReader):
    name = "stranger"

    def claim(self, path, head):
        return Claim.SURE if path.suffix == ".raw" else Claim.NO

    def read(self, source):
        axis, values = np.fromfile(source.path).reshape(2, -1)
        return [Spectrum(axis, values, "nm")]

    def sample(self, name):
        return name.partition("~")[0]


def test_a_strangers_reader_gets_all_of_it(tmp_path):
    registry = Registry(())
    registry.readers.add(Installed(Stranger(), "stranger", "1"))
    name = "{kind}/{sample}~{replicate}.raw"
    fill(tmp_path, name, lambda axis, values: np.array([axis + 5 * (values[0] > 0), values]).tobytes())
    dataset = load_dataset(DataSpec(path=str(tmp_path), resample=True), registry)
    assert_classes_follow_names(dataset)
    assert (len(dataset.features), groups_of(dataset)) == (11, pairs(name))


def test_the_opus_soils(shared, load):
    folder = shared / "data" / "spectra" / "opus" / "soil"
    dataset = load(folder, label="site")
    assert (dataset.X.shape, len(dataset.classes)) == ((63, 1716), 4)
    samples = pd.read_csv(folder / "labels.csv").groupby("sample")["file"]
    assert groups_of(dataset) == {frozenset(files) for _, files in samples}


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *(("ABSORBANCE", odd) for odd in ("%T", "R%", "Transmittance (%)", "TRANSMISSION", "log10(1/R)")),
        ("TRANSMITTANCE", "% Transmittance"),
    ],
)
def test_another_quantity_is_known_however_it_is_spelt(tmp_path, load, usual, odd):
    fill(tmp_path, "{kind}/{sample}{replicate}.dx", lambda axis, values: jcamp(axis, values, YUNITS=usual))
    write(tmp_path / "rye" / "9.dx", jcamp(AXIS, AXIS, YUNITS=odd))
    with pytest.raises(InputError, match=r"rye/9\.dx holds"):
        load(tmp_path)
