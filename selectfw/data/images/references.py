"""The user's white and dark references, which belong beside every image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from selectfw.data.images.sources import Listing
from selectfw.errors import InputError, listing
from selectfw.files.ownership import checksum
from selectfw.plugin import Extractor
from selectfw.spec.images import ImagesSpec

ROLES = ("white", "dark")
_BY_PRODUCTS = (".png", ".jpg", ".sta", ".xml", ".log", ".txt")
"""Viewers leave such files beside an image that they have opened."""


@dataclass(frozen=True)
class Trained:
    """A reference that training was given."""

    path: Path
    checksum: str | None


def checksum_of(reference: Path) -> str:
    parts = [part for part in _parts_of(reference) if part.suffix.lower() not in _BY_PRODUCTS]
    return " ".join(map(checksum, [reference, *parts]))


def references_of(images: ImagesSpec, finder: Extractor) -> dict[str, Path]:
    paths = {role: Path(path) for role in ROLES if (path := getattr(images, role))}
    for role, path in paths.items():
        if role not in finder.references:
            raise InputError(f"The extractor '{finder.name}' applies no {role} reference. Remove data.images.{role}.")
        if not path.is_file():
            raise InputError(f"data.images.{role}: there is no file {path}.")
    return paths


def add_references(found: Listing, given: Mapping[str, Path], trained: Mapping[str, Trained]) -> None:
    """The `given` ones come first, then any that lie beside an image, and last those of training."""
    for role, reference in trained.items():
        path = reference.path
        if role in given or all(role in source.beside for source in found.sources):
            continue
        if not path.is_file():
            raise InputError(
                f"The model needs a {role} reference, and that of training is gone. Add --set {role}=FILE."
            )
        if reference.checksum not in (None, checksum_of(path)):
            raise InputError(
                f"The {role} reference {path.name} has changed since training. If it is that of the new images, add "
                f"--set {role}={path}. Otherwise give theirs."
            )
        found.notes.append(
            f"The {role} reference is that of training, {path.name}. Give a new one with --set {role}=FILE."
        )
    if given or trained:
        old = {role: reference.path for role, reference in trained.items()}
        parts = {path: _parts_of(path) for path in (*old.values(), *given.values())}
        for index, source in enumerate(found.sources):
            beside = {**old, **source.beside, **given}
            others = {
                f"{role} {n}": part for role, path in beside.items() for n, part in enumerate(parts.get(path, ()))
            }
            found.sources[index] = replace(source, beside=beside | others)


def leave_out_unreferenced(found: Listing, roles: Sequence[str]) -> None:
    """Counts must not be mixed with reflectances, so an image must have the references that others have."""
    for role in roles:
        if not any(role in source.beside for source in found.sources):
            continue
        lacking = []
        for index, source in enumerate(found.sources):
            if role not in source.beside and not source.fault and source.path.is_file():
                found.sources[index] = replace(source, fault="no reference")
                lacking.append(source.name)
        if lacking:
            found.notes.append(
                f"These have no {role} reference, as other images do: {listing(lacking)}. Put one beside them, or "
                f"give one for all as data.images.{role}."
            )


def _parts_of(reference: Path) -> list[Path]:
    """The files that share its name, such as the data of a header. They too decide what is measured."""
    if not reference.parent.is_dir():
        return []
    files = (path for path in reference.parent.iterdir() if path != reference and path.is_file())
    return sorted(path for path in files if reference.stem in (path.name, path.stem))
