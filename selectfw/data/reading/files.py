"""Opens a file with the reader that claims it, and words what goes wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from selectfw.culprits import described
from selectfw.data import limits
from selectfw.data.reading.unpack import head_of, unpacked
from selectfw.errors import InputError, listing, nearest
from selectfw.plugin import Claim, Reader, Source
from selectfw.registry import Registry
from selectfw.spec.data import Reading
from selectfw.text import tidy


@contextmanager
def blaming(title: str, damage: type[Exception] | None) -> Iterator[None]:
    """Puts the `title` before each fault, and takes an exception of the type `damage` for a damaged file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
    except MemoryError:
        raise InputError(f"{title}: it does not fit in memory. Use a sample of its rows.") from None
    except BaseException as error:
        # Libraries raise all kinds of errors on a damaged file, and those written in Rust panic.
        if damage is None or not (isinstance(error, damage) or type(error).__name__ == "PanicException"):
            raise
        cause = tidy(described(error, most=200))
        raise InputError(f"{title}: it cannot be read ({cause}). Save it again, or set data.format.") from error


def check_file(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder without spectra. Name a table in it or, for images, an extractor.")
        if not path.exists():
            beside = [other.name for other in islice(path.parent.iterdir(), 2000)] if path.parent.is_dir() else []
            raise InputError(f"There is no file {path}. {nearest(path.name, beside) if beside else ''}".strip())
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table in a file first.")
        if not path.stat().st_size:
            raise InputError(f"{path.name} is empty. Save or export it again.")
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}).") from None


@contextmanager
def opened(
    path: Path, registry: Registry, reading: Reading, guesses: list[str], notes: list[str]
) -> Iterator[tuple[Reader, Source]]:
    """The file's reader, and the unpacked file for it to read."""
    most = limits.max_unpacked(path.stat().st_size)
    with unpacked(path, lambda archive: Claim.SURE in claims(archive, registry).values()) as plain:
        reader = _reader(plain, registry, reading, guesses)
        given = (reading.sheet, reading.encoding, reading.separator, reading.skip_rows or 0)
        yield reader, Source(plain, *given, guesses=guesses, notes=notes, most_bytes=most)


def claims(path: Path, registry: Registry) -> dict[str, Claim]:
    """By the readers' names."""
    head = head_of(path)
    return {reader.name: reader.claim(path, head) for reader in registry.readers.plugins()}


def _reader(path: Path, registry: Registry, reading: Reading, guesses: list[str]) -> Reader:
    if reading.format:
        return registry.readers[reading.format]
    claimed = claims(path, registry)
    if not any(claim > Claim.NO for claim in claimed.values()):
        raise InputError(
            f"it is no table in a known format ({listing(claimed, 20)}). Save it as CSV or, for an image, "
            "name an extractor."
        )
    name = max(claimed, key=lambda name: claimed[name])
    guesses.append(f"The format is: {name} (data.format).")
    return registry.readers[name]
