"""The layout of `model.npz`, and its migrations. Nothing in the file is run or unpickled.

These types are the file format: the names of their fields are its keys. They hold no type of the engine's or of a
plugin's, so that those are free to change. To change one of these, raise `FORMAT` and add a migration.
"""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectfw.errors import InputError
from selectfw.files import archive
from selectfw.plugin import Floats, Ints

FORMAT = 2
FILE = "model.npz"


@dataclass(frozen=True, eq=False)
class StoredUse:
    name: str
    params: dict[str, Any]


@dataclass(frozen=True, eq=False)
class StoredStage:
    use: StoredUse
    inputs: list[str]
    """The preparation's inputs that its first stage lacks go past all stages, and follow their outputs."""
    state: dict[str, Floats]
    medians: Floats
    keeps_gaps: bool = False


@dataclass(frozen=True, eq=False)
class StoredForecast:
    column: int
    helpers: Ints
    centres: Floats
    weights: Floats
    mean: float


@dataclass(frozen=True, eq=False)
class StoredPreparation:
    inputs: list[str]
    medians: Floats
    stages: list[StoredStage]
    outputs: list[str]
    forecasts: list[StoredForecast]


@dataclass(frozen=True, eq=False)
class StoredScaling:
    columns: Ints
    centres: Floats
    spreads: Floats
    classes: Ints
    class_count: int


@dataclass(frozen=True, eq=False)
class StoredClouds:
    means: Floats
    deviations: Floats
    axes: Floats
    variances: Floats
    shapes: Floats
    contrasts: Floats


@dataclass(frozen=True, eq=False)
class StoredBentView(StoredClouds):
    places: Ints
    centres: Floats
    widths: Floats
    ends: Floats
    weights: Floats
    reaches: Floats


@dataclass(frozen=True, eq=False)
class StoredTerritory(StoredClouds):
    columns: Ints
    weights: Floats
    reaches: Floats
    reference: Floats
    ranges: Floats
    bent: StoredBentView | None = None


@dataclass(frozen=True, eq=False)
class StoredSample:
    X: Floats
    y: Ints
    priors: Floats
    weights: Floats
    groups: Ints | None
    variances: Floats
    positions: Ints
    names: list[str]
    classes: list[str]
    seed: int
    width: int


@dataclass(frozen=True, eq=False)
class StoredPredictor:
    classifier: str
    params: dict[str, Any]
    scaling: StoredScaling
    arrays: dict[str, NDArray[Any]] | None
    """What the classifier's `save` gave."""
    sample: StoredSample | None
    """Or else the rows to refit it on."""
    on_probes: Floats | None = None
    """Its own probabilities for the `probes`, when it was trained."""


@dataclass(frozen=True, eq=False)
class StoredCalibration:
    weights: Floats
    scales: Floats


@dataclass(frozen=True, eq=False)
class StoredAnswering:
    calibration: StoredCalibration | None
    costs: Floats | None


@dataclass(frozen=True, eq=False)
class StoredModel:
    members: dict[str, float]
    """The weights of the models that it averages, with the largest first. One classifier's model has only itself."""
    answering: StoredAnswering
    priors: Floats | None
    """The mix of classes that its probabilities assume."""
    territory: int | None
    """The place of that of its own columns."""
    effective_rows: Floats
    likeness: Floats
    """For each class, the independent rows that its error rate is worth, and how alike a group's mistakes are."""
    doubted: Floats | None = None
    """By class and answer, the share of the held-out mistakes that may be wrong labels."""


@dataclass(frozen=True, eq=False)
class StoredPanel:
    size: int
    model: str


