"""From a `data:` section to a table with a row for every object."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selectfw.data.images import bands, drift, notes, sizes
from selectfw.data.images.calibration import Calibration, calibrate, frames_of
from selectfw.data.images.catalogues import column
from selectfw.data.images.extraction import Definition, Extraction, ImageRecipe
from selectfw.data.images.frames import name_frames
from selectfw.data.images.inputs import list_data, named_columns
from selectfw.data.images.objects import Objects, flags_of, object_table
from selectfw.data.images.references import ROLES, Trained, checksum_of
from selectfw.data.images.rows import Collector
from selectfw.data.images.settings import with_settings
from selectfw.data.images.sources import Listing
from selectfw.data.images.toolkit import Toolkit
from selectfw.data.images.workers import measure_all
from selectfw.errors import InputError
from selectfw.notes import Note
from selectfw.plugin import Floats
from selectfw.progress import SILENT, Progress
from selectfw.registry import Registry
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec


def extract(
    data: DataSpec,
    registry: Registry,
    uses: Sequence[Use],
    jobs: int = 1,
    progress: Progress = SILENT,
    recipe: ImageRecipe | None = None,
    every_row: bool = False,
    afresh: bool = False,
    used: Collection[str] | None = None,
) -> Extraction:
    """Measure every object of `data`, whose paths are resolved.

    With a `recipe`, the images are new ones, and its extractors stand for `uses`: they have what training settled.
    With `every_row`, a table or catalogue gets its rows back even if none of them can be measured.
    With `afresh`, the user has said something about the new frames, so their constants are found again.
    The conditions of new frames count as far as the `used` features depend on them, or else all.
    """
    new = recipe is not None
    toolkit = _toolkit(uses, registry, recipe)
    found = _listed(data, registry, toolkit, recipe, every_row)
    named = named_columns(found, data, new)
    collector = _measured(found, toolkit, jobs, progress)
    if not new:
        toolkit, collector = _settled(toolkit, collector, found, jobs, progress)
    its_bands = _hold_to_bands(collector, found, named.get("label"), recipe)
    toolkit = toolkit.for_bands(its_bands)
    values = collector.finish()
    objects = Objects.of(found, collector.rows, named)
    names, in_headers = [""] * len(objects.rows), False
    if values and toolkit.overrides("calibrate"):
        names, in_headers = name_frames(found, objects, data, recipe)
    frames = frames_of(objects, names)
    calibration = calibrate(toolkit, values, frames, recipe, afresh)
    drifted = drift.drifted(toolkit, values, frames, recipe.ranges if recipe else {}, used)

    features = _feature_table(toolkit, values, len(objects.rows))
    lost = features.isna().all(axis=1).to_numpy()
    unmeasured = recipe.unmeasured if recipe else _unmeasured(features)
    flags = flags_of(objects.rows, features.drop(columns=unmeasured, errors="ignore"))
    errors = collector.causes()
    if lost.all() and not (every_row and found.tabled):
        cause = ": ".join(errors[0]) if errors else notes.tally(flags, objects.labels)
        raise InputError(f"No object could be measured. {cause}.")

    areas = np.array([row.size for row in objects.rows])
    sized = toolkit.finder.extractor.sized and not new
    odd = sizes.odd_ones(objects, areas, ~lost & sized)
    left_out = odd & sizes.leaves_out(data.images)
    rejects = collector.reject_table(found.table, named.get("label"))
    plain_flags = [() if gone else its for its, gone in zip(flags, left_out, strict=True)]
    flags = [(*its, sizes.ODD) if is_odd else its for its, is_odd in zip(flags, odd, strict=True)]
    table, named = object_table(objects, names, flags, features)
    group = named.get("group") or _own_group(table.drop(columns=features.columns), data, new)

    uncalibrated = calibration.uncalibrated & ~lost
    homes = [name or image for name, image in zip(names, objects.images, strict=True)]
    said = [
        *map(Note, found.notes),
        *notes.of_extractors(toolkit),
        *notes.about_objects(plain_flags, objects.labels, lost, rejects),
        *notes.about_empty_positions(flags, [found.sources[row.source].catalogued for row in objects.rows]),
        *notes.about_odd_sizes(list(compress(table["id"], odd)), bool(left_out.any())),
        *notes.about_miscounts(objects, collector.rejects),
        *([] if new else notes.about_unmeasured(unmeasured)),
        *notes.about_uncalibrated(uncalibrated, homes, bool(calibration.pooled)),
        # A prediction words these itself, beside what it withholds.
        *([] if every_row else map(Note, filter(None, drifted))),
        *([] if new else map(Note, drift.rifts(toolkit, values, objects.images, objects.labels))),
        *notes.about_errors(errors),
        *([] if new else notes.about_lone_images(objects, lost)),
        *notes.about_masks(data, recipe),
        *map(Note, sorted(collector.notes)),
    ]
    if recipe is None:
        learnt: dict[str, Any] = {"ranges": drift.ranges_of(toolkit, values, frames), "frames_in_headers": in_headers}
        learnt |= {"unmeasured": unmeasured, "bands": list(its_bands)}
        learnt["sizes"] = sizes.of_classes(objects, areas, ~lost & ~odd & sized)
        recipe = _recipe(data, toolkit, calibration).model_copy(update=learnt)
    return Extraction(
        table=table,
        definitions={f.name: Definition(f.family, f.unit, f.text) for f in toolkit.features},
        lost=lost | left_out,
        drifted=drifted,
        uncalibrated=uncalibrated,
        label=named.get("label"),
        group=group,
        brightness=_brightness(toolkit, table),
        rejects=rejects,
        guesses=tuple(found.guesses),
        notes=tuple(dict.fromkeys(said)),
        recipe=recipe,
        toolkit=toolkit,
        sources=tuple(found.sources),
        places=np.array([(row.source, row.segment) for row in objects.rows], dtype=np.int64),
        sizes=areas,
        miscounts=np.array([row.miscount for row in objects.rows]),
        set_aside=collector.rejects,
    )


def extract_new(
    paths: Sequence[str | Path],
    registry: Registry,
    recipe: ImageRecipe,
    jobs: int = 1,
    progress: Progress = SILENT,
    catalogue: str | Path | None = None,
    masks: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    used: Collection[str] | None = None,
) -> Extraction:
    """Measure images for a prediction. Frames without a `catalogue` have their objects detected.

    `settings` describe these images, such as `{"fwhm": "1.2 arcsec", "zero_point": 30, "stars": "stars.csv"}`.
    """
    recipe = with_settings(recipe, settings or {}, registry)
    extras = {"catalogue": catalogue and str(catalogue), "masks": masks and str(masks)}
    images = recipe.images.model_copy(update=extras)
    data = DataSpec(path=[str(path) for path in paths], id=recipe.id, images=images)
    return extract(
        data, registry, recipe.extractors, jobs, progress, recipe, every_row=True, afresh=bool(settings), used=used
    )


def _toolkit(uses: Sequence[Use], registry: Registry, recipe: ImageRecipe | None) -> Toolkit:
    if recipe is None:
        return Toolkit.of(uses, registry)
    toolkit = Toolkit.of(recipe.extractors, registry, recipe.as_stored, recipe.bands)
    return replace(toolkit, sizes=tuple(sorted(recipe.sizes.values())))


def _settled(
    toolkit: Toolkit, collector: Collector, found: Listing, jobs: int, progress: Progress
) -> tuple[Toolkit, Collector]:
    """With the parameters that the training images decide, and measured again if those call for it."""
    settled = toolkit.finder.extractor.settle(collector.flag_shares(), toolkit.finder.params)
    if not settled.why_again:
        # Overlays look in the cache for what was measured with the parameters as they were.
        return replace(toolkit, settled=settled.params), collector
    found.notes.append(settled.why_again)
    toolkit = toolkit.with_params(settled.params)
    return toolkit, _measured(found, toolkit, jobs, progress)


def _listed(
    data: DataSpec, registry: Registry, toolkit: Toolkit, recipe: ImageRecipe | None, every_row: bool
) -> Listing:
    references = recipe.references if recipe else {}
    checksums = recipe.reference_checksums if recipe else {}
    trained = {role: Trained(Path(path), checksums.get(role)) for role, path in references.items()}
    found = list_data(data, registry, toolkit, recipe is not None, trained)
    if found.futile:
        if not every_row:
            raise InputError(found.futile)
        found.notes.append(found.futile)
    return found


def _measured(found: Listing, toolkit: Toolkit, jobs: int, progress: Progress) -> Collector:
    collector = Collector(found.sources)
    progress.begin("Measuring images", len(found.sources))
    for index, measured in measure_all(found.sources, toolkit, jobs):
        collector.add(index, measured)
        progress.advance()
    return collector


def _hold_to_bands(collector: Collector, found: Listing, label: str | None, recipe: ImageRecipe | None) -> bands.Bands:
    """The bands of the study. Images that have others are given up."""
    wanted = tuple(recipe.bands) if recipe else bands.commonest(collector.bands)
    odd = bands.unlike(collector.bands, wanted, "the model's images" if recipe else "the other images")
    if recipe is None:
        bands.refuse_lost_classes(found, label, odd)
    collector.give_up(odd, "other bands")
    return wanted


def _feature_table(toolkit: Toolkit, values: Mapping[str, Floats], n: int) -> pd.DataFrame:
    nothing = np.full(n, np.nan)
    return pd.DataFrame(
        {feature.name: values.get(feature.name, nothing) for feature in toolkit.features}, index=range(n)
    )


def _unmeasured(features: pd.DataFrame) -> list[str]:
    """The features that no object has, unless that goes for all."""
    absent = features.isna().all()
    return [] if absent.all() else list(features.columns[absent])


def _own_group(metadata: pd.DataFrame, data: DataSpec, new: bool) -> str | None:
    """The column that `data.group` names, where that is none of the user's."""
    if new or data.group is None or data.group.casefold() == "none":
        return None
    return column(metadata, data.group, "data.group")


def _brightness(toolkit: Toolkit, table: pd.DataFrame) -> str | None:
    names = (tool.extractor.brightness for tool in toolkit.tools)
    return next((name for name in names if name in table), None)


def _recipe(data: DataSpec, toolkit: Toolkit, calibration: Calibration) -> ImageRecipe:
    references = {role: path for role in ROLES if (path := getattr(data.images, role))}
    return ImageRecipe(
        extractors=toolkit.uses,
        images=data.images.model_copy(update=dict.fromkeys(("catalogue", "masks", "stars", *ROLES))),
        references=references,
        reference_checksums={role: checksum_of(Path(path)) for role, path in references.items()},
        id=data.id,
        masked=data.images.masks is not None,
        as_stored=False,
        pooled=calibration.pooled,
        frames=calibration.known,
        usual=calibration.usual,
    )
