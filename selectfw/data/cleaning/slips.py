"""Which spellings of a label are slips for one class, and which are classes of their own."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from selectfw.text import folded

NUMERAL = re.compile(r"(?!\d+E\d+$)[-+]?\d{1,40}([.,]\d{0,40})?([eE][-+]?\d{1,2})?")
"""No program writes a number as 2E10, which names a well or a clone."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FRACTION = re.compile(r"-?\d{1,5}\.\d+")
_GENOTYPE = re.compile(r"(([^\W\d_]{1,2}|[^\W\d_]{1,4}\d)\2|([^\W\d_][^\W_]{0,5})/\3|[/ ;,_-])++")
"""Each gene's symbol twice, as in AaBb, WxWx and Rht1/rht1."""
_LEADING_ZERO = re.compile(r"0\d+")
_CODE = re.compile(r"\d+\.([1-9]\d*)")
_RARE = 0.15
"""The share of a class's rows that doubtful spellings may have, and still be slips."""


def spelling_key(label: str) -> str:
    """What spellings that may be one class share: 1 and 1.0, or Star and STAR."""
    if not NUMERAL.fullmatch(label):
        return folded(label)
    digits = format(Decimal(label.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def are_clear_slips(spellings: Collection[str]) -> bool:
    """Of spellings with one `spelling_key`, whether nobody would mean different things by them."""
    key = spelling_key(next(iter(spellings)))
    if NUMERAL.fullmatch(key):
        return "." not in key and not any(map(_LEADING_ZERO.fullmatch, spellings))
    cased = {spelling.rstrip(".: ") for spelling in spellings}
    if len(cased) == 1:
        return True
    # Letter case carries meaning in a short code, in a genotype, and where it changes inside words.
    mixed = [text for text in cased if text not in (text.lower(), text.upper(), text.title(), text.capitalize())]
    return sum(map(str.isalpha, key)) > 2 and not _GENOTYPE.fullmatch(key) and len(mixed) < 2


def _usual_spelling(spellings: Counter[str], are_codes: bool) -> str:
    usual = min(spellings, key=lambda spelling: (-spellings[spelling], len(spelling), spelling))
    # 1.0 and 1.000e+00 are how programs write the class 1, but 01 is a name, and so is 2.10 beside 2.9.
    is_name = usual.isdecimal() or (are_codes and _CODE.fullmatch(usual))
    return spelling_key(usual) if NUMERAL.fullmatch(usual) and not is_name else usual


def _are_codes(spellings: Collection[str]) -> bool:
    """Whether numerals have a second part of varying length, which no fixed format of numbers gives."""
    codes = filter(None, map(_CODE.fullmatch, spellings))
    return len({len(code[1]) for code in codes}) > 1


def classes_of(counts: Counter[str], merge: bool) -> dict[str, str]:
    """The class of each spelling. Without `merge`, only numerals are ever one class."""
    families: dict[str, Counter[str]] = {}
    for spelling, count in counts.items():
        key = spelling_key(spelling) if merge or NUMERAL.fullmatch(spelling) else spelling
        families.setdefault(key, Counter())[spelling] = count
    # Beside Yes and yes, No and no are slips too.
    careless = any(len(family) > 1 and are_clear_slips(family) for family in families.values())
    are_codes = _are_codes([min(family, key=len) for family in families.values()])
    classes: dict[str, str] = {}
    for key, family in families.items():
        rare = max(family.values()) >= (1 - _RARE) * family.total()
        likely = (rare or careless) and not _GENOTYPE.fullmatch(key)
        if len(family) == 1 or likely or are_clear_slips(family):
            classes |= dict.fromkeys(family, _usual_spelling(family, are_codes))
        else:
            classes |= {spelling: spelling for spelling in family}
    return classes


def known_as(spelling: str, known: Collection[str], merge: bool = True) -> str | None:
    """The one of the `known` spellings that this is, or is a slip for."""
    if spelling in known:
        return spelling
    key = spelling_key(spelling)
    if _GENOTYPE.fullmatch(key) or not (merge or NUMERAL.fullmatch(spelling)):
        return None
    alike = [other for other in known if spelling_key(other) == key]
    return alike[0] if len(alike) == 1 else None


def of_equal_value(spelling: str, known: Collection[str]) -> str | None:
    """The one of the `known` spellings that has this value in another type, as True has that of 1."""
    value = _value(spelling)
    equal = [other for other in known if _value(other) == value]
    return equal[0] if len(equal) == 1 else None


def _value(spelling: str) -> object:
    if _ISO_DATE.match(spelling):
        with suppress(ValueError):
            return datetime.fromisoformat(spelling)
    if _FRACTION.fullmatch(spelling):
        # A column in single precision has further digits that nobody wrote.
        return f"{float(spelling):.7g}"
    return {"true": "1", "false": "0"}.get(spelling.lower(), spelling)