@dataclass(frozen=True, eq=False)
class StoredModels:
    format: int
    classes: list[str]
    data: dict[str, Any]
    """How the training table was read, as the keys of a spec's `data:`."""
    recipe: dict[str, Any]
    """This and the next have format numbers of their own, which `data/` looks after."""
    image_recipe: dict[str, Any] | None
    preparation: StoredPreparation
    predictors: dict[str, StoredPredictor]
    """Of the models of one classifier."""
    models: dict[str, StoredModel]
    """By name, best first."""
    panels: list[StoredPanel]
    confusions: dict[str, list[list[int]]]
    """Each one's held-out confusion matrix."""
    territories: list[StoredTerritory]
    whole_territory: int | None
    """The place of that of all measured columns."""
    group_rows: float
    """How many rows a group had, on average."""
    smallest_class: int
    """Its number of training rows."""
    balanced: bool
    """Whether the models answer for the least balanced error."""
    probes: Floats | None = None
    """The mean of each class, before the preparation."""
    replicates: bool = False
    """Whether the rows of a group were measurements of one object."""
    inferable: Ints | None = None
    """The prepared columns whose gaps in new rows are judged by the other values."""
    of_inputs: StoredTerritory | None = None
    """Of all classes as one, before the preparation. It fills gaps for transforms that cannot take them."""
    steps: Floats | None = None
    """To which each input was rounded, or 0. None for the features of images."""


Content = dict[str, Any]


def _from_format_1(content: Content) -> Content:
    """Its models fill every gap with a median, are not calibrated, and answer the most probable class."""
    plain = {"calibration": None, "costs": None}
    predictors, unrelated = content["predictors"], np.zeros(len(content["classes"]))
    models = {
        name: {"members": {name: 1.0}, "answering": plain, "priors": None, "territory": place}
        | {"effective_rows": np.sum(content["confusions"][name], axis=1, dtype=float), "likeness": unrelated}
        for place, name in enumerate(predictors)
    }
    territories = [_territory_of_format_1(predictor) for predictor in predictors.values()]
    strangers = {"territories": territories, "whole_territory": None, "group_rows": 1.0, "smallest_class": 0}
    preparation = content["preparation"] | {"forecasts": []}
    return content | strangers | {"preparation": preparation, "models": models, "panels": [], "balanced": False}


def _territory_of_format_1(predictor: Content) -> Content:
    """It had one covariance for all classes, on the model's scaled columns, and limits in place of held-out rows."""
    old, scaling = predictor["territory"], predictor["scaling"]
    K, count = len(old["means"]), old["axes"].shape[1]
    return {
        "columns": scaling["columns"],
        "means": old["means"] * scaling["spreads"] + scaling["centres"],
        "deviations": old["deviations"] * scaling["spreads"],
        "axes": old["axes"],
        "variances": old["variances"],
        "shapes": np.tile(np.eye(count), (K, 1, 1)),
        "contrasts": np.zeros((K, count, 0)),
        "weights": np.array([1.0, 0.0]),
        "reaches": old["limits"],
        "reference": np.empty(0),
        "ranges": np.full((2, len(scaling["columns"])), np.nan),
    }


MIGRATIONS: dict[int, Callable[[Content], Content]] = {1: _from_format_1}
"""For each older format, what turns a file's content into that of the next format."""


def write_models(models: StoredModels, folder: Path) -> None:
    with (folder / FILE).open("wb") as stream:
        archive.write(models, stream)


def read_models(file: Path) -> StoredModels:
    try:
        content = _content(file)
        if content["format"] <= FORMAT:
            for older in range(content["format"], FORMAT):
                content = MIGRATIONS[older](content) | {"format": older + 1}
            models: StoredModels = archive.restore(StoredModels, content)
            return models
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{file}: {error.strerror}. Give the folder that a finished run wrote.") from None
    except Exception as error:
        cause = str(error).splitlines()[0][:100] if str(error) else type(error).__name__
        raise InputError(f"{file} is damaged or is no model ({cause}). Run the study again.") from None
    raise InputError(f"{file} has format {content['format']}; this selectfw reads up to {FORMAT}. Upgrade it.")


def _content(file: Path) -> Content:
    with zipfile.ZipFile(file) as members:
        if any(member.compress_type != zipfile.ZIP_STORED for member in members.infolist()):
            raise ValueError("it is compressed, which no model is")
    content: Content = archive.unpack(file.read_bytes())
    return content
