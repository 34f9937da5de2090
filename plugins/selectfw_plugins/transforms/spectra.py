"""The usual pretreatments of spectra. Columns that are not bands pass through unchanged."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from selectfw.plugin import Floats, InputError, Ints, Parameter, Params, Transform, listing
from selectfw.plugin.axes import breaks
from selectfw_plugins.transforms.columns import BANDS, Spectrum


class _InPlace(Transform):
    """Replaces the values of the bands, and keeps their names."""

    parameters: tuple[Parameter, ...] = (BANDS,)

    def fewest(self, params: Params) -> int:
        """The number of bands below which every row would come out the same."""
        return 3

    @abstractmethod
    def treat(self, bands: Floats, spectrum: Spectrum, params: Params, state: Mapping[str, Floats]) -> Floats:
        """The new values of (n, bands) spectra."""

    def spectrum(self, names: Sequence[str], params: Params) -> Spectrum:
        spectrum = Spectrum.find(params["columns"], names, self.name)
        if len(spectrum.columns) < self.fewest(params):
            raise InputError(
                f"{self.name} needs at least {self.fewest(params)} bands, but has {len(spectrum.columns)} "
                f"({listing(names[j] for j in spectrum.columns)}). Give it more columns, or leave it out."
            )
        return spectrum

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        self.spectrum(names, params)
        return list(names)

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        bands, needed = {names[j] for j in self.spectrum(names, params).columns}, set(wanted)
        needed |= bands if bands & needed else set()
        return [name for name in names if name in needed]

    def apply(self, X: Floats, names: Sequence[str], params: Params, state: Mapping[str, Floats]) -> Floats:
        spectrum, result = self.spectrum(names, params), np.array(X, dtype=float)
        with np.errstate(all="ignore"):
            result[:, spectrum.columns] = self.treat(result[:, spectrum.columns], spectrum, params, state)
        return result


def _centred(bands: Floats) -> Floats:
    # Through the first band, so that a flat spectrum gives exact zeros, not rounding that scaling would magnify.
    shifted = bands - bands[..., :1]
    return np.asarray(shifted - shifted.mean(axis=-1, keepdims=True))


class Snv(_InPlace):
    """Standard normal variate: each spectrum less its mean, over its standard deviation."""

    name = "snv"

    def treat(self, bands: Floats, spectrum: Spectrum, params: Params, state: Mapping[str, Floats]) -> Floats:
        centred = _centred(bands)
        return np.asarray(centred / centred.std(axis=1, ddof=1, keepdims=True))


class Msc(_InPlace):
    """Multiplicative scatter correction: removes each spectrum's offset and slope against the training mean."""

    name = "msc"

    def fit(self, X: Floats, names: Sequence[str], params: Params) -> Mapping[str, Floats]:
        bands = X[:, self.spectrum(names, params).columns]
        reference = bands.mean(axis=0)
        if np.ptp(reference) <= 1e-10 * np.ptp(bands, axis=1).max():
            raise InputError(
                "msc: the mean spectrum is flat, as it is for centred data. Use the spectra as measured, or snv."
            )
        return {"reference": reference}

    def treat(self, bands: Floats, spectrum: Spectrum, params: Params, state: Mapping[str, Floats]) -> Floats:
        centred, shape = _centred(bands), _centred(state["reference"])
        slopes = centred @ shape / (shape @ shape)
        return np.asarray(centred / slopes[:, None] + state["reference"].mean())


class Detrend(_InPlace):
    """Subtracts from each spectrum its least-squares polynomial in the wavelength."""

    name = "detrend"
    parameters = (BANDS, Parameter("degree", int, 2, "The degree of the polynomial.", minimum=0, maximum=10))

    def fewest(self, params: Params) -> int:
        return int(params["degree"]) + 2

    def treat(self, bands: Floats, spectrum: Spectrum, params: Params, state: Mapping[str, Floats]) -> Floats:
        axis = 2 * (spectrum.axis - spectrum.axis[0]) / np.ptp(spectrum.axis) - 1
        basis = np.linalg.qr(np.polynomial.legendre.legvander(axis, params["degree"])).Q
        return np.asarray(bands - bands @ basis @ basis.T)


