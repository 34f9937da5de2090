"""Classifiers from scikit-learn. They have no closed-form leave-one-out, so they borrow their subsets."""

import math
from typing import Any, Literal

from selectfw.plugin import CannotFit, Classifier, Estimator, Parameter, Params, Range, Sample, Shape, hookimpl


def seed_of(sample: Sample) -> int:
    return sample.seed % 2**32


def leaf_size(default: int) -> Parameter:
    return Parameter(
        "min_samples_leaf",
        int,
        default,
        "The fewest rows in a leaf.",
        minimum=1,
        tune=Range(1, 20, log=True),
        simpler="higher",
    )


def _inverse_penalty(low: float, high: float) -> Parameter:
    return Parameter(
        "C", float, 1.0, "The inverse of the penalty.", minimum=1e-12, tune=Range(low, high, log=True), simpler="lower"
    )


class Logistic(Estimator):
    """Multinomial logistic regression with a ridge penalty."""

    name = "logistic"
    title = "logistic regression"
    weighted = True
    parameters = (_inverse_penalty(1e-3, 1e4),)

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=params["C"], max_iter=500)

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        # For middling data: the number of steps grows tenfold from independent features to spectra.
        return 4e-3 + shape.rows * (shape.classes * 5e-7 + shape.columns * (shape.classes + 5) * 1.5e-8)


class Tree(Estimator):
    """A classification tree."""

    name = "tree"
    title = "a classification tree"
    weighted = True
    parameters = (
        Parameter(
            "max_depth",
            int,
            10,
            "The most splits above a leaf.",
            minimum=1,
            tune=Range(1, 20, log=True),
            simpler="lower",
        ),
        leaf_size(3),
    )

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(**params, random_state=seed_of(sample))

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        return 1.5e-3 + sorting_seconds(shape.rows, shape.columns, params["max_depth"])


def sorting_seconds(rows: float, columns: float, depth: int) -> float:
    levels = math.log2(rows + 1)
    return 1e-8 * rows * levels * columns * min(depth, levels)


class Boosting(Estimator):
    """Gradient boosting of small trees, on binned features."""

    name = "boosting"
    title = "gradient boosting"
    # The priors act by Bayes' rule, since binning weighted rows takes ten times as long as a small fit.
    weighted = False
    # A fit is hundreds of trees, so few settings are tried.
    parameters = (
        Parameter("max_leaf_nodes", int, 8, "The most leaves of a tree.", minimum=2, tune=(3, 8, 32), simpler="lower"),
        Parameter(
            "learning_rate",
            float,
            0.1,
            "The share of each tree's step that is taken.",
            minimum=1e-6,
            maximum=1,
            tune=(0.03, 0.1),
            simpler="lower",
        ),
        Parameter("max_iter", int, 100, "The rounds of boosting.", minimum=1, maximum=100_000, simpler="lower"),
        # scikit-learn's 20 allows no split of fewer than 40 rows. The penalty keeps small leaves modest instead.
        Parameter("min_samples_leaf", int, 3, "The fewest rows in a leaf.", minimum=1, simpler="higher"),
        Parameter("l2_regularization", float, 1.0, "The penalty on the leaves' values.", minimum=0, simpler="higher"),
        Parameter(
            "max_features",
            float,
            0.5,
            "The share of the features that each split tries.",
            minimum=1e-6,
            maximum=1,
            simpler="lower",
        ),
    )

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        # Early stopping would hold out rows without regard to groups, and refuses a class of one row.
        return HistGradientBoostingClassifier(**params, early_stopping=False, random_state=seed_of(sample))

    def for_trials(self, params: Params) -> Params:
        return {**params, "max_iter": min(params["max_iter"], 25), "learning_rate": min(4 * params["learning_rate"], 1)}

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        trees = params["max_iter"] * (shape.classes if shape.classes > 2 else 1)
        leaves = min(params["max_leaf_nodes"], max(1, shape.rows / params["min_samples_leaf"]))
        return float(trees * (leaves * (1.2e-4 + 4.5e-6 * shape.columns) + 5e-9 * shape.rows * shape.columns))


class Svm(Estimator):
    """A support vector machine, with probabilities calibrated by cross-validation."""

    name = "svm"
    title = "a support vector machine"
    parameters = (
        _inverse_penalty(1e-1, 1e3),
        Parameter("kernel", Literal["rbf", "linear"], "rbf", "Gaussian or linear."),
        Parameter(
            "relative_gamma",
            float,
            1.0,
            "γ of the Gaussian kernel times the features' total variance, so that it suits any subset.",
            minimum=1e-12,
            tune=Range(1e-2, 1e1, log=True),
            when={"kernel": "rbf"},
            simpler="lower",
        ),
    )

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.model_selection import StratifiedKFold
        from sklearn.svm import SVC

        if sample.counts.min() < 2:
            label = sample.classes[sample.counts.argmin()]
            raise CannotFit(f"class '{label}' has one training row, and calibration needs two")
        gamma = params["relative_gamma"] / (sample.variances.sum() or 1.0)
        machine = SVC(C=params["C"], kernel=params["kernel"], gamma=gamma, max_iter=1000 * len(sample.y))
        # Rows are sorted by their values, so folds must be shuffled.
        folds = StratifiedKFold(min(3, sample.counts.min()), shuffle=True, random_state=seed_of(sample))
        return CalibratedClassifierCV(machine, cv=folds, ensemble=False)

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        return 8e-3 + 1.5e-3 * shape.classes + shape.rows**2 * (4e-8 + 6e-10 * shape.columns)


class Mlp(Estimator):
    """A neural network with one hidden layer."""

    name = "mlp"
    title = "a neural network"
    parameters = (
        Parameter(
            "units", int, 16, "Hidden units.", minimum=1, maximum=10_000, tune=Range(4, 64, log=True), simpler="lower"
        ),
        Parameter(
            "alpha", float, 1.0, "The weight decay.", minimum=0, tune=Range(1e-3, 1e1, log=True), simpler="higher"
        ),
        Parameter("max_iter", int, 200, "The most steps of L-BFGS.", minimum=1, simpler="lower"),
    )

    def build(self, sample: Sample, params: Params) -> Any:
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(
            (params["units"],),
            solver="lbfgs",
            alpha=params["alpha"],
            max_iter=params["max_iter"],
            random_state=seed_of(sample),
        )

    def fit_seconds(self, shape: Shape, params: Params) -> float:
        row = 1e-7 + 1e-8 * shape.classes + params["units"] * (4e-9 + 1.5e-10 * shape.columns)
        return float(params["max_iter"] * (1.5e-4 + shape.rows * row + 4e-8 * params["units"] * shape.columns))


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [Logistic(), Tree(), Boosting(), Svm(), Mlp()]
