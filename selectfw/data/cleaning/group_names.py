"""The names that a table may give its groups: in a column, beside the labels, on first rows only, or inside ids."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from selectfw.data.cleaning.bookkeeping import is_extracted
from selectfw.data.cleaning.labels import holds_names
from selectfw.data.cleaning.slips import spelling_key
from selectfw.data.limits import SHARED
from selectfw.data.names import is_id_name, is_survey_name
from selectfw.data.spelling import ABSENT, is_dotted_code, shape
from selectfw.data.table import Table, Texts
from selectfw.plugin import Ints
from selectfw.text import folded

FILLED = " (filled down)"
STEM = " (without its ending)"
BARE = " (without its suffix)"
IMAGE = "image"
_WITHIN = re.compile(r"(.+) \(within each (.+)\)")
"""Numbers that start again in each class, year or the like, with the column of those."""
_MOST_OUTER_COLUMNS, _MOST_OUTER_VALUES, _MOST_PAIRS = 10, 100, 50
_MOST_REPLICATES = 10
_NUMBER = r"[_ .-]?(id|no|nr|num|number|#)?"
_UNIT = re.compile("(plot|block|lot|bag|plant|pot|ear|spike)" + _NUMBER)
"""Of a trial. Each holds one variety, whatever its number."""
_CONSIGNMENT = re.compile("(batch|bin|load|tray|field|farm)" + _NUMBER)
_PARTS = re.compile(r"(.+) \(parts? (\d)(?: to (\d))?\)")
_BETWEEN_PARTS = re.compile(r"[\s_#/-]+")
_MOST_PARTS = 6
_MOST_ROWS = 50_000
"""Of a table in which replicates are looked for by these slower means."""
_WITH_ENDING = re.compile(r"(.+?)(?:[_ ./-]+[a-z]{0,9}\d{0,6}|[_ -]*\(\d+\))|(.*\d)[a-z]\d?", re.IGNORECASE)
"""Such as S01_2, S01-rep2, S01 (2) and S01b."""
_SUFFIX = re.compile(r"(?<=.)\.[a-z]{2,4}(\.(gz|bz2|fz))?$", re.IGNORECASE)
_LAST_WORD = re.compile(r"[_ -]+[a-z]+$", re.IGNORECASE)


def group_cells(table: Table, group: str) -> Texts | None:
    """(n,) the names under a column's name, or under one of `implied_names`. None if the table lacks them."""
    if own := table.lookup.get(group):
        return table.spelling(own)
    if group in table.beside:
        return table.beside[group]
    for ending, derive in ((FILLED, _filled_down), (STEM, sample_names), (BARE, without_suffixes)):
        if group.endswith(ending) and (own := table.lookup.get(group.removesuffix(ending))):
            return derive(table.spelling(own))
    if (parts := _WITHIN.fullmatch(group)) and (own := table.lookup.get(parts[1])):
        return _within(table, own, table.lookup.get(parts[2]))
    if (parts := _PARTS.fullmatch(group)) and (own := table.lookup.get(parts[1])):
        return _joined(_in_parts(table.spelling(own)), int(parts[2]), int(parts[3] or parts[2]))
    return None


def _within(table: Table, name: str, outer: str | None) -> Texts:
    """Rows to predict may lack the `outer` column, as they do the labels, and then their numbers must do."""
    cells = table.spelling(name)
    if outer is None:
        return cells
    labels = table.spelling(outer)
    keys = {text: spelling_key(text) for text in set(labels)}
    return np.array([cell and f"{keys[text]}/{cell}" for text, cell in zip(labels, cells, strict=True)], dtype=object)


def is_within(table: Table, group: str) -> bool:
    """Whether it is `sample (within each year)`, for two columns of the table."""
    parts = _WITHIN.fullmatch(group)
    return bool(parts and all(map(table.lookup.get, parts.groups())))


def names_a_collection(group: str) -> bool:
    """Whether it is named as something that holds many objects."""
    word = folded(group).partition(" (")[0]
    return bool(_UNIT.fullmatch(word) or _CONSIGNMENT.fullmatch(word))


def numbers_samples(group: str) -> bool:
    """Whether its numbers start again, and only their rows' likeness says that they name something."""
    return bool((parts := _WITHIN.fullmatch(group)) and not _UNIT.fullmatch(folded(parts[1])))


