"""Tells what a folder is for, where the user has not said."""

from collections import Counter
from pathlib import Path

from selectfw.data.reading.folders import files_under, list_spectra
from selectfw.plugin import Extractor
from selectfw.registry import Registry
from selectfw.spec.data import Reading

_LEAST_SHARE = 0.25
"""Of the images. A camera may save a preview or two beside each of its own files."""


def extractor_for(folder: Path, registry: Registry) -> str | None:
    """The extractor that alone reads the folder's kind of image. None for spectra, and where several would."""
    # Those that find objects in one way measure parts of what the first of them does.
    finders: dict[object, Extractor] = {}
    for extractor in registry.extractors.plugins():
        finders.setdefault((type(extractor).find, extractor.suffixes), extractor)
    images, alone = 0, Counter[str]()
    for path in files_under(folder):
        takers = [each.name for each in finders.values() if path.name.lower().endswith(each.suffixes)]
        images += bool(takers)
        if len(takers) == 1:
            alone.update(takers)
    likely = [name for name, count in alone.items() if count >= _LEAST_SHARE * images]
    return likely[0] if len(likely) == 1 and not list_spectra([folder], registry, Reading()) else None
