"""Exact leave-one-out, of rows or of groups, for every number of components in one pass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.plugin import Floats, Ints, Sample
from selectfw_plugins.classifiers.plsda.method import Method
from selectfw_plugins.classifiers.plsda.model import Summary, fit
from selectfw_plugins.classifiers.plsda.refitter import Refitter


def leave_one_out(sample: Sample, method: Method, components: Sequence[int]) -> dict[int, Floats]:
    """The (n, K) probabilities for each of these numbers of components."""
    wanted = np.unique(components)
    if method.gammas:
        found = _powered(sample, method, wanted)
    else:
        refitter = Refitter(sample, method, wanted)
        found = refitter.on_all_columns().mT
    return dict(zip(wanted.tolist(), found, strict=True))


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
