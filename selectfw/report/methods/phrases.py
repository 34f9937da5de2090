"""Phrases that all paragraphs of the methods use."""

from collections.abc import Sequence

from selectfw.plugin import Params
from selectfw.records.study import Outcome
from selectfw.report.derived import in_effect
from selectfw.report.words import spelt_out, spoken

_LONGEST_VALUE = 80


def _value(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def with_params(name: str, params: Params) -> str:
    given = [f"{key} = {_value(value)}" for key, value in params.items() if value not in (None, [], {})]
    return f"{name} ({', '.join(given)})" if given else name


def transforms_of(outcome: Outcome) -> str:
    if outcome.setup is None:
        return ", then ".join(outcome.method.transforms)
    return ", then ".join(with_params(use.name, use.params) for use in outcome.setup.transforms)


def classifier_with(outcome: Outcome, label: str, params: Params) -> str:
    """Its title, with the parameters that had an effect."""
    return with_params(spelt_out(label, outcome.titles), in_effect(outcome, label, params))


def named(outcome: Outcome, labels: Sequence[str]) -> str:
    return spoken(spelt_out(label, outcome.titles) for label in labels)


def left_out(outcome: Outcome) -> str:
    return "leave-one-group-out" if outcome.data.grouping else "leave-one-out"
