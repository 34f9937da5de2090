"""Refuses a study that cannot fit in memory, before any of it runs."""

from selectfw.errors import InputError
from selectfw.files.spill import LONG
from selectfw.study.plan import Plan
from selectfw.work.resources import memory

_PROCESS = 300 * 2**20
"""Python with its libraries and compiled code."""


def affordable_jobs(plan: Plan, jobs: int) -> int:
    """As many of `jobs` workers as there is memory for."""
    n, p, K = len(plan.training.y), max(len(plan.features), len(plan.dataset.features)), len(plan.training.classes)
    table, probabilities = 8 * n * p, 8 * n * K
    # A worker holds the table, a fold of it, and the classifier's own copies, with a covariance for each class.
    worker = 6 * table + 40 * probabilities + 32 * K * min(n // K, p) ** 2
    # A model has its own and its calibrated probabilities. Every classifier tries every size of panel.
    repeats, sizes = max(len(plan.folds), 1), len(plan.panels.sizes)
    models = (len(plan.planned_models) + sizes) * (4 + 3 * repeats)
    trials = sizes * len(plan.spec.classifiers) * 2 * repeats
    # Those of a long table lie on disk, but for the few in hand.
    coordinator = 5 * table + probabilities * (models + trials if n < LONG else 20 * repeats)
    together, each = memory()
    if coordinator + worker + 2 * _PROCESS > together or max(coordinator, worker) > each:
        needed, allowed = (
            (coordinator + worker + 2 * _PROCESS, together) if each == together else (max(coordinator, worker), each)
        )
        raise InputError(
            f"{n:,} rows of {p:,} features in {K} classes need about {needed / 2**30:.1f} GB of memory, and"
            f" {max(allowed, 0) / 2**30:.1f} GB are allowed. Use fewer rows, features, classifiers or repeats."
        )
    return min(jobs, (together - coordinator - _PROCESS) // (worker + _PROCESS))
