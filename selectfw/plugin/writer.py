"""The contract of a writer of tables, which `predict` and `extract` choose by the name given to `--out`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from selectfw.plugin.base import Plugin

if TYPE_CHECKING:
    import pandas as pd


class Writer(Plugin, ABC):
    """One format of tables."""

    suffixes: tuple[str, ...]
    """How the names of its files end, in lower case."""

    @abstractmethod
    def write(self, parts: "Iterable[pd.DataFrame]", path: Path) -> None:
        """Write a table that comes in one or more parts, without holding them all. `parts` may be iterated again.

        All parts have the same columns and types: bool, int64, Int64 with gaps, float64 with NaN, or text with "".
        `path` is a draft, whose name says nothing.
        """
