"""How much the rows of a lot are worth, where training showed that rows come in groups."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from selectfw.data.table import Bools, Texts
from selectfw.errors import listing
from selectfw.plugin import Floats, Ints
from selectfw.results.model_file import StoredModels

_MOST_NAMES = 20_000
"""The groups of one table that are counted. They stand for its others."""
_BAG_ROWS, _BAG_FACTOR = 50, 5
"""A name with more rows than this, and over so many times those of training, is that of a bag and not of one object."""


class Groups:
    """Counts the rows of each group, by the number of their origin. Add all rows before asking about any."""

    def __init__(self, stored: StoredModels, pools: Ints) -> None:
        """`pools` has a number for each origin. Among those that share one, a name is that of one object."""
        self._column = stored.recipe.get("group")
        self._usual_rows = stored.group_rows
        self._are_replicates = stored.replicates
        self._pools = pools.tolist()
        self._rows: Counter[int] = Counter()
        self._named: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, origins: Ints, names: Texts) -> None:
        """Of (n,) rows that have a class. The `names` are empty where a table lacks the column."""
        self._rows.update(origins.tolist())
        for (origin, name), rows in Counter(zip(origins.tolist(), names, strict=True)).items():
            named = self._named[origin]
            if name and (name in named or len(named) < _MOST_NAMES):
                named[name] += rows

    def weights(self, origins: Ints, names: Texts, answered: Bools) -> Floats:
        """(n,) the part of an object that each row is."""
        if not self._are_replicates:
            return np.ones(len(origins))
        return np.array([self._weight(*row) for row in zip(origins.tolist(), names, answered, strict=True)])

    def _weight(self, origin: int, name: str, answered: bool) -> float:
        if rows := self._objects[self._pools[origin], name]:
            # An object is judged by those of its rows that have a class.
            return 1 / rows if answered else 0
        return 1 / self._mean_rows.get(origin, self._usual_rows)

    @cached_property
    def _named_objects(self) -> dict[int, dict[str, int]]:
        """The rows of each name that is no bag, by their origin."""
        most = max(_BAG_ROWS, _BAG_FACTOR * self._usual_rows)
        return {
            origin: {name: rows for name, rows in self._named[origin].items() if rows <= most} for origin in self._rows
        }

    @cached_property
    def _objects(self) -> Counter[tuple[int, str]]:
        """The rows of each, by its pool and its name."""
        objects: Counter[tuple[int, str]] = Counter()
        for origin, named in self._named_objects.items():
            objects.update({(self._pools[origin], name): rows for name, rows in named.items()})
        return objects

    @cached_property
    def _mean_rows(self) -> dict[int, float]:
        """Of the named objects of each origin that has any."""
        return {origin: sum(named.values()) / len(named) for origin, named in self._named_objects.items() if named}

    def count(self, origins: Sequence[int]) -> float:
        """The farms, frames or the like, each of which has error rates of its own. Unequal ones count as fewer."""
        if self._are_replicates or not any(self._rows[origin] for origin in origins):
            return np.inf
        named: Counter[str] = Counter()
        for origin in origins:
            named.update(self._named[origin])
        # For all that is known, the rows without a name are of one group.
        sizes = np.array([*named.values(), sum(self._unnamed(origin) for origin in origins)])
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def _unnamed(self, origin: int) -> int:
        named = self._named[origin]
        return self._rows[origin] - named.total() if len(named) < _MOST_NAMES else 0

    def notes(self) -> Iterator[str]:
        """About the shares and the verdicts."""
        if self._rows.total() < 2:
            return
        if self._are_replicates:
            yield from self._about_replicates()
        elif any(not self._named[origin] for origin in self._rows):
            yield (
                f"Shares and verdicts take these rows for one '{self._column}', with error rates of its own."
                " If they are from several, give them that column."
            )

    def _about_replicates(self) -> Iterator[str]:
        usual = f"Training had about {self._usual_rows:.2g} rows of each '{self._column}'"
        if any(not self._named[origin] for origin in self._rows):
            yield (
                f"{usual}, so shares and verdicts count that many rows as one object. If these rows were taken "
                "otherwise, give them that column."
            )
        bags = [name for origin, own in self._named_objects.items() for name in self._named[origin] if name not in own]
        if bags:
            yield f"These have too many rows to be one object, so their rows count as unnamed: {listing(bags, 3)}."
        if any(rows > 1 for rows in self._objects.values()):
            note = f"In shares and verdicts, the rows of one '{self._column}' count as one object."
            if sum(map(len, self._named_objects.values())) > len(self._objects):
                note += " That holds across files too, so give different objects different names."
            yield note
        elif len(self._objects) > 1 and self._usual_rows >= 1.5:
            yield f"{usual}, but no name recurs here, so each row counts as an object. Give replicates one name."
