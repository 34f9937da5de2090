"""A unit of work: one function of the training rows, whose result can be stored."""

import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias, TypeVar, get_type_hints

from selectfw.culprits import described
from selectfw.errors import InputError
from selectfw.files import archive
from selectfw.files.spill import give_back_memory
from selectfw.procedure.training import Training

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Unit:
    function: Callable[..., Any]
    """Called as function(training, *arguments). Its return annotation says how to restore the result."""
    training: Training
    arguments: tuple[Any, ...]
    code: dict[str, str]
    """A hash of each piece of code that the result depends on."""
    edition: dict[str, str]
    """A hash of the data, under one of how it was asked for."""
    seconds: float
    """How long it is expected to take."""

    @cached_property
    def key(self) -> str:
        return archive.digest((self.function.__qualname__, self.training.digest, self.arguments, self.code))

    def result(self, packed: bytes) -> Any:
        return archive.restore(_returns(self.function), archive.unpack(packed))


@cache
def _returns(function: Callable[..., Any]) -> Any:
    return get_type_hints(function)["return"]


@dataclass(frozen=True)
class Crash:
    """A unit raised an error or killed its worker. Crashes are not stored, so the next run tries again."""

    message: str
    trace: str = ""
    users_fault: bool = False


@dataclass(frozen=True)
class Batch:
    """Units, and whole jobs, that can run side by side."""

    units: Sequence["Unit | Job[Any]"]
    ahead: float = 0
    """The seconds that later batches of the same job are expected to take."""


Job: TypeAlias = Generator[Batch, list[Any], T]
"""Yields batches, is sent each unit's result or Crash and each job's value, and returns what it made of them."""


def perform(function: Callable[..., Any], training: Training, arguments: tuple[Any, ...]) -> bytes | Crash:
    give_back_memory(len(training.y))
    try:
        return archive.pack(function(training, *arguments))
    except InputError as error:
        return Crash(str(error), users_fault=True)
    except MemoryError:
        return Crash("it ran out of memory. Try fewer --jobs")
    except (Exception, SystemExit) as error:
        return Crash(described(error), traceback.format_exc())
