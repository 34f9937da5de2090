"""Deals the folds of a sample into the lanes of the kernel."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.plsda.method import Method, deviations

_BANDS = 32
"""Of hardness. Within one, like folds go together."""


class Folds(NamedTuple):
    """Batches of folds, with whatever of them the features do not affect."""

    rows: Ints
    """(any, WIDTH) a fold's left-out rows run down its lane, padded with −1."""
    batches: Ints
    """(any, 3) where each batch starts and stops in `rows`, and its row of the tables."""
    tables: tuple[Floats, Floats, Floats, Floats]
    """Each row is a flat array for every lane:

    - (K,) the counts that remain;
    - (K,) the priors, with 0 for a class that is gone;
    - (K − 1, K) from class sums to the columns of M, whose first singular vector is the direction;
    - (K, K − 1) from the columns of M to √n_k (m_k − m).
    """
    width: int
    """The folds in a batch. They recur until they fill the lanes."""


class Dealer:
    def __init__(self, sample: Sample, method: Method) -> None:
        K, groups = len(sample.priors), sample.fold_of_row
        self.sizes, self.members = np.bincount(groups), np.argsort(groups, kind="stable")
        # Rows are sorted by class, so long runs of folds, and of batches, leave the same counts.
        removed = np.bincount(groups * K + sample.y, minlength=len(self.sizes) * K).reshape(-1, K)
        patterns, self.patterns = _runs(removed)
        tables = _tables((sample.counts - patterns).astype(float), sample.priors, method)
        self.tables = [table.reshape(len(patterns), -1) for table in tables]

    def dealt(self, hardness: Floats | None = None, width: int = WIDTH) -> Folds:
        """All the folds, with the hardest first if the `hardness` of each is given."""
        sizes = self.sizes
        bands = np.zeros(len(sizes), dtype=np.int64)
        if hardness is not None:
            band = width * -(-len(sizes) // (width * _BANDS))
            bands[np.argsort(-hardness.round(9), kind="stable")] = np.arange(len(sizes)) // band
        # Folds of like size go together, so that little is padding. The last fold's counts fill the last batch.
        order = np.lexsort((-sizes, bands))
        folds = np.append(order, order[-1:].repeat(-len(order) % width)).reshape(-1, width)
        own_sizes = np.where(np.arange(folds.size).reshape(folds.shape) < len(order), sizes[folds], 0)
        folds, own_sizes = np.tile(folds, WIDTH // width), np.tile(own_sizes, WIDTH // width)
        depths = own_sizes.max(axis=1)
        stops = np.cumsum(depths)
        level = (np.arange(stops[-1]) - np.repeat(stops - depths, depths))[:, None]
        places = (np.cumsum(sizes) - sizes)[np.repeat(folds, depths, axis=0)] + level
        rows = np.where(level < np.repeat(own_sizes, depths, axis=0), self.members.take(places, mode="clip"), -1)

        kinds, kind = _runs(self.patterns[folds])
        counts, priors, mix, unmix = (table[kinds].mT.reshape(len(kinds), -1).copy() for table in self.tables)
        return Folds(rows, np.column_stack([stops - depths, stops, kind]), (counts, priors, mix, unmix), width)


def _runs(table: Ints) -> tuple[Ints, Ints]:
    """The first of each run of equal rows, and each row's run."""
    new = np.append(True, (table[1:] != table[:-1]).any(axis=1))
    return table[new], np.cumsum(new) - 1


def _tables(counts: Floats, priors: Floats, method: Method) -> Iterator[Floats]:
    """The four tables, for folds that leave (any, K) `counts`."""
    priors = np.where(counts > 0, priors, 0.0)
    # K contrasts have rank K − 1. Dropping the spare one makes the eigenproblem of three classes 2 × 2.
    U, lengths, _ = np.linalg.svd(method.contrasts(counts, priors))
    d = max(1, counts.shape[1] - 1)
    U, lengths = U[:, :, :d], lengths[:, None, :d]
    real = lengths > 1e-12 * lengths[:, :, :1]
    yield counts
    yield priors
    yield (U * (lengths * real) / np.maximum(counts, 1)[:, :, None]).mT
    yield deviations(counts, np.sqrt(counts)).mT @ (U * real / np.where(real, lengths, 1))
