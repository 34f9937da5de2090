"""The signals and the panels of one data set, across its studies. The studies come best first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selectfw.campaign.entrant import Entrant
from selectfw.evaluation.bootstrap import headline
from selectfw.evaluation.contender import Losses
from selectfw.files.archive import digest
from selectfw.plugin import Ints
from selectfw.records.campaign import BestPanel, ConsensusSignal
from selectfw.records.features import Signal


def _share(verdicts: Sequence[bool | None]) -> float | None:
    known = [each for each in verdicts if each is not None]
    return sum(known) / len(known) if known else None


def consensus_signals(entrants: Sequence[Entrant]) -> list[ConsensusSignal]:
    """The best study's signals, by their mean rank in the studies that measured gains or, if none did, in all."""
    entrants = [each for each in entrants if each.signals[0].gain] or entrants
    owners = [{name: signal for signal in each.signals for name in signal.features} for each in entrants]
    rows = []
    for signal in entrants[0].signals:
        matches: list[Signal] = []
        for owner in owners:
            shared = [owner[name] for name in signal.features if name in owner]
            matches += sorted(shared, key=lambda each: each.rank)[:1]
        row = ConsensusSignal(
            rank=0,
            name=signal.name,
            features=signal.features,
            mean_rank=float(np.mean([each.rank for each in matches])),
            share_above_noise=_share([each.above_noise for each in matches]),
            share_needed=_share([each.needed for each in matches]),
            studies=len(matches),
        )
        rows.append(row)
    rows.sort(key=lambda row: round(row.mean_rank, 9))
    return [replace(row, rank=place) for place, row in enumerate(rows, 1)]


def _blocks(entrant: Entrant) -> object:
    selection = entrant.plan.spec.selection
    return selection.blocks, selection.intervals


def best_panels(
    entrants: Sequence[Entrant], groups: Ints | None, by_error: bool, beats_guessing: bool
) -> list[BestPanel]:
    """For each size, the best panel by error or by the studies' criterion. Those with outer folds go first."""

    def loss(rival: tuple[Entrant, int]) -> float:
        entrant, place = rival
        return round(
            float(entrant.panel_errors[place].mean(dtype=float)) if by_error else entrant.panels[place].criterion, 9
        )

    entrants = [each for each in entrants if each.plan.held and each.panels] or entrants
    # A size counts blocks, so it means the same only where those do.
    entrants = [each for each in entrants if _blocks(each) == _blocks(entrants[0])]
    by_size: dict[int, list[tuple[Entrant, int]]] = {}
    for entrant in entrants:
        for place, panel in enumerate(entrant.panels):
            by_size.setdefault(panel.size, []).append((entrant, place))
    best = []
    for size in sorted(by_size):
        rivals = sorted(by_size[size], key=loss)
        entrant, place = rivals[0]
        panel = entrant.panels[place]
        # Studies share many of their panels, which need to take part only once.
        distinct = {digest(each.panel_errors[at]): each.panel_errors[at].astype(float) for each, at in rivals}
        if entrant.plan.held and len(distinct) > 1:
            field = [Losses(wrong, wrong, wrong, size) for wrong in distinct.values()]
            corrected, _ = headline(field, None, groups, entrant.plan.spec.seed)
            # Its study's own error allows for other choices, so a further one can only raise it.
            panel = replace(panel, error=max(panel.error, corrected, key=lambda estimate: estimate.value))
        best.append(BestPanel(entrant.id.number, panel))
    enough = _enough(entrants) if beats_guessing else None
    # Where `max_features` is varied, no one size was asked for.
    asked = set.intersection(*({panel.size for panel in each.panels if panel.asked} for each in entrants))
    return [
        replace(each, panel=replace(each.panel, recommended=each.panel.size == enough, asked=each.panel.size in asked))
        for each in best
    ]


def _enough(entrants: Sequence[Entrant]) -> int | None:
    """The first size that sufficed against the best study's model. It does so all the more with its best panel."""
    model = digest(entrants[0].field[0])
    with_that_model = (each for each in entrants if digest(each.field[0]) == model)
    return next((panel.size for each in with_that_model for panel in each.panels if panel.recommended), None)
