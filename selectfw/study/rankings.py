"""A study's rankings of its features and of their blocks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from selectfw.evaluation import features
from selectfw.evaluation.columns import Columns
from selectfw.evaluation.contender import Contender
from selectfw.evaluation.stand_ins import stand_ins
from selectfw.records.basics import Variant
from selectfw.records.classes import PairOrigin
from selectfw.records.features import BlockRow, FeatureRow, RankingSummary, Signal
from selectfw.records.panels import Panel
from selectfw.selection.sample import name_order
from selectfw.study.plan import Plan
from selectfw.study.setup import is_fixed, kept_features
from selectfw.study.stages import Findings

_LEADING, _MOST_WITH_STAND_INS = 10, 60


def _fold_subsets(plan: Plan, found: Findings) -> list[Sequence[str]]:
    """Those that the best classifier chose in the outer folds. There are none where it had no choice."""
    if found.best_selected is None or is_fixed(plan):
        return []
    return [subset or plan.features for subset in found.best_selected.fold_features]


def _searches(contender: Contender) -> bool:
    return contender.id.variant is Variant.SELECTED and not contender.final.lender


def feature_ranking(plan: Plan, found: Findings, columns: Columns, panels: Sequence[Panel]) -> list[FeatureRow]:
    """`columns` are in the order of their names."""
    names = columns.names
    gains = features.gains_of(found.ranking, len(names), plan.training.classes)
    votes = [each.features for each in found.contenders if _searches(each) and not is_fixed(plan)]
    rows = features.feature_rows(names, gains, found.roles, found.best.features, _fold_subsets(plan, found), votes)
    leading = [row.name for row in rows[:_LEADING] if row.above_noise is not False]
    chosen = found.best_selected.features if found.best_selected else []
    signals = found.signal_names
    advised = [panel.features for panel in panels if panel.recommended or panel.asked]
    leading = list(dict.fromkeys(chain(leading, *advised, chosen)))[:_MOST_WITH_STAND_INS]
    # Where swaps were tried, they say more than correlations.
    untried = [subset for subset in advised if found.roles is None or set(subset) != set(chosen)]
    able = stand_ins(columns, plan.training.y, leading, found.roles, untried, signals)
    return [replace(row, stand_ins=able.get(row.name, []), signal=signals[row.name]) for row in rows]


def signal_ranking(plan: Plan, found: Findings, ranking: Sequence[FeatureRow]) -> list[Signal]:
    """Best first: by gain or, without that, by their best features' ranks."""
    names = [each.name for each in found.signals]
    gains = features.gains_of(found.signal_ranking, len(names), plan.training.classes)
    often = features.shares(features.in_signals(_fold_subsets(plan, found), found.signal_names), names)
    ranks = {row.name: row.rank for row in ranking}
    rows = [
        Signal(
            rank=min(ranks[name] for name in each.features),
            name=each.name,
            gain=gain,
            selection_frequency=share,
            features=each.features,
            needed=found.needed.get(each.name),
        )
        for each, gain, share in zip(found.signals, gains, often, strict=True)
    ]
    rows.sort(key=lambda row: (-round(row.gain.value, 9) if row.gain else 0, row.rank))
    return [replace(row, rank=place) for place, row in enumerate(rows, 1)]


def block_ranking(plan: Plan, found: Findings) -> list[BlockRow]:
    if found.block_ranking is None:
        return []
    inside = {column for columns in plan.ranked_blocks.values() for column in columns}
    blocks = plan.ranked_blocks | {name: [name] for name in plan.features if name not in inside}
    names = list(blocks)
    names = [names[j] for j in name_order(names)]
    owners = {column: name for name, columns in blocks.items() for column in columns}
    subsets = [list({owners[column] for column in subset}) for subset in _fold_subsets(plan, found)]
    often = features.shares(subsets, names)
    gains = features.gains_of(found.block_ranking, len(names), plan.training.classes)
    rows = [BlockRow(0, name, gains[j], often[j], len(blocks[name])) for j, name in enumerate(names)]
    return features.best_first(rows)


def ranking_summary(plan: Plan, found: Findings) -> RankingSummary:
    assert found.ranker
    ranking, of_blocks = found.ranking, found.block_ranking
    kept = set(kept_features(plan))
    stability, signal_stability = features.stabilities(_fold_subsets(plan, found), found.signal_names, kept)
    return RankingSummary(
        classifier=found.ranker.method.entry.name,
        params=found.ranker.method.entry.params,
        threshold=ranking.threshold if ranking else None,
        block_threshold=of_blocks.threshold if of_blocks else None,
        signal_threshold=found.signal_ranking.threshold if found.signal_ranking else None,
        subsets=ranking.subsets if ranking else 0,
        max_size=ranking.cap if ranking else None,
        rows=found.ranker.rows,
        stability=stability,
        signal_stability=signal_stability,
    )


def best_pair(plan: Plan, found: Findings, ranking: Sequence[FeatureRow]) -> tuple[list[str], PairOrigin]:
    """Two features to plot, or the only one. Features that were forced into a subset did not earn their place."""
    if not plan.selection.keep:
        for panel in found.panels:
            if panel.size == len(panel.model.features) == 2:
                return panel.model.features, "panel"
        own = found.best_selected
        if own and _searches(own) and own.method.ranks_features and own.final.path:
            # A subset that was taken whole lists its features by name.
            added = {step.feature for step in own.final.path.steps}
            if len(own.features) > 1 and added.issuperset(own.features[:2]):
                return own.features[:2], "search"
    first, *rest = ranking
    rest.sort(key=lambda row: row.signal == first.signal)
    return [row.name for row in (first, *rest[:1])], "ranking"
