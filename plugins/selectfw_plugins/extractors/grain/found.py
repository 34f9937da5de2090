"""What an object of an image was taken for."""

from dataclasses import dataclass

from selectfw_plugins.extractors.grain.blobs import Blob


@dataclass(frozen=True, eq=False)
class Found:
    blob: Blob
    flags: tuple[str, ...] = ()
    rejected: str = ""
    kernels: int = 0
    """About how many kernels an unresolved clump holds, or 0 if that is not known."""


def flags_that_hold(**holds: bool) -> tuple[str, ...]:
    return tuple(flag for flag, true in holds.items() if true)
