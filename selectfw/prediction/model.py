"""The models of a study in `model.npz`, and prediction with them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selectfw.data.images import Extraction, ImageRecipe, extract_new
from selectfw.data.reading.recipe import TableRecipe
from selectfw.errors import Drift, InputError, listing, nearest
from selectfw.frames import as_frame
from selectfw.plugin import Classifier
from selectfw.prediction.judge import Judge
from selectfw.prediction.mix import Priors
from selectfw.prediction.predictions import Predictions
from selectfw.prediction.purity import Limits
from selectfw.prediction.sources import Part, TableReader, TableSource, of_images, of_tables
from selectfw.progress import SILENT, Progress
from selectfw.records.basics import ModelId, Variant
from selectfw.records.campaign import CampaignOutcome
from selectfw.registry import Registry, installed
from selectfw.results.files import STUDIES, read_outcome, study_folder
from selectfw.results.model_file import FILE, StoredModels, read_models


class SavedModel:
    """One model of a study, ready for new rows."""

    def __init__(self, stored: StoredModels, name: str, registry: Registry) -> None:
        self.stored = stored
        self.name = name
        self.registry = registry
        self.classes = stored.classes
        self._judge = Judge(stored, name, registry)
        # A damaged model shows here, and not in the middle of a long table.
        self._judge(np.zeros((1, len(self._judge.preparation.inputs))))
        self._reader = TableReader(stored, self._judge, registry)
        self.features = self._judge.features
        sources = TableRecipe.model_validate(stored.recipe).sources(self._judge.needed)
        self.columns = list(dict.fromkeys(sources.values()))
        """The columns that a new table must have."""
        self.notes = self._reader.notes
        """Remarks on the data that it was given last, such as sheets that it left unread."""

    def predict(
        self,
        data: Any,
        *,
        priors: Priors | None = None,
        keep: str | Sequence[str] | None = None,
        by: str | None = None,
        anyway: bool = False,
        settings: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """A row for each row of a table, or each object of some images: id, predicted, p_CLASS, far and more.

        Raises `Drift` if a batch is unlike training, unless it is to be answered `anyway`.
        `settings` are facts about new images, such as their `fwhm`. `by` is the column that names each row's lot.
        """
        with self.predictions(priors, anyway) as predictions:
            self._fill(predictions, data, _names(keep), by, settings, anyway)
            return _indexed(predictions.table(), data)

    def composition(
        self, data: Any, *, by: str | None = None, anyway: bool = False, settings: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """The share of each class, and of the unknown, with 95% intervals: in a table, on each image, or `by` lot."""
        with self.predictions(None, anyway) as predictions:
            images = self._fill(predictions, data, (), by, settings, anyway)
            return predictions.composition(lot_heading(images, by))

    def purity(
        self,
        data: Any,
        limit: float | str | Mapping[str, float | str],
        *,
        of: str | None = None,
        by: str | None = None,
        anyway: bool = False,
        settings: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Whether each lot is within a `limit`, such as 0.02 or "2%": pass, fail or too few to tell.

        The limit is on all that is not `of` one class, which by default is the lot's commonest. A mapping sets limits
        by name: on `other`, on a class, on `unknown` or on `broken`.
        """
        limits = Limits.of(limit, of, self.classes)
        with self.predictions(None, anyway) as predictions:
            images = self._fill(predictions, data, (), by, settings, anyway)
            return predictions.purity(lot_heading(images, by), limits)

    def _fill(
        self,
        predictions: Predictions,
        data: Any,
        keep: Sequence[str],
        by: str | None,
        settings: Mapping[str, Any] | None,
        anyway: bool,
    ) -> bool:
        """Whether the data was images."""
        self.notes = self._reader.notes = []
        has_names = hasattr(data, "to_pandas") or (isinstance(data, np.ndarray) and data.dtype.names)
        source = as_frame(data) if has_names or isinstance(data, Mapping) else data
        if not isinstance(source, pd.DataFrame | str | Path):
            raise InputError(f"Give a DataFrame or a file with the columns {listing(self.columns)}.")
        table = source if isinstance(source, pd.DataFrame) else Path(source)
        found = None
        if isinstance(table, Path) and self.takes_images(table):
            found = self.extract([table], settings=settings)
        elif settings:
            raise InputError("settings are for images, and a model that was trained on images.")
        predictions.take(self.parts(found or [table], keep, by=None if by is None else str(by)))
        said = [*(note.text for note in (found.notes if found else ())), *predictions.notes]
        self.notes += [note for note in said if note not in self.notes]
        if predictions.drift and not anyway:
            raise Drift(predictions.drift, "anyway=True", _indexed(predictions.table(), data))
        return found is not None

    def predictions(self, priors: Priors | None, anyway: bool) -> Predictions:
        """Empty, until they `take` some `parts`."""
        return Predictions(self.stored, self.name, self._judge, priors, anyway)

    def parts(
        self,
        data: Extraction | Sequence[TableSource],
        keep: Sequence[str],
        sheet: str | None = None,
        by: str | None = None,
    ) -> Iterator[Part]:
        """A large delimited file is read a part at a time."""
        if isinstance(data, Extraction):
            return of_images(self._reader, data, keep, by)
        return of_tables(self._reader, data, keep, sheet, by)

    def takes_images(self, path: Path) -> bool:
        """Whether to measure what is at a path, rather than read it as a table of features."""
        if self.stored.image_recipe is None or self._reader.has(path, self._judge.needed):
            return False
        # A table with some of the features is one that lacks the rest, not a list of images.
        return path.is_dir() or not any(self._reader.has(path, [name]) for name in self._judge.needed[:3])

    def extract(
        self,
        paths: Sequence[Path],
        catalogue: Path | None = None,
        masks: Path | None = None,
        settings: Mapping[str, Any] | None = None,
        jobs: int = 1,
        progress: Progress = SILENT,
    ) -> Extraction:
        """Measure new images as those of training were."""
        recipe = ImageRecipe.model_validate(self.stored.image_recipe)
        absolute = [path.absolute() for path in paths]
        return extract_new(
            absolute, self.registry, recipe, jobs, progress, catalogue, masks, settings, self._judge.needed
        )


