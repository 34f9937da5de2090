"""The paragraph of the methods on the data, and on how they were prepared."""

from collections.abc import Iterator

from selectfw.errors import listing
from selectfw.records.setup import Filled
from selectfw.records.study import Outcome
from selectfw.report.methods.phrases import transforms_of, with_params
from selectfw.report.words import counted, spoken


def paragraph(outcome: Outcome) -> list[str]:
    return [*_data(outcome), *_preparation(outcome)]


def _data(outcome: Outcome) -> Iterator[str]:
    data, setup = outcome.data, outcome.setup
    groups = f" from {counted(data.grouping.count, 'group')}" if data.grouping else ""
    yield (
        f"We analysed {counted(data.rows, 'labelled row')}{groups} in {len(data.classes)} classes, with"
        f" {counted(len(data.features), 'candidate feature')} ({data.source}; data hash {data.hash})."
    )
    if data.account.used < data.rows:
        yield f"Repeated rows counted once, which left {data.account.used:,}."
    if data.grouping and data.grouping.column:
        found = ", a column that was found by its values" * data.grouping.found
        yield f"A group was the rows with the same '{data.grouping.column}'{found}."
    if setup and setup.classes_in_one_group:
        yield f"Classes with only one group ({listing(setup.classes_in_one_group)}) had their rows left out singly."


def _gaps(filled: Filled) -> Iterator[str]:
    if filled.wild:
        yield (
            f"In the rows that a model was fitted to, we took {counted(filled.wild, 'lone value')} far beyond the rest"
            " of a column for missing."
        )
    if filled.by_regression:
        yield (
            f"Where a row's other values foretold them well, we filled {counted(filled.by_regression, 'missing value')}"
            " by regression with a drawn residual, once, before any validation and without the labels."
        )
    if filled.matched:
        yield (
            f"One class had more gaps, so we replaced {counted(filled.matched, 'measured value')} of the others in the"
            " same way, lest the fillings mark that class."
        )
    if filled.by_median:
        yield f"We filled {counted(filled.by_median, 'missing value')} with the median of the training rows."
    if filled.by_drawing:
        yield (
            f"Where gaps went with the class, we filled {counted(filled.by_drawing, 'missing value')} once, before any"
            " validation and without the labels, by drawing values like the measured ones."
        )


def _preparation(outcome: Outcome) -> Iterator[str]:
    method, setup = outcome.method, outcome.setup
    extractors = [with_params(use.name, use.params) for use in setup.extractors] if setup else method.extractors
    if extractors:
        noun = "extractors" if len(extractors) > 1 else "extractor"
        yield f"Features were measured from the images by the {noun} {spoken(extractors)}."
    if setup:
        yield from _gaps(setup.filled)
    if method.transforms:
        yield f"The data were transformed by {transforms_of(outcome)}."
    if setup and setup.filled.after_transforms:
        yield f"That left {counted(setup.filled.after_transforms, 'value')} undefined, for which the median stood in."
