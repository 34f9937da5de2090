"""The look that all figures share. Lengths are in points, from the lower left corner.

Margins are worked out here, since matplotlib's layout engines draw each figure twice. Figures are narrow, so that
they can be read on a phone and fit a column of a paper.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from selectfw.plugin import Floats
from selectfw.plugin.axes import gaps
from selectfw.records.basics import Interval
from selectfw.records.profiles import Axis as BandAxis
from selectfw.report.printing import printable

WIDTH, FONT, LINE = 340.0, 9.0, 14.0
INK, SOFT, GREY, FAINT, BLUE, RED = "#1c2430", "#586271", "#a7b0bc", "#e7eaee", "#1f66a8", "#c4472a"
BAR, PALE, SLATE = "#4f97d6", "#cdd3db", "#4d5661"
_COLOURS = (BLUE, "#e08a00", "#13946c", "#c2508f", "#58aee0", "#7a55b5", "#8a5a33", "#98a51f", RED, SLATE)
_MARKERS = "o^sDvPX"
_EAST_ASIAN = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Yu Gothic")

Style = dict[str, Any]
Key = Sequence[tuple[str, Style]]
"""A legend: each label with the style of its line or marker."""

THRESHOLD: Style = {"color": RED, "linewidth": 1, "linestyle": (0, (3, 2))}


@cache
def _settings() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    ours = {
        "font.family": ["DejaVu Sans", *(name for name in _EAST_ASIAN if name in installed), "sans-serif"],
        "font.sans-serif": ["DejaVu Sans"],
        "font.size": FONT,
        "text.color": INK,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "svg.fonttype": "none",
        "svg.hashsalt": "selectfw",
        "axes.edgecolor": GREY,
        "axes.labelcolor": SOFT,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titley": 1.0,
        "axes.titlesize": FONT,
        "axes.titlelocation": "left",
        "grid.color": FAINT,
        "lines.linewidth": 1.2,
    }
    for axis in ("xtick", "ytick"):
        ours |= {f"{axis}.color": GREY, f"{axis}.labelcolor": SOFT, f"{axis}.labelsize": 8.5, f"{axis}.major.size": 2.5}
    # rc_context does not put the backend back.
    return {key: matplotlib.rcParamsDefault[key] for key in matplotlib.rcParamsDefault if key != "backend"} | ours


@contextmanager
def styled(overrides: Mapping[Any, Any] | None = None) -> Iterator[None]:
    """Our settings in place of the user's, for a while."""
    wanted = _settings() | dict(overrides or {})
    # Checking a setting takes ten times as long as comparing it.
    changes = {key: value for key, value in wanted.items() if matplotlib.rcParams[key] != value}
    with matplotlib.rc_context(changes), warnings.catch_warnings():
        # An SVG holds its text as text, so the viewer's fonts supply the glyphs that ours lacks.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


class Plot(Figure):
    """A figure that keeps its look when it is saved, and shows in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        saving = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key.startswith(("savefig.", "pdf."))}
        with styled(saving):
            super().savefig(*args, **kwargs)

    def svg(self, salt: str = "selectfw") -> str:
        """The same text on every run. Figures on one page need different salts for their ids."""
        text = io.StringIO()
        with styled({"svg.hashsalt": salt}):
            super().savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return text.getvalue()

    def _repr_svg_(self) -> str:
        return self.svg()


def series(index: int) -> Style:
    """Colour and marker both change, so that series differ in grey print too."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "markeredgewidth": 0}


def dot(colour: str, marker: str = "o", size: float = 6, hollow: bool = False) -> Style:
    face = {"markerfacecolor": "none", "markeredgewidth": 1} if hollow else {"markeredgewidth": 0}
    return {"color": colour, "marker": marker, "markersize": size, "linestyle": ""} | face


@lru_cache(4096)
def width_of(text: str) -> float:
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=FONT), False)[0])


def shortened(text: str, room: float) -> str:
    """One line that fits. The middle goes, since long names tend to differ at an end."""
    text = " ".join(printable(text).split())
    if len(text) < 200 and width_of(text) <= room:
        return text
    kept = min(len(text) - 1, int(room / 4))
    while (width := width_of(short := f"{text[: kept - kept // 2]}…{text[len(text) - kept // 2 :]}")) > room and kept:
        kept = min(kept - 1, int(kept * room / width))
    return short


