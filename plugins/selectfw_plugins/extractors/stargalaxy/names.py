"""What the names of files, filters and arrays tell: a band, or a mask or weight that belongs to an image."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from selectfw.plugin import Band, InputError, Params

FITS = (*(name + packed for name in (".fits", ".fit", ".fts") for packed in ("", ".gz", ".bz2", ".fz")), ".fz")
ARRAYS = (".npy", ".npz", ".h5", ".hdf5")
SEPARATE = "separate"
"""As `bands`, it makes every file an image of its own."""

_WAVELENGTHS = {"FUV": 153, "NUV": 230, "u": 355, "B": 440, "g": 475, "V": 550, "r": 620, "i": 760, "z": 900}
_WAVELENGTHS |= {"y": 1000, "J": 1250, "H": 1650, "Ks": 2150, "K": 2200}
"""Typical ones in nm, which put the bands in order."""
_SPELLINGS = {name.lower(): name for name in _WAVELENGTHS} | {"zg": "g", "zr": "r", "zi": "i"}
_SPACE_FILTER = re.compile(r"f\d{3,4}(w2?|m|n|lp)")


class Role(StrEnum):
    """Of a plane that is not sky."""

    MASK = "mask"
    WEIGHT = "weight"
    VARIANCE = "variance"
    NOISE = "noise"
    OTHER = "other"


_ROLES = {
    Role.MASK: "mask masks msk mskimg flag flags dq bpm ood okd opd osd",
    Role.WEIGHT: "weight weights wht wgt wt invvar ivar oow okw opw osw",
    Role.VARIANCE: "var variance",
    Role.NOISE: "rms err sigma unc",
    Role.OTHER: "maskbits seg segmap psf bkg nexp",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_OF_NOIRLAB = re.compile(r"o[okps][dw]")
IMAGE_WORDS = {"sci", "sciimg", "image", "images", "img", "imgs", "cutouts", "stamps", "ooi", "oki", "opi", "osi"}


def named_like_fits(path: Path) -> bool:
    return path.name.lower().endswith(FITS)


def named_like_array(path: Path) -> bool:
    return path.name.lower().endswith(ARRAYS)


def words_of(name: str) -> tuple[str, ...]:
    """The parts of a name in lower case, without the suffix of an image."""
    name = name.lower()
    suffix = max((suffix for suffix in (*FITS, *ARRAYS, ".csv", ".txt") if name.endswith(suffix)), key=len, default="")
    return tuple(re.split(r"[\s._/-]+", name.removesuffix(suffix)))


def role_in(words: Sequence[str]) -> tuple[Role, tuple[str, ...]] | None:
    """The role that the last such word gives a plane, and the other words."""
    for place in reversed(range(len(words))):
        if words[place] in _ROLE_OF:
            return _ROLE_OF[words[place]], (*words[:place], *words[place + 1 :])
    return None


def plain_role(path: Path) -> Role | None:
    """That of a file which is surely no sky, even with no image beside it."""
    words = words_of(path.name)
    roles = [_ROLE_OF.get(word) for word in (*filter(_OF_NOIRLAB.fullmatch, words), words[-1])]
    return next((role for role in roles if role in (Role.MASK, Role.WEIGHT)), None)


def known_band(word: str) -> str | None:
    word = word.lower()
    return word.upper() if _SPACE_FILTER.fullmatch(word) else _SPELLINGS.get(word)


def band_in(text: str) -> str | None:
    """The usual name of a filter that is called `ZTF_i`, `HSC-G` or `z DECam SDSS c0004`."""
    return next(filter(None, map(known_band, words_of(text))), None)


def band_name(text: str) -> str:
    return band_in(text) or re.sub(r"[^\w.+]+", "_", text.strip())


def band(name: str) -> Band:
    return Band(name, _WAVELENGTHS.get(name))


def in_order(names: Sequence[str]) -> list[str]:
    """From blue to red, if all are known. Otherwise as they are."""
    return sorted(names, key=_WAVELENGTHS.__getitem__) if set(names) <= _WAVELENGTHS.keys() else list(names)


def split_bands(given: str | Sequence[str]) -> list[str]:
    """From a list, `g, r, i` or `gri`."""
    if isinstance(given, str):
        letters = not known_band(given) and all(map(known_band, given))
        given = list(given) if letters else re.split(r"[\s,]+", given.strip())
    return [band_name(name) for name in given]


def wanted_bands(params: Params) -> list[str]:
    """Those that the user names, or else those of the model. Empty for any."""
    if params["bands"] in (None, SEPARATE):
        return [each.name for each in params.get("trained_bands", ())]
    names = split_bands(params["bands"])
    if len(set(names)) < len(names):
        raise InputError(f"`bands` names a band twice: {', '.join(names)}. Give each its own name.")
    return names


def name_planes(stated: Sequence[str], count: int, params: Params) -> list[str]:
    """The bands of `count` planes: as the file has `stated` them, or else the user, or else by their numbers."""
    wanted = wanted_bands(params)
    given = wanted if params["bands"] not in (None, SEPARATE) else []
    if len(stated) == count and (set(given) <= set(stated) or len(given) != count):
        return list(stated)
    if len(wanted) == count:
        return wanted
    if given:
        raise InputError(f"it has {count} planes, and `bands` names {len(given)}. Name them all, in their order.")
    return [f"band{number}" for number in range(1, count + 1)] if count > 1 else [""]
