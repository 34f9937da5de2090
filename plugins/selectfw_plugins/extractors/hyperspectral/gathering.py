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
_WORD = r"(?P<role>white|dark)(?P<ref>[-_ ]?(?:ref(?:erence)?|cal(?:ibration)?|current|frame|tile|panel))?"
_REFERENCE_NAMES = [re.compile(form) for form in (_WORD, rf"{_WORD}[-_ ](?P<of>.+)", rf"(?P<of>.+)[-_ ]{_WORD}")]


def _stem(path: Path) -> str:
    """What the files of one cube share, in lower case: x, for x.hdr, x.bil.hdr and x.bil."""
    name = path.name.lower().removesuffix(".hdr")
    return next((name.removesuffix(end) for end in (*_OF_NUMBERS, *TIFF) if name.endswith(end)), name)


def _readings(path: Path) -> list[re.Match[str]]:
    """The ways in which its name may be that of a reference."""
    return list(filter(None, (form.fullmatch(_stem(path)) for form in _REFERENCE_NAMES)))


def is_named_after(reference: Path, cube: Path) -> bool:
    return any(match.groupdict().get("of") == _stem(cube) for match in _readings(reference))


def may_be_a_sample(path: Path) -> bool:
    """Whether it is named by a colour, as `white` and `lot1_dark` are, and no word says that it is a reference."""
    matches = _readings(path)
    return bool(matches) and not any(match["ref"] for match in matches)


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
                if match["ref"] or of in self.stems or (not of and self._has_partner(match["role"])):
                    return match["role"], of
        return None

    def _has_partner(self, role: str) -> bool:
        """Whether some cube is named as the other reference, and none more plainly as this one."""
        matches = list(filter(None, (re.fullmatch(_WORD, stem) for stem in self.stems)))
        is_taken = any(match["role"] == role and match["ref"] for match in matches)
        return not is_taken and any(match["role"] != role for match in matches)

    def reference(self, role: str, of: str) -> Files | None:
        stem = next((stem for stem, found in self.references.items() if found == (role, of)), None)
        return None if stem is None else self.named(stem)

    def named(self, stem: str) -> Files:
        return self.cube(next(filter(_is_cube, self.files[stem])))

    def of_role(self, role: str) -> list[str]:
        return [stem for stem, (its_role, _) in self.references.items() if its_role == role]

    def has_strays(self, role: str) -> bool:
        """Whether some are named after a cube that is not there, or after a day, as `white_ref_0312` is."""
        return any(its_role == role and of and of not in self.stems for its_role, of in self.references.values())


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
        folders = [folder(above) for above in path.parents if above in homes]
        for role in ROLES:
            if found := here.reference(role, _stem(path)) or _shared_reference(files, role, folders):
                files = _with_reference(files, role, found)
        if (role := _stem(path)) in ROLES and role not in files.beside:
            remedy = f"If it is a reference, name it {role}_ref (data.images.{role})."
            files = replace(files, guess=f"The cube '{role}' is taken for a scan. {remedy}")
        cubes.setdefault(files.path, files)
    return list(cubes.values())


def _shared_reference(cube: Files, role: str, folders: Sequence[Folder]) -> Files | None:
    """That of the nearest folder. Where it is unknown which is meant, a file that is missing makes reading say so."""
    for folder in folders:
        if found := folder.reference(role, ""):
            return found
        if folder.has_strays(role):
            every = [stem for each in folders for stem in each.of_role(role)]
            return (
                folder.named(every[0]) if len(every) == 1 else Files(cube.path.with_name(f"{role}ref_{cube.path.name}"))
            )
    return None


def _with_reference(files: Files, role: str, reference: Files) -> Files:
    parts = {f"{role} {name}": path for name, path in reference.beside.items()}
    beside = {**files.beside, role: reference.path, **parts}
    applied = " or ".join(each for each in ROLES if each in beside)
    lacking = "".join(f", but none is named as a {each} one" for each in ROLES if each not in beside)
    guess = f"Cubes that are named as {applied} references are applied{lacking} (data.images.white, data.images.dark)."
    return replace(files, beside=beside, guess=guess)
