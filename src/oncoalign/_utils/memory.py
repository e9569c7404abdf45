"""How much more memory this process may take."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: By the controller's name in `MEMBERSHIP`, which version 2 leaves empty: the files of the limit and of the use, and
#: the entries of memory.stat that count cached files. The kernel drops those when room is needed.
CONTROLLERS = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
}


def free_memory() -> tuple[int, str]:
    """Return the bytes left under the tightest limit, and the words for that limit."""
    import psutil

    limits = [(psutil.virtual_memory().available, "on this machine")]
    limits += [(left, "under this container's or job's limit") for left in _left_in_control_groups()]
    if os.name == "posix":
        import resource

        used = psutil.Process().memory_info()
        for kind, field, flag in ((resource.RLIMIT_AS, "vms", "-v"), (resource.RLIMIT_DATA, "data", "-d")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits.append((limit - getattr(used, field, 0), f"under ulimit {flag}"))
    left, where = min(limits)
    return max(left, 0), where


def _left_in_control_groups() -> Iterator[int]:
    """Look at the process's group and all above it. A container sees its own as the root; Slurm limits a parent."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in CONTROLLERS:
            continue
        limit, use, cached = CONTROLLERS[controller]
        for group in (own := Path(path.lstrip("/")), *own.parents):
            folder = CONTROL_GROUPS / controller / group
            with suppress(OSError, ValueError):  # the group is hidden from here, or its limit is "max"
                left = int((folder / limit).read_text()) - int((folder / use).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield left + sum(int(stat.get(name, 0)) for name in cached)
