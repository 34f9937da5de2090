"""Level 3 of the Gaussian family: every addition or removal, from the subset's rows of the scatter matrix.

Each call factorises the subset afresh, which costs little beside the rows and lets no rounding error build up
along a path.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import TOLERANCE, Blocks, Floats, Ints, Sample, Scores
from selectfw_plugins.classifiers.gaussian import frail, limits, rule, sieve
from selectfw_plugins.classifiers.gaussian.arrows import ADDING, Arrows, group_scores
from selectfw_plugins.classifiers.gaussian.blend import Blend, means, scatter
from selectfw_plugins.classifiers.gaussian.directions import directions
from selectfw_plugins.classifiers.gaussian.left_out import downdates, leave_rows_out
from selectfw_plugins.classifiers.gaussian.rank import FRAIL, VANISHED
from selectfw_plugins.classifiers.gaussian.row_kernel import score_rows
from selectfw_plugins.classifiers.gaussian.streaming import in_memory
from selectfw_plugins.classifiers.gaussian.sums import Sums
from selectfw_plugins.classifiers.racing import among_losers, leading, unbeaten

_CELLS = 1 << 18
"""The most numbers in a work array, beyond which candidates are scored in batches."""
_FEWEST_RUNNERS = 4
"""With fewer candidates that need refits, finishing the leaders first saves nothing."""


def _by_group(sample: Sample) -> bool:
    # A class of one row vanishes from its fold, which the closed form for rows does not allow for.
    return sample.groups is not None or sample.counts.min() == 1


def _needs_refit(least: Floats) -> NDArray[np.bool_]:
    return ~(least > 10 * VANISHED)


def leave_one_out(sample: Sample, blend: Blend) -> Floats:
    """(n, K) probabilities, leaving out rows or groups."""
    sample, _ = rule.narrowed(sample, blend)
    if not _by_group(sample):
        return leave_rows_out(sample, blend)
    sample = in_memory(sample)
    columns = np.arange(p := sample.X.shape[1])
    penalty = blend.ridge * blend.omega(sample, columns[:, None], columns)
    arrows = Arrows(columns, np.array([p, p]), ADDING, np.concatenate([scatter(sample, blend.shared), penalty[None]]))
    probabilities, least = group_scores(sample, blend, arrows)
    if _needs_refit(least).any():
        folds = sample.folds()
        for fold in np.flatnonzero(_needs_refit(least)):
            probabilities[0][:, folds[fold]] = rule.refit(sample, blend, folds[fold]).T
    return np.asarray(probabilities[0].T)


class GaussianScorer:
    def __init__(self, sample: Sample, blocks: Blocks, blend: Blend) -> None:
        self.sample, self.blocks, self.blend = sample, blocks, blend
        self.capacity = limits.capacity(sample, blend)
        self.sums = Sums(sample, blocks, blend)
        self.by_group = _by_group(sample)
        self.log_priors = np.log(sample.priors)
        n, K, counts = len(sample.y), len(sample.priors), sample.counts
        self.is_ridged = limits.ridged(sample, blend)
        self.layers = 1 if blend.shared else K
        # The fitted covariances show which candidates are singular, and the others score the rows.
        recipes = [self._recipe(n - K, counts - 1)]
        if not self.by_group:
            recipes.append(self._recipe(n - 1 - K, counts - 1))
            if not blend.shared:
                recipes.append(self._recipe(n - 1 - K, counts - 2))
            self.downdates = downdates(sample, blend)
        self.recipe = np.concatenate(recipes)

    def _recipe(self, pooled: int, own: Ints) -> Floats:
        """(metrics, layers + 1): how `Blend.covariances` weighs the scatter matrices and λΩ."""
        recipe = np.full((self.layers, self.layers + 1), (1 - self.blend.alpha) / pooled)
        if not self.blend.shared:
            recipe[:, :-1] += np.diag(self.blend.alpha / own)
        recipe[:, -1] = 1
        return recipe

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        return self.changes(subset, candidates, adding=True)

    def race(self, subset: Ints, candidates: Ints, costs: Floats) -> Scores:
        remaining = None
        if len(candidates) >= sieve.FEWEST_CANDIDATES and self._can_sift(base := self.blocks.columns(subset)):
            remaining = self.sieve.remaining(base, candidates, costs)
        if remaining is None:
            return self.changes(subset, candidates, adding=True, costs=costs)
        found = self.changes(subset, candidates[remaining], adding=True, costs=costs)
        return among_losers(found, remaining, len(candidates))

    def _can_sift(self, base: Ints) -> bool:
        has_room = bool(self.blend.ridge) or len(base) + self.sums.widest <= self.capacity.columns
        return has_room and len(base) > 0 and not self.by_group and self.sums.widest <= sieve.WIDEST_BLOCK

    @cached_property
    def sieve(self) -> sieve.Sieve:
        return sieve.Sieve(self.sample, self.blocks, self.sums, self.recipe[self.layers :], self.downdates)

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        return self.changes(subset, candidates, adding=False)

    def changes(
        self, subset: Ints, candidates: Ints, adding: bool, firmness: float = 0, costs: Floats | None = None
    ) -> Scores:
        """A candidate is skipped unless its columns surely keep the share `firmness` of their variance in each fold.

        With `costs` it is a race, in which a candidate that has lost is spared the refits of its frail rows.
        """
        base, widest = self.blocks.columns(subset), self.sums.widest
        n, K = len(self.sample.y), len(self.log_priors)
        cells = max(4 * self.layers * (len(base) + widest) * widest, n * K if self.by_group else n // 32)
        step = max(1, _CELLS // cells)
        batches = [
            self._score_batch(self._arrows(base, candidates[start : start + step], adding), firmness, costs)
            for start in range(0, len(candidates), step)
        ]
        return batches[0] if len(batches) == 1 else _joined(batches, K)

    def _arrows(self, base: Ints, candidates: Ints, adding: bool) -> Arrows:
        s, columns = len(base), np.concatenate([base, self.blocks.columns(candidates)])
        bounds = np.arange(s, s + len(candidates) + 1)
        if self.sums.widest > 1:
            bounds[1:] = s + self.blocks.sizes[candidates].cumsum()
        places = ADDING if adding else (columns[s:, None] == base).argmax(axis=1)
        return Arrows(columns, bounds, places, self.sums.arrows(columns, s, adding))

    def _score_batch(self, arrows: Arrows, firmness: float, costs: Floats | None) -> Scores:
        sample, sums, bounds, layers = self.sample, arrows.sums, arrows.bounds, self.layers
        adding, metrics, m = not len(arrows.places), len(self.recipe), len(bounds) - 1
        scores = Scores.zeros(m, len(self.log_priors))
        matrices = self.recipe.dot(sums.reshape(len(sums), -1)).reshape(metrics, *sums.shape[1:])
        weights = np.empty((metrics, len(arrows.columns), sums.shape[2]))
        logs, least = np.empty((metrics, m)), np.empty((metrics, m))
        directions(matrices, bounds, arrows.places, sample.variances[arrows.columns], weights, logs, least)
        if adding:
            self._skip(arrows, matrices[:layers], least[:layers], scores)

        if self.by_group:
            probabilities, in_folds = group_scores(sample, self.blend, arrows)
            scores.record_all(sample, probabilities)
            if firmness:
                _skip_infirm(in_folds, firmness, scores)
            needs_refit = _needs_refit(in_folds.min(axis=0))
            needs_refit[list(scores.skipped)] = False
            self._score_alone(arrows, np.flatnonzero(needs_refit), scores)
            return scores
        rests, frail_rows = np.empty(m), np.zeros((m, len(sample.y)), dtype=np.bool_)
        # Under a ridge no column can vanish, however little of its variance it keeps.
        shares = np.ones_like(least[layers:]) if self.is_ridged else least[layers:]
        layout = (arrows.columns, bounds, 1.0 if adding else -1.0, weights[layers:], logs[layers:], shares)
        skipped = np.zeros(m, dtype=np.bool_)
        if scores.skipped:
            skipped[list(scores.skipped)] = True
        out = (skipped, scores.confusion, scores.brier, rests, frail_rows)
        score_rows(sample.X.T, sample.starts, means(sample), *layout, self.log_priors, self.downdates, *out)
        if firmness:
            _skip_infirm(least[:layers] * rests, firmness, scores)
        if rests[rests.argmin()] <= FRAIL:
            frail_rows[list(scores.skipped)] = False
            if costs is not None and np.count_nonzero(frail_rows.any(axis=1)) >= _FEWEST_RUNNERS:
                frail_rows = self._after_leaders(arrows, frail_rows, scores, costs)
            self._add_frail(arrows, frail_rows, scores)
        return scores

    def _add_frail(self, arrows: Arrows, rows: NDArray[np.bool_], scores: Scores) -> None:
        self._score_alone(arrows, frail.add_rows(self.sample, self.blend, arrows, rows, scores), scores)

    def _after_leaders(
        self, arrows: Arrows, rows: NDArray[np.bool_], scores: Scores, costs: Floats
    ) -> NDArray[np.bool_]:
        """Finish the leaders' frail (m, n) `rows`, and give those of the candidates that may still beat them."""
        is_running = np.ones(len(rows), dtype=np.bool_)
        is_running[list(scores.skipped)] = False
        leaders = leading(scores, is_running.nonzero()[0], costs)
        self._add_frail(arrows, _only(rows, leaders), scores)
        is_running[leaders] = False
        return _only(rows, unbeaten(scores, is_running.nonzero()[0], leaders, costs))

    def _score_alone(self, arrows: Arrows, candidates: Ints, scores: Scores) -> None:
        for index in candidates.tolist():
            [columns] = arrows.subsets(np.array([index]))
            scores.record(index, self.sample, leave_one_out(self.sample.take(columns), self.blend))

    def _skip(self, arrows: Arrows, covariances: Floats, least: Floats, scores: Scores) -> None:
        bounds, s, widest = arrows.bounds, int(arrows.bounds[0]), self.sums.widest
        if least.flat[least.argmin()] < TOLERANCE:
            singular = np.flatnonzero(least.min(axis=0) < TOLERANCE)
            # The column to blame is the one that varies least. A short block repeats its last.
            firsts = bounds[singular, None]
            rows = np.minimum(firsts + np.arange(widest), bounds[singular + 1, None] - 1)
            spreads = covariances[:, rows, s + rows - firsts]
            shares = spreads.min(axis=0) / np.maximum(self.sample.variances[arrows.columns[rows]], 1e-300)
            worst = np.arange(len(singular)), shares.argmin(axis=1)
            reasons = limits.singular(self.sample, arrows.columns[rows[worst]], spreads[:, *worst])
            scores.skipped.update(zip(singular.tolist(), reasons, strict=True))
        if not self.blend.ridge and s + widest > self.capacity.columns:
            sizes = s + np.diff(bounds)
            for size in np.unique(sizes[sizes > self.capacity.columns]).tolist():
                scores.skipped.update(dict.fromkeys(np.flatnonzero(sizes == size).tolist(), self.capacity.reason(size)))


def _only(rows: NDArray[np.bool_], candidates: Ints) -> NDArray[np.bool_]:
    kept = np.zeros_like(rows)
    kept[candidates] = rows[candidates]
    return kept


def _joined(batches: list[Scores], K: int) -> Scores:
    scores, start = Scores.zeros(sum(len(batch.brier) for batch in batches), K), 0
    for batch in batches:
        places = slice(start, start + len(batch.brier))
        scores.confusion[places], scores.brier[places] = batch.confusion, batch.brier
        scores.skipped.update({start + index: reason for index, reason in batch.skipped.items()})
        start = places.stop
    return scores


def _skip_infirm(shares: Floats, firmness: float, scores: Scores) -> None:
    infirm = np.flatnonzero(~(shares > firmness).all(axis=0))
    scores.skipped.update(dict.fromkeys(infirm.tolist(), "some fold leaves it all but singular"))
