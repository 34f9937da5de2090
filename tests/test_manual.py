"""Runs the examples of README.md and docs/: each page from the top, in a folder that holds only experiments/.

```python             is executed. A page's blocks share their names.
```python fragment    is only parsed.
```python slow        is parsed, and its imports are executed.
```yaml               is resolved and held to the schema. Without `data` or `campaign`, it gets the iris data.
```sh                 has its `selectfw` lines parsed. Those are also run that read only tables which are at hand.
```sh refused         is run too, and must end in an InputError, whose message counts as output.
```sh slow            is only parsed.
```text output        is what the block before it printed, if that was run. It may be wrapped, and trimmed with …
title="study.yaml"    after any language also writes the block to that file.
"""

import ast
import io
import re
import shlex
import shutil
import sys
from contextlib import redirect_stdout
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest
import typer.main
import yaml
from jsonschema import Draft7Validator
from markdown_it import MarkdownIt
from typing_extensions import is_typeddict

from selectfw.cli.main import app
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.results.document import layout
from selectfw.spec.campaign import studies
from selectfw.spec.schema import spec_schema
from selectfw.spec.source import parse, read

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MARKDOWN = MarkdownIt().enable("table")
SHELLS = ("sh", "bash", "shell", "console")
INPUTS = ("spec", "data", "results_dir", "folder", "data_dir")


def place_of(page):
    return page.relative_to(ROOT).as_posix()


@cache
def tokens_of(page):
    return MARKDOWN.parse(page.read_text(encoding="utf-8"))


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


def run_command(words, marks):
    """What it prints, or None if it is only parsed."""
    root = typer.main.get_command(app)
    target = Path(words[words.index(">") + 1]) if ">" in words else None
    words = words[: next((i for i, word in enumerate(words) if word in (">", "|", "&", "&&", ";")), None)]
    if not words[0].startswith("-") and "--help" not in words:
        assert words[0] in root.commands, f"selectfw has no command '{words[0]}'"
        params = root.commands[words[0]].make_context(words[0], words[1:]).params
        if not is_cheap(params) or "slow" in marks:
            return None
        # Starting workers would take longer than the examples do.
        words = words + ["--jobs", "0"] * ("jobs" in params)
    with redirect_stdout(io.StringIO()) as output:
        if "refused" in marks:
            with pytest.raises(InputError) as refusal:
                root.main(words, "selectfw", standalone_mode=False)
            print(f"selectfw: {refusal.value}")
        else:
            assert not root.main(words, "selectfw", standalone_mode=False)
    if target:
        target.write_text(output.getvalue(), encoding="utf-8")
    return output.getvalue()


def run_shell(text, marks):
    commands = re.findall(r"(?m)^(?:\$ |uv run |python -m )*selectfw (.+)", text.replace("\\\n", " "))
    outputs = [run_command(shlex.split(command, comments=True), marks) for command in commands]
    return None if None in outputs else "".join(outputs)


def run_python(text, page, marks, module):
    """What it prints, or None if it is not run whole."""
    tree = ast.parse(text, page)
    if "fragment" in marks:
        return None
    if "slow" in marks:
        tree.body = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    with redirect_stdout(io.StringIO()) as output:
        exec(compile(tree, page, "exec"), vars(module))
    return None if "slow" in marks else output.getvalue()


def check_output(shown, printed, place):
    """Each piece between ellipses must be there in whole words, and in order."""
    rest = f" {' '.join(printed.split())} "
    for piece in filter(None, (" ".join(each.split()) for each in shown.split("…"))):
        _, found, after = rest.partition(f" {piece} ")
        assert found, f"{place}: this is not printed:\n{piece}\n\nThe output is:\n{printed}"
        rest = f" {after}"