def _in_parts(cells: Texts) -> list[list[str]]:
    return [_BETWEEN_PARTS.split(name[:200]) for name in without_suffixes(cells)]


def _joined(names: Sequence[Sequence[str]], first: int, last: int) -> Texts:
    return np.array(["_".join(parts[first - 1 : last]) for parts in names], dtype=object)


def _shared_parts(name: str, cells: Texts) -> list[str]:
    """For the rows' own names, such as 0001_S01 and S01_2_2024-03-10: each run of parts that cuts them in a new way."""
    if len(cells) > _MOST_ROWS or not _are_own_names(cells):
        return []
    names = _in_parts(cells)
    count = min(int(np.median([len(parts) for parts in names])), _MOST_PARTS)
    seen, found = {pd.factorize(each)[0].tobytes() for each in (cells, sample_names(cells))}, []
    for first, last in combinations_with_replacement(range(1, count + 1), 2):
        codes = pd.factorize(_joined(names, first, last))[0]
        if codes.any() and codes.tobytes() not in seen:
            seen.add(codes.tobytes())
            found.append(f"{name} (part {first})" if first == last else f"{name} (parts {first} to {last})")
    return found


def numbered_anew(table: Table, names: Sequence[str], label: str, y: Ints) -> list[str]:
    """For those of these columns whose values recur in other classes, or under another of them, such as the year."""
    rows = y >= 0
    if len(y) > _MOST_ROWS:
        names = [name for name in names if _tells_where(name)]
    codes = {name: _codes(table, name)[rows] for name in sorted(names)}
    pairs = [(name, label) for name in codes if _starts_again(name, codes[name], y[rows])]
    numberings = {name for name in codes if is_id_name(name) or names_a_collection(name)}
    for outer in _outer_columns(codes):
        for name, own in codes.items():
            is_inner = name in numberings or own.max() > codes[outer].max()
            if is_inner and len(pairs) < _MOST_PAIRS and _starts_again(name, own, codes[outer]):
                pairs.append((name, outer))
    return [f"{name} (within each {outer})" for name, outer in pairs]


def _tells_where(name: str) -> bool:
    return names_a_collection(name) or is_survey_name(name) or name == "file"


def _outer_columns(codes: Mapping[str, Ints]) -> list[str]:
    """A few, since a table may have thousands of columns of text. Those with telling names go first."""
    coarse = [name for name, own in codes.items() if 0 < own.max() < _MOST_OUTER_VALUES]
    return sorted(coarse, key=lambda name: not _tells_where(name))[:_MOST_OUTER_COLUMNS]


def _starts_again(name: str, own: Ints, outer: Ints) -> bool:
    """Whether its values recur under other values of `outer`: in a few rows of each, or as plots do."""
    sets = len(np.unique(own * (outer.max() + 1) + outer))
    if sets <= 1.5 * (own.max() + 1) or len(own) <= 1.1 * sets:
        return False
    return bool(_UNIT.fullmatch(folded(name))) or len(own) <= min(_MOST_REPLICATES * sets, _MOST_ROWS)


def _codes(table: Table, name: str) -> Ints:
    """(n,) from 0. Blanks have one too."""
    cells = table.text[name] if name in table.text else table.column(name)
    return np.asarray(pd.factorize(cells, use_na_sentinel=False)[0])


def new_groups(table: Table, group: str) -> Texts | None:
    """`group_cells` of rows to predict, with one spelling for each. They may be named otherwise than in training."""
    if (cells := group_cells(table, group)) is None:
        return None
    keys = {cell: _group_key(cell) for cell in dict.fromkeys(cells)}
    names = np.array([keys[cell] for cell in cells], dtype=object)
    named = names[names != ""]
    only_on_first_rows = len(set(named)) == len(named)
    return np.where(cells == "", _filled_down(names), names) if only_on_first_rows else names


def _group_key(cell: str) -> str:
    if cell.casefold() in ABSENT:
        return ""
    # As in training, 1.1 is not 1.10.
    return cell if is_dotted_code(cell) else spelling_key(cell)


def may_name_groups(table: Table, name: str, is_quantity: bool) -> bool:
    """Decimals may too, if they are no quantity and most rows share theirs: a position, or a time."""
    if holds_names(table, name) or has_dotted_codes(table, name):
        return True
    return not is_quantity and len(np.unique(table.column(name))) <= 0.6 * len(table)


