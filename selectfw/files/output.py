"""Writes a single table where a user asked for it, without losing what was there."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from selectfw.errors import InputError, listing
from selectfw.files import ownership

_REMEDY = "Choose another --out, or move the file away."


@contextmanager
def replacing(path: Path, ours: bytes, never: Iterable[Path] = (), optional: Sequence[str] = ()) -> Iterator[TextIO]:
    """A file that takes the place of `path` once it is complete.

    What it replaces must be empty, or an earlier table of the same kind as we left it: one whose header begins with
    the regular expression `ours`. It is never a file of a study, nor one of `never`.

    Where no checksum of the earlier table is remembered, each of its columns must be in the new table, in the part
    of its header that `ours` matches, or among the `optional` ones that we write for some inputs only.
    """
    never = list(never)
    with _drafting(path, ours, never) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        if path.exists() and ownership.remembered(path) is None:
            _check(path, ours, never)
            _check_columns(path, ours, optional, draft)


def drafting(path: Path, never: Iterable[Path] = ()) -> AbstractContextManager[Path]:
    """The same for a file that is no CSV. It replaces only what a remembered checksum shows to be ours."""
    return _drafting(path, None, list(never))


def remove_if_ours(path: Path, ours: bytes, never: Iterable[Path] = ()) -> None:
    """Remove a table that a remembered checksum shows to be as we left it."""
    with suppress(InputError):
        _check(path, ours, list(never))
        if path.exists() and ownership.remembered(path):
            path.unlink()


@contextmanager
def _drafting(path: Path, ours: bytes | None, never: Sequence[Path]) -> Iterator[Path]:
    _check(path, ours, never)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(b"")
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Choose another --out.") from None
    try:
        yield draft
        # The user may have saved the old table while the new one was being made.
        _check(path, ours, never)
        draft.replace(path)
        ownership.remember(path)
    finally:
        draft.unlink(missing_ok=True)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(1 << 20)


def _columns(header: bytes) -> Counter[str]:
    first_line = header.decode(errors="replace").splitlines()[:1]
    return Counter(next(csv.reader(first_line), []))


def _check(path: Path, ours: bytes | None, never: Sequence[Path]) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is no file. Give --out the name of a table, such as table.csv.")
    if ownership.belongs_to_a_study(path):
        raise InputError(f"{path} is part of a study's results. Choose another --out.")
    header = _header(path)
    is_foreign = header and not (re.match(ours, header) if ours else ownership.remembered(path))
    is_input = any(other.exists() and path.samefile(other) for other in never)
    if is_foreign or is_input:
        raise InputError(f"{path} holds other data, which would be lost. {_REMEDY}")
    if header and ownership.was_edited(path):
        raise InputError(f"{path} has been changed since selectfw wrote it, and the changes would be lost. {_REMEDY}")


def _check_columns(path: Path, ours: bytes, optional: Sequence[str], draft: Path) -> None:
    header = _header(path)
    match = re.match(ours, header)
    usual = _columns(match[0] if match else b"") | Counter(optional)
    lost = _columns(header) - (usual | _columns(_header(draft)))
    if lost:
        names = listing(f"'{name}'" for name in lost)
        raise InputError(f"{path} has columns that would be lost: {names}. {_REMEDY}")
