"""Converts colours from the ICC profile of their file to sRGB."""

import io
import struct
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from selectfw.errors import InputError

DAMAGED_TAGS = (OSError, ValueError, LookupError, TypeError, SyntaxError, struct.error)
"""What Pillow raises for a part of the EXIF data that is missing or unreadable. The picture is sound all the same."""
_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC
_D65 = (0.3127, 0.329, 1.0)
_PRIMARIES = (0.64, 0.33, 1.0, 0.3, 0.6, 1.0, 0.15, 0.06, 1.0)
"""Those of sRGB. Each colour is x, y and Y."""


def to_srgb(pixels: NDArray[Any], profile: bytes) -> NDArray[Any]:
    """(H, W) grey or (H, W, 3) RGB pixels of 8 or 16 bits, at the same depth. Grey stays grey."""
    mode = "L" if pixels.ndim == 2 else "RGB"
    transform = _transform(profile, mode)
    if transform is None:
        return pixels
    if pixels.dtype == np.uint8:
        colours = np.asarray(transform.apply(Image.fromarray(pixels)))
    else:
        import imagecodecs

        space = "gray" if mode == "L" else "rgb"
        # LittleCMS would otherwise interpolate in a table, which errs by more than an 8-bit level.
        exact = int(ImageCms.Flags.NOOPTIMIZE)
        colours = imagecodecs.cms_transform(
            pixels, profile, _SRGB.tobytes(), colorspace=space, outcolorspace="rgb", intent=int(_INTENT), flags=exact
        )
    return np.ascontiguousarray(colours[..., 1]) if mode == "L" else colours


def implied_by(image: Image.Image) -> bytes | None:
    """The profile of a file that only names its colours: a camera's Adobe RGB (DCF 2.0), or a PNG's own gamma."""
    gamma = None if "srgb" in image.info else image.info.get("gamma")
    # Some programs write 2.2 for 1/2.2.
    has_own_gamma = bool(gamma and 0.3 < gamma <= 1 and abs(gamma - 1 / 2.2) > 0.05)
    if not has_own_gamma and not _is_adobe_rgb(image):
        return None
    import imagecodecs

    if not gamma:
        return bytes(imagecodecs.cms_profile("adobergb"))
    if Image.getmodebase(image.mode) == "L":
        return bytes(imagecodecs.cms_profile("gray", whitepoint=_D65, gamma=1 / gamma))
    return bytes(imagecodecs.cms_profile("rgb", whitepoint=_D65, primaries=_PRIMARIES, gamma=1 / gamma))


def _is_adobe_rgb(image: Image.Image) -> bool:
    if image.format in ("JPEG", "MPO"):
        with suppress(*DAMAGED_TAGS):
            return image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    return False


def from_inks(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A CMYK image as RGB."""
    transform = _transform(profile, "CMYK") if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB already, or that was left over from an image of another mode."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if _MODES.get(source.profile.xcolor_space.strip()) != mode:
            return None
        # LittleCMS's table for grey is too coarse in the darks.
        flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
        transform = ImageCms.buildTransform(source, _SRGB, mode, "RGB", _INTENT, flags)
    except (OSError, ImageCms.PyCMSError):
        raise InputError("its colour profile is damaged. Save it again in sRGB.") from None
    if mode == "CMYK":
        return transform
    # The many sRGB profiles differ in their rounding, which is no reason to touch a pixel.
    levels = np.arange(0, 256, 17, dtype=np.uint8)
    grid = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    probe = Image.fromarray(grid).convert(mode)
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).mean() > 0.5 else None
