from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selectfw import InputError
from selectfw.plugin import Range
from selectfw.registry import installed
from selectfw.spec.campaign import studies
from selectfw.spec.resolve import as_yaml, written
from selectfw.spec.source import parse, read

DATA = "data:\n  path: beans.csv\n"
FULL = (
    DATA
    + """  label: Class
seed: 3
priors: {no: 0.2, 010: 0.8}
classifiers:
  - lda
  - rda: {alpha: 0.3}
  - pda: {lambda: {low: 1e-6, high: 10, log: true}}
  - knn: {k: [1, 9], metric: mahalanobis}
  - pda: {lambda: 1e-3, omega: [[1, 0], [0, 2]], scale: no}
selection:
  search: stepwise
  patience: null
"""
)


def resolved(text):
    return [each.spec for each in studies(parse(text, Path("my.yaml")), installed())]


def test_values_are_fixed_and_the_rest_is_tuned():
    _, rda, pda, knn, second = resolved(FULL)[0].classifiers
    assert (rda.params["alpha"], list(rda.space)) == (0.3, ["lambda"])
    assert pda.space == {"lambda": Range(1e-6, 10, log=True)}
    assert (knn.space, knn.params["k"]) == ({"k": (1, 9)}, 9)
    assert (second.label, second.space, second.scale, second.params["lambda"]) == ("pda_2", {}, False, 0.001)


def test_class_names_stay_text():
    assert resolved(FULL)[0].priors == {"no": 0.2, "010": 0.8}


def test_the_default_study_has_nine_classifiers_and_their_average():
    [spec] = resolved(DATA)
    assert [each.name for each in spec.classifiers] == [
        "lda",
        "qda",
        "rda",
        "pda",
        "fda",
        "plsda",
        "knn",
        "kfda",
        "forest",
    ]
    assert spec.average and not spec.classifiers[-1].space


def test_a_spec_that_names_its_classifiers_has_just_those():
    [spec] = resolved(DATA + "\nclassifiers: [forest]")
    assert [each.name for each in spec.classifiers] == ["forest"]
    assert not spec.average and spec.classifiers[0].space


@pytest.mark.parametrize("text", [DATA, FULL])
def test_a_written_spec_resolves_to_itself(text):
    [spec] = resolved(text)
    assert resolved(as_yaml(written(spec))) == [spec]


