"""The images among a user's files and folders, as the extractor puts those files together."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import pandas as pd

from selectfw.data.images.references import ROLES
from selectfw.data.images.sources import MASK_ENDING, ImageFile, Listing, stem_of
from selectfw.data.images.toolkit import Tool
from selectfw.data.reading.folders import class_folder, files_under, split_folder
from selectfw.errors import InputError, listing
from selectfw.plugin import Files


@dataclass
class _Survey:
    """The files in some folders."""

    names: dict[Path, str] = field(default_factory=dict)
    labels: dict[Path, str | None] = field(default_factory=dict)
    """Of those that the extractor may read."""
    others: list[Path] = field(default_factory=list)
    pooled: set[str] = field(default_factory=set)
    """Folders such as `train`."""


def list_images(paths: Sequence[Path], finder: Tool, masks: Path | None, references: Collection[Path]) -> Listing:
    """Images and folders of images. A folder inside a given one is a class, as is each of several given."""
    suffixes = finder.extractor.suffixes
    survey = _survey(paths, suffixes, masks)
    apart = {path.resolve() for path in references}
    gathered = list(finder.extractor.gather(list(survey.names), finder.params))
    used = {path for files in gathered for path in _paths(files)}
    if apart:
        gathered = [files for files in gathered if not apart & {path.resolve() for path in _own_paths(files)}]
    stray_masks = _masks_among([files.path for files in gathered], survey, suffixes)
    gathered = [files for files in gathered if files.path not in stray_masks]
    if not gathered:
        raise InputError(
            f"{listing(paths)} holds no image. The extractor reads names that end in {listing(suffixes, 30)}."
        )
    sources, labels = [], []
    for row, files in enumerate(gathered):
        listed = next(path for path in _paths(files) if path in survey.names)
        name = PurePosixPath(survey.names[listed]).with_name(files.path.name).as_posix()
        sources.append(ImageFile(files.path, name, stem_of(name, suffixes), (row,)).taken_as(files))
        labels.append(survey.labels[listed])
    found = Listing(sources, _columns_of(gathered))
    _add_labels(found, labels)
    found.guesses += dict.fromkeys(files.guess for files in gathered if files.guess)
    if survey.pooled:
        found.guesses.append(
            f"The folders {listing(sorted(survey.pooled))} are pooled, and those inside them are the classes. "
            "To hold one out, give it as data.test and the other as data.path."
        )
    if stray_masks:
        found.notes.append(
            f"Files that are named as the masks of others were left out: {listing(stray_masks.values(), 3)}. "
            "To use them, give a folder of their own as data.images.masks."
        )
    if others := [path for path in survey.others if path not in used and path.resolve() not in apart]:
        found.notes.append(_about_other_files(others))
    return found


def _masks_among(paths: Sequence[Path], survey: _Survey, suffixes: tuple[str, ...]) -> dict[Path, str]:
    """With their names: `x_mask` where there is an image `x`, and namesakes in a folder `masks` of a class."""
    stems = {path: stem_of(path.name, suffixes).casefold() for path in paths if path in survey.names}
    folders = {path: survey.names[path].casefold().split("/")[:-1] for path in stems}
    in_masks = {path for path, its in folders.items() if len(its) > 1 and {"mask", "masks"} & set(its)}
    of_images = {stem for path, stem in stems.items() if path not in in_masks}
    masks = {}
    for path, stem in stems.items():
        of = MASK_ENDING.sub("", stem)
        if of in of_images and (of != stem or path in in_masks):
            masks[path] = survey.names[path]
    return masks


def _columns_of(gathered: Sequence[Files]) -> pd.DataFrame:
    """A gap makes floats of whole numbers, so long ids that only some files have are kept as they are."""
    table = pd.DataFrame([files.columns for files in gathered], index=range(len(gathered)))
    for name in map(str, table.select_dtypes(float)):
        if table[name].abs().max() > 2**53:
            table[name] = pd.Series([files.columns.get(name) for files in gathered], dtype=object)
    return table


def gather_rows(found: Listing, finder: Tool, tables: Sequence[Path]) -> None:
    """Let each file that the `tables` name bring those that belong to it."""
    sources, homes = [], {table.absolute().parent for table in tables}
    for source in found.sources:
        present = not source.fault and source.path.is_file()
        gathered = _gathered_with(source.path, finder, homes) if present else []
        sources += [source.taken_as(files) for files in gathered] or [source]
        found.guesses += [
            guess for guess in {files.guess for files in gathered} if guess and guess not in found.guesses
        ]
    found.sources = sources


def _gathered_with(path: Path, finder: Tool, homes: Collection[Path]) -> list[Files]:
    """References may lie above an image, as far up as the folder of its table."""
    extractor = finder.extractor
    folders = [folder for folder in path.parents[1:] if any(map(folder.is_relative_to, homes))]
    if not (folders and extractor.references):
        return list(extractor.gather([path], finder.params))
    above = [file for folder in folders for file in sorted(folder.iterdir()) if file.is_file()]
    images = [file for file in above if file.name.lower().endswith(extractor.suffixes)]
    return [files for files in extractor.gather([path, *images], finder.params) if path in _own_paths(files)]


def _paths(files: Files) -> list[Path]:
    return [files.path, *files.beside.values()]


def _own_paths(files: Files) -> list[Path]:
    """Without the references that the extractor has found for it."""
    return [files.path, *(path for role, path in files.beside.items() if not role.startswith(ROLES))]


def _survey(paths: Sequence[Path], suffixes: tuple[str, ...], masks: Path | None) -> _Survey:
    homes = [path.absolute() if path.is_dir() else path.absolute().parent for path in paths]
    base, survey = Path(os.path.commonpath(homes)), _Survey()
    for given in (path.absolute() for path in paths):
        is_folder = given.is_dir()
        for path in files_under(given, masks) if is_folder else [given]:
            if is_folder and not path.name.lower().endswith(suffixes):
                survey.others.append(path)
                continue
            if path in survey.names:
                continue
            name = path.relative_to(base).as_posix()
            survey.names[path] = name
            survey.labels[path] = class_folder(path, given, name, several=len(paths) > 1) or None
            if split := split_folder(path, given):
                survey.pooled.add(split)
    return survey


def _add_labels(found: Listing, of_folders: list[str | None]) -> None:
    """Those that the files hold themselves come before the names of folders."""
    if "label" in found.table:
        found.label = "label"
    elif any(of_folders):
        found.table["label"] = pd.Series(of_folders, dtype=object)
        found.label = "label"
    if any(of_folders):
        found.table["folder"] = [str(PurePosixPath(source.name).parent) for source in found.sources]


def _about_other_files(others: Sequence[Path]) -> str:
    kinds = Counter(path.suffix.lower() or path.name for path in others)
    counts = listing(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return f"Files that the extractor does not read were left out: {counts}."
