"""The wheel in a fresh environment with no extras, and scaffolded plugins beside it."""

import json
import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import yaml

from tables import base_table

CHECKOUT = Path(__file__).resolve().parents[2]
QUICK = {"validation": {"folds": 3}, "importance": {"subsets": 4}, "tuning": {"trials": 3}, "panels": {"sizes": [2]}}

pytestmark = pytest.mark.xdist_group("install")


def succeed(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, encoding="utf-8", timeout=500, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*words):
    return succeed(sys.executable, "-m", "uv", "--quiet", *words)


@dataclass(frozen=True)
class Environment:
    home: Path

    def run(self, program, *words, cwd=None, **variables):
        scripts = Path(sysconfig.get_path("scripts", "venv", {"base": self.home / "venv"}))
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PYTEST"))}
        caches = dict.fromkeys(["SELECTFW_CACHE", "XDG_CACHE_HOME"], str(self.home / "cache"))
        variables = inherited | caches | {"PYTHONUTF8": "1", "NUMBA_OPT": "0"} | variables
        return succeed(scripts / program, *words, cwd=cwd or self.home, env=variables)

    def install(self, *words):
        uv("pip", "install", "--python", self.home / "venv", *words)

    def study(self, name, spec, jobs=0, **variables):
        (self.home / f"{name}.yaml").write_text(yaml.safe_dump(QUICK | spec))
        self.run("selectfw", "run", f"{name}.yaml", "--jobs", jobs, **variables)
        return json.loads(self.result(name, "results.json"))

    def result(self, name, file):
        return (self.home / "results" / name / file).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("fresh"))
    home = environment.home
    uv("build", "--wheel", "--out-dir", home / "dist", CHECKOUT)
    uv("venv", "--python", sys.executable, home / "venv")
    environment.install(*(home / "dist").glob("*.whl"))
    environment.run("selectfw", "new-plugin", "near")
    environment.run("selectfw", "new-plugin", "glow", "--kind", "extractor")
    environment.run("selectfw", "new-plugin", "beam", "--kind", "search")
    environment.install("--editable", f"{home / 'near'}[test]", home / "glow", home / "beam")
    X, y = base_table()
    X.assign(kind=y)[::2].to_csv(home / "table.csv", index=False)
    return environment


def test_the_main_job_runs_on_worker_processes(fresh):
    results = fresh.study("iris", {"data": {"example": "iris"}, "classifiers": ["lda"]}, jobs=1)
    assert results["models"][0]["loo_errors"] == 3
    assert {row["feature"] for row in results["ranking"][:2]} == {"petal_length", "petal_width"}
    assert "petal_width" in fresh.result("iris", "report.html")


def test_plugins_says_how_to_get_the_missing_extras(fresh):
    listed = fresh.run("selectfw", "plugins")
    assert "[astro]" in listed and "[grain]" in listed
    assert "near (selectfw-near 0.1.0; level 1" in listed and "glow (selectfw-glow 0.1.0" in listed
    assert "beam (selectfw-beam 0.1.0)" in listed and "width=3" in listed
    assert "Broken" not in listed


def test_the_schema_has_the_parameters_of_other_packages(fresh):
    assert "width" in json.loads(fresh.run("selectfw", "schema"))["definitions"]["classifier.near"]["properties"]


@pytest.mark.parametrize("name", ["near", "glow", "beam"])
def test_a_scaffolded_plugin_passes_its_own_tests(fresh, name):
    assert "2 passed" in fresh.run("python", "-m", "pytest", cwd=fresh.home / name)


def test_a_classifier_with_only_fit_is_searched_tuned_reported_and_predicts(fresh):
    results = fresh.study("near", {"data": {"path": "table.csv", "label": "kind"}, "classifiers": ["near"]})
    [model] = results["models"]
    assert model["selected"][0] in ("x0", "x1") and results["ranking"][0]["feature"] in ("x0", "x1")
    assert len({trial["params"]["width"] for trial in model["trials"]}) >= 3
    assert "near" in fresh.result("near", "report.html")

    X, y = base_table(seed=1)
    X.to_csv(fresh.home / "new.csv", index=False)
    fresh.run("selectfw", "predict", "results/near", "new.csv", "--out", "predicted.csv")
    assert (pd.read_csv(fresh.home / "predicted.csv")["predicted"] == y).mean() > 0.7


def test_a_classifier_with_only_fit_runs_every_search_in_a_campaign(fresh):
    searches = ["forward", "backward", "stepwise", "exhaustive"]
    spec = {
        "data": {"path": "table.csv", "label": "kind", "ignore": "x3"},
        "classifiers": ["near"],
        "tuning": {"trials": 2, "joint": True},
        "importance": {"subsets": 0},
        "panels": {"sizes": []},
        "campaign": {"vary": {"selection.search": searches}},
    }
    results = fresh.study("campaign", spec)
    assert not results["failures"]
    assert all(search in json.dumps(results["leaderboard"]) for search in searches)


def test_a_scaffolded_search_runs_from_its_own_spec_on_worker_processes(fresh):
    spec = yaml.safe_load((fresh.home / "beam" / "study.yaml").read_text())
    results = fresh.study("beam", spec | {"classifiers": ["lda"]}, jobs=1)
    [model] = results["models"]
    assert model["stopped"] == "the largest size was reached" and model["path"][0]["feature"] == "petal_width"
    assert results["versions"]["selectfw-beam"] == "0.1.0"
    assert "beam search" in fresh.result("beam", "report.html")


def test_a_scaffolded_extractor_measures_images_from_its_own_spec(fresh):
    rng = np.random.default_rng(0)
    for label, spread in (("smooth", 5), ("rough", 30)):
        (folder := fresh.home / "images" / label).mkdir(parents=True)
        for number in range(9):
            pixels = rng.normal(rng.uniform(100, 150), spread, (16, 16)).clip(0, 255)
            PIL.Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    spec = yaml.safe_load((fresh.home / "glow" / "study.yaml").read_text())
    results = fresh.study("glow", spec | {"classifiers": ["near"]})
    assert results["ranking"][0]["feature"] == "grey_spread"
    assert results["models"][0]["loo_errors"] == 0


@pytest.mark.skipif(not (CHECKOUT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_installs_and_runs(fresh):
    # In a folder ahead of the wheel on the path, so that the libraries need not be installed and compiled twice.
    target = fresh.home / "from git"
    fresh.install("--no-deps", "--target", target, f"git+{CHECKOUT.as_uri()}")
    code = "import selectfw, selectfw_plugins; print(selectfw.__file__, selectfw_plugins.__file__)"
    assert fresh.run("python", "-c", code, PYTHONPATH=str(target)).count(str(target)) == 2
    spec = {"data": {"path": "table.csv", "label": "kind"}, "transforms": ["snv"], "classifiers": ["near"]}
    spec |= {"selection": {"search": "none"}, "panels": {"sizes": []}, "importance": {"subsets": 0}}
    assert fresh.study("git", spec, PYTHONPATH=str(target))["data"]["classes"] == {"one": 15, "two": 15}
