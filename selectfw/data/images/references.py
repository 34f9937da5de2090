"""The user's white and dark references, which belong beside every image."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from selectfw.data.images.sources import Listing
from selectfw.errors import InputError
from selectfw.plugin import Extractor
from selectfw.spec.images import ImagesSpec

ROLES = ("white", "dark")


def references_of(images: ImagesSpec, finder: Extractor) -> dict[str, Path]:
    paths = {role: Path(path) for role in ROLES if (path := getattr(images, role))}
    for role, path in paths.items():
        if role not in finder.references:
            raise InputError(f"The extractor '{finder.name}' applies no {role} reference. Remove data.images.{role}.")
        if not path.is_file():
            raise InputError(f"data.images.{role}: there is no file {path}.")
    return paths


def add_references(found: Listing, given: Mapping[str, Path], trained: Mapping[str, str]) -> None:
    """The `given` ones come first, then any that lie beside an image, and last those of training."""
    for role, path in trained.items():
        if role in given or all(role in source.beside for source in found.sources):
            continue
        if not Path(path).is_file():
            raise InputError(
                f"The model needs a {role} reference, and that of training is gone. Add --set {role}=FILE."
            )
        found.notes.append(
            f"The {role} reference is that of training, {Path(path).name}. Give a new one with --set {role}=FILE."
        )
    if given or trained:
        old = {role: Path(path) for role, path in trained.items()}
        parts = {path: _parts_of(path) for path in (*old.values(), *given.values())}
        for index, source in enumerate(found.sources):
            beside = {**old, **source.beside, **given}
            others = {
                f"{role} {n}": part for role, path in beside.items() for n, part in enumerate(parts.get(path, ()))
            }
            found.sources[index] = replace(source, beside=beside | others)


def _parts_of(reference: Path) -> list[Path]:
    """The files that share its name, such as the data of a header. They too decide what is measured."""
    if not reference.parent.is_dir():
        return []
    files = (path for path in reference.parent.iterdir() if path != reference and path.is_file())
    return sorted(path for path in files if reference.stem in (path.name, path.stem))
