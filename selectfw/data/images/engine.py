"""From a `data:` section to a table with a row for every object."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.images import frames, notes
from selectfw.data.images.catalogues import column
from selectfw.data.images.extraction import Constants, Definition, Extraction, ImageRecipe
from selectfw.data.images.inputs import list_data, named_columns, texts
from selectfw.data.images.rows import Collector, ObjectRow
from selectfw.data.images.toolkit import Toolkit
from selectfw.data.images.workers import measure_all
from selectfw.data.limits import SHARED
from selectfw.errors import InputError
from selectfw.notes import Note
from selectfw.progress import SILENT, Progress
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec


def extract(
    data: DataSpec,
    uses: Sequence[Use],
    jobs: int = 1,
    progress: Progress = SILENT,
    recipe: ImageRecipe | None = None,
    every_row: bool = False,
) -> Extraction:
    """Measure every object of `data`, whose paths are resolved. With a `recipe`, the images are new ones.

    With `every_row`, a table or catalogue gets its rows back even if none of them can be measured.
    """
    toolkit = Toolkit.of(uses, as_stored=recipe is not None and recipe.as_stored)
    found = list_data(data, toolkit, new=recipe is not None)
    if found.futile and not every_row:
        raise InputError(found.futile)
    if found.futile:
        found.notes.append(found.futile)
    named = named_columns(found, data, new=recipe is not None)
    collector = Collector(found.sources)
    progress.begin("Measuring images", len(found.sources))
    for index, measured in measure_all(found.sources, toolkit, jobs):
        collector.add(index, measured)
        progress.advance()
    values, rows = collector.finish(), collector.rows
    errors = [(found.sources[index].name, cause) for index, cause in sorted(collector.errors.items())]
    given = found.table.iloc[[row.given for row in rows]].reset_index(drop=True)
    labels = texts(given[named["label"]]) if "label" in named else [None] * len(rows)
    shared = np.bincount([row.source for row in rows])[[row.source for row in rows]] > 1
    many = [bool(s) or found.sources[row.source].catalogued for s, row in zip(shared, rows, strict=True)]

    own = pd.DataFrame({"image": [found.sources[row.source].name for row in rows]})
    if any(many):
        own["object"] = [row.number for row in rows]
    pooled: Constants = {}
    known: dict[str, Constants] = {}
    if values and any(tool.overrides("calibrate") for tool in toolkit.tools):
        names = frames.name_frames(found, rows, given, named, data, labels, recipe)
        pooled, known = frames.relate_all(toolkit, values, rows, names, many, recipe, found.notes)
        if any(names) and "frame" not in given:
            own["frame"] = names
    nothing = np.full(len(rows), np.nan)
    features = pd.DataFrame({feature.name: values.get(feature.name, nothing) for feature in toolkit.features})
    missing = features.isna().sum(axis=1).to_numpy()
    lost = missing == features.shape[1]
    flags = [_flags(row, gone, count > 0) for row, gone, count in zip(rows, lost, missing, strict=True)]
    if lost.all() and not (every_row and found.tabled):
        cause = f"{errors[0][0]}: {errors[0][1]}" if errors else notes.tally(flags, labels)
        raise InputError(f"No object could be measured. {cause}.")
    own["flags"] = ["; ".join(its) for its in flags]
    meta = pd.DataFrame([row.meta for row in rows])
    own = own.join(meta.drop(columns=[*own, *features, "id", "label"], errors="ignore"))

    rejects = collector.reject_table(found.table, named.get("label"))
    ids = _ids(own, many, given, named.get("id"), [row.given for row in rows])
    # The user's columns give way where they have the name of one of ours.
    renamed = {name: f"given_{name}" for name in given if name in {"id", *own, *features}}
    named = {key: renamed.get(name, name) for key, name in named.items()}
    front = [named["label"]] if "label" in named else []
    given = given.rename(columns=renamed)
    own.insert(0, "id", ids)
    parts = [own.iloc[:, :2], given[front], own.iloc[:, 2:], given.drop(columns=front), features]
    table = pd.concat(parts, axis=1)

    group = named.get("group")
    if group is None and data.group is not None:
        if data.group.casefold() != "none" and recipe is None:
            group = column(table.drop(columns=features.columns), data.group, "data.group")
    # A stray second object on a few photos is no reason to give up the speed of single rows.
    elif group is None and shared.mean() > SHARED and own["image"][~lost].nunique() > 1:
        group = "image"
        found.guesses.append("The objects of one image are left out together (data.group).")
    said = [Note(note) for tool in toolkit.tools for note in tool.extractor.notes(tool.params)]
    said += notes.about_objects(flags, labels, lost, rejects) + notes.about_errors(errors)
    if shared.any() and recipe is None:
        said += notes.about_lone_images(list(own["image"][~lost]), [labels[i] for i in np.flatnonzero(~lost)])
    masked = data.images.masks is not None
    if recipe is not None and recipe.masked and not masked:
        said.append(notes.WITHOUT_MASKS)
    brightness = [tool.extractor.brightness for tool in toolkit.tools if tool.extractor.brightness in table]
    images = data.images.model_copy(update={"catalogue": None, "masks": None})
    recipe = recipe or ImageRecipe(
        extractors=toolkit.uses, images=images, id=data.id, masked=masked, as_stored=False, pooled=pooled, frames=known
    )
    return Extraction(
        table=table,
        definitions={f.name: Definition(f.family, f.unit, f.text) for f in toolkit.features},
        lost=lost,
        label=named.get("label"),
        group=group,
        brightness=brightness[0] if brightness else None,
        rejects=rejects,
        guesses=tuple(found.guesses),
        notes=tuple(dict.fromkeys([*map(Note, found.notes), *said, *map(Note, sorted(collector.notes))])),
        recipe=recipe,
        toolkit=toolkit,
        sources=tuple(found.sources),
        places=np.array([(row.source, row.segment) for row in rows], dtype=np.int64),
    )


def extract_new(
    paths: Sequence[str | Path],
    recipe: ImageRecipe,
    jobs: int = 1,
    progress: Progress = SILENT,
    catalogue: str | Path | None = None,
    masks: str | Path | None = None,
) -> Extraction:
    """Measure images for a prediction. Frames without a `catalogue` have their objects detected."""
    extras = {"catalogue": catalogue and str(catalogue), "masks": masks and str(masks)}
    images = recipe.images.model_copy(update=extras)
    data = DataSpec(path=[str(path) for path in paths], id=recipe.id, images=images)
    return extract(data, recipe.extractors, jobs, progress, recipe, every_row=True)


def _flags(row: ObjectRow, lost: bool, incomplete: bool) -> tuple[str, ...]:
    if lost:
        return row.flags or ("unmeasured",)
    return (*row.flags, "incomplete") if incomplete else row.flags


def _ids(
    own: pd.DataFrame, many: Sequence[bool], given: pd.DataFrame, name: str | None, places: Sequence[int]
) -> list[str]:
    """`places` are the rows of the user's table, which name those that have no image."""
    numbers = own.get("object", own.index)
    ids = [f"{image}#{n}" if m else image for image, n, m in zip(own["image"], numbers, many, strict=True)]
    ids = [text or f"row {row + 1}" for text, row in zip(ids, places, strict=True)]
    if name is not None:
        ids = [theirs or ours for theirs, ours in zip(texts(given[name]), ids, strict=True)]
    counts, seen = Counter(ids), Counter[str]()
    for i, text in enumerate(ids):
        if counts[text] > 1:
            seen[text] += 1
            ids[i] = f"{text}#{seen[text]}"
    return ids
