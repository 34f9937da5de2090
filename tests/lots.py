"""A population of two classes, for what a model makes of new batches."""

import numpy as np
import pandas as pd


def rows(seed, count, share=0.5):
    """`length` and `width` tell the classes apart. `mass` and `density` do not, but go closely together."""
    rng = np.random.default_rng(seed)
    y = rng.random(count) < share
    z = rng.normal(size=(count, 5))
    columns = {"length": 20 + 2 * y + z[:, 0], "width": 9 + 2 * y + z[:, 1], "mass": 50 + z[:, 2]}
    columns |= {"density": 30 + z[:, 2] + 0.1 * z[:, 3], "fwhm": 4 + 0.1 * z[:, 4]}
    return pd.DataFrame(columns).assign(kind=np.where(y, "wheat", "rye"))
