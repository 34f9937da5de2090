"""Makes one Table of an instrument's files, with a row for each spectrum."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data import limits
from selectfw.data.reading.batches import Known, check_cells
from selectfw.data.reading.files import blaming, check_file, opened
from selectfw.data.reading.folders import SpectrumFile, SpectrumFiles
from selectfw.data.reading.resampling import (
    about_resampling,
    check_unit,
    commonest,
    described,
    shared_part,
    trained_bands,
)
from selectfw.data.table import Table
from selectfw.errors import InputError, listing
from selectfw.plugin import Spectrum
from selectfw.plugin.axes import Placing, Series, band_names, split_name
from selectfw.registry import Registry
from selectfw.spec.data import Reading

ID, LABEL, SAMPLE, FOLDER, STEM = "id", "label", "sample", "folder", "stem"
"""The columns that stand before the bands."""


@dataclass(frozen=True, eq=False)
class Row:
    id: str
    file: SpectrumFile
    spectrum: Spectrum

    @property
    def described(self) -> str:
        return described(self.spectrum.axis, self.spectrum.unit)


def read_spectra(found: SpectrumFiles, registry: Registry, reading: Reading, known: Known | None = None) -> Table:
    formats = listing(dict.fromkeys(file.reader for file in found.files))
    guesses = [] if reading.format else [f"The format is: {formats} (data.format)."]
    notes = []
    if found.others:
        notes.append(f"Files that hold no spectra were left out: {listing((path.name for path in found.others), 4)}.")
    rows: list[Row] = []
    cells = 0
    with blaming(found.title, None):
        for file in found.files:
            check_file(file.path)
            its = reading.model_copy(update={"format": file.reader})
            with blaming(file.name, Exception), opened(file.path, registry, its, guesses, notes) as (reader, source):
                spectra = reader.read(source)
                assert isinstance(spectra, list)
                rows += rows_of(file, spectra)
            cells += sum(len(spectrum.values) for spectrum in spectra)
            check_cells(cells)
        return spectra_table(found.title, rows, reading, known, guesses, notes)


def rows_of(file: SpectrumFile, spectra: Sequence[Spectrum]) -> list[Row]:
    if not spectra:
        raise InputError("it holds no spectrum. Export it again, or leave it out.")
    for spectrum in spectra:
        points = len(spectrum.axis)
        if points > limits.MAX_COLUMNS:
            raise InputError(f"it has {points:,} points, past the limit of {limits.MAX_COLUMNS:,}. Export fewer.")
        distinct = np.isfinite(spectrum.axis).all() and len(np.unique(spectrum.axis)) == points
        if points < 2 or not distinct or spectrum.values.shape != (points,):
            raise InputError("its values do not each have a point of their own on an axis. Export it again.")
    if len(spectra) == 1:
        return [Row(file.name, file, spectra[0])]
    return [Row(f"{file.name}#{number}", file, spectrum) for number, spectrum in enumerate(spectra, 1)]


def spectra_table(
    title: str, rows: Sequence[Row], reading: Reading, known: Known | None, guesses: list[str], notes: list[str]
) -> Table:
    """The bands are those of training if it is `known`, and else those that most rows have."""
    quantity = _one_kind(rows)
    by_axis: dict[bytes, list[int]] = {}
    for index, row in enumerate(rows):
        by_axis.setdefault(row.spectrum.axis.tobytes(), []).append(index)
    examples = [rows[indices[0]] for indices in by_axis.values()]
    if known and (trained := trained_bands(known)):
        bands = _as_in_training(examples, trained, known, reading, notes)
    else:
        bands = _common_bands(examples, [len(indices) for indices in by_axis.values()], reading, notes)
    check_cells(len(rows) * len(bands.places))

    text = _about_files(rows, are_new=known is not None)
    values = np.full((len(rows), len(text) + len(bands.places)), np.nan)
    for example, indices in zip(examples, by_axis.values(), strict=True):
        spectra = np.array([rows[index].spectrum.values for index in indices], dtype=float)
        spectra[np.isinf(spectra)] = np.nan
        values[indices, len(text) :] = Placing(example.spectrum.axis, bands.axis).values(spectra)
    cells = {name: np.array(column, dtype=object) for name, column in text.items()}
    return Table(
        names=(*text, *bands.places),
        values=values,
        text=cells,
        words={name: column != "" for name, column in cells.items()},
        lines=np.arange(1, len(rows) + 1),
        files=np.array([title], dtype=object).repeat(len(rows)),
        # So that files named 1, 2, 3 do not make a feature.
        categories=frozenset(text),
        units=dict.fromkeys(bands.places, (quantity,)) if quantity else {},
        guesses=tuple(dict.fromkeys(guesses)),
        notes=tuple(dict.fromkeys(notes)),
    )


def _about_files(rows: Sequence[Row], are_new: bool) -> dict[str, list[str]]:
    files = [row.file for row in rows]
    text = {ID: [row.id for row in rows]}
    if any(file.label for file in files):
        text[LABEL] = [file.label for file in files]
    # Each folder may number its samples from 1.
    text[SAMPLE] = [f"{file.folder}/{file.sample}".removeprefix("/") for file in files]
    if any(file.folder != file.label for file in files):
        # Either may name samples too: a folder of one sample's scans, or a name that recurs in each day's folder.
        text[FOLDER] = [file.folder for file in files]
        text[STEM] = [f"{file.label}/{file.sample}".removeprefix("/") for file in files]
    elif are_new and any(file.folder for file in files):
        # The folders of new spectra are rather lots or days than classes.
        text[FOLDER] = [file.folder for file in files]
        text[STEM] = [file.sample for file in files]
    return text


def _one_kind(rows: Sequence[Row]) -> str:
    """The quantity of the spectra. All that state one must agree in it, and in the unit of their axes."""
    in_unit = next((row for row in rows if row.spectrum.unit), rows[0])
    counts = Counter(row.spectrum.quantity for row in rows if row.spectrum.quantity)
    usual = max(counts, key=counts.__getitem__, default="")
    for row in rows:
        check_unit(row.spectrum.unit, in_unit.spectrum.unit, row.id, in_unit.id)
        if row.spectrum.quantity not in ("", usual):
            other = next(each for each in rows if each.spectrum.quantity == usual)
            raise InputError(
                f"{row.id} holds {row.spectrum.quantity}, and {other.id} {usual}. Export them alike or, if the files "
                "hold several kinds of spectrum, choose one with data.sheet."
            )
    return usual


def _common_bands(examples: Sequence[Row], counts: Sequence[int], reading: Reading, notes: list[str]) -> Series:
    """Of `examples` with one axis each."""
    model = examples[commonest([row.spectrum.axis for row in examples], counts)]
    unit = max(row.spectrum.unit for row in examples)
    # As the names round them, since a model keeps only the names.
    places = {name: split_name(name)[1] for name in band_names(model.spectrum.axis, unit)}
    usual = Series(f"* {unit}".rstrip(), places)
    odd = [
        row
        for row in examples
        if len(row.spectrum.axis) != len(places) or not Placing(row.spectrum.axis, usual.axis).exact.all()
    ]
    if not odd:
        return usual
    if not reading.resample:
        raise InputError(
            f"its spectra have different axes. {odd[0].id} has {odd[0].described}, and {model.id} has "
            f"{model.described}. To interpolate them onto one, set data.resample: true, or give rank --resample."
        )
    shared = shared_part(usual, [(row.id, row.spectrum.axis) for row in odd])
    notes.append(about_resampling(usual, shared))
    return shared


def _as_in_training(examples: Sequence[Row], bands: Series, known: Known, reading: Reading, notes: list[str]) -> Series:
    """The `bands` of training, as far as all the new spectra reach."""
    needed = np.isin(list(bands.places), known.columns)
    theirs = described(bands.axis, bands.unit)
    for row in examples:
        check_unit(row.spectrum.unit, bands.unit, row.id, "training")
        placing = Placing(row.spectrum.axis, bands.axis)
        if lacking := np.array(list(bands.places))[needed & ~placing.covered].tolist():
            raise InputError(
                f"{row.id} has {row.described}, and so lacks {listing(lacking, 3)}, which the model needs. "
                f"Training had {theirs}. Measure that range, or train on the part that both share."
            )
        if placing.exact[placing.covered].all():
            continue
        if not reading.resample:
            raise InputError(
                f"{row.id} has {row.described}, where training had {theirs}. To interpolate new spectra onto that "
                "axis, run the study again with data.resample: true, or with rank --resample."
            )
        notes.append("The spectra were resampled to the axis of training (data.resample).")
    return shared_part(bands, [(row.id, row.spectrum.axis) for row in examples])
