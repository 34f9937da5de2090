"""Records as bytes, without pickle: an .npz of numeric arrays, and one JSON member for all the rest."""

import hashlib
import io
import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, TypeAdapter

# No label or column name starts with a NUL, so no user's text can pass for a reference to an array.
_ARRAY = "\0array"
_SMALL = 1 << 13
"""Bytes. A smaller array is quicker to spell out than to give a member of its own."""

TRANSIENT = {"transient": True}
"""The metadata of a dataclass's field that is neither packed nor hashed."""


def _json(value: Any, refer: Callable[[NDArray[Any]], Any]) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            return {_ARRAY: refer(item)}
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, BaseModel):
            return dict(item)
        if is_dataclass(item):
            return {field.name: getattr(item, field.name) for field in fields(item) if field.metadata != TRANSIENT}
        raise TypeError(f"a {type(item).__name__} cannot be stored")

    return json.dumps(value, default=plain)


def write(value: Any, stream: BinaryIO, inline: int = -1) -> None:
    """`value` is made of dataclasses, arrays and what JSON can hold. Arrays of up to `inline` bytes join the JSON."""
    arrays: dict[str, NDArray[Any]] = {}

    def refer(array: NDArray[Any]) -> Any:
        if array.nbytes <= inline and array.dtype.kind in "biuf":
            return array.dtype.str, array.shape, b64encode(array.tobytes()).decode()
        arrays[name := f"array{len(arrays)}"] = array
        return name

    text = _json(value, refer)
    np.savez(stream, allow_pickle=False, json=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def pack(value: Any) -> bytes:
    buffer = io.BytesIO()
    write(value, buffer, inline=_SMALL)
    return buffer.getvalue()


def unpack(content: bytes) -> Any:
    """What was packed, with dictionaries in place of dataclasses."""

    def restored(item: dict[str, Any]) -> Any:
        if _ARRAY not in item:
            return item
        if isinstance(item[_ARRAY], str):
            return members[item[_ARRAY]]
        kind, shape, text = item[_ARRAY]
        return np.frombuffer(b64decode(text), dtype=kind).reshape(shape).copy()

    with np.load(io.BytesIO(content), allow_pickle=False) as members:
        return json.loads(members["json"].tobytes(), object_hook=restored)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))


def restore(kind: Any, unpacked: Any) -> Any:
    """Check unpacked values, and make dataclasses of them again."""
    return _adapter(kind).validate_python((unpacked,))[0]


def digest(value: Any) -> str:
    """A hash of anything that `pack` takes."""

    def refer(array: NDArray[Any]) -> str:
        return f"{array.dtype.str}{array.shape}{hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()}"

    return hashlib.sha256(_json(value, refer).encode()).hexdigest()
