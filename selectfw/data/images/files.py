"""The files that come from images, in a results folder or beside a table."""

from collections.abc import Iterable
from pathlib import Path

from selectfw.data.images.drawing import write_overlays
from selectfw.data.images.extraction import Extraction
from selectfw.files.csv import write_csv
from selectfw.files.output import remove_if_ours, replacing

_REJECTS = b"image,reason,"


def write_files(extraction: Extraction, folder: Path) -> list[Path]:
    """Write features.csv, and where there are any, rejects.csv and overlays/. Returns what was written."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {"features.csv": extraction.table, "rejects.csv": extraction.rejects}
    written = []
    for name, table in tables.items():
        if len(table):
            write_csv(table, folder / name)
            written.append(folder / name)
    return written + write_overlays(extraction, folder / "overlays")


def write_rejects(extraction: Extraction, table: Path, never: Iterable[Path]) -> Path | None:
    """Write the rejects, if there are any, beside a table that the user asked for."""
    path = table.with_name(f"{table.stem}_rejects.csv")
    if extraction.rejects.empty:
        # Those of an earlier call would pass for this one's.
        remove_if_ours(path, _REJECTS, never)
        return None
    with replacing(path, _REJECTS, never) as file:
        write_csv(extraction.rejects, file)
    return path
