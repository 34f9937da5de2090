"""The unit of a spectrum's axis, and the quantity of its values, from the words that instruments write."""

import re

_UNITS = {
    **dict.fromkeys(("1CM", "CM1", "CM^1", "WAVENUMBERS", "WAVENUMBER", "RAMANSHIFT"), "cm-1"),
    **dict.fromkeys(("NANOMETERS", "NANOMETER", "NM"), "nm"),
    **dict.fromkeys(("MICROMETERS", "MICROMETER", "UM"), "µm"),
    "PPM": "ppm",
    "HZ": "Hz",
}
_QUANTITIES = {
    r"LOG(10)?\(?1R": "log reflectance",
    r"KUBELKA|^KM$": "kubelka-munk",
    r"^ABS|^A$": "absorbance",
    r"TRANSMI|^%?T$|^T\(?%": "transmittance",
    r"REFLE|^%?R$|^R\(?%": "reflectance",
}
"""By the first pattern that is found in the words."""


def plain(text: str) -> str:
    """In upper case, and without spaces, dashes, slashes or underscores."""
    return re.sub(r"[-\s/_]", "", re.sub("[µμ]", "u", text)).upper()


def axis_unit(words: str) -> str:
    """Of such as `1/CM` or `Wavelength (nm)`. Empty if they name none."""
    last_first = reversed(re.split(r"[()\[\]]|(?i:wavelength)", words))
    return next((_UNITS[part] for part in map(plain, last_first) if part in _UNITS), "")


def quantity(words: str) -> str:
    """Of such as `ABSORBANCE` or `%T`. Empty if they name none."""
    words = plain(words)
    kind = next((kind for pattern, kind in _QUANTITIES.items() if re.search(pattern, words)), "")
    return f"% {kind}" if kind and re.search("%|PERCENT", words) else kind
