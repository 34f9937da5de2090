"""Any input gives a result or our own error, and no result depends on how a table was saved or ordered."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from selectfw.data.cleaning.new_rows import read_rows
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.base import SpecFault
from selectfw.spec.data import DataSpec

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NUMBERS = st.sampled_from(["1", "2", "3", "2.5", "-0.25", "1,5", "1,234", "1.234", "-9999", "99", "1e308", "1e999"])
WORDS = st.sampled_from(["", " ", "a", "b", "A", "NA", "#", "#N/A", '"', "class", "id", "Total", "mm", "²", "\0"])
CELLS = st.one_of(NUMBERS, NUMBERS, WORDS, st.text(max_size=3))
NAMES = st.sampled_from(["class", "first", "last", "2", "id", "a", "*", "[", "column_1", ""])
KEYS = st.fixed_dictionaries(
    {"label": st.sampled_from(["last", "last", "first", None])},
    optional={
        "header": st.booleans(),
        "skip_rows": st.integers(0, 2),
        "unit_rows": st.integers(0, 2),
        "transpose": st.booleans(),
        "decimal": st.sampled_from(".,"),
    },
)
ROLES = st.dictionaries(st.sampled_from(["group", "id", "features", "ignore", "categorical"]), NAMES, max_size=2)


def check(data, frame=None):
    """A failure other than ours, also one dressed up as a damaged file, propagates."""
    try:
        dataset = load_dataset(data, installed(), frame=frame)
    except (InputError, SpecFault) as error:
        return error
    assert dataset.X.shape == (len(dataset.ids), len(dataset.features)) == (len(dataset.y), dataset.X.shape[1])
    assert not np.isinf(dataset.X).any()
    assert set(dataset.y) - {-1} == set(range(len(dataset.classes)))
    assert len(set(dataset.features)) == len(dataset.features)
    return None


@st.composite
def grids(draw):
    """Mostly a sound table, so that the later stages are reached, with some cells and rows spoilt."""
    rows = [["id", "a", "b", "class"]] + [[str(i), f"{i % 5}.5", str(i * i % 7), "xy"[i % 2]] for i in range(8)]
    rows = rows[draw(st.integers(0, 1)) : draw(st.sampled_from([2, 4, 9, 9, 9]))]
    for _ in range(draw(st.integers(0, 5))):
        draw(st.sampled_from(rows))[draw(st.integers(0, 3))] = draw(CELLS)
    for _ in range(draw(st.integers(0, 2))):
        rows.insert(draw(st.integers(0, len(rows))), draw(st.lists(CELLS, max_size=5)))
    return rows


@settings(max_examples=200)
@given(grids() | st.lists(st.lists(CELLS, max_size=4), max_size=6), st.sampled_from(",;\t "), KEYS, ROLES)
def test_any_cells_under_any_keys(save, rows, separator, keys, roles):
    path = save("\n".join(separator.join(row) for row in rows))
    error = check(DataSpec(path=str(path), **keys, **roles))
    assert "cannot be read" not in str(error)
    with suppress(InputError):
        assert all(rows.X.shape == (len(rows.ids), 1) for rows in read_rows(path, installed(), ["a"], DataSpec(**keys)))


VALUES = st.one_of(
    st.none(), st.floats(), st.integers(), st.booleans(), st.dates(), CELLS, st.lists(st.floats(), max_size=2)
)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(VALUES, VALUES), max_size=6), st.lists(NAMES | st.integers(0, 1), min_size=2, max_size=2), ROLES
)
def test_any_dataframe(rows, names, roles):
    frame = pd.DataFrame(rows, columns=names).assign(label=np.arange(len(rows)) % 2)
    check(DataSpec(label="label", **roles), frame)


@pytest.fixture(scope="module")
def samples():
    frame = pd.DataFrame({"a": np.arange(6) ** 2 / 4, "class": list("xyxyxy")})
    files = [frame.to_parquet(), gzip.compress(frame.to_csv().encode(), mtime=0)]
    files.append(b"@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1,x\n{0 2,1 y}\n3,'x'\n")
    files.append(b"# 1 A a\n# 3 class c\n1 2 1\n3 5 2\n")
    for form, stream in (("fits", io.BytesIO()), ("votable", io.BytesIO()), ("ascii.ecsv", io.StringIO())):
        Table.from_pandas(frame).write(stream, format=form)
        files.append(stream.getvalue())
    frame.to_excel(stream := io.BytesIO())
    return [file.encode() if isinstance(file, str) else file for file in (*files, stream.getvalue())]


@settings(max_examples=120)
@given(st.integers(0, 7), st.floats(0, 1), st.binary(max_size=6), st.sampled_from([0, 1, 6, 10**6]))
def test_any_damage_to_any_format(save, samples, which, place, noise, lost):
    content = samples[which]
    at = int(place * len(content))
    check(DataSpec(path=str(save(content[:at] + noise + content[at + lost :]))))


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from(",;\t| "),
    st.sampled_from(".,"),
    st.sampled_from(["", "A title\n\n", "# A comment\n"]),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_form_and_order_change_nothing(save, seed, separator, decimal, title, encoding):
    random = np.random.default_rng(seed)
    X = random.normal(size=(20, 4)) * 10.0 ** random.integers(-8, 8, size=4)
    X[random.random(X.shape) < 0.1] = np.nan
    frame = pd.DataFrame(X, columns=["aire", "épaisseur", "c", "d"]).assign(label=["Rosé", "Kama"] * 10)
    order = random.permutation(20)
    shuffled = frame.iloc[order, random.permutation(5)]
    text = shuffled.to_csv(index=False, sep=separator, decimal=decimal, na_rep="NA")
    dataset = load_dataset(DataSpec(path=str(save((title + text).encode(encoding)))), installed())
    assert sorted(dataset.features) == sorted(frame.columns[:4])
    np.testing.assert_array_equal(dataset.X, shuffled[list(dataset.features)])
    assert [dataset.classes[k] for k in dataset.y] == list(shuffled["label"])
