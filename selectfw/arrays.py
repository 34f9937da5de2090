"""Leave-one-out and selection on arrays in memory: the procedure on the rows as given, with no tuning."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selectfw.errors import CannotFit, InputError
from selectfw.plugin import Classifier, Floats, Ints, Params, Plugin
from selectfw.plugin.search import NO_SEARCH
from selectfw.procedure.method import Method
from selectfw.procedure.problems import arrange_problem
from selectfw.procedure.trainable import Trainable
from selectfw.procedure.training import Training
from selectfw.registry import Registry, installed
from selectfw.selection.path import SearchPath, Step
from selectfw.selection.problem import count_candidates, kept_blocks, named_blocks
from selectfw.selection.searches import search, workload
from selectfw.spec import checking
from selectfw.spec.entries import fixed_parameters, selection_values
from selectfw.spec.source import WrittenSpec, is_unlabelled, plain
from selectfw.spec.study import Entry, Selection, Tuning

_ALL_FEATURES = Selection(search=NO_SEARCH)
_NO_TUNING = Tuning(trials=0)


@dataclass(frozen=True)
class CheckedArguments:
    """A caller's arguments, as the procedure takes them."""

    training: Training
    method: Method
    """With no search."""
    columns: dict[str, Any]
    """The caller's own name of each column, by its name as text."""
    labels: Any
    """The caller's labels, sorted."""

    def trainable(self) -> Trainable:
        arranged, problem = arrange_problem(self.training, self.method)
        return Trainable.of(problem, arranged)

    @contextmanager
    def naming_refusals(self) -> Iterator[None]:
        try:
            yield
        except CannotFit as error:
            raise CannotFit(f"{self.method.entry.name} cannot run: {error}.") from None


def refuse_missing(values: Any, what: str) -> None:
    """Of labels or groups. A masked one would otherwise count as the value under its mask."""
    missing = np.ma.getmaskarray(values) if isinstance(values, np.ma.MaskedArray) else np.zeros(1, dtype=bool)
    if (array := np.asarray(values)).dtype.kind in "fOmM":
        import pandas as pd

        missing = missing | pd.isna(array)
    if missing.any():
        raise InputError(f"{what} is missing in row {missing.argmax()}. Leave that row out, or use selectfw.run.")


def refuse_another_order(X: Any, values: Any, what: str) -> None:
    """Values with the index of X in another order may be meant by their index, or by position."""
    if not hasattr(X, "iloc") or not hasattr(values, "iloc") or X.index.equals(values.index):
        return
    if Counter(X.index) == Counter(values.index):
        by_index = f"Give {what}.loc[X.index] to pair the rows by their index"
        remedy = by_index if X.index.is_unique else "That index repeats, so take both from one table"
        raise InputError(
            f"{what} has the index of X in another order. {remedy}, or give {what}.to_numpy() to pair them by position."
        )


def refuse_dates(X: Any) -> None:
    """As numbers they would pass for a measurement, and give away classes that were measured in turn."""
    for name, dtype in X.dtypes.items() if hasattr(X, "iloc") and X.ndim == 2 else ():
        if dtype.kind == "M":
            raise InputError(f"The column '{name}' of X has dates. Drop it, or turn it into numbers such as days.")


def _codes(values: Any, n: int, what: str) -> tuple[Any, Ints]:
    given = np.asanyarray(values)
    if given.shape != (n,):
        raise InputError(f"{what} has the shape {given.shape}, but X has {n} rows. Give one value for each row.")
    refuse_missing(given, what)
    array = np.asarray(given)
    try:
        labels = np.unique(array)
        return labels, labels.searchsorted(array)
    except TypeError:
        raise InputError(f"{what} mixes text and numbers. Convert it to one kind.") from None


