import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from selectfw.notes import Note, NoteKind
from selectfw.records.basics import Setback
from selectfw.report.page import notebook_summary, write_page
from selectfw.report.words import percent

CASES = ["awkward", "everything", "bare", "single", "spectra", "crowded", "campaign", "described"]


class Page(HTMLParser):
    """The tags and the visible text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(re.sub(r"<(style|title)\b.*?</\1>", "", html, flags=re.S))
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.pieces.append(" " * (tag in ("td", "th", "small", "text")))

    def handle_data(self, data):
        self.pieces.append(data)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def read(folder):
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def altered(results, folder, **changes):
    write_page(replace(results.outcome, **changes), results.predictions, folder)
    return read(folder)


@pytest.mark.parametrize("case", CASES)
def test_the_page_opens_with_the_answer(reports, case):
    results, folder = reports(case)
    document = results.document
    opening = f"selectfw {document['kind']} {document['name']} {' '.join(document['answer'])}"
    assert read(folder).text.startswith(opening)


@pytest.mark.parametrize("case", CASES)
def test_every_note_is_shown_and_no_missing_value_leaks(reports, case):
    results, folder = reports(case)
    text = read(folder).text
    assert all(note in text for note in results.notes)
    assert not re.search(r"\b(None|nan|inf|False)\b", text)


@pytest.mark.parametrize("case", CASES)
def test_links_lead_to_the_page_itself_or_to_each_saved_figure(reports, case):
    folder = reports(case)[1]
    page = read(folder)
    ids, links = page.values("id"), set(page.values("href"))
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    files = {link for link in links if not link.startswith(("#", "studies/"))}
    assert files == {f"figures/{path.name}" for path in (folder / "figures").iterdir()}
    assert not page.values("src")
    assert not re.search(r"https?:|@import|url\((?!#)", (folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", ["awkward", "campaign"])
def test_users_text_stays_text_in_the_page_and_in_a_notebook(reports, case):
    results, folder = reports(case)
    for page in (read(folder), Page(notebook_summary(results.outcome))):
        assert "<script>document.title='ran'</script>" in page.text
        assert not {"script", "img", "u", "s"} & {tag for tag, _ in page.tags}


def test_control_characters_are_spelt_out(reports, tmp_path):
    results = reports("bare")[0]
    page = altered(results, tmp_path, ranking=[replace(results.outcome.ranking[0], name="bell\x07")])
    assert "bell\\x07" in page.text
    assert "\x07" not in page.text


def test_the_same_results_give_the_same_bytes(reports, tmp_path):
    results, folder = reports("everything")
    write_page(results.outcome, results.predictions, tmp_path)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(files) > 10
    assert all((tmp_path / name).read_bytes() == (folder / name).read_bytes() for name in files)


def test_the_tables_hold_the_numbers_of_the_results(reports):
    results, folder = reports("everything")
    document, text = results.document, read(folder).text
    for row in document["comparison"]:
        assert " ".join(percent(row[key]) for key in ("training_error", "loo_error", "balanced_error")) in text
    for row in document["classes"]:
        interval = f"{percent(row['completeness_low'])[:-1]} to {percent(row['completeness_high'])}"
        assert (
            f"{row['class']} {row['rows']} {percent(row['completeness'])} {interval} {percent(row['purity'])}" in text
        )
    low, high = document["ranking"][0]["interval"]
    assert f"{document['ranking'][0]['importance']:.4f} {low:.4f} to {high:.4f}" in text
    assert f"Quote {percent(document['best']['error'])}" in text
    assert f"{document['purity'][0]['threshold']:.9g}" in text
    assert f"c ≥ 0.5 {percent(document['rival']['rival']['error'])}" in text
    assert f"in 20 rows: {percent(document['best']['test']['error'])}" in text
    assert f"constant {next(c['reason'] for c in document['data']['set_aside'] if c['column'] == 'constant')}" in text


def test_the_confusion_matrix_has_true_classes_as_rows(reports, tmp_path):
    page = altered(reports("bare")[0], tmp_path, confusion=[[11, 7], [3, 19]])
    assert "Predicted True x y x 11 7 y 3 19" in page.text
    assert "x taken for y (7 of 18)" in page.text


def test_the_methods_say_what_was_run(reports):
    results, folder = reports("everything")
    document, methods = results.document, read(folder).text.rpartition("Methods")[2]
    versions = [f"{name} {version}" for name, version in document["versions"].items()]
    facts = ["floating stepwise", "leave-one-group-out Brier score", "3-fold cross-validation, repeated 2 times"]
    assert [fact for fact in [*versions, *facts, document["data"]["hash"], "seed 0"] if fact not in methods] == []


def test_a_study_claims_nothing_that_was_turned_off(reports):
    text = read(reports("bare")[1]).text
    assert "No outer cross-validation was run" in text
    assert not re.search("[Nn]ested|Expected error|above noise|subset size|Tuning|Quote", text)


def test_a_failure_is_announced_before_the_first_section(reports, tmp_path):
    notes = [*(Note(f"Note {number}.") for number in range(12)), Note("FAILED: mine: boom.", NoteKind.FAILURE)]
    text = altered(reports("bare")[0], tmp_path, failures=[Setback("mine", "boom")], notes=notes).text
    assert text.index("Part of this run failed") < text.index("FAILED: mine: boom.") < text.index("Note 0.")


def test_the_page_stays_small_with_3000_features(reports):
    folder = reports("spectra")[1]
    assert (folder / "report.html").stat().st_size < 250_000
    assert "The first 100 of 3,000" in read(folder).text


def test_a_campaign_lists_its_studies_and_links_to_the_winner(reports):
    results, folder = reports("campaign")
    page = read(folder)
    assert f"studies/{results.best['study']}/report.html" in page.values("href")
    for row in results.document["leaderboard"]:
        assert f"{row['rank']}{row['study']} {percent(row['nested_error'])}" in page.text


def test_a_notebook_shows_the_answer_and_the_leaders(reports):
    results = reports("everything")[0]
    page, top = Page(results._repr_html_()), results.document["ranking"][0]
    assert " ".join(results.document["answer"]) in page.text
    assert f"{top['feature']} {top['importance']:.4f} yes" in page.text


def test_a_notes_kind_decides_its_place_whatever_its_words(reports, tmp_path):
    notes = [Note("Missing values, said in warning."), Note("Swept up.", NoteKind.HOUSEKEEPING)]
    text = altered(reports("bare")[0], tmp_path, notes=notes).text
    places = [text.index(part) for part in ("Keep in mind", notes[0].text, "What was set aside", notes[1].text)]
    assert places == sorted(places)


def test_a_plugins_facts_are_shown(reports):
    results, folder = reports("described")
    facts = {model["classifier"]: model["all_features"]["facts"] for model in results.models}
    text = read(folder).text
    name, score = max(facts["plsda"]["vip"].items(), key=lambda item: item[1])
    assert f"vip {name} {score:.3g}" in text
    assert "components: 2" in text
    assert "axes 1 axes 2 loadings 1 loadings 2" in text
