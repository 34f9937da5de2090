"""One call of a scorer, as the kernels take it, and its leave-one-out of groups."""

from dataclasses import dataclass

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import Blend, means
from selectfw_plugins.classifiers.gaussian.group_kernel import score_groups
from selectfw_plugins.classifiers.gaussian.rule import softmax

ADDING = np.empty(0, dtype=np.int64)
"""The `places` of candidates that are additions."""


@dataclass(slots=True)
class Arrows:
    """The columns and sums of one call, laid out as `directions` describes."""

    columns: Ints
    bounds: Ints
    places: Ints
    sums: Floats
    """The scatter matrices, and then λΩ."""

    def subsets(self, candidates: Ints) -> Ints:
        """(candidates, any) the columns after each of these changes, which must be of one size."""
        s, size = self.bounds[0], self.bounds[candidates[0] + 1] - self.bounds[candidates[0]]
        changed = self.bounds[candidates, None] + np.arange(size)
        base = np.tile(self.columns[:s], (len(candidates), 1))
        if not len(self.places):
            return np.sort(np.column_stack([base, self.columns[changed]]), axis=1)
        np.put_along_axis(base, self.places[changed - s], -1, axis=1)
        return np.sort(base, axis=1)[:, size:]

    def without(self, members: Ints) -> "Arrows":
        """The same additions, to the subset less its columns at these places."""
        sums = np.ascontiguousarray(np.delete(np.delete(self.sums, members, axis=1), members, axis=2))
        return Arrows(np.delete(self.columns, members), self.bounds - len(members), ADDING, sums)


def group_scores(sample: Sample, blend: Blend, arrows: Arrows) -> tuple[Floats, Floats]:
    """(m, K, n) probabilities, and (folds, m) the least share of its variance that a column keeps in each fold."""
    groups = sample.fold_of_row
    members, edges = np.argsort(groups, kind="stable"), np.append(0, np.cumsum(np.bincount(groups)))
    scores, least = _log_densities(sample, blend, arrows, members, edges)
    return _probabilities(sample, scores), least


def row_scores(sample: Sample, blend: Blend, arrows: Arrows, row: int) -> tuple[Floats, Floats]:
    """The same for one row alone: (m, K) and (m,)."""
    scores, least = _log_densities(sample, blend, arrows, np.array([row]), np.array([0, 1]))
    return _probabilities(sample, scores[:, :, row, None])[:, :, 0], least[0]


def _log_densities(sample: Sample, blend: Blend, arrows: Arrows, members: Ints, edges: Ints) -> tuple[Floats, Floats]:
    m = len(arrows.bounds) - 1
    scores, least = np.empty((m, len(sample.priors), len(sample.y))), np.empty((len(edges) - 1, m))
    rows = (sample.X.T, sample.y, sample.counts, means(sample), members, edges)
    layout = (arrows.columns, arrows.bounds, arrows.places, sample.variances[arrows.columns])
    score_groups(*rows, *layout, arrows.sums[:-1], arrows.sums[-1], float(blend.alpha), scores, least)
    return scores, least


def _probabilities(sample: Sample, log_densities: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return softmax(log_densities + np.log(sample.priors)[:, None])
