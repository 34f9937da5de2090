"""Which study a results folder belongs to, so that one study's results do not replace another's of the same name."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from selectfw.errors import InputError
from selectfw.files.ownership import PRIVATE
from selectfw.registry import Registry
from selectfw.spec.campaign import Study, studies
from selectfw.spec.source import read

_FILE = "origin.json"
_RESOLVED_SPEC = "spec.yaml"


@dataclass(frozen=True)
class Subject:
    """The data and the classes of one study."""

    files: tuple[str, ...]
    example: str | None
    sheet: str | None
    extractors: tuple[str, ...]
    label_as_given: str | None
    label: str | None
    """The name of the column. None in a folder that did not record it."""

    def same_as(self, other: "Subject") -> bool:
        if (self.files, self.example, self.sheet) != (other.files, other.example, other.sheet):
            return False
        if self.extractors != other.extractors:
            return False
        if self.label_as_given == other.label_as_given:
            return True
        return (self.label or self.label_as_given) == (other.label or other.label_as_given)


@dataclass(frozen=True)
class Origin:
    """What a run was given. Paths are absolute, with links followed."""

    spec: str | None
    """None for `rank`, and for a spec that is no file."""
    data_dir: str | None
    is_campaign: bool
    subjects: tuple[Subject, ...]

    def same_data_as(self, other: "Origin") -> bool:
        ours_in_theirs = all(any(map(subject.same_as, other.subjects)) for subject in self.subjects)
        theirs_in_ours = all(any(map(subject.same_as, self.subjects)) for subject in other.subjects)
        return ours_in_theirs and theirs_in_ours

    def repeats(self, earlier: "Origin") -> bool:
        """Whether this is the earlier run's command again, perhaps with an edited spec or refined options."""
        if self.spec != earlier.spec:
            return False
        if self.spec is None:
            return self.is_campaign == earlier.is_campaign and self.same_data_as(earlier)
        return self.data_dir == earlier.data_dir or self.same_data_as(earlier)

    def follows(self, earlier: "Origin") -> bool:
        """Whether this is a spec for the data that `rank` took a first look at."""
        return self.spec is not None and earlier.spec is None and self.same_data_as(earlier)

    @property
    def is_in_place(self) -> bool:
        """Whether its spec, or else its data, is still where it was."""
        paths = [self.spec] if self.spec else [path for subject in self.subjects for path in subject.files]
        return any(map(os.path.exists, paths))

    def moved(self, old: Path, new: Path) -> "Origin":
        """As it would be had its files moved along with a folder that went from `old` to `new`."""

        def move(path: str) -> str:
            try:
                return os.path.normpath(new / os.path.relpath(path, old))
            except ValueError:  # It is on another drive.
                return path

        subjects = tuple(replace(each, files=tuple(sorted(map(move, each.files)))) for each in self.subjects)
        spec = self.spec and move(self.spec)
        return Origin(spec, self.data_dir and move(self.data_dir), self.is_campaign, subjects)


def _subject(study: Study, label: str | None) -> Subject:
    data = study.spec.data
    paths = [*(data.path or ()), data.labels and data.labels.path, data.images.catalogue]
    files = sorted(os.path.realpath(path) for path in paths if path)
    extractors = sorted(use.name for use in study.spec.extractors)
    return Subject(tuple(files), data.example, data.sheet, tuple(extractors), data.label, label)


def origin_of(found: Sequence[Study], labels: Sequence[str | None], data_dir: Path | None = None) -> Origin:
    """`labels` has the name of each study's column of classes."""
    path = found[0].source.path
    spec = os.path.realpath(path) if path and path.is_file() else None
    subjects = dict.fromkeys(_subject(study, label) for study, label in zip(found, labels, strict=True))
    return Origin(spec, os.path.realpath(data_dir) if data_dir else None, bool(found[0].varied), tuple(subjects))


def _stored(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / PRIVATE / _FILE).read_bytes()))
    return {}


def _origins(folder: Path, registry: Registry) -> list[Origin]:
    """A folder's origin as it was, and as it is if the whole project has moved. Empty if there is no telling."""
    with suppress(ValueError, KeyError):
        stored = _stored(folder)
        origin, home = TypeAdapter(Origin).validate_python(stored["origin"]), Path(stored["folder"])
        has_moved_alone = origin.is_in_place and not home.exists()
        return [origin] if has_moved_alone else [origin, origin.moved(home, folder.resolve())]
    with suppress(InputError):
        found = studies(read(folder / _RESOLVED_SPEC), registry)
        return [replace(origin_of(found, [None] * len(found)), spec=None)]
    return []


def _reruns(origin: Origin, folder: Path, registry: Registry) -> bool:
    """Whether the run is of the folder's own copy of its spec, on the same data."""
    is_own_spec = origin.spec == os.path.realpath(folder / _RESOLVED_SPEC)
    return is_own_spec and any(map(origin.same_data_as, _origins(folder, registry)))


def record_origin(origin: Origin, folder: Path, registry: Registry, chosen: bool = True) -> None:
    """`chosen` is whether `folder_for` named the folder, and not the user."""
    # The command that made the folder must still find it after a rerun.
    if _reruns(origin, folder, registry):
        return
    draft = folder / PRIVATE / "origin.draft"
    name = folder.name if chosen else _stored(folder).get("chosen")
    stored = {"folder": str(folder.resolve()), "chosen": name, "origin": asdict(origin)}
    draft.write_text(json.dumps(stored), encoding="utf-8")
    draft.replace(folder / PRIVATE / _FILE)


def _is_taken(folder: Path) -> bool:
    return (folder / PRIVATE / _FILE).exists() or (folder / "results.json").exists()


def _numbered(first: Path) -> Iterator[Path]:
    yield first
    for number in count(2):
        yield first.with_name(f"{first.name}-{number}")


def folder_for(origin: Origin, first: Path, registry: Registry) -> Path:
    """Of `first`, `first-2`, `first-3` and so on, the study's own folder, or else the first that holds no study."""
    later = [folder for folder in first.parent.glob("*-*") if _is_numbered(folder, first)]
    existing = {folder: _origins(folder, registry) for folder in [first, *sorted(later)] if (folder / PRIVATE).is_dir()}
    for folder, origins in existing.items():
        if _reruns(origin, folder, registry) or any(map(origin.repeats, origins)):
            return folder
    for folder, origins in existing.items():
        if any(map(origin.follows, origins)):
            return folder
    return next(folder for folder in _numbered(first) if not _is_taken(folder))


def _is_numbered(folder: Path, first: Path) -> bool:
    """By selectfw. A user's own `NAME-2026` is one that they mean to keep."""
    return folder.name.rpartition("-")[0] == first.name and _stored(folder).get("chosen") == folder.name
