"""How much the rows of a lot are worth, where training showed that rows come in groups."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.table import Texts
from selectfw.plugin import Ints
from selectfw.results.model_file import StoredModels

_MOST_NAMES = 20_000
"""The groups of one table that are counted. They stand for its others."""
_MOST_REPLICATES = 5
"""Times as many as in training. A name with still more rows is that of a bag, and not of one object."""


@dataclass(frozen=True)
class Sampling:
    replicates: float = 1.0
    """The rows that stand for one object."""
    groups: float = np.inf
    """The farms, frames or the like, each of which has error rates of its own. Unequal ones count as fewer."""


class Groups:
    """Counts the rows of each group, by the number of their origin."""

    def __init__(self, stored: StoredModels) -> None:
        self._column = stored.recipe.get("group")
        self._usual_rows = stored.group_rows
        self._are_replicates = stored.replicates
        self._rows: Counter[int] = Counter()
        self._named: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def add(self, origins: Ints, names: Texts) -> None:
        """(n,) each. The `names` are empty where a table lacks the column."""
        if self._usual_rows == 1:
            return
        self._rows.update(origins.tolist())
        for (origin, name), rows in Counter(zip(origins.tolist(), names, strict=True)).items():
            named = self._named[origin]
            if name and (name in named or len(named) < _MOST_NAMES):
                named[name] += rows

    def sampling(self, origins: Sequence[int]) -> Sampling:
        rows = np.array([self._rows[origin] for origin in origins])
        if not rows.any():
            return Sampling()
        if self._are_replicates:
            return Sampling(replicates=float(np.average([self._replicates(each) for each in origins], weights=rows)))
        named: Counter[str] = Counter()
        for origin in origins:
            named.update(self._named[origin])
        # For all that is known, the rows without a name are of one group.
        sizes = np.array([*named.values(), sum(self._unnamed(origin) for origin in origins)])
        return Sampling(groups=sizes.sum() / _usual(sizes))

    def _unnamed(self, origin: int) -> int:
        named = self._named[origin]
        return self._rows[origin] - named.total() if len(named) < _MOST_NAMES else 0

    def _replicates(self, origin: int) -> float:
        sizes = np.array(list(self._named[origin].values()))
        if not len(sizes):
            return self._usual_rows
        is_object = sizes <= _MOST_REPLICATES * self._usual_rows
        return float(np.average(np.where(is_object, sizes, 1), weights=sizes))

    def notes(self) -> Iterator[str]:
        """About the shares and the verdicts."""
        if self._rows.total() < 2:
            return
        origins = list(self._rows)
        unnamed = any(not self._named[origin] for origin in origins)
        replicates = self.sampling(origins).replicates
        if replicates >= 1.5 and unnamed:
            yield (
                f"Training had about {self._usual_rows:.2g} rows of each '{self._column}', so shares and verdicts count"
                " that many rows as one object. If these rows were taken otherwise, give them that column."
            )
        elif replicates >= 1.5:
            yield f"In shares and verdicts, the rows of one '{self._column}' count as one object."
        elif unnamed and not self._are_replicates:
            yield (
                f"Shares and verdicts take these rows for one '{self._column}', with error rates of its own."
                " If they are from several, give them that column."
            )


def _usual(sizes: Ints) -> float:
    """The size of the group that an average row is in."""
    return float(sizes @ sizes / sizes.sum())
