"""Level 3 of PLS-DA."""

import math
from functools import cached_property

import numpy as np

from selectfw.plugin import Blocks, CannotFit, Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.gaussian.blend import Blend
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.plsda.counting import Counts
from selectfw_plugins.classifiers.plsda.folds import Folds
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import CONSTANT, MOST_SEPARATION, variance_floor
from selectfw_plugins.classifiers.plsda.refitter import Refitter, principal
from selectfw_plugins.classifiers.racing import CLEAR, brier_losses

_CHUNK = 1 << 17
"""How many values are held at once for the candidates."""
_APART = 1e-6
"""The share of its variance that a candidate must have outside the subset, for cross-products to keep enough digits."""
_FEWEST_RUNNERS = 4
_FEW_FOLDS = 4
_HEAT = 0.06
"""The share of the folds that every candidate gets in a race."""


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
        scores, waiting = self._as_lda(subset, candidates, adding=True)
        if not len(waiting):
            return scores
        folds, counts = self.refitter.folds, Counts.of(scores)
        if len(subset):
            base = self.blocks.columns(subset)
            [axes] = principal(self.refitter.centred(base[None]))
            if costs is not None and len(waiting) >= _FEWEST_RUNNERS:
                folds = self._hardest_first(axes, base, len(waiting))
                counts = Counts.of(scores, costs, CLEAR * len(self.sample.y))
            if self.blocks.single:
                waiting = self._beside(axes, base, self.blocks.columns(candidates), waiting, folds, counts)
        subsets = np.column_stack([np.tile(subset, (len(waiting), 1)), candidates[waiting]])
        scores.skipped.update(self._one_by_one(subsets, waiting, folds, counts))
        return scores

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        scores, waiting = self._as_lda(subset, candidates, adding=False)
        if len(waiting):
            subsets = np.array([subset[subset != old] for old in candidates[waiting]])
            scores.skipped.update(self._one_by_one(subsets, waiting, self.refitter.folds, Counts.of(scores)))
        return scores

    def _as_lda(self, subset: Ints, candidates: Ints, adding: bool) -> tuple[Scores, Ints]:
        """With the places of those left at 0: too wide, or so near to singular that PLS might not span them."""
        sample, sizes = self.sample, self.blocks.sizes
        s = int(sizes[subset].sum() + (sizes[candidates].max() if adding else -sizes[candidates].min()))
        if s > self.components or self.lda is None or sizes[subset].sum() > self.lda.capacity.columns:
            return Scores.zeros(len(candidates), len(sample.priors)), np.arange(len(candidates))
        # If each column keeps the share f of its variance, W has no eigenvalue below f/s in units of the variances.
        variances = sample.variances[sample.variances > 0]
        floor = float(variance_floor(variances, 1) / variances.min()) if len(variances) else 1.0
        found = self.lda.changes(subset, candidates, adding, firmness=2 * max(s * s / MOST_SEPARATION, s * floor))
        waiting = np.array(sorted(found.skipped), dtype=np.int64)
        found.confusion[waiting] = found.brier[waiting] = 0
        return Scores(found.confusion, found.brier), waiting

    def _hardest_first(self, axes: Floats, base: Ints, runners: int) -> Folds:
        [probabilities] = self.refitter.probabilities(axes, base)
        losses = brier_losses(probabilities.T, self.sample.y)
        hardness = np.bincount(self.sample.fold_of_row, losses).astype(np.float64)
        # Of many candidates on few rows, most are beaten by fewer folds than there are lanes.
        return self.refitter.dealer.dealt(hardness, _FEW_FOLDS if runners > 4 * len(hardness) else WIDTH)

    def _beside(self, axes: Floats, base: Ints, columns: Ints, waiting: Ints, folds: Folds, counts: Counts) -> Ints:
        """Score on the subset's own axes. Give those that lie so near to their span that rounding would show."""
        is_apart = self._shares_outside(axes, columns[waiting]) > _APART
        runners, Z = waiting[is_apart], np.array(axes, order="C")
        variances = self.sample.variances[np.column_stack([np.tile(base, (len(columns), 1)), columns])]

        def run(places: Ints, batches: Ints, into: Counts) -> None:
            step = max(1, _CHUNK // len(Z))
            for start in range(0, len(places), step):
                part = places[start : start + step]
                lasts = self.refitter.lasts(Z, self.refitter.centred(columns[part]), variances[part], part)
                self.refitter.refit(Z, lasts, folds._replace(batches=batches), into)

        # After a heat on the hardest rows, the most promising go first, and set the marks for the others.
        heat = math.ceil(_HEAT * len(folds.batches)) if counts.margin < np.inf else 0
        if heat:
            run(runners, folds.batches[:heat], counts._replace(margin=np.inf))
        run(runners[np.argsort(counts.sums[runners, 1], kind="stable")], folds.batches[heat:], counts)
        return np.asarray(waiting[~is_apart])

    def _shares_outside(self, axes: Floats, columns: Ints) -> Floats:
        units, shares = axes / np.linalg.norm(axes, axis=0), np.empty(len(columns))
        step = max(1, _CHUNK // len(axes))
        for start in range(0, len(columns), step):
            values = self.refitter.centred(columns[start : start + step])
            squares = np.einsum("ji,ji->j", values, values)
            outside = squares - np.square(values @ units).sum(axis=1)
            shares[start : start + step] = outside / np.maximum(squares, 1e-300)
        return shares

    def _one_by_one(self, subsets: Ints, places: Ints, folds: Folds, counts: Counts) -> dict[int, str]:
        """Score the rows of `subsets`, which hold blocks, each on its own axes. Give the reasons for those skipped."""
        skipped, start = {}, 0
        while start < len(subsets):
            # Neighbours of equal width are turned together.
            width = self.blocks.sizes[subsets[start]].sum()
            chunk = subsets[start : start + max(1, _CHUNK // (len(self.sample.y) * width))]
            chunk = chunk[np.logical_and.accumulate(self.blocks.sizes[chunk].sum(axis=1) == width)]
            sets = self.blocks.columns(chunk.ravel()).reshape(len(chunk), width)
            turned = principal(self.refitter.centred(sets))
            for place, columns, axes in zip(places[start:].tolist(), sets, turned, strict=False):
                if self.sample.variances[columns].all():
                    self.refitter.refit(*self.refitter.alone(axes, columns, place), folds, counts)
                else:
                    skipped[place] = CONSTANT
            start += len(chunk)
        return skipped
