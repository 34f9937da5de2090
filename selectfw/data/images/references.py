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
        found.sources = [replace(source, beside={**old, **source.beside, **given}) for source in found.sources]
