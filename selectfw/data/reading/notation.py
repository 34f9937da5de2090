"""Which mark is a file's decimal one, and what a number means beside a percent sign."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse, islice
from statistics import median

import numpy as np

from selectfw.data.spelling import Notation, is_ambiguous
from selectfw.data.table import Bools, Table
from selectfw.errors import InputError
from selectfw.plugin import Floats

_THOUSANDFOLD_SLACK = 15
"""Of two readings that are 1,000 times apart, one agrees with a size if it is within this factor of it."""
_HUNDREDFOLD_SLACK = 5


def typical_size(values: Floats) -> float | None:
    """The median size of the numbers that are not 0."""
    sizes = np.abs(values)
    # In order, zeros come first and NaN last. A single partition is several times as fast as np.median.
    zeros = np.count_nonzero(sizes == 0)
    count = np.count_nonzero(sizes < np.inf) - zeros
    if not count:
        return None
    middle = zeros + count // 2
    sizes.partition(middle)
    return float(sizes[middle] if count % 2 else (sizes[:middle].max() + sizes[middle]) / 2)


def _agree(one: float, other: float, slack: float) -> bool:
    return abs(math.log(one) - math.log(other)) < math.log(slack)


def guess_notation(
    columns: Iterable[tuple[str, Sequence[str]]], sizes: Mapping[str, float], usual: str | None
) -> Notation:
    """The notation that the cells of these named columns leave no doubt about.

    Where they do, it is the one under which they have the `sizes` of training, whose decimal mark was the `usual`.
    """
    named = list(columns)
    votes = {".": 0, ",": 0}
    for _, column in named:
        marked = (cell for cell in column if "." in cell or "," in cell)
        sure = list(islice(filterfalse(is_ambiguous, marked), 20))
        for mark in votes:
            votes[mark] += any(Notation(mark).number(cell) is not None for cell in sure)
    if any(votes.values()):
        return Notation(max(votes, key=lambda mark: votes[mark]), thousands=not all(votes.values()))
    doubtful = {name: (cells, column) for name, column in named if (cells := list(filter(is_ambiguous, column)))}
    if known := {name: cells for name, (cells, _) in doubtful.items() if name in sizes}:
        return _like_training(known, sizes)
    for (cell, *_), column in doubtful.values():
        if usual:
            in_doubt = usual not in cell and not sizes
        else:
            in_doubt = "," in cell or any(re.fullmatch(r"[1-9]\d\d", other) for other in column)
        if in_doubt:
            raise InputError(
                f"'{cell}' may have three decimals, or be in the thousands. Set data.decimal to '.' or ','."
            )
    return Notation(usual or ".")


def _like_training(columns: Mapping[str, list[str]], sizes: Mapping[str, float]) -> Notation:
    """The one notation under which cells like 1.234 have the sizes that their columns had in training."""

    def agreeing(notation: Notation) -> int:
        read = {name: median(abs(notation.number(cell) or 1) for cell in cells) for name, cells in columns.items()}
        return sum(_agree(size, sizes[name], _THOUSANDFOLD_SLACK) for name, size in read.items())

    fitting = [notation for mark in ".," if agreeing(notation := Notation(mark, thousands=True))]
    if len(fitting) == 1:
        return fitting[0]
    name, cells = next(iter(columns.items()))
    raise InputError(
        f"'{cells[0]}' in column '{name}' may have three decimals, or be in the thousands, and training (about "
        f"{sizes[name]:.3g}) does not tell which. Check the units, and save the numbers with four decimals."
    )


def percent_cells(table: Table, name: str) -> Bools:
    """(n,) the numbers that were written with a percent sign, and so divided by 100."""
    if name not in table.text:
        return np.zeros(len(table), dtype=bool)
    signed = np.array([cell.endswith("%") for cell in table.text[name]], dtype=bool)
    signed[np.isnan(table.column(name))] = False
    return signed


def on_one_scale(table: Table, name: str) -> bool:
    """Whether a column has percent signs. If only some of its cells do, the others become fractions too, in place."""
    if name not in table.text:
        return False
    signed, values = percent_cells(table, name), table.column(name)
    size = typical_size(values[signed])
    if size and not _rescale(values, ~signed, size, 0.01):
        bare = int(np.flatnonzero(~signed & (np.abs(values) > 0))[0])
        remedy = f"In {table.place(bare)} it has none ('{table.text[name][bare]}'). Write all its cells one way."
        raise table.fault(name, int(signed.argmax()), "has a percent sign", remedy)
    return bool(signed.any())


def on_training_scale(table: Table, name: str, size: float, had_signs: bool) -> None:
    """Bring the cells that are written otherwise than in training, with or without a sign, to its scale, in place."""
    otherwise, values = percent_cells(table, name) != had_signs, table.column(name)
    if not _rescale(values, otherwise, size, 0.01 if had_signs else 100):
        row = int(np.flatnonzero(otherwise & (np.abs(values) > 0))[0])
        what = "lacks the percent sign of training" if had_signs else "has a percent sign, unlike training,"
        raise table.fault(name, row, what, "Its scale is in doubt. Write it as in the training table.")


def _rescale(values: Floats, cells: Bools, size: float, factor: float) -> bool:
    """Multiply some cells by `factor` if that gives them about that `size`. False if they have it neither way."""
    own = typical_size(values[cells])
    if own is None or _agree(own, size, _HUNDREDFOLD_SLACK):
        return True
    if not _agree(own * factor, size, _HUNDREDFOLD_SLACK):
        return False
    # Divided, as a cell with the sign is, so that equal numbers stay equal.
    values[cells] = values[cells] / 100 if factor < 1 else values[cells] * 100
    return True
