"""What `new-plugin` writes and refuses. tests/install installs and uses its packages."""

import runpy
import tomllib

import pytest
from typer.testing import CliRunner

from selectfw.cli.main import app
from selectfw.errors import InputError


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_plugin(*words):
    assert CliRunner().invoke(app, ["new-plugin", *words], catch_exceptions=False).exit_code == 0


@pytest.mark.parametrize("kind", ["classifier", "extractor", "search"])
@pytest.mark.parametrize("name", ["my-kNN2", "class", "Range", "True", "selectfw-mine"])
def test_the_entry_point_leads_to_a_plugin_of_that_name(tmp_path, name, kind):
    new_plugin(name, "--kind", kind)
    project = tomllib.loads((tmp_path / name / "pyproject.toml").read_text())["project"]
    [module] = project["entry-points"]["selectfw"].values()
    hook = "selectfw_searches" if kind == "search" else f"selectfw_{kind}s"
    [plugin] = runpy.run_path(tmp_path / name / "src" / module / "__init__.py")[hook]()
    assert plugin.name == name


def test_pip_is_never_sent_to_an_index_for_selectfw(tmp_path):
    new_plugin("mine")
    project = tomllib.loads((tmp_path / "mine" / "pyproject.toml").read_text())["project"]
    assert "selectfw" not in str([project["dependencies"], project["optional-dependencies"]])
    assert "pip install selectfw" not in (tmp_path / "mine" / "README.md").read_text()


@pytest.mark.parametrize("name", ["", "2nd", "a b", "../up", "a/b", "a.b", "x_", 'a"b', "é", "a\n", "a" * 51, "null"])
def test_a_bad_name_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"cannot name a plugin|means no value"):
        new_plugin(name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words", [["lda"], ["LDA"], ["grain", "--kind", "extractor"], ["forward", "--kind", "search"], ["plugins"]]
)
def test_a_taken_name_is_refused(tmp_path, words):
    with pytest.raises(InputError, match="already"):
        new_plugin(*words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["mine", "mine/README.md", "mine/notes.txt"])
def test_nothing_is_overwritten(tmp_path, path):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text("precious")
    with pytest.raises(InputError, match="exists"):
        new_plugin("mine")
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["precious"]


def test_an_empty_folder_may_be_given(tmp_path):
    new_plugin("mine", "--out", ".")
    assert (tmp_path / "pyproject.toml").is_file()


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="another folder"):
        new_plugin("mine", "--out", "file/mine")


def test_no_search_can_be_named_none():
    with pytest.raises(InputError, match="means no search"):
        new_plugin("None", "--kind", "search")
