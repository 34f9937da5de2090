"""Writes spectra as instruments do."""

import struct

import numpy as np

ABSORBANCE, TRANSMITTANCE, SINGLE_CHANNEL = (3, 4), (3, 5), (1, 1)


def _opus_parameters(**values):
    content = b""
    for key, value in values.items():
        forms = {int: (0, "<i"), float: (1, "<d"), str: (3, "4s")}
        kind, form = forms[type(value)]
        packed = struct.pack(form, value.encode() if kind == 3 else value)
        content += struct.pack("<4s2h", key.encode(), kind, len(packed) // 2) + packed
    return content + b"END" + bytes(5)


def opus(axis, *spectra, points=None):
    """Each of the `spectra` is (kind, values), or the values of an absorbance."""
    blocks = []
    for each in spectra:
        (origin, kind), values = each if isinstance(each, tuple) else (ABSORBANCE, each)
        values = np.asarray(values, "<f4")
        code = 3 | origin << 2 | kind << 10
        about = {"FXV": float(axis[0]), "LXV": float(axis[-1]), "MNY": float(values.min()), "MXY": float(values.max())}
        status = _opus_parameters(DPF=1, NPT=points or len(axis), CSF=1.0, DXU="WN", **about)
        blocks += [(code, values.tobytes()), (code | 1 << 4, status)]
    place, directory = 24 + 12 * 40, b""
    for code, content in blocks:
        directory += struct.pack("<3i", code, len(content) // 4, place)
        place += len(content)
    header = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622.0, 24, 40, len(blocks))
    return header + directory.ljust(480, b"\0") + b"".join(content for _, content in blocks)


def spc(axis, *spectra, order="<", points=None, exponent=-128):
    """Absorbances on an even axis in nm. With an `exponent`, they are stored as scaled whole numbers."""
    version, flags = (0x4B if order == "<" else 0x4C), 4 * (len(spectra) > 1)
    sizes = (points or len(axis), axis[0], axis[-1], len(spectra))
    content = struct.pack(f"{order}BBBbIddIBB", flags, version, 0, exponent, *sizes, 3, 2).ljust(512, b"\0")
    for index, values in enumerate(spectra):
        # A single spectrum goes by the exponent of the main header.
        content += struct.pack(f"{order}BbH", 0, exponent if flags else 0, index).ljust(32, b"\0")
        whole = exponent != -128
        stored = np.multiply(values, 2.0 ** (32 - exponent)) if whole else np.asarray(values)
        content += stored.astype(order + ("i4" if whole else "f4")).tobytes()
    return content


def jcamp(axis, values=(), table=None, **labels):
    about = {"XUNITS": "1/CM", "YUNITS": "ABSORBANCE", "FIRSTX": axis[0], "LASTX": axis[-1], "NPOINTS": len(axis)}
    if table is None:
        table = "\n".join(" ".join(map(str, [axis[at], *values[at : at + 4]])) for at in range(0, len(axis), 4))
    header = "".join(f"##{label}={value}\n" for label, value in (about | labels).items())
    return f"##TITLE=wheat\n##JCAMP-DX=4.24\n{header}##XYDATA=(X++(Y..Y))\n{table}\n##END=\n".encode()
