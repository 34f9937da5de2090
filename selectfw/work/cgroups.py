"""The memory limits that Linux's control groups put on this process, as in a container or a SLURM job.

The files are described in cgroups(7) and proc_pid_mountinfo(5).
"""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}
"""By the type of file system, which tells the version."""


def _lines(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).splitlines()
    except OSError:
        return []


def _own_groups(root: Path) -> dict[str, PurePosixPath]:
    """The group that this process is in, by the type of file system."""
    groups = {}
    for line in _lines(root / "proc/self/cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers:
            groups["cgroup2"] = PurePosixPath(group)
        elif "memory" in controllers.split(","):
            groups["cgroup"] = PurePosixPath(group)
    return groups


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of the process's own group and of every group above it, since each one's limit holds."""
    groups = _own_groups(root)
    for line in _lines(root / "proc/self/mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind = file_system.partition(" ")[0]
        if kind not in groups:
            continue
        # A container sees only its own part of the tree: `top` is the group at the mount point.
        top, mount_point = mount.split(" ")[3:5]
        group = groups[kind]
        below = group.relative_to(top) if group.is_relative_to(top) else PurePosixPath()
        for each in (below, *below.parents):
            yield root / mount_point.lstrip("/") / each / _LIMIT_FILES[kind]


def memory_limits(root: Path) -> list[int]:
    """In bytes. `root` is the folder that holds /proc and /sys."""
    values = [line for file in _limit_files(root) for line in _lines(file)]
    # For no limit, version 2 says "max", and version 1 gives a number that exceeds any memory.
    return [int(value) for value in values if value.isdecimal()]
