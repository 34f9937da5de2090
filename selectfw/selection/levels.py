"""Lifts every classifier to level 3, so that a search knows one interface."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np

from selectfw.errors import CannotFit
from selectfw.plugin import Blocks, Classifier, Floats, Ints, Params, Racer, Sample, Scorer, Scores


def refitted(classifier: Classifier, sample: Sample, params: Params) -> Floats:
    """The definition of leave-one-out: (n, K) probabilities from a refit without each row or group."""
    probabilities = np.zeros((len(sample.y), len(sample.priors)))
    for rows in sample.folds():
        rest, present = sample.without(rows)
        if len(present) == 1:
            probabilities[rows, present[0]] = 1
        else:
            probabilities[rows[:, None], present] = classifier.fit(rest, params).probabilities(sample.X[rows])
        # It is nearly as large as the table, and the next is about to be made.
        del rest
    return probabilities


def left_out(classifier: Classifier, sample: Sample, params: Params) -> Floats:
    """(n, K) leave-one-out probabilities by the fastest means, for a sample with no unusable column."""
    fast = classifier.leave_one_out(sample, params)
    return checked(refitted(classifier, sample, params) if fast is None else fast)


def checked(probabilities: Floats) -> Floats:
    """Refuse what no calibration and no score could take for probabilities."""
    if not np.isfinite(probabilities).all():
        raise CannotFit("its probabilities are not finite")
    if np.min(probabilities, initial=0) < -1e-6:
        raise CannotFit("it gives negative probabilities, such as their logarithms would be")
    return probabilities


def usable(classifier: Classifier, sample: Sample, params: Params) -> tuple[Ints, dict[int, str]]:
    """The columns that a classifier can use together, and why it cannot use the others."""
    dropped = classifier.unusable(sample, params)
    if len(dropped) == len(sample.names):
        raise CannotFit(next(iter(dropped.values())))
    columns = np.arange(len(sample.names))
    return np.delete(columns, list(dropped)) if dropped else columns, dropped


def usable_part(classifier: Classifier, sample: Sample, params: Params, columns: Ints) -> Sample:
    """The sample with those of `columns` that can be used together."""
    part = sample.take(np.sort(columns))
    kept, dropped = usable(classifier, part, params)
    return part.take(kept) if dropped else part


def score_subsets(
    classifier: Classifier, sample: Sample, params: Params, blocks: Blocks, subsets: Sequence[Sequence[int] | Ints]
) -> Scores:
    """Score sets of blocks one by one. A block goes without its singular columns, but must keep one."""
    scores = Scores.zeros(len(subsets), len(sample.priors))
    for index, subset in enumerate(subsets):
        try:
            columns, lost = _sifted(classifier, sample, params, blocks, np.asarray(subset, dtype=np.int64))
            if lost:
                raise CannotFit(next(iter(lost.values())))
            scores.record(index, sample, left_out(classifier, sample.take(columns), params))
        except CannotFit as error:
            scores.skipped[index] = str(error)
    return scores


def _sifted(
    classifier: Classifier, sample: Sample, params: Params, blocks: Blocks, subset: Ints
) -> tuple[Ints, dict[int, str]]:
    """The usable columns of a subset, ascending, and the blocks that have none left, with the reason."""
    columns = blocks.columns(subset)
    order = np.argsort(columns)
    columns = columns[order]
    owners = np.repeat(subset, blocks.sizes[subset])[order]
    dropped = classifier.unusable(sample.take(columns), params)
    if not dropped:
        return columns, {}
    alive = set(np.delete(owners, list(dropped)).tolist())
    lost = {int(owners[j]): reason for j, reason in dropped.items() if owners[j] not in alive}
    return np.delete(columns, list(dropped)), lost


def usable_blocks(
    classifier: Classifier, sample: Sample, blocks: Blocks, params: Params, wanted: Ints
) -> tuple[Ints, dict[int, str]]:
    """Those of the `wanted` blocks that can be used together, and why the others cannot."""
    lost = _sifted(classifier, sample, params, blocks, wanted)[1]
    return np.array([block for block in wanted if block not in lost], dtype=np.int64), lost


class _Lifted:
    """Scores one by one whatever the classifier's own scorer cannot: all without one, else blocks with singular
    columns, such as a family of features of which one is the sum of two others."""

    def __init__(
        self, classifier: Classifier, sample: Sample, blocks: Blocks, params: Params, own: Scorer | None
    ) -> None:
        self.blocks = blocks
        self.sifted = partial(_sifted, classifier, sample, params, blocks)
        self.one_by_one = partial(score_subsets, classifier, sample, params, blocks)
        self.own = own

    def _scorer(self, subset: Ints) -> Scorer | None:
        """The classifier's own, unless a block of the subset has a singular column."""
        if not self.own or not len(subset):
            return self.own
        columns, _ = self.sifted(subset)
        return self.own if len(columns) == self.blocks.sizes[subset].sum() else None

    def additions(self, subset: Ints, candidates: Ints) -> Scores:
        if (own := self._scorer(subset)) is None:
            return self.one_by_one([[*subset, new] for new in candidates])
        scores = own.additions(subset, candidates)
        again = [index for index in scores.skipped if self.blocks.sizes[candidates[index]] > 1]
        rest = self.one_by_one([[*subset, candidates[index]] for index in again])
        scores.confusion[again] = rest.confusion
        scores.brier[again] = rest.brier
        for place, index in enumerate(again):
            if place not in rest.skipped:
                del scores.skipped[index]
        return scores

    def removals(self, subset: Ints, candidates: Ints) -> Scores:
        if own := self._scorer(subset):
            return own.removals(subset, candidates)
        return self.one_by_one([subset[subset != old] for old in candidates])


def scorer_for(classifier: Classifier, sample: Sample, blocks: Blocks, params: Params) -> Scorer:
    own = classifier.scorer(sample, blocks, params)
    return own if own and blocks.single else _Lifted(classifier, sample, blocks, params, own)


def race_of(scorer: Scorer, costs: Floats | None, classes: int) -> Callable[[Ints, Ints], Scores] | None:
    """The scorer's `race`, if it has one. Without costs, the Brier score alone decides."""
    if not hasattr(scorer, "race"):
        return None
    weights = np.zeros((classes, classes)) if costs is None else costs
    return lambda subset, candidates: cast(Racer, scorer).race(subset, candidates, weights)
