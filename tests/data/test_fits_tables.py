"""Gaps, scales and shapes in FITS tables. The files are put together byte by byte, as the standard describes them."""

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from selectfw.errors import InputError
from whole_tables import frame_of, read_table

NAN = np.nan
STORED = {"L": "u1", "A": "S1", "B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}


def extension(kind, rows, heap=b"", **cards):
    """A table of `rows`, each as bytes. Its first column is x."""
    sizes = {"BITPIX": 8, "NAXIS": 2, "NAXIS1": len(rows[0]), "NAXIS2": len(rows), "PCOUNT": len(heap), "GCOUNT": 1}
    fields = sum(key.startswith("TFORM") for key in cards)
    header = fits.Header({"XTENSION": kind, **sizes, "TFIELDS": fields, "TTYPE1": "x", **cards})
    data = b"".join(rows) + heap
    return header.tostring().encode() + data + (b" " if kind == "TABLE" else b"\0") * (-len(data) % 2880)


def binary(form, rows, **cards):
    return extension("BINTABLE", [np.array(row, STORED[form[-1]]).tobytes() for row in rows], TFORM1=form, **cards)


def variable(form, rows, **cards):
    descriptors, heap = [], b""
    for row in rows:
        descriptors.append(np.array([len(row), len(heap)], ">i4" if form[0] == "P" else ">i8").tobytes())
        heap += np.array(row, STORED[form[1]]).tobytes()
    return extension("BINTABLE", descriptors, heap, TFORM1=f"{form}({max(map(len, rows))})", **cards)


def ascii_table(form, cells, **cards):
    rows = [cell.rjust(8).encode() + b" 7" for cell in cells]
    return extension("TABLE", rows, TFORM1=form, TBCOL1=1, TTYPE2="y", TFORM2="I1", TBCOL2=10, **cards)


@pytest.fixture
def read(save):
    return lambda *tables: read_table(save(fits.PrimaryHDU().header.tostring().encode() + b"".join(tables)))


@pytest.mark.parametrize(
    ("form", "stored", "cards", "expected"),
    [
        ("I", [1500, -32768], {"TSCAL1": 0.001, "TNULL1": -32768}, [1.5, NAN]),
        ("J", [10, 5, 20], {"TSCAL1": 0.5, "TNULL1": 5}, [5, NAN, 10]),
        ("I", [-1, 32767, -32767], {"TZERO1": 32768, "TNULL1": 32767}, [32767, NAN, 1]),
        ("J", [-(2**31), 0], {"TZERO1": 2**31, "TNULL1": 0}, [0, NAN]),
        ("B", [0, 1, 128], {"TZERO1": -128, "TNULL1": 0}, [NAN, -127, 0]),
        ("K", [1, -1], {"TZERO1": 100, "TNULL1": -1}, [101, NAN]),
        ("I", [3, 4], {"TSCAL1": 0.5, "TZERO1": 32768}, [32769.5, 32770]),
        ("I", [-32767, 32767], {"TZERO1": 32768, "TNULL1": 65535}, [1, NAN]),
        ("E", [1.5, NAN], {"TSCAL1": 2, "TZERO1": 1}, [4, NAN]),
        ("L", [ord("T"), 0, ord("F")], {}, [1, NAN, 0]),
    ],
)
@pytest.mark.parametrize("layout", ["scalar", "vector", "P", "Q"])
def test_nulls_are_stored_values_and_scales_reach_every_cell(form, stored, cards, expected, layout, read):
    if layout == "scalar":
        np.testing.assert_array_equal(read(binary(form, stored, **cards)).column("x"), expected)
        return
    rows = [stored, stored[::-1], stored]
    content = (
        binary(f"{len(stored)}{form}", rows, **cards) if layout == "vector" else variable(layout + form, rows, **cards)
    )
    np.testing.assert_array_equal(read(content).values, [expected, expected[::-1], expected])


def test_an_unsigned_id_keeps_its_digits(read):
    table = read(binary("K", [2**63 - 2, 0, -(2**63) + 1], TZERO1=2**63, TNULL1=0))
    assert list(table.spelling("x")) == [str(2**64 - 2), "", "1"]


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "i2"])
@pytest.mark.parametrize("method", ["null_value", "data_mask"])
def test_gaps_as_astropy_writes_them(dtype, method, tmp_path):
    column = MaskedColumn([1, 2, 3], mask=[False, True, False], dtype=dtype)
    Table({"x": column}).write(tmp_path / "t.fits", serialize_method=method)
    np.testing.assert_array_equal(read_table(tmp_path / "t.fits").values, [[1], [NAN], [3]])


def test_a_skycoord_is_no_measurement(B, load, assert_is_B, tmp_path):
    table = Table.from_pandas(B)
    table["place"] = SkyCoord(B["a"].abs(), B["b"], unit="deg")
    table.write(tmp_path / "t.fits")
    assert_is_B(load(tmp_path / "t.fits"))


def test_a_null_that_only_scaled_cells_equal_gets_a_note(read):
    table = read(binary("I", [-32768, -32761], TZERO1=32768, TNULL1=0))
    assert list(table.column("x")) == [0, 7]
    assert "equal its TNULL, 0, only after scaling" in table.notes[0]


