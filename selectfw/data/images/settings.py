"""What the user says about new images: the settings that describe images, and not how they are measured."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from selectfw.data.images.extraction import ImageRecipe
from selectfw.errors import InputError, listing, nearest
from selectfw.registry import Registry
from selectfw.spec.base import SpecFault, Use
from selectfw.spec.checking import fold
from selectfw.spec.entries import fixed_parameters
from selectfw.spec.images import ImagesSpec

_OBJECTS = get_args(ImagesSpec.model_fields["objects"].annotation)


def with_settings(recipe: ImageRecipe, settings: Mapping[str, Any], registry: Registry) -> ImageRecipe:
    """`settings` may hold the extractors' `frame_parameters`, `objects`, and the files `stars`, `white` and `dark`."""
    if not settings:
        return recipe
    if recipe.as_stored:
        raise InputError("A model of selectfw 0.1.0 takes no settings for new images. Run its study again.")
    given = {fold(name): value for name, value in settings.items()}
    extractors = [registry.extractors[use.name] for use in recipe.extractors]
    files = ["stars", *(role for extractor in extractors for role in extractor.references)]
    known = ["objects", *files, *(name for extractor in extractors for name in extractor.frame_parameters)]
    for name in given:
        if name not in known:
            raise InputError(f"'{name}' cannot be set for new images. {nearest(name, known)}")
    uses = []
    for extractor, use in zip(extractors, recipe.extractors, strict=True):
        its = {name: value for name, value in given.items() if name in extractor.frame_parameters}
        try:
            checked = fixed_parameters(extractor, its, ())
        except SpecFault as fault:
            raise InputError(f"{fault.keys[0]}: {fault.message}") from None
        uses.append(Use(name=use.name, params=use.params | {name: checked[name] for name in its}))
        before, after = (extractor.features(extractor.defaults() | each.params) for each in (use, uses[-1]))
        if changed := [(old.name, new.name) for old, new in zip(before, after, strict=False) if old.name != new.name]:
            raise InputError(
                f"With {listing(its)}, new images would have {changed[0][1]} where the model has {changed[0][0]}. "
                "Leave that out, or train with such a setting too."
            )
    paths = {name: str(Path(given[name]).absolute()) for name in files if name in given}
    objects = fold(str(given.get("objects", recipe.images.objects)))
    if objects not in _OBJECTS:
        raise InputError(f"objects cannot be '{objects}'. {nearest(objects, _OBJECTS)}")
    images = recipe.images.model_copy(update=paths | {"objects": objects})
    return recipe.model_copy(update={"extractors": uses, "images": images})
