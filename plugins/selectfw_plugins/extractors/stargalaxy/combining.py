"""Makes one image of its bands: planes on the same pixels, and the picture in which objects are found."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.plugin import Image, InputError, Params, listing
from selectfw_plugins.extractors.stargalaxy.chips import Chip
from selectfw_plugins.extractors.stargalaxy.exposure import Exposure, check_zero_points
from selectfw_plugins.extractors.stargalaxy.layers import Layer, Layout
from selectfw_plugins.extractors.stargalaxy.names import band, band_name, in_order, wanted_bands
from selectfw_plugins.extractors.stargalaxy.resampling import Light, resampled
from selectfw_plugins.extractors.stargalaxy.sky import flat_sky, relative_noise

SUM = "sum"


def combined(layers: Mapping[str, Layer], params: Params, main: str | None = None) -> Image:
    """On the pixels of the band `main`, or by default of the detection band or the first."""
    names, detection = _chosen(list(layers), params), params["detection"]
    if len(names) == 1:
        layer = layers[names[0]]
        return Image(layer.pixels, layer.layout, bad=np.isnan(layer.pixels), weights=layer.weights)
    shaping = names if detection == SUM else [band_name(detection)]
    if shaping[0] not in names:
        raise InputError(f"it has no band '{detection}'. Set `detection` to {SUM}, or one of {listing(names, 12)}.")
    check_zero_points({name: layers[name].layout.exposures[0] for name in names}, params)
    grid = layers[main or shaping[0]]
    planes = np.full((*grid.pixels.shape, len(names)), np.nan, dtype=np.float32)
    pixels = np.full(grid.pixels.shape, np.nan, dtype=np.float32)
    variance = np.ones(grid.pixels.shape, dtype=np.float32)
    chips, exposures = [], []
    for chip, exposure in zip(grid.layout.chips, grid.layout.exposures, strict=True):
        lights = {name: _on_chip(layers[name], chip) for name in names}
        for at, light in enumerate(lights.values()):
            planes[(*chip.part, at)] = np.where(light.clipped, np.nan, light.flux)
        pixels[chip.part], variance[chip.part], level = _summed([lights[name] for name in shaping])
        chips.append(chip.changed(saturation=level))
        exposures.append(_of_sum(exposure, [layers[name].layout.exposures[0] for name in shaping]))
    for at, name in enumerate(names):
        if np.isnan(planes[..., at]).all():
            raise InputError(f"its band {name} has no data where the others do. Check its WCS, or set `bands`.")
    notes = tuple(dict.fromkeys(note for name in names for note in layers[name].layout.notes))
    layout = Layout(tuple(chips), notes, tuple(exposures))
    weights = None if np.ptp(variance) == 0 else 1 / variance
    return Image(pixels, layout, bands=tuple(map(band, names)), planes=planes, bad=np.isnan(pixels), weights=weights)


def _chosen(names: list[str], params: Params) -> list[str]:
    """The wanted bands, if all are there. A model's own check words the lack better than we could."""
    wanted = wanted_bands(params)
    if wanted and set(wanted) <= set(names):
        return in_order(wanted)
    if wanted and "trained_bands" not in params and (len(wanted) > 1 or len(names) > 1):
        present = listing(names, 12) if len(names) > 1 else "one band"
        raise InputError(f"it has {present}, where `bands` asks for {listing(wanted, 12)}. Give a file for each.")
    return in_order(names)


def _on_chip(layer: Layer, target: Chip) -> Light:
    """A band's flux, in nanomaggies if its zero point is known."""
    whole = None
    for chip, exposure in zip(layer.layout.chips, layer.layout.exposures, strict=True):
        raw = layer.pixels[chip.part]
        flux = (raw - flat_sky(_sample(raw))[0]) * exposure.flux_scale
        variance = None if layer.weights is None else relative_noise(layer.weights[chip.part]) ** 2
        light = resampled(Light(flux, raw >= chip.saturation, variance), chip, target)
        if light is not None:
            whole = light if whole is None else _filled(whole, light)
    return whole or Light(np.full(target.shape, np.nan), np.zeros(target.shape, dtype=bool), None)


def _filled(light: Light, other: Light) -> Light:
    gaps = np.isnan(light.flux)
    variance = None
    if light.variance is not None and other.variance is not None:
        variance = np.where(gaps, other.variance, light.variance)
    return Light(np.where(gaps, other.flux, light.flux), light.clipped | other.clipped, variance)


def _sample(pixels: NDArray[Any]) -> NDArray[Any]:
    step = 1 + max(pixels.shape) // 512
    return np.ascontiguousarray(pixels[::step, ::step], dtype=float)


def _summed(lights: Sequence[Light]) -> tuple[NDArray[Any], NDArray[Any], float]:
    """The mean of the bands that each pixel has, in units of their noise; its relative variance; its saturation.

    A band thus counts by its depth, and not by its units.
    """
    noises = np.array([flat_sky(_sample(light.flux))[1] for light in lights])
    known = np.isfinite(noises) & (noises > 0)
    shares = np.divide(noises[known].min(initial=np.inf), noises, out=np.zeros(len(noises)), where=known)
    total, weight, spread = np.zeros((3, *lights[0].flux.shape), dtype=np.float32)
    for light, share in zip(lights, shares.tolist(), strict=True):
        present = np.isfinite(light.flux) & (share > 0)
        total += np.where(present, share * light.flux, 0)
        weight += share * present
        spread += present if light.variance is None else present * light.variance
    with np.errstate(invalid="ignore", divide="ignore"):
        pixels, variance = total / weight, spread / weight**2
    if not (weight > 0).any():
        return pixels, np.ones(pixels.shape), math.inf
    usual = _sample(variance)[_sample(weight) > 0]
    variance[weight == 0] = np.median(usual) if len(usual) else 1
    # Where one band is clipped the sum is too low, so all of it is cut off at the least such value.
    clipped = np.logical_or.reduce([light.clipped for light in lights]) & (weight > 0)
    level = float(pixels[clipped].min()) if clipped.any() else math.inf
    return np.minimum(pixels, level), variance, level


def _of_sum(grid: Exposure, bands: Sequence[Exposure]) -> Exposure:
    """Its fluxes are scaled already, and its stated seeing is the mean."""
    widths = [each.fwhm * np.nan_to_num(each.pixel_scale / grid.pixel_scale, nan=1) for each in bands]
    return replace(grid, zero_point=math.nan, fwhm=float(np.mean(widths)))
