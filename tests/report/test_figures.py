import io
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pages import BARE, run, table
from selectfw.data.spectrum import spectrum
from selectfw.errors import InputError
from selectfw.report.figures import drawings, figure
from selectfw.report.figures.canvas import labels_for, styled, width_of

ALWAYS = {"ranking", "comparison", "confusion", "reliability", "purity", "canonical", "pair", "signal_map"}


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("bare", ALWAYS),
        ("spectra", ALWAYS | {"spectrum", "spectra", "path", "signals", "panels"}),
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
    assert np.flatnonzero(np.isnan(x)).tolist() == [500], "the line must break where bands were cut out"
    x, y = np.delete(x, 500), np.delete(y, 500)
    assert x.tolist() == [*range(1100, 2100, 2), *range(2300, 3320, 2)]
    assert y.tolist() == [gains[f"{wavelength:.0f} nm"] for wavelength in x]
    assert axes.get_xlabel() == "Wavelength (nm)"


@pytest.mark.parametrize(
    ("names", "label", "title"),
    [
        ("{}", "Wavenumbers", "Wavenumber"),
        ("{}", "kind", "Position in the spectrum"),
        ("wavelength_{}", "kind", "Wavelength"),
    ],
)
def test_bare_numbers_are_wavelengths_only_if_something_says_so(names, label, title):
    frame = table([names.format(800 + 2 * j) for j in range(6)], ["x", "y"]).rename(columns={"kind": label})
    results = run(frame, {"label": label}, **BARE)
    assert [results.plot(name).axes[-1].get_xlabel() for name in ("spectrum", "spectra")] == [title, title]


def test_spectra_have_each_classes_mean_and_spread_and_the_ranges_that_matter():
    rng, y, places = np.random.default_rng(0), np.repeat(["x", "y"], 30), np.arange(900, 1140, 10)
    X = np.repeat(rng.normal(size=(60, 12)), 2, axis=1) + 0.05 * rng.normal(size=(60, 24))
    X[y == "y", 10:12] += 4
    frame = pd.DataFrame(X, columns=[f"{place} nm" for place in places]).assign(area=rng.normal(size=60), kind=y)
    upper, lower = run(frame, panels={"sizes": []}).plot("spectra").axes
    shading, _, *spreads = upper.collections
    [shaded] = shading.get_paths()
    assert (shaded.vertices[:, 0].min(), shaded.vertices[:, 0].max()) == (995, 1015)
    for line, spread, label in zip(upper.lines, spreads, "xy", strict=True):
        mean, deviation = X[y == label].mean(axis=0), X[y == label].std(axis=0, ddof=1)
        np.testing.assert_allclose(line.get_data(), [places, mean], rtol=1e-6)
        assert spread.get_paths()[0].vertices[:, 1].max() == pytest.approx((mean + deviation).max(), rel=1e-6)
    assert lower.lines[1].get_ydata()[10] == pytest.approx((X[30:, 10].mean() - X[:30, 10].mean()) / 2, rel=1e-5)


def test_the_map_has_the_rank_correlations_with_each_signal_in_one_box():
    frame = table(["a", "b", "c", "d"], ["x", "y"], 30)
    frame = frame.assign(z=-np.exp(frame["a"]), m=frame["c"] + 0.1 * frame["d"])
    axes = run(frame, **BARE).plot("signal_map").axes[0]
    names = [text.get_text() for text in axes.texts]
    expected = frame[names].corr("spearman").abs()
    np.testing.assert_allclose(np.sqrt(axes.images[0].get_array()[..., 3]), expected, atol=0.006)
    boxes = [set(names[box.get_x() : box.get_x() + box.get_width()]) for box in axes.patches]
    assert sorted(map(sorted, boxes)) == [["a", "z"], ["b"], ["c", "m"], ["d"]]


@pytest.mark.parametrize("features", [["a"], ["a", "b"]])
def test_far_outliers_are_ringed_and_explained_inside_the_figure(features):
    frame = table(features, ["x", "y"], 60)
    frame.loc[5, "a"] = 1e4
    plot = run(frame, data={"wild_values": "keep"}, **BARE).plot("pair")
    [note] = [text for text in plot.texts if text.get_text().startswith("Far out")]
    assert len(plot.axes[0].lines[-1].get_xdata()) == 1
    with styled():
        assert all(plot.bbox.contains(*corner) for corner in note.get_window_extent().corners())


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


def test_names_that_would_be_cut_alike_keep_what_tells_them_apart():
    long = [f"Mean intensity of the {part} after background subtraction (channel 1)" for part in ("nucleus", "wall")]
    with styled():
        first, second, short = labels_for([*long, "area"], 150)
    assert ("nucleus" in first, "wall" in second, short) == (True, True, "area")
