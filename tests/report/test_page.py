import re
from dataclasses import replace
from functools import cache

import pytest

from pages import Page, page
from selectfw.notes import Note, NoteKind
from selectfw.records.basics import Setback
from selectfw.report.markup import apart_from_keys
from selectfw.report.page import notebook_summary, write_page
from selectfw.report.words import percent

CASES = ["awkward", "everything", "bare", "single", "spectra", "crowded", "campaign", "described"]


@cache
def read(folder):
    return Page((folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_the_first_screen_is_the_answer_and_has_no_key_of_the_spec(reports, case):
    results, folder = reports(case)
    first = read(folder).part("answer")
    assert [sentence for sentence in results.document["answer"] if sentence not in first] == []
    assert not re.search(r"\b(data|selection|validation|tuning)\.\w|max_features|(is|under) (lda|plsda)\b", first)


@pytest.mark.parametrize("case", CASES)
def test_every_note_is_shown_and_no_missing_value_leaks(reports, case):
    results, folder = reports(case)
    text = read(folder).text
    assert all(note in text for note in results.notes)
    assert not re.search(r"\b(None|nan|inf|False)\b", text)


@pytest.mark.parametrize("case", CASES)
def test_links_lead_to_the_page_itself_or_to_each_saved_figure(reports, case):
    folder = reports(case)[1]
    shown = read(folder)
    ids, links = shown.values("id"), set(shown.values("href"))
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    files = {link for link in links if not link.startswith(("#", "studies/", "data:"))}
    assert files == {f"figures/{path.name}" for path in (folder / "figures").iterdir()}
    assert not shown.values("src")
    assert not re.search(r"https?:|@import|url\((?!#)", (folder / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", ["awkward", "campaign"])
def test_users_text_stays_text_in_the_page_and_in_a_notebook(reports, case):
    results, folder = reports(case)
    for shown, scripts in ((read(folder), 1), (Page(notebook_summary(results.outcome)), 0)):
        assert "<script>document.title='ran'</script>" in shown.text
        tags = [tag for tag, _ in shown.tags]
        assert not {"img", "u", "s"} & set(tags)
        assert tags.count("script") == scripts


def test_every_page_has_the_same_script_so_no_users_text_is_in_it(reports):
    pages = [(reports(case)[1] / "report.html").read_text(encoding="utf-8") for case in CASES]
    assert len({re.search("<script>(.*)</script>", each, re.S)[1] for each in pages}) == 1


def test_control_characters_are_spelt_out(reports):
    results = reports("bare")[0]
    text = page(results, ranking=[replace(results.outcome.ranking[0], name="bell\x07")]).text
    assert "bell\\x07" in text
    assert "\x07" not in text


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


def test_the_confusion_matrix_has_true_classes_as_rows(reports):
    text = page(reports("bare")[0], confusion=[[11, 7], [3, 19]]).text
    assert "Predicted True x y x 11 7 y 3 19" in text
    assert "x taken for y (7 of 18)" in text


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


def test_a_failure_is_announced_before_the_first_section(reports):
    notes = [*(Note(f"Note {number}.") for number in range(12)), Note("FAILED: mine: boom.", NoteKind.FAILURE)]
    text = page(reports("bare")[0], failures=[Setback("mine", "boom")], notes=notes).text
    assert text.index("Part of this run failed") < text.index("FAILED: mine: boom.") < text.index("Note 0.")


def test_every_feature_is_in_the_table_in_the_order_of_the_ranking(reports):
    results, folder = reports("spectra")
    rows = read(folder).rows("Error alone")
    assert [row["Feature"].removesuffix(" chosen") for row in rows] == [
        f"{row.rank}{row.name}" for row in results.outcome.ranking
    ]
    assert [row["Error alone"] for row in rows] == [percent(row.error_alone) for row in results.outcome.ranking]


def test_a_page_of_20_000_features_is_under_5_mb(reports):
    """With names as long as a gene's, every column of the table, and no feature in a signal of its own name."""
    results, folder = reports("everything")
    study, names = results.outcome, [f"ENSG{j:011}.{j % 17}" for j in range(20_000)]
    model, signal = replace(study.ranking[0], stand_ins=[]), study.signals[0]
    ranking = [replace(model, rank=j + 1, name=name, signal=names[j - 1]) for j, name in enumerate(names)]
    signals = [replace(signal, rank=j + 1, name=names[j], features=names[j : j + 8]) for j in range(0, 20_000, 8)]
    html = page(results, ranking=ranking, signals=signals, data=replace(study.data, features=names)).html
    assert all(f"</i>{name}" in html for name in names[::500])
    assert len(html.encode()) + (folder / "report.html").stat().st_size < 5_000_000


def test_a_notebook_shows_the_answer_and_the_leaders(reports):
    results = reports("everything")[0]
    text, top = Page(results._repr_html_()).text, results.document["ranking"][0]
    assert " ".join(results.document["answer"]) in text
    assert f"{top['feature']} {top['importance']:.4f} yes" in text


def test_a_notes_kind_decides_its_place_whatever_its_words(reports):
    notes = [Note("Missing values, said in warning."), Note("Swept up.", NoteKind.HOUSEKEEPING)]
    text = page(reports("bare")[0], notes=notes).text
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


@pytest.mark.parametrize(
    ("note", "said", "remedy"),
    [
        (
            "Gaps were filled. Use data.missing_as_feature: ['a']. Or not.",
            "Gaps were filled. Or not.",
            "Use data.missing_as_feature: ['a'].",
        ),
        (
            "Bags (3) were held out (data.group: none turns this off).",
            "Bags (3) were held out.",
            "data.group: none turns this off",
        ),
        ("Set data.label.", "Set data.label.", ""),
        ("It read my_data.csv twice.", "It read my_data.csv twice.", ""),
    ],
)
def test_keys_of_the_spec_are_folded_away_from_the_first_screen(note, said, remedy):
    assert apart_from_keys(note) == (said, remedy)
