"""What goes to a worker process, and what comes back."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    """The call function(common, *arguments). All of it travels by cloudpickle, so a notebook's classes can."""

    function: Callable[..., T]
    common: Any
    """What many tasks share, such as a table. A worker keeps it for as long as `common_key` stays the same."""
    common_key: str
    arguments: tuple[Any, ...]


class Cause(Enum):
    DIED = auto()
    """Two workers in turn died with the task in hand."""
    UNSENDABLE = auto()
    """The task could not be pickled, or a worker could not load it."""
    RAISED = auto()
    """The function raised an error, or gave a value that cannot be pickled."""


@dataclass(frozen=True)
class Failure:
    cause: Cause
    message: str = ""
    trace: str = ""


def failure(cause: Cause, error: BaseException) -> Failure:
    return Failure(cause, f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


class Notice(Enum):
    """What a worker says before its answer."""

    COMPILING = auto()
