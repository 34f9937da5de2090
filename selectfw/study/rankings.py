"""The parts of `results.json` that are about the features."""

from typing import Any

from selectfw.evaluation import features
from selectfw.plugin import Floats
from selectfw.selection.sample import name_order
from selectfw.study.plan import Plan
from selectfw.study.stages import Findings


def about_features(plan: Plan, found: Findings, X: Floats, names: list[str]) -> dict[str, Any]:
    """`X` and `names` are in the order of the names."""
    best, classes = found.contenders[0], plan.training.classes
    searched = [each for each in found.contenders if each.variant == "selected" and not each.method.fast_searcher]
    selected = found.selected(best.label) or best
    subsets = [each or names for each in selected.fold_features]
    votes = [each.features for each in searched]
    chosen = set(best.features)
    columns = zip(
        names,
        features.gain_columns(found.ranking, len(names), classes),
        features.shares(subsets, names),
        features.shares(votes, names),
        features.role_columns(found.roles, len(names)),
        strict=True,
    )
    rows = features.best_first([
        {"feature": name, **gain, "selection_frequency": often, "selected": name in chosen, "agreement": agreed, **role}
        for name, gain, often, agreed, role in columns
    ])  # fmt: skip
    leading = [row["feature"] for row in rows[:10] if row["above_noise"] is not False]
    leading = list(dict.fromkeys(leading + (selected.features if selected.variant == "selected" else [])))[:60]
    stand_ins = features.stand_ins(X, names, leading, found.roles)
    assert found.ranker
    about = {
        "classifier": found.ranker.entry.name,
        "params": found.ranker.entry.params,
        "threshold": found.ranking and found.ranking.threshold,
        "block_threshold": found.block_ranking and found.block_ranking.threshold,
        "subsets": found.ranking.subsets if found.ranking else 0,
        "max_size": found.ranking and found.ranking.cap,
        "stability": features.stability(subsets, names) if selected.variant == "selected" else None,
    }
    return {
        "ranking": [row | {"stand_ins": stand_ins.get(row["feature"], [])} for row in rows],
        "block_ranking": _block_ranking(plan, found, subsets),
        "importance": about,
    }


def _block_ranking(plan: Plan, found: Findings, subsets: list[list[str]]) -> list[dict[str, Any]]:
    if found.block_ranking is None:
        return []
    inside = {column for columns in plan.ranked_blocks.values() for column in columns}
    blocks = plan.ranked_blocks | {name: [name] for name in plan.features if name not in inside}
    names = [list(blocks)[j] for j in name_order(list(blocks))]
    owners = {column: name for name, columns in blocks.items() for column in columns}
    often = features.shares([list({owners[column] for column in subset}) for subset in subsets], names)
    gains = features.gain_columns(found.block_ranking, len(names), plan.training.classes)
    return features.best_first([
        {"block": name, "features": len(blocks[name])} | gain | {"selection_frequency": share}
        for name, gain, share in zip(names, gains, often, strict=True)
    ])  # fmt: skip


def best_pair(found: Findings, ranking: list[dict[str, Any]]) -> list[str]:
    """The first two features of the best classifier's search, else the top two that do not stand in for each other."""
    selected = found.selected(found.contenders[0].label)
    forward = selected and selected.method.ranks_features
    leading = [row["feature"] for row in ranking[:30]]
    top = sorted(leading, key=lambda name: name in ranking[0]["stand_ins"])
    return list(dict.fromkeys([*(selected.features if selected and forward else ()), *top]))[:2]
