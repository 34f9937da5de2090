"""Which images there are, and what the user's folders and tables say about each."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from selectfw.data.reading.folders import files_under
from selectfw.errors import InputError, listing
from selectfw.plugin import Files, Floats, Hints

MASK_ENDING = re.compile(r"[-_. ]masks?$")


@dataclass(frozen=True, eq=False)
class ImageFile:
    """One image, with all that decides what is found on it."""

    path: Path
    name: str
    """Its path as results show it: relative to the user's folder or table."""
    stem: str
    rows: tuple[int, ...]
    """Its rows in `Listing.table`: one for each position, or else one for all that it shows."""
    xy: Floats | None = None
    sky: Floats | None = None
    single: bool | None = None
    mask: Path | None = None
    stars: Hints | None = None
    fault: str = ""
    """A flag, where it is already known that the image cannot be measured."""
    beside: Mapping[str, Path] = field(default_factory=dict)
    item: int | None = None
    elsewhere: tuple[Path, ...] = ()

    @property
    def files(self) -> Files:
        """Without their columns, which may hold the label."""
        return Files(self.path, self.beside, self.item)

    def taken_as(self, files: Files) -> "ImageFile":
        """What the extractor made of this file."""
        suffix = "" if files.item is None else f"[{files.item}]"
        name, stem = self.name + suffix, self.stem + suffix
        taken = replace(self, path=files.path, beside=dict(files.beside), item=files.item, elsewhere=files.elsewhere)
        taken.check_grid([self.path.name], ())
        return replace(taken, name=name, stem=stem)

    def check_grid(self, named: Collection[str], suffixes: Sequence[str]) -> None:
        """Its positions came with these names of files."""
        stems = {stem_of(name, suffixes).casefold() for name in named}
        for other in self.elsewhere if self.xy is not None else ():
            if stem_of(other.name, suffixes).casefold() in stems:
                raise InputError(
                    f"Positions are given in the pixels of {other.name}, but its objects are measured in those of "
                    f"{self.path.name}, which lie elsewhere. Give data.images.ra and dec, or x and y on the latter."
                )

    @property
    def catalogued(self) -> bool:
        return self.xy is not None or self.sky is not None


@dataclass
class Listing:
    sources: list[ImageFile]
    table: pd.DataFrame
    """What the user said: the columns of their table, or else the names of folders."""
    label: str | None = None
    guesses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tabled: bool = False
    """Whether `table` is the user's own."""
    futile: str = ""
    """Why no row leads to an image, with the remedy."""


def stem_of(name: str, suffixes: Sequence[str]) -> str:
    """A file's name without its folders, or its suffix, which may have several parts."""
    base = PurePosixPath(name).name
    lengths = [len(suffix) for suffix in suffixes if base.lower().endswith(suffix)]
    return base[: -max(lengths)] if lengths else base


def add_masks(found: Listing, folder: Path, suffixes: tuple[str, ...]) -> None:
    """Match masks by their path under `folder` or, where that is unambiguous, by their name alone."""
    if not folder.is_dir():
        raise InputError(f"data.images.masks: {folder} is no folder.")
    by_path: dict[str, list[Path]] = {}
    by_stem: dict[str, list[Path]] = {}
    for path in files_under(folder):
        if path.name.lower().endswith(suffixes):
            stem = stem_of(path.name, suffixes).casefold()
            for key in {stem, MASK_ENDING.sub("", stem)}:
                by_path.setdefault((path.relative_to(folder).parent / key).as_posix().casefold(), []).append(path)
                by_stem.setdefault(key, []).append(path)
    namesakes = Counter(stem for stem, _ in {(source.stem.casefold(), source.path) for source in found.sources})
    spellings = Counter(name.casefold() for name in {source.name for source in found.sources})
    present = [(index, source) for index, source in enumerate(found.sources) if not source.fault]
    for index, source in present:
        stem = source.stem.casefold()
        masks = by_path.get((PurePosixPath(source.name).parent / stem).as_posix().casefold(), [])
        if not masks and namesakes[stem] == 1:
            masks = by_stem.get(stem, [])
        # Letter case is forgiven only where it tells no two images apart.
        if spellings[source.name.casefold()] > 1:
            masks = [mask for mask in masks if mask.name.startswith(source.stem)]
        if len(masks) > 1:
            raise InputError(f"{source.name} has several masks: {listing(masks)}. Keep one.")
        found.sources[index] = replace(source, mask=masks[0]) if masks else replace(source, fault="no mask")
    if present and not found.futile and not any(source.mask for source in found.sources):
        _, first = present[0]
        raise InputError(
            f"No mask in {folder} is named like an image. Name that of {first.name} "
            f"{first.stem} or {first.stem}_mask, with a suffix, and keep the same folders."
        )


def add_name_parts(found: Listing, pattern: str, strict: bool) -> None:
    """Add a column for each named part of `pattern`."""
    expression = re.compile(pattern)
    matches = [(source, expression.search(source.stem)) for source in found.sources]
    if strict and (odd := [source.name for source, match in matches if match is None]):
        raise InputError(
            f"data.images.pattern '{pattern}' does not match {listing(odd, 3)}. "
            "It is applied to each file's name, without folders and suffix."
        )
    for part in expression.groupindex:
        values = {row: match[part] for source, match in matches if match for row in source.rows}
        found.table[part] = pd.Series(values, dtype=object)
    if "label" in expression.groupindex:
        found.label = "label"
