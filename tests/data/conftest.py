import numpy as np
import pandas as pd
import pytest

from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec


@pytest.fixture
def B():
    """60 rows in two classes of 30, with four normal columns, the first two shifted in one class."""
    X = np.random.default_rng(0).normal(size=(60, 4))
    X[30:, :2] += 1.5
    return pd.DataFrame(X.round(4), columns=list("abcd")).assign(**{"class": ["galaxy"] * 30 + ["star"] * 30})


@pytest.fixture
def save(tmp_path):
    """Writes a DataFrame as CSV, or text or bytes as they are."""

    def write(content, name="table.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def load(save):
    """The Dataset of a path, or of what `save` takes, under some `data:` keys."""

    def read(content, **keys):
        path = save(content) if isinstance(content, pd.DataFrame | str | bytes) else content
        return load_dataset(DataSpec(path=str(path), **keys), installed())

    return read


@pytest.fixture
def assert_is_B(B):
    def check(dataset, features=("a", "b", "c", "d")):
        assert dataset.features == tuple(features)
        np.testing.assert_array_equal(dataset.X, B[list("abcd")])
        assert [dataset.classes[k] for k in dataset.y] == list(B["class"])

    return check
