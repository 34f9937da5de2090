"""Which files selectfw wrote, and whether they are still as it left them."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from selectfw.errors import InputError
from selectfw.installation import cache_folder

PRIVATE = ".selectfw"
"""Marks a results folder as ours, and holds what we know about it."""
LIST = "files.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listed_files(folder: Path) -> list[str]:
    """The files that the last run put into a results folder, relative to it."""
    listed = folder / PRIVATE / LIST
    try:
        names: list[str] = json.loads(listed.read_bytes()) if listed.exists() else []
    except ValueError:
        raise InputError(f"{listed} is damaged. Choose another folder with --out.") from None
    return [name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())]


def belongs_to_a_study(path: Path) -> bool:
    """Whether a run wrote this file into its results folder."""
    path = path.resolve()
    for folder in path.parents:
        if (folder / PRIVATE / LIST).is_file():
            # By identity, since some file systems take Ranking.csv for ranking.csv.
            files = (folder / name for name in listed_files(folder))
            return any(file.exists() and file.samefile(path) for file in files)
    # A copy of a results folder may have lost its hidden files.
    is_results_folder = path.with_name("results.json").is_file() and path.with_name("model.npz").is_file()
    return is_results_folder and remembered(path) is None


def _entry(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:40]
    return cache_folder() / "written" / name


def remember(path: Path) -> None:
    """Keep the checksum of a file that we wrote outside a results folder. The cache holds it, so as not to litter."""
    entry = _entry(path)
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes(checksum(path).encode())


def remembered(path: Path) -> str | None:
    """The checksum of what we last wrote at this path, if the cache has it."""
    try:
        return _entry(path).read_text(encoding="ascii", errors="replace") or None
    except OSError:
        return None


def was_edited(path: Path) -> bool:
    """Whether a file that we remember has changed."""
    written = remembered(path)
    return written is not None and written != checksum(path)
