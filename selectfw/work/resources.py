"""What this process may use of the machine."""

from contextlib import suppress
from pathlib import Path

from selectfw.work import cgroups


def cores() -> int:
    """Those that affinity and a container's quota allow."""
    from loky import cpu_count

    return int(cpu_count())


def memory(root: Path = Path("/")) -> tuple[int, int]:
    """The bytes that all processes of a run may use together, and that each may add to this one's size.

    `root` is the folder that holds /proc and /sys.
    """
    import psutil

    together = each = int(psutil.virtual_memory().total)
    together = min([together, *cgroups.memory_limits(root)])
    with suppress(ImportError):
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            each = limit - psutil.Process().memory_info().vms
    return together, min(each, together)
