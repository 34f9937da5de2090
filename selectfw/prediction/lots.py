"""What the lots among some predictions hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from selectfw.data.images.rows import Reject
from selectfw.plugin import Floats, Ints

UNKNOWN, BROKEN, REJECTED, SET_ASIDE = "unknown", "broken", "rejected", "set aside"


@dataclass(eq=False)
class Matter:
    """What is known of a lot whose objects have a size. Its kinds are the K classes, unknown, broken and rejected."""

    sums: Floats
    """(3, K + 3) each kind's count, the sum of its areas, and that of their squares."""
    miscounts: Floats
    """(K + 3,) by how many objects each count may be wrong."""
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason, the objects that belong to the lot but could not be measured."""
    set_aside: Counter[str] = field(default_factory=Counter)
    """By reason, what is no part of it, such as dust."""

    @classmethod
    def empty(cls, classes: int) -> "Matter":
        return cls(np.zeros((3, classes + 3)), np.zeros(classes + 3))

    @property
    def broken(self) -> int:
        return int(self.sums[0, -2])

    def add(self, kind: int, area: float, miscount: float, count: int = 1) -> None:
        self.sums[:, kind] += count, area, area**2 / count
        self.miscounts[kind] += count * miscount

    def add_reject(self, reject: Reject) -> None:
        if reject.holds:
            self.add(-1, reject.size, reject.miscount, reject.holds)
            self.rejected[reject.reason] += reject.holds
        else:
            self.set_aside[reject.reason] += 1

    def __add__(self, other: "Matter") -> "Matter":
        sums, miscounts = self.sums + other.sums, self.miscounts + other.miscounts
        return Matter(sums, miscounts, self.rejected + other.rejected, self.set_aside + other.set_aside)


@dataclass(frozen=True, eq=False)
class Lot:
    """(K,) counts of a lot's rows, by their predicted class. Broken objects are not among them.

    Replicates are weighted as if every object had equally many, but not in `rows`.
    """

    name: str
    rows: Ints
    """(2, K) the near and the far."""
    far: Floats
    plain: Floats
    """The near ones under the priors of training, to which the held-out confusion matrix belongs."""
    matter: Matter | None = None
    hanging: Floats | float = 0
    """Those of the `plain` whose class hangs on a filled value."""
    unanswered: float = 0
    """Further rows, which have no class."""
    replicates: float = 1.0
    """The rows that stand for one object."""
    groups: float = np.inf
    """The farms, frames or the like, each of which has error rates of its own."""
    leanings: Sequence[tuple[float, Floats]] = ()
    """Parts of the `hanging`: how many objects, and a (rows, K) sample of how well their values fit each class."""
    has_shifted: bool = False
    """Whether even its near rows lie off the classes, so that the far ones may only be their fringe."""

    @property
    def decided(self) -> Floats:
        return self.plain - self.hanging

    @property
    def undecided(self) -> float:
        """The rows that the held-out errors do not cover."""
        return float(np.sum(self.hanging)) + self.unanswered

    @property
    def apart(self) -> list[int]:
        """The counts of the broken and the rejected, where there can be any."""
        return [self.matter.broken, self.matter.rejected.total()] if self.matter else []

    @property
    def size(self) -> int:
        return int(self.rows.sum()) + sum(self.apart)


def own_label(label: str, classes: Sequence[str]) -> str:
    """One of our names for a kind, in brackets where a class has it."""
    while label in map(str.casefold, classes):
        label = f"({label})"
    return label
