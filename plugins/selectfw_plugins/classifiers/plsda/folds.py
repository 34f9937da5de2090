"""Deals the folds of a sample into the lanes of the kernel."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.plsda.method import Method, deviations


@dataclass(frozen=True)
class Folds:
    """Batches of `WIDTH` folds, with whatever of them the features do not affect."""

    rows: Ints
    """(any, WIDTH) a fold's left-out rows run down its lane, padded with −1."""
    batches: Ints
    """(any, 3) where each batch starts and stops in `rows`, and its row of the tables. Deepest first."""
    tables: tuple[Floats, Floats, Floats, Floats]
    """Each row is a flat array for every lane:

    - (K,) the counts that remain;
    - (K,) the priors, with 0 for a class that is gone;
    - (K − 1, K) from class sums to the columns of M, whose first singular vector is the direction;
    - (K, K − 1) from the columns of M to √n_k (m_k − m).
    """

    @classmethod
    def of(cls, sample: Sample, method: Method, only: Ints | None = None) -> "Folds":
        """All of the sample's folds, or `only` these, which are ascending."""
        K, groups = len(sample.priors), sample.fold_of_row
        sizes = np.bincount(groups)
        # Folds of like size go together, so that little is padding. Repeats fill the last batch.
        order = np.arange(len(sizes)) if only is None else only
        order = order[np.argsort(-sizes[order], kind="stable")]
        folds = np.append(order, order[-1:].repeat(-len(order) % WIDTH)).reshape(-1, WIDTH)
        depths = sizes[folds[:, 0]]
        stops = np.cumsum(depths)
        level = (np.arange(stops[-1]) - np.repeat(stops - depths, depths))[:, None]
        owners = np.repeat(folds, depths, axis=0)
        places = (np.cumsum(sizes) - sizes)[owners] + level
        rows = np.where(level < sizes[owners], np.argsort(groups, kind="stable").take(places, mode="clip"), -1)

        # Rows are sorted by class, so long runs of folds, and of batches, leave the same counts.
        removed = np.bincount(groups * K + sample.y, minlength=len(sizes) * K).reshape(-1, K)
        patterns, pattern = _runs(removed[folds.ravel()])
        kinds, kind = _runs(pattern.reshape(-1, WIDTH))
        counts, priors, mix, unmix = (
            np.moveaxis(table[kinds], 1, -1).reshape(len(kinds), -1).copy()
            for table in _tables((sample.counts - patterns).astype(float), sample.priors, method)
        )
        return cls(rows, np.column_stack([stops - depths, stops, kind]), (counts, priors, mix, unmix))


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
