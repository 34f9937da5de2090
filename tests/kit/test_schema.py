import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator
from typer.testing import CliRunner

from selectfw.cli.main import app
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.campaign import studies
from selectfw.spec.resolve import as_yaml, written
from selectfw.spec.source import parse, read

EXPERIMENTS = sorted((Path(__file__).parents[2] / "experiments").glob("*.yaml"))


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(json.loads(CliRunner().invoke(app, ["schema"], catch_exceptions=False).stdout))


def verdicts(validator, line):
    """Whether the schema, and whether the loader, accepts a spec with this line."""
    text = line if line.startswith("data:") else f"data: {{example: iris}}\n{line}"
    try:
        loaded = bool(studies(parse(text, Path("spec.yaml")), installed()))
    except InputError:
        loaded = False
    return validator.is_valid(yaml.safe_load(text)), loaded


def test_it_is_a_schema(validator):
    Draft7Validator.check_schema(validator.schema)


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_experiments_fit_as_written_and_as_resolved(validator, path):
    validator.validate(yaml.safe_load(path.read_bytes()))
    study = studies(read(path), installed())[-1]
    validator.validate(yaml.safe_load(as_yaml(written(study.spec))))


@pytest.mark.parametrize(
    "line",
    [
        "data: {path: [a.csv, b.csv], label: 3, ignore: id, missing: [-1, n.d., null]}",
        "data_dir: ../tables",
        "selection:",
        "selection: {patience: null, keep: a, blocks: {low: 1..5}, search: }",
        "selection: {search: {stepwise: }}",
        "selection: {search: none}",
        "classifiers: lda",
        "classifiers: lda, qda",
        "classifiers: {lda: , knn: {k: 3}}",
        "classifiers: [{knn: {k: [1, 5], metric: [euclidean, mahalanobis]}}]",
        "classifiers: [{pda: {lambda: 1e-3, omega: [[1, 0], [0, 1]]}}]",
        "classifiers: [{rda: {alpha: {low: 0, high: 0.5}, lambda: {low: 1e-6, high: 1, log: true}}}]",
        "classifiers: [{lda: {label: flat, priors: equal, scale: false, search: borrow}}]",
        "transforms: [snv, {savgol: {window: 5}}]",
        "report: {rival: {column: score, class: no}, purity: {star: 0.99}}",
        "campaign: {vary: {seed: [1, 2], selection.search: [forward], priors.star: [0.2]}}",
        "classifiers: [rda]\ncampaign: {vary: {classifiers.rda.alpha: [0, [0.5, 1]], transforms: [[], [snv]]}}",
    ],
)
def test_what_the_loader_accepts_fits(validator, line):
    assert verdicts(validator, line) == (True, True)


@pytest.mark.parametrize(
    "line",
    [
        "data:",
        "data: {path: a.csv, lable: kind}",
        "data: {path: a.csv, images: {objects: several}}",
        "selektion: {}",
        "selection: {search: forwards}",
        "selection: {search: {forward: {width: 2}}}",
        "selection: {search: {forward: , backward: }}",
        "selection: {search_params: {}}",
        "selection: {max_features: 0}",
        "classifiers: [lad]",
        "classifiers: lda, qad",
        "classifiers: []",
        "classifiers: [{lda: , qda: }]",
        "classifiers: [{rda: {alfa: 0.3}}]",
        "classifiers: [{rda: {alpha: 2}}]",
        "classifiers: [{rda: {alpha: much}}]",
        "classifiers: [{rda: {alpha: [0, 2]}}]",
        "classifiers: [{rda: {alpha: {low: 0}}}]",
        "classifiers: [{rda: {alpha: {low: 0, high: 1, lg: true}}}]",
        "classifiers: [{knn: {k: 2.5}}]",
        "classifiers: [{knn: {metric: {low: euclidean, high: mahalanobis}}}]",
        "classifiers: [{lda: {search: steal}}]",
        "transforms: [{savgol: {window: [5, 7]}}]",
        "transforms: [{snv: {label: mine}}]",
        "extractors: [{grain: {dip: 200}}]",
        "campaign: {vary: {selection.serach: [forward]}}",
        "campaign: {vary: {selection.search: [forwards]}}",
        "campaign: {vary: {seed: 1}}",
        "campaign: {vary: {name: [a, b]}}",
    ],
)
def test_what_the_loader_refuses_does_not_fit(validator, line):
    assert verdicts(validator, line) == (False, False)


def test_examples_are_offered_by_name(validator):
    assert not validator.is_valid({"data": {"example": "irsi"}})


def test_keys_and_parameters_are_described(validator):
    definitions = validator.schema["definitions"]
    assert "QDA" in definitions["classifier.rda"]["properties"]["alpha"]["description"]
    assert "improvement" in definitions["Selection"]["properties"]["patience"]["description"]
    assert "outer folds" in definitions["Spec"]["properties"]["validation"]["description"]
