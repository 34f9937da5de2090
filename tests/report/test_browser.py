"""The pages in headless Chromium. One page of ours holds them all in frames, and measures them."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PHONE, PAPER, DESKTOP = 390, 680, 1200
"""Widths in pixels. PAPER is A4 within the page's margins."""
WORKED = ("everything", "spectra", "photos")
"""The cases with most controls, which are also seen without their script."""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        absent = pytest.fail if os.environ.get("SELECTFW_REQUIRE_SHARED") else pytest.skip
        absent("needs chromium on PATH")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1400,1000",
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")

    def run(page, flag):
        return subprocess.run([program, *flags, flag, page.as_uri()], capture_output=True, check=True, timeout=180)

    return run


def framed(case, mode, width, source, names):
    """`script` has the page as it is. `unguarded` is without its policy, which would hide text that was not escaped."""
    if mode == "unguarded":
        source = re.sub("<meta http-equiv.*", "", source)
    if mode == "print":
        source = source.replace("@media screen", "@media speech").replace("@media print", "@media screen")
    attributes = {
        "data-case": case,
        "data-mode": mode,
        "data-names": json.dumps(names),
        "width": str(width),
        "height": "800",
        "style": "color-scheme: dark" if mode == "dark" else "",
        "srcdoc": source,
    }
    if mode in ("plain", "print"):
        attributes["sandbox"] = "allow-same-origin"
    written = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<iframe {written}></iframe>"


@pytest.fixture(scope="module")
def views(chromium, reports, tmp_path_factory):
    frames = []
    for case in reports.names:
        results, folder = reports(case)
        source, data = (folder / "report.html").read_text(encoding="utf-8"), results.outcome.data
        names = [name for name in (*data.features[-60:], *data.features[:60], *data.classes) if 1 < len(name) < 20]
        ways = [("unguarded", PHONE), ("script", DESKTOP), ("print", PAPER)]
        ways += [("plain", PHONE), ("plain", DESKTOP)] * (case in WORKED) + [("dark", DESKTOP)] * (case == "everything")
        frames += [framed(case, mode, width, source, names) for mode, width in ways]
    file = tmp_path_factory.mktemp("browser") / "frames.html"
    script = Path(__file__).with_name("measure.js").read_text(encoding="utf-8")
    page = f'<!DOCTYPE html><meta charset="utf-8"><script>{script}</script><body>{"".join(frames)}'
    file.write_text(page, encoding="utf-8")
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", chromium(file, "--dump-dom").stdout.decode())[1]))
    assert len(found) == len(frames)
    return found


def failing(views, key):
    return [(view["case"], view["mode"], view["width"], view[key]) for view in views if view[key]]


def of(views, case=None, *modes):
    found = [view for view in views if case in (None, view["case"]) and view["mode"] in modes]
    assert found
    return found


def test_no_page_is_wider_than_a_phone_a_sheet_or_a_desktop(views):
    assert failing(views, "overflow") == []


def test_only_on_a_phone_do_tables_scroll_sideways(views):
    assert failing([view for view in views if view["width"] > PHONE], "scrolling") == []


def test_the_links_and_the_first_columns_stay_in_view(views):
    on_screen = of(views, None, "unguarded", "script", "plain")
    assert failing(on_screen, "links") == []
    assert {drift for view in on_screen for drift in view["firstColumns"]} == {0}


def test_no_label_runs_a_script(views):
    assert failing(views, "active") == []
    assert all(view["title"].endswith(" · selectfw") for view in views)


def test_nothing_is_fetched(views):
    assert failing(views, "fetched") == []


def test_no_text_is_clipped_or_too_small(views):
    assert failing(views, "clipped") == []
    assert min(view["smallest"] for view in views) >= 6.5


def test_no_name_or_number_is_broken_across_lines(views):
    assert failing(views, "broken") == []


def test_a_table_sorts_by_value_and_filters(views, reports):
    count = len(reports("spectra")[0].ranking)
    for view in of(views, "spectra", "unguarded", "script"):
        assert view["table"]["opening"] == [1000, f"The first 1,000 of {count:,} rows"]
        first, up, down, again = ([float(cell.replace("−", "-")) for cell in each] for each in view["table"]["orders"])
        assert min(first) < 0 and len(first) == count
        assert (up, down, again) == (sorted(first), sorted(first, reverse=True), first)
        one, none, every = view["table"]["typed"]
        assert [name.lstrip("0123456789") for name in one["shown"]] == ["major-axis length"]
        assert (one["count"], none["shown"], len(every["shown"])) == (f"1 of {count:,} rows", [], count)


def test_picking_a_size_shows_its_panel_alone(views, reports):
    sizes = [[size] for size in reports("everything")[0].panels["size"]]
    assert len(sizes) > 2
    for view in of(views, "everything", "unguarded", "script"):
        assert view["panels"]["byCurve"] == view["panels"]["byButton"] == sizes


def test_a_picture_enlarges_and_tells_of_itself_even_without_the_script(views):
    for view in of(views, "photos", "unguarded", "script", "plain"):
        (small, told_before), (large, told) = view["picture"]
        assert large > 3 * small and (told_before, told) == (False, True)


def test_without_the_script_every_row_and_one_panel_show_and_no_dead_control(views, reports):
    for view in of(views, None, "plain"):
        assert view["rows"] == len(reports(view["case"])[0].ranking)
        assert (view["controls"], len(view["panels"]["first"])) == (0, 1)


def lightness(colour):
    return sum(map(int, re.findall(r"\d+", colour))) / 3


def test_the_page_and_its_figures_follow_a_dark_theme(views):
    [light], [dark] = of(views, "everything", "script"), of(views, "everything", "dark")
    assert len(dark["papers"]) > 10
    assert max(map(lightness, dark["papers"])) < 40 < 160 < min(map(lightness, dark["inks"]))
    assert max(map(lightness, light["inks"])) < 110 < 240 < min(map(lightness, light["papers"]))


def test_print_unfolds_what_is_folded(views):
    assert failing(of(views, None, "script"), "folded") != []
    assert failing(of(views, None, "print"), "folded") == []


def test_a_report_of_over_a_thousand_features_prints_on_a_few_pages(chromium, reports, tmp_path):
    chromium(reports("spectra")[1] / "report.html", f"--print-to-pdf={tmp_path / 'report.pdf'}")
    assert 3 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 15
