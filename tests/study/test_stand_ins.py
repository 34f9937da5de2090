import numpy as np
import pandas as pd
import pytest

from selectfw.evaluation.columns import Columns
from selectfw.evaluation.stand_ins import stand_ins
from studies import study


def magnitudes(seed, **colours):
    """Bands that all follow the brightness, each with its own step between the classes."""
    rng, y = np.random.default_rng(seed), np.arange(500) % 2
    brightness = rng.normal(19, 1.5, 500) + y
    bands = {name: brightness + step * y + rng.normal(0, 0.1, 500) for name, step in colours.items()}
    return pd.DataFrame(bands).assign(kind=y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("most", [2, 30])
def test_a_near_copy_is_no_stand_in_where_the_difference_counts(seed, most):
    table = magnitudes(seed, g=0.4, r=0, i=0, z=0)
    results = study(table, panels={"sizes": [1, 2]}, selection={"max_features": most})
    listed = results.ranking.set_index("feature")["stand_ins"]
    assert listed["g"] == "" and not listed.str.contains("g").any()


def test_in_a_panel_a_stand_in_must_bring_what_the_others_lack():
    table = magnitudes(0, blue=0.4, red=0.4)
    y = table.pop("kind").to_numpy()
    table["twin"] = table["blue"] + np.random.default_rng(1).normal(0, 0.02, 500)
    table["yellow"] = table["red"] + np.random.default_rng(2).normal(0, 0.1, 500)
    columns, signals = Columns.of(table.to_numpy(), list(table)), dict.fromkeys(table, "light")
    assert stand_ins(columns, y, ["blue"], None, [["blue"]], signals) == {"blue": ["twin", "red", "yellow"]}
    assert stand_ins(columns, y, ["blue"], None, [["blue", "red"]], signals) == {"blue": ["twin"]}


def assays(kind):
    """An assay and a proxy that correlates with it by over 0.95, but is blurred, or blind to a rare class."""
    rng = np.random.default_rng(0)
    y = rng.choice(4, 800, p=[0.32, 0.32, 0.32, 0.04])
    assay = np.take([0, 6, 12, 17], y) + rng.normal(size=800)
    proxy = assay + rng.normal(0, 1.2, 800) if kind == "blurred" else assay - 5 * (y == 3) + rng.normal(0, 0.2, 800)
    return pd.DataFrame({"assay": assay, "proxy": proxy, "twin": assay + rng.normal(0, 0.05, 800)}), y


@pytest.mark.parametrize("kind", ["blurred", "blind"])
def test_a_stand_in_does_not_multiply_the_error_or_lose_a_class(kind):
    table, y = assays(kind)
    columns, signals = Columns.of(table.to_numpy(), list(table)), dict.fromkeys(table, "assay")
    assert stand_ins(columns, y, ["assay"], None, [], signals) == {"assay": ["twin", "proxy"]}
    assert stand_ins(columns, y, ["assay"], None, [["assay"]], signals) == {"assay": ["twin"]}
    results = study(table.assign(kind=y), selection={"max_features": 1})
    [chosen] = results.models[0]["selected"]
    assert results.ranking.set_index("feature")["stand_ins"][chosen] in ("assay", "twin")


@pytest.mark.parametrize("seed", range(3))
def test_a_signal_that_works_by_a_colour_is_above_the_noise_and_needed(seed):
    table = magnitudes(seed, g=-0.6, r=-1)
    table["size"] = table["kind"] + np.random.default_rng(9).normal(size=500)
    table[["g", "r"]] += np.random.default_rng(8).normal(0, 3, (500, 1))
    first = study(table).document["signals"][0]
    assert (sorted(first["features"]), first["above_noise"], first["needed"]) == (["g", "r"], True, True)
