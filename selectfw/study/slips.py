"""What a study does about slips in its training rows: wild values, and columns in two units."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from selectfw.data.dataset import Dataset
from selectfw.errors import InputError
from selectfw.notes import Note
from selectfw.plugin import Floats, Ints, match_columns
from selectfw.procedure.cells import NO_CELLS, Cells
from selectfw.procedure.preparation import Preparation
from selectfw.spec.study import Spec
from selectfw.study import scales
from selectfw.study.wild import wild_cells

Preparer: TypeAlias = Callable[[Floats], tuple[Preparation, Floats]]
"""Fits the spec's transforms to some rows, and applies them."""


def wild_values(X: Floats, y: Ints, spec: Spec, prepare: Preparer) -> Cells:
    """Not those of a row that the transforms make ordinary, as `snv` does a bright spectrum."""
    if spec.data.wild_values == "keep":
        return NO_CELLS
    wild = wild_cells(X, y)
    if not len(wild) or not spec.transforms:
        return wild
    _, transformed = prepare(X)
    return wild.only(wild_cells(transformed, y).rows)


def with_scales_checked(X: Floats, y: Ints, order: Ints, dataset: Dataset, spec: Spec, prepare: Preparer) -> Dataset:
    """With a note on the columns that may be in two units. Those that surely are, are refused."""
    exempt = set(match_columns(spec.data.two_scales, dataset.features, "data.two_scales"))
    found = [] if dataset.extraction else scales.on_two_scales(X, y)
    found = [each for each in found if each.column not in exempt]
    if found and spec.transforms:
        found = scales.still_showing(found, X, prepare(X)[1])
    is_sure = any(each.is_sure for each in found)
    # Among thousands of columns, a few have two states of their own.
    if not is_sure and len(found) < len(dataset.features) / 100:
        return dataset
    text = scales.described(found, dataset, order)
    if is_sure:
        raise InputError(text)
    return replace(dataset, notes=(*dataset.notes, Note(text)))
