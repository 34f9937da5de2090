"""Which of the answered rows make up each lot, and all lots together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selectfw.data.images.rows import Reject
from selectfw.errors import listing
from selectfw.plugin import Ints
from selectfw.prediction.lots import Lot, own_label
from selectfw.prediction.repeats import Repeats
from selectfw.prediction.sampling import Groups
from selectfw.prediction.sources import Origin
from selectfw.prediction.tally import Answered, Tally
from selectfw.results.model_file import StoredModels


@dataclass(frozen=True, eq=False)
class _Scope:
    """One way to count: each lot by itself, or all together."""

    repeated: Ints
    """The numbers of the rows that do not count."""
    groups: Groups


@dataclass(frozen=True, eq=False)
class Census:
    stored: StoredModels
    origins: Sequence[Origin]
    withheld: Sequence[bool]
    """By origin."""
    rows: Callable[[], Iterable[Answered]]
    repeats: Repeats
    rejects: Sequence[tuple[int, Reject]] | None
    """Each with the number of its origin. None where objects have no size."""

    @cached_property
    def _members(self) -> dict[str | None, list[int]]:
        """The origins of each lot. Rows that are withheld or uncalibrated are in none."""
        members: dict[str | None, list[int]] = {}
        for place, origin in enumerate(self.origins):
            if not origin.uncalibrated and not self.withheld[place]:
                members.setdefault(origin.lot, []).append(place)
        return members

    @cached_property
    def _lot_numbers(self) -> Ints:
        """By origin. −1 is for one that is in no lot."""
        lots = np.full(len(self.origins), -1)
        for number, places in enumerate(self._members.values()):
            lots[places] = number
        return lots

    @cached_property
    def _repeated(self) -> tuple[Ints, Ints]:
        return self.repeats.found(self._lot_numbers)

    @cached_property
    def _each(self) -> _Scope:
        in_lot, _ = self._repeated
        return _Scope(in_lot, self._groups(in_lot, self._lot_numbers))

    @cached_property
    def _all(self) -> _Scope:
        _, anywhere = self._repeated
        # An object may have its rows in several files, but not in several lots that the user has named.
        is_named = np.array([origin.named for origin in self.origins], dtype=bool)
        pools = np.where(is_named, self._lot_numbers, np.minimum(self._lot_numbers, 0))
        return _Scope(anywhere, self._groups(anywhere, pools))

    def everything(self) -> Lot:
        return self._tally(self._all).lot("", list(range(len(self.origins))))

    @cached_property
    def lots(self) -> list[Lot]:
        """Each by itself, and then all together."""
        shown = [lot for lot in self._single_lots if lot.size > 1]
        counted = [place for places in self._members.values() for place in places]
        title = "all" if len(counted) == len(self.origins) else "the rest"
        tally = self._tally(self._all) if len(self._members) > 1 else self._tally_by_lot
        everything = tally.lot(own_label(title, [lot.name for lot in shown]), counted)
        is_new = everything.size > 1 and (len(shown) != 1 or shown[0].size != everything.size)
        return [*shown, everything] if is_new else shown

    @cached_property
    def _tally_by_lot(self) -> Tally:
        return self._tally(self._each)

    @cached_property
    def _single_lots(self) -> list[Lot]:
        return [self._tally_by_lot.lot(name, places) for name, places in self._members.items() if name]

    def _counted(self, repeated: Ints) -> Iterator[Answered]:
        done = 0
        for rows in self.rows():
            numbers = done + np.arange(len(rows.origins))
            yield rows.only(~np.isin(numbers, repeated))
            done += len(numbers)

    def _groups(self, repeated: Ints, pools: Ints) -> Groups:
        groups = Groups(self.stored, pools)
        if self.stored.group_rows > 1:
            for rows in self._counted(repeated):
                in_lot = (rows.answers >= 0) & (pools[rows.origins] >= 0)
                groups.add(rows.origins[in_lot], rows.groups[in_lot])
        return groups

    def _tally(self, scope: _Scope) -> Tally:
        tally = Tally(self.stored, len(self.origins), self.rejects is not None, scope.groups)
        is_copy = np.ones(len(self.origins), dtype=bool)
        for rows in self._counted(scope.repeated):
            is_copy[rows.origins] = False
            tally.add(rows)
        for origin, reject in self.rejects or ():
            if not is_copy[origin]:
                tally.add_reject(origin, reject)
        return tally

    def notes(self) -> Iterator[str]:
        # A file of one row is most often one of many spectra, and no lot.
        least = 2 if any(origin.named for origin in self.origins) else 1
        if len(self._members) > 1 and (small := [lot.name for lot in self._single_lots if lot.size < least]):
            yield f"Too few rows have a class for a composition or a verdict in: {listing(small)}."
        yield from self._all.groups.notes()
        if repeated := len(self._all.repeated):
            yield (
                f"Rows that repeat another: {repeated:,}. Each gets a class, but in the shares and the verdict of a "
                "lot they count once."
            )
