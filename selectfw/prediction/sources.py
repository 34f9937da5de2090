"""New rows from tables or from images, each with the batch and the lot that it belongs to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from selectfw.data.cleaning.group_names import without_suffixes
from selectfw.data.cleaning.new_rows import NewRows, read_rows
from selectfw.data.cleaning.positions import linked
from selectfw.data.cleaning.scenes import FEWEST_OBJECTS, scene_pairs
from selectfw.data.images import Extraction
from selectfw.data.images.rows import Reject
from selectfw.data.names import Names
from selectfw.errors import InputError
from selectfw.plugin import Ints
from selectfw.prediction.judge import CELLS, Judge
from selectfw.prediction.lot_names import LotNames
from selectfw.prediction.lots import BROKEN
from selectfw.registry import Registry
from selectfw.results.model_file import StoredModels
from selectfw.spec.data import DataSpec

TableSource = Path | pd.DataFrame
FOLDER = "folder"
_ABOUT_OBJECTS = ("id", "image", "flags", "x", "y", "ra", "dec")


@dataclass(frozen=True)
class Origin:
    """What some rows have in common."""

    batch: str
    """The table, image or frame that is compared with training."""
    lot: str | None
    """What they get a composition with. None for a cutout, which is only part of the whole."""
    drifted: str = ""
    """How their frame lies outside the range of training, if it does."""
    uncalibrated: bool = False
    named: bool = False
    """Whether the user has told the lots apart, which otherwise are files."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some consecutive rows."""

    about: pd.DataFrame
    """`id`, and whatever else the predictions show of them."""
    rows: NewRows
    origins: Sequence[Origin]
    """One for each row, or one for all."""
    bodies: pd.DataFrame | None = None
    """For objects with a size: each one's `area`, whether it is `broken`, and its `miscount`."""
    rejects: Sequence[tuple[Origin, Reject]] = ()
    objects: Ints | None = None
    """For images: equal for the rows that show one object, on a picture and on its copy."""


