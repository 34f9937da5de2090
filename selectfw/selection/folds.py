"""Stratified folds that keep groups whole."""

import numpy as np

from selectfw.plugin import Ints
from selectfw.selection.sample import leavable_groups


def stratified_folds(y: Ints, groups: Ints | None, count: int, rng: np.random.Generator) -> Ints:
    """(n,) each row's fold, of at most `count`. The rows of a class must be together."""
    groups = None if groups is None else leavable_groups(y, groups)
    if groups is None:
        runs = np.split(np.arange(len(y)), np.flatnonzero(np.diff(y)) + 1)
        return np.argsort(np.concatenate([rng.permutation(run) for run in runs])) % count
    K = y.max() + 1
    G = groups.max() + 1
    sizes = np.bincount(groups * K + y, minlength=G * K).reshape(G, K)
    shares = sizes / np.maximum(sizes.sum(axis=0), 1)
    loads = np.zeros((min(count, G), K))
    filled = np.zeros(min(count, G))
    folds = np.empty(G, dtype=np.int64)
    shuffled = rng.permutation(G)
    # The largest groups go first, each to the fold that has least of its classes, then to the emptiest.
    for group in shuffled[np.argsort(-sizes.sum(axis=1)[shuffled], kind="stable")]:
        overlaps = (loads @ shares[group]).round(12)
        fold = np.lexsort((filled, overlaps))[0]
        folds[group] = fold
        loads[fold] += shares[group]
        filled[fold] += sizes[group].sum()
    return np.unique(folds, return_inverse=True)[1][groups]
