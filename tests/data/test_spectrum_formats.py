"""OPUS, JCAMP-DX and SPC files, one at a time."""

import gzip

import numpy as np
import pytest

from selectfw.errors import InputError
from spectrum_files import SINGLE_CHANNEL, TRANSMITTANCE, jcamp, opus, spc
from whole_tables import read_table

AXIS = np.linspace(4000, 3986, 8)
Y = np.array([1, 2, 3, 3, 2.5, 0.5, -1, -3])


def spectra(path, **keys):
    """The names of the bands, and their values."""
    table = read_table(path, **keys)
    assert table.names[:2] == ("id", "sample")
    return table.names[2:], table.values[:, 2:]


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        (opus(AXIS, Y), "cm-1"),
        (gzip.compress(opus(AXIS, Y)), "cm-1"),
        (jcamp(AXIS, Y), "cm-1"),
        (jcamp(AXIS, Y * 4, YFACTOR="0,25", XUNITS="nanometers"), "nm"),
        (jcamp(AXIS, [f"{y:.3E}" for y in Y]).replace(b"\n", b" $$ remark\r"), "cm-1"),
        (jcamp(AXIS, Y).replace(b"##NPOINTS", b"  ##n points").decode().encode("utf-16"), "cm-1"),
        (spc(AXIS, Y), "nm"),
        (spc(AXIS, Y, order=">"), "nm"),
        (spc(AXIS, Y, exponent=4), "nm"),
    ],
)
def test_a_file_is_a_row_whatever_its_name(save, content, unit):
    names, values = spectra(save(content, "spectrum"))
    assert names == tuple(f"{place:g} {unit}" for place in AXIS)
    np.testing.assert_array_equal(values, [Y])


def test_a_file_may_hold_several_spectra(save):
    link = b"##TITLE=all\n##JCAMP-DX=5.01\n##DATA TYPE=LINK\n" + jcamp(AXIS, Y) + jcamp(AXIS, -Y) + b"##END=\n"
    for content in (link, jcamp(AXIS, Y) + jcamp(AXIS, -Y), spc(AXIS, Y, -Y, exponent=5)):
        path = save(content, "both")
        np.testing.assert_array_equal(spectra(path)[1], [Y, -Y])
        assert list(read_table(path).spelling("id")) == ["both#1", "both#2"]


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("1+1+2+3+3+2+1+0-1", [1, 2, 3, 3, 2, 1, 0, -1]),
        ("1ABCC\n5BA@a", [1, 2, 3, 3, 2, 1, 0, -1]),
        ("1AJT%jV\n8a", [1, 2, 3, 3, 2, 1, 0, -1]),
        ("1AJJ\n3C%jj\n6Ajj", [1, 2, 3, 3, 2, 1, 0, -1]),
        ("1A0J5B0K", [10, 25, 20, 22]),
        ("1A0J1S2", list(range(10, 143, 11))),
        ("1E5U\n4E0JT", [55, 55, 55, 50, 51, 52]),
        ("1 4 ? 6", [4, np.nan, 6]),
    ],
)
def test_compressed_jcamp_lines(save, table, values):
    np.testing.assert_array_equal(spectra(save(jcamp(range(1, len(values) + 1), table=table)))[1], [values])


def test_jcamp_pairs_may_be_unevenly_spaced(save):
    content = jcamp([1, 2, 3], table="10, 1; 20, 2\n35, 4", XFACTOR=10).replace(b"(X++(Y..Y))", b"(XY..XY)")
    names, values = spectra(save(content))
    assert (names, values.tolist()) == (("100 cm-1", "200 cm-1", "350 cm-1"), [[1, 2, 4]])


def test_opus_gives_the_latest_result_unless_another_is_named(save):
    path = save(opus(AXIS, (SINGLE_CHANNEL, Y + 9), Y + 1, Y, (TRANSMITTANCE, Y + 5)))
    np.testing.assert_array_equal(spectra(path)[1], [Y])
    np.testing.assert_array_equal(spectra(path, sheet="Transmittance")[1], [Y + 5])
    with pytest.raises(InputError, match=r"'raman', which it lacks.*absorbance"):
        spectra(path, sheet="raman")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (opus(AXIS, Y)[:-9], "where its header promises"),
        (opus(AXIS, Y)[:100], "cut short"),
        (opus(AXIS, (SINGLE_CHANNEL, Y), Y, points=2**30), "absorbance does not have the points"),
        (opus(AXIS, Y).replace(b"CSF\0\1\0\4\0", b"CSF\0\1\0\xfc\xff"), "parameters are damaged"),
        (spc(AXIS, Y)[:-1], "where its header promises"),
        (spc(AXIS, Y, points=2**32 - 1), "promises 17,179,869,724"),
        (b"\0M" + spc(AXIS, Y)[2:], "before 1996"),
        (jcamp(AXIS, Y)[:-12], "cut short"),
        (jcamp(AXIS, Y, NPOINTS=9), "8 points, where its ##NPOINTS promises 9"),
        (jcamp(AXIS, Y, NPOINTS=10**12), "past the limit"),
        (jcamp(AXIS, Y, FIRSTX="n/a"), "##FIRSTX is 'n/a'"),
        (jcamp(AXIS, table="1AJs99999999999"), "line 9 is damaged"),
        (jcamp(AXIS, table="1AJJ\n3D%jj\n6Ajj"), "line 10 fails its check"),
        (jcamp(AXIS, Y, LASTX=AXIS[0]), "a point of their own"),
    ],
)
def test_a_damaged_file_is_refused(save, content, words):
    with pytest.raises(InputError, match=f"^wheat.spc: .*{words}"):
        spectra(save(content, "wheat.spc"))


def test_a_missing_extra_gives_its_command(save, monkeypatch):
    monkeypatch.setattr("selectfw.registry.find_spec", lambda module: None)
    files = {"spectra": [opus(AXIS, Y), spc(AXIS, Y)], "hdf5": [b"\x89HDF\r\n\x1a\n"], "matlab": [bytes(125) + b"\1IM"]}
    for extra, contents in files.items():
        for content in contents:
            with pytest.raises(InputError, match=rf"pip install .*\[{extra}\]"):
                spectra(save(content))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("opus/MMP_2107_Test1.001", (1, 1899)),
        ("opus/issue82_Opus_test.0", (1, 1112)),
        ("jcamp/PE1800.DX", (1, 3301)),
        ("jcamp/BRUKER1.JCM", (1, 3735)),
        ("spc/nir.spc", (20, 700)),
        ("spc/Ft-ir.spc", (1, 1776)),
    ],
)
def test_real_files(shared, name, shape):
    path = shared / "data" / "spectra" / name
    names, values = spectra(path)
    assert values.shape == shape
    if name.startswith("spc"):
        export = np.loadtxt(f"{path}.txt")
        assert [float(name.split()[0]) for name in names] == list(export[:, 0])
        np.testing.assert_allclose(values, export[:, 1:].T, rtol=1e-9)
    if name.startswith("jcamp"):
        stated = dict(line[2:].split("=")[:2] for line in path.read_text().splitlines() if line.startswith("##M"))
        np.testing.assert_allclose(
            [values.min(), values.max()], [float(stated[k]) for k in ("MINY", "MAXY")], atol=0.02
        )
