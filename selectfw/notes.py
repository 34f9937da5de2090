"""A remark for the summary, with the kind that decides where it is shown."""

from dataclasses import dataclass
from enum import StrEnum


class NoteKind(StrEnum):
    CAUTION = "caution"
    """It may bear on the answer, and stands beside it."""
    HOUSEKEEPING = "housekeeping"
    """What was filled in, flagged or left out as a matter of course. It stands with the data."""
    FAILURE = "failure"
    """A part of the run failed."""
    CHANCE = "chance"
    """The best model may be no better than guessing."""
    SELECTION = "selection"
    """Whether selection helped. Its figures are one study's own."""


@dataclass(frozen=True)
class Note:
    text: str
    kind: NoteKind = NoteKind.CAUTION
