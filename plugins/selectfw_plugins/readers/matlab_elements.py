"""Checks the elements of a MATLAB 5 file against their tags. A compiled reader trusts those, and may crash."""

import math
import struct
import zlib
from typing import IO

from selectfw.plugin import InputError, Source

_MATRIX, _COMPRESSED = 14, 15
_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, _MATRIX, 16, 17, 18}
_CELL, _STRUCTURE, _OBJECT, _TEXT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
"""Classes of matrix. Those from 6 to 15 hold numbers."""
_COMPLEX = 0x800
_NO_OBJECTS = (0, int.from_bytes(b" " * 8))
"""What stands in the header in place of their offset."""


def _damaged() -> InputError:
    return InputError("it is damaged or cut short: a variable does not hold what its header promises. Save it again.")


def check_variables(file: IO[bytes], order: str, source: Source) -> None:
    """`order` is the file's byte order."""
    file.seek(116)
    [objects_at] = struct.unpack(f"{order}Q", file.read(8))
    file.seek(128)
    end, unpacked, found_objects = source.path.stat().st_size, 0, False
    while (start := file.tell()) < end:
        kind, size = struct.unpack(f"{order}2I", file.read(8).ljust(8))
        if start + 8 + size > end:
            raise _damaged()
        content = file.read(size)
        if kind == _COMPRESSED:
            kind, size = struct.unpack(f"{order}2I", zlib.decompressobj().decompress(content, 8))
            unpacked += size
            source.afford(unpacked)
            content = zlib.decompressobj().decompress(content, size + 16)[8:]
        if kind != _MATRIX or len(content) < size:
            raise _damaged()
        matrix = memoryview(content)[:size]
        _check_matrix(matrix, order)
        if start == objects_at:
            _check_objects(matrix, order)
            found_objects = True
    if objects_at not in _NO_OBJECTS and not found_objects:
        raise _damaged()


def _check_objects(matrix: memoryview, order: str) -> None:
    """The contents of tables and strings are a matrix of bytes, which are a small file of their own."""
    _, file = _elements(matrix, order)[-1]
    elements = _elements(file[8:], order)
    if not elements or any(kind != _MATRIX for kind, _ in elements):
        raise _damaged()
    for _, content in elements:
        _check_matrix(content, order)


def _elements(content: memoryview, order: str) -> list[tuple[int, memoryview]]:
    """The type and content of each."""
    elements, place = [], 0
    while place + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}2I", content, place)
        if kind >> 16:
            # Up to four bytes lie in the tag itself.
            kind, size, start, following = kind & 0xFFFF, kind >> 16, place + 4, place + 8
        else:
            start, following = place + 8, place + 8 + size + -size % 8
        if kind not in _TYPES or start + size > min(len(content), following):
            raise _damaged()
        elements.append((kind, content[start : start + size]))
        place = following
    return elements


def _check_matrix(content: memoryview, order: str) -> None:
    if not content:
        return
    elements = _elements(content, order)
    if len(elements) < 3 or len(elements[0][1]) != 8:
        raise _damaged()
    flags, _ = struct.unpack(f"{order}2I", elements[0][1])
    kind = flags & 0xFF
    inner = [its for element, its in elements if element == _MATRIX]
    if kind not in (_FUNCTION, _OPAQUE):
        sides = elements[1][1]
        shape = struct.unpack(f"{order}{len(sides) // 4}i", sides)
        if min(shape, default=-1) < 0 or not _holds(flags, math.prod(shape), elements[3:], len(inner)):
            raise _damaged()
    for matrix in inner:
        _check_matrix(matrix, order)


def _holds(flags: int, count: int, parts: list[tuple[int, memoryview]], matrices: int) -> bool:
    """Whether the `parts` after the name can be those of a matrix with these flags and so many values."""
    kind, is_complex = flags & 0xFF, bool(flags & _COMPLEX)
    if kind == _CELL:
        return matrices == len(parts) == count
    if kind in (_STRUCTURE, _OBJECT):
        return matrices >= count or (not matrices and count <= 1)
    if kind == _SPARSE:
        return not matrices and len(parts) == 3 + is_complex
    has_values = len(parts) == 1 + is_complex and (len(parts[0][1]) >= count or (kind == _TEXT and count == 1))
    return _TEXT <= kind < _FUNCTION and not matrices and has_values
