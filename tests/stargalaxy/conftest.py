import numpy as np
import pytest
from astropy.io import fits

from selectfw.data.images import extract
from selectfw.plugin import Hints, Image
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.extractors.stargalaxy import StarGalaxy
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.layers import Layout


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SELECTFW_CACHE", str(tmp_path / "cache"))


class Sky:
    """Draws objects, and measures them."""

    @staticmethod
    def radii(shape=(65, 65), x=32.0, y=32.0, ratio=1.0, angle=0.0):
        down, across = np.arange(shape[0])[:, None] - y, np.arange(shape[1]) - x
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        return np.sqrt((across * cos + down * sin) ** 2 + ((down * cos - across * sin) / ratio) ** 2)

    def moffat(self, fwhm, beta=5, **place):
        return (1 + (2 ** (1 / beta) - 1) * (2 * self.radii(**place) / fwhm) ** 2) ** -beta

    def frame(self, objects, shape=(200, 240), seed=0):
        """Unit noise on a sky of 100, with objects given as x, y, FWHM and height."""
        pixels = np.random.default_rng(seed).normal(100, 1, shape)
        for x, y, fwhm, height in objects:
            pixels += height * self.moffat(fwhm, shape=shape, x=x, y=y)
        return pixels

    @staticmethod
    def segment(pixels, saturation=np.inf, **params):
        image = Image(pixels, Layout((Chip(0, pixels.shape, saturation),)))
        [segment] = StarGalaxy().find(image, Hints(), StarGalaxy().defaults() | params)
        return segment

    def measure(self, pixels, saturation=np.inf, **params):
        return StarGalaxy().measure(self.segment(pixels, saturation, **params), StarGalaxy().defaults() | params)

    @staticmethod
    def header(ra=200.0, dec=36.0):
        cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": ra, "CRVAL2": dec, "CRPIX1": 1, "CRPIX2": 1}
        return fits.Header(cards | {"CDELT1": -1e-4, "CDELT2": 1e-4})

    @staticmethod
    def extract(path, names=("stargalaxy",), params=None, **images):
        images = {key: str(value) if hasattr(value, "name") else value for key, value in images.items()}
        return extract(
            DataSpec(path=str(path), images=images), installed(), [Use(name=n, params=params or {}) for n in names]
        )


@pytest.fixture(scope="session")
def sky():
    return Sky()
