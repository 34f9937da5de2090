"""What became of every row that was read."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

MOST_LISTED = 1000


class Reason(StrEnum):
    """Why a row takes no part in training or scoring."""

    EMPTY = "empty"
    COMMENT = "a comment"
    HEADER = "the header again"
    FOOTNOTE = "a footnote"
    SUMMARY = "a summary of other rows"
    UNMEASURED = "not measured, or of an odd size"
    UNLABELLED = "no label"
    REPEAT = "a repeat of another row"
    KNOWN_GROUP = "its group is in the training data"
    KNOWN_ROW = "a copy of a training row"


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row of a file that is no sample."""

    line: int
    reason: Reason
    file: str = ""


@dataclass(frozen=True)
class LeftOut:
    """The rows that one reason keeps out."""

    reason: Reason
    count: int
    rows: tuple[str, ...]
    """The first `MOST_LISTED`, each by its line in the file. For images, that file is `features.csv`."""


@dataclass(frozen=True)
class Account:
    """The rows that were read are those that were used, and those left out."""

    read: int = 0
    used: int = 0
    left_out: tuple[LeftOut, ...] = ()


def account_for(used: int, left_out: Iterable[tuple[Reason, str]]) -> Account:
    """From the number of rows that are used, and each other row's reason and place."""
    gathered: dict[Reason, list[str]] = {reason: [] for reason in Reason}
    for reason, place in left_out:
        gathered[reason].append(place)
    kinds = [LeftOut(reason, len(rows), tuple(rows[:MOST_LISTED])) for reason, rows in gathered.items() if rows]
    return Account(used + sum(kind.count for kind in kinds), used, tuple(kinds))