class TableReader:
    """Reads the columns that a model needs, and any other of training that are at hand."""

    def __init__(self, stored: StoredModels, judge: Judge, registry: Registry) -> None:
        self._reading = DataSpec.model_validate(stored.data)
        self._recipe = stored.recipe
        self._judge = judge
        self._registry = registry
        self.notes: list[str] = []

    def rows(
        self, source: TableSource, keep: Sequence[str] = (), sheet: str | None = None, by: str | None = None
    ) -> Iterator[NewRows]:
        inputs, needed = self._judge.preparation.inputs, self._judge.needed
        step = max(1, CELLS // len(inputs))
        for rows in read_rows(source, self._registry, inputs, self._reading, self._recipe, needed, keep, sheet, by):
            self.notes += [note for note in rows.notes if note not in self.notes]
            for start in range(0, len(rows.ids), step):
                yield rows.part(slice(start, start + step))

    def has(self, path: Path, features: Sequence[str]) -> bool:
        """Whether a file is a table with these features."""
        try:
            return bool(next(read_rows(path, self._registry, features, self._reading, self._recipe)))
        except InputError:
            return False


def of_tables(
    reader: TableReader, sources: Sequence[TableSource], keep: Sequence[str], sheet: str | None, by: str | None
) -> Iterator[Part]:
    paths = Counter(source.resolve() for source in sources if isinstance(source, Path))
    if twice := [path.name for path, count in paths.items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice, so its rows would count twice. Give it once.")
    lots = LotNames(str(by))
    for source in sources:
        name = str(source) if isinstance(source, Path) else "the table"
        for rows in reader.rows(source, keep, sheet, by):
            about = pd.DataFrame({"id": rows.ids})
            # Ids, and row numbers above all, can repeat from one table to the next.
            about = about.assign(file=name) if len(sources) > 1 else about
            if rows.lots is None:
                yield Part(about, rows, [Origin(name, name)])
            else:
                # Each lot is a batch too, in whichever tables its rows are.
                yield Part(about, rows, [Origin(f"{by} {lot}", lot or None, named=True) for lot in lots.of(rows.lots)])
    reader.notes += lots.notes()


def of_images(reader: TableReader, found: Extraction, keep: Sequence[str], by: str | None) -> Iterator[Part]:
    table = found.table.reset_index(drop=True)
    if by and by.casefold() == FOLDER and not Names(table.columns).get(FOLDER):
        table[FOLDER] = [Path(image).parent.as_posix() for image in table["image"]]
    about, origins, done = table[[name for name in _ABOUT_OBJECTS if name in table]], _origins(found), 0
    # The user's columns that had the name of one of ours have been renamed.
    keep = [f"given_{name}" if f"given_{name}" in table else name for name in keep]
    by = f"given_{by}" if f"given_{by}" in table else by
    if by:
        names = np.concatenate([rows.lots for rows in reader.rows(table, by=by) if rows.lots is not None])
        lots = LotNames(by)
        origins = [replace(origin, lot=lot, named=True) for origin, lot in zip(origins, lots.of(names), strict=True)]
        reader.notes += lots.notes()
    objects = _objects_shown(table, list(found.definitions))
    for rows in reader.rows(table, keep, by=by):
        span = slice(done, done + len(rows.ids))
        part = Part(about[span].reset_index(drop=True), rows, origins[span], objects=objects[span])
        if found.toolkit.finder.extractor.sized:
            part = replace(part, bodies=_bodies(found, span), rejects=() if done else _rejects(found, origins))
        yield part
        done = span.stop


def _objects_shown(table: pd.DataFrame, features: list[str]) -> Ints:
    """(n,) equal for the rows that show one object, on a picture and on its copy."""
    pairs = [scene_pairs(table, table[features].to_numpy(float)), _namesake_pairs(table["image"])]
    return linked(np.hstack(pairs), len(table))


def _namesake_pairs(images: "pd.Series[str]") -> Ints:
    """(2, any) the rows of pictures that differ only in their suffix, and have too few objects to show a scene."""
    rows = pd.DataFrame({"name": without_suffixes(images.to_numpy()), "place": images.groupby(images).cumcount()})
    is_sparse = rows.groupby("name")["place"].transform("max") + 1 < FEWEST_OBJECTS
    rows = rows[is_sparse].reset_index()
    return np.array([rows["index"], rows.groupby(["name", "place"])["index"].transform("first")], dtype=np.int64)


def _bodies(found: Extraction, span: slice) -> pd.DataFrame:
    broken = [BROKEN in flags.split("; ") for flags in found.table["flags"].iloc[span]]
    return pd.DataFrame({"area": found.sizes[span], "broken": broken, "miscount": found.miscounts[span]})


def _rejects(found: Extraction, origins: Sequence[Origin]) -> list[tuple[Origin, Reject]]:
    """Every image has a row, if only an empty one."""
    by_source = dict(zip(found.places[:, 0].tolist(), origins, strict=True))
    return [(by_source[reject.source], reject) for reject in found.set_aside]


def _origins(found: Extraction) -> list[Origin]:
    """An image of many objects is a batch. Cutouts go by their frames, or else by their folders."""
    table = found.table
    shared = table["image"].duplicated(keep=False).to_numpy()
    # An image is a lot too where its objects are in clumps.
    clumped = np.isin(found.places[:, 0], [reject.source for reject in found.set_aside if reject.holds > 1])
    shared = shared | clumped
    frames = table["frame"].fillna("").astype(str) if "frame" in table else np.full(len(table), "")
    origins, all_drifted = [], all(found.drifted)
    for row, (image, frame) in enumerate(zip(table["image"], frames, strict=True)):
        folder = Path(image).parent
        elsewhere = f"the images in {folder}" if folder.name else "the images"
        is_singled_out = bool(found.drifted[row]) and not frame and not all_drifted
        batch = image if shared[row] or is_singled_out else f"the frame {frame}" if frame else elsewhere
        origins.append(Origin(batch, image if shared[row] else None, found.drifted[row], bool(found.uncalibrated[row])))
    return origins
