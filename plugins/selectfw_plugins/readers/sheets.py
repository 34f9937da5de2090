"""Chooses among the tables of one file, and names those that stay unread."""

from collections.abc import Collection, Sequence

from selectfw.plugin import InputError, Source, listing, nearest


def choose(source: Source, names: Sequence[str], sizes: Sequence[int], first: int = 1) -> int:
    """The index of the table that the spec names or numbers from `first`, or else of the first large one.

    `sizes` counts the numbers in each table. Sheets of notes and tables of settings hold few.
    """
    if source.sheet is not None:
        folded = [name.strip().casefold() for name in names]
        if source.sheet.strip().casefold() in folded:
            return folded.index(source.sheet.strip().casefold())
        if source.sheet.isdecimal() and 0 <= int(source.sheet) - first < len(names):
            return int(source.sheet) - first
        raise InputError(f"data.sheet is '{source.sheet}', which it lacks. {nearest(source.sheet, names)}")
    if not names:
        raise InputError("it holds no table.")
    chosen = next(index for index, size in enumerate(sizes) if size >= max(sizes) / 5)
    if len(names) > 1:
        source.guesses.append(f"The table is '{names[chosen]}' (data.sheet).")
    return chosen


def among_several(names: Sequence[str], chosen: int, with_data: Collection[int]) -> list[str]:
    """The chosen table's name and then the others', if one of another name holds data."""
    distinct = list(dict.fromkeys(names[index] for index in (chosen, *with_data)))
    return distinct if len(distinct) > 1 else []


def note_unread(
    source: Source, names: Sequence[str], read: Sequence[int], with_data: Collection[int], first: int = 1
) -> None:
    """Name every table that holds data and is not read. `read` and `with_data` are indices."""

    def title(index: int) -> str:
        repeated = names.count(names[index]) > 1
        return f"'{names[index]}' (number {index + first})" if repeated else f"'{names[index]}'"

    if unread := [title(index) for index in sorted(with_data) if index not in read]:
        chosen = title(read[0]) if len(read) == 1 else f"'{names[read[0]]}'"
        source.notes.append(f"Only {chosen} was read, not {listing(unread)} (data.sheet).")
