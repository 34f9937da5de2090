"""Pictures of what was measured: an overlay for each scan, and a thumbnail for any object."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import ImageDraw, ImageFont

from selectfw.data.images import cache
from selectfw.data.images.extraction import Extraction
from selectfw.data.images.measuring import Found, Outline, mask_of, measure_image, read_image
from selectfw.data.images.sizes import ODD
from selectfw.data.reading.folders import MARKER

LONGEST = 3000
"""The longer side of an overlay, in pixels, at most."""
KEPT, FLAGGED, REJECTED = "#00e676", "#ffd600", "#ff1744"
CLASSES = ("#00b0ff", "#ff9100", "#00e676", "#ea80fc", "#ffea00", "#18ffff", "#b388ff", "#ffffff", "#a1887f")


def overlay_names(extraction: Extraction) -> dict[int, str]:
    """The file name of the overlay of each image that gets one, by its index among the sources."""
    names, taken, wanted = {}, set(), set(_worth_a_look(extraction))
    for index in dict.fromkeys(extraction.places[:, 0].tolist()):
        if index not in wanted:
            continue
        stem = re.sub(r"[^\w.-]+", "_", extraction.sources[index].name.removesuffix(".jpg")).strip(".")[-150:]
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        names[index] = f"{stem}.jpg"
    return names


def write_overlays(extraction: Extraction, folder: Path, classes: Mapping[str, str] | None = None) -> list[Path]:
    """A JPEG with numbered outlines for each image of several objects, or with rejects or doubts.

    `classes`, by id, colours them.
    """
    places, names = extraction.places, overlay_names(extraction)
    rows = np.flatnonzero(np.isin(places[:, 0], list(names)))
    numbers = extraction.table["object"].tolist() if "object" in extraction.table else [1] * len(places)
    flagged = (
        _doubted(extraction)
        if extraction.toolkit.finder.extractor.doubts
        else extraction.table["flags"].to_numpy() != ""
    )
    palette = _palette(sorted(set(classes.values()))) if classes else {}
    ids, written = extraction.table["id"].to_numpy(), []
    for index, pixels, segments, its in _images(extraction, rows.tolist()):
        marks = [(segment, REJECTED, _reason(segment, segments)) for segment in segments if segment.rejected]
        legend = {"rejected": REJECTED} if marks else {}
        for row in its:
            if places[row, 1] < 0 or (segment := segments[places[row, 1]]).rejected:
                continue
            if classes is None:
                key, colour = ("flagged", FLAGGED) if flagged[row] else ("measured", KEPT)
            else:
                key = classes.get(ids[row], "no class")
                colour = palette.get(key, REJECTED)
            legend[key] = colour
            marks.append((segment, colour, str(numbers[row])))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / MARKER).touch()
        written.append(folder / names[index])
        picture = _overlay(extraction.toolkit.finder.extractor.display(pixels), marks, dict(sorted(legend.items())))
        picture.save(written[-1], quality=88, subsampling=0)
    return written


def _doubted(extraction: Extraction) -> NDArray[np.bool_]:
    """(n,) the rows with a flag that calls for a look."""
    doubts = {ODD, *extraction.toolkit.finder.extractor.doubts}
    return np.array([not doubts.isdisjoint(flags.split("; ")) for flags in extraction.table["flags"]], dtype=bool)


def _worth_a_look(extraction: Extraction) -> list[int]:
    """The indices of the images that get an overlay."""
    sources, segments = extraction.places.T
    crowded = np.flatnonzero(np.bincount(sources[segments >= 0]) > 1)
    return [*crowded, *sources[_doubted(extraction)], *(reject.source for reject in extraction.set_aside)]


def _reason(reject: Found, segments: Sequence[Found]) -> str:
    """It is written on all but the smallest rejects, of which there may be hundreds."""
    least = next((segment.area for segment in segments if not segment.rejected), 0) / 10
    return reject.rejected if reject.area > max(least, 100) else ""


def thumbnails(extraction: Extraction, ids: Iterable[str], size: int = 96) -> dict[str, bytes]:
    """A square PNG of each object with its outline. An object whose image cannot be read has none."""
    names = extraction.table["id"].to_numpy()
    rows = np.flatnonzero(extraction.table["id"].isin(set(ids)).to_numpy() & (extraction.places[:, 1] >= 0))
    pictures = {}
    for _, pixels, segments, its in _images(extraction, rows.tolist()):
        for row in its:
            outline = segments[extraction.places[row, 1]].outline
            top, left, height, width, _ = outline
            side = min(max(32, round(1.3 * max(height, width))), max(pixels.shape[:2]))
            y = int(np.clip(top + (height - side) // 2, 0, max(pixels.shape[0] - side, 0)))
            x = int(np.clip(left + (width - side) // 2, 0, max(pixels.shape[1] - side, 0)))
            shown = extraction.toolkit.finder.extractor.display(pixels[y : y + side, x : x + side])
            picture = PIL.Image.new("RGB", (size, size))
            picture.paste(_resized(shown, size / side))
            _draw_outline(picture, outline, size / side, KEPT, 1, (x, y))
            buffer = io.BytesIO()
            picture.save(buffer, "PNG")
            pictures[names[row]] = buffer.getvalue()
    return pictures


def _images(extraction: Extraction, rows: Sequence[int]) -> Iterator[tuple[int, NDArray[Any], list[Found], list[int]]]:
    """The index, pixels, segments and rows of each image that `rows` lie on, one image at a time."""
    by_source: dict[int, list[int]] = {}
    for row in rows:
        by_source.setdefault(int(extraction.places[row, 0]), []).append(row)
    if not by_source:
        return
    store = cache.Cache(extraction.toolkit)
    for index, its in by_source.items():
        source = extraction.sources[index]
        measured = cache.load(store.entry(source)) or measure_image(source, extraction.toolkit)
        # The file may have gone or changed since it was measured, which is no reason to lose a whole study.
        if extraction.places[its, 1].max() < len(measured.segments):
            yield (
                index,
                read_image(source, extraction.toolkit).pixels,
                measured.segments,
                its,
            )


def _palette(classes: Sequence[str]) -> dict[str, str]:
    if len(classes) <= len(CLASSES):
        return dict(zip(classes, CLASSES, strict=False))
    return {name: f"hsl({25 + 300 * i // len(classes)}, 100%, {50 + 25 * (i % 2)}%)" for i, name in enumerate(classes)}


def _resized(shown: NDArray[np.uint8], scale: float) -> PIL.Image.Image:
    size = (max(1, round(shown.shape[1] * scale)), max(1, round(shown.shape[0] * scale)))
    method = PIL.Image.Resampling.NEAREST if scale >= 1 else PIL.Image.Resampling.BOX
    return PIL.Image.fromarray(shown).resize(size, method).convert("RGB")


def _draw_outline(
    picture: PIL.Image.Image, outline: Outline, scale: float, colour: str, width: int, origin: tuple[int, int]
) -> None:
    """Draw just outside the mask, so that the line hides none of the object."""
    left, top = outline[1] - origin[0], outline[0] - origin[1]
    x, y = round(left * scale), round(top * scale)
    size = (max(1, round((left + outline[3]) * scale) - x), max(1, round((top + outline[2]) * scale) - y))
    if not outline[2] or not outline[3]:
        return
    scaled = PIL.Image.fromarray(mask_of(outline)).resize(size, PIL.Image.Resampling.NEAREST)
    mask = np.pad(np.asarray(scaled), width)
    grown = mask
    for _ in range(width):
        grown = np.logical_or.reduce([grown, *(np.roll(grown, s, axis) for s in (1, -1) for axis in (0, 1))])
    picture.paste(colour, (x - width, y - width), PIL.Image.fromarray(grown & ~mask))


def _overlay(
    shown: NDArray[np.uint8], marks: Sequence[tuple[Found, str, str]], legend: Mapping[str, str]
) -> PIL.Image.Image:
    import matplotlib

    face = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"
    longest = max(shown.shape[:2])
    scale = LONGEST / longest if longest > LONGEST else max(1, 1200 // longest)
    picture = _resized(shown, scale)
    across = scale * float(np.median([np.sqrt(segment.area) for segment, _, _ in marks if not segment.rejected] or [0]))
    for segment, colour, _ in marks:
        _draw_outline(picture, segment.outline, scale, colour, 2 if across > 25 else 1, (0, 0))
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(face, int(np.clip(across / 3, 10, 28)))
    for segment, colour, text in marks:
        top, left, height, width, _ = segment.outline
        # A number would hide a small object, so there it stands beside it.
        x, anchor = (left + width / 2, "mm") if across > 25 else (left + width + 2, "lm")
        place = (x * scale, (top + height / 2) * scale)
        if segment.rejected and text:
            # The middle of a frame is not on it.
            place, anchor = ((left + int(mask_of(segment.outline)[0].argmax())) * scale, top * scale), "la"
        draw.text(place, text, colour, font, anchor, stroke_width=1, stroke_fill="black")
    font, x, y = ImageFont.truetype(face, 20), 10.0, 5
    entries = []
    for name, colour in legend.items():
        text = "■ " + " ".join(name.split())[:60]
        if x > 10 and x + font.getlength(text) > picture.width:
            x, y = 10, y + 28
        entries.append(((x, picture.height + y), text, colour))
        x += font.getlength(text) + 24
    whole = PIL.Image.new("RGB", (picture.width, picture.height + y + 30))
    whole.paste(picture)
    for place, text, colour in entries:
        ImageDraw.Draw(whole).text(place, text, colour, font)
    return whole
