import numpy as np
import pytest
import yaml
from jsonschema import Draft7Validator

import selectfw
from beams import Beam
from selectfw.plugin import Classifier, Search
from selectfw.registry import installed
from selectfw.sklearn import Selector
from selectfw.spec.schema import spec_schema
from studies import study, table_of
from tables import base_table

BEAM = Beam()
QUICK = {"validation": {"folds": 0}, "tuning": {"trials": 0}, "importance": {"subsets": 0}}


def hidden_pair():
    """Columns 1 and 2 separate the classes only together, and column 0 does a little alone."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 40)
    shared = 5 * rng.normal(size=80)
    return np.column_stack([rng.normal(size=80) + y, shared + y, shared + 0.1 * rng.normal(size=80)]), y


def test_a_searchs_parameters_reach_it():
    X, y = hidden_pair()
    narrow, wide = (selectfw.select(X, y, search={BEAM: {"width": width}}, max_features=2) for width in (1, 3))
    assert narrow.steps == selectfw.select(X, y, max_features=2).steps
    assert sorted(wide.features) == [1, 2] != sorted(narrow.features)
    assert [(step.action, step.feature) for step in wide.steps] == [("add", 0), ("jump", None)]
    assert Selector(search={BEAM: {"width": 3}}, max_features=2).fit(X, y).path_ == wide


@pytest.mark.parametrize(
    ("search", "words"),
    [
        ({BEAM: {"widht": 2}}, "search.beam.widht: .*Did you mean 'width'"),
        ({BEAM: {"width": 0}}, "search.beam.width: 0 is too small"),
        (["forward", "backward"], "name one search"),
        ("non", "Did you mean 'none'"),
        (Beam, "Give an instance"),
    ],
)
def test_a_fault_in_a_search_is_named(search, words):
    with pytest.raises(selectfw.InputError, match=words):
        selectfw.select(*base_table(), search=search)


def test_any_subset_can_be_scored_and_taken():
    class Ends(Search):
        name = "ends"

        def run(self, walk, params):
            assert walk.score([]) is None and walk.score([0, 4]) is None
            walk.take(walk.score([3, 0]))
            walk.take(walk.removals().best())
            return "done"

    X, y = base_table()
    path = selectfw.select(X.assign(x4=1.0), y, search=Ends())
    errors = (selectfw.leave_one_out(X[["x0", "x3"]], y).argmax(axis=1) != (y == "two")).sum()
    assert [(step.action, step.subset) for step in path.steps] == [("jump", ("x3", "x0")), ("remove", ("x0",))]
    assert path.steps[0].errors == errors


def test_a_study_reports_its_search_and_writes_it_into_its_spec(tmp_path):
    results = study(table_of(*base_table()), out=tmp_path, selection={"search": {BEAM: {"width": 2}}})
    assert results.models[0]["stopped"] == "the largest size was reached"
    assert yaml.safe_load((tmp_path / "spec.yaml").read_text())["selection"]["search"] == {"beam": {"width": 2}}
    assert "chosen by beam search (width" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("search", "vary"),
    [
        (BEAM, {"selection.search.beam.width": [1, 3]}),
        ({BEAM: {"width": 2}}, {"selection.search": [{"forward": {}}, BEAM]}),
    ],
)
def test_a_campaign_varies_searches_and_their_parameters(tmp_path, search, vary):
    X, y = hidden_pair()
    keys = {"selection": {"search": search, "max_features": 2}, "campaign": {"vary": vary}}
    table = dict(zip("abc", X.T, strict=True)) | {"kind": y}
    study(table, out=tmp_path, importance={"subsets": 0}, **keys)
    narrow, wide = (selectfw.load_results(tmp_path / "studies" / n).models[0]["selected"] for n in ("001", "002"))
    assert "a" in narrow and sorted(wide) == ["b", "c"]


def test_the_schema_has_a_searchs_parameters():
    fits = Draft7Validator(spec_schema(installed().including([BEAM]))).is_valid
    for width, valid in ((2, True), (0, False)):
        assert fits({"data": {"example": "iris"}, "selection": {"search": {"beam": {"width": width}}}}) == valid
        assert fits({"campaign": {"vary": {"selection.search.beam.width": [width]}}}) == valid


def test_the_workload_decides_who_searches():
    class Vast(Beam):
        def workload(self, extent, params):
            return super().workload(extent, {"width": 10**6})

    class Refits(Classifier):
        name = "refits"

        def fit(self, sample, params):
            return installed().classifiers["lda"].fit(sample, {})

    def subset_from(search):
        results = study(table_of(*base_table())[::3], ["lda", Refits()], selection={"search": search}, **QUICK)
        return results.models[1]["subset_from"]

    assert (subset_from(BEAM), subset_from(Vast())) == (None, "lda")
