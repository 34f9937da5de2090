"""The results of a study or a campaign, as a program or a notebook sees them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from selectfw.errors import InputError, nearest
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.results.document.tables import tables_of
from selectfw.results.document.writer import document_of
from selectfw.results.files import read_results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    outcome: StudyOutcome | CampaignOutcome
    predictions: pd.DataFrame
    """The best model's prediction for every row: held out for a labelled row, else from the final model."""
    folder: Path | None = None

    @cached_property
    def document(self) -> dict[str, Any]:
        """The content of `results.json`."""
        return dict(document_of(self.outcome))

    @property
    def best(self) -> dict[str, Any]:
        return dict(self.document["best"])

    @property
    def models(self) -> list[dict[str, Any]]:
        return list(self.document["models"])

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self.outcome.notes]

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return tables_of(self.outcome, document_of(self.outcome))

    def table(self, name: str) -> pd.DataFrame:
        """The table that NAME.csv holds. It is empty where the study has nothing to say."""
        if name not in self._tables:
            raise InputError(f"There is no table '{name}'. {nearest(name, self._tables)}")
        return self._tables[name].copy()

    def tables(self) -> dict[str, pd.DataFrame]:
        """All that have rows."""
        return {name: table.copy() for name, table in self._tables.items() if len(table)}

    @property
    def ranking(self) -> pd.DataFrame:
        return self.table("ranking")

    @property
    def signals(self) -> pd.DataFrame:
        return self.table("signals")

    @property
    def panels(self) -> pd.DataFrame:
        return self.table("panels")

    @property
    def comparison(self) -> pd.DataFrame:
        return self.table("comparison")

    @property
    def path(self) -> pd.DataFrame:
        return self.table("path")

    def plot(self, name: str = "ranking") -> "Figure":
        """One of the report's figures, by the name of its SVG file."""
        from selectfw.report.figures import figure

        return figure(self.outcome, name)

    def __repr__(self) -> str:
        return f"<Results of '{self.outcome.name}'. {' '.join(self.outcome.answer)}>"

    def _repr_html_(self) -> str:
        from selectfw.report.page import notebook_summary

        return notebook_summary(self.outcome)


def load_results(folder: str | Path) -> Results:
    """The results that a run left in a folder."""
    return Results(*read_results(Path(folder)), Path(folder))
