"""Recognises columns that say where, when or in what order a row was taken, and not what it is like.

They often predict the class well, since surveys and laboratories take one kind of object at a time. A name only
says what to look for: the values must bear it out.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import product

import numpy as np

from selectfw.data.cleaning.labels import holds_names
from selectfw.data.names import is_id_name, is_survey_name, unnamed
from selectfw.data.spelling import is_whole
from selectfw.data.table import Table
from selectfw.plugin import Floats
from selectfw.text import folded

_SUMMARY = r"mean|median|avg|stack"
_FRAME = rf"[_ ]?(j?2000|b?1950|icrs|[fm]?deg|degrees|fk5|obj|cen|cent(er|re)|{_SUMMARY}|\d)?"
_SOURCE = r"(win|peak|psf|model|min|max)?"
LONGITUDE = re.compile(
    rf"(.*[_ ])?_?ra{_FRAME}|right[_ ]ascension|alpha({_SOURCE}_(j2000|b1950|sky))?|x{_SOURCE}_world|"
    r"([ge]|ecl_)?lon|long(itude)?|gal(actic)?[_ ]?l(on)?|l"
)
LATITUDE = re.compile(
    rf"(.*[_ ])?_?de(c|cl|clination)?{_FRAME}|delta({_SOURCE}_(j2000|b1950|sky))?|y{_SOURCE}_world|"
    r"([ge]|ecl_)?lat|latitude|gal(actic)?[_ ]?b|gal(actic)?[_ ]?lat|b"
)
ANGLE = re.compile(f"{LONGITUDE.pattern}|{LATITUDE.pattern}|c[xyz]")
EVERYDAY = re.compile(rf"(.*[_ ])?(ra|de)(\d|[_ ]?({_SUMMARY}))?|alpha|delta|l|b")
"""Names of coordinates that are also those of a roughness, a colour or an index."""
UNMISTAKABLE = re.compile(r".*(2000|1950|icrs|_sky|_world|itude)|([ge]|ecl_)(lon|lat)")
"""Those that need no partner."""
_PROPER_MOTION = re.compile(r"(.*[_ ])?(pm|mu)[_ ].*|.*[_ ]pm")
_JOINED = re.compile(
    r"((.*[_ ])?(ra|decl?|mjd)|.*(2000|1950|icrs|_world|itude)|[ge]l(on|at))(_[xy]|\.[xy]|_left|_right)"
)
"""With what pandas, R and polars add to a name that both tables of a join have. A `field_x` may be a measurement."""
_TAGGED = re.compile(r"ra([_. ].+)")
PIXEL = re.compile(
    r"[xy](win|peak|psf|model|min|max)?_(image|focal)(_dbl)?|(objc_)?(rowc|colc)|[xy]_?(centroid|pos|pix|cent(er|re))|"
    r"cent(roid|er|re)[_ -]?[xy012]|bbox[_-](\d|[xy]m(in|ax))|.*(location_)?center_[xy]|feret[xy]|[xy]start"
)
DATE = re.compile(
    r"(.*[_ ])?([hb]?jd|time[_ ]?stamp|date[_ ]?time)([_ -]?obs)?|.*mjd.*|tai|date([_ -]?obs)?|obs[_ -]?date|.*[_ ]date"
)
CLOCK = re.compile(
    r"(obs|scan|start|end|unix|gps|acq|acquisition|local|system)?[_ ]?(time|epoch|utc?|lst)([_ ](obs|utc?|s))?|"
    r"(creat|updat|measur|record|scann|observ)ed[_ ]?(at|on)"
)
TIME = re.compile(r".*(time|epoch).*")
"""These also name durations, such as a dough's development time."""
_FIRST_MJD = 40_000
_SUFFIX = re.compile(r"\[[\d,]+\]$|\s*[(\[][^\d].*[)\]]$| \(\d+\)$")
"""An element's index, a unit, or the number of a repeated name."""
IMAGEJ = {"perim.", "circ.", "feret", "intden", "xm", "bx", "stddev", "%area", "minferet"}


def is_extracted(table: Table) -> bool:
    """Whether selectfw measured this table from images, as it did any `features.csv`."""
    return {"id", "image", "flags", "x", "y"} <= table.index.keys()


