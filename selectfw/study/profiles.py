"""Which features a study shows the values of."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from selectfw.data.spectrum import COUNTED, Spectrum, spectrum
from selectfw.evaluation import profiles
from selectfw.evaluation.columns import Columns
from selectfw.plugin import Floats
from selectfw.records.features import FeatureRow, Signal
from selectfw.records.panels import Panel
from selectfw.records.profiles import Axis, Distribution, SignalMap, Spectra
from selectfw.report.derived import plain_axis
from selectfw.study.plan import Plan

_LEADING_FEATURES, _LEADING_SIGNALS = 10, 6
_MOST_FEATURES, _MOST_HISTOGRAMS = 24, 600
_MAPPED_SIGNALS, _MAPPED_FEATURES = 10, 22


def distributions(
    plan: Plan, ranking: Sequence[FeatureRow], signals: Sequence[Signal], panels: Sequence[Panel]
) -> list[Distribution]:
    """Of the top of the ranking, the best of each leading signal and the recommended panel, in the ranking's order."""
    wanted = {row.name for row in ranking[:_LEADING_FEATURES]}
    wanted |= {signal.features[0] for signal in signals[:_LEADING_SIGNALS]}
    wanted |= {name for panel in panels if panel.recommended for name in panel.features}
    most = min(_MOST_FEATURES, _MOST_HISTOGRAMS // len(plan.training.classes))
    names = [row.name for row in ranking if row.name in wanted][:most]
    columns = zip(names, _measured(plan, names), strict=True)
    found = (profiles.distribution(name, values, plan.training.y) for name, values in columns)
    return [each for each in found if each]


def _measured(plan: Plan, names: Sequence[str]) -> Iterator[Floats]:
    """(n,) each feature in the training rows, with its gaps. One at a time, since a table may be very long."""
    X, preparation = plan.dataset.X, plan.rows.preparation
    if preparation.stages:
        X = preparation.measured(X)
    return (X[plan.rows.order, plan.features.index(name)] for name in names)


def signal_map(columns: Columns, signals: Sequence[Signal]) -> SignalMap | None:
    """The leading signals take turns to give a feature: their best, and then others from all through them."""
    leading = signals[:_MAPPED_SIGNALS]
    turns = zip_longest(*(each.features[:: max(1, len(each.features) // 4)] for each in leading))
    taken = [name for turn in turns for name in turn if name is not None][:_MAPPED_FEATURES]
    if len(taken) < 3:
        return None
    return profiles.signal_map(columns, [[name for name in each.features if name in taken] for each in leading])


def _axis(plan: Plan, bands: Spectrum) -> Axis:
    """Bare numbers do not say what they are, but the heading over them may, as in a transposed file."""
    dataset = plan.dataset
    headings = " ".join([next(iter(bands.places)), dataset.label, dataset.recipe.id or "", dataset.group or ""])
    word = re.search(r"wave[ _-]?(number|length)", headings.lower())
    return Axis(f"wave{word[1]}", "") if word and not bands.unit else plain_axis(bands)


def spectra(plan: Plan, columns: Columns) -> Spectra | None:
    bands = spectrum(plan.features)
    if bands is None or bands.quantity == COUNTED:
        return None
    return profiles.spectra(columns, plan.training.y, bands.places, _axis(plan, bands))
