"""The parts of the scatter matrices and of λΩ that a search needs. A wide table gets no p × p matrix."""

import numpy as np

from selectfw.plugin import Blocks, Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import Blend, means, scatter, scatter_rows
from selectfw_plugins.classifiers.gaussian.directions import block_scatter, gather

_NARROW = 64
"""Up to so many columns, all rows at once cost less than a few, one by one."""
_MOST_CELLS = 1 << 23


class Sums:
    """Its layers are W or each W_k, and then λΩ."""

    def __init__(self, sample: Sample, blocks: Blocks, blend: Blend) -> None:
        self.sample, self.blend = sample, blend
        p, layers = sample.X.shape[1], 2 if blend.shared else len(sample.priors) + 1
        self.widest = 1 if blocks.single else int(blocks.sizes.max())
        self.inner = np.zeros((layers, p, self.widest))
        if p <= _NARROW and blocks.single:
            self.inner[:-1, :, 0] = scatter(sample, blend.shared).diagonal(axis1=1, axis2=2)
        else:
            block_scatter(sample.X.T, sample.starts, means(sample), blocks.members, blocks.starts, self.inner[:-1])
        if blend.ridge:
            firsts = np.repeat(blocks.starts[:-1], blocks.sizes)[:, None]
            mates = blocks.members[np.minimum(firsts + np.arange(self.widest), len(blocks.members) - 1)]
            self.inner[-1, blocks.members] = blend.ridge * blend.omega(sample, blocks.members[:, None], mates)

        self.cross = np.empty((layers, 0, p))
        """The rows that have been asked for, with room for more."""
        self.slots = np.full(p, -1)
        self.filled = 0
        if p <= _NARROW:
            self._append(np.arange(p), scatter(sample, blend.shared))

    def arrows(self, columns: Ints, s: int, adding: bool) -> Floats:
        """For a subset's s columns and then the candidates', as `directions` describes."""
        if self.filled < len(self.slots):
            self._fetch(columns[:s])
        shape = (len(columns), s + self.widest) if adding else (s, s)
        arrows = np.empty((len(self.cross), *shape))
        gather(self.cross, self.slots, self.inner, columns, s, arrows)
        return arrows

    def _fetch(self, columns: Ints) -> None:
        new = columns[self.slots[columns] < 0]
        if not len(new):
            return
        if self.cross[:, : self.filled].size > _MOST_CELLS:
            self.slots[:] = -1
            self.filled, new = 0, columns
        self._append(new, scatter_rows(self.sample, new, self.blend.shared))

    def _append(self, columns: Ints, sums: Floats) -> None:
        layers, room, p = self.cross.shape
        first, last = self.filled, self.filled + len(columns)
        if last > room:
            larger = np.zeros((layers, min(2 * last + 16, p), p))
            larger[:, :first] = self.cross[:, :first]
            self.cross = larger
        self.cross[:-1, first:last] = sums
        if self.blend.ridge:
            penalty = self.blend.omega(self.sample, columns[:, None], np.arange(p))
            self.cross[-1, first:last] = self.blend.ridge * penalty
        self.slots[columns] = np.arange(first, last)
        self.filled = last
