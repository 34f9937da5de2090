"""Keeps the feature cache within its bound.

Nothing here takes a lock. An entry is written and removed in one step, so the worst that another process can meet is
a missing entry, which it measures again.
"""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

MOST_BYTES = 2**30
"""Of all entries together, unless those of the last run alone are more. docs/images.md states it."""
_DISK_BLOCK = 4096
_DRAFT_SECONDS = 3600
"""An older draft is that of a process that was killed."""
_STAMP = "stamp.json"
# SELECTFW_CACHE may name a folder that has files of the user's too, so only such names are ever removed.
_FOLDER = re.compile(r"[0-9a-f]{24}")
_SHARD = re.compile(r"[0-9a-f]{2}")
_ENTRY = re.compile(r"[0-9a-f]{38}(\.[0-9a-f]{32})?")


class Stamp(BaseModel):
    """The code that last wrote to a folder of entries."""

    installation: str
    """The folder of its Python environment. Several may share one cache."""
    environment: str
    sources: dict[str, str]
    """A hash for each extractor."""

    def replaces(self, older: "Stamp") -> bool:
        """Whether that code has become this, by an upgrade or an edit."""
        edited = any(older.sources.get(name, source) != source for name, source in self.sources.items())
        return self.installation == older.installation and (edited or self.environment != older.environment)


def take_over(folder: Path, stamp: Stamp) -> None:
    """Stamp a folder of entries, and remove those beside it whose code is gone."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _STAMP).write_text(stamp.model_dump_json(), encoding="utf-8")
        for other in _named(folder.parent, _FOLDER):
            if _is_outdated(Path(other), stamp):
                shutil.rmtree(other, ignore_errors=True)


def _is_outdated(folder: Path, stamp: Stamp) -> bool:
    try:
        return stamp.replaces(Stamp.model_validate_json((folder / _STAMP).read_bytes()))
    except FileNotFoundError:
        # As 0.1.0 left them. But an empty one is about to be stamped.
        return bool(_named(folder, _SHARD))
    except (OSError, ValidationError):
        return False


@dataclass(frozen=True, order=True, slots=True)
class _File:
    used: float
    path: str
    size: int
    is_draft: bool


def trim(root: Path, in_use: Collection[Path]) -> None:
    """Remove the entries that have gone unused for longest, until the rest fit. Those `in_use` stay."""
    files = sorted(_files(root))
    excess = sum(file.size for file in files) - MOST_BYTES
    spared = set(map(str, in_use))
    abandoned_before = time.time() - _DRAFT_SECONDS
    for file in files:
        must_go = file.used < abandoned_before if file.is_draft else excess > 0 and file.path not in spared
        if must_go:
            excess -= file.size
            with suppress(OSError):
                Path(file.path).unlink()
                # This fails unless the folder is empty.
                Path(file.path).parent.rmdir()


def _files(root: Path) -> Iterator[_File]:
    shards = (shard for folder in _named(root, _FOLDER) for shard in _named(folder, _SHARD))
    for shard in shards:
        for file in _named(shard, _ENTRY):
            with suppress(OSError):
                about = file.stat()
                on_disk = about.st_size + -about.st_size % _DISK_BLOCK
                yield _File(about.st_mtime, file.path, on_disk, is_draft="." in file.name)


def _named(folder: os.PathLike[str], name: re.Pattern[str]) -> list[os.DirEntry[str]]:
    """What a folder holds under such a name, without links. Nothing, if it has just been removed."""
    try:
        with os.scandir(folder) as found:
            return [each for each in found if name.fullmatch(each.name) and not each.is_symlink()]
    except OSError:
        return []
