"""Which files make up each cube: its header, its numbers, and the references that lie beside it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from selectfw.plugin import Files

TIFF = (".tif", ".tiff")
_PLAINLY_ENVI = (".img", ".raw", ".bil", ".bip", ".bsq")
_OF_NUMBERS = (*_PLAINLY_ENVI, ".dat", ".bin", ".cube", ".hyspex")
"""How the file beside an ENVI header may end, if it has a suffix at all."""
SUFFIXES = (".hdr", *_PLAINLY_ENVI, *(f"{suffix}.hdr" for suffix in _PLAINLY_ENVI), *TIFF)
ROLES = ("white", "dark")
"""Those of the references in `Files.beside`."""
NUMBERS = "numbers"
"""Starts the role of each file that may hold an ENVI cube's numbers."""
_WORD = r"(?P<role>white|dark)(?P<ref>[-_ ]?ref(?:erence)?)?"
_REFERENCE_NAMES = [re.compile(form) for form in (_WORD, rf"{_WORD}[-_ ](?P<of>.+)", rf"(?P<of>.+)[-_ ]{_WORD}")]


def _stem(path: Path) -> str:
    """What the files of one cube share, in lower case: x, for x.hdr, x.bil.hdr and x.bil."""
    name = path.name.lower().removesuffix(".hdr")
    return next((name.removesuffix(end) for end in (*_OF_NUMBERS, *TIFF) if name.endswith(end)), name)


def _is_cube(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


class Folder:
    """The cubes of one folder, by their stems."""

    def __init__(self, path: Path) -> None:
        self.files: dict[str, list[Path]] = {}
        for file in sorted(path.iterdir()):
            if file.is_file():
                self.files.setdefault(_stem(file), []).append(file)
        self.stems = {stem for stem, files in self.files.items() if any(map(_is_cube, files))}
        self.references = {stem: found for stem in sorted(self.stems) if (found := self._as_reference(stem))}
        """The role of each, and the stem of its cube, or "" if it serves all."""

    def cube(self, path: Path) -> Files:
        """The cube that a file is part of. A TIFF of the same name as an ENVI cube is its preview."""
        alike = self.files.get(_stem(path), [])
        headers = [file for file in alike if file.suffix.lower() == ".hdr"]
        pictures = [file for file in alike if file.suffix.lower() in TIFF]
        if not headers:
            return Files(path)
        # x.bil.hdr and x.bsq.hdr may both be there.
        header = path if path in headers else max(headers, key=lambda file: file.stem.lower() == path.name.lower())
        numbers = [file for file in alike if file not in headers and file not in pictures]
        numbers = [file for file in numbers if file.name.lower() == header.stem.lower()] or numbers
        if not numbers and pictures:
            return Files(pictures[0], {"header": header})
        beside = {f"{NUMBERS} {place}": file for place, file in enumerate(numbers)}
        return Files(header, beside | {f"preview {place}": file for place, file in enumerate(pictures)})

    def _as_reference(self, stem: str) -> tuple[str, str] | None:
        """White wheat is no reference, so the word alone is not enough."""
        for form in _REFERENCE_NAMES:
            if match := form.fullmatch(stem):
                of = match.groupdict().get("of", "")
                in_a_pair = not of and self.stems.issuperset(ROLES)
                if match["ref"] or of in self.stems or in_a_pair:
                    return match["role"], of
        return None

    def reference(self, role: str, of: str) -> Files | None:
        stem = next((stem for stem, found in self.references.items() if found == (role, of)), None)
        if stem is None and not of:
            stem = self._only_one(role)
        if stem is None:
            return None
        return self.cube(next(filter(_is_cube, self.files[stem])))

    def _only_one(self, role: str) -> str | None:
        """One that is named after no cube, as `white_ref_0312` is, serves all if the folder has no other."""
        stems = self.of_role(role)
        return stems[0] if len(stems) == 1 and self.references[stems[0]][1] not in self.stems else None

    def of_role(self, role: str) -> list[str]:
        return [stem for stem, (its_role, _) in self.references.items() if its_role == role]

    def has_strays(self, role: str) -> bool:
        """Whether some are named after no cube."""
        return any(self.references[stem][1] not in self.stems for stem in self.of_role(role))


def gather(paths: Sequence[Path]) -> list[Files]:
    folder = cache(Folder)
    homes = {path.parent for path in paths}
    cubes: dict[Path, Files] = {}
    for path in paths:
        here = folder(path.parent)
        if _stem(path) in here.references:
            continue
        files = here.cube(path)
        # References for all classes may lie above their folders, if the user's folder is that one or higher.
        places = [(here, _stem(path)), (here, "")]
        places += [(folder(above), "") for above in path.parents if above in homes]
        for role in ROLES:
            if found := next(filter(None, (place.reference(role, of) for place, of in places)), None):
                files = _with_reference(files, role, found)
            elif any(place.has_strays(role) for place, _ in places):
                # It is unknown which is meant. A file that is missing makes reading say so.
                wanted = files.path.with_name(f"{role}ref_{files.path.name}")
                files = replace(files, beside={**files.beside, role: wanted})
        cubes.setdefault(files.path, files)
    return list(cubes.values())


def _with_reference(files: Files, role: str, reference: Files) -> Files:
    parts = {f"{role} {name}": path for name, path in reference.beside.items()}
    guess = "Cubes that are named as white or dark references are applied (data.images.white, data.images.dark)."
    return replace(files, beside={**files.beside, role: reference.path, **parts}, guess=guess)
