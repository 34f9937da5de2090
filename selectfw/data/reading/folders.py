"""Finds the spectra among a user's files and folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from selectfw.data.reading.files import claims
from selectfw.data.reading.unpack import head_of
from selectfw.errors import InputError, listing
from selectfw.plugin import Claim, SpectrumReader
from selectfw.registry import Registry
from selectfw.spec.data import Reading

_SPLIT = re.compile(r"(train|training|test|testing|val|valid|validation)([-_ ]?(set|data|dataset|images))?")
_MANY_FILES = 6
"""Fewer files that are named one by one are rather tables to stack."""
MARKER = ".selectfw-overlays"
"""An empty file that keeps a folder of overlays from being read as a class."""
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "@__thumb", "#recycle", "@recycle", "$recycle.bin"}
"""What Windows, macOS and network drives leave in a folder: thumbnails, and files that were deleted."""


def files_under(folder: Path, skip: Path | None = None) -> list[Path]:
    """All files, through links too, in an order that does not depend on the file system."""
    found = []
    seen = {skip.resolve()} if skip else set()
    for root, folders, names in os.walk(folder, followlinks=True):
        here = Path(root)
        # Our own output may lie among the classes.
        if here.resolve() in seen or (here != folder and {MARKER, "results.json"} & set(names)):
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(filter(_wanted, folders))
        found += [here / name for name in sorted(filter(_wanted, names))]
    return found


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in CLUTTER


@dataclass(frozen=True)
class SpectrumFile:
    path: Path
    name: str
    """Its path as results show it: relative to the user's folder."""
    reader: str
    sample: str
    """What its name shares with those of its replicates."""
    label: str = ""
    """The folder that stands for its class, if any."""

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]


@dataclass(frozen=True)
class SpectrumFiles:
    """At least one."""

    title: str
    files: Sequence[SpectrumFile]
    others: Sequence[Path]
    """The files beside them that hold no spectra."""

    def without(self, other: Path) -> "SpectrumFiles":
        files = [file for file in self.files if file.path.resolve() != other.resolve()] or self.files
        return replace(self, files=files, others=[path for path in self.others if path.resolve() != other.resolve()])


def list_spectra(paths: Sequence[Path], registry: Registry, reading: Reading) -> SpectrumFiles | None:
    """The spectra in these files and folders, or None if they are something else.

    A folder inside a given one is a class, as is each of several given ones.
    """
    readers = [reader for reader in registry.readers.plugins() if isinstance(reader, SpectrumReader)]
    if reading.format:
        readers = [reader for reader in readers if reader is registry.readers.entry(reading.format).plugin]
    given = [path.absolute() for path in paths]
    # Each file, with the user's own path that leads to it.
    homes = {path: home for home in given for path in (files_under(home) if home.is_dir() else [home])}
    are_many = len(given) >= _MANY_FILES or any(path.is_dir() for path in given)
    chosen = _claimed(list(homes), readers, registry, are_many, is_named=bool(reading.format))
    if reading.format and readers:
        chosen |= {path: readers[0] for path in given if path.is_file()}
    if not chosen:
        return None
    if strays := [path for path in given if not path.is_dir() and path not in chosen]:
        raise InputError(f"{strays[0]} is no file of spectra, as the other paths are. Leave it out.")
    base = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in given]))
    files = []
    for path, reader in chosen.items():
        name = path.relative_to(base).as_posix()
        label = class_folder(path, homes[path], name, several=len(given) > 1)
        files.append(SpectrumFile(path, name, reader.name, reader.sample(path.name), label))
    title = listing((path.resolve().name for path in given), 3)
    return SpectrumFiles(title, files, [path for path in homes if path not in chosen])


def _claimed(
    paths: Sequence[Path], readers: Sequence[SpectrumReader], registry: Registry, are_many: bool, is_named: bool
) -> dict[Path, SpectrumReader]:
    """The reader of each file of spectra. One that is sure of some gets those that may be damaged ones, too.

    Files that may also be tables count if their format `is_named`, or if they `are_many` and lie among few others.
    """
    best: dict[Path, tuple[SpectrumReader, Claim]] = {}
    for path in paths if readers else ():
        head = _head(path)
        reader, claim = max(((each, each.claim(path, head)) for each in readers), key=lambda pair: pair[1])
        if claim > Claim.NO:
            best[path] = reader, claim
    present = {reader.name for reader, claim in best.values() if claim is Claim.SURE}
    if best and not present and (is_named or (are_many and _prevail(len(best), paths, registry))):
        present = {Counter(reader.name for reader, _ in best.values()).most_common(1)[0][0]}
    if not present:
        # A stranger's format may have no signature to be sure of.
        present = {reader.name for path, (reader, _) in best.items() if _has_one_claimant(path, registry)}
    return {path: reader for path, (reader, _) in best.items() if reader.name in present}


def _prevail(count: int, paths: Sequence[Path], registry: Registry) -> bool:
    """Each export may lie beside the instrument's own file. Beside images, such files are rather their profiles."""
    suffixes = tuple(suffix for each in registry.extractors.plugins() for suffix in each.suffixes)
    images = sum(path.name.lower().endswith(suffixes) for path in paths)
    return count > len(paths) / 3 and images < count / 4


def spectrum_formats(path: Path, registry: Registry) -> list[str]:
    """The readers of spectra that may read a file."""
    head = _head(path)
    readers = (reader for reader in registry.readers.plugins() if isinstance(reader, SpectrumReader))
    return [reader.name for reader in readers if head and reader.claim(path, head) > Claim.NO]


def _head(path: Path) -> bytes:
    """Empty for what cannot be read, which is then judged by its name."""
    try:
        return head_of(path) if path.is_file() else b""
    except Exception:
        return b""


def _has_one_claimant(path: Path, registry: Registry) -> bool:
    return bool(_head(path)) and sum(claim > Claim.NO for claim in claims(path, registry).values()) == 1


def split_folder(path: Path, home: Path) -> str:
    """A folder such as `train`, between the user's own path and the folder of a file's class; or ""."""
    folders = path.relative_to(home).parts[:-1]
    return folders[0] if len(folders) > 1 and _SPLIT.fullmatch(folders[0].lower()) else ""


def class_folder(path: Path, home: Path, name: str, several: bool) -> str:
    """That of the file which results call `name`, or "". `home` is the user's own path, perhaps one of `several`."""
    folders = path.relative_to(home / split_folder(path, home)).parts[:-1]
    if folders:
        return folders[0]
    return PurePosixPath(name).parent.name if several else ""
