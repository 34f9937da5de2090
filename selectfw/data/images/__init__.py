"""Turns images into a table of features. It knows no file format and no extractor."""

from selectfw.data.images.drawing import overlay_names, thumbnails, write_overlays
from selectfw.data.images.engine import extract, extract_new
from selectfw.data.images.extraction import Extraction, ImageRecipe
from selectfw.data.images.files import write_files, write_rejects

__all__ = [
    "Extraction",
    "ImageRecipe",
    "extract",
    "extract_new",
    "overlay_names",
    "thumbnails",
    "write_files",
    "write_overlays",
    "write_rejects",
]
