"""Takes a table out of its compressed file."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from selectfw.data import limits
from selectfw.errors import InputError, listing

OPENERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
HEAD = 2**16
"""The bytes by which readers judge a file."""


def head_of(path: Path) -> bytes:
    """How a file begins, or what it holds if it is packed with gzip, bzip2 or xz."""
    with path.open("rb") as file:
        head = file.read(HEAD)
    for signature, opener in OPENERS.items():
        if re.match(signature, head):
            with opener(path) as stream:
                return bytes(stream.read(HEAD))
    return head


@contextmanager
def unpacked(path: Path, is_format: Callable[[Path], bool]) -> Iterator[Path]:
    """`path` itself, or a temporary file with what it holds. A zip archive that `is_format` stays whole."""
    limit = limits.max_unpacked(path.stat().st_size)
    with ExitStack() as stack:
        # Twice, for a spreadsheet inside an archive is an archive itself.
        for _ in range(2):
            if (packed := _opened(path, limit, stack, is_format)) is None:
                break
            name = Path(path.stem if path.suffix else "table").name
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / name
            with packed, path.open("wb") as plain:
                while block := packed.read(2**20):
                    plain.write(block)
                    _check(plain.tell(), limit)
        else:
            if _opened(path, limit, stack, is_format) is not None:
                raise InputError("it is packed three times over. Unpack it first.")
        yield path


def _opened(path: Path, limit: int, stack: ExitStack, is_format: Callable[[Path], bool]) -> IO[bytes] | None:
    with path.open("rb") as file:
        start = file.read(8)
    for signature, opener in OPENERS.items():
        if re.match(signature, start):
            stream: IO[bytes] = stack.enter_context(opener(path))
            return stream
    if not start.startswith(b"PK\x03\x04"):
        return None
    archive = stack.enter_context(zipfile.ZipFile(path))
    _check(sum(member.file_size for member in archive.infolist()), limit)
    if is_format(path):
        return None
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(names) != 1:
        raise InputError(f"it holds {len(names)} files ({listing(names, 4)}). Unpack it, and name the table.")
    return stack.enter_context(archive.open(names[0]))


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"it unpacks to more than {limit // 2**20:,} MB, the limit for a file of its size. "
            "If you trust it, unpack it yourself or save it as CSV."
        )
