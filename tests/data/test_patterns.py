"""One set of patterns, through each part of a spec that takes them."""

import pytest

from selectfw.data.names import Names
from selectfw.errors import InputError
from selectfw.plugin import match_columns
from selectfw.selection.problem import named_blocks
from selectfw.spec.base import SpecFault
from selectfw.spec.study import Selection


def in_data(pattern, names):
    return list(Names(names).matching(pattern, "features", 0))


def in_selection(pattern, names):
    return named_blocks(Selection(blocks={"block": [pattern]}), names, {}, {})["block"]


def in_a_plugin(pattern, names):
    return [names[j] for j in match_columns(pattern, names, "mine")]


EVERYWHERE = pytest.mark.parametrize("match", [in_data, in_selection, in_a_plugin])


@EVERYWHERE
@pytest.mark.parametrize(
    ("pattern", "names", "expected"),
    [
        ("area", "Area Axis", "Area"),
        ("area", "Area area", "area"),
        ("AREA", "Area area b", "Area area"),
        ("740.0", "739 740 7400", "740"),
        ("740,5", "740 740.5", "740.5"),
        ("flux", "FLUX[0] FLUX[1] FLUXERR[0]", "FLUX[0] FLUX[1]"),
        ("shape*", "Shape1 Area Shape2", "Shape1 Shape2"),
        ("x[12]", "x1 x2 x3", "x1 x2"),
        ("x[1]", "x1 x[1]", "x[1]"),
        ("MAG_*[0]", "MAG_A[0] MAG_A[1] MAG_B[0]", "MAG_A[0] MAG_B[0]"),
        ("b..d", "a b c d e", "b c d"),
        ("D .. b*", "a b1 b2 d e", "b1 b2 d"),
        ("741.0..743", "740 741 742 743 744", "741 742 743"),
        ("a..c", "a b c a..c", "a..c"),
        ("area..*", "Area..mm Axis..mm", "Area..mm"),
        ("GRÖSSE*", "Größe1 b", "Größe1"),
        ("grö?e*", "Größe1 b", "Größe1"),
    ],
)
def test_a_pattern_means_the_same_everywhere(match, pattern, names, expected):
    assert match(pattern, names.split()) == expected.split()


@pytest.mark.parametrize(
    ("pattern", "names", "expected"),
    [
        ("a*", "area Axis", ["area", "area Axis", "area"]),
        ("x*[1]", "x[1] x1", ["x[1]", "x1", "x1"]),
        ("a*..c", "a b c ab..c", ["ab..c", "a b c", "ab..c"]),
        ("1", "a 01", ["a", "01", "01"]),
    ],
)
def test_the_part_of_the_spec_decides_between_two_readings(pattern, names, expected):
    found = [match(pattern, names.split()) for match in (in_data, in_selection, in_a_plugin)]
    assert found == [each.split() for each in expected]


@pytest.mark.parametrize("pattern", ["2", "last"])
def test_only_data_takes_the_place_of_a_column(pattern):
    assert in_data(pattern, ["a", "b"]) == ["b"]
    with pytest.raises(SpecFault, match="no feature matches"):
        in_selection(pattern, ["a", "b"])
    with pytest.raises(InputError, match="mine: no feature matches"):
        in_a_plugin(pattern, ["a", "b"])


@EVERYWHERE
def test_a_band_that_is_absent_from_a_span_is_never_taken_for_a_place(match):
    with pytest.raises((SpecFault, InputError)):
        match("2..5", ["1", "3", "5", "7"])


@pytest.mark.parametrize("match", [in_selection, in_a_plugin])
def test_the_end_of_a_span_that_matches_nothing_is_named(match):
    with pytest.raises((SpecFault, InputError), match=r"no feature matches 'Extnt'.*Extent"):
        match("Area..Extnt", ["Area", "Extent"])


def test_a_plugin_gets_each_column_once_in_the_order_of_the_patterns():
    assert match_columns(["c", "*"], ["a", "b", "c"], "mine") == [2, 0, 1]


def test_a_span_chooses_the_features_of_a_file(B, load):
    assert load(B, features=["b..d"]).features == ("b", "c", "d")
    assert load(B, ignore=["a..c"]).features == ("d",)
