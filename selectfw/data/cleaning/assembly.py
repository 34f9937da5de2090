"""Gives each column of a labelled table its role, and makes a Dataset of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from selectfw.data.account import Reason
from selectfw.data.cleaning.bookkeeping import bookkeeping, is_extracted
from selectfw.data.cleaning.features import category_levels, gaps_of, matrix
from selectfw.data.cleaning.gaps import about_gaps, about_gaps_by_class, gaps_by_class
from selectfw.data.cleaning.giveaways import about_giveaways
from selectfw.data.cleaning.group_names import (
    IMAGE,
    STEM,
    image_group,
    implied_names,
    is_within,
    may_name_groups,
    numbered_anew,
)
from selectfw.data.cleaning.groups import GroupSearch, find_group, find_lots, read_groups, with_replicates
from selectfw.data.cleaning.labels import id_column, read_labels, row_ids
from selectfw.data.cleaning.placeholders import blank_placeholders
from selectfw.data.cleaning.repeats import find_repeats
from selectfw.data.cleaning.resaved import once_in_all_files
from selectfw.data.cleaning.screening import Screening, screen
from selectfw.data.cleaning.shared_values import shared_values
from selectfw.data.cleaning.sightings import on_copies, once_each
from selectfw.data.dataset import Dataset, SetAside, Whereabouts
from selectfw.data.images import Extraction
from selectfw.data.names import LABEL_NAME
from selectfw.data.reading.notation import on_one_scale, typical_size
from selectfw.data.reading.recipe import TableRecipe
from selectfw.data.reading.sentinels import Sentinels, blank_sentinels
from selectfw.data.reading.vectors import whole_vectors
from selectfw.data.table import Table
from selectfw.errors import InputError, listing
from selectfw.notes import Note
from selectfw.plugin import Ints
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec
from selectfw.text import folded

TINY = 5
"""A class with fewer rows is named in a note."""


def assemble(
    table: Table,
    data: DataSpec,
    label: str,
    order: Sequence[str],
    extraction: Extraction | None,
    joined_on: str | None = None,
    replicates: str | None = None,
) -> Dataset:
    """`order` has the columns of a file without a header of its own. The labels may have been `joined_on` a column.

    The column `replicates` is known to name samples, so it is the group unless the spec or the search has a better.
    """
    guesses: list[str] = []
    scans = image_group(table) if data.group is None and is_extracted(table) else None
    group = scans or _named_group(table, data)
    key = extraction.id if extraction else id_column(table, data, [label, group], guesses)
    pairs = ((joined_on, "an id"), (key, "the id"), (group, "the group"), (label, "the label"))
    roles = {name: role for name, role in pairs if name}
    labels = read_labels(table, label, data)
    y = labels.y

    declared = extraction.definitions if extraction else None
    numeric = [name for name in table.names if name not in roles and name not in (declared or ())]
    sentinels = blank_sentinels(table, numeric, data)
    screening = screen(table, data, label, roles, y, declared)
    search = _search(table, data, label, screening, y, extraction, scans) if data.group is None else GroupSearch()
    if data.group is None and replicates:
        search = with_replicates(search, table, replicates, y)
    is_ungrouped = data.group is None and not (search.column or scans or extraction)
    if is_ungrouped and (shared := shared_values(table, screening.numeric, y)):
        table = replace(table, beside={**table.beside, **shared})
        search = GroupSearch(next(iter(shared)))
    if search.column:
        group = search.column
        roles |= dict.fromkeys(search.ids, "an id") | {group: "the group"}
        screening = screen(table, data, label, roles, y, declared)
    elif scans:
        guesses.append("The objects of one image are left out together (data.group).")
    groups = read_groups(table, group, y, guessed=data.group is None) if group else None

    if data.sentinels:
        written = [name for name in screening.numeric if name not in (declared or ())]
        sentinels = sentinels.joined(blank_placeholders(table, written, y))
    recipe = _recipe(table, data, label, screening, sentinels)
    recipe = recipe.model_copy(update={"order": list(order), "label": label, "id": key, "group": group})
    features = _features(table, screening, recipe)
    chosen = set(screening.chosen)
    # Rows that differ in a measurement are different objects, even if the spec leaves that measurement out.
    unused = [name for name in screening.measured if name not in chosen]
    X = matrix(table, [*features, *unused], recipe)
    original, repeats = find_repeats(X, y, groups, data.repeats)
    if data.repeats != "keep":
        original, resaved = once_in_all_files(X, y, table.files, original)
        original, groups, seen_again = once_each(table, X, y, groups, original)
        repeats += [*resaved, *seen_again]
    repeated = original != np.arange(len(y))
    if unused:
        # One after the other, since each may be as large as the table.
        del X
        X = matrix(table, features, recipe)
    aside = [SetAside(name, why) for name, why in screening.reasons.items() if not extraction or name not in roles]
    dataset = Dataset(
        X=X,
        features=features,
        y=y,
        classes=labels.classes,
        ids=row_ids(table, key),
        original=original,
        groups=groups,
        group=group,
        group_found=search.column is not None,
        account=table.account({Reason.UNLABELLED: y < 0, Reason.REPEAT: repeated}),
        others=other_columns(table, chosen, extraction),
        set_aside=tuple(aside),
        blocks={name: recipe.dummies(name) for name in recipe.levels},
        definitions={name: text for name, text in (declared or {}).items() if name in chosen},
        guesses=(*table.guesses, *guesses),
        label=label,
        recipe=recipe,
        whereabouts=Whereabouts(table.files, table.lines, table.transposed),
        extraction=extraction,
    )
    dataset = replace(dataset, gaps_by_class=_gappy_features(dataset))
    about_columns = [*labels.notes, *screening.notes, *_about_too_few_groups(search), *sentinels.notes]
    return replace(dataset, notes=_notes(dataset, table, about_columns, repeats))


def _named_group(table: Table, data: DataSpec) -> str | None:
    """The column of `data.group`. That may be `none`, unless a column has this name."""
    if data.group is None:
        return None
    if column := table.lookup.get(data.group):
        return column
    if folded(data.group) == "none":
        return None
    if is_within(table, data.group):
        return data.group
    return table.lookup.require(data.group, "group")


def _gappy_features(dataset: Dataset) -> tuple[str, ...]:
    """Those whose missing values go with the class."""
    if not dataset.has_gaps:
        return ()
    gaps, counted = np.isnan(dataset.X), dataset.counted
    return tuple(dataset.features[j] for j in gaps_by_class(gaps[counted], dataset.y[counted]))


def _notes(dataset: Dataset, table: Table, about_columns: Sequence[str], repeats: Sequence[Note]) -> tuple[Note, ...]:
    sources = dataset.recipe.sources(dataset.features)
    indicated = set(dataset.recipe.indicators.values())
    return (
        *(dataset.extraction.notes if dataset.extraction else ()),
        *map(Note, table.notes),
        *map(Note, _about_skipped_rows(dataset)),
        *map(Note, about_columns),
        *about_giveaways(dataset),
        *about_gaps(dataset),
        *about_gaps_by_class(dataset, sources, indicated),
        *repeats,
        *map(Note, _about_tiny_classes(dataset)),
    )


def _search(
    table: Table,
    data: DataSpec,
    label: str,
    screening: Screening,
    y: Ints,
    extraction: Extraction | None,
    scans: str | None,
) -> GroupSearch:
    """For a group among the columns that the spec does not ask for as features, on the rows that count.

    `scans` is the group that the rows have by their images, if any.
    """
    spoken_for = {label, *screening.categorical, *screening.insisted}
    if extraction:
        spoken_for |= {*extraction.definitions, "image", "flags"}
    free = [name for name in table.names if name not in spoken_for]
    quantities = screening.quantities
    if extraction:
        # A catalogue's own measurements are no features, but nor do their rounded values name anything.
        quantities = quantities | (set(free) - bookkeeping(table, free).keys())
    candidates = [name for name in free if may_name_groups(table, name, name in quantities)]
    candidates = [name for name in candidates if not _spells_the_label(table, name, label)]
    if scans:
        candidates = [name for name in candidates if name not in screening.quantities]
    if not extraction and not scans:
        names = [name for name in candidates if name not in quantities]
        candidates += [*implied_names(table, names, y), *numbered_anew(table, names, label, y)]
    elif "frame" not in table.index:
        # The names of cutouts, which tell their frames, are another matter: a frame has objects of every class.
        candidates.append(IMAGE + STEM)
    candidates += table.beside
    measured = list(dict.fromkeys([*screening.measured, *screening.numeric]))
    if not candidates or not measured:
        return GroupSearch()
    original = find_repeats(table.columns(measured), y, None, data.repeats)[0]
    rows = np.flatnonzero((y >= 0) & (original == np.arange(len(y))))
    if scans:
        # A scan's copy beside it would make their folder seem a lot.
        rows = np.setdiff1d(rows, on_copies(table, table.columns(measured), y, rows))
        return find_lots(table, scans, candidates, measured, rows, y)
    return find_group(table, candidates, screening, measured, rows, y)


def _spells_the_label(table: Table, name: str, label: str) -> bool:
    """As the folder of each class does. A column such as `scan`, with one value for each class, says more."""
    if name not in table.text and not LABEL_NAME.fullmatch(folded(name)):
        return False
    own, labels = table.spelling(name), table.spelling(label)
    if not LABEL_NAME.fullmatch(folded(name)):
        return bool((own == labels).all())
    return len(set(zip(own, labels, strict=True))) == len(set(own)) == len(set(labels))


def _indicators(table: Table, data: DataSpec, label: str, chosen: Sequence[str]) -> dict[str, str]:
    """The column of each feature that marks gaps. A pattern that matches some candidates means no other columns."""
    indicators: dict[str, str] = {}
    for at, pattern in enumerate(data.missing_as_feature):
        keys = ("data", "missing_as_feature", at)
        matches = table.lookup.matching(pattern, "missing_as_feature", at)
        if matches == [label]:
            raise SpecFault(keys, f"'{label}' is the label, so it cannot give a feature.")
        meant = set(matches).intersection(chosen) or set(matches) - {label}
        gappy = [name for name in matches if name in meant and gaps_of(table, name).any()]
        if not gappy:
            raise SpecFault(keys, f"'{pattern}' has no missing values. Leave it out.")
        indicators |= {f"{name}_is_missing": name for name in gappy}
    return indicators


def _recipe(table: Table, data: DataSpec, label: str, screening: Screening, sentinels: Sentinels) -> TableRecipe:
    numeric = screening.numeric
    indicators = _indicators(table, data, label, screening.chosen)
    percent = [name for name in numeric if on_one_scale(table, name)]
    read = {*numeric, *indicators.values()}
    return TableRecipe(
        renamed=dict(table.written),
        twins=list(table.twins),
        levels={name: category_levels(table, name) for name in sorted(screening.categorical)},
        sentinels=[
            (list(codes), used)
            for codes, names in sentinels.codes.items()
            if (used := [name for name in names if name in read])
        ],
        indicators=indicators,
        decimal=table.decimal,
        sizes={name: size for name in numeric if (size := typical_size(table.column(name)))},
        percent=percent,
        units={name: list(units) for name, units in table.units.items()},
        sheets=list(table.sheets) if data.sheet is None else [],
        vectors=whole_vectors(table.names),
    )


def _features(table: Table, screening: Screening, recipe: TableRecipe) -> tuple[str, ...]:
    features: list[str] = []
    for name in screening.chosen:
        features += recipe.dummies(name) if name in recipe.levels else [name]
    features += recipe.indicators
    sources = recipe.sources(features)
    if clashes := [name for name in features if sources[name] != name and name in table.index]:
        raise InputError(f"{table.title}: the column '{clashes[0]}' has the name of a dummy column. Rename it.")
    return tuple(features)


def other_columns(table: Table, used: set[str], extraction: Extraction | None) -> pd.DataFrame:
    names = [name for name in table.names if name not in used]
    if extraction is None:
        return table.select(names)
    given = extraction.table[~extraction.lost].reset_index(drop=True)
    joined = table.select([name for name in names if name not in given])
    return given[[name for name in names if name in given]].join(joined)


def _about_skipped_rows(dataset: Dataset) -> list[str]:
    return [
        f"Rows that are no samples, as each is {kind.reason}: {listing(kind.rows, 12)}."
        for kind in dataset.account.left_out
        if kind.reason in (Reason.SUMMARY, Reason.FOOTNOTE)
    ]


def _about_too_few_groups(search: GroupSearch) -> list[str]:
    if not search.too_few:
        return []
    return [
        f"Each class has its own values of {listing(map(repr, search.too_few))}, but there are too few groups to tell"
        " a group from its class. If these name lots, plots or runs, the error on a new one may be much higher."
    ]


def _about_tiny_classes(dataset: Dataset) -> list[str]:
    sizes = np.bincount(dataset.y[dataset.counted], minlength=len(dataset.classes))
    tiny = []
    for name, size in zip(dataset.classes, sizes, strict=True):
        if size < TINY:
            rows = "row" if size == 1 else "rows"
            tiny.append(f"'{name}' ({size} {rows})")
    return [f"Too few rows to learn from or to judge by: {listing(tiny, 20)}."] if tiny else []