def _shared(texts: Sequence[str]) -> int:
    """How many first characters all have in common."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))))


def labels_for(names: Sequence[str], room: float) -> list[str]:
    """Shortened. Those that this makes alike lose the ends that they share instead, or else all are numbered."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(shortened(name, room), []).append(name)
    labels: dict[str, str] = {}
    for short, its in alike.items():
        distinct = [shortened(middle, room) for middle in _middles(its)] if len(its) > 1 else [short]
        labels.update(zip(its, distinct, strict=True))
    if len(set(labels.values())) == len(labels):
        return [labels[name] for name in names]
    return [f"{place}. {shortened(name, room - 20)}" for place, name in enumerate(names, 1)]


def _middles(names: Sequence[str]) -> list[str]:
    head, tail = (max(0, _shared([name[::way] for name in names]) - 7) for way in (1, -1))
    return ["…" * bool(head) + name[head : len(name) - tail] + "…" * bool(tail) for name in names]


def canvas(height: float, key: Key = (), width: float = WIDTH) -> Plot:
    """A figure with `height` to draw in, and the legend above that."""
    labels = labels_for([label for label, _ in key], width - 30 if len(key) <= 4 else width / 2 - 32)
    places, x, line = list[tuple[float, int]](), 4.0, 0
    for label in labels:
        if places and x + 17 + width_of(label) > width:
            x, line = 4, line + 1
        places.append((x, line))
        x += 28 + width_of(label)
    height += (line + 1) * LINE + 6 if key else 0
    plot = Plot(figsize=(width / 72, height / 72))
    for (x, line), label, (_, style) in zip(places, labels, key, strict=True):
        y = 1 - (line + 0.6) * LINE / height
        plot.add_artist(Line2D([(x + step) / width for step in (0, 6.5, 13)], [y] * 3, markevery=[1], **style))
        plot.text((x + 17) / width, y - 3 / height, label, color=SOFT)
    return plot


def panel(plot: Plot, left: float, bottom: float, width: float, height: float, x: str = "", y: str = "") -> Axes:
    """Axes with the labels `x` and `y`."""
    across, up = plot.get_size_inches() * 72
    axes = plot.add_axes((left / across, bottom / up, width / across, height / up))
    axes.set_xlabel(shortened(x, width + 10))
    axes.set_ylabel(shortened(y, height + 10))
    axes.xaxis.set_label_coords(0.5, -20 / height)
    axes.yaxis.set_label_coords((13 - left) / width, 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(max(4, int(width / 36)), steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(max(4, int(height / 28)), steps=[1, 2, 5, 10]))
    return axes


def chart(x: str, y: str, key: Key = (), height: float = 190) -> tuple[Plot, Axes]:
    plot = canvas(height + 46, key)
    return plot, panel(plot, 54, 34, WIDTH - 68, height, x, y)


def row_chart(names: Sequence[str], x: str, key: Key = (), bold: Sequence[bool] = ()) -> tuple[Plot, Axes]:
    """Axes with a named row at each of y = 0, 1, 2, from the top."""
    labels = labels_for(names, 0.46 * WIDTH)
    height = max(len(names), 1.5) * (LINE + 6 if len(names) < 9 else LINE)
    plot, left = canvas(height + 36, key), (1.17 if any(bold) else 1.04) * max(map(width_of, labels)) + 8
    axes = panel(plot, left, 34, WIDTH - left - 16, height, x)
    axes.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    # Texts cost a fifth of what ticks do.
    beside: Style = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center_baseline"}
    for row, label in enumerate(labels):
        axes.text(-6 / (WIDTH - left - 16), row, label, weight="bold" if bold and bold[row] else "normal", **beside)
    return plot, axes


def ends_of(intervals: Sequence[Interval | None]) -> tuple[Floats, Floats]:
    """The low ends and the high ones, with NaN where there is no interval to draw."""
    lows = np.array([each and each.low for each in intervals], dtype=float)
    highs = np.array([each and each.high for each in intervals], dtype=float)
    return lows, highs


def with_breaks(places: Floats, *curves: Floats) -> list[Floats]:
    """The places on a spectrum's axis and curves along it, with NaN where a line must not bridge missing bands."""
    breaks = np.flatnonzero(gaps(places if places[0] < places[-1] else -places)) + 1
    return [np.insert(values, breaks, np.nan) for values in (places, *curves)]


def axis_title(axis: BandAxis) -> str:
    return axis.quantity.capitalize() + f" ({axis.unit})" * bool(axis.unit)


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%")


def whole_numbers(axis: Axis, most: int = 7) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