class Savgol(_InPlace):
    """Savitzky-Golay smoothing or derivatives, from a polynomial fitted in a moving window."""

    name = "savgol"
    parameters = (
        BANDS,
        Parameter("window", int, 11, "The odd number of bands in the window.", minimum=3, maximum=1001),
        Parameter("degree", int, 2, "The degree of the polynomial.", minimum=0, maximum=10),
        Parameter("derivative", int, 0, "0 smooths; 1 and 2 give derivatives per band.", minimum=0, maximum=10),
    )

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        window, degree, derivative = params["window"], params["degree"], params["derivative"]
        if window % 2 == 0:
            raise InputError(f"savgol: the window must be odd. Use {window - 1} or {window + 1}, not {window}.")
        if degree >= window:
            raise InputError(f"savgol: a degree of {degree} needs a wider window than {window}. Change one.")
        if derivative > degree:
            raise InputError(f"savgol: derivative {derivative} needs a degree of at least {derivative}.")
        _window_starts(self.spectrum(names, params), window)
        return list(names)

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        spectrum, asked = self.spectrum(names, params), set(wanted)
        starts = _window_starts(spectrum, params["window"])[[names[j] in asked for j in spectrum.columns]]
        windows = spectrum.columns[starts[:, None] + np.arange(params["window"])]
        needed = asked | {names[j] for j in np.unique(windows)}
        return [name for name in names if name in needed]

    def treat(self, bands: Floats, spectrum: Spectrum, params: Params, state: Mapping[str, Floats]) -> Floats:
        window, degree, derivative = params["window"], params["degree"], params["derivative"]
        half, starts = window // 2, _window_starts(spectrum, window)
        offsets = np.linspace(-1, 1, window)
        fitted = np.linalg.pinv(np.polynomial.polynomial.polyvander(offsets, degree))
        derived = np.polynomial.polynomial.polyder(fitted, derivative, scl=1 / half)
        # Row i holds the weights that give the value at place i of a window. All but the middle serve the ends.
        weights = np.polynomial.polynomial.polyvander(offsets, degree - derivative) @ derived
        places = np.arange(len(starts)) - starts
        result = np.zeros_like(bands)
        for step in range(window):
            result += bands[:, starts + step] * weights[places, step]
        return result


def _window_starts(spectrum: Spectrum, window: int) -> Ints:
    """Where each band's window starts. No window reaches past an end of the spectrum or across a break in its steps."""
    edges = [0, *(np.flatnonzero(breaks(spectrum.axis)) + 1), len(spectrum.columns)]
    starts = []
    for first, stop in pairwise(edges):
        if stop - first < window:
            low, high = spectrum.axis[[first, stop - 1]]
            where = f"the stretch from {low:g} to {high:g}, beside a gap," if len(edges) > 2 else "the spectrum"
            raise InputError(
                f"savgol: {where} has {stop - first} bands, fewer than the window of {window}. "
                "Use a smaller window, or crop after savgol. "
                "Bands that are set aside, as constant ones are, leave a gap too."
            )
        starts.append(np.clip(np.arange(first, stop) - window // 2, first, stop - window))
    return np.concatenate(starts)


class Crop(Transform):
    """Keeps, or cuts out, the bands in a range of wavelengths."""

    name = "crop"
    parameters = (
        BANDS,
        Parameter("low", float | None, None, "One end of the range, in the unit of the bands' names."),
        Parameter("high", float | None, None, "The other end. Both are included."),
        Parameter("exclude", bool, False, "Cut the range out, and keep the rest."),
    )

    def _kept(self, names: Sequence[str], params: Params) -> Ints:
        if params["low"] is None and params["high"] is None:
            raise InputError("crop needs low, high or both, as in crop: {low: 1100, high: 2400}.")
        spectrum = Spectrum.find(params["columns"], names, self.name)
        wavelengths = spectrum.named_wavelengths(names, self.name)
        # Wavenumbers are customarily written from high to low.
        low, high = sorted(
            (
                -math.inf if params["low"] is None else params["low"],
                math.inf if params["high"] is None else params["high"],
            )
        )
        inside = (low <= wavelengths) & (wavelengths <= high)
        if not inside.any() or (params["exclude"] and inside.all()):
            raise InputError(
                f"crop: {'every' if inside.any() else 'no'} band lies from {low:g} to {high:g}. The bands run "
                f"from {wavelengths[0]:g} to {wavelengths[-1]:g}: choose a part of that range."
            )
        return np.delete(np.arange(len(names)), spectrum.columns[inside == params["exclude"]])

    def outputs(self, names: Sequence[str], params: Params) -> list[str]:
        return [names[j] for j in self._kept(names, params)]

    def inputs(self, wanted: Sequence[str], names: Sequence[str], params: Params) -> list[str]:
        needed = set(wanted)
        return [name for name in names if name in needed]

    def apply(self, X: Floats, names: Sequence[str], params: Params, state: Mapping[str, Floats]) -> Floats:
        return X[:, self._kept(names, params)]
