"""Kernel FDA: ridge regression of the class dummies on a kernel basis."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import NDArray

from selectfw.plugin import Classifier, Floats, Model, Parameter, Params, Sample, Shape, hookimpl

_TRIAL_LANDMARKS = 300


class KernelFDA(Classifier):
    """Flexible discriminants on a kernel basis: smooth boundaries of any shape."""

    name = "kfda"
    title = "kernel discriminant analysis"
    default_order = 8
    search = "borrow"
    tuning_rows = 1000
    # The tuned values make 192 settings. Tuning sweeps up to 200, and beyond that only samples them.
    parameters = (
        Parameter(
            "lambda",
            float,
            0.1,
            "the ridge penalty",
            minimum=1e-6,
            tune=(0.001, 0.01, 0.1, 0.3, 1.0, 3.0),
            simpler="higher",
        ),
        Parameter(
            "width",
            float,
            1.0,
            "the kernel's width, as a multiple of the median distance between rows",
            minimum=1e-3,
            maximum=1e3,
            tune=(0.25, 0.5, 1.0, 2.0),
            simpler="higher",
        ),
        Parameter(
            "kernel",
            Literal["gaussian", "laplace"],
            "laplace",
            "exp(−d²/2) or exp(−d), for a distance of d widths",
            tune=("gaussian", "laplace"),
        ),
        Parameter(
            "sharpness",
            float,
            2.0,
            "the power that turns scores into probabilities; it changes no predicted class",
            minimum=0.01,
            maximum=100,
            tune=(1.0, 2.0, 3.0, 5.0),
            simpler="lower",
        ),
        Parameter(
            "landmarks",
            int,
            1000,
            "the most rows that the basis is built on",
            minimum=2,
            maximum=10_000,
            simpler="lower",
        ),
    )

    def fit(self, sample: Sample, params: Params) -> Model:
        from selectfw_plugins.classifiers.kfda.model import fit

        return fit(sample, params)

    def leave_one_out(self, sample: Sample, params: Params) -> Floats:
        return self.sweep(sample, [params])[0]

    def sweep(self, sample: Sample, settings: Sequence[Params]) -> Sequence[Floats]:
        from selectfw_plugins.classifiers.kfda.loo import Sweep

        return Sweep(sample, settings)

    def seconds(self, shape: Shape, params: Params) -> float:
        from selectfw_plugins.classifiers.kfda.costs import seconds

        return seconds(shape, params["landmarks"])

    def sweep_seconds(self, shape: Shape, settings: Sequence[Params]) -> float:
        from selectfw_plugins.classifiers.kfda.costs import seconds

        penalties: dict[tuple[str, float, int], set[float]] = {}
        for each in settings:
            penalties.setdefault((each["kernel"], each["width"], each["landmarks"]), set()).add(each["lambda"])
        return sum(seconds(shape, landmarks, len(its)) for (_, _, landmarks), its in penalties.items())

    def for_trials(self, params: Params) -> Params:
        return {**params, "landmarks": min(params["landmarks"], _TRIAL_LANDMARKS)}

    def save(self, model: Any) -> Mapping[str, NDArray[Any]]:
        return dict(model.arrays())

    def load(self, arrays: Mapping[str, NDArray[Any]], params: Params) -> Model:
        from selectfw_plugins.classifiers.kfda.model import Fitted

        return Fitted.of(arrays, params)


@hookimpl
def selectfw_classifiers() -> list[Classifier]:
    return [KernelFDA()]
