"""Leave-one-out and selection on arrays in memory: the rows as given, with no tuning."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selectfw.errors import CannotFit, InputError
from selectfw.plugin import Classifier, Floats, Ints, Params
from selectfw.registry import installed
from selectfw.selection.criterion import cost_matrix, criterion_for
from selectfw.selection.levels import left_out, usable
from selectfw.selection.path import SearchPath, Step
from selectfw.selection.problem import Candidates, Problem, kept_blocks, named_blocks
from selectfw.selection.sample import Arranged, make_sample
from selectfw.selection.searches import search, workload
from selectfw.spec import checking
from selectfw.spec.entries import fixed_parameters
from selectfw.spec.source import WrittenSpec, plain
from selectfw.spec.study import Selection


@dataclass(frozen=True)
class CheckedArguments:
    """A caller's arguments, checked."""

    classifier: Classifier
    params: Params
    arranged: Arranged
    columns: dict[str, Any]
    """The caller's own name of each column, by its name as text."""
    labels: Any
    """The caller's labels, sorted."""


def _codes(values: Any, n: int, what: str) -> tuple[Any, Ints]:
    array = np.asarray(values)
    if array.shape != (n,):
        raise InputError(f"{what} has the shape {array.shape}, but X has {n} rows. Give one value for each row.")
    if array.dtype.kind in "fO":
        import pandas as pd

        if (missing := pd.isna(array)).any():
            raise InputError(f"{what} is missing in row {missing.argmax()}. Leave that row out, or use selectfw.run.")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError:
        raise InputError(f"{what} mixes text and numbers. Convert it to one kind.") from None


def _table(X: Any) -> tuple[Floats, dict[str, Any]]:
    try:
        table = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        texts = [name for name, kind in getattr(X, "dtypes", {}).items() if kind.kind not in "biuf"]
        culprit = f"The column '{texts[0]}' of X" if texts else "X"
        raise InputError(f"{culprit} is not numeric ({error}). Pass only measurements.") from None
    if table.ndim != 2 or not table.size:
        raise InputError(f"X has the shape {table.shape}. Give a row for each object and a column for each feature.")
    columns = {str(name): name for name in getattr(X, "columns", range(table.shape[1]))}
    if len(columns) < table.shape[1]:
        raise InputError("Two columns of X have the same name. Rename one.")
    if not np.isfinite([table.min(), table.max()]).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"X has {table[row, column]} in row {row}, column '{list(columns)[column]}'."
            " Fill it in, or use selectfw.run, which fills missing values in each fold."
        )
    return table, columns


def checked_arguments(
    X: Any, y: Any, name: str, params: Params | None, priors: Any, groups: Any, seed: int = 0
) -> CheckedArguments:
    table, columns = _table(X)
    labels, codes = _codes(y, len(table), "y")
    classes = [str(label) for label in labels]
    if len(classes) < 2:
        raise InputError(f"y has only one class, '{classes[0]}'. Classifying needs at least two.")
    if len(classes) > max(20, len(table) / 2):
        raise InputError(f"y has {len(classes)} values in {len(table)} rows, so it looks continuous. Give classes.")
    classifier, own = installed().classifiers[name], plain(params or {})
    with WrittenSpec({}).locating():
        scale = checking.value(bool, own.pop("scale", True), ("scale",))
        checked = fixed_parameters(classifier, own, (name,))
    if priors is not None and not isinstance(priors, str | Mapping):
        if np.shape(priors) != (len(classes),):
            raise InputError(f"priors needs {len(classes)} values, one for each class in sorted order.")
        priors = dict(zip(classes, priors, strict=True))
    group_codes = None if groups is None else _codes(groups, len(table), "groups")[1]
    options = {"groups": group_codes, "priors": plain(priors) or "proportional", "scale": scale, "seed": seed}
    return CheckedArguments(
        classifier, checked, make_sample(table, codes, list(columns), classes, **options), columns, labels
    )


def leave_one_out(
    X: Any, y: Any, classifier: str = "lda", params: Params | None = None, priors: Any = None, groups: Any = None
) -> Floats:
    """(n, K) probabilities, each row's from a model that never saw it or its group. Classes are sorted.

    `X` is an (n, p) DataFrame or array. `priors` is `proportional`, `equal`, a mapping or a sequence. Singular
    columns are left out.
    """
    call = checked_arguments(X, y, classifier, params, priors, groups)
    sample = call.arranged.sample
    try:
        columns, dropped = usable(call.classifier, sample, call.params)
        probabilities = left_out(call.classifier, sample.take(columns) if dropped else sample, call.params)
    except CannotFit as error:
        raise CannotFit(f"{classifier} cannot run: {error}.") from None
    return call.arranged.widened(probabilities)[np.argsort(call.arranged.rows)]


def select(
    X: Any,
    y: Any,
    classifier: str = "lda",
    params: Params | None = None,
    groups: Any = None,
    priors: Any = None,
    **selection_keys: Any,
) -> SearchPath:
    """Search for a subset of the columns of `X`. The keywords are those of a spec's `selection:`.

    The columns of an array are named by their index. The path's errors flatter the chosen subset: for an honest
    error, use `selectfw.run`.
    """
    call = checked_arguments(X, y, classifier, params, priors, groups)
    sample, order = call.arranged.sample, call.arranged.classes
    with WrittenSpec({}).locating():
        selection = checking.section(Selection, plain(selection_keys))
        blocks = named_blocks(selection, list(call.columns), {}, {})
        selection = kept_blocks(selection, list(call.columns), blocks)
        candidates = Candidates.of(sample, blocks)
        workload(selection, len(candidates.names), len(sample.y))
    costs = cost_matrix(selection, [str(label) for label in call.labels])[order[:, None], order]
    criterion = criterion_for(selection.criterion, costs, sample.counts)
    try:
        path = search(Problem(call.classifier, call.params, sample, candidates, criterion, selection))
    except CannotFit as error:
        raise CannotFit(f"{classifier} cannot run: {error}.") from None
    return _renamed(path, call.columns | {name: name for name in blocks})


def _renamed(path: SearchPath, names: Mapping[str, Any]) -> SearchPath:
    def step(old: Step) -> Step:
        return replace(old, feature=names.get(old.feature), subset=tuple(map(names.get, old.subset)))

    return SearchPath(
        features=[names[name] for name in path.features],
        chosen=step(path.chosen),
        start=path.start and step(path.start),
        steps=[step(each) for each in path.steps],
        stopped=path.stopped,
        skipped={names[name]: reason for name, reason in path.skipped.items()},
    )
