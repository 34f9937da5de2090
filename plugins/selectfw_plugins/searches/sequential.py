"""Searches that add or remove one feature at a time."""

from selectfw.plugin import Extent, Params, Search, Walk, Workload


class Forward(Search):
    """Adds the best feature, again and again."""

    name = "forward"
    title = "forward selection"
    best_first = True

    def run(self, walk: Walk, params: Params) -> str:
        walk.start_with_kept()
        while len(walk.subset) < walk.limit:
            addition = walk.additions().best()
            if addition is None:
                return "no other feature can be added"
            walk.take(addition)
            self.after_addition(walk)
            if reason := walk.impatience():
                return reason
        return "every feature is in" if walk.limit == len(walk.blocks) else "max_features was reached"

    def after_addition(self, walk: Walk) -> None:
        """A forward search never looks back."""


class Stepwise(Forward):
    """Floating search: forward, with every removal that sets a record (Pudil, Novovičová and Kittler 1994)."""

    name = "stepwise"
    title = "floating stepwise selection"

    def after_addition(self, walk: Walk) -> None:
        while len(walk.subset) > 2 and (removal := walk.removals().best()):
            rivals = [visit for visit in walk.visits if len(visit.subset) == len(removal.subset)]
            if not all(removal.merit.beats(rival.merit) for rival in rivals):
                return
            walk.take(removal)
            # A record at a smaller size is progress, even if it is no record overall.
            walk.renew_patience()

    def workload(self, extent: Extent, params: Params) -> Workload:
        forward = super().workload(extent, params)
        return Workload(2 * forward.subsets, forward.size)


class Backward(Search):
    """Starts with all features, and removes the least useful one, again and again."""

    name = "backward"
    title = "backward elimination"

    def run(self, walk: Walk, params: Params) -> str:
        walk.start_with_all()
        while removal := walk.removals().best():
            walk.take(removal)
            if reason := walk.impatience():
                return reason
        return "no other feature can be removed"

    def workload(self, extent: Extent, params: Params) -> Workload:
        blocks = extent.blocks
        steps = blocks - 1
        if extent.patience is not None:
            # Patience counts only within the limit.
            steps = min(steps, max(blocks - extent.limit + 10, blocks // 2))
        return Workload(subsets=steps * (blocks - steps // 2), size=blocks - steps // 3)
