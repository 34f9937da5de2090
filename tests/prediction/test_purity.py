"""A lot against a limit, and its shares by area."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lots import rows
from selectfw import InputError
from selectfw.data.images.rows import Reject
from selectfw.evaluation.composition import Steadiness
from selectfw.evaluation.purity import Evidence, Obstacle, Rate, Verdict, needed, rule
from selectfw.prediction.lots import Lot, Matter
from selectfw.prediction.purity import Limits, evidence_of, purity_table
from selectfw.prediction.shares import composition_table

CLASSES, PERFECT = ["lentil", "weed"], np.diag([5000, 5000])


@pytest.mark.parametrize(("alarms", "objects"), [(0, 150), (3, 400), (40, 1000)])
def test_without_errors_the_upper_bound_is_clopper_and_pearsons(alarms, objects):
    exact = stats.binomtest(alarms, objects, alternative="less").proportion_ci().high
    assert rule(Evidence(objects, alarms), 0.02).high == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize(("false", "caught"), [(0.0, 0.7), (0.03, 0.95)])
def test_a_lot_at_the_limit_seldom_passes_whatever_the_model_misses(false, caught):
    rng, passes = np.random.default_rng(0), 0
    for _ in range(60):
        held_out = tuple(Rate(rng.binomial(200, rate), 200) for rate in (caught, false))
        alarms = rng.binomial(3000, 0.05 * caught + 0.95 * false)
        passes += rule(Evidence(3000, alarms, caught=held_out[:1], false=held_out[1:]), 0.05).verdict == "pass"
    assert passes <= 5


def test_false_alarms_alone_do_not_fail_a_lot():
    noisy = Evidence(2000, 100, caught=(Rate(950, 1000),), false=(Rate(50, 1000),))
    assert rule(noisy, 0.02).verdict != Verdict.FAIL
    assert rule(replace(noisy, false=(Rate(0, 1000),)), 0.02).verdict == Verdict.FAIL


@pytest.mark.parametrize(("rate", "verdict"), [(0, "pass"), (0.01, "pass"), (0.04, "fail")])
def test_as_many_as_are_needed_give_a_verdict_and_fewer_do_not(rate, verdict):
    count = needed(Evidence(50, 50 * rate), 0.02)
    assert rule(Evidence(count, count * rate), 0.02).verdict == verdict
    assert rule(Evidence(0.85 * count, 0.85 * count * rate), 0.02).verdict == Verdict.TOO_FEW


def test_no_number_is_promised_where_none_would_do():
    assert needed(Evidence(500, 0, unsure=100), 0.02) == Obstacle.PILES
    assert needed(Evidence(500, 25, caught=(Rate(9, 10),), false=(Rate(1, 10),)), 0.02) == Obstacle.MODEL


def lot(lentils, weeds, broken=0, clumped=0, miscount=0.0):
    matter = Matter.empty(2)
    for kind, count, area in ((0, lentils, 20.0), (1, weeds, 1.0), (3, broken, 10.0)):
        for _ in range(count):
            matter.add(kind, area, miscount)
    matter.add_reject(Reject(0, 0, "speck", 0.1, 0, 0, {}))
    if clumped:
        matter.add_reject(Reject(0, 1, "clump", 20.0 * clumped, clumped, 0.5, {}))
    counts = np.array([lentils, weeds])
    return Lot("a", np.array([counts, 0 * counts]), 0 * counts, counts, matter)


def test_shares_are_by_count_and_by_area_with_the_broken_and_the_rejected():
    steady = Steadiness(PERFECT.sum(axis=1), np.zeros(2))
    table = composition_table([lot(500, 400, broken=60, clumped=40)], CLASSES, PERFECT, steady, "image").set_index(
        "class"
    )
    assert table["count"].tolist() == [500, 400, 0, 60, 40, 1]
    assert table["share"][:5].tolist() == pytest.approx([0.5, 0.4, 0, 0.06, 0.04], abs=0.005)
    by_area = np.array([10_000, 400, 0, 600, 800]) / 11_800
    assert table["area_share"][:5].tolist() == pytest.approx(by_area, abs=0.005)
    assert ((table["area_low"][:5] <= by_area + 1e-4) & (by_area <= table["area_high"][:5])).all()
    assert table.loc[["rejected", "set aside"], "reasons"].tolist() == ["clump 40", "speck 1"]


def verdicts(one, limit):
    steady = Steadiness(PERFECT.sum(axis=1), np.zeros(2))
    table = purity_table([one], CLASSES, PERFECT, steady, Limits.of(limit, None, CLASSES), "image")
    return table["verdict"].tolist()


def test_piles_and_clumps_keep_a_clean_lot_from_passing():
    assert verdicts(lot(1000, 0), "2%") == ["pass"]
    assert verdicts(lot(1000, 0, miscount=0.25), "2%") == verdicts(lot(1000, 0, clumped=30), "2%") == [Verdict.TOO_FEW]


def test_broken_objects_count_only_against_their_own_limit():
    assert verdicts(lot(1000, 0, broken=100), {"other": 0.02, "Broken": "5%", "weed": "0,5 %"}) == [
        "pass",
        "fail",
        "pass",
    ]


IN_A_ROW = [[0.87, 0.13, 0], [0.13, 0.74, 0.13], [0, 0.13, 0.87]]
IN_THE_MIDDLE = [[0.68, 0.16, 0.16], [0.16, 0.84, 0], [0.16, 0, 0.84]]
TWINS = [[0.5, 0.49, 0.01], [0.49, 0.48, 0.03], [0.02, 0.03, 0.95]]


@pytest.mark.parametrize("rates", [IN_A_ROW, IN_THE_MIDDLE, TWINS])
@pytest.mark.parametrize("shares", [(0.98, 0, 0.02), (0.5, 0.48, 0.02), (0, 0.98, 0.02)])
def test_the_bounds_on_one_class_of_three_hold_its_share_in_any_company(rates, shares):
    rng, rulings = np.random.default_rng(0), []
    for _ in range(120):
        held_out, counts = rng.multinomial(2000, rates), rng.multinomial(10_000, np.array(shares) @ rates)
        evidence = evidence_of(Lot("", counts, 0 * counts, counts), "c", list("abc"), 0, held_out, np.zeros(3))
        rulings.append(rule(evidence, 0.02))
    most = stats.binom.ppf(0.999, len(rulings), 0.05)
    assert sum(ruling.verdict == Verdict.PASS for ruling in rulings) <= most
    assert sum(ruling.verdict == Verdict.FAIL for ruling in rulings) <= most
    assert np.median([ruling.high for ruling in rulings]) < 0.06


def test_a_table_is_tested_from_python(model):
    assert model.purity(rows(1, 3000, 0), "10%")[["of", "verdict"]].to_numpy().tolist() == [["rye", "pass"]]
    assert model.purity(rows(1, 3000, 0), 0.1, of="Wheat")["verdict"].tolist() == ["fail"]
    assert model.purity(rows(2, 3000, 0.25), 0.1)["verdict"].tolist() == ["fail"]
    few = model.purity(rows(3, 15, 0), 0.1).iloc[0]
    assert few["verdict"] == "too few to tell"


@pytest.mark.parametrize(
    ("limit", "of", "said"),
    [
        ("2", None, "with its sign"),
        ("two%", None, "no limit"),
        (2, None, "such as 0.02"),
        ("0%", None, "above 0%"),
        (["1%", "other=2%"], None, "same thing"),
        ([], "rye", "needs a limit"),
        ("oats=2%", None, "no class 'oats'"),
        ("2%", "weat", "wheat"),
        ("broken=2%", None, "Only the objects of images"),
    ],
)
def test_a_bad_limit_is_refused(model, limit, of, said):
    with pytest.raises(InputError, match=said):
        model.purity(rows(1, 5), limit, of=of)
