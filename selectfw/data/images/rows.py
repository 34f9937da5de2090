"""Collects measured images into columns, keeping nothing else of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selectfw.data.images.measuring import Found, Measured
from selectfw.data.images.sources import ImageFile
from selectfw.plugin import Band, Floats


@dataclass(frozen=True, slots=True)
class ObjectRow:
    given: int
    """Its row in the user's table."""
    source: int
    segment: int
    """−1 for a row that only stands for a loss."""
    number: int
    """As overlays show it."""
    flags: tuple[str, ...]
    meta: dict[str, float | str]
    values: Floats
    frame: str = ""
    """The exposure that its file names."""
    size: float = np.nan
    miscount: float = 0.0


@dataclass(frozen=True, slots=True)
class Reject:
    source: int
    segment: int
    reason: str
    size: float
    holds: int
    miscount: float
    columns: dict[str, float | str]
    """For the table of rejects."""


def _given_place(source: ImageFile, place: int) -> dict[str, float | str]:
    """Where the catalogue puts an object, which stands for as long as nothing is measured there."""
    for names, positions in ((("x", "y"), source.xy), (("ra", "dec"), source.sky)):
        if positions is not None:
            return dict(zip(names, positions[place].tolist(), strict=True))
    return {}


class Collector:
    def __init__(self, sources: Sequence[ImageFile]) -> None:
        self.sources = sources
        self.rows: list[ObjectRow] = []
        self.rejects: list[Reject] = []
        self.errors: dict[int, str] = {}
        self.notes: Counter[str] = Counter()
        self.places: dict[str, int] = {}
        self.bands: dict[int, tuple[Band, ...]] = {}
        """Of each image that could be read."""
        self._kinds: dict[tuple[Band, ...], tuple[Band, ...]] = {}

    def add(self, index: int, measured: Measured) -> None:
        source = self.sources[index]
        error = measured.error or next((segment.error for segment in measured.segments if segment.error), "")
        if error:
            self.errors[index] = error
        if not measured.fault:
            # Thousands of images share one list of hundreds of bands.
            self.bands[index] = self._kinds.setdefault(measured.bands, measured.bands)
        rows: list[ObjectRow] = []
        for place, segment in enumerate(measured.segments):
            self.notes.update(segment.notes)
            if segment.rejected and not source.catalogued:
                columns: dict[str, float | str] = {**segment.meta, "reason": segment.rejected, "pixels": segment.area}
                extent = segment.size, segment.holds, segment.miscount
                self.rejects.append(Reject(index, place, segment.rejected, *extent, columns))
                continue
            given = source.rows[place if source.catalogued else 0]
            number = given + 1 if source.catalogued else len(rows) + 1
            words = (*segment.flags, segment.rejected, "failed" if segment.error else "")
            flags = tuple(filter(None, words))
            meta = _given_place(source, place) | segment.meta
            measures = self._values(segment), segment.frame, segment.size, segment.miscount
            rows.append(ObjectRow(given, index, place, number, flags, meta, *measures))
        self.rows += rows or self._losses(index, measured.fault or "undetected")

    def give_up(self, causes: Mapping[int, str], flag: str) -> None:
        """Forget what was measured on some images, by their index."""
        self.rows = [row for row in self.rows if row.source not in causes]
        self.rejects = [reject for reject in self.rejects if reject.source not in causes]
        self.rows += [row for index in causes for row in self._losses(index, flag)]
        self.errors.update(causes)

    def _losses(self, index: int, flag: str) -> list[ObjectRow]:
        """The rows that stand for an image in which nothing was measured."""
        source = self.sources[index]
        rows = []
        for place, given in enumerate(source.rows):
            number = given + 1 if source.catalogued else 1
            rows.append(ObjectRow(given, index, -1, number, (flag,), _given_place(source, place), np.empty(0)))
        return rows

    def flag_shares(self) -> dict[str, float]:
        """Of the objects that were found."""
        rows = [row for row in self.rows if row.segment >= 0]
        return {flag: count / len(rows) for flag, count in Counter(flag for row in rows for flag in row.flags).items()}

    def causes(self) -> list[tuple[str, str]]:
        """The name of each image that had an error, and its cause, in the user's order."""
        return [(self.sources[index].name, cause) for index, cause in sorted(self.errors.items())]

    def _values(self, segment: Found) -> Floats:
        places = [self.places.setdefault(name, len(self.places)) for name in segment.values]
        values = np.full(len(self.places), np.nan)
        values[places] = list(segment.values.values())
        return values

    def finish(self) -> dict[str, Floats]:
        """Put the rows in the user's order, whatever the order of work was, and return their values."""
        self.rows.sort(key=lambda row: (row.given, row.source, row.segment))
        self.rejects.sort(key=lambda reject: (reject.source, reject.segment))
        matrix = np.full((len(self.places), len(self.rows)), np.nan)
        for i, row in enumerate(self.rows):
            matrix[: len(row.values), i] = row.values
        matrix[np.isinf(matrix)] = np.nan
        return dict(zip(self.places, matrix, strict=True))

    def reject_table(self, given: pd.DataFrame, label: str | None) -> pd.DataFrame:
        table = pd.DataFrame([reject.columns for reject in self.rejects])
        table["image"] = [self.sources[reject.source].name for reject in self.rejects]
        first = ["image", "reason", "x", "y", "pixels"]
        if label is not None:
            table["label"] = given[label].to_numpy()[[self.sources[each.source].rows[0] for each in self.rejects]]
            first.insert(2, "label")
        return table.reindex(columns=first + [name for name in table.columns if name not in first])
