"""Reads JPEG, PNG, TIFF and BMP files, by their content and at their full depth.

Colours of 16 bits and the samples of a many-band TIFF need imagecodecs. Pillow decodes the rest.
"""

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from selectfw.errors import InputError
from selectfw.plugin import profiles, tiff

MAX_PIXELS = 160_000_000
"""An A4 page at 1,200 dpi has 139 million."""
FORMATS = ("JPEG", "PNG", "TIFF", "BMP")

_SCREEN = 97
_ANIMATED = ("PNG", "GIF", "WEBP")
"""Formats whose further frames are images in their own right. Those of a JPEG are previews."""
_GREY_MODES = ("1", "L", "LA", "La")
_DEEP_GREY_MODES = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")
# For each EXIF orientation: whether to mirror left to right, then the quarter turns anticlockwise.
_UPRIGHT = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


@dataclass(frozen=True, eq=False)
class Picture:
    """An image the way up that a viewer shows it, with row 0 on top and black at 0."""

    pixels: NDArray[Any]
    """(H, W) grey or (H, W, 3) RGB, on the file's scale: uint8 or uint16, or others from a grey TIFF."""
    alpha: NDArray[Any] | None = None
    """(H, W), 0 where it is transparent."""
    indices: NDArray[Any] | None = None
    """(H, W) the entries of a palette image."""
    orientation: int = 1
    """The EXIF orientation that was undone."""
    white: int | None = None
    """The top of the scale, where the file says that it is below 65,535."""
    profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    """Across and down, as stored, if a scanner seems to have stated them."""
    step: float = 0.0
    """The mean step to which JPEG has rounded its brightness: about 6 at a quality of 95, and 29 at 75."""
    sharing: int = 1
    """How many pixels JPEG has given one colour: 2 at 4:2:2, and 4 at 4:2:0."""

    @property
    def opaque(self) -> NDArray[np.bool_] | None:
        """(H, W), or None where no pixel is more than half transparent."""
        if self.alpha is None:
            return None
        opaque = self.alpha > np.iinfo(self.alpha.dtype).max // 2
        return None if opaque.all() else opaque

    def srgb(self) -> NDArray[Any]:
        """The pixels in sRGB, with white at the top of their 8 or 16 bits. Other types stay as they are."""
        pixels = self.pixels
        if self.white is not None:
            levels = np.rint(np.arange(self.white + 1) * (65535 / self.white)).astype(np.uint16)
            pixels = levels[pixels]
        if self.profile and pixels.dtype in (np.uint8, np.uint16):
            pixels = profiles.to_srgb(pixels, self.profile)
        return pixels


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Stored pixels, turned as an EXIF orientation asks."""
    mirror, turns = _UPRIGHT.get(orientation, (0, 0))
    turned = np.rot90(pixels[:, ::-1] if mirror else pixels, turns)
    return np.ascontiguousarray(turned, turned.dtype.newbyteorder("="))


def read_picture(
    path: Path,
    band: int | None = None,
    *,
    deep: bool = True,
    as_stored: bool = False,
    formats: Sequence[str] | None = FORMATS,
) -> Picture:
    """Read a file's one image. Of several pages or samples, `band` chooses one, from 1.

    Without `deep`, colours may come in 8 bits. `as_stored` takes the first page, and heeds no tag on its tones.
    `formats` are Pillow's names, or None for all that it knows.
    """
    # Pillow warns about sizes below our own limit, and about metadata that we do not use.
    with warnings.catch_warnings(action="ignore"), _explained(path):
        if pages := tiff.pages(path):
            picture = _read_tiff(path, pages, band, deep, as_stored)
        else:
            picture = _read_plain(path, band, deep, as_stored, formats)
    return replace(picture, white=None, profile=None) if as_stored else picture


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(
            f"{path}: the image has more than {MAX_PIXELS:,} pixels. Cut it into parts, or reduce it."
        ) from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path}: this is not a readable JPEG, PNG, TIFF or BMP image. "
            "Save it as one, with 8 or 16 bits a colour, or remove it."
        ) from None
    except ModuleNotFoundError as error:
        raise InputError(f"{path}: reading it needs {error.name}. Install that with pip.") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, struct.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image ({reason}). Copy it again, or remove it.") from None
    except (IndexError, TypeError):
        # A tag's value lies beyond the file's end, or is of the wrong type.
        raise InputError(f"{path}: the image is cut short or damaged. Copy it again, or remove it.") from None


def _chosen(band: int | None, count: int) -> int:
    """The index of the band to read."""
    if band is None and count > 1:
        raise InputError(
            f"it holds {count} bands or pages, and only one can be measured. Choose it with the extractor's parameter "
            f"`band` (1 to {count}) if it has one, or save it as a file of its own."
        )
    if band is not None and not 1 <= band <= count:
        raise InputError(f"it has no band {band}, but {count} in all. Correct `band`, or leave it out.")
    return (band or 1) - 1


def _read_plain(path: Path, band: int | None, deep: bool, as_stored: bool, formats: Sequence[str] | None) -> Picture:
    image: Any
    with Image.open(path, formats=tuple(formats) if formats else None) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        frames = image.n_frames if image.format in _ANIMATED and not as_stored else 1
        if frame := _chosen(band, frames):
            image.seek(frame)
        profile = None if as_stored else image.info.get("icc_profile") or profiles.implied_by(image)
        deep_colour = image.format == "PNG" and image.mode in ("RGB", "RGBA") and ";16" in image.tile[0].args
        if deep and deep_colour and frames == 1:
            import imagecodecs

            picture = _split_alpha(np.asarray(imagecodecs.png_decode(path.read_bytes())))
        else:
            picture = _from_pillow(image, profile)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        dpi = _scanners(path, *image.info.get("dpi", (0, 0)))
        step = float(np.mean(getattr(image, "quantization", {}).get(0, 0)))
        # Pillow numbers 4:2:2 and 4:2:0 as 1 and 2.
        sharing = {1: 2, 2: 4}.get(JpegImagePlugin.get_sampling(image), 1)
    return replace(_turned(picture, orientation), profile=profile, dpi=dpi, step=step, sharing=sharing)


def _scanners(path: Path, across: float, down: float) -> tuple[float, float] | None:
    """A camera makes its resolution up, and programs that know none write that of a screen."""
    if not (across > _SCREEN and down > _SCREEN):
        return None
    with suppress(*profiles.DAMAGED_TAGS), Image.open(path) as image:
        if ExifTags.Base.ExposureTime in image.getexif().get_ifd(ExifTags.IFD.Exif):
            return None
    return float(across), float(down)


def _read_tiff(path: Path, pages: list[tiff.Page], band: int | None, deep: bool, as_stored: bool) -> Picture:
    if as_stored:
        page, sample = pages[0], 0
    else:
        bands = [(page, sample) for page in tiff.main_pages(pages) for sample in range(page.bands)]
        page, sample = bands[_chosen(band, len(bands))]
    if page.size[0] * page.size[1] * page.bands > MAX_PIXELS:
        raise Image.DecompressionBombError
    profile = None if as_stored else page.tags.get(ExifTags.Base.InterColorProfile)
    orientation = page.tags.get(ExifTags.Base.Orientation, 1)
    # Pillow keeps only the upper 8 bits of deep colours, and opens big-endian WhiteIsZero only up to 8 bits.
    deep_colour = page.rgb and page.bits == 16 and (deep or page.planar or page.white is not None)
    deep_inverse = page.white_is_zero and page.bits == 16 and page.big_endian
    if page.bands > 1 or deep_colour or deep_inverse:
        picture = _turned(_from_libtiff(path, page, sample), orientation)
    else:
        with Image.open(path, formats=("TIFF",)) as image:
            image.seek(page.index)
            # Pillow turns a TIFF itself as it loads it.
            picture = replace(_turned(_from_pillow(image, profile), 1), orientation=orientation)
    pixels, white = picture.pixels, page.white
    if pixels.dtype != np.uint16 or pixels.max() > (white or 0):
        white = None
    # Up to 8 bits, Pillow has inverted it already.
    if page.white_is_zero and (page.bits > 8 or page.bands > 1) and not as_stored:
        top = np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else max(1, np.nanmax(pixels))
        pixels = (white or top) - pixels
    return replace(picture, pixels=pixels, white=white, profile=profile, dpi=_scanners(path, *page.dpi))


def _from_libtiff(path: Path, page: tiff.Page, sample: int) -> Picture:
    import imagecodecs

    pixels = np.asarray(imagecodecs.tiff_decode(path.read_bytes(), index=page.index))
    if page.planar:
        pixels = np.moveaxis(pixels, 0, -1)
    if page.bands > 1:
        return Picture(pixels[..., sample])
    return _split_alpha(pixels[..., : 3 + page.has_alpha] if page.rgb else pixels)


def _from_pillow(image: Image.Image, profile: bytes | None) -> Picture:
    if image.mode == "CMYK":
        return Picture(np.asarray(profiles.from_inks(image, profile)))
    if image.mode in _DEEP_GREY_MODES:
        return Picture(np.asarray(image))
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if image.has_transparency_data:
        mode += "A"
    picture = _split_alpha(np.asarray(image if mode == image.mode else image.convert(mode)))
    return replace(picture, indices=np.asarray(image)) if image.mode == "P" else picture


def _split_alpha(pixels: NDArray[Any]) -> Picture:
    """A second or fourth channel is alpha."""
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return Picture(pixels)
    return Picture(pixels[..., :3] if pixels.shape[2] == 4 else pixels[..., 0], pixels[..., -1])


def _turned(picture: Picture, orientation: int) -> Picture:
    alpha, indices = (None if part is None else upright(part, orientation) for part in (picture.alpha, picture.indices))
    return Picture(upright(picture.pixels, orientation), alpha, indices, orientation)
