"""Tells whether a path holds images, and for which extractor, where the user has not said."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from selectfw.data.reading.folders import files_under, list_spectra
from selectfw.data.reading.tables import read_parts
from selectfw.data.spelling import is_whole
from selectfw.errors import InputError
from selectfw.plugin import Extractor
from selectfw.registry import Registry
from selectfw.spec.data import Reading

_LEAST_SHARE = 0.25
"""Of the images. A camera may save a preview or two beside each of its own files."""


def extractor_for(path: Path, registry: Registry) -> str | None:
    """The one extractor that reads a folder's images, or a stack. None for a table, for spectra, and if several do."""
    name = only_reader([path], registry)
    if name is None or not path.exists():
        return None
    if path.is_dir():
        return None if list_spectra([path], registry, Reading()) else name
    return name if _is_stack(path, name, registry) and not _has_measurements(path, registry) else None


def only_reader(given: Sequence[Path], registry: Registry) -> str | None:
    """The one extractor that reads these files and folders, which are known to be images."""
    paths = [path for each in given for path in (files_under(each) if each.is_dir() else [each])]
    # Those that find objects in one way measure parts of what the first of them does.
    finders: dict[object, Extractor] = {}
    for extractor in registry.extractors.plugins():
        finders.setdefault((type(extractor).find, extractor.suffixes), extractor)
    images, alone = 0, Counter[str]()
    for path in paths:
        takers = [each.name for each in finders.values() if path.name.lower().endswith(each.suffixes)]
        images += bool(takers)
        if len(takers) == 1:
            alone.update(takers)
    likely = [name for name, count in alone.items() if count >= _LEAST_SHARE * images]
    return likely[0] if len(likely) == 1 else None


def _is_stack(path: Path, name: str, registry: Registry) -> bool:
    try:
        extractor = registry.extractors[name]
        return any(files.item is not None for files in extractor.gather([path.absolute()], extractor.defaults()))
    except InputError:
        return False


def _has_measurements(path: Path, registry: Registry) -> bool:
    """As a catalogue with stamps does, which stays a table. Labels and ids are none."""
    try:
        table = next(read_parts(path, registry, Reading()))
    except InputError:
        return False
    return not is_whole(table.values).all()
