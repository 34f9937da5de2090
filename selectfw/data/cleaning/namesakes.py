"""Rows of different tables that have one name, and whether they are of one sample."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.group_names import IMAGE, STEM, group_cells, have_endings, numbers_samples, sample_names
from selectfw.data.cleaning.groups import SIGNIFICANCE, compared_columns
from selectfw.data.cleaning.labels import holds_names
from selectfw.data.cleaning.likeness import class_ranks, likeness
from selectfw.data.cleaning.texts import as_written, group_codes
from selectfw.data.dataset import Dataset
from selectfw.data.table import Bools, Table, Texts
from selectfw.errors import InputError
from selectfw.plugin import Ints

_SHOWING = 1000
"""The rows that show how a table writes its names."""
_PADDING = re.compile(r"(?<![\d.,])0+(?=\d)|(?<=[^\W\d_])[ _-]+(?=\d)")
"""What S1, S01 and S-001 differ in."""
_FEWEST_RECURRING = 20
_MOST_REPLICATES = 5


def in_known_groups(
    dataset: Dataset, training: Table, test: Dataset, table: Table, searches: bool
) -> tuple[str | None, Bools]:
    """The column by which most test rows belong with training rows, and (m,) all the rows that do.

    That is the group's or, if the study `searches` for groups, any whose rows with one name are alike.
    """
    aside = [each.column for each in dataset.set_aside if searches and each.column in training.index]
    columns = [dataset.group, *(name for name in aside if holds_names(training, name))]
    y = np.concatenate([dataset.y, test.y])
    found: dict[str, Bools] = {}
    for column in dict.fromkeys(filter(None, columns)):
        in_training, in_test = group_cells(training, column), group_cells(table, column)
        # Images in two folders may well have one name.
        is_image = is_extracted(training) and column.partition(" (")[0] == IMAGE
        if in_training is None or in_test is None or is_image:
            continue
        readings = _readings(column, as_written(in_training), as_written(in_test), searches)
        for turn, (name, cells) in enumerate(readings):
            codes = np.where(y < 0, -1, group_codes(cells))
            theirs, ours = np.split(codes, [len(training)])
            known = np.isin(ours, theirs) & (ours >= 0)
            is_certain = turn == 0 and column == dataset.group and not numbers_samples(column)
            paired = np.isin(codes, ours[known])
            if dataset.group and numbers_samples(dataset.group):
                # The replicates within each table are alike in any case.
                paired &= ~np.concatenate([pd.Series(each).duplicated() for each in (theirs, ours)])
            if known.any() and (is_certain or _are_alike([dataset, test], paired, codes)):
                found[name] = known | found.get(name, False)
    commonest = max(found, key=lambda name: found[name].sum(), default=None)
    return commonest, np.logical_or.reduce([np.zeros(len(table), dtype=bool), *found.values()])


def _readings(column: str, in_training: Texts, in_test: Texts, searches: bool) -> Iterator[tuple[str, Texts]]:
    """The names of both tables' rows, under a title: as written, and then as they may be meant."""
    yield column, np.concatenate([in_training, in_test])
    theirs, ours = [in_training], [in_test]
    if searches and have_endings(in_training):
        theirs.append(sample_names(in_training))
    # Even a few of the test rows may be second scans.
    some = in_test[:: 1 + len(in_test) // _SHOWING]
    if (sample_names(some) != some).any():
        ours.append(sample_names(in_test))
    for one, other in product(theirs, ours):
        is_whole = one is in_training and other is in_test
        yield column if is_whole else column.removesuffix(STEM) + STEM, _plainly(np.concatenate([one, other]))


def _plainly(cells: Texts) -> Texts:
    codes, names = pd.factorize(cells)
    return np.array([_PADDING.sub("", name.casefold()) for name in names], dtype=object)[codes]


def _are_alike(parts: Sequence[Dataset], paired: Bools, codes: Ints) -> bool:
    """Whether the `paired` rows of these parts form many sets, each of one class, whose rows are alike."""
    y, sets = np.concatenate([part.y for part in parts])[paired], codes[paired]
    count = len(set(sets.tolist()))
    if len(set(zip(sets.tolist(), y.tolist(), strict=True))) > 1.1 * count or count < len(parts[0].classes) + 2:
        return False
    return _chance_of_likeness(parts, paired, codes) < SIGNIFICANCE / 10


def _chance_of_likeness(parts: Sequence[Dataset], paired: Bools, codes: Ints) -> float:
    y, features = np.concatenate([part.y for part in parts])[paired], parts[0].features
    columns = np.isin(features, compared_columns(features, len(y)))
    X = np.vstack([part.X[:, columns] for part in parts])[paired]
    return likeness(class_ranks(X, y), y, codes[paired]).p_value


def with_a_training_label(training: Table, table: Table) -> Bools:
    """(m,) the test rows whose row in `data.labels` is that of a training row, if those rows are of single objects."""
    theirs, ours = training.label_rows, table.label_rows
    if theirs is None or ours is None or len(np.unique(theirs[theirs >= 0])) <= (theirs >= 0).sum() / 2:
        return np.zeros(len(table), dtype=bool)
    return np.asarray(np.isin(ours, theirs) & (ours >= 0))


def refuse_ids_that_start_again(dataset: Dataset, table: Table, joined_on: str) -> None:
    """Files that each number their own rows would all get the labels of one of them."""
    files, titles = pd.factorize(table.files)
    if len(titles) < 2 or (dataset.group == joined_on and not dataset.group_found):
        return
    codes = np.where(dataset.y < 0, -1, group_codes(table.spelling(joined_on)))
    rows = pd.DataFrame({"file": files, "id": codes})
    # One row of each file stands for an id's replicates there. An id of many rows is a plot's or a lot's.
    firsts = rows[codes >= 0].drop_duplicates()
    paired = rows.index.isin(firsts.index[firsts.duplicated("id", keep=False)])
    if (codes >= 0).sum() > _MOST_REPLICATES * len(firsts) or len(set(codes[paired].tolist())) < _FEWEST_RECURRING:
        return
    if _chance_of_likeness([dataset], paired, codes) > SIGNIFICANCE:
        first, second = np.flatnonzero(paired & (codes == codes[paired][0]))[:2]
        raise InputError(
            f"{table.files[first]} and {table.files[second]} both have the '{joined_on}' "
            f"{table.spelling(joined_on)[first]!r}, and so take one label. But rows with one '{joined_on}' are no more "
            f"alike than others. Give each object an id of its own or, if they are one, set data.group: {joined_on}."
        )
