"""Finds the files that lie beside an image and belong to it: masks, weights, labels and other bands."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from selectfw_plugins.extractors.stargalaxy.names import (
    FITS,
    IMAGE_WORDS,
    Role,
    known_band,
    named_like_array,
    named_like_fits,
    role_in,
    words_of,
)

Words = tuple[str, ...]
LABEL_WORDS = ("labels", "label", "classes", "class", "targets", "target", "y")


class Folder:
    """Its files, by the words of their names."""

    def __init__(self, path: Path) -> None:
        self.files: dict[Words, list[Path]] = {}
        self.planes: dict[Words, dict[Role, Path]] = {}
        """By the words that they share with their image."""
        for file in sorted(path.iterdir()):
            words = words_of(file.name)
            self.files.setdefault(words, []).append(file)
            if (named_like_fits(file) or named_like_array(file)) and (found := role_in(words)):
                role, other_words = found
                self.planes.setdefault(other_words, {}).setdefault(role, file)

    def named(self, words: Words, suffixes: tuple[str, ...]) -> Path | None:
        return next((file for file in self.files.get(words, ()) if file.name.lower().endswith(suffixes)), None)


def folder_of(path: Path) -> Folder:
    """A table of paths asks once for each row, so the answer is kept for as long as the folder stays as it is."""
    return _folder(path.parent, path.parent.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _folder(path: Path, changed: int) -> Folder:
    return Folder(path)


def planes_beside(path: Path) -> dict[Role, Path]:
    """Such as `a.weight.fits` for `a.fits`, or `a_oow_z.fits` for `a_ooi_z.fits`."""
    words, planes = words_of(path.name), folder_of(path).planes
    keys = [words, *((*words[:at], *words[at + 1 :]) for at, word in enumerate(words) if word in IMAGE_WORDS)]
    of_its_kind = named_like_fits if named_like_fits(path) else named_like_array
    found = {role: file for key in keys for role, file in planes.get(key, {}).items()}
    return {role: file for role, file in found.items() if file != path and of_its_kind(file)}


def labels_beside(path: Path) -> Path | None:
    """Such as `test_labels.npy` for `test_images.npy`, `y.npy` for `X.npy`, or `a_labels.csv` for `a.fits`."""
    folder = folder_of(path)
    found = (folder.named(words, (".npy", ".csv", ".txt")) for words in _label_names(words_of(path.name)))
    return next(filter(None, found), None)


def _label_names(words: Words) -> Iterator[Words]:
    for label in LABEL_WORDS:
        if label != "y":  # which would be a band
            yield (*words, label)
        for at, word in enumerate(words):
            if word in IMAGE_WORDS or word in ("x", "data", "stack"):
                yield (*words[:at], label, *words[at + 1 :])


def bands_beside(path: Path, wanted: list[str]) -> list[Path]:
    """The files of the `wanted` bands whose names differ from this one's only in the band."""
    words, folder = words_of(path.name), folder_of(path)
    for at, word in enumerate(words):
        if known_band(word) in wanted:
            found = [folder.named((*words[:at], name.lower(), *words[at + 1 :]), FITS) for name in wanted]
            if len(files := [file for file in found if file]) > 1:
                return files
    return []
