"""Puts the user's files together into images: with their masks and weights, as bands, or as stacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from selectfw.plugin import Files, InputError, Params, listing
from selectfw_plugins.extractors.stargalaxy import hdus, labels, stacks
from selectfw_plugins.extractors.stargalaxy.arrays import explained
from selectfw_plugins.extractors.stargalaxy.chips import grid_of
from selectfw_plugins.extractors.stargalaxy.companions import bands_beside, labels_beside, planes_beside
from selectfw_plugins.extractors.stargalaxy.matching import Group, groups_of
from selectfw_plugins.extractors.stargalaxy.names import (
    SEPARATE,
    Role,
    band_name,
    in_order,
    named_like_array,
    named_like_fits,
    wanted_bands,
)
from selectfw_plugins.extractors.stargalaxy.planes import is_sky

BAND, LABELS, REFUSED = "band", "labels", "refused"
"""Roles in `Files.beside`. Those of several frames are `band g`, `mask g` and so on. A stack that cannot be taken
apart is `refused`, so that reading it gives the cause."""

_PLANES = "Files that are named like masks or weights were taken for those of the images beside them (`bad_bits`)."


def gather(paths: Sequence[Path], params: Params) -> Iterator[Files]:
    wanted = wanted_bands(params)
    planes = {path: planes_beside(path) for path in paths if named_like_fits(path) or named_like_array(path)}
    not_sky = {file for its in planes.values() for file in its.values()}
    skies = [path for path in paths if path not in not_sky]
    if params.get("as_stored"):
        yield from (Files(path) for path in skies if not named_like_array(path))
        return
    # A plain image is known by its first header. Any other file of numbers may be a stack.
    headers = {path: its for path in skies if named_like_fits(path) and (its := _plain_headers(path))}
    stacked = {path: _of_stack(path, planes[path], params) for path in skies if path in planes and path not in headers}
    for path, its in stacked.items():
        if not its and named_like_fits(path) and (found := _first_headers(path)):
            headers[path] = found
    groups = {path: group for group in _groups(headers, wanted, params) for path in group.values()}
    done = {its[0].beside[LABELS] for its in stacked.values() if its and LABELS in its[0].beside}
    for path in skies:
        if path in done:
            continue
        if path in groups:
            done.update(groups[path].values())
            yield _with_other_grids(_of_bands(groups[path], path, wanted, params), headers)
        else:
            yield from stacked.get(path) or [_alone(path, planes.get(path, {}))]


def _alone(path: Path, planes: dict[Role, Path]) -> Files:
    return Files(path, {str(role): file for role, file in planes.items()}, guess=_PLANES if planes else "")


def _plain_headers(path: Path) -> list[Any]:
    """The header of a FITS file that begins with a plain image, and has no room for a stack of them."""
    with suppress(InputError, KeyError, TypeError):
        header = hdus.primary_header(path)
        if header["NAXIS"] == 2:
            size = abs(header["BITPIX"]) // 8 * header["NAXIS1"] * header["NAXIS2"]
            large = max(header["NAXIS1"], header["NAXIS2"]) > stacks.LARGEST_IN_EXTENSIONS
            # The header and the pixels are each padded to whole blocks.
            if large or path.stat().st_size < hdus.CARD * len(header) + size + 2 * hdus.BLOCK:
                return [header]
    return []


def _first_headers(path: Path) -> list[Any]:
    """Those of a FITS file whose first image of the sky has one band."""
    with suppress(InputError), hdus.opened(path) as file:
        sky = next((hdu for hdu in hdus.images_in(file).values() if is_sky(hdu)), None)
        if sky is not None and len(sky.shape) == 2:
            return [sky.header, file[0].header]
    return []


def _groups(headers: dict[Path, list[Any]], wanted: list[str], params: Params) -> list[Group]:
    if params["bands"] == SEPARATE or (params.get("trained_bands") == () and not wanted):
        return []
    if len(wanted) > 1:
        beside = dict.fromkeys(file for path in headers for file in bands_beside(path, wanted) if file not in headers)
        headers = headers | {file: _plain_headers(file) or _first_headers(file) for file in beside}
    groups = groups_of(headers)
    # Among images of single bands, a few may show the same sky by chance.
    return groups if wanted or 2 * sum(map(len, groups)) >= len(headers) else []


def _of_bands(group: Group, listed: Path, wanted: list[str], params: Params) -> Files:
    names = in_order([name for name in sorted(group) if name in wanted] or sorted(group))
    main = next(name for name in (band_name(params["detection"]), "r", names[len(names) // 2]) if name in names)
    beside = {f"{BAND} {name}": group[name] for name in names}
    for name in names:
        beside |= {f"{role} {name}": file for role, file in planes_beside(group[name]).items()}
    if listed not in beside.values():
        beside[str(Role.OTHER)] = listed
    guess = (
        f"Files in {listing(names, 12)} that show the same sky are one image, in the pixels of {main} "
        f"(`bands: {SEPARATE}` keeps them apart)."
    )
    return Files(group[main], beside, guess=guess if len(names) > 1 else "")


def _with_other_grids(files: Files, known: dict[Path, list[Any]]) -> Files:
    bands = [file for role, file in files.beside.items() if role.startswith(f"{BAND} ")]
    grids = {file: grid_of((known.get(file) or _first_headers(file) or [{}])[0]) for file in bands}
    return replace(files, elsewhere=tuple(file for file in bands if grids[file] != grids[files.path]))


def _of_stack(path: Path, planes: dict[Role, Path], params: Params) -> list[Files]:
    """Empty if it is one image."""
    beside = dict(_alone(path, planes).beside)
    if its_labels := labels_beside(path):
        beside[LABELS] = its_labels
    try:
        return cutouts_of(path, beside, params)
    except InputError:
        return [Files(path, beside | {REFUSED: path})]


def cutouts_of(path: Path, beside: dict[str, Path], params: Params) -> list[Files]:
    cutouts: list[Files] = []
    parts = stacks.parts_of(path, params["hdu"])
    for part in parts:
        count, own_labels = part.images.shape[0], labels.label_among(part.others, part.images)
        labelled = LABELS in beside or (own_labels is not None and own_labels.shape[0] == count)
        if not count or not stacks.is_stack(part, labelled, params):
            continue
        stacks.check_size(part, stacked=True)
        with explained(path):
            # A header may promise more cutouts than there are.
            part.images.read(slice(count - 1, count))
            columns = labels.columns_of(part.others, part.images)
        if LABELS in beside and "label" not in columns:
            columns |= labels.columns_in(beside[LABELS], count)
        if part.images.name.upper() == "VIGNET":
            columns.setdefault("frame", [f"{path.name} {part.images.table}" if len(parts) > 1 else path.name] * count)
        guess = _about_stack(path, part, beside.get(LABELS), own_labels.name if own_labels else "")
        for index in range(count):
            cells = {name: column[index] for name, column in columns.items()}
            cutouts.append(Files(path, beside, len(cutouts), cells, guess))
    return cutouts


def _about_stack(path: Path, part: stacks.Part, label_file: Path | None, label_array: str) -> str:
    count, *sides = part.images.shape
    text = f"{path.name} is a stack of {count:,} cutouts of {' × '.join(map(str, sides))} values (`stack`)"
    if part.passed_over:
        text += f", in '{part.images.name}' and not {listing(part.passed_over)} (`hdu`)"
    if label_array:
        text += f", with their classes in '{label_array}'"
    elif label_file:
        text += f", with their classes in {label_file.name}"
    return f"{text}."
