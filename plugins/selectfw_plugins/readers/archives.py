"""Looks into formats that are zip archives."""

import zipfile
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
