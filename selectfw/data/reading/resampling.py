"""Puts spectra on one axis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.data.reading.batches import Known
from selectfw.data.reading.sentinels import blank_sentinels
from selectfw.data.table import Bools, Table
from selectfw.errors import InputError
from selectfw.plugin import Floats
from selectfw.plugin.axes import NUMBERED_BANDS, Placing, Series, band_series
from selectfw.spec.data import Reading


def described(axis: Floats, unit: str) -> str:
    return f"{len(axis):,} points from {axis[0]:g} to {axis[-1]:g} {unit}".rstrip()


def commonest(axes: Sequence[Floats], weights: Sequence[int]) -> int:
    """The index of the axis that most spectra have. Of such, the one with the fewest points, whatever their order."""
    counts = Counter[bytes]()
    for axis, weight in zip(axes, weights, strict=True):
        counts[axis.tobytes()] += weight
    return max(range(len(axes)), key=lambda at: (counts[axes[at].tobytes()], -len(axes[at]), axes[at].tobytes()))


def shared_part(bands: Series, axes: Sequence[tuple[str, Floats]]) -> Series:
    """Those of the `bands` that every axis covers. Each has the name of a file that has it."""
    kept = np.ones(len(bands.places), bool)
    for name, axis in axes:
        kept &= Placing(axis, bands.axis).covered
        if kept.sum() < 2:
            raise InputError(
                f"{name} has {described(axis, bands.unit)}, which leaves no range that all the spectra share. "
                "Leave it out."
            )
    return _part(bands, kept)


def about_resampling(usual: Series, shared: Series) -> str:
    lost = len(usual.places) - len(shared.places)
    cut = f" {lost:,} points of the commonest axis are left out, as not all spectra reach them." if lost else ""
    return f"The spectra have different axes, and were resampled to {described(shared.axis, shared.unit)}.{cut}"


def _part(bands: Series, kept: Bools) -> Series:
    return Series(bands.pattern, {name: bands.places[name] for name in np.array(list(bands.places))[kept].tolist()})


def check_unit(unit: str, expected: str, name: str, other: str) -> None:
    if unit and expected and unit != expected:
        raise InputError(f"{name} has its axis in {unit}, and {other} in {expected}. Export them in one unit.")


def trained_bands(known: Known) -> Series | None:
    return _only_series(list(dict.fromkeys([*known.sizes, *known.columns])))


def is_excerpt(table: Table, bands: Series, known: Known) -> bool:
    """Whether it has some of the `bands` and all that are needed, as a panel's has. No spectrum lies between those."""
    own = _only_series(table.names)
    return own is not None and own.places.items() <= bands.places.items() and all(map(table.lookup.get, known.columns))


def _only_series(names: Sequence[str]) -> Series | None:
    """The columns that are bands by their names, if they are one series with a wavelength each."""
    found = [each for each in band_series(names) if not each.only_counts and each.pattern != NUMBERED_BANDS]
    return found[0] if len(found) == 1 and len(set(found[0].places.values())) == len(found[0].places) else None


def on_common_bands(tables: Sequence[Table], reading: Reading) -> Sequence[Table]:
    """Tables of spectra, each on the commonest axis as far as all reach."""
    own = [series for table in tables if (series := _only_series(table.names))]
    if len(own) < len(tables) or all(series.places == own[0].places for series in own):
        return tables
    usual = own[commonest([series.axis for series in own], [len(table) for table in tables])]
    shared = shared_part(usual, [(table.title, series.axis) for table, series in zip(tables, own, strict=True)])
    note = about_resampling(usual, shared)
    return [replace(on_bands(table, shared, reading), notes=(*table.notes, note)) for table in tables]


def on_bands(table: Table, bands: Series, reading: Reading) -> Table:
    """The table with those of the `bands` that its own cover, in their place."""
    own = _only_series(table.names)
    if own is None or own.places.items() == bands.places.items():
        return table
    check_unit(own.unit, bands.unit, table.title, "the other spectra")
    for name in sorted(table.words.keys() & own.places.keys()):
        raise table.fault(name, int(table.words[name].argmax()), "has text", "Fix the cell, or set data.missing.")
    # A code for a missing value must not be mixed into its neighbours.
    notes = blank_sentinels(table, list(own.places), reading).notes
    placing = Placing(own.axis, bands.axis)
    new = _part(bands, placing.covered)
    if not placing.exact[placing.covered].all():
        notes += ("The spectra were resampled to the axis of training (data.resample).",)
    others = [name for name in table.names if name not in own.places]
    values = placing.values(table.columns(list(own.places)))[:, placing.covered]
    unit = table.units.get(next(iter(own.places)))
    return replace(
        table,
        names=(*others, *new.places),
        values=np.hstack([table.columns(others), values]),
        text={name: cells for name, cells in table.text.items() if name not in own.places},
        units={name: table.units[name] for name in others if name in table.units}
        | (dict.fromkeys(new.places, unit) if unit else {}),
        notes=(*table.notes, *notes),
    )
