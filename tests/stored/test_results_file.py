"""results.json of every format opens whole, and shows itself."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selectfw
from pages import page
from selectfw.notes import NoteKind
from selectfw.report.figures import drawings
from selectfw.report.page import write_page
from studies import study, table_of
from tables import base_table

FIRST = Path(__file__).parent / "format_1"


def assert_within(old, new, place="document"):
    """Every value of `old` is in `new`, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_within(value, new[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), place
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            assert_within(one, other, f"{place}[{index}]")
    else:
        assert old == new, place


@pytest.mark.parametrize("kind", ["study", "campaign"])
def test_nothing_of_format_1_is_lost(kind):
    stored = json.loads((FIRST / kind / "results.json").read_bytes())
    assert stored.pop("format") == 1
    assert_within(stored, selectfw.load_results(FIRST / kind).document)


@pytest.mark.parametrize(
    ("kind", "figures"),
    [("study", {"ranking", "comparison", "path", "pair", "confusion"}), ("campaign", {"leaderboard", "effects"})],
)
def test_format_1_plots_and_makes_a_page(kind, figures, tmp_path):
    results = selectfw.load_results(FIRST / kind)
    write_page(results.outcome, results.predictions, tmp_path)
    assert figures <= set(drawings(results.outcome)) == {path.stem for path in (tmp_path / "figures").iterdir()}
    names = [text.get_text() for text in results.plot("ranking").axes[0].texts]
    assert names == results.ranking["feature"].tolist()


def test_the_page_of_format_1_claims_no_more_than_that_recorded(tmp_path):
    shown = page(selectfw.load_results(FIRST / "study"))
    assert "Unless a classifier was given its own, class priors were" in shown.part("methods")
    assert "chosen by forward selection" in shown.part("methods")
    stored = json.loads((FIRST / "study/results.json").read_bytes())
    for model in stored["models"]:
        model["path"] = [model["path"][0] | {"action": "start"}]
    (tmp_path / "results.json").write_text(json.dumps(stored))
    shutil.copy(FIRST / "study/predictions.csv", tmp_path)
    fixed = page(selectfw.load_results(tmp_path)).text
    assert "fixed in advance" in fixed and "forward selection" not in fixed and "stability" not in fixed


def test_notes_of_format_1_get_their_kinds():
    notes = selectfw.load_results(FIRST / "study").outcome.notes
    assert [note.kind for note in notes if note.text.startswith("Selection ")] == [NoteKind.SELECTION]


@pytest.mark.parametrize(
    "keys",
    [
        {
            "report": {
                "bins": ["x0", "lot"],
                "rival": {"column": "x1", "class": "two"},
                "purity": {"two": 0.8, "one": 1},
            }
        },
        {"selection": {"search": "backward", "blocks": {"both": ["x0", "x1"]}}, "tuning": {"joint": True, "trials": 3}},
        {"validation": {"folds": 0}, "importance": {"subsets": 0}, "selection": {"search": "none"}},
        {"campaign": {"vary": {"seed": [0, 1], "validation.folds": [0, 3]}}},
    ],
)
def test_what_is_written_is_read_again(keys, tmp_path, no_page):
    results = study(
        table_of(*base_table()).assign(lot=np.resize(list("pqr"), 60)), ["rda", "canonical"], tmp_path, **keys
    )
    loaded = selectfw.load_results(tmp_path)
    assert loaded.outcome == results.outcome
    assert loaded.document == json.loads((tmp_path / "results.json").read_bytes())
    pd.testing.assert_frame_equal(loaded.comparison, results.comparison)


def test_a_damaged_key_is_named(tmp_path):
    stored = json.loads((FIRST / "study/results.json").read_bytes())
    stored["ranking"][1]["importance"] = "much"
    (tmp_path / "results.json").write_text(json.dumps(stored))
    with pytest.raises(selectfw.InputError, match=r"damaged \(ranking\.1\.importance"):
        selectfw.load_results(tmp_path)
