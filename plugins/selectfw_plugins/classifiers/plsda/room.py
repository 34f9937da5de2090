"""The arrays that the kernel works in, for p axes and K classes. `algebra` explains their layout."""

from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints
from selectfw.plugin.kernels import helper
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.plsda.algebra import zeros


class Extraction(NamedTuple):
    """For finding the components."""

    x: Floats
    """The rows that are left out."""
    M: Floats
    """The contrasts of the class means, deflated."""
    R: Floats
    """The directions so far."""
    loading: Floats
    t: Floats
    """The left-out rows' scores on the newest one."""
    S: Floats
    spare: Floats
    q: Floats
    """MᵀM, and its dominant eigenvector."""


class Discrimination(NamedTuple):
    """For the LDA on their scores."""

    z: Floats
    u: Floats
    means: Floats
    thinning: Floats
    omega: Floats
    h: Floats
    scores: Floats


class Room(NamedTuple):
    extraction: Extraction
    discrimination: Discrimination
    probabilities: Floats
    """Of the rows that are left out."""
    sums: Floats
    diagonal: Floats
    """These two are of the shared axes: (p − 1, K) class sums, and sums of squares."""
    owners: Ints
    own: Floats
    """Each lane's candidate, and that one's `Lasts.sums`."""


@helper
def room_for(p: int, K: int, components: int, depth: int) -> Room:
    """`depth` is the most rows in a fold."""
    d = max(1, K - 1)
    P, C, D = p * WIDTH, K * WIDTH, d * WIDTH
    x, M, R, t = zeros(depth * P), zeros(d * P), zeros(components * P), zeros(depth * WIDTH)
    return Room(
        Extraction(x, M, R, zeros(P), t, zeros(d * D), zeros(d * D), zeros(D)),
        Discrimination(zeros(C), zeros(C), zeros(C), zeros(C), zeros(K * C), zeros(depth * C), zeros(depth * C)),
        zeros(depth * C),
        zeros((p - 1) * K).reshape(p - 1, K),
        zeros(p - 1),
        np.empty(WIDTH, np.int64),
        zeros(P + C + WIDTH),
    )
