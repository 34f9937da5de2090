"""Holds a classifier's fast levels to its own refits."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from selectfw.plugin import Blocks, CannotFit, Classifier, Floats, Ints, Params, Sample, Scorer, Scores
from selectfw.selection.criterion import Criterion
from selectfw.selection.levels import race_of, refitted
from selectfw.testing.faults import require, require_equal

_SLACK = 1e-7
_REFIT = "A refit keeps `priors`, `weights` and the scaling fixed; only the rows of each of `sample.folds()` go."


def _remedy(sample: Sample) -> str:
    return f"{_REFIT} Mend the formula, or return None{' with groups' * (sample.groups is not None)}."


def check_leave_one_out(classifier: Classifier, sample: Sample, params: Params) -> None:
    if (fast := classifier.leave_one_out(sample, params)) is not None:
        expected = refitted(classifier, sample, params)
        require_equal(fast, expected, "`leave_one_out` and the refits", _remedy(sample), _SLACK)


def check_sweep(classifier: Classifier, sample: Sample, settings: Sequence[Params]) -> None:
    if (swept := classifier.sweep(sample, settings)) is None:
        return
    require(
        len(swept) == len(settings),
        f"`sweep` gave {len(swept)} results for {len(settings)} settings. Give one for each, in their order.",
    )
    for fast, params in zip(swept, settings, strict=True):
        with suppress(CannotFit):
            expected = refitted(classifier, sample, params)
            require(
                not isinstance(fast, CannotFit),
                f"`sweep` refused {dict(params)} ({fast}), which `fit` accepts. Let both refuse the same.",
            )
            require_equal(fast, expected, f"`sweep` at {dict(params)} and the refits", _remedy(sample), _SLACK)


def check_scorer(classifier: Classifier, sample: Sample, blocks: Blocks, params: Params) -> None:
    """One scorer makes all the moves on four blocks: onward, back, and to subsets that it has not seen."""
    if (scorer := classifier.scorer(sample, blocks, params)) is None:
        return
    known: dict[frozenset[int], Floats] = {}
    moves = [
        ("additions", [], [2, 0]),
        ("additions", [2], [0, 3]),
        ("additions", [2, 0], [1, 3]),
        ("removals", [2, 0, 3], [0, 3]),
        ("removals", [3, 1, 0, 2], [1, 3]),
        ("additions", [0], [2]),
        ("removals", [0, 2], [0, 2]),
    ]
    for move, subset, candidates in moves:
        scores = getattr(scorer, move)(np.array(subset, dtype=np.int64), np.array(candidates))
        call = f"`{move}({subset}, {candidates})`"
        K = len(sample.priors)
        require(
            scores.confusion.shape == (len(candidates), K, K) and scores.brier.shape == (len(candidates), K),
            f"{call} gave scores of the wrong shape. Start from Scores.zeros(len(candidates), K).",
        )
        for index, candidate in enumerate(candidates):
            if (changed := frozenset(subset) ^ {candidate}) not in known:
                part = sample.take(np.sort(blocks.columns(list(changed))))
                known[changed] = refitted(classifier, part, params)
            _compare(scores, index, sample, known[changed], f"{call} at block {candidate}")
    _check_race(scorer, sample)


def _check_race(scorer: Scorer, sample: Sample) -> None:
    K, subset, candidates = len(sample.priors), np.array([2]), np.array([0, 1, 3])
    criterion = Criterion(1 - np.eye(K), len(sample.y))
    if race := race_of(scorer, criterion.costs, K):
        raced, whole = criterion.front(race(subset, candidates)), criterion.front(scorer.additions(subset, candidates))
        require(
            raced.keys() == whole.keys() and not any(raced[each].beats(whole[each]) for each in whole),
            "`race` has other leaders than `additions`. Give up a candidate only once another has beaten it.",
        )


def _compare(scores: Scores, index: int, sample: Sample, probabilities: Floats, call: str) -> None:
    require(
        index not in scores.skipped,
        f"{call} is skipped ({scores.skipped.get(index)}), though `fit` accepts it. Let both refuse the same.",
    )
    expected = Scores.zeros(1, len(sample.priors))
    expected.record(0, sample, probabilities)
    remedy = f"The arguments index blocks, and any subset may follow any other. {_remedy(sample)}"
    require_equal(scores.brier[index], expected.brier[0], f"the Brier sums of {call} and the refits", remedy, 1e-6)
    require_equal(
        scores.confusion[index], expected.confusion[0], f"the confusion matrices of {call} and the refits", remedy
    )


def block_layouts() -> dict[str, tuple[Ints, Blocks]]:
    """Columns of a sample of six, and four blocks of them. No block's index is that of its column."""
    return {
        "single columns": (np.arange(4), Blocks.of([[1], [3], [0], [2]])),
        "blocks of several columns": (np.arange(6), Blocks.of([[1, 4], [3], [0, 5], [2]])),
    }
