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
    table = magnitudes(0, blue=0.4, red=0).drop(columns="kind")
    table["twin"] = table["blue"] + np.random.default_rng(1).normal(0, 0.02, 500)
    table["yellow"] = table["red"] + np.random.default_rng(2).normal(0, 0.1, 500)
    columns, signals = Columns.of(table.to_numpy(), list(table)), dict.fromkeys(table, "light")
    assert stand_ins(columns, ["blue"], None, [["blue"]], signals) == {"blue": ["twin", "red", "yellow"]}
    assert stand_ins(columns, ["blue"], None, [["blue", "red"]], signals) == {"blue": ["twin"]}
