"""What a sorter would see of a spectrum through band-pass filters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, InputError, Ints, Parameter, Params, Transform
from selectfw.plugin.axes import NUMBERED_BANDS, Series, gaps, split_name
from selectfw_plugins.transforms.columns import BANDS, Spectrum

MOST_FILTERS = 10_000


@dataclass(frozen=True, eq=False)
class _Filter:
    name: str
    columns: Ints
    weights: Floats
    """The share of the filter's width that each of those bands covers."""


class Filters(Transform):
    """Averages the bands into filters of one width, such as a sorter has."""

    name = "filters"
    parameters = (
        BANDS,
        Parameter("width", float | None, None, "Of each filter, in the unit of the bands' names. Required.", 1e-9),
        Parameter("step", float | None, None, "The centres are its multiples. By default, the width.", 1e-9),
    )

    def _plan(self, names: Sequence[str], params: Params) -> tuple[list[_Filter], list[int]]:
        """The filters by rising wavelength, and the columns that pass through."""
        if params["width"] is None:
            raise InputError("filters needs a width, as in filters: {width: 10}.")
        spectrum = Spectrum.find(params["columns"], names, self.name)
        wavelengths = spectrum.named_wavelengths(names, self.name)
        series = Series(split_name(names[spectrum.columns[0]])[0], {})
        if series.pattern == NUMBERED_BANDS:
            raise InputError("filters: the bands are only numbered, so a width means nothing. Give their wavelengths.")
        width, step = params["width"], params["step"] or params["width"]
        _check_fit(wavelengths, width, step)
        filters = []
        for stretch in np.split(np.arange(len(wavelengths)), np.flatnonzero(gaps(wavelengths)) + 1):
            edges = _edges(wavelengths[stretch])
            for centre in _centres(edges[0], edges[-1], width, step):
                shares = np.diff(edges.clip(centre - width / 2, centre + width / 2)) / width
                seen = shares > 1e-9
                filters.append(_Filter(f"filter {series.name(centre)}", spectrum.columns[stretch][seen], shares[seen]))
        if not filters:
            raise InputError(
                f"filters: none of width {width:g} fits between {wavelengths[0]:g} and {wavelengths[-1]:g}. "
                "Give the width in the unit of the bands' names, or a smaller step."
            )
        return filters, np.setdiff1d(np.arange(len(names)), spectrum.columns).tolist()

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        filters, others = self._plan(names, params)
        return [each.name for each in filters] + [names[j] for j in others]

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        filters, others = self._plan(names, params)
        asked = set(wanted)
        needed = {j for each in filters if each.name in asked for j in each.columns.tolist()}
        needed |= {j for j in others if names[j] in asked}
        return [names[j] for j in sorted(needed)]

    def apply(self, X: Floats, names: Sequence[str], params: Params, state: Mapping[str, Floats]) -> Floats:
        filters, others = self._plan(names, params)
        return np.column_stack([*(X[:, each.columns] @ each.weights for each in filters), X[:, others]])


def _check_fit(wavelengths: Floats, width: float, step: float) -> None:
    spacing = np.median(np.diff(wavelengths)) if len(wavelengths) > 1 else math.inf
    if width < 0.95 * spacing:
        raise InputError(
            f"filters: the bands lie {spacing:.3g} apart, so they cannot show what a filter of width {width:g} "
            "sees. Use a wider one."
        )
    if np.ptp(wavelengths) / step > MOST_FILTERS:
        raise InputError(f"filters: a step of {step:g} makes over {MOST_FILTERS:,} filters. Use a larger one.")


def _edges(wavelengths: Floats) -> Floats:
    """(bands + 1,) a band stands for the light up to halfway to its neighbours, and as far beyond an end."""
    padded = np.pad(wavelengths, 1, mode="reflect", reflect_type="odd")
    return np.asarray(padded[:-1] + padded[1:]) / 2


def _centres(low: float, high: float, width: float, step: float) -> list[float]:
    """Of the filters that lie wholly from `low` to `high`."""
    first = math.ceil((low + width / 2) / step - 1e-9)
    last = math.floor((high - width / 2) / step + 1e-9)
    return [round(multiple * step, 9) for multiple in range(first, last + 1)]
