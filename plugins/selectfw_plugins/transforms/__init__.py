"""Transforms of spectra, and arithmetic on columns."""

from selectfw.plugin import Transform, hookimpl
from selectfw_plugins.transforms.arithmetic import Differences, Log, Ratios
from selectfw_plugins.transforms.filters import Filters
from selectfw_plugins.transforms.spectra import Crop, Detrend, Msc, Savgol, Snv


@hookimpl
def selectfw_transforms() -> list[Transform]:
    return [Snv(), Msc(), Detrend(), Savgol(), Crop(), Filters(), Log(), Differences(), Ratios()]
