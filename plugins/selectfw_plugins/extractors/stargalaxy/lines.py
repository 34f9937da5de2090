"""What both ways of finding a frame's stars share: which objects to hear, and the lines that `psf` reads."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Floats
from selectfw_plugins.extractors.stargalaxy.psf import TERMS

HOT_PIXEL = 1.0
"""The FWHM in pixels below which an object is taken for a fault, of which a frame may have many alike."""
MOST_ERROR = 0.15
"""In the ln FWHM of an object that is heard."""
ENOUGH = 2000
"""So many objects tell as much as all."""


def well_measured(values: Mapping[str, Floats]) -> NDArray[np.bool_]:
    return (values["size_error"] < MOST_ERROR) & (values["fit_fwhm"] > HOT_PIXEL) & np.isfinite(values["halo"])


def by_brightness(values: Mapping[str, Floats], chosen: NDArray[np.bool_]) -> dict[str, Floats]:
    """Enough of the `chosen` objects, sorted so that nothing depends on the order of the files."""
    order = np.lexsort((values["size_error"][chosen], values["brightness"][chosen]))
    rows = np.flatnonzero(chosen)[order]
    return {name: column[rows[:: 1 + len(rows) // ENOUGH]] for name, column in values.items()}


def range_of(brightness: Floats) -> dict[str, float]:
    """The constants that say over which stars the lines' slopes hold."""
    return {"low": float(brightness.min()), "middle": float(np.median(brightness)), "high": float(brightness.max())}


def fit_line(terms: Floats, column: Floats, weights: Floats, start: Floats, precisions: Sequence[float]) -> Floats:
    """The coefficients of (n, 3) `terms` by weighted least squares, held towards `start`."""
    system = (terms.T * weights) @ terms + np.diag(precisions)
    return np.asarray(start + np.linalg.solve(system, terms.T @ (weights * (column - terms @ start))))


def as_constants(name: str, line: Floats, scatter: float) -> dict[str, float]:
    coefficients = {f"{name}_{term}": value for term, value in zip(TERMS, line.tolist(), strict=True)}
    return coefficients | {f"{name}_scatter": scatter}
