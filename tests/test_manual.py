"""Runs the examples of README.md and docs/: each page from the top, in a folder that holds only experiments/.

```python             is executed. A page's blocks share their names.
```python fragment    is only compiled.
```yaml               is resolved and held to the schema. Without `data` or `campaign`, it gets the iris data.
```sh                 has its `selectfw` lines parsed. Those are also run that read only tables which are at hand.
```sh slow            is only parsed.
title="study.yaml"    after any language also writes the block to that file.
"""

import re
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest
import typer.main
import yaml
from jsonschema import Draft7Validator
from markdown_it import MarkdownIt

from selectfw.cli.main import app
from selectfw.registry import installed
from selectfw.spec.campaign import studies
from selectfw.spec.schema import spec_schema
from selectfw.spec.source import parse, read

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELLS = ("sh", "bash", "shell", "console")
INPUTS = ("spec", "data", "results_dir", "folder", "data_dir")


@cache
def validator():
    return Draft7Validator(spec_schema(installed()))


def check_spec(text, place):
    if not {"data", "campaign"} & set(yaml.safe_load(text)) or not re.search(r"\bdata\b", text):
        text += "\ndata: {example: iris}\n"
    studies(parse(text, Path(place)), installed())
    validator().validate(yaml.safe_load(text))


def is_cheap(params):
    """Whether all that a command reads is at hand, and is no more than one study of a table."""
    given = [params[key] for key in INPUTS if params.get(key)]
    paths = [Path(path) for each in given for path in (each if isinstance(each, list | tuple) else [each])]
    assert all(path.exists() for path in paths if path.parts[:1] == ("experiments",)), f"{paths}: no such experiment"
    if not all(path.exists() for path in paths) or params.get("cluster") or params.get("extractor"):
        return False
    found = [study for path in paths if path.suffix == ".yaml" for study in studies(read(path), installed())]
    return len(found) < 2 and all(
        not study.spec.extractors and all(Path(path).exists() for path in study.spec.data.path or ()) for study in found
    )


def run_command(words, slow):
    root = typer.main.get_command(app)
    output = Path(words[words.index(">") + 1] if ">" in words else "output.txt")
    words = words[: next((i for i, word in enumerate(words) if word in (">", "|", "&", "&&", ";")), None)]
    if not words[0].startswith("-") and "--help" not in words:
        assert words[0] in root.commands, f"selectfw has no command '{words[0]}'"
        params = root.commands[words[0]].make_context(words[0], words[1:]).params
        if not is_cheap(params) or slow:
            return
        # Starting workers would take longer than the examples do.
        words = words + ["--jobs", "0"] * ("jobs" in params)
    with output.open("w", encoding="utf-8") as file, redirect_stdout(file):
        assert not root.main(words, "selectfw", standalone_mode=False)


def run_page(page, module):
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type != "fence":
            continue
        line, text = token.map[0] + 1, token.content
        assert token.info, f"{page.name}, line {line}: name the block's language, such as text"
        language, *marks = shlex.split(token.info)
        for mark in marks:
            if mark.startswith("title="):
                Path(mark.removeprefix("title=")).write_text(text, encoding="utf-8")
        if language == "python":
            code = compile("\n" * line + text, page, "exec")
            if "fragment" not in marks:
                exec(code, vars(module))
        elif language == "yaml":
            check_spec(text, f"{page.name} below line {line}")
        elif language in SHELLS:
            for command in re.findall(r"(?m)^(?:\$ |uv run |python -m )*selectfw (.+)", text.replace("\\\n", " ")):
                run_command(shlex.split(command, comments=True), "slow" in marks)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Where a page's Python runs, in the page's own folder."""
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "manual", ModuleType("manual"))
    return sys.modules["manual"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_work_as_written(page, module):
    run_page(page, module)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    tokens = [child for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) for child in token.children or ()]
    links = [urlsplit(token.attrs.get("href") or token.attrs.get("src") or "") for token in tokens]
    assert not [link.path for link in links if not link.scheme and not (page.parent / unquote(link.path)).exists()]


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("python\nimport selectfw; selectfw.slect", "slect"),
        ("python fragment\ndef (", "syntax"),
        ("yaml\nselection: {serach: forward}", "serach"),
        ("yaml\ndata: {path: a.csv}\nclassifiers: [lad]", "lad"),
        ("sh\nselectfw rnak a.csv", "rnak"),
        ("sh slow\nselectfw rank a.csv \\\n  --lable kind", "lable"),
        ("sh\nselectfw status experiments", "no record"),
        ("sh\nselectfw run experiments/irsi.yaml", "no such experiment"),
        ("\nplain", "language"),
    ],
)
def test_a_wrong_example_is_noticed(block, words, module):
    page = Path("page.md")
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(Exception, match=words):
        run_page(page, module)
