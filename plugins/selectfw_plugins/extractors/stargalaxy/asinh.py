"""Pixels that are stored as asinh magnitudes (Lupton, Gunn and Szalay 1999)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import InputError

_SDSS_SOFTENING = {"u": 1.4e-10, "g": 0.9e-10, "r": 1.2e-10, "i": 1.8e-10, "z": 7.4e-10}
"""b, in maggies."""


def in_sdss_magnitudes(images: NDArray[Any]) -> bool:
    """Whether the sky of (n, 5, h, w) images lies at the asinh magnitudes of no flux in SDSS's u, g, r, i and z."""
    if images.shape[1] != len(_SDSS_SOFTENING) or images.dtype.kind != "f":
        return False
    no_flux = -2.5 * np.log10(list(_SDSS_SOFTENING.values()))
    skies = np.median(np.percentile(np.nan_to_num(images), 80, axis=(2, 3)), axis=0)
    return bool((np.abs(skies - no_flux) < 0.6).all())


def from_magnitudes(magnitudes: NDArray[Any], softening: Any, band: str) -> NDArray[Any]:
    """To nanomaggies. `softening` is the parameter of that name."""
    table = _SDSS_SOFTENING if softening == "sdss" else softening
    if isinstance(table, dict) and band not in table:
        raise InputError(f"`softening` has no value for the band '{band}', only for {', '.join(table)}. Set `bands`.")
    b = table[band] if isinstance(table, dict) else table
    return np.asarray(2e9 * b * np.sinh(-0.4 * np.log(10) * magnitudes.astype(float) - np.log(b)))