def bookkeeping(table: Table, names: Sequence[str]) -> dict[str, str]:
    """The reason for each of these columns that is no measurement."""
    plain = _plain_names(table)
    on_sky = _coordinates(table, plain)
    present = set(plain.values())
    imagej = present & IMAGEJ or {"area", "mean"} <= present
    axes = {"xm", "ym", "bx", "by"} if imagej else set()
    if {"x", "y"} <= present and (imagej or on_sky or "area" in present):
        axes |= {"x", "y"}
    ours = {"x", "y", "ra", "dec", "angle", "object"} if is_extracted(table) else set()

    reasons, shuffled = {}, []
    for name in names:
        word = plain[name]
        is_dated = DATE.fullmatch(word) or CLOCK.fullmatch(word) or TIME.fullmatch(word)
        is_telling = name in on_sky or word in ours or word in axes or PIXEL.fullmatch(word) or is_dated
        if not is_telling and not holds_names(table, name):
            continue
        values = _numbers(table, name)
        in_a_frame = (word in axes and _fill_a_frame(values)) or (PIXEL.fullmatch(word) and _are_places(values))
        if name in on_sky:
            reasons[name] = "a position on the sky or the Earth"
        elif word in ours or in_a_frame:
            reasons[name] = "a position in the image"
        elif (DATE.fullmatch(word) and _are_times(values)) or (is_dated and _are_moments(values, word)):
            reasons[name] = "a date"
        elif not holds_names(table, name) or not (is_whole(values) or is_id_name(name)):
            continue
        elif _counts(values) and is_whole(values):
            reasons[name] = "a row counter"
        elif is_survey_name(word):
            reasons[name] = "bookkeeping of the survey or experiment"
        elif is_id_name(name) or _unnamed_id(table, name, values):
            reasons[name] = "an id"
        elif _are_shuffled_counts(values):
            shuffled.append(name)
    # A table of ranks has many such columns, and they are its measurements.
    reasons |= dict.fromkeys(shuffled if len(shuffled) <= 2 else (), "a row counter")
    of_index = [name for name in names if name in table.row_names and name not in table.words]
    return dict.fromkeys(of_index, "the table's index") | reasons


def _plain_names(table: Table) -> dict[str, str]:
    words = {name: _SUFFIX.sub("", folded(name)) for name in table.names}
    return {name: joined[1] if (joined := _JOINED.fullmatch(word)) else word for name, word in words.items()}


def coordinate_pairs(table: Table) -> list[tuple[str, str]]:
    """Each longitude among the columns that are positions, with the latitude whose name is most like its own."""
    plain = _plain_names(table)
    found = sorted(_coordinates(table, plain))
    latitudes = [name for name in found if LATITUDE.fullmatch(plain[name])]
    longitudes = [name for name in found if LONGITUDE.fullmatch(plain[name])] if latitudes else []
    return [(name, get_close_matches(name, latitudes, n=1, cutoff=0)[0]) for name in longitudes]


def _numbers(table: Table, name: str) -> Floats:
    values = table.column(name)
    return np.asarray(values[~np.isnan(values)])


def _coordinates(table: Table, plain: Mapping[str, str]) -> set[str]:
    """The columns that are angles on a sphere, by their names and their ranges."""
    plain = {name: word for name, word in plain.items() if not _PROPER_MOTION.fullmatch(word)}
    numbers = {name: _numbers(table, name) for name, word in plain.items() if ANGLE.fullmatch(word)}
    longitudes = [name for name in numbers if LONGITUDE.fullmatch(plain[name]) and _within(numbers[name], 360)]
    latitudes = [name for name in numbers if LATITUDE.fullmatch(plain[name]) and _within(numbers[name], 90)]
    found = {name for name in (*longitudes, *latitudes) if UNMISTAKABLE.fullmatch(plain[name])}
    for along, across in product(longitudes, latitudes):
        letters = [plain[name] in ("l", "b") for name in (along, across)]
        greek = [plain[name] in ("alpha", "delta") for name in (along, across)]
        if letters[0] != letters[1] or greek[0] != greek[1]:
            continue
        everyday = all(EVERYDAY.fullmatch(plain[name]) for name in (along, across))
        if not everyday or _lie_on_the_sky(numbers[along], numbers[across]):
            found |= {along, across}
    found |= _tagged_coordinates(table, plain)
    # l and b are also lightness and yellowness, so they count only beside other coordinates.
    if not found - {name for name in found if plain[name] in ("l", "b")}:
        return set()
    return found | {name for name, word in plain.items() if word in ("cx", "cy", "cz") and _within(numbers[name], 1)}


