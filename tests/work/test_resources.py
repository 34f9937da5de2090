import psutil
import pytest

from selectfw.work.resources import memory

MB = 2**20
NO_LIMIT = 9223372036854771712
V1 = "36 25 0:31 {top} /sys/fs/cgroup/memory rw,nosuid shared:15 - cgroup cgroup rw,memory"
V2 = "30 24 0:26 {top} /sys/fs/cgroup rw,nosuid - cgroup2 cgroup2 rw,nsdelegate"
OTHERS = [
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw",
    "35 25 0:30 / /sys/fs/cgroup/cpu,cpuacct rw shared:14 - cgroup cgroup rw,cpu,cpuacct",
]


def allowed(root, groups, mounts, limits):
    """The memory of a run on a made-up machine. The paths of `limits` start at /sys/fs/cgroup."""
    files = {"proc/self/cgroup": "\n".join(groups), "proc/self/mountinfo": "\n".join([*OTHERS, *mounts])}
    for name, content in (files | {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    together, each = memory(root)
    assert each <= together
    return together


def test_a_slurm_job_has_its_limit_above_its_own_group(tmp_path):
    job = "system.slice/slurmstepd.scope/job_7"
    limits = {
        f"{job}/step_0/user/task_0/memory.max": "max",
        f"{job}/step_0/user/memory.max": 600 * MB,
        f"{job}/memory.max": 500 * MB,
        "system.slice/slurmstepd.scope/job_8/memory.max": 100 * MB,
    }
    assert allowed(tmp_path, [f"0::/{job}/step_0/user/task_0"], [V2.format(top="/")], limits) == 500 * MB


def test_a_slurm_job_under_version_1(tmp_path):
    groups = ["5:cpu,cpuacct:/", "4:memory:/slurm/uid_1/job_7/step_batch", "1:name=systemd:/system.slice", "0::/"]
    unified = "27 25 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw"
    limits = {
        "memory/memory.limit_in_bytes": NO_LIMIT,
        "memory/slurm/uid_1/job_7/memory.limit_in_bytes": 400 * MB,
        "memory/slurm/uid_1/job_7/step_batch/memory.limit_in_bytes": NO_LIMIT,
    }
    assert allowed(tmp_path, groups, [unified, V1.format(top="/")], limits) == 400 * MB


@pytest.mark.parametrize(
    ("group", "mount", "file"),
    [
        ("0::/", V2.format(top="/"), "memory.max"),
        ("4:memory:/docker/ab12", V1.format(top="/docker/ab12"), "memory/memory.limit_in_bytes"),
        ("4:memory:/docker/ab12/inner", V1.format(top="/docker/ab12"), "memory/inner/memory.limit_in_bytes"),
        ("4:memory:/", V1.format(top="/docker/ab12"), "memory/memory.limit_in_bytes"),
    ],
)
def test_a_container_sees_only_its_part_of_the_tree(tmp_path, group, mount, file):
    assert allowed(tmp_path, [group], [mount], {file: 300 * MB}) == 300 * MB


@pytest.mark.parametrize(
    ("groups", "mounts", "limits"),
    [
        (["0::/a"], [V2.format(top="/")], {"a/memory.max": "max"}),
        (["4:memory:/"], [V1.format(top="/")], {"memory/memory.limit_in_bytes": NO_LIMIT}),
    ],
)
def test_without_a_limit_the_whole_machine_counts(tmp_path, groups, mounts, limits):
    assert allowed(tmp_path, groups, mounts, limits) == psutil.virtual_memory().total


def test_a_system_without_cgroups_has_no_limit(tmp_path):
    assert memory(tmp_path)[0] == psutil.virtual_memory().total
