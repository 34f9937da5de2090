"""Level 3 for the fixed bases: a feature enters and leaves with all its columns, as one block of a PDA."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from selectfw.plugin import Blocks, CannotFit, Floats, Ints, Params, Sample, Scores
from selectfw_plugins.classifiers.fda import fixed, monomials
from selectfw_plugins.classifiers.fda.splines import splines
from selectfw_plugins.classifiers.gaussian import limits
from selectfw_plugins.classifiers.gaussian.scorer import GaussianScorer

_CELLS = 1 << 21


class _BasisScorer(ABC):
    def __init__(self, sample: Sample, blocks: Blocks, params: Params) -> None:
        self.sample, self.blocks, self.params = sample, blocks, params
        self.limit = limits.capacity(sample, fixed.LDA)

    @abstractmethod
    def _widths(self, subset: Ints, candidates: Ints) -> Ints:
        """How many basis columns the subset has with each candidate."""

    @abstractmethod
    def _added(self, subset: Ints, candidates: Ints) -> Scores: ...

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        return self._additions(subset, candidates, self._added)

    def _additions(self, subset: Ints, candidates: Ints, added: Callable[[Ints, Ints], Scores]) -> Scores:
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        features = self.blocks.sizes[subset].sum() + self.blocks.sizes[candidates]
        widths = self._widths(subset, candidates)
        for index in np.flatnonzero(widths > min(self.limit.columns, monomials.MOST)).tolist():
            if reason := fixed.too_many(self.limit, features[index], widths[index], self.params):
                scores.skipped[index] = reason
        todo = np.delete(np.arange(len(candidates)), list(scores.skipped))
        if len(todo) and self._regular(subset):
            found = added(subset, candidates[todo])
            scores.confusion[todo], scores.brier[todo] = found.confusion, found.brier
            if self.params["lambda"] >= fixed.SLIGHT:
                scores.skipped.update({int(todo[m]): reason for m, reason in found.skipped.items()})
                return scores
            # Only a curve may be singular, and then the feature does without it.
            todo = todo[list(found.skipped)]
        for index in todo.tolist():
            self._alone(scores, index, np.append(subset, candidates[index]))
        return scores

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        for index, old in enumerate(candidates):
            self._alone(scores, index, subset[subset != old])
        return scores

    def _part(self, subset: Ints) -> Sample:
        return self.sample.take(np.sort(self.blocks.columns(subset)))

    def _regular(self, subset: Ints) -> bool:
        if self.params["lambda"] >= fixed.SLIGHT or not len(subset):
            return True
        return fixed.regular_curves(self._part(subset), self.params) is None

    def _alone(self, scores: Scores, index: int, subset: Ints) -> None:
        part = self._part(subset)
        try:
            if dropped := fixed.unusable(part, self.params):
                raise CannotFit(next(iter(dropped.values())))
            scores.record(index, part, fixed.leave_one_out(part, self.params))
        except CannotFit as error:
            scores.skipped[index] = str(error)


class SplineScorer(_BasisScorer):
    """Every feature's columns are the same in any subset, so the table is expanded once."""

    def __init__(self, sample: Sample, blocks: Blocks, params: Params) -> None:
        super().__init__(sample, blocks, params)
        basis = splines(sample.whole, params["knots"])
        names = tuple(sample.names[j] for j in basis.owners.tolist())
        expanded = fixed.extended(sample, basis.values(sample.X.T), names)
        homes = np.full(len(sample.names), len(blocks))
        homes[blocks.members] = np.repeat(np.arange(len(blocks)), blocks.sizes)
        homes = np.append(homes, homes[basis.owners])
        starts = np.append(0, np.cumsum(np.bincount(homes)[: len(blocks)]))
        self.wide = Blocks(np.argsort(homes, kind="stable")[: starts[-1]], starts)
        self.inner = GaussianScorer(expanded, self.wide, fixed.blend(params))

    def _widths(self, subset: Ints, candidates: Ints) -> Ints:
        return np.asarray(self.wide.sizes[subset].sum() + self.wide.sizes[candidates])

    def _added(self, subset: Ints, candidates: Ints) -> Scores:
        return self.inner.additions(subset, candidates)

    def race(self, subset: Ints, candidates: Ints, costs: Floats) -> Scores:
        return self._additions(subset, candidates, partial(self.inner.race, costs=costs))

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        if self._regular(subset):
            return self.inner.removals(subset, candidates)
        return super().removals(subset, candidates)


class PolynomialScorer(_BasisScorer):
    """A candidate brings its products with the subset, so each call has a table of its own.

    A product belongs to several features, so removals are no disjoint blocks, and are scored one by one.
    """

    def _widths(self, subset: Ints, candidates: Ints) -> Ints:
        features = self.blocks.sizes[subset].sum() + self.blocks.sizes[candidates]
        return np.array([monomials.count(p, self.params["degree"]) for p in features.tolist()])

    def _added(self, subset: Ints, candidates: Ints) -> Scores:
        before = monomials.count(len(self.blocks.columns(subset)), self.params["degree"])
        widest = int(self._widths(subset, candidates).max())
        batch = max(1, _CELLS // (max(len(self.sample.y), widest) * (widest - before)))
        scores = Scores.zeros(len(candidates), len(self.sample.priors))
        for start in range(0, len(candidates), batch):
            found = self._batch(subset, candidates[start : start + batch])
            scores.confusion[start : start + batch] = found.confusion
            scores.brier[start : start + batch] = found.brier
            scores.skipped.update({start + m: reason for m, reason in found.skipped.items()})
        return scores

    def _batch(self, subset: Ints, candidates: Ints) -> Scores:
        part = self.sample.take(self.blocks.columns(np.append(subset, candidates)))
        degree, old = self.params["degree"], range(self.blocks.sizes[subset].sum())
        sets = np.split(np.arange(len(old), len(part.names)), np.cumsum(self.blocks.sizes[candidates])[:-1])
        pieces = [monomials.brought(old, [], degree)]
        pieces += [monomials.brought(new.tolist(), old, degree) for new in sets]
        factors = np.concatenate(pieces)
        values = monomials.monomials(part.whole, factors).values(part.X.T)
        expanded = fixed.extended(part, values, tuple(part.names[j] for j in factors[:, 0].tolist()))

        edges = len(part.names) + np.cumsum([len(piece) for piece in pieces])
        base = [[j] for j in (*old, *range(len(part.names), edges[0]))]
        added = [[*new, *range(edges[m], edges[m + 1])] for m, new in enumerate(sets)]
        scorer = GaussianScorer(expanded, Blocks.of(base + added), fixed.blend(self.params))
        return scorer.additions(np.arange(len(base)), len(base) + np.arange(len(added)))