def implied_names(table: Table, names: Sequence[str], y: Ints) -> list[str]:
    """What a reader would take from these columns, though no column has it in every row."""
    implied = []
    for name in names:
        cells = table.spelling(name)
        if _heads_blocks(cells, y):
            implied.append(name + FILLED)
        elif name in table.words:
            # The ids of an image's objects are ours, and their positions tell better which are one.
            are_given = not is_extracted(table)
            if have_endings(cells) or (are_given and _have_rescans(cells)):
                implied.append(name + STEM)
            if are_given:
                implied += _shared_parts(name, cells)
    return implied


def has_dotted_codes(table: Table, name: str) -> bool:
    """Whether numerals such as 2.7 are names: by the column's name, or since 1.1 and 1.10 both occur."""
    if name not in table.text or not all(is_dotted_code(cell) for cell in table.text[name] if cell):
        return False
    return is_id_name(name) or is_survey_name(name) or holds_names(table, name)


def _heads_blocks(cells: Texts, y: Ints) -> bool:
    """Whether names of one kind stand once each with blanks below, as merged cells are saved."""
    named = cells != ""
    if not named[0] or named.mean() > 0.6:
        return False
    names = cells[named].tolist()
    labelled = np.flatnonzero(y >= 0)
    blocks = np.cumsum(named)[labelled]
    changes_class_inside = (np.diff(y[labelled]) != 0) & (np.diff(blocks) == 0)
    once_each = len(set(names)) == len(names)
    return once_each and len(set(map(shape, names))) <= 2 and changes_class_inside.sum() <= 0.1 * len(names)


def _filled_down(cells: Texts) -> Texts:
    last_named = np.maximum.accumulate(np.where(cells != "", np.arange(len(cells)), 0))
    return np.asarray(cells[last_named])


def _are_own_names(cells: Texts) -> bool:
    """Whether nearly every row has one to itself."""
    return len(set(cells)) > 0.9 * len(cells)


def have_endings(cells: Texts) -> bool:
    """Whether the rows have names of their own, many of which end as a replicate's does."""
    first = cells[:1000]
    bare = without_suffixes(first)
    # The suffix may itself be the ending, as in S01.top and S01.low.
    ended = (sample_names(first) != bare) | pd.Series(bare).duplicated(keep=False).to_numpy()
    return _are_own_names(first) and bool(ended.mean() > 0.4)


def _have_rescans(cells: Texts) -> bool:
    """Whether the rows have names of their own, of which some are another's with an ending."""
    first = cells[:1000]
    return _are_own_names(first) and len(set(sample_names(first))) < 0.95 * len(first)


def without_suffixes(cells: Texts) -> Texts:
    return np.array([_SUFFIX.sub("", cell) for cell in cells], dtype=object)


def stems(cells: Texts) -> Texts:
    """Names without their suffixes, and without the endings that number replicates."""
    names = without_suffixes(cells)
    matches = (_WITH_ENDING.fullmatch(name[:200]) for name in names)
    found = [match[1] or match[2] if match else name for match, name in zip(matches, names, strict=True)]
    # The first of S01, S01_2 and S01_3 has no ending.
    shared = set(found)
    return np.array([name if name in shared else stem for name, stem in zip(names, found, strict=True)], dtype=object)


def sample_names(cells: Texts) -> Texts:
    """The same, where all names may end in one more word, as in S01_2_abs."""
    names = without_suffixes(cells)
    words = {word[0] if (word := _LAST_WORD.search(name[-20:])) else "" for name in names}
    if len(words) == 1 and (last := words.pop()):
        return stems(np.array([name.removesuffix(last) for name in names], dtype=object))
    return stems(cells)


def image_group(table: Table) -> str | None:
    """The group of objects that share their images, or of pictures that were saved in several formats.

    A stray second object on a few photos is no reason to give up the speed of single rows.
    """
    images = pd.Series(table.spelling(IMAGE))
    pictures = pd.Series(without_suffixes(table.spelling(IMAGE)))
    if pictures.duplicated(keep=False).mean() <= SHARED or images.nunique() == 1:
        return None
    return IMAGE + BARE if 1 < pictures.nunique() < images.nunique() else IMAGE
