"""The models of a study in `model.npz`, and prediction with them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from selectfw.data.cleaning.new_rows import read_rows
from selectfw.data.reading.recipe import TableRecipe
from selectfw.errors import InputError, listing, nearest
from selectfw.frames import as_frame
from selectfw.plugin import Classifier, Floats
from selectfw.progress import SILENT, Progress
from selectfw.records.basics import ModelId, Variant
from selectfw.registry import Registry, installed
from selectfw.results.model_file import FILE, StoredModels, read_models
from selectfw.results.predictions import prediction_table
from selectfw.results.storing import restore_answering, restore_predictor, restore_preparation, restore_regions
from selectfw.spec.data import DataSpec

if TYPE_CHECKING:
    from selectfw.data.images import Extraction

_CELLS = 1 << 21
"""The most values that are prepared at once."""


class _Member:
    """One classifier's model, alone or in an average."""

    def __init__(self, stored: StoredModels, name: str, registry: Registry) -> None:
        self.predictor = restore_predictor(stored.predictors[name])
        self.regions = restore_regions(stored.predictors[name].territory)
        self.answering = restore_answering(stored.models[name].answering)
        self.model = self.predictor.model(registry.classifiers[self.predictor.classifier])

    def own_probabilities(self, prepared: Floats) -> Floats:
        return self.predictor.scaling.probabilities(self.model, prepared)

    def far(self, prepared: Floats) -> NDArray[np.bool_]:
        return self.regions.far(self.predictor.scaling.rows(prepared))


