"""Level 3 of PLS-DA."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from selectfw.plugin import Blocks, CannotFit, Floats, Ints, Sample, Scores, decide
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import CONSTANT, MOST_SEPARATION, variance_floor
from selectfw_plugins.classifiers.plsda.race import laps_of, raced
from selectfw_plugins.classifiers.plsda.refitter import Refitter, principal

_CHUNK = 1 << 17
"""How many values are held at once for the candidates."""
_APART = 1e-6
"""The share of its variance that a candidate must have outside the subset, for cross-products to keep enough digits."""
_FEWEST_RUNNERS = 8


class PlsScorer:
    """Scores changes to a subset. PLS has no update for one more feature, so each candidate is refitted.

    A subset of no more columns than components is spared that, since its components span it and leave plain LDA.
    """

    def __init__(self, sample: Sample, blocks: Blocks, method: Method, components: int) -> None:
        self.sample, self.blocks, self.method, self.components = sample, blocks, method, components

    @cached_property
    def refitter(self) -> Refitter:
        return Refitter(self.sample, self.method, np.array([self.components]))

    @cached_property
    def lda(self) -> GaussianScorer | None:
        try:
            return GaussianScorer(self.sample, self.blocks, Blend(alpha=0.0))
        except CannotFit:
            return None

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        return self._additions(subset, candidates, None)

    def race(self, subset: Ints, candidates: Ints, costs: Floats) -> Scores:
        return self._additions(subset, candidates, costs)

    def _additions(self, subset: Ints, candidates: Ints, costs: Floats | None) -> Scores:
        """Each way of scoring passes the candidates that it skips to the next, slower one."""
        scores = self._as_lda(subset, candidates, adding=True)
        if scores.skipped and len(subset) and self.blocks.single:
            scores = _completed(scores, self._beside(subset, candidates[list(scores.skipped)], costs))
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

    def _beside(self, subset: Ints, candidates: Ints, costs: Floats | None) -> Scores:
        """On the subset's own axes. Skips the candidates that lie so near to their span that rounding would show."""
        sample, base, columns = self.sample, self.blocks.columns(subset), self.blocks.columns(candidates)
        [axes] = principal(self.refitter.centred(base[None]))
        apart = np.flatnonzero(self._shares_outside(axes, columns) > _APART)
        laps = [self.refitter.folds]
        if costs is not None and len(apart) >= _FEWEST_RUNNERS:
            [[probabilities]] = self.refitter.probabilities(base[None])
            losses = np.square(probabilities.T - np.eye(len(sample.priors))[sample.y]).sum(axis=1)
            hardness = np.bincount(sample.fold_of_row, losses).astype(np.float64)
            laps = [Folds.of(sample, self.method, only) for only in laps_of(hardness)]

        Z = np.column_stack([axes, np.zeros(len(axes))])
        found = raced([partial(self._lap, Z, base, columns[apart], folds) for folds in laps], len(apart), costs)
        scores = Scores.zeros(len(candidates), len(sample.priors))
        scores.confusion[apart], scores.brier[apart] = found.confusion, found.brier
        scores.skipped.update(dict.fromkeys(np.delete(np.arange(len(candidates)), apart).tolist(), ""))
        return scores

    def _shares_outside(self, axes: Floats, columns: Ints) -> Floats:
        units, shares = axes / np.linalg.norm(axes, axis=0), np.empty(len(columns))
        step = max(1, _CHUNK // len(axes))
        for start in range(0, len(columns), step):
            values = self.refitter.centred(columns[start : start + step])
            squares = np.einsum("ji,ji->j", values, values)
            outside = squares - np.square(values @ units).sum(axis=1)
            shares[start : start + step] = outside / np.maximum(squares, 1e-300)
        return shares

    def _lap(self, Z: Floats, base: Ints, columns: Ints, folds: Folds, runners: Ints) -> Scores:
        """The scores, on the rows of these folds alone, of the `columns` at the places `runners`."""
        sample, K, rows = self.sample, len(self.sample.priors), np.unique(folds.rows[folds.rows >= 0])
        y, scores = sample.y[rows], Scores.zeros(len(runners), K)
        members, step = np.eye(K)[y], max(1, _CHUNK // (len(Z) * (1 + K)))
        for start in range(0, len(runners), step):
            part = slice(start, start + step)
            own = columns[runners[part]]
            variances = sample.variances[np.column_stack([np.tile(base, (len(own), 1)), own])]
            found = self.refitter.refit(Z, self.refitter.centred(own), variances, folds)[:, 0].take(rows, axis=2)
            cells = (np.arange(len(own))[:, None] * K + y) * K + decide(found, axis=1)
            scores.confusion[part] = np.bincount(cells.ravel(), minlength=len(own) * K * K).reshape(-1, K, K)
            scores.brier[part] = np.square(found - members.T).sum(axis=1) @ members
        return scores

    def _score(self, subsets: Ints) -> Scores:
        """Score the rows of `subsets`, which hold blocks. Neighbours of equal width share their calls."""
        sample, (n, K) = self.sample, (len(self.sample.y), len(self.sample.priors))
        scores, start = Scores.zeros(len(subsets), K), 0
        while start < len(subsets):
            width = self.blocks.sizes[subsets[start]].sum()
            chunk = subsets[start : start + max(1, _CHUNK // (n * (width + K)))]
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
