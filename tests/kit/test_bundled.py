"""Our own plugins keep the contract, and get nothing that a stranger's cannot have."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import selectfw
import selectfw_plugins
from selectfw.registry import installed
from selectfw.testing import check_classifier, check_declarations, check_extractor, check_search, check_transform

REGISTRY = installed()
CHEAPER = {"boosting": {"max_iter": 5}, "forest": {"n_estimators": 5}, "mlp": {"max_iter": 30}}
NEEDED = {
    "filters": {"width": 20},
    "crop": {"low": 1050},
    "differences": {"columns": "10*"},
    "ratios": {"columns": "10*"},
}


def ours(shelf):
    return [name for name, entry in shelf.installed.items() if entry.package == "selectfw"]


@pytest.mark.parametrize("name", ours(REGISTRY.classifiers))
def test_classifiers_conform(name):
    check_classifier(name, CHEAPER.get(name))


@pytest.mark.parametrize("name", ours(REGISTRY.searches))
def test_searches_conform(name):
    check_search(name)


# That one reads no photos, and is checked on cubes in tests/hyperspectral.
@pytest.mark.parametrize("name", [name for name in ours(REGISTRY.extractors) if name != "hyperspectral"])
def test_extractors_conform(name):
    check_extractor(name)


@pytest.mark.parametrize("name", ours(REGISTRY.transforms))
def test_transforms_conform(name):
    check_transform(name, NEEDED.get(name))


def test_readers_and_examples_are_well_declared():
    for plugin in (*REGISTRY.readers.plugins(), *REGISTRY.examples.plugins()):
        check_declarations(plugin)


def imports(package):
    """Each (file, dotted name) that a package's source imports, inside functions too."""
    root = Path(package.__file__).parent
    for file in root.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((file.relative_to(root).as_posix(), module + alias.name) for alias in node.names)


def test_bundled_plugins_import_only_what_is_public():
    public = {f"selectfw.plugin.{name}" for name in (*selectfw.plugin.__all__, "axes", "kernels", "masks", "pictures")}
    used = {(file, name) for file, name in imports(selectfw_plugins) if name.partition(".")[0] == "selectfw"}
    private = {
        each
        for each in used
        if re.sub(r"(\.(axes|kernels|masks|pictures))\.[a-zA-Z]\w*$", r"\1", each[1]) not in public
    }
    assert used and not private


def test_the_engine_never_names_the_bundled_plugins():
    files = list(Path(selectfw.__file__).parent.rglob("*.py"))
    assert files and not [file for file in files if b"selectfw_plugins" in file.read_bytes()]


def test_only_the_adapters_load_scikit_learn_at_import():
    assert {file for file, name in imports(selectfw) if name.partition(".")[0] == "sklearn"} == {"sklearn.py"}
    code = "import sys, selectfw.api; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
