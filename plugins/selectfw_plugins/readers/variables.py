"""Makes tables of the named arrays that npz, HDF5 and MATLAB files hold. docs/formats.md has the rules."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Columns, InputError, Source, listing
from selectfw.plugin.axes import band_names
from selectfw_plugins.readers.arrays import with_masks_applied, without_unit_axis
from selectfw_plugins.readers.sheets import choose, note_unread

_BATCH = 1_000_000
"""Values that are read at a time."""
_LEAST_SIDE = 12
"""Of an image. Smaller arrays in a row are vector columns."""
_LONG = 20
"""So many numbers in order are an axis, whatever their name."""
_AXIS = re.compile(r"wave.*|w[lnv]s?|wvl|lambdas?|.*axis.*|nm|bands?|freq.*|(raman_?)?shifts?|ppm", re.IGNORECASE)
_HEADER = re.compile(r"(feature|var|variable|col|column|band)s?_?(names?|labels?)?|headers?", re.IGNORECASE)
_SPLIT = r"(?i:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|cal(?:ib(?:ration)?)?)"
_SPLIT_NAMES = (
    re.compile(rf"(?P<stem>.+(?=_)|[XxYy]|.*[a-z](?=[A-Z]))_?(?P<split>{_SPLIT})"),
    re.compile(rf"(?P<split>{_SPLIT})(?:_|(?=[A-Z]))(?P<stem>.+)"),
)
"""Such as X_train, Xcal and testLabels."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A named array, which is read only when it is needed."""

    path: str
    """Its name, after those of the groups or structures that hold it, with slashes between."""
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    rows: Callable[[slice], NDArray[Any]]
    """Reads a stretch of its first axis."""
    unit: str = ""
    columns: Sequence[str] = ()
    """The names of a matrix's columns, if the file has them."""

    @classmethod
    def of(cls, path: str, array: NDArray[Any], unit: str = "") -> "Variable":
        return cls(path, array.shape, array.dtype, array.__getitem__, unit)

    @property
    def group(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2 and self.shape[1] > 1 and not self.dtype.names

    @property
    def length(self) -> int:
        """Its number of elements if they lie along one axis, and else 0."""
        return max(self.shape) if math.prod(self.shape) == max(self.shape) and not self.dtype.names else 0

    @property
    def cells(self) -> int:
        fields = [self.dtype[name].shape for name in self.dtype.names or ()] or [()]
        return math.prod(self.shape) * sum(map(math.prod, fields))

    def whole(self) -> NDArray[Any]:
        return self.rows(slice(None))


def table_of(variables: Sequence[Variable], source: Source) -> Columns:
    """The table that the spec names among these arrays, or else the first large one."""
    usable = _usable(variables, source)
    tables = _tables(_with_vectors_upright(_with_named_columns(usable, source)))
    names = list(tables)
    sizes = [sum(each.cells for each in table) for table in tables.values()]
    chosen = choose(source, names, sizes)
    with_data = [index for index, table in enumerate(tables.values()) if table[0].shape[0] > 1]
    if source.sheet is None:
        note_unread(source, names, [chosen], with_data)
    table = tables[names[chosen]]
    units = {name: each.unit for each in table if each.unit for name in each.columns or [each.name]}
    return Columns(_batches(table, sizes[chosen]), sizes[chosen], units)


def _usable(variables: Sequence[Variable], source: Source) -> list[Variable]:
    filled = [each for each in variables if each.shape and each.cells]
    images = [each for each in filled if sum(side >= _LEAST_SIDE for side in each.shape[1:]) > 1]
    odd = [each for each in filled if each.dtype.kind == "c" or (each.dtype.kind == "V" and not each.dtype.names)]
    usable = [each for each in filled if each not in images and each not in odd]
    if images:
        stack = f"'{images[0].path}' is a stack of images ({' × '.join(map(str, images[0].shape))})"
        if not usable:
            raise InputError(f"{stack}. Name an extractor to measure them.")
        source.notes.append(f"{stack}, and was not read. Name an extractor to measure them.")
    if odd:
        source.notes.append(f"Arrays of neither real numbers nor text were not read: {listing(e.path for e in odd)}.")
    return usable


def _with_named_columns(variables: Sequence[Variable], source: Source) -> list[Variable]:
    """Without the vectors of wavelengths or names, which go to the matrices whose columns they name."""
    matrices = [each for each in variables if each.is_matrix]
    headers = {each: names for each in variables if each.length > 1 and (names := _as_header(each, matrices))}
    found = []
    for variable in variables:
        if variable in headers:
            continue
        if variable.is_matrix:
            variable = _named(variable, headers, source)
        found.append(variable)
    return found


def _as_header(vector: Variable, matrices: Sequence[Variable]) -> list[str]:
    others = [each for each in matrices if each is not vector]
    as_wide = any(each.shape[1] == vector.length for each in others)
    as_high = any(each.shape[0] == vector.length for each in others)
    if vector.dtype.kind not in "fiu":
        if not as_wide or not _HEADER.fullmatch(vector.name):
            return []
        return [cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in vector.whole().flat]
    by_name = _AXIS.fullmatch(vector.name) and (as_wide or as_high)
    if not by_name and not (as_wide and not as_high and vector.length >= _LONG):
        return []
    axis = vector.whole().ravel().astype(float)
    if not ((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all()):
        return []
    in_name = re.search(r"(?<![a-z])nm$", vector.name, re.IGNORECASE)
    return band_names(axis, vector.unit or ("nm" if in_name else ""))


def _named(matrix: Variable, headers: dict[Variable, list[str]], source: Source) -> Variable:
    """With the names of the nearest header that fits, and turned if only its rows fit one."""
    near = sorted(headers, key=lambda each: each.group != matrix.group)
    for axis in (1, 0):
        for header in near:
            if header.length != matrix.shape[axis] or (axis == 0 and not _AXIS.fullmatch(header.name)):
                continue
            if axis == 0:
                source.guesses.append(f"Each column of '{matrix.path}' is a sample, as '{header.path}' names its rows.")
                matrix = Variable.of(matrix.path, matrix.whole().T, matrix.unit)
            return replace(matrix, columns=headers[header])
    return matrix


def _with_vectors_upright(variables: Sequence[Variable]) -> list[Variable]:
    """MATLAB has no arrays of one axis. A 1 × n array is a column, unless it is one sample's row."""
    lengths = Counter(each.length or each.shape[0] for each in variables)
    upright = []
    for each in variables:
        lying = each.is_matrix and each.shape[0] == 1 and not each.columns
        if lying and (lengths[each.length] > 1 or each.dtype.kind not in "fiu"):
            each = Variable.of(each.path, each.whole()[0], each.unit)
        upright.append(each)
    return upright


def _splits(variables: Sequence[Variable]) -> dict[Variable, tuple[str, str]]:
    """The stem and the split in names such as X_train, if some stem comes in two splits."""
    parts = {}
    for variable in variables:
        if match := next(filter(None, (form.fullmatch(variable.name) for form in _SPLIT_NAMES)), None):
            parts[variable] = match["stem"], match["split"].lower()
    stems = Counter(stem for stem, _ in set(parts.values()))
    return parts if stems and max(stems.values()) > 1 else {}


def _tables(variables: Sequence[Variable]) -> dict[str, list[Variable]]:
    """By their names, with one for training first. A table has the arrays of one group, split and length."""
    splits = _splits(variables)
    gathered: dict[tuple[str, str, int], list[Variable]] = {}
    for variable in variables:
        stem, split = splits.get(variable, (variable.name, ""))
        gathered.setdefault((variable.group, split, variable.shape[0]), []).append(replace(variable, path=stem))
    tables: list[tuple[str, list[Variable]]] = []
    for (group, split, _), members in gathered.items():
        home = "/".join(filter(None, (group, split)))
        records = [each for each in members if each.dtype.names]
        if len(records) > 1:
            tables += [(home, [each]) for each in records]
            members = [each for each in members if each not in records]
        if members:
            tables.append((home, members))
    tables.sort(key=lambda table: not re.search(r"(^|/)(train|cal)[a-z]*$", table[0]))
    homes = Counter(home for home, _ in tables)
    named = {}
    for home, members in tables:
        largest = max(members, key=lambda each: each.cells).name
        named[home if home and homes[home] == 1 else f"{home}/{largest}".removeprefix("/")] = members
    return named


def _batches(table: Sequence[Variable], cells: int) -> Iterator[list[tuple[str, NDArray[Any]]]]:
    count = table[0].shape[0]
    step = max(_BATCH * count // cells, 100)
    uses = Counter(tuple(each.columns) for each in table)
    for start in range(0, count, step):
        batch: list[tuple[str, NDArray[Any]]] = []
        for variable in table:
            array = variable.rows(slice(start, start + step))
            if array.dtype.names:
                batch += [(name, without_unit_axis(array[name])) for name in array.dtype.names]
            elif variable.columns:
                # Raw and treated spectra may share one axis.
                prefix = f"{variable.name} " if uses[tuple(variable.columns)] > 1 else ""
                batch += [(prefix + name, array[:, j]) for j, name in enumerate(variable.columns)]
            else:
                batch.append((variable.name, without_unit_axis(array)))
        yield with_masks_applied(batch)
