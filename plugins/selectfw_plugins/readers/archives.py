"""Looks into formats that are zip archives."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path


def zip_members(path: Path, head: bytes) -> list[str]:
    """The names in a zip archive. Another file has none, and neither has a damaged archive."""
    if not head.startswith(b"PK\x03\x04"):
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        return []


def xml_blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A member in pieces that cut no tag."""
    rest = b""
    with archive.open(member) as file:
        while block := file.read(2**22):
            whole_tags, end, rest = (rest + block).rpartition(b">")
            yield whole_tags + end


def mentions(archive: zipfile.ZipFile, member: str, patterns: Sequence[re.Pattern[bytes]]) -> bool:
    """A search is quick if its pattern begins with fixed letters, and may spare a look at every tag."""
    return any(pattern.search(block) for block in xml_blocks(archive, member) for pattern in patterns)
