"""Writes `results.json` and the tables beside it, and reads them again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from selectfw.errors import InputError
from selectfw.files.csv import read_csv, write_csv
from selectfw.records.campaign import CampaignOutcome
from selectfw.records.study import StudyOutcome
from selectfw.results.document import layout
from selectfw.results.document.migrations import migrate
from selectfw.results.document.reader import outcome_of
from selectfw.results.document.tables import EMPTY_PATH, tables_of
from selectfw.results.document.writer import document_of

FILE = "results.json"
STUDIES = "studies"
_ROWS_AT_ONCE = 50_000
"""Of the predictions, whose text takes many times the memory of their numbers."""


def write_results(outcome: StudyOutcome | CampaignOutcome, predictions: pd.DataFrame, folder: Path) -> None:
    document = document_of(outcome)
    (folder / FILE).write_bytes(_as_json(document))
    tables = {"path": pd.DataFrame(columns=list(EMPTY_PATH))}
    tables |= {name: table for name, table in tables_of(outcome, document).items() if len(table)}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    with (folder / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        for start in range(0, len(predictions), _ROWS_AT_ONCE):
            write_csv(predictions[start : start + _ROWS_AT_ONCE], file, header=not start)


def _as_json(document: layout.Document) -> bytes:
    """The standard library indents ten times as slowly."""
    text = to_json(document, indent=1)
    # Raises for NaN, which is no JSON.
    from_json(text, allow_inf_nan=False)
    return text + b"\n"


def study_folder(campaign: Path, number: str) -> Path:
    return campaign / STUDIES / number


def read_results(folder: Path) -> tuple[StudyOutcome | CampaignOutcome, pd.DataFrame]:
    """The outcome and the predictions that a run of this or an earlier release left in a folder."""
    outcome = read_outcome(folder)
    with _explaining_faults(folder):
        return outcome, read_csv(folder / "predictions.csv", text=("id", "label", "predicted", "source"))


def read_outcome(folder: Path) -> StudyOutcome | CampaignOutcome:
    file = folder / FILE
    with _explaining_faults(folder):
        stored = json.loads(file.read_bytes())
        if stored["format"] > layout.FORMAT:
            raise InputError(
                f"{file} has format {stored['format']}; this selectfw reads up to {layout.FORMAT}. Upgrade it."
            )
        migrate(stored)
        checker: TypeAdapter[layout.Document] = TypeAdapter(Annotated[layout.Document, Field(discriminator="kind")])
        return outcome_of(checker.validate_python(stored))


@contextmanager
def _explaining_faults(folder: Path) -> Iterator[None]:
    try:
        yield
        return
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Give the folder that a finished run wrote.") from None
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}"
    except (ValueError, LookupError, TypeError) as error:
        cause = str(error)
    raise InputError(f"The results in {folder} are damaged ({cause}). Run the study again.")
