"""Pictures of each class and of the confident mistakes."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image

from selectfw.data.images import Extraction, overlay_names, thumbnails

_PER_CLASS, _IN_ALL, _MISTAKES = 10, 100, 24
_PIXELS = 160
"""Of a picture's side, which must bear enlarging."""


@dataclass(frozen=True)
class Picture:
    id: str
    jpeg: str
    """In base 64."""
    label: str
    predicted: str
    probability: float
    """Of the predicted class."""
    positions: list[str]
    flags: str
    overlay: str | None
    """The name of its image's file in overlays/."""


@dataclass(frozen=True)
class Galleries:
    classes: dict[str, list[Picture]]
    mistakes: list[Picture]


def _spread(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """Rows from all through a class, but from one scan if that has enough, since a scan is slow to read."""
    sizes = rows.groupby("image").size()
    if sizes.max() >= count:
        rows = rows[rows["image"] == sizes.idxmax()]
    return rows.iloc[np.unique(np.linspace(0, len(rows) - 1, count).round().astype(int))]


def _jpeg(png: bytes) -> str:
    smaller = io.BytesIO()
    PIL.Image.open(io.BytesIO(png)).save(smaller, "JPEG", quality=80, subsampling=0)
    return b64encode(smaller.getvalue()).decode()


def _positions(found: "pd.Series[Any]") -> Iterator[str]:
    """From an object's row of features.csv."""
    yield f"At x = {found['x']:.1f}, y = {found['y']:.1f} in {found['image']}"
    if all(isinstance(found.get(name), float) and np.isfinite(found[name]) for name in ("ra", "dec")):
        yield f"RA {found['ra']:.5f}°, Dec {found['dec']:.5f}°".replace("-", "−")


def galleries(predictions: pd.DataFrame, classes: Sequence[str], extraction: Extraction) -> Galleries:
    objects = {name: row for row, name in enumerate(extraction.table["id"])}
    rows = predictions[predictions["label"].isin(classes) & predictions["id"].isin(objects)]
    answers = pd.Index(classes).get_indexer(pd.Index(rows["predicted"]))
    sure = rows[[f"p_{label}" for label in classes]].to_numpy()[np.arange(len(rows)), answers]
    images = extraction.places[[objects[name] for name in rows["id"]], 0]
    rows = rows[["id", "label", "predicted"]].assign(probability=sure, image=images)
    count = max(1, min(_PER_CLASS, _IN_ALL // len(classes)))
    samples = {str(label): _spread(its, count) for label, its in rows.groupby("label")}
    wrong = rows[rows["label"] != rows["predicted"]].nlargest(_MISTAKES, "probability")
    pngs = thumbnails(extraction, [name for some in (*samples.values(), wrong) for name in some["id"]], _PIXELS)
    overlays = overlay_names(extraction)

    def pictures(some: pd.DataFrame) -> Iterator[Picture]:
        for name, label, predicted, probability, image in some.itertuples(index=False):
            if name in pngs:
                found = extraction.table.iloc[objects[name]]
                where = list(_positions(found))
                yield Picture(
                    name, _jpeg(pngs[name]), label, predicted, probability, where, found["flags"], overlays.get(image)
                )

    by_class = {label: list(pictures(samples[label])) for label in classes if label in samples}
    return Galleries(by_class, list(pictures(wrong)))
