"""`selectfw new-plugin`."""

import re
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from selectfw.errors import InputError


class Kind(StrEnum):
    classifier = "classifier"
    extractor = "extractor"
    search = "search"


def _module(name: str, kind: Kind) -> str:
    """The name under which the plugin will be imported. Refuses one that is unfit or taken."""
    from selectfw.registry import installed

    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name) or len(name) > 50:
        raise InputError(
            f"'{name[:60]}' cannot name a plugin. Begin with a letter, and use up to 50 of a to z, digits and"
            " single _ or - between them, as in nearest_mean."
        )
    if name.casefold() == "null":
        raise InputError(f"In a spec, '{name}' means no value. Choose another name.")
    shelf = next(shelf for shelf in installed().shelves if shelf.kind == kind)
    if name.casefold() in shelf.keywords:
        raise InputError(f"In a spec, '{name}' means no {kind}. Choose another name.")
    if other := shelf.installed.get(name.casefold()):
        raise InputError(f"{other.package} already has the {kind} '{other.plugin.name}'. Choose another name.")
    module = "selectfw_" + name.lower().replace("-", "_").removeprefix("selectfw_")
    if find_spec(module):
        raise InputError(f"The plugin's module would be {module}, which is installed already. Choose another name.")
    return module


def _files(name: str, kind: Kind, module: str) -> dict[str, str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("selectfw.cli")
    templates = Environment(loader=loader, undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True)
    words = {
        "name": name,
        "kind": kind.value,
        "module": module,
        "package": module.replace("_", "-"),
        # The kind at its end keeps it from being a keyword, or a name that the module imports.
        "cls": "".join(part[0].upper() + part[1:] for part in [*re.split("[_-]", name), kind.value]),
    }
    sources = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        "study.yaml": "study.yaml",
        f"src/{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module.removeprefix('selectfw_')}.py": f"test_{kind}.py",
    }
    return {path: templates.get_template(f"{source}.jinja").render(words) for path, source in sources.items()}


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its name in specs.", show_default=False)],
    kind: Annotated[Kind, typer.Option(case_sensitive=False, help="What the plugin is.")] = Kind.classifier,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new or empty folder. Default: NAME.")] = None,
) -> None:
    """Write a package with a working plugin, to start from."""
    from selectfw.report.terminal import Terminal

    module = _module(name, kind)
    folder = out or Path(name)
    files = _files(name, kind, module)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is no empty folder. Choose another name, or give --out.")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}. Give another folder with --out.") from None
    terminal = Terminal()
    terminal.line(f"The {kind} '{name}' is in {folder / 'src' / module / '__init__.py'}")
    terminal.line("Next, in the environment that has selectfw:")
    trial = f"extract IMAGES --extractor {name} --out features.csv" if kind is Kind.extractor else "run study.yaml"
    for command in (f'cd "{folder}"', 'python -m pip install -e ".[test]"', "python -m pytest", f"selectfw {trial}"):
        terminal.line(f"  {command}")
