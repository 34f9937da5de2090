"""Says which columns have moved in rows that are far from training, and what may have moved them."""

import re
from collections.abc import Sequence

import numpy as np

from selectfw.data.spectrum import spectrum
from selectfw.errors import listing
from selectfw.plugin import Floats
from selectfw.prediction.ranges import Excursion
from selectfw.procedure.clouds import Clouds
from selectfw.procedure.territory import Territory

_MOVED = 2.0
"""Standard deviations within the classes, by which a median must lie beyond all the classes' means."""
_SHOWN = 4
_FACTOR = 1.8
"""The least ratio that suggests other units."""
_SEEING = re.compile(r"fwhm|seeing|psf|flux_radius|spread_model|half_?light", re.IGNORECASE)
_UNKNOWN = "a class that training lacked, or another instrument or preparation"


def explanation(measured: Floats, territory: Territory, outputs: Sequence[str]) -> str:
    """For far rows of all prepared columns, whose names are the `outputs`."""
    X, clouds = measured[:, territory.columns], territory.clouds
    names = [outputs[j] for j in territory.columns]
    at_hand = np.isfinite(X).sum(axis=0) > 0
    usual = np.median(clouds.means, axis=0)
    medians = usual.copy()
    medians[at_hand] = np.nanmedian(X[:, at_hand], axis=0)
    beyond = _beyond_the_means(medians, clouds)
    if bent := territory.bent:
        beyond = np.maximum(beyond, _beyond_the_means(bent.bends.apply(medians[None])[0], bent.clouds) * at_hand)
    moved = [j for j in np.argsort(-beyond, kind="stable").tolist() if beyond[j] > _MOVED]

    nearest = territory.from_classes(X).argmin(axis=1)
    offsets = np.nan_to_num((X - clouds.means[nearest]) / clouds.deviations).clip(-1e9, 1e9)
    cause = _shifted_axis(offsets, clouds, names, outputs)
    if not moved:
        odd = listing((names[j] for j in _least_expected(offsets, clouds)[:_SHOWN] if at_hand[j]), _SHOWN)
        said = f"Each column is in its usual range, but they do not go together as they did, least of all {odd}."
        return f"{said} The likely cause is {cause or _UNKNOWN}."
    figures = (f"{names[j]} (now {medians[j]:.4g}, was {usual[j]:.4g})" for j in moved)
    cause = cause or _cause(X[:, moved], [names[j] for j in moved], usual[moved], clouds.deviations[moved])
    return f"The columns that moved: {listing(figures, _SHOWN)}. The likely cause is {cause}."


def _beyond_the_means(row: Floats, clouds: Clouds) -> Floats:
    """(s,) in standard deviations."""
    return np.asarray(np.maximum(row - clouds.means.max(axis=0), clouds.means.min(axis=0) - row) / clouds.deviations)


def beyond_range(excursion: Excursion, measured: Floats, territory: Territory, outputs: Sequence[str]) -> str:
    """The rest of a sentence on the rows of an excursion. `measured` is a sample of their batch."""
    j, clouds = excursion.place, territory.clouds
    name, (low, high) = outputs[territory.columns[j]], territory.ranges[:, j]
    values = measured[:, territory.columns[[j]]]
    cause = _UNKNOWN
    if np.isfinite(values).any():
        cause = _cause(values, [name], np.median(clouds.means[:, [j]], axis=0), clouds.deviations[[j]])
    side = "below" if excursion.is_below else "above"
    return f"lie {side} every class in {name}, where training had {low:.4g} to {high:.4g}. The likely cause is {cause}."


def _least_expected(offsets: Floats, clouds: Clouds) -> list[int]:
    """The columns, by how far the rows lie from what the other columns foretell."""
    along, across = clouds.whitened(offsets)
    roots = np.sqrt(clouds.variances)
    pulls = (along / roots[:-1]) @ clouds.axes.T + across / roots[-1]
    squares = np.square(clouds.axes)
    precisions = squares @ (1 / clouds.variances[:-1]) + np.maximum(1 - squares.sum(axis=1), 0) / clouds.variances[-1]
    surprises = np.median(np.abs(pulls), axis=0) / np.sqrt(precisions)
    return list(np.argsort(-surprises, kind="stable").tolist())


def _shifted_axis(offsets: Floats, clouds: Clouds, names: Sequence[str], outputs: Sequence[str]) -> str | None:
    """A shifted spectrum differs from the usual one by a multiple of its slope, and a little of its curvature."""
    axis = spectrum(outputs)
    places = {name: j for j, name in enumerate(names)}
    bands = [places[name] for name in axis.places if name in places] if axis else []
    if len(bands) < 5:
        return None
    mean = clouds.means.mean(axis=0)[bands]
    terms = np.zeros((2, len(names)))
    terms[0, bands] = np.gradient(mean)
    terms[1, bands[1:-1]] = np.diff(mean, 2)
    terms = np.hstack(clouds.whitened(terms / clouds.deviations)).T
    moved = np.hstack(clouds.whitened(offsets.mean(axis=0, keepdims=True)))[0]
    weights = np.linalg.lstsq(terms, moved)[0]
    explained = np.square(terms @ weights).sum() / max(np.square(moved).sum(), 1e-300)
    if explained < 0.5 or not 0.02 < abs(weights[0]) < 10:
        return None
    return f"a shifted axis, by about {abs(weights[0]):.1g} times the spacing of the bands"


def _cause(X: Floats, names: Sequence[str], usual: Floats, deviations: Floats) -> str:
    """From the columns that moved, most first. Other units scale a column's spread too, and a zero point does not."""
    low, medians, high = np.nanquantile(X, [0.16, 0.5, 0.84], axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log(medians / usual)
        spreads = np.log((high - low) / 2 / deviations)
        scaled = (np.abs(ratios) > np.log(_FACTOR)) & (np.abs(spreads - ratios) < np.abs(spreads))
    if any(
        _SEEING.search(name) and abs(ratio) < np.log(3) for name, ratio in zip(names[:_SHOWN], ratios, strict=False)
    ):
        return "other seeing, or another pixel scale"
    if scaled.mean() >= 0.5 or scaled[0]:
        first = int(scaled.argmax())
        factor = float(f"{np.exp(ratios[first]):.2g}")
        return f"other units or another scale: {names[first]} is about {factor:,.12g} times what it was"
    shifts = medians - usual
    if np.mean(np.abs(shifts - shifts[0]) < 0.25 * abs(shifts[0])) > 0.5:
        return f"another zero point, of about {shifts[0]:+.2g}, or a class that training lacked"
    return _UNKNOWN
