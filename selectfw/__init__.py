"""Which measurements separate your classes, and with which classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selectfw.errors import CannotFit, Drift, InputError

if TYPE_CHECKING:
    from selectfw.api import run
    from selectfw.arrays import leave_one_out, select
    from selectfw.prediction.model import load_model
    from selectfw.viewing import Results, load_results

__all__ = [
    "CannotFit",
    "Drift",
    "InputError",
    "Results",
    "leave_one_out",
    "load_model",
    "load_results",
    "run",
    "select",
]

# Loaded on first use, so that the command line and plugins start without pandas.
_HOMES = {
    "run": "selectfw.api",
    "load_model": "selectfw.prediction.model",
    "Results": "selectfw.viewing",
    "load_results": "selectfw.viewing",
    "leave_one_out": "selectfw.arrays",
    "select": "selectfw.arrays",
}


def __getattr__(name: str) -> Any:
    if name in ("plugin", "sklearn", "testing"):
        return import_module(f"selectfw.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'selectfw' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
