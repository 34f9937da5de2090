"""Plans the studies of a spec. They share their data, and their folds where they have the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from selectfw.data.dataset import Dataset
from selectfw.data.load import load_dataset
from selectfw.files.archive import digest
from selectfw.plugin import Ints
from selectfw.progress import Progress
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault
from selectfw.spec.campaign import Study
from selectfw.spec.study import Spec
from selectfw.study.plan import Plan, make_plan
from selectfw.study.rows import TrainingRows, reading_of, training_rows


def input_paths(spec: Spec) -> Iterator[Path]:
    data = spec.data
    yield from map(Path, filter(None, [*(data.path or ()), data.test, data.labels.path if data.labels else None]))


def _load(spec: Spec, registry: Registry, frame: pd.DataFrame | None, jobs: int, progress: Progress) -> Dataset:
    data, rival = spec.data, spec.report.rival
    # A rival is to be beaten, not built on, unless the spec lists it among the features.
    is_listed = rival and any(name.casefold() == rival.column.casefold() for name in data.features or ())
    if not rival or is_listed or (data.features is not None and "*" not in data.features) or spec.extractors:
        return load_dataset(data, registry, spec.extractors, frame=frame, jobs=jobs, progress=progress)
    try:
        dataset = load_dataset(data.model_copy(update={"ignore": [*data.ignore, rival.column]}), registry, frame=frame)
    except SpecFault as fault:
        if fault.keys[:2] == ("data", "ignore") and rival.column in fault.message:
            raise SpecFault(("report", "rival", "column"), fault.message) from None
        raise
    aside = [
        replace(each, reason="the rival score") if each.column.casefold() == rival.column.casefold() else each
        for each in dataset.set_aside
    ]
    return replace(dataset, set_aside=tuple(aside))


def plans(studies: Sequence[Study], frame: pd.DataFrame | None, jobs: int, progress: Progress) -> list[Plan]:
    datasets: dict[str, Dataset] = {}
    prepared: dict[str, TrainingRows] = {}
    folds: dict[str, tuple[TrainingRows, Ints]] = {}
    found = []
    for study in studies:
        spec = study.spec
        with study.source.locating():
            if (key := reading_of(spec)) not in datasets:
                datasets[key] = _load(spec, study.registry, frame, jobs, progress)
            dataset = datasets[key]
            if (key := digest((key, spec.transforms))) not in prepared:
                prepared[key] = training_rows(dataset, spec, study.registry)
            rows = prepared[key]
            if (key := digest((rows.identity, spec.validation, spec.seed))) not in folds:
                folds[key] = rows, rows.folds(spec.validation, spec.seed)
            found.append(make_plan(spec, rows, rows.folds_of(*folds[key]), study.registry))
    return found
