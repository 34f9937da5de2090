import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_imports_follow_the_map_in_contributing():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"), re.MULTILINE)
    order = re.findall(r"`(\w+)(?:/|\.py)`", " ".join(rows))
    uses = {}
    for file in (ROOT / "selectfw").rglob("*.py"):
        part = file.relative_to(ROOT / "selectfw").parts[0].removesuffix(".py")
        names = imported(file.read_text(encoding="utf-8"), ".".join(file.parent.relative_to(ROOT).parts))
        uses.setdefault(part, set()).update(name.split(".")[1] for name in names if name.startswith("selectfw."))
    assert uses.keys() == set(order)
    assert {(part, used) for at, part in enumerate(order) for used in uses[part] & {*order[at + 1 :]}} == set()


def test_only_the_ways_in_and_remote_workers_look_for_the_installed_plugins():
    files = {file.relative_to(ROOT / "selectfw").as_posix(): file for file in (ROOT / "selectfw").rglob("*.py")}
    callers = {name for name, file in files.items() if "installed()" in file.read_text(encoding="utf-8")}
    inner = {name for name in callers if not name.startswith(("cli/", "testing/"))}
    assert inner == {"api.py", "arrays.py", "prediction/model.py", "registry.py", "work/cluster.py"}


INSIDE_DATA = [
    "account",
    "limits",
    "spectrum",
    "spelling",
    "names",
    "table",
    "reading",
    "images",
    "dataset",
    "cleaning",
    "load",
]
"""The files and folders of data/. Each uses only those before it."""


def imported(code, package):
    """The full name of all that some code in a package imports, wherever the statement stands."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def parts_of_data(code, package):
    return {name.split(".")[2] for name in imported(code, package) if name.startswith("selectfw.data.")}


def test_imports_inside_data_flow_one_way():
    data = ROOT / "selectfw" / "data"
    uses = {}
    for file in data.rglob("*.py"):
        part = file.relative_to(data).parts[0].removesuffix(".py")
        package = ".".join(file.parent.relative_to(ROOT).parts)
        uses.setdefault(part, set()).update(parts_of_data(file.read_text(encoding="utf-8"), package))
    assert uses.pop("__init__") == set()
    assert uses.keys() == set(INSIDE_DATA)
    backward = {(part, used) for at, part in enumerate(INSIDE_DATA) for used in uses[part] & {*INSIDE_DATA[at + 1 :]}}
    assert backward == set()


@pytest.mark.parametrize(
    "code",
    [
        "import selectfw.data.dataset",
        "from selectfw.data import dataset",
        "from ..dataset import Dataset",
        "def late():\n    from selectfw.data.dataset import Dataset",
        "if TYPE_CHECKING:\n    from selectfw.data.dataset import Dataset",
    ],
)
def test_no_form_of_import_is_overlooked(code):
    assert parts_of_data(code, "selectfw.data.images") == {"dataset"}
