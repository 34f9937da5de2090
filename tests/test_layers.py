import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_follow_the_map_in_contributing():
    order = re.findall(r"^\| `(\w+)/`", (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(order) > 10
    backward = {
        (file.relative_to(ROOT / "selectfw").as_posix(), used)
        for place, package in enumerate(order)
        for file in (ROOT / "selectfw" / package).rglob("*.py")
        for used in re.findall(r"from selectfw\.(\w+)", file.read_text(encoding="utf-8"))
        if used in (*order[place + 1 :], "api", "cli", "sklearn", "testing")
    }
    assert backward == {("results/results.py", "report")}


def test_only_the_ways_in_and_remote_workers_look_for_the_installed_plugins():
    files = {file.relative_to(ROOT / "selectfw").as_posix(): file for file in (ROOT / "selectfw").rglob("*.py")}
    callers = {name for name, file in files.items() if "installed()" in file.read_text(encoding="utf-8")}
    inner = {name for name in callers if not name.startswith(("cli/", "testing/", "data/"))}
    assert inner == {"api.py", "arrays.py", "registry.py", "results/model.py", "work/cluster.py"}
