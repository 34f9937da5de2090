"""Each check fails on a classifier with that one fault, and on no sound one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pytest

from selectfw.plugin import CannotFit, Classifier, Parameter, Range, Scores
from selectfw.testing import ConformanceError, check_classifier, check_declarations


@dataclass
class Means:
    means: np.ndarray
    priors: np.ndarray
    width: float

    def posterior(self, distances):
        logs = np.log(self.priors) - distances / self.width
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def distances(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2)

    def probabilities(self, X):
        return self.posterior(self.distances(X))


def means_of(sample):
    return np.add.reduceat(sample.X, sample.starts[:-1]) / sample.counts[:, None]


def closed_form(sample, params):
    model = Means(means_of(sample), sample.priors, params["width"])
    distances, counts = model.distances(sample.X), sample.counts[sample.y]
    distances[np.arange(len(counts)), sample.y] *= (counts / (counts - 1)) ** 2
    return model.posterior(distances)


@dataclass
class Moves:
    sample: object
    blocks: object
    params: dict

    def columns(self, subset):
        return self.blocks.columns(subset)

    def score(self, subsets):
        scores = Scores.zeros(len(subsets), len(self.sample.priors))
        for index, subset in enumerate(subsets):
            scores.record(index, self.sample, closed_form(self.sample.take(self.columns(subset)), self.params))
        return scores

    def additions(self, subset, candidates):
        return self.score([[*subset, new] for new in candidates])

    def removals(self, subset, candidates):
        return self.score([subset[subset != old] for old in candidates])


WIDTH = Parameter("width", float, 2.0, minimum=0.1, tune=Range(1.0, 4.0))


class Plain(Classifier):
    """The nearest mean."""

    name = "plain"
    parameters = (WIDTH,)

    def fit(self, sample, params):
        return Means(means_of(sample), sample.priors, params["width"])


def but(base=Plain, **changes):
    return type("Changed", (base,), {"__doc__": "Changed.", **changes})()


def predicting(change):
    model = type("Model", (Means,), {"probabilities": lambda self, X: change(Means.probabilities(self, X), X, self)})
    return but(fit=lambda _, sample, params: model(means_of(sample), sample.priors, params["width"]))


def fitting(means):
    return but(fit=lambda _, sample, params: Means(means(sample), sample.priors, params["width"]))


def rows_only(method):
    return lambda _, sample, *rest: method(sample, *rest) if sample.groups is None else None


def scoring(**changes):
    return but(scorer=rows_only(type("Changed", (Moves,), changes)))


def sweeping(sweep):
    return but(sweep=rows_only(sweep))


def saving(save=vars, load=Means):
    return but(
        save=lambda _, model: {name: np.asarray(value) for name, value in save(model).items()},
        load=lambda _, arrays, params: load(**arrays),
    )


def unguarded(_, X, model):
    with np.errstate(all="ignore"):
        odds = model.priors * np.exp(-model.distances(X) / model.width)
        return odds / odds.sum(axis=1, keepdims=True)


def noisy(seed):
    return fitting(lambda sample: means_of(replace(sample, X=sample.X * seed(sample).uniform(1, 1.1, sample.X.shape))))


def scribbling(sample):
    sample.X[0, 0] = 0
    return means_of(sample)


def remembering():
    model = Means(None, None, None)

    def fit(self, sample, params):
        vars(model).update(vars(Plain.fit(self, sample, params)))
        return model

    return but(fit=fit)


def refusing(_, sample, params):
    raise CannotFit("no")


def inverting(sample):
    np.linalg.inv(sample.X.T @ sample.X)
    return means_of(sample)


def growing(self, subset, candidates):
    self.seen = sorted({*getattr(self, "seen", ()), *subset})
    return self.score([[*self.seen, new] for new in candidates])


def skipping(self, subset, candidates):
    return replace(Moves.additions(self, subset, candidates), skipped={0: "singular"})


def transposing(self, subsets):
    scores = Moves.score(self, subsets)
    return replace(scores, confusion=scores.confusion.transpose(0, 2, 1))


def with_new_priors(sample, params):
    return closed_form(replace(sample, priors=sample.counts / len(sample.y)), params)


SOUND = {
    "only fit": Plain(),
    "closed form": but(leave_one_out=rows_only(closed_form)),
    "scorer": scoring(),
    "sweep": sweeping(lambda sample, settings: [closed_form(sample, each) for each in settings]),
    "saving": saving(),
    "seeded draws": noisy(lambda sample: np.random.default_rng(sample.seed)),
}

FAULTY = [
    ("probabilities", "Divide each row", predicting(lambda P, *_: 2 * P)),
    ("probabilities", "not scores or logs", predicting(lambda P, *_: 2 * P - 1 / P.shape[1])),
    ("probabilities", "a column for each class", predicting(lambda P, *_: P.argmax(axis=1))),
    ("probabilities", "subtract the largest", predicting(unguarded)),
    ("probabilities", "well-separated", predicting(lambda P, *_: np.roll(P, 1, axis=1))),
    ("probabilities", "alone and among", predicting(lambda _, X, model: Means.probabilities(model, X - X.mean(0)))),
    ("probabilities", "Return an object", but(fit=lambda *_: None)),
    ("probabilities", "wrote into X", fitting(scribbling)),
    ("probabilities", "One instance serves", remembering()),
    ("probabilities", "ordinary table", but(fit=refusing)),
    ("probabilities", "drops ordinary columns", but(unusable=lambda *_: {0: "disliked"})),
    ("awkward rows", "constant column, it raised LinAlgError", fitting(inverting)),
    ("row order", "two orders", fitting(lambda sample: sample.X[sample.starts[:-1]])),
    ("row order", "sample.seed", noisy(lambda _: np.random.default_rng())),
    ("leave_one_out", "leaving out groups", but(leave_one_out=lambda _, *rest: closed_form(*rest))),
    ("leave_one_out", "keeps `priors`", but(leave_one_out=rows_only(with_new_priors))),
    ("leave_one_out", "'width': 1.0", but(leave_one_out=rows_only(lambda s, _: closed_form(s, {"width": 2.0})))),
    ("leave_one_out", "refits differ", but(leave_one_out=lambda self, s, p: self.fit(s, p).probabilities(s.X))),
    ("scorer", "leaving out groups", but(scorer=lambda _, *rest: Moves(*rest))),
    ("scorer", "`additions", scoring(additions=lambda self, _, new: self.score(new[:, None]))),
    ("scorer", "`removals", scoring(removals=lambda self, subset, old: self.score([subset] * len(old)))),
    ("scorer", "`additions([0], [2])`", scoring(additions=growing)),
    ("scorer", "single columns", scoring(columns=lambda _, subset: np.array(subset))),
    ("scorer", "several columns", scoring(columns=lambda self, b: self.blocks.members[self.blocks.starts[b]])),
    ("scorer", "`race`", scoring(race=lambda self, subset, new, _: self.additions(subset, np.roll(new, 1)))),
    ("scorer", "is skipped", scoring(additions=skipping)),
    ("scorer", "confusion", scoring(score=transposing)),
    ("sweep", "refits differ", sweeping(lambda s, settings: [closed_form(s, each) for each in settings[::-1]])),
    ("sweep", "one for each", sweeping(lambda s, settings: [closed_form(s, settings[0])])),
    ("sweep", "refused", sweeping(lambda _, settings: [CannotFit("no")] * len(settings))),
    ("saving", "Save all", saving(save=lambda model: vars(model) | {"priors": np.ones(3)})),
    ("saving", "Nothing is pickled", saving(save=lambda model: {"model": model})),
    ("saving", "NotImplementedError", but(save=lambda _, model: {"means": model.means})),
    ("facts", "tolist", but(describe=lambda _, model, sample: {"means": model.means})),
    ("facts", "`seconds`", but(seconds=lambda *_: 0)),
]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_classifier_passes(name):
    check_classifier(SOUND[name])


@pytest.mark.parametrize(("check", "words", "classifier"), FAULTY, ids=[f"{c}: {w}" for c, w, _ in FAULTY])
def test_a_fault_fails_its_own_check_alone(check, words, classifier):
    with pytest.raises(ConformanceError) as caught:
        check_classifier(classifier)
    assert list(caught.value.faults) == [check]
    assert words in str(caught.value)


def test_every_word_of_a_parameter_is_tried_unless_params_are_given():
    def fit(self, sample, params):
        return Plain.fit(self, sample, params) if params["mode"] == "good" else None

    classifier = but(parameters=(WIDTH, Parameter("mode", Literal["good", "bad"], "good")), fit=fit)
    check_classifier(classifier, {"mode": "good"})
    with pytest.raises(ConformanceError, match="'mode': 'bad'"):
        check_classifier(classifier)


def test_a_class_in_place_of_an_instance_is_explained():
    with pytest.raises(TypeError, match="Give an instance"):
        check_classifier(Plain)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"default": 0.0}, "too small"),
        ({"default": "wide"}, "its default"),
        ({"default": "2"}, "Write it so"),
        ({"type": np.ndarray}, "JSON cannot hold"),
        ({"tune": Range(0.0, 1.0)}, "an end of its range"),
        ({"tune": Range(3.0, 1.0)}, "low less than high"),
        ({"tune": Range(0.0, 1.0, log=True), "minimum": None}, "above 0"),
        ({"tune": Range(1, 4)}, r"Write Range\(1.0, 4.0\)"),
        ({"tune": Range(1.0, 4.0), "type": int, "default": 2}, r"Write Range\(1, 4\)"),
        ({"simpler": "smaller"}, "'lower' or 'higher'"),
        ({"tune": [1.0, 2.0]}, "a tuple of values"),
        ({"tune": (1.0, -1.0)}, "a value in `tune`"),
        ({"when": {"kernel": "rbf"}}, "'kernel' in `when`"),
        ({"also_used": {"kernel": "rbf"}}, "'kernel' in `also_used`"),
        ({"name": "scale"}, "option of the engine"),
    ],
)
def test_an_unsound_parameter_fails(changes, words):
    with pytest.raises(ConformanceError, match=words):
        check_classifier(but(parameters=(replace(WIDTH, **changes),)))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"name": "a, b"}, "Set `name`"),
        ({"__doc__": None}, "no docstring"),
        ({"parameters": WIDTH}, "needs a comma"),
        ({"requires": "torch"}, "needs a comma"),
        ({"parameters": (WIDTH, WIDTH)}, "another parameter"),
    ],
)
def test_an_unsound_declaration_fails(changes, words):
    with pytest.raises(ConformanceError, match=words):
        check_declarations(but(**changes))