def lot_heading(images: bool, by: str | None) -> str:
    """Of the column that names the lots in a composition, or in verdicts."""
    if by is not None:
        return "lot"
    return "image" if images else "file"


def _names(columns: Any) -> list[str]:
    """From none, one or many. A DataFrame may name its columns by numbers."""
    if columns is None:
        return []
    return [str(name) for name in (columns if pd.api.types.is_list_like(columns) else [columns])]


def _indexed(table: pd.DataFrame, data: Any) -> pd.DataFrame:
    return table.set_axis(data.index) if isinstance(data, pd.DataFrame) and len(data) == len(table) else table


def load_model(
    results_dir: str | Path, name: str | None = None, *, size: int | None = None, classifier: Classifier | None = None
) -> SavedModel:
    """The best model in a results folder, or the one named as in `comparison.csv`, such as `lda` or `lda:all`.

    With `size`, it is the panel of so many features.
    A model whose classifier was given to `run` as an object needs that object again, as `classifier`.
    """
    path = Path(results_dir)
    if size is not None and (path / STUDIES).is_dir():
        path = _home_of_panel(path, size)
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
        return SavedModel(stored, name, _registry(needed, classifier))
    except InputError:
        raise
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"The model in {path} is damaged ({error}). Run the study again.") from None


def _home_of_panel(folder: Path, size: int) -> Path:
    """A campaign lists the best panel of each size, which need not be from its best study."""
    outcome = read_outcome(folder)
    panels = outcome.datasets[0].panels if isinstance(outcome, CampaignOutcome) else ()
    return next((study_folder(folder, each.study) for each in panels if each.panel.size == size), folder)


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