def test_rows_with_a_null_logical_have_no_label(B, load, save):
    flags = [b"\0" if row % 6 == 0 else b"T" if row >= 30 else b"F" for row in range(60)]
    rows = [flag + np.array(value, ">f8").tobytes() for flag, value in zip(flags, B["a"], strict=True)]
    table = extension("BINTABLE", rows, TFORM1="L", TTYPE2="a", TFORM2="D")
    dataset = load(fits.PrimaryHDU().header.tostring().encode() + table, label="x")
    assert dataset.y.tolist() == [-1 if row % 6 == 0 else row // 30 for row in range(60)]


def test_variable_length_logicals_as_ones_and_zeros(read):
    assert read(variable("PL", [[1, 0], [0, 0]])).values.tolist() == [[1, 0], [0, 0]]


def test_an_empty_variable_length_cell_is_a_gap(read):
    table = read(variable("PI", [[1, 2], [], [3, 4]], TSCAL1=10))
    np.testing.assert_array_equal(table.values, [[10, 20], [NAN, NAN], [30, 40]])


def test_variable_length_text_and_ragged_cells(read):
    assert list(read(variable("PA", [list("star"), list("galaxy")])).spelling("x")) == ["star", "galaxy"]
    assert list(read(variable("PI", [[1], [2, 3]], TZERO1=10)).spelling("x")) == ["[11]", "[12 13]"]


@pytest.mark.parametrize(
    ("form", "cells", "cards", "expected"),
    [
        ("I8", ["3", "", "0"], {}, [3, NAN, 0]),
        ("I8", ["3", "", "0"], {"TNULL1": " "}, [3, NAN, 0]),
        ("I8", ["-1", "-10", ""], {"TNULL1": "-1"}, [NAN, -10, NAN]),
        ("I8", ["INDEF", "2"], {"TNULL1": "INDEF", "TSCAL1": 0.5, "TZERO1": 10}, [NAN, 11]),
        ("F8.3", ["NaN", "1.500", ""], {"TNULL1": "NaN"}, [NAN, 1.5, NAN]),
        ("F8.3", ["-1.000", "2.", "1500"], {"TNULL1": "-1.000"}, [NAN, 2, 1.5]),
        ("D8.1", ["1.5D+02", "2.5-01", "***"], {"TNULL1": "***"}, [150, 0.25, NAN]),
    ],
)
def test_gaps_and_numbers_in_an_ascii_table(form, cells, cards, expected, read):
    table = read(ascii_table(form, cells, **cards))
    np.testing.assert_array_equal(table.column("x"), expected)
    assert set(table.column("y")) == {7}


def test_text_in_an_ascii_table(read):
    assert list(read(ascii_table("A8", ["star", "UNDEF"], TNULL1="UNDEF")).spelling("x")) == ["star", ""]
    with pytest.raises(InputError, match=r"column 'x' has text in row 2 \('\*\*\*'\).*TNULL1"):
        read(ascii_table("I8", ["1", "***"]))


@pytest.mark.parametrize(("form", "rows"), [("D", [1.5, 2.5]), ("1J", [1, 2]), ("L", [ord("T"), ord("F")])])
def test_a_vector_of_one_element_is_a_scalar(form, rows, read):
    assert frame_of(read(binary(form, rows, TDIM1="(1)"))).equals(frame_of(read(binary(form, rows))))
    assert read(binary(form, rows, TDIM1="(1)")).names == ("x",)


def test_a_matrix_keeps_its_axes_and_its_gaps(read):
    table = read(binary("6I", [range(6)], TDIM1="(3,2)", TSCAL1=2, TNULL1=2))
    assert table.names[2:4] == ("x[0,2]", "x[1,0]")
    np.testing.assert_array_equal(table.values, [[0, 2, NAN, 6, 8, 10]])


@pytest.mark.parametrize(("cards", "name"), [({"EXTNAME": "LATE"}, "LATE"), ({}, "HDU 2")])
def test_a_further_table_is_named_however_small(cards, name, read):
    table = read(binary("J", range(60), EXTNAME="OBJECTS"), binary("J", [1], **cards))
    assert table.notes == (f"Only 'OBJECTS' was read, not '{name}' (data.sheet).",)


def test_the_header_table_of_an_ldac_file_is_no_data(read):
    table = read(binary("A", ["a"], EXTNAME="LDAC_IMHEAD"), binary("J", [4, 9], EXTNAME="LDAC_OBJECTS"))
    assert (list(table.column("x")), table.notes) == ([4, 9], ())


def test_tables_of_one_name_must_agree_in_their_units(tmp_path):
    def chips(*units):
        hdus = [
            fits.table_to_hdu(Table({"radius": [1.5, 2.5]}, units=[unit], meta={"EXTNAME": "CAT"})) for unit in units
        ]
        fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(tmp_path / "chips.fits", overwrite=True)
        return read_table(tmp_path / "chips.fits")

    assert chips(None, "arcsec", "arcsec").units == {"radius": ("arcsec",)}
    with pytest.raises(InputError, match="'radius' is in 'pix' in HDU 3, and in 'arcsec'"):
        chips("arcsec", None, "pix")
