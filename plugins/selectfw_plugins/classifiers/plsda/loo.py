"""Exact leave-one-out, of rows or of groups, for every number of components in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from selectfw.plugin import Blocks, CannotFit, Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer
from selectfw_plugins.classifiers.plsda.downdate import refit_folds
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import CONSTANT, MOST_SEPARATION, Summary, fit, variance_floor

CHUNK = 1 << 17
"""How many values a scorer holds at once for its candidates."""
_KEPT_DIGITS = 1e-5
"""Cross-products keep enough digits of a direction that has this share of the variance."""


def leave_one_out(sample: Sample, method: Method, components: Sequence[int]) -> dict[int, Floats]:
    """The (n, K) probabilities for each of these numbers of components."""
    wanted = np.unique(components)
    if method.gammas:
        found = _powered(sample, method, wanted)
    else:
        found = _Refitter(sample, method, wanted).probabilities(np.arange(len(sample.names))[None])[0].mT
    return dict(zip(wanted.tolist(), found, strict=True))


class PlsScorer:
    """Scores changes to a subset. PLS has no update for one more feature, so each candidate is refitted.

    A subset of no more columns than components is spared that, since its components span it and leave plain LDA.
    """

    def __init__(self, sample: Sample, blocks: Blocks, method: Method, components: int) -> None:
        self.sample, self.blocks, self.method, self.components = sample, blocks, method, components

    @cached_property
    def refitter(self) -> "_Refitter":
        return _Refitter(self.sample, self.method, np.array([self.components]))

    @cached_property
    def lda(self) -> GaussianScorer | None:
        try:
            return GaussianScorer(self.sample, self.blocks, Blend(alpha=0.0))
        except CannotFit:
            return None

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        scores = self._as_lda(subset, candidates, adding=True)
        if scores.skipped and len(subset) and self.blocks.single:
            scores = _completed(scores, self._beside(subset, candidates[list(scores.skipped)]))
        rest = candidates[list(scores.skipped)]
        return _completed(scores, self._score(np.column_stack([np.tile(subset, (len(rest), 1)), rest])))

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        scores = self._as_lda(subset, candidates, adding=False)
        rest = np.array([subset[subset != candidates[index]] for index in scores.skipped])
        return _completed(scores, self._score(rest))

    def _as_lda(self, subset: Ints, candidates: Ints, adding: bool) -> Scores:
        """Skips the candidates that are too wide, or so near to singular that PLS might stop before spanning them."""
        sample, sizes = self.sample, self.blocks.sizes
        s = int(sizes[subset].sum() + (sizes[candidates].max() if adding else -sizes[candidates].min()))
        if s > self.components or self.lda is None or sizes[subset].sum() > self.lda.capacity.columns:
            scores = Scores.zeros(len(candidates), len(sample.priors))
            scores.skipped.update(dict.fromkeys(range(len(candidates)), ""))
            return scores
        # If each column keeps the share f of its variance, W has no eigenvalue below f/s in units of the variances.
        variances = sample.variances[sample.variances > 0]
        floor = float(variance_floor(variances, 1) / variances.min()) if len(variances) else 1.0
        return self.lda.changes(subset, candidates, adding, firmness=2 * max(s * s / MOST_SEPARATION, s * floor))

    def _beside(self, subset: Ints, candidates: Ints) -> Scores:
        """On the subset's own axes. Skips the candidates that lie so near to their span that rounding would show."""
        sample, (n, K) = self.sample, (len(self.sample.y), len(self.sample.priors))
        base, scores = self.blocks.columns(subset), Scores.zeros(len(candidates), K)
        [axes] = _principal(self.refitter.centred(base[None]))
        units = axes / np.linalg.norm(axes, axis=0)
        Z, step = np.column_stack([axes, np.zeros(n)]), max(1, CHUNK // (n * (1 + K)))
        for start in range(0, len(candidates), step):
            columns = self.blocks.columns(candidates[start : start + step])
            lasts = self.refitter.centred(columns)
            apart = np.square(lasts @ units).sum(axis=1) < (1 - _KEPT_DIGITS) * np.square(lasts).sum(axis=1)
            variances = sample.variances[np.column_stack([np.tile(base, (len(columns), 1)), columns])]
            found = np.zeros((len(columns), K, n))
            found[apart] = self.refitter.refit(Z, lasts[apart], variances[apart])[:, 0]
            scores.record_all(sample, found, start)
            scores.skipped.update(dict.fromkeys((start + np.flatnonzero(~apart)).tolist(), ""))
        return scores

    def _score(self, subsets: Ints) -> Scores:
        """Score the rows of `subsets`, which hold blocks. Neighbours of equal width share their calls."""
        sample, (n, K) = self.sample, (len(self.sample.y), len(self.sample.priors))
        scores, start = Scores.zeros(len(subsets), K), 0
        while start < len(subsets):
            width = self.blocks.sizes[subsets[start]].sum()
            chunk = subsets[start : start + max(1, CHUNK // (n * (width + K)))]
            chunk = chunk[np.logical_and.accumulate(self.blocks.sizes[chunk].sum(axis=1) == width)]
            columns = self.blocks.columns(chunk.ravel()).reshape(len(chunk), width)
            scores.record_all(sample, self.refitter.probabilities(columns)[:, 0], start)
            for index in start + np.flatnonzero(~sample.variances[columns].all(axis=1)):
                scores.skipped[int(index)] = CONSTANT
            start += len(chunk)
        return scores


def _completed(scores: Scores, rest: Scores) -> Scores:
    """With the `rest` in the place of the skipped candidates."""
    places = list(scores.skipped)
    scores.confusion[places], scores.brier[places] = rest.confusion, rest.brier
    return replace(scores, skipped={places[index]: reason for index, reason in rest.skipped.items()})


class _Refitter:
    """Runs the kernel on sets of a sample's columns."""

    def __init__(self, sample: Sample, method: Method, wanted: Ints) -> None:
        self.sample, self.wanted, self.folds = sample, wanted, Folds.of(sample, method)
        self.means = sample.X.mean(axis=0)

    def centred(self, columns: Ints) -> Floats:
        """(..., n) for (...) column indices."""
        values = self.sample.X.T[columns]
        values -= self.means[columns][..., None]
        return values

    def probabilities(self, sets: Ints) -> Floats:
        """(m, len(wanted), K, n) for (m, p) column indices."""
        found = []
        for columns, axes in zip(sets, list(_principal(self.centred(sets))), strict=True):
            found.append(self.refit(axes, axes[:, -1:].T.copy(), self.sample.variances[columns][None]))
        return np.concatenate(found)

    def refit(self, Z: Floats, lasts: Floats, variances: Floats) -> Floats:
        """The same for (n, any) orthogonal columns, whose last is overwritten by each of the (m, n) `lasts`."""
        sample, folds, Z = self.sample, self.folds, np.ascontiguousarray(Z)
        floors = variance_floor(variances, len(sample.whole.y))
        out = np.empty((len(lasts), len(self.wanted), len(sample.priors), len(sample.y)))
        refit_folds(Z, lasts, sample.y, folds.rows, folds.batches, folds.tables, self.wanted, floors, out)
        return out


def _principal(sets: Floats) -> Iterator[Floats]:
    """Each of (m, p, n) centred sets of columns as (n, < n) rows on its principal axes.

    PLS is the same on any orthogonal axes, and a left-out row lies in the span of all the rows.
    """
    _, p, n = sets.shape
    spectra, bases = np.linalg.eigh(sets @ sets.mT if p < n else sets.mT @ sets)
    for columns, squares, axes in zip(sets, spectra, bases, strict=True):
        squares = squares if p < n else squares[1:]
        if squares[0] > _KEPT_DIGITS * squares[-1]:
            yield columns.T @ axes if p < n else axes[:, 1:] * np.sqrt(squares)
            continue
        # Cross-products lose the small axes, which spectra need, to rounding. The slower SVD keeps them.
        rows = columns.T if p < n else np.transpose(np.linalg.qr(columns, mode="r"))
        _, lengths, axes = np.linalg.svd(np.linalg.qr(rows, mode="r"))
        rank = max(1, int((lengths > 1e-14 * lengths[0]).sum()))
        yield rows @ axes[:rank].T


def _powered(sample: Sample, method: Method, wanted: Ints) -> Floats:
    """(len(wanted), n, K) for the methods that depend on the features' own axes, and so cannot be rotated.

    With the within-class residuals factored as QR, a fold's W is Rᵀ(I − HᵀH)R for a few rows H made from Q.
    """
    whole = Summary.of(sample)
    Q, R = np.linalg.qr(whole.within)
    # Where the residuals are singular, Q has spare columns, whose class means need not be zero.
    Q -= (np.add.reduceat(Q, sample.starts[:-1]) / whole.counts[:, None])[sample.y]
    K = len(sample.priors)
    out = np.zeros((len(wanted), len(sample.y), K))
    for rows in sample.folds():
        member = (sample.y[rows] == np.arange(K)[:, None]).astype(float)
        counts = whole.counts - member.sum(axis=1)
        present = np.flatnonzero(counts)
        member, counts = member[present], counts[present]
        H = np.vstack([Q[rows], member @ Q[rows] / np.sqrt(counts)[:, None]])
        _, lengths, axes = np.linalg.svd(H, full_matrices=False)
        kept = 1 - lengths**2
        within = R - axes.T * (1 - np.sqrt(np.where(kept > 1e-12, kept, 0))) @ (axes @ R)
        means = whole.means[present] - member @ whole.within[rows] / counts[:, None]
        fold = replace(whole, within=within, means=means, counts=counts, priors=sample.priors[present])
        model = fit(fold, method, int(wanted[-1]))
        for slot, components in enumerate(wanted):
            out[slot, rows[:, None], present] = model.probabilities(sample.X[rows], components)
    return out
