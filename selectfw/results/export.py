"""Writes the table of `predict` or `extract`, in the format that its name asks for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from selectfw.errors import InputError, listing
from selectfw.files.csv import write_csv
from selectfw.files.output import drafting, replacing
from selectfw.plugin import Writer
from selectfw.registry import Registry

Write = Callable[[Iterable[pd.DataFrame]], None]
_CSV = ("", ".csv", ".txt")


@contextmanager
def exporting(
    path: Path, registry: Registry, header: bytes, never: Iterable[Path], optional: Sequence[str] = ()
) -> Iterator[Write]:
    """What writes the parts of the table. The path is checked at once, as `files.output.replacing` describes."""
    if path.suffix.lower() in _CSV:
        with replacing(path, header, never, optional) as file:

            def as_csv(parts: Iterable[pd.DataFrame]) -> None:
                for place, part in enumerate(parts):
                    write_csv(part, file, header=not place)

            yield as_csv
        return
    writer = _writer(path, registry)
    with drafting(path, never) as draft:
        yield lambda parts: writer.write(_Plain(parts), draft)


def _writer(path: Path, registry: Registry) -> Writer:
    writers = registry.writers.plugins()
    for writer in writers:
        if path.name.lower().endswith(writer.suffixes):
            return registry.writers[writer.name]
    known = listing([".csv", *(writer.suffixes[0] for writer in writers)], 20)
    raise InputError(f"{path}: no table can be written under that name. Give --out one that ends in {known}.")


class _Plain:
    """The parts with only the types that writers are promised."""

    def __init__(self, parts: Iterable[pd.DataFrame]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for part in self._parts:
            texts = [name for name, kind in part.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
            yield part.assign(**{str(name): part[name].fillna("").astype(str).astype(object) for name in texts})