@pytest.mark.parametrize(
    "content",
    [
        FULL.replace("\n", "\r\n").encode("utf-8-sig"),
        FULL.encode("utf-16"),
        ("# Körner\n---\n" + FULL).encode("cp1252"),
        FULL.replace("stepwise", "Stepwise").replace("selection", "Selection").replace("- lda", "- LDA").encode(),
        FULL.replace("null", "None").encode(),
    ],
)
def test_other_ways_to_save_or_type_a_spec(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    (other,) = studies(read(tmp_path / "a.yaml"), installed())
    assert other.spec == studies(parse(FULL, tmp_path / "a.yaml"), installed())[0].spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selectoin: {}", r"line 3: selectoin: .*Did you mean 'selection'"),
        ("selection:\n  serach: none", r"line 4: selection.serach: .*Did you mean 'search'"),
        ("selection:\n  search: froward", r"line 4: .*Did you mean 'forward'"),
        ("classifiers:\n  - lda\n  - kmn", r"line 5: .*Did you mean 'knn'"),
        ("classifiers:\n  - rda: {alpha: 2}", r"line 4: classifiers.rda.alpha: .*The most is 1"),
        ("classifiers:\n  - rda: {lamda: 2}", r"line 4: .*Did you mean 'lambda'"),
        ("classifiers:\n  - rda: {alpha: '0,3'}", r"line 4: .*'0,3' will not do"),
        ("classifiers:\n  - rda:\n    alpha: 1", r"line 4: .*indented"),
        ("classifiers:\n  - knn: {k: {low: 5, high: 2}}", r"line 4: .*low < high"),
        ("seed: 1\nseed: 2", r"line 4: 'seed' is given twice, first on line 3"),
        ("validation: {folds: 1}", r"line 3: validation.folds: one fold"),
        ("validation: 5", r"line 3: validation: '5' stands where keys"),
        ("selection: {criterion: cost}", r"line 3: .*needs the costs"),
        ("selection:\n\tsearch: none", r"line 4: .*not tabs"),
        ("name: ../up", r"line 3: name: .*cannot name a folder"),
        ("seed: " + "[" * 30 + "]" * 30, r"line 3: nested more than 20"),
        ("a: &a [*a]", r"line 3: a spec may have"),
        ("campaign:\n  vary:\n    selection.search:\n      - none\n      - back", r"line 7: .*'backward'"),
        ("campaign:\n  vary:\n    selection.serch: [none]", r"line 5: .*'search'"),
        ("campaign: {vary: {seed: [1, 1]}}", r"line 3: .*listed twice"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_gives_file_line_and_remedy(text, message):
    with pytest.raises(InputError, match=r"my\.yaml, " + message):
        resolved(DATA + text)


def test_aliases_cannot_blow_a_spec_up():
    lines = ["a0: &a0 [x]", *(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(12))]
    with pytest.raises(InputError, match="500,000 values"):
        resolved("\n".join(lines))


def test_a_campaign_varies_any_key():
    vary = "campaign: {vary: {seed: [1, 2], classifiers.knn.k: [3, 7], data: [{ignore: a}]}}"
    specs = resolved(DATA + "classifiers: [lda, knn]\n" + vary)
    assert [(each.seed, each.classifiers[1].params["k"]) for each in specs] == [(1, 3), (1, 7), (2, 3), (2, 7)]
    assert (Path(specs[0].data.path[0]).name, specs[0].data.ignore) == ("beans.csv", ["a"])


WORDS = st.sampled_from(
    [
        *FULL.replace(":", " ").split(),
        "campaign",
        "vary",
        "report",
        "rival",
        "class",
        "transforms",
        "snv",
        "blocks",
        "-1",
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
PLACES = st.sampled_from(
    [
        "data",
        "data.path",
        "data.labels",
        "data.images",
        "data_dir",
        "classifiers",
        "classifiers.rda",
        "classifiers.knn.k",
        "transforms",
        "priors",
        "name",
        "selection",
        "selection.cost",
        "selection.blocks",
        "report",
        "report.rival",
        "campaign",
        "campaign.vary",
        "campaign.vary.classifiers",
        "campaign.vary.data",
    ]
)


@settings(max_examples=400)
@given(place=PLACES, value=VALUES)
def test_any_value_gives_studies_or_our_own_error(place, value):
    for key in reversed(place.split(".")):
        value = {key: value}
    with suppress(InputError):
        assert resolved(as_yaml({"data": {"example": "iris"}} | value))


@settings(max_examples=200)
@given(start=st.integers(0, len(FULL)), length=st.integers(0, 8), junk=st.binary(max_size=4))
def test_any_damage_gives_studies_or_our_own_error(tmp_path_factory, start, length, junk):
    file = tmp_path_factory.getbasetemp() / "damaged.yaml"
    file.write_bytes(FULL.encode()[:start] + junk + FULL.encode()[start + length :])
    with suppress(InputError):
        assert studies(read(file), installed())


def test_no_break_spaces_from_a_web_page_are_spaces_except_inside_a_name():
    pasted = "data:\n\xa0\xa0path:\xa0a\xa0b.csv\nclassifiers:\n-\xa0lda\n"
    assert parse(pasted, Path("s.yaml")).values == {"data": {"path": "a\xa0b.csv"}, "classifiers": ["lda"]}


def test_a_pasted_code_fence_is_named():
    with pytest.raises(InputError, match="backticks"):
        parse(f"```yaml\n{DATA}```\n", Path("s.yaml"))
