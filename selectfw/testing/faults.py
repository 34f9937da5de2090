"""Collects what is wrong with a plugin, so that one run reports every check that fails."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from selectfw.plugin import Plugin


class ConformanceError(AssertionError):
    """A plugin breaks its contract. `faults` has a message for each check that failed, by the check's name."""

    def __init__(self, subject: str, faults: dict[str, str]) -> None:
        super().__init__(subject, faults)
        self.subject = subject
        self.faults = faults

    def __str__(self) -> str:
        lines = (f"- {check}: {message}" for check, message in self.faults.items())
        return "\n".join([f"{self.subject} breaks its contract.", *lines])


class Fault(Exception):
    """What is wrong, and how to mend it."""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Fault(message)


def require_equal(found: Any, expected: Any, what: str, remedy: str, tolerance: float = 1e-9) -> None:
    """`what` names the two things compared, as in "two fits"."""
    found = np.asarray(found, dtype=float)
    expected = np.asarray(expected, dtype=float)
    require(found.shape == expected.shape, f"{what} have the shapes {found.shape} and {expected.shape}. {remedy}")
    if (apart := ~np.isclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True)).any():
        place = tuple(np.argwhere(apart)[0].tolist())
        raise Fault(
            f"{what} differ in {apart.sum()} of {apart.size} values, "
            f"such as {found[place]:.9g} and {expected[place]:.9g} at {list(place)}. {remedy}"
        )


def require_arrays(arrays: Mapping[str, Any], method: str) -> None:
    """What a plugin's `method` gave must be fit to be saved."""
    for name, array in arrays.items():
        require(
            isinstance(array, np.ndarray) and not array.dtype.hasobject,
            f"`{method}` gave '{name}' as {array!r:.60}. Nothing is pickled, so give numpy arrays of numbers.",
        )


class Inspection:
    """The first fault that each check finds."""

    def __init__(self, plugin: Plugin) -> None:
        self.subject = f"The plugin '{getattr(plugin, 'name', type(plugin).__name__)}'"
        self.faults: dict[str, str] = {}
        self.crash: Exception | None = None

    @contextmanager
    def checking(self, check: str, case: str = "", on_crash: str = "Mend that line.") -> Iterator[None]:
        """`case` says on which input, as in "with groups"."""
        lead = f"{case}, " * bool(case)
        try:
            yield
        except Fault as fault:
            self.faults.setdefault(check, f"{lead}{fault}")
        except Exception as error:
            self.crash = self.crash or error
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
            self.faults.setdefault(check, f"{lead}it raised {cause}. {on_crash}")

    def conclude(self) -> None:
        __tracebackhide__ = True
        if self.faults:
            raise ConformanceError(self.subject, self.faults) from self.crash
