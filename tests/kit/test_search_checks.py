from dataclasses import replace
from itertools import count

import pytest

from beams import Beam
from selectfw.plugin import Merit, Workload
from selectfw.testing import ConformanceError, check_search


def silent(self, walk, params):
    Beam.run(self, walk, params)


def idle(self, walk, params):
    return "nothing was done"


def endless(self, walk, params):
    while True:
        walk.additions()


def stuck(self, walk, params):
    best = walk.additions().best()
    while True:
        walk.take(best)


def unkept(self, walk, params):
    walk.take(walk.additions().best())
    return "one is enough"


def unlimited(self, walk, params):
    walk.start_with_all()
    return "all are in"


def boastful(self, walk, params):
    walk.take(replace(walk.additions().best(), merit=Merit(0, 0, 0)))
    return "perfect"


def perverse(self, walk, params):
    walk.take(max(walk.additions().visits(), key=lambda visit: visit.merit.brier))
    return "the highest"


def stateful(self, walk, params, calls=count()):  # noqa: B008
    return f"{Beam.run(self, walk, params)} on call {next(calls)}"


def test_the_scaffolded_search_conforms_at_any_width():
    check_search(Beam())
    check_search(Beam(), {"width": 20})


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"run": silent}, "Return the reason"),
        ({"run": idle}, "took no subset"),
        ({"run": endless}, "far more than its `workload`"),
        ({"run": stuck}, "Make it stop"),
        ({"run": unkept}, "with a kept feature, .*start_with_kept"),
        ({"run": unlimited}, "with max_features: 2, it took no subset within"),
        ({"run": boastful}, "not that subset's"),
        ({"run": perverse}, "A lower merit is a better one"),
        ({"run": stateful}, "different paths"),
        ({"workload": lambda *_: (10, 2)}, "Return a Workload"),
        ({"workload": lambda *_: Workload(10, 0)}, "Return a Workload"),
        ({"name": "none"}, "means no search"),
    ],
)
def test_a_fault_is_named_with_its_remedy(members, words):
    with pytest.raises(ConformanceError, match=words):
        check_search(type("Faulty", (Beam,), {"__doc__": "Faulty.", **members})())
