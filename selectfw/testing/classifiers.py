"""Checks a classifier on small seeded tables."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from selectfw.files import archive
from selectfw.plugin import CannotFit, Classifier, Floats, Model, Params, Range, Sample, Shape, decide
from selectfw.registry import installed
from selectfw.selection.levels import usable
from selectfw.selection.sample import make_sample
from selectfw.spec import checking
from selectfw.testing import levels
from selectfw.testing.faults import Fault, Inspection, require, require_arrays, require_equal
from selectfw.testing.parameters import prepared

_REFUSE = "Where it cannot run, raise CannotFit with the reason, or name the columns in `unusable`."


def check_classifier(classifier: Classifier | str, params: Params | None = None) -> None:
    """Check a classifier, given as an instance or by its installed name.

    Without `params` it runs with its defaults, at each end of its tuning ranges, and with each word that a
    parameter may be.
    """
    __tracebackhide__ = True
    plugin, first = prepared(classifier, params, installed().classifiers)
    settings = [first] if params is not None else _settings(plugin)
    inspection = Inspection(plugin)
    for setting in settings:
        _check_setting(inspection, plugin, setting, may_refuse=setting != first)
    inspection.conclude()
    for name, sample in _samples().items():
        # A sweep may serve only settings that have some parameter in common.
        for batch in [settings, *([each] for each in settings[1:] if each not in _ends(plugin, first))]:
            with inspection.checking("sweep", name, _REFUSE), suppress(CannotFit):
                levels.check_sweep(plugin, sample, batch)
    inspection.conclude()


def _ends(classifier: Classifier, base: Params) -> Iterator[dict[str, Any]]:
    for end in (0, -1):
        tuned = {
            each.name: ((each.tune.low, each.tune.high) if isinstance(each.tune, Range) else each.tune)[end]
            for each in classifier.parameters
            if each.tune and all(base[name] == value for name, value in each.when.items())
        }
        yield {**base, **tuned}


def _settings(classifier: Classifier) -> list[dict[str, Any]]:
    defaults = classifier.defaults()
    found = [defaults, *_ends(classifier, defaults)]
    for parameter in classifier.parameters:
        schema = checking.adapter(parameter.type).json_schema()
        for option in schema.get("anyOf", [schema]):
            words = [False, True] if option.get("type") == "boolean" else option.get("enum", ())
            found += [defaults | {parameter.name: word} for word in words]
    return [each for place, each in enumerate(found) if each not in found[:place]]


def _sample(counts: list[int], grouped: bool = False, apart: float = 0.6) -> Sample:
    """Six correlated columns, in classes that differ in size, centre, spread and prior."""
    rng = np.random.default_rng(len(counts))
    K = len(counts)
    y = np.repeat(np.arange(K), counts)
    X = rng.normal(size=(len(y), 6)) * rng.uniform(0.7, 1.4, (K, 6))[y] + apart * rng.normal(size=(K, 6))[y]
    X = X @ (np.eye(6) + 0.25 * rng.normal(size=(6, 6)))
    priors = {f"class {k}": 1 + 0.2 * k for k in range(K)}
    groups = rng.permutation(len(y)) // 3 if grouped else None
    return make_sample(X, y, [f"x{j}" for j in range(6)], list(priors), groups=groups, priors=priors).sample


def _samples() -> dict[str, Sample]:
    return {"leaving out rows": _sample([15, 13, 12]), "leaving out groups": _sample([20, 16], grouped=True)}


def _awkward() -> dict[str, Sample]:
    sample = _sample([15, 13, 12])
    constant = sample.X.copy(order="F")
    repeated = sample.X.copy(order="F")
    constant[:, 1] = 0
    repeated[:, 1] = sample.X[:, 0]
    return {
        "on one column": sample.take(np.array([0])),
        "on a constant column": replace(sample, X=constant, variances=1.0 * (np.arange(6) != 1)),
        "on a repeated column": replace(sample, X=repeated),
        "on a class of one row": _sample([15, 13, 1]),
        "on more columns than rows": _sample([2, 3]),
    }


def _check_setting(inspection: Inspection, classifier: Classifier, params: Params, may_refuse: bool) -> None:
    case = f"with {dict(params)}" if params else ""
    sample = _sample([15, 13, 12])
    allowed = (CannotFit,) if may_refuse else ()

    def on(what: str) -> str:
        return f"{case} and {what}" if case else what

    before = len(inspection.faults)
    fitted = False
    with inspection.checking("probabilities", case, "It must run on an ordinary table."), suppress(*allowed):
        dropped = classifier.unusable(sample, params)
        if dropped and may_refuse:
            return
        require(not dropped, f"`unusable` drops ordinary columns: {dropped}. Name only those that stop `fit`.")
        _check_predictions(classifier, sample, params)
        if not may_refuse:
            _check_learning(classifier, params)
        fitted = True
    if not fitted or len(inspection.faults) > before:
        return
    with inspection.checking("row order", case):
        _check_row_order(classifier, sample, params)
    with inspection.checking("saving", case, "`load` must take what `save` gives, as arrays of numbers."):
        _check_saving(classifier, sample, params)
    with inspection.checking("facts", case):
        _check_facts(classifier, sample, params)
    for name, awkward in _awkward().items():
        with inspection.checking("awkward rows", on(name), _REFUSE), suppress(CannotFit):
            awkward = awkward.take(usable(classifier, awkward, params)[0])
            _probabilities(classifier.fit(awkward, params), awkward.X, awkward, _REFUSE)
    for name, sample in _samples().items():
        original = sample.X.copy()
        with inspection.checking("leave_one_out", on(name)), suppress(*allowed):
            levels.check_leave_one_out(classifier, sample, params)
            _require_unchanged(sample.X, original, "leave_one_out")
        for layout, (columns, blocks) in levels.block_layouts().items():
            with inspection.checking("scorer", on(f"{name}, for {layout}")), suppress(*allowed):
                levels.check_scorer(classifier, sample.take(columns), blocks, params)


def _require_unchanged(X: Floats, original: Floats, method: str) -> None:
    require((original == X).all(), f"`{method}` wrote into X, which others share. Work on a copy.")


def _probabilities(model: Model, X: Floats, sample: Sample, remedy: str = "Look for a division by 0.") -> Floats:
    require(hasattr(model, "probabilities"), f"the model is {model!r}. Return an object with `probabilities(X)`.")
    found = model.probabilities(X)
    shape = (len(X), len(sample.priors))
    require(
        isinstance(found, np.ndarray) and found.shape == shape and found.dtype.kind == "f",
        f"`probabilities` gave a {type(found).__name__} of shape {np.shape(found)}. "
        f"Return an array of floats, {shape}: a row for each row of X, and a column for each class.",
    )
    require(np.isfinite(found).all(), f"some probabilities are NaN or infinite. {remedy}")
    require((found >= 0).all(), f"a probability is {found.min():.3g}. Return probabilities, not scores or logs.")
    require_equal(found.sum(axis=1), np.ones(len(X)), "the rows' sums and 1", "Divide each row by its sum.", 1e-6)
    return found


def _new_rows() -> Floats:
    return np.random.default_rng(0).normal(size=(12, 6))


def _check_predictions(classifier: Classifier, sample: Sample, params: Params) -> None:
    original = sample.X.copy()
    new = _new_rows()
    model = classifier.fit(sample, params)
    _require_unchanged(sample.X, original, "fit")
    found = _probabilities(model, new, sample)
    _require_unchanged(new, _new_rows(), "probabilities")
    _probabilities(model, 1000 * new[:2], sample, "Far from every class, subtract the largest log before exp.")
    alone = np.concatenate([_probabilities(model, new[i : i + 1], sample) for i in range(2)])
    require_equal(alone, found[:2], "rows alone and among others", "Take statistics from training rows only.", 1e-6)


def _check_learning(classifier: Classifier, params: Params) -> None:
    sample = _sample([15, 13, 12], apart=6.0)
    model = classifier.fit(sample, params)
    found = _probabilities(model, sample.X, sample)
    right = np.mean(decide(found) == sample.y)
    require(
        right > 0.6,
        f"it gets only {right:.0%} of three well-separated classes right. Column k must be that of `sample.y == k`.",
    )
    classifier.fit(_sample([12, 13, 15]), params)
    require_equal(
        model.probabilities(sample.X),
        found,
        "a model's probabilities before and after another fit",
        "One instance serves every fit: keep what it learns in the model that `fit` returns.",
    )


def _check_row_order(classifier: Classifier, sample: Sample, params: Params) -> None:
    def predicted(rows: Sample) -> Floats:
        return classifier.fit(rows, params).probabilities(_new_rows())

    first = predicted(sample)
    require_equal(predicted(replace(sample)), first, "two fits of the same rows", "Seed it from `sample.seed`.")
    order = np.lexsort((np.random.default_rng(0).random(len(sample.y)), sample.y))
    shuffled = predicted(replace(sample, X=np.asfortranarray(sample.X[order])))
    # Seeded draws pick rows by index. The engine's fixed order of rows is what makes those reproducible.
    if not np.allclose(shuffled, first, atol=1e-5) and np.array_equal(predicted(replace(sample, seed=1)), first):
        remedy = "Rows come sorted by value, so treat all alike, or shuffle them by `sample.seed`."
        require_equal(shuffled, first, "fits of the same rows in two orders", remedy, 1e-5)


def _check_saving(classifier: Classifier, sample: Sample, params: Params) -> None:
    model = classifier.fit(sample, params)
    if (arrays := classifier.save(model)) is None:
        return
    require_arrays(arrays, "save")
    loaded = classifier.load(archive.unpack(archive.pack(dict(arrays))), params)
    found, expected = (_probabilities(each, _new_rows(), sample) for each in (loaded, model))
    require_equal(found, expected, "the loaded and the fitted model", "Save all that `probabilities` uses.")


def _check_facts(classifier: Classifier, sample: Sample, params: Params) -> None:
    facts = classifier.describe(classifier.fit(sample, params), sample)
    try:
        json.dumps(dict(facts), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise Fault(f"JSON cannot hold what `describe` gave ({error}). Use finite numbers, and `.tolist()`.") from None
    for shape in (Shape(40, 1, 2, 40), Shape(100_000, 2000, 30, 5, searching=False)):
        seconds = classifier.seconds(shape, params)
        require(
            0 < seconds < math.inf and seconds == classifier.seconds(shape, params),
            f"`seconds` gave {seconds} for {shape}. Give a positive number that depends on the arguments alone.",
        )
