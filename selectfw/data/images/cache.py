"""Keeps what was measured, by the content of the image. A damaged or unwritable cache only costs time."""

import hashlib
import json
import os
import sys
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from selectfw.data.images.measuring import Found, Measured
from selectfw.data.images.pruning import Stamp
from selectfw.data.images.sources import ImageFile
from selectfw.data.images.toolkit import Toolkit
from selectfw.fingerprint import environment_hash, source_hash
from selectfw.installation import cache_folder
from selectfw.plugin import Band, Params

FORMAT = 2


class Cache:
    def __init__(self, toolkit: Toolkit) -> None:
        settings = [(t.extractor.name, t.version, source_hash(t.extractor), _telling(t.params)) for t in toolkit.tools]
        key = json.dumps([FORMAT, environment_hash(), settings, toolkit.sizes], sort_keys=True, default=repr)
        digest = hashlib.sha256(key.encode())
        self.folder = cache_folder() / "features" / digest.hexdigest()[:24]
        sources = {tool.extractor.name: source_hash(tool.extractor) for tool in toolkit.tools}
        self.stamp = Stamp(installation=sys.prefix, environment=environment_hash(), sources=sources)
        # A stack, or a reference, is read once for all the images that it serves.
        self._content = lru_cache(maxsize=16)(_content)

    def entry(self, source: ImageFile) -> Path | None:
        """Where the result for this source belongs, or None if its files cannot be read."""
        if source.fault:
            return None
        digest = hashlib.sha256(repr((source.single, source.item, sorted(source.beside))).encode())
        stars = () if source.stars is None else (source.stars.xy, source.stars.sky)
        for positions in (source.xy, source.sky, *stars):
            digest.update(b"-" if positions is None else positions.tobytes())
        try:
            for path in filter(None, (source.path, source.mask, *(path for _, path in sorted(source.beside.items())))):
                digest.update(self._content(path))
        except (OSError, ValueError):
            return None
        name = digest.hexdigest()[:40]
        return self.folder / name[:2] / name[2:]


def _telling(params: Params) -> Params:
    """Images without bands are measured alike for training and for a prediction."""
    return {name: value for name, value in params.items() if name != "trained_bands" or value}


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def load(entry: Path | None) -> Measured | None:
    if entry is None:
        return None
    try:
        check, _, body = entry.read_bytes().partition(b"\n")
    except OSError:
        return None
    if check != _checksum(body):
        return None
    with suppress(OSError):
        # The time of the last use, by which the cache is trimmed.
        os.utime(entry)
    segments, bands = json.loads(body)
    return Measured([Found(**segment) for segment in segments], bands=tuple(Band(*band) for band in bands))


def store(entry: Path | None, measured: Measured) -> None:
    """Failures are not kept, since their cause may be a full memory or a missing library."""
    if entry is None or measured.fault or any(segment.error for segment in measured.segments):
        return
    bands = [(band.name, band.wavelength and float(band.wavelength)) for band in measured.bands]
    body = json.dumps([[vars(segment) for segment in measured.segments], bands], separators=(",", ":")).encode()
    draft = entry.with_suffix(f".{uuid.uuid4().hex}")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_checksum(body) + b"\n" + body)
        draft.replace(entry)
    except OSError:
        with suppress(OSError):
            draft.unlink()


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
