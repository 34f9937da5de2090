"""A column whose values come in two units."""

import numpy as np
import pandas as pd
import pytest

from selectfw.errors import InputError
from selectfw.study.scales import on_two_scales
from studies import command, study

ALL = {"selection": {"search": "none"}, "importance": {"subsets": 0}}
IS_RYE = np.arange(200) % 2
IS_LATER = np.arange(200) >= 140


def kernels():
    columns = {"length": 6 + 0.8 * IS_RYE, "width": 3 + 0.3 * IS_RYE, "dust": np.full(200, 2)}
    table = pd.DataFrame(columns) + np.random.default_rng(0).normal(0, 0.2, (200, 3))
    return table.assign(kind=np.where(IS_RYE, "rye", "oat"))


def scaled(table, column, rows, factor):
    return table.assign(**{column: table[column] * np.where(rows, factor, 1)})


@pytest.mark.parametrize(("factor", "said"), [(10, "10"), (0.01, "100"), (1000, "1,000")])
def test_a_lot_in_other_units_is_refused(factor, said):
    table = scaled(kernels(), "length", IS_LATER, factor)
    with pytest.raises(InputError, match=f"'length' has values on two scales.* are {said} times apart"):
        study(table, **ALL)
    assert study(table, data={"two_scales": "len*"}).outcome.ranking[0].name == "width"
    with pytest.raises(InputError, match="'length' has values on two scales"):
        study(table, data={"two_scales": "width"}, **ALL)


@pytest.mark.parametrize(("factor", "said"), [(1 / 2.54, "2.54"), (25.4, "25.4"), (1 / 3600, "3,600"), (5, "5")])
def test_another_factor_gets_a_note(factor, said):
    notes = study(scaled(kernels(), "length", IS_LATER, factor), **ALL).notes
    assert any("'length' has values on two scales" in note and f"are {said} times" in note for note in notes)


def test_a_class_that_may_be_in_other_units_gets_a_note():
    notes = study(scaled(kernels(), "dust", IS_RYE, 100), **ALL).notes
    [note] = [note for note in notes if "'dust' has values on two scales" in note]
    assert "Each class keeps to one, and they are about 100 times apart" in note


@pytest.mark.parametrize("column", ["length", "dust"])
@pytest.mark.parametrize("start", [15, 90, 110, 185])
def test_a_change_of_units_is_found_anywhere_in_a_table_that_is_sorted_by_class(column, start):
    """It hides a telling column, and makes a useless one tell."""
    table = kernels().sort_values("kind", ignore_index=True)
    with pytest.raises(InputError, match=f"'{column}' has values on two scales"):
        study(scaled(table, column, table.index >= start, 10), **ALL)


def test_lost_decimal_marks_are_found_beside_gaps_and_slips():
    table = kernels().round(3)
    for column in ("length", "width"):
        table = scaled(table, column, table[column] != table[column].round(2), 1000)
    table.loc[::7, "length"] = np.nan
    table.loc[3, "length"] = 6e6
    with pytest.raises(InputError, match=r"'length' has values on two scales.* Two scales also show in 'width'\."):
        study(table, **ALL)


def test_the_refusal_points_to_a_row_in_each_file(tmp_path):
    table = scaled(kernels(), "length", IS_LATER, 0.1).round(4)
    table[~IS_LATER].to_csv(tmp_path / "mm.csv", index=False)
    table[IS_LATER].to_csv(tmp_path / "cm.csv", index=False)
    (tmp_path / "both.yaml").write_text("data: {path: [mm.csv, cm.csv], label: kind}")
    done = command("check", "both.yaml", cwd=tmp_path)
    assert done.returncode
    assert "Traceback" not in done.stderr
    for name in ("cm.csv", "mm.csv"):
        value, _, line = done.stderr.partition(f" of {name})")[0].split()[-3:]
        assert (tmp_path / name).read_text().splitlines()[int(line) - 1].startswith(f"{value},")


def test_spectra_in_percent_and_in_fractions_pass_only_under_a_transform_that_ignores_it():
    rng = np.random.default_rng(0)
    spectra = 0.4 + np.sin(np.arange(30) / 5) / 10 + np.outer(IS_RYE, np.arange(30)) / 500
    spectra = (spectra + rng.normal(0, 0.01, (200, 30))) * np.where(IS_LATER, 100, 1)[:, None]
    table = pd.DataFrame(spectra, columns=[f"{1000 + 2 * band} nm" for band in range(30)]).assign(kind=IS_RYE)
    assert study(table, ["pda"], transforms=["snv"], **ALL).best["error"] < 0.05
    for transforms in ([], ["savgol"], ["log"]):
        with pytest.raises(InputError, match=r"two scales.*two_scales: \['\*'\]"):
            study(table, ["pda"], transforms=transforms, **ALL)
    with_moisture = table.assign(moisture=rng.normal(12, 1, 200))
    assert study(with_moisture, ["pda"], transforms=["snv"], **ALL).best["error"] < 0.05
    table.iloc[IS_LATER, :25] /= 100
    with pytest.raises(InputError, match="two scales"):
        study(table, ["pda"], transforms=["snv"], **ALL)


@pytest.mark.parametrize(
    "values",
    [
        lambda length: length * np.where(IS_RYE, 4, 1),
        lambda length: length * np.where(IS_RYE ^ (np.arange(200) < 3), 4, 1),
        lambda length: (length - 0.8 * IS_RYE) * np.where(IS_RYE | IS_LATER, 5, 1),
        lambda length: np.where(IS_LATER, 0.64, length),
        lambda length: np.sort(length)[::-1] * np.where(np.arange(200) % 10 < 4, 10, 1),
        lambda length: (1 + IS_RYE / 5) * np.where(IS_LATER, 10, 1),
    ],
    ids=[
        "classes of other sizes",
        "with wrong labels",
        "a marker that is on or off",
        "a floor",
        "a useless column",
        "doses",
    ],
)
def test_two_real_sets_of_values_are_left_alone(values):
    assert not on_two_scales(values(kernels()["length"].to_numpy())[:, None], IS_RYE)
