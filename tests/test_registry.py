import sys
from importlib.metadata import distributions

import pytest

from selectfw import fingerprint
from selectfw.errors import InputError
from selectfw.registry import Registry
from studies import install_plugin

SOURCE = '''
from selectfw.plugin import Classifier, hookimpl

class Mine(Classifier):
    """Mine."""
    name = "{name}"
    {more}
    def fit(self, sample, params): ...

@hookimpl
def selectfw_classifiers():
    return [Mine()]
'''


def source(name="mine", more=""):
    return SOURCE.format(name=name, more=more)


UNMARKED = source().replace("@hookimpl", "")


@pytest.fixture
def registry_of(tmp_path, monkeypatch):
    """The registry of an environment with only these packages, given as module=source."""
    names = []

    def registry(**packages):
        for name, text in packages.items():
            install_plugin(tmp_path, name, text)
        names.extend(packages)
        monkeypatch.syspath_prepend(tmp_path)
        return Registry(sorted((p for d in distributions(path=[str(tmp_path)]) for p in d.entry_points), key=str))

    yield registry
    for name in names:
        sys.modules.pop(name, None)


def test_a_plugin_is_found_with_its_package_in_any_letter_case(registry_of):
    entry = registry_of(their_package=source()).classifiers.entry("MINE")
    assert (entry.plugin.name, entry.package, entry.version) == ("mine", "their_package", "1.0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (source().replace("[Mine()]", "[Mine(), 1 / 0]"), "ZeroDivisionError"),
        (source().replace("[Mine()]", "[Mine(), Mine]"), "not a named instance"),
        (source().replace("def fit", "def train"), "fit"),
        (source().replace("selectfw_classifiers", "selectfw_classifier"), "selectfw_classifier"),
        (source(name=""), "not a named instance"),
        (UNMARKED, "selectfw_classifiers that is no hook. Mark it with @hookimpl"),
        (UNMARKED.replace("selectfw_classifiers", "selectfw_classifier"), "Name it selectfw_classifiers"),
        (UNMARKED.replace("selectfw_classifiers", "register"), "has no hook"),
        (source().replace("return [Mine()]", "[Mine()]"), "returns nothing"),
    ],
    ids=[
        "import",
        "syntax",
        "exit",
        "hook",
        "class",
        "no fit",
        "misspelt hook",
        "no name",
        "unmarked",
        "unmarked and misspelt",
        "no hook",
        "no return",
    ],
)
def test_a_broken_plugin_is_reported_while_the_rest_load(registry_of, text, cause):
    registry = registry_of(a_sound=source("first"), broken=text, sound_too=source("last"))
    assert list(registry.classifiers.installed) == ["first", "last"]
    [report] = registry.broken
    assert "'broken'" in report and cause in report


def test_two_plugins_of_one_name_are_an_error_that_names_both(registry_of):
    with pytest.raises(InputError, match=r"Two classifiers are named 'mine', from one_package .* and two_package"):
        registry_of(one_package=source("mine"), two_package=source("Mine"))


def test_a_plugin_without_its_libraries_is_listed_and_says_how_to_get_them(registry_of):
    shelf = registry_of(needy=source(more='requires, extra = ("no_such_library",), "gpu"')).classifiers
    assert list(shelf.installed) == ["mine"]
    with pytest.raises(InputError, match=r"needs no_such_library.*\[gpu\].*needy"):
        shelf["mine"]


def test_an_unmarked_hook_is_reported_beside_a_sound_one_and_a_helper_is_not(registry_of):
    registry = registry_of(half=source() + "def selectfw_transforms(): ...\ndef selectfw_version(): ...\n")
    assert list(registry.classifiers.installed) == ["mine"]
    [report] = registry.broken
    assert "selectfw_transforms" in report


def test_a_kind_with_no_plugin_at_all_points_to_the_install(registry_of):
    with pytest.raises(InputError, match=r"No searches are installed\. Install selectfw again"):
        registry_of(theirs=source()).searches["forward"]


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("ours/sign.json", True),
        ("ours/deep/more.py", True),
        ("helper.py", True),
        ("helpers_helper.py", True),
        ("analysis.py", False),
        ("ours/.more.py.swp", False),
    ],
)
def test_a_fingerprint_covers_what_was_imported_and_nothing_else(registry_of, tmp_path, file, matters):
    files = {"ours/__init__.py": source() + "def later():\n    import helper\n", "helper.py": "import helpers_helper\n"}
    for name, text in ({file: "1"} | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    fingerprint._source_hash.cache_clear()
    running = registry_of(ours="").classifiers.entry("mine")
    unedited = running.fingerprint
    fingerprint._source_hash.cache_clear()
    running = registry_of().classifiers.entry("mine")
    (tmp_path / file).write_text(files.get(file, "") + "2")
    assert running.fingerprint == unedited
    fingerprint._source_hash.cache_clear()
    assert (registry_of().classifiers.entry("mine").fingerprint != unedited) is matters
