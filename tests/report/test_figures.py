import io
import pickle
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from selectfw.data.spectrum import spectrum
from selectfw.errors import InputError
from selectfw.report.figures import drawings, figure
from selectfw.report.figures.canvas import labels_for, styled, width_of

ALWAYS = {"ranking", "comparison", "confusion", "reliability", "purity", "canonical", "pair"}


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("bare", ALWAYS),
        ("spectra", ALWAYS | {"spectrum", "path", "signals", "panels"}),
        ("everything", ALWAYS | {"path", "front", "tuning", "blocks", "bins", "signals", "panels"}),
        ("campaign", {"leaderboard", "ranking", "effects", "front", "confusion"}),
    ],
)
def test_results_have_the_figures_that_they_have_numbers_for(reports, case, names):
    assert set(drawings(reports(case)[0].outcome)) == names


def test_an_unknown_figure_gets_the_nearest_name(reports):
    with pytest.raises(InputError, match=r"no figure 'rankings'\. Did you mean 'ranking'"):
        reports("bare")[0].plot("rankings")


def test_the_bars_are_the_gains_and_the_line_is_the_threshold(reports):
    results = reports("everything")[0]
    axes = results.plot().axes[0]
    assert [bar[1, 0] for bar in axes.collections[0].get_segments()] == results.ranking["importance"].tolist()
    assert [text.get_text() for text in axes.texts] == results.ranking["feature"].tolist()
    assert axes.lines[0].get_xdata()[0] == results.document["importance"]["threshold"]


def test_a_spectrum_has_each_gain_at_its_wavelength(reports):
    results = reports("spectra")[0]
    axes, gains = results.plot("spectrum").axes[0], results.ranking.set_index("feature")["importance"]
    x, y = axes.lines[0].get_data()
    assert x.tolist() == list(range(1100, 7100, 2))
    assert y.tolist() == [gains[f"nm{wavelength:.0f}"] for wavelength in x]
    assert axes.get_xlabel() == "Wavelength (nm)"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1100", "1102.5", "1105", "1107.5", "1110"], ("wavelength", "", 1100)),
        (["moisture", *(f"{900 - j},5 nm" for j in range(9))], ("wavelength", "nm", 900.5)),
        ([f"{4000 - 4 * j} cm-1" for j in range(9)], ("wavenumber", "cm⁻¹", 4000)),
        ([f"V{j}" for j in range(1, 61)], ("column number", "", 1)),
        ([f"x{j}" for j in range(10)], None),
        (["r20", "r80", "r50", "r90", "r95"], None),
        (["r20", "r50", "r80", "r90", "r95", "area", "length"], None),
        (["area"], None),
    ],
)
def test_only_numbers_in_order_make_a_spectrum(names, expected):
    axis = spectrum(names)
    assert (axis and (axis.quantity, axis.unit, next(iter(axis.places.values())))) == expected


def test_a_search_of_blocks_counts_blocks(reports):
    assert reports("everything")[0].plot("path").axes[0].get_xlabel() == "Number of blocks"
    assert reports("crowded")[0].plot("path").axes[0].get_xlabel() == "Number of features"


def test_each_class_has_its_own_line_against_the_bins(reports):
    results = reports("everything")[0]
    for axes, measure in zip(results.plot("bins").axes, ("completeness", "purity"), strict=True):
        for line, (_, rows) in zip(axes.lines, results.table("bins").groupby("class"), strict=True):
            np.testing.assert_array_equal(line.get_ydata(), rows[measure])


def test_users_text_stays_text_in_the_saved_figures(reports):
    figures = reports("awkward")[1] / "figures"
    assert {"$x$", "_a", "粒の長さ", r"$\frac$"} <= set(texts((figures / "ranking.svg").read_bytes()))
    assert {"$y$", "_b", "小麦", "$p$", "<i>", "<b>lot"} <= set(texts((figures / "bins.svg").read_bytes()))
    assert {"<s>$z$", "_r"} <= set(texts((figures / "path.svg").read_bytes()))


def test_a_plot_saves_and_shows_without_warnings_whatever_the_users_settings(reports):
    results, folder = reports("awkward")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}), warnings.catch_warnings():
        warnings.simplefilter("error")
        before, plot = dict(matplotlib.rcParams.copy()), results.plot("bins")
        plot.savefig(png := io.BytesIO(), format="png")
        assert texts(plot._repr_svg_()) == texts((folder / "figures" / "bins.svg").read_bytes())
        assert dict(matplotlib.rcParams.copy()) == before
    assert isinstance(plot, Figure)
    assert png.getvalue().startswith(b"\x89PNG")


def test_pyplot_is_never_imported(reports):
    code = (
        "import io, pickle, sys; from selectfw.report.figures import figure;"
        "figure(pickle.load(sys.stdin.buffer), 'ranking').savefig(io.BytesIO());"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(reports("bare")[0].outcome), check=True)


@pytest.mark.parametrize("name", ["ranking", "confusion", "canonical", "bins"])
def test_long_names_stay_inside_the_figure(reports, name):
    plot = figure(reports("crowded")[0].outcome, name)
    with styled():
        inner, outer = plot.get_tightbbox(), plot.bbox_inches.padded(0.02)
    assert outer.contains(inner.x0, inner.y0)
    assert outer.contains(inner.x1, inner.y1)


@pytest.mark.parametrize("middles", [["one", "two"], ["one" + "x" * 99 + end + "x" * 99 for end in "ab"] + ["c"]])
def test_shortened_names_fit_and_can_be_told_apart(middles):
    with styled():
        labels = labels_for(["W" * 99 + middle + "W" * 99 for middle in middles], 150)
        assert max(map(width_of, labels)) <= 150
    assert len(set(labels)) == len(middles)
