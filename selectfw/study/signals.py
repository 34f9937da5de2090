"""What a study's signals are made of, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from selectfw.data.spectrum import COUNTED, spectrum
from selectfw.evaluation import signals
from selectfw.plugin import Floats
from selectfw.selection.sample import name_order
from selectfw.study.plan import Plan


@dataclass(frozen=True)
class Gathered:
    name: str
    features: list[str]
    """The strongest first."""
    stands_for: str
    """The feature, or the categorical column, by which it is ranked."""


def gathered(plan: Plan, strengths: Floats) -> list[Gathered]:
    """Every feature's signal, in the order of what `stands_for` them. `strengths` follow the features' names."""
    order = name_order(plan.features)
    names = [plan.features[j] for j in order]
    strongest = [names[j] for j in np.argsort(-np.nan_to_num(strengths, nan=-np.inf).round(9), kind="stable")]
    places = {name: place for place, name in enumerate(strongest)}
    columns = {name: j for j, name in enumerate(plan.features)}
    X = plan.rows.prepared()

    found = [Gathered(name, sorted(levels, key=places.__getitem__), name) for name, levels in plan.rows.levels.items()]
    free = set(names).difference(*(each.features for each in found))
    axis = spectrum([name for name in plan.features if name in free])
    if axis and axis.quantity != COUNTED:
        bands = list(axis.places)
        after_gaps = set(accumulate(map(len, axis.unbroken)))
        for run in signals.ranges(X[:, [columns[name] for name in bands]], after_gaps):
            members = sorted((bands[j] for j in run), key=places.__getitem__)
            name = f"{bands[run[0]]}..{bands[run[-1]]}" if len(run) > 1 else members[0]
            found.append(Gathered(name, members, members[0]))
        free -= set(bands)
    # In a very wide table, the weakest features each stay alone.
    leading = set([name for name in strongest if name in free][: signals.MOST_GATHERED])
    rest = [name for name in names if name in leading]
    sets = [[rest[j] for j in each] for each in signals.alike(X[:, [columns[name] for name in rest]])]
    for members in (*sets, *([name] for name in free - leading)):
        members.sort(key=places.__getitem__)
        found.append(Gathered(members[0], members, members[0]))
    return [found[j] for j in name_order([each.stands_for for each in found])]


def best_members(plan: Plan, found: Sequence[Gathered]) -> dict[int, int]:
    """For each signal of several measurements, by its place: that of its strongest among the features' names."""
    places = {plan.features[j]: place for place, j in enumerate(name_order(plan.features))}
    several = ((at, each) for at, each in enumerate(found) if len(each.features) > 1)
    return {at: places[each.stands_for] for at, each in several if each.stands_for in each.features}
