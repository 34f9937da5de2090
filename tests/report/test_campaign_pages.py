"""A campaign's page, and those of its studies."""

import re

import pytest

import selectfw
from pages import Page, page, run, table
from selectfw.report.words import percent

CHEAP = {"panels": {"sizes": []}, "importance": {"subsets": 0}}


def two_classes():
    frame = table(["w", "x", "y", "z", "noise"], ["one", "two"], 30)
    return frame.assign(w=frame["w"] + 4 * (frame["kind"] == "two"))


def read(folder):
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def test_studies_that_tie_have_no_winner():
    vary = {"selection.search": ["forward", "backward", "exhaustive"]}
    shown = page(run(two_classes(), campaign={"vary": vary}, **CHEAP))
    assert "there is no winner: all 3 studies tie" in shown.part("answer")
    assert re.search(r"The figures are for study 00\d \(search: \w+\)", shown.part("answer"))
    assert all(row["Study"].endswith(" tied") for row in shown.rows("p against the first"))
    assert "tied with 2 more" in shown.part("methods")
    assert not re.search("[Tt]he winner|the best of|selection\\.search", shown.text)


@pytest.mark.parametrize(
    ("features", "verdict"),
    [
        ([["noise"], ["w"]], "the best of 2 studies is study 002 (data features: [w])."),
        ([["noise"], ["w"], ["w", "noise"]], "there is no winner: 2 of the 3 studies (002, 003) tie"),
    ],
)
def test_only_studies_that_no_test_tells_apart_tie(features, verdict):
    results = run(two_classes(), campaign={"vary": {"data.features": features}}, **CHEAP)
    shown = page(results)
    assert verdict in shown.part("answer")
    for row, stored in zip(shown.rows("p against the first"), results.document["leaderboard"], strict=True):
        assert row["Nested error"].startswith(percent(stored["nested_error"]))
        assert row["Study"].endswith(" tied") == (len(features) == 3 and stored["study"] != "001")


def test_without_folds_equal_errors_tie():
    keys = {"campaign": {"vary": {"seed": [0, 1]}}, "validation": {"folds": 0}}
    assert "all 2 studies tie" in page(run(two_classes(), **keys, **CHEAP)).part("answer")


@pytest.fixture(scope="module")
def two_datasets(tmp_path_factory):
    """Only the first study of each gets figures, and those are left blank."""
    home = tmp_path_factory.mktemp("campaign")
    two_classes().to_csv(home / "a.csv", index=False)
    harder = table(["w", "x"], ["one", "two"], 30)
    harder.loc[:4, "kind"] = "rare"
    harder.to_csv(home / "b.csv", index=False)
    vary = {"data.path": [str(home / "a.csv"), str(home / "b.csv")], "classifiers": [["lda"], ["nearest_centre"]]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("selectfw.report.page.STUDIES_WITH_FIGURES", 1)
        patch.setattr("selectfw.report.page._write_figures", lambda *_: {"comparison": ""})
        return run(None, out=home / "out", campaign={"vary": vary}, selection={"search": "none"}, **CHEAP)


def test_each_data_set_has_its_own_answer(two_datasets):
    parts = re.split(r"<h3>", read(two_datasets.folder).html.partition("</header>")[0])[1:]
    for part, dataset in zip(parts, two_datasets.document["datasets"], strict=True):
        text = Page(part).text
        assert text.startswith(dataset["dataset"])
        assert f"The error to quote{percent(dataset['best']['error'])}" in text
        assert ("The class 'rare' is mostly missed" in text) == (dataset["dataset"] == "b.csv")


def test_every_study_is_reached_says_which_it_is_and_links_back(two_datasets):
    folder = two_datasets.folder
    links = {link for link in read(folder).values("href") if link.startswith("studies/")}
    assert links == {f"studies/00{number}/report.html" for number in (1, 2, 3, 4)}
    for row in two_datasets.document["leaderboard"]:
        home = folder / "studies" / row["study"]
        shown, own = read(home), selectfw.load_results(home)
        first = shown.part("answer")
        assert f"This is study {row['study']} of a campaign" in first and f"classifiers: {row['classifiers']})" in first
        assert f"It is number {row['rank']} of 2" in first and "quote the campaign’s error" in first
        assert f"This study’s own error{percent(own.best['error'])}" in first and "Quote" not in shown.text
        assert ("have figures here" in first) == (row["rank"] > 1)
        [back] = {link for link in shown.values("href") if link.endswith(".html")}
        assert (home / back).resolve() == (folder / "report.html").resolve()
        assert {link[1:] for link in shown.values("href") if link.startswith("#")} <= set(shown.values("id"))
