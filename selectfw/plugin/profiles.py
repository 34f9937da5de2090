"""Converts colours from the ICC profile of their file to sRGB."""

import io
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from selectfw.errors import InputError

_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC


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
        transform = ImageCms.buildTransform(source, _SRGB, mode, "RGB", _INTENT)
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