def run_page(page, module):
    printed = None
    for token in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        if token.type != "fence":
            continue
        line, text = token.map[0] + 1, token.content
        place = f"{page.name} below line {line}"
        assert token.info, f"{place}: name the block's language, such as text"
        language, *marks = shlex.split(token.info)
        for mark in marks:
            if mark.startswith("title="):
                Path(mark.removeprefix("title=")).write_text(text, encoding="utf-8")
        if language == "python":
            printed = run_python("\n" * line + text, page, marks, module)
        elif language == "yaml":
            check_spec(text, place)
        elif language in SHELLS:
            printed = run_shell(text, marks)
            assert printed is not None or "refused" not in marks, f"{place}: its input is not at hand"
        elif "output" in marks and printed is not None:
            check_output(text, printed, place)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Where a page's Python runs, in the page's own folder."""
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "manual", ModuleType("manual"))
    return sys.modules["manual"]


@pytest.mark.parametrize("page", PAGES, ids=place_of)
def test_examples_work_as_written(page, module):
    run_page(page, module)


def links_of(page):
    """The file and the anchor of each link within the repository."""
    children = [child for token in tokens_of(page) for child in token.children or ()]
    addresses = filter(None, (child.attrs.get("href") or child.attrs.get("src") for child in children))
    links = [link for link in map(urlsplit, addresses) if not link.scheme]
    return [((page.parent / unquote(link.path or page.name)).resolve(), link.fragment) for link in links]


def anchors_of(page):
    """As GitHub makes them of the headings."""
    headings = [inline.content for token, inline in pairwise(tokens_of(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=place_of)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file), f"{place_of(file)} has no heading for #{anchor}"


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links_of(ROOT / "README.md")}


def own_keys(kind):
    inherited = [getattr(base, "__annotations__", ()) for base in kind.__orig_bases__]
    return set(kind.__annotations__).difference(*inherited)


def test_the_page_on_results_names_every_key():
    """Keys such as `rows` recur, so those of one object must stand in one section."""
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    sections = page.split("\n## results.json")[1].split("\n## ")[0].split("\n### ")
    named = [set(re.findall(r"`(\w+)`", section)) for section in sections]
    kinds = [kind for kind in vars(layout).values() if is_typeddict(kind) and kind.__module__ == layout.__name__]
    assert layout.Study in kinds
    missing = {kind.__name__: min((own_keys(kind) - keys for keys in named), key=len) for kind in kinds}
    assert not {name: keys for name, keys in missing.items() if keys}


def test_the_page_on_commands_names_every_option():
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    rows = {name: set(re.findall(r"--[\w-]+", row)) for name, row in re.findall(r"(?m)^\| `([\w-]+)(.*)", page)}
    commands = typer.main.get_command(app).commands
    options = {name: {flag for each in command.params for flag in each.opts} for name, command in commands.items()}
    assert rows == {name: {flag for flag in flags if flag.startswith("--")} for name, flags in options.items()}


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("python\nimport selectfw; selectfw.slect", "slect"),
        ("python slow\nfrom selectfw import slect", "slect"),
        ("python fragment\ndef (", "syntax"),
        ("yaml\nselection: {serach: forward}", "serach"),
        ("yaml\ndata: {path: a.csv}\nclassifiers: [lad]", "lad"),
        ("sh\nselectfw rnak a.csv", "rnak"),
        ("sh slow\nselectfw rank a.csv \\\n  --lable kind", "lable"),
        ("sh\nselectfw status experiments", "no record"),
        ("sh\nselectfw run experiments/irsi.yaml", "no such experiment"),
        ("\nplain", "language"),
        ("python\nprint(12.5)\n```\n```text output\n2.5", "not printed"),
        ("python\nprint('a b c')\n```\n```text output\nc … a", "not printed"),
        ("sh\nselectfw new-plugin mine\n```\n```text output\nThe search 'mine' …", "not printed"),
        ("sh refused\nselectfw run absent.yaml", "not at hand"),
    ],
)
def test_a_wrong_example_is_noticed(block, words, module):
    page = Path("page.md")
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(Exception, match=words):
        run_page(page, module)
