"""The folder of overlays beside the table of `extract` or `predict`."""

from collections.abc import Mapping
from pathlib import Path

from selectfw.data.images import Extraction, write_overlays
from selectfw.data.reading.folders import MARKER
from selectfw.errors import InputError
from selectfw.files import ownership


def overlays_beside(table: Path) -> Path:
    """The folder, unless it is the user's own or they have drawn on a picture in it."""
    folder = table.with_name(f"{table.stem}_overlays")
    remedy = "Choose another --out, or move it away."
    if not folder.exists():
        return folder
    if not folder.is_dir() or (any(folder.iterdir()) and not (folder / MARKER).exists()):
        raise InputError(f"The overlays would go to {folder}, which selectfw did not make. {remedy}")
    for picture in sorted(folder.glob("*.jpg")):
        if ownership.was_edited(picture):
            raise InputError(f"{picture} has been changed since selectfw wrote it. {remedy}")
    return folder


def draw_overlays(extraction: Extraction, folder: Path, classes: Mapping[str, str] | None = None) -> bool:
    """Whether there were any to draw."""
    before = {picture: picture.stat().st_mtime_ns for picture in folder.glob("*.jpg")}
    try:
        pictures = write_overlays(extraction, folder, classes)
    except BaseException:
        # What was drawn before an interruption must not pass for the user's edits.
        for picture, modified in before.items():
            if picture.stat().st_mtime_ns != modified:
                ownership.remember(picture)
        raise
    for picture in pictures:
        ownership.remember(picture)
    # Those of the table that is being replaced would pass for this one's.
    for picture in before.keys() - set(pictures):
        if ownership.remembered(picture) == ownership.checksum(picture):
            picture.unlink()
    return bool(pictures)
