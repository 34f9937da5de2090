"""Writes `results.json` and the tables beside it, and reads them again."""

import json
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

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


def write_results(outcome: StudyOutcome | CampaignOutcome, predictions: pd.DataFrame, folder: Path) -> None:
    text = json.dumps(document_of(outcome), indent=1, ensure_ascii=False, allow_nan=False)
    (folder / FILE).write_text(text + "\n", encoding="utf-8")
    tables = {"path": pd.DataFrame(columns=list(EMPTY_PATH)), "predictions": predictions}
    tables |= {name: table for name, table in tables_of(outcome).items() if len(table)}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")


def read_results(folder: Path) -> tuple[StudyOutcome | CampaignOutcome, pd.DataFrame]:
    """The outcome and the predictions that a run of this or an earlier release left in a folder."""
    file = folder / FILE
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > layout.FORMAT:
            raise InputError(
                f"{file} has format {stored['format']}; this selectfw reads up to {layout.FORMAT}. Upgrade it."
            )
        migrate(stored)
        checker: TypeAdapter[layout.Document] = TypeAdapter(Annotated[layout.Document, Field(discriminator="kind")])
        outcome = outcome_of(checker.validate_python(stored))
        return outcome, read_csv(folder / "predictions.csv", text=("id", "label", "predicted", "source"))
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
