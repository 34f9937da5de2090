"""Whether a model's log odds are linear in its features, found by asking the model itself."""

import numpy as np

from selectfw.plugin import Floats, Model, Sample

_ROWS = 500
_STEP = 1e-3
"""Of each feature's standard deviation."""


def linear_scores(model: Model, sample: Sample) -> Floats | None:
    """(1 + p, K) the offsets and then the slopes of scores whose softmax gives the probabilities, if there are any."""
    steps = _STEP * np.sqrt(np.where(sample.variances > 0, sample.variances, 1))
    probes = model.probabilities(np.vstack([np.zeros(len(steps)), np.diag(steps)]))
    if not (probes > 0).all():
        return None
    logs = np.log(probes)
    logs -= logs.mean(axis=1, keepdims=True)
    offsets, slopes = logs[0], (logs[1:] - logs[0]) / steps[:, None]

    rows = np.ascontiguousarray(sample.X[:: 1 + len(sample.y) // _ROWS])
    scores = offsets + rows @ slopes
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    agrees = np.allclose(odds / odds.sum(axis=1, keepdims=True), model.probabilities(rows), rtol=0, atol=1e-7)
    return np.vstack([offsets, slopes]) if agrees else None
