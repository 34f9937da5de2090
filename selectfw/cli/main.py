"""The commands, and how their errors reach the user. Each imports what it needs only when it runs."""

import atexit
import errno
import gc
import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from selectfw.cli.check import check
from selectfw.cli.extract import extract
from selectfw.cli.new_plugin import new_plugin
from selectfw.cli.plugins import plugins
from selectfw.cli.predict import predict
from selectfw.cli.run import rank, run
from selectfw.cli.schema import schema
from selectfw.cli.status import status
from selectfw.errors import InputError, StudyFailed
from selectfw.report.printing import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (rank, run, check, predict, extract, status, plugins, new_plugin, schema):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"selectfw {version('selectfw')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Which measurements separate your classes, and with which classifier."""


def _fail(message: str, status: int) -> None:
    print(f"selectfw: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    # The libraries leave half a million objects, which Python would search for cycles again and again, and at exit.
    gc.set_threshold(50_000)
    # The threads that feed the workers would wait 5 ms for their turn, several times for each unit.
    sys.setswitchinterval(2e-4)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app()
    except InputError as error:
        _fail(str(error), 2)
    except StudyFailed as error:
        _fail("\n".join([str(error), *getattr(error, "__notes__", ())]), 1)
    except MemoryError:
        _fail("there is not enough memory. Use fewer rows, features or --jobs.", 1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EFBIG) or "disk" in cause else "Mend that"
        _fail(f"{cause}. {remedy}, then give the same command: finished work is kept.", 1)