def as_numbers(X: Any) -> Floats:
    """With NaN for what is masked, and for pandas's NA."""
    if isinstance(X, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(X.astype(np.float64), np.nan))
    if hasattr(X, "iloc"):
        return np.asarray(X.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(X, dtype=np.float64)


def _table(X: Any) -> tuple[Floats, dict[str, Any]]:
    refuse_dates(X)
    try:
        table = as_numbers(X)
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


def _classes(labels: Any, n: int) -> tuple[str, ...]:
    classes = tuple(str(label) for label in labels)
    if len(classes) < 2:
        raise InputError(f"y has only one class, '{classes[0]}'. Classifying needs at least two.")
    if len(classes) > max(20, n / 2):
        raise InputError(f"y has {len(classes)} values in {n} rows, so it looks continuous. Give classes.")
    return classes


def _priors(priors: Any, classes: tuple[str, ...]) -> Any:
    priors = plain({"priors": priors.to_numpy() if is_unlabelled(priors) else priors})["priors"]
    if priors is None or isinstance(priors, str | Mapping):
        return priors
    if np.shape(priors) != (len(classes),):
        raise InputError(f"priors needs {len(classes)} values, one for each class in sorted order.")
    return dict(zip(classes, priors, strict=True))


def named_classifier(classifier: str | Classifier) -> tuple[str, Registry]:
    """The name of a classifier that was given by name or as an object, and a registry that has it."""
    objects: list[Plugin] = []
    name = plain(classifier, objects)
    if not isinstance(name, str):
        raise InputError(
            f"A {type(classifier).__name__} is no classifier of selectfw. Give an installed name, or an instance of"
            " selectfw.plugin.Classifier. To wrap a scikit-learn estimator, subclass selectfw.plugin.Estimator."
        )
    return name, installed().including(objects)


def _entry(classifier: Classifier, params: Params | None, priors: Any) -> Entry:
    own = plain(params or {})
    with WrittenSpec({}).locating():
        scale = checking.value(bool, own.pop("scale"), ("scale",)) if "scale" in own else True
        checked = fixed_parameters(classifier, own, (classifier.name,))
    return Entry.model_construct(name=classifier.name, label="", params=checked, space={}, scale=scale, priors=priors)


def checked_arguments(
    X: Any, y: Any, classifier: str | Classifier, params: Params | None, priors: Any, groups: Any, seed: int = 0
) -> CheckedArguments:
    if hasattr(X, "to_pandas"):
        from selectfw.frames import as_frame

        X = as_frame(X)
    table, columns = _table(X)
    labels, codes = _codes(y, len(table), "y")
    refuse_another_order(X, y, "y")
    classes = _classes(labels, len(table))
    name, registry = named_classifier(classifier)
    entry = _entry(registry.classifiers[name], params, _priors(priors, classes))
    group_codes = None if groups is None else _codes(groups, len(table), "groups")[1]
    refuse_another_order(X, groups, "groups")
    training = Training(table, codes, group_codes, tuple(columns), classes, unseen=table[:0])
    method = Method(entry, [], _ALL_FEATURES, {}, _NO_TUNING, seed, registry)
    return CheckedArguments(training, method, columns, labels)


def leave_one_out(
    X: Any,
    y: Any,
    classifier: str | Classifier = "lda",
    params: Params | None = None,
    priors: Any = None,
    groups: Any = None,
) -> Floats:
    """(n, K) probabilities, each row's from a model that never saw it or its group. Classes are sorted.

    `X` is an (n, p) DataFrame or array. `classifier` is an installed name or an object. `priors` is `proportional`,
    `equal`, a mapping or a sequence. Singular columns are left out. A class that is all one group has its rows left
    out singly, which flatters it.
    """
    call = checked_arguments(X, y, classifier, params, priors, groups)
    with call.naming_refusals():
        return call.trainable().left_out()


def select(
    X: Any,
    y: Any,
    classifier: str | Classifier = "lda",
    params: Params | None = None,
    groups: Any = None,
    priors: Any = None,
    **selection_keys: Any,
) -> SearchPath:
    """Search for a subset of the columns of `X`. The keywords are those of a spec's `selection:`.

    An object may stand for the name of a classifier or a search. The columns of an array are named by their index.
    The path's errors flatter the chosen subset: for an honest error, use `selectfw.run`.
    """
    call = checked_arguments(X, y, classifier, params, priors, groups)
    method = _with_search(call, selection_keys)
    _, problem = arrange_problem(call.training, method)
    with call.naming_refusals():
        path = search(problem)
    return _renamed(path, call.columns | {name: name for name in method.blocks})


def _with_search(call: CheckedArguments, selection_keys: dict[str, Any]) -> Method:
    objects: list[Plugin] = []
    values = plain(selection_keys, objects)
    registry = call.method.registry.including(objects)
    features = list(call.columns)
    with WrittenSpec({}).locating():
        selection = checking.section(Selection, selection_values(values, registry.searches, ()))
        blocks = named_blocks(selection, features, {}, {})
        selection = kept_blocks(selection, features, blocks)
        workload(selection, registry, count_candidates(features, blocks), len(call.training.y))
    return replace(call.method, selection=selection, blocks=blocks, registry=registry)


def _renamed(path: SearchPath, names: Mapping[str, Any]) -> SearchPath:
    def step(old: Step) -> Step:
        feature, subset = names.get(old.feature), tuple(map(names.get, old.subset))
        return Step(old.action, feature, subset, old.errors, old.criterion, old.brier, old.margin)

    return SearchPath(
        features=[names[name] for name in path.features],
        chosen=step(path.chosen),
        start=path.start and step(path.start),
        steps=[step(each) for each in path.steps],
        stopped=path.stopped,
        skipped={names[name]: reason for name, reason in path.skipped.items()},
    )