class SavedModel:
    """One model of a study, ready for new rows."""

    def __init__(self, stored: StoredModels, name: str, registry: Registry) -> None:
        self.stored = stored
        self.name = name
        self.registry = registry
        self.reading = DataSpec.model_validate(stored.data)
        self.preparation = restore_preparation(stored.preparation, registry.transforms)
        self.answering = restore_answering(stored.models[name].answering)
        self._members = [
            (_Member(stored, each, registry), weight) for each, weight in stored.models[name].members.items()
        ]
        self.classes = stored.classes
        used = np.concatenate([member.predictor.scaling.columns for member, _ in self._members])
        self.features = [self.preparation.outputs[j] for j in np.unique(used)]
        self._inputs = self.preparation.needs(self.features)
        sources = TableRecipe.model_validate(stored.recipe).sources(self._inputs)
        self.columns = list(dict.fromkeys(sources.values()))
        """The columns that a new table must have."""
        self.notes: list[str] = []
        """Remarks on the tables that it has read, such as sheets that it left unread."""

    def _probabilities(self, prepared: Floats) -> Floats:
        if len(self._members) == 1:
            return self.answering.probabilities(self._members[0][0].own_probabilities(prepared))
        parts = [
            weight * each.answering.probabilities(each.own_probabilities(prepared)) for each, weight in self._members
        ]
        return self.answering.probabilities(np.sum(parts, axis=0))

    def _predict(self, ids: Any, X: Floats) -> pd.DataFrame:
        """`X` has the `_inputs`."""
        preparation = self.preparation
        places = np.flatnonzero(np.isin(preparation.inputs, self._inputs))
        probabilities = np.empty((len(X), len(self.classes)))
        far = np.empty(len(X), dtype=bool)
        step = max(1, _CELLS // len(preparation.inputs))
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            whole = np.full((len(X[rows]), len(preparation.inputs)), np.nan)
            whole[:, places] = X[rows]
            prepared = preparation.apply(whole)
            probabilities[rows] = self._probabilities(prepared)
            # For an average: by members that have half of its weight, or more.
            far[rows] = sum(weight * member.far(prepared) for member, weight in self._members) >= 0.5 - 1e-9
        # A row with no value at all would get the class of the medians.
        missing = np.isnan(X).sum(axis=1)
        probabilities[missing == len(self._inputs)] = np.nan
        return prediction_table(ids, probabilities, self.classes, self.answering).assign(far=far, missing=missing)

    def batches(self, table: str | Path | pd.DataFrame) -> Iterator[pd.DataFrame]:
        """`predict` for a table, a part at a time, so that a large delimited file needs little memory.

        What the user should know of how it was read is added to `notes`.
        """
        source = table if isinstance(table, pd.DataFrame) else Path(table)
        for rows in read_rows(source, self.registry, self._inputs, self.reading, self.stored.recipe):
            self.notes += [note for note in rows.notes if note not in self.notes]
            if rows.ids:
                yield self._predict(rows.ids, rows.X)

    def _has(self, path: Path, column: str) -> bool:
        try:
            return bool(next(read_rows(path, self.registry, [column], self.reading, self.stored.recipe)))
        except InputError:
            return False

    def takes_images(self, path: Path) -> bool:
        """Whether to measure what is at a path, rather than read it as a table of features."""
        if self.stored.image_recipe is None:
            return False
        try:
            next(read_rows(path, self.registry, self._inputs, self.reading, self.stored.recipe))
        except InputError:
            # A table with some of the features is one that lacks the rest, not a list of images.
            return path.is_dir() or not any(self._has(path, name) for name in self._inputs[:3])
        return False

    def measure(
        self,
        paths: list[Path],
        catalogue: Path | None = None,
        masks: Path | None = None,
        jobs: int = 1,
        progress: Progress = SILENT,
    ) -> tuple[pd.DataFrame, "Extraction"]:
        """Predictions for the objects of some images, and their measurements."""
        from selectfw.data.images import ImageRecipe, extract_new

        recipe = ImageRecipe.model_validate(self.stored.image_recipe)
        found = extract_new(
            [path.absolute() for path in paths], self.registry, recipe, jobs, progress, catalogue, masks
        )
        table = pd.concat(self.batches(found.table), ignore_index=True)
        about = found.table[["id", "image", "flags"]].reset_index(drop=True)
        return table.assign(**{str(name): about[name] for name in about}), found

    def predict(self, data: Any) -> pd.DataFrame:
        """A row for each row of a table, or each object of some images: id, predicted, p_CLASS, far and missing.

        `far` flags a row that is unlike every class. `missing` counts the values that were filled in.
        """
        if hasattr(data, "to_pandas") or isinstance(data, Mapping):
            data = as_frame(data)
        if not isinstance(data, pd.DataFrame | str | Path):
            raise InputError(f"Give a DataFrame or a file with the columns {listing(self.columns)}.")
        if not isinstance(data, pd.DataFrame) and self.takes_images(Path(data)):
            return self.measure([Path(data)])[0]
        table = pd.concat(self.batches(data), ignore_index=True)
        return table.set_axis(data.index) if isinstance(data, pd.DataFrame) and len(data) == len(table) else table


def load_model(
    results_dir: str | Path, name: str | None = None, *, size: int | None = None, classifier: Classifier | None = None
) -> SavedModel:
    """The best model in a results folder, or the one named as in `comparison.csv`, such as `lda` or `lda:all`.

    With `size`, it is the panel of so many features.
    A model whose classifier was given to `run` as an object needs that object again, as `classifier`.
    """
    path = Path(results_dir)
    stored = read_models(path if path.is_file() else path / FILE)
    if size is not None:
        name = _panel(stored, path, name, size)
    elif name is None:
        name = next(iter(stored.models))
    elif name not in stored.models:
        on_all = ModelId(name, Variant.ALL).name
        if on_all not in stored.models:
            raise InputError(f"{path} has no model '{name}'. {nearest(name, stored.models)}")
        name = on_all
    try:
        needed = [stored.predictors[member].classifier for member in stored.models[name].members]
        model = SavedModel(stored, name, _registry(needed, classifier))
        model._predict(["trial"], np.zeros((1, len(model._inputs))))
    except InputError:
        raise
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"The model in {path} is damaged ({error}). Run the study again.") from None
    return model


def _panel(stored: StoredModels, path: Path, name: str | None, size: int) -> str:
    if name is not None:
        raise InputError("Give either a model's name or a panel's size. A panel has its own classifier.")
    names = {panel.size: panel.model for panel in stored.panels}
    if not names:
        raise InputError(f"{path} has no panels. Run the study again, with a search and without panels: {{sizes: []}}.")
    if size not in names:
        remedy = f"Choose from {listing(names, 30)}, or add it to panels.sizes and run again."
        raise InputError(f"{path} has no panel of size {size!r}. {remedy}")
    return names[size]


def _registry(needed: list[str], classifier: Classifier | None) -> Registry:
    if classifier is not None and not (isinstance(classifier, Classifier) and hasattr(classifier, "name")):
        raise InputError(f"classifier cannot be {classifier!r}. Give the object that the study's spec had.")
    registry = installed().including([classifier] if classifier else [])
    if lacking := [name for name in needed if name.casefold() not in registry.classifiers.installed]:
        remedy = "Install its package or, if the study had it as an object, give load_model that as classifier=."
        raise InputError(
            " ".join([f"There is no classifier '{lacking[0]}', which the model needs.", *registry.broken, remedy])
        )
    return registry