def _tagged_coordinates(table: Table, plain: Mapping[str, str]) -> set[str]:
    """Pairs such as ra_gaia and dec_gaia. Only their values tell them from ra_error and dec_error."""
    named = {word: name for name, word in plain.items()}
    found = set()
    for word, along in named.items():
        if (tag := _TAGGED.fullmatch(word)) and (across := named.get(f"dec{tag[1]}") or named.get(f"de{tag[1]}")):
            longitudes, latitudes = _numbers(table, along), _numbers(table, across)
            if _within(longitudes, 360) and _within(latitudes, 90) and _lie_on_the_sky(longitudes, latitudes):
                found |= {along, across}
    return found


def _within(values: Floats, limit: float) -> bool:
    """But for a few, which may be codes for a missing value."""
    return bool((np.abs(values) > limit).sum() <= 0.02 * len(values))


def _lie_on_the_sky(along: Floats, across: Floats) -> bool:
    """Whether two angles are given to seconds of arc, and either roam the sky or lie in one small field."""
    if not len(along) or not len(across):
        return True
    if along.min() < 0 or any((values.round(2) == values).mean() > 0.5 for values in (along, across)):
        return False
    field = max(np.ptp(along), np.ptp(across)) < 0.1 * max(along.min(), np.abs(across).min())
    return bool(along.max() > 90 or across.max() < 0 or field)


def _fill_a_frame(values: Floats) -> bool:
    """Objects lie all over an image, where a measurement such as a chromaticity keeps near its mean."""
    return len(values) < 8 or bool(values.std() > 0.15 * abs(values.mean()))


def _are_places(values: Floats) -> bool:
    """Whether they count from a corner, or are spread evenly about a centre."""
    if len(values) < 8 or (values >= -1).mean() > 0.95:
        return True
    return bool(np.ptp(values) < 4 * values.std())


def _are_times(values: Floats) -> bool:
    """Whether they count from a distant epoch, as years and Julian days do, or run with the rows, as a clock does."""
    return len(values) < 2 or bool(values.min() >= 1800 or (np.diff(values) >= 0).mean() > 0.9)


def _are_moments(values: Floats, word: str) -> bool:
    """Whether they count from an epoch, in seconds or Julian days. A clock's name makes it enough that they run on."""
    if len(values) < 8:
        return False
    low, high = np.quantile(values, [0.05, 0.95])
    if low > 1e8 or low > max(_FIRST_MJD, 5 * (high - low)):
        return True
    steps = np.diff(values)
    return bool(CLOCK.fullmatch(word) and (steps > 0).sum() >= max(7, 9 * (steps < 0).sum()))


def _counts(values: Floats) -> bool:
    """Whether whole numbers mostly go on by one fixed step, though they may skip, or start again in each class.

    A measurement by which the table is sorted moves by uneven steps, or by none.
    """
    if len(values) < 8:
        return False
    steps = np.diff(values)
    usual = np.median(steps)
    if usual != 0 and (steps == usual).mean() >= 0.75:
        return True
    # What is left of a counter after a cut on some other column never stands still.
    return bool(len(values) >= 20 and steps.min() == 1 and (steps == 1).mean() > 0.4)


def _are_shuffled_counts(values: Floats) -> bool:
    rising = np.sort(values)
    return bool(np.diff(rising).all()) and _counts(rising)


def _unnamed_id(table: Table, name: str, values: Floats) -> bool:
    """The index that pandas and R write first, or numbers too long to be measured."""
    if table.has_header and name == unnamed(0):
        # Frames that were joined each bring their own index.
        return len(np.unique(values)) > len(values) / 4
    # R reads that column as X.
    if table.index[name] == 0 and name == "X" and not table.lookup.get("y"):
        return len(np.unique(values)) == len(values)
    cells = [cell for cell in table.text.get(name, ()) if cell]
    # A large measurement written out in full has only the digits that a float can hold.
    return all(len(cell) > 16 and cell.isdecimal() for cell in cells) and any(map(_beyond_floats, cells))


def _beyond_floats(digits: str) -> bool:
    return len(digits) < 40 and len(digits.rstrip("0")) > 17 and int(digits) != float(digits)
