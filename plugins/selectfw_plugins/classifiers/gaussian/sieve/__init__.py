"""Rules out the additions that cannot win, from the rows that the subset finds hardest.

A sum of losses only grows, and most of it comes from those rows. So the sieve takes one row at a time, with a
candidate in each lane, and stops as soon as all of them are beaten. The few that remain are then scored as ever.
"""

import numpy as np

from selectfw.plugin import TOLERANCE, Blocks, Floats, Ints, Sample
from selectfw_plugins.classifiers.gaussian.blend import means
from selectfw_plugins.classifiers.gaussian.sieve.counting import Field, Rows, count_rows
from selectfw_plugins.classifiers.gaussian.sieve.subset import Subset, Table, describe
from selectfw_plugins.classifiers.gaussian.sums import Sums
from selectfw_plugins.classifiers.lanes import WIDTH
from selectfw_plugins.classifiers.marks import no_marks
from selectfw_plugins.classifiers.racing import CLEAR, is_concentrated

FEWEST_CANDIDATES = 100
WIDEST_BLOCK = 8
_HEAT = 1 / 12
"""The share of the rows that every candidate gets, and after which the most promising go first."""


class Sieve:
    def __init__(self, sample: Sample, blocks: Blocks, sums: Sums, recipe: Floats, downdates: Floats) -> None:
        self.y, self.sums = sample.y, sums
        # The fitted covariances, which decide what is singular, have one more degree of freedom than those here.
        freedom = len(sample.y) - len(sample.priors)
        self.table = Table(
            values=sample.X.T,
            starts=sample.starts,
            centres=means(sample),
            variances=np.where(sample.variances > 0, sample.variances, np.inf),
            log_priors=np.log(sample.priors),
            downdates=downdates,
            recipe=recipe,
            most_inflated=0.99 / TOLERANCE * (freedom - 1) / freedom,
        )
        places = blocks.starts[:-1, None] + np.arange(sums.widest)
        self.members = np.where(places < blocks.starts[1:, None], blocks.members.take(places, mode="clip"), -1)

    def remaining(self, base: Ints, candidates: Ints, costs: Floats) -> Ints | None:
        """The places of the candidates that may win beside the columns `base`. None if it is not worth trying."""
        subset, briers = self._described(base)
        order, n, m = np.argsort(-briers), len(briers), len(candidates)
        if not is_concentrated(briers[order]):
            return None

        facts, heat = subset.facts.T[order], max(4, round(_HEAT * n))
        first, rest = (Rows(order[part], self.y[order[part]], facts[part]) for part in (slice(heat), slice(heat, n)))
        field = Field(self.members[candidates], np.zeros(m), np.zeros(m), np.zeros(m, bool), np.zeros(m, bool))
        marks = no_marks()
        given = self.table, subset, (self.sums.cross, self.sums.slots, self.sums.inner), costs, field, marks
        count_rows(*given, first, np.arange(m), np.inf)
        count_rows(*given, rest, np.argsort(field.briers), CLEAR * n)
        beaten = (field.losses >= marks[:, :1]) & (field.briers >= marks[:, 1:])
        return np.flatnonzero(field.doubtful | ~(beaten[0] | beaten[1]))

    def _described(self, base: Ints) -> tuple[Subset, Floats]:
        """With each row's Brier loss."""
        recipe, n, K, s = self.table.recipe, len(self.y), len(self.table.centres), len(base)
        sums = self.sums.arrows(base, s, adding=False)
        matrices = recipe.dot(sums.reshape(len(sums), -1)).reshape(-1, s, s)
        facts, briers = np.zeros((s + 2 * K, n + WIDTH)), np.empty(n + WIDTH)
        subset = Subset(base, np.empty(matrices.shape), np.empty((len(recipe), s)), np.empty((K, K)), facts)
        describe(self.table, matrices, subset, briers)
        return subset, briers[:n]
