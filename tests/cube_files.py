"""Writes cubes as cameras do."""

import numpy as np

_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}


def write_envi(header, values, interleave="bil", offset=0, wavelengths=(), more=""):
    """(lines, samples, bands) in their own type and byte order. A key in `more` overrides an earlier one."""
    header.parent.mkdir(parents=True, exist_ok=True)
    header.with_suffix(".img").write_bytes(bytes(offset) + np.transpose(values, _AXES[interleave]).tobytes())
    keys = dict(zip(("lines", "samples", "bands"), values.shape, strict=True))
    keys |= {"data type": _TYPES[values.dtype.str[1:]], "byte order": int(values.dtype.str[0] == ">")}
    keys |= {"interleave": interleave, "header offset": offset}
    if len(wavelengths):
        keys["wavelength"] = "{" + ", ".join(map(str, wavelengths)) + "}"
    header.write_text("ENVI\n" + "".join(f"{key} = {value}\n" for key, value in keys.items()) + more, encoding="utf-8")
    return header
