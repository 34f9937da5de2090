"""What a search is asked: which blocks, for which classifier, by which criterion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from selectfw.data.spectrum import spectrum
from selectfw.plugin import Blocks, Classifier, Ints, Params, Sample, Search
from selectfw.plugin.patterns import IN_SELECTION, ColumnNames
from selectfw.selection.criterion import Criterion
from selectfw.selection.sample import name_order
from selectfw.spec.base import SpecFault
from selectfw.spec.source import Keys
from selectfw.spec.study import Selection


@dataclass(frozen=True, eq=False)
class Candidates:
    """The blocks of a sample, sorted by name."""

    blocks: Blocks
    names: Sequence[str]

    @classmethod
    def of(cls, sample: Sample, named: Mapping[str, Sequence[str]]) -> "Candidates":
        """The named blocks, and every other column alone."""
        if not named:
            return cls(Blocks.singles(len(sample.names)), sample.names)
        places = {name: j for j, name in enumerate(sample.names)}
        sets = {name: sorted(places.pop(column) for column in columns) for name, columns in named.items()}
        sets |= {name: [j] for name, j in places.items()}
        names = list(sets)
        names = [names[j] for j in name_order(names)]
        return cls(Blocks.of(sets[name] for name in names), names)

    def owners(self) -> Ints:
        """(p,) the block of each column."""
        return np.repeat(np.arange(len(self.blocks)), self.blocks.sizes)[np.argsort(self.blocks.members)]


@dataclass(frozen=True, eq=False)
class Problem:
    classifier: Classifier
    params: Params
    sample: Sample
    candidates: Candidates
    criterion: Criterion
    selection: Selection
    """With `keep` as `kept_blocks` gives it."""
    search: Search | None
    """The one that `selection` names. None takes all features."""


def _required(pattern: str, names: ColumnNames, keys: Keys) -> list[str]:
    found = names.matches(pattern, IN_SELECTION)
    if not found:
        raise SpecFault(keys, names.why_unmatched(pattern))
    return found


def _intervals(stretches: list[list[str]], count: int) -> list[list[str]]:
    """So many runs of bands, as even as they can be. None crosses a gap, unless there are too few for that."""
    if count < len(stretches):
        stretches = [[band for stretch in stretches for band in stretch]]
    sizes, parts = np.array([len(each) for each in stretches]), np.ones(len(stretches), dtype=np.int64)
    for _ in range(min(count, sizes.sum()) - len(stretches)):
        parts[(sizes / parts).argmax()] += 1
    cuts = (np.array_split(np.array(each, dtype=object), its) for each, its in zip(stretches, parts, strict=True))
    return [run.tolist() for cut in cuts for run in cut]


def named_blocks(
    selection: Selection,
    features: Sequence[str],
    families: Mapping[str, Sequence[str]],
    inherent: Mapping[str, Sequence[str]],
) -> dict[str, list[str]]:
    """The blocks that a spec asks for, and those `inherent` in the data that they leave alone."""
    keys = ("selection", "blocks")
    if selection.intervals:
        axis = spectrum(features)
        levels = {column for columns in inherent.values() for column in columns}
        stretches = axis.unbroken if axis else [[name for name in features if name not in levels]]
        runs = _intervals(stretches, selection.intervals) if stretches[0] else []
        blocks = {f"{run[0]}..{run[-1]}": run for run in runs}
    elif isinstance(selection.blocks, str):
        if not families:
            raise SpecFault(keys, "only extracted features have families. Name the blocks, as in {size: [a, b]}.")
        blocks = {name: list(columns) for name, columns in families.items()}
    else:
        blocks = {}
        names = ColumnNames(features)
        for name, patterns in selection.blocks.items():
            found = (inherent.get(each) or _required(each, names, (*keys, name)) for each in patterns)
            if members := list(dict.fromkeys(column for columns in found for column in columns)):
                blocks[name] = members
    owners: dict[str, str] = {}
    for name, columns in blocks.items():
        for column in columns:
            if owners.setdefault(column, name) != name:
                raise SpecFault((*keys, name), f"'{column}' is in the block '{owners[column]}' too. Keep it in one.")
    free = set(features) - owners.keys()
    if clash := sorted(free & blocks.keys()):
        raise SpecFault((*keys, clash[0]), "a feature outside this block has the same name. Rename the block.")
    return {name: list(columns) for name, columns in inherent.items() if free.issuperset(columns)} | blocks


def count_candidates(features: Sequence[str], blocks: Mapping[str, Sequence[str]]) -> int:
    """A block counts as one."""
    return len(features) - sum(len(columns) - 1 for columns in blocks.values())


def kept_blocks(selection: Selection, features: Sequence[str], blocks: Mapping[str, Sequence[str]]) -> Selection:
    """The selection with `keep` as exact names of candidates."""
    keys = ("selection", "keep")
    owners = {column: name for name, columns in blocks.items() for column in columns}
    names = ColumnNames([*features, *blocks])
    found = (name for each in selection.keep for name in _required(each, names, keys))
    keep = list(dict.fromkeys(name if name in blocks else owners.get(name, name) for name in found))
    if selection.max_features and len(keep) > selection.max_features:
        raise SpecFault(keys, f"{len(keep)} features exceed max_features: {selection.max_features}. Raise that.")
    return selection.model_copy(update={"keep": keep})
