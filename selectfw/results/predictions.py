"""Tables of predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from selectfw.plugin import Floats
from selectfw.procedure.answering import Answering


def prediction_table(
    ids: Sequence[str], probabilities: Floats, classes: Sequence[str], answering: Answering
) -> pd.DataFrame:
    """id, predicted and p_CLASS. A row of NaN has no class."""
    winners = np.where(np.isnan(probabilities[:, 0]), -1, answering.classes(probabilities))
    columns = {"id": list(ids), "predicted": np.array([*classes, ""], dtype=object)[winners]}
    return pd.DataFrame(columns | {f"p_{label}": probabilities[:, k] for k, label in enumerate(classes)})
