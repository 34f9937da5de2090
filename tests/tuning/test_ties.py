from typing import Literal, get_origin

import pytest

from selectfw.plugin import Merit, Parameter
from selectfw.registry import installed
from selectfw.tuning.space import Trial
from selectfw.tuning.ties import best_trial
from studies import study, table_of
from tables import base_table

TABLE = table_of(*base_table())[["x0", "kind"]]
OFF = {"validation": {"folds": 0}, "importance": {"subsets": 0}}


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize(
    ("entry", "name", "simplest"),
    [
        ({"plsda": {"components": [3, 2, 1]}}, "components", 1),
        ("plsda", "components", 1),
        ("canonical", "dimensions", 1),
    ],
)
def test_on_one_feature_every_number_of_components_ties_and_one_is_taken(entry, name, simplest, joint):
    [model] = study(TABLE, [entry], tuning={"joint": joint}, **OFF).models
    assert len(model["trials"]) > 1
    assert model["params"][name] == simplest


def winner(simpler, *trials):
    classifier = type(installed().classifiers["lda"])()
    classifier.parameters = (Parameter("a", int | None, 2, simpler=simpler),)
    return best_trial(classifier, [Trial({"a": a}, Merit(0.1, brier, 6), size) for a, brier, size in trials]).params[
        "a"
    ]


def test_a_parameter_says_which_way_is_simpler_and_else_the_first_stays():
    tied = [(a, 0.2, None) for a in (2, None, 1, 3)]
    assert [winner(way, *tied) for way in ("lower", "higher", None)] == [1, 3, 2]


def test_a_better_score_and_fewer_features_come_before_simplicity():
    assert winner("lower", (1, 0.2, None), (2, 0.199, None)) == 2
    assert winner("lower", (1, 0.2, 3), (2, 0.2, 2)) == 2


def test_every_tuned_number_of_the_bundled_classifiers_says_so():
    tuned = [each for classifier in installed().classifiers.plugins() for each in classifier.parameters if each.tune]
    numbers = [each for each in tuned if get_origin(each.type) is not Literal]
    assert numbers and all(each.simpler for each in numbers)
