"""The limits on memory that Linux puts on this process's cgroup, as Slurm, systemd and containers do."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# For each version's file system: the controller that its line in /proc/self/cgroup names, and the file of the limit.
_VERSIONS = {"cgroup": ("memory", "memory.limit_in_bytes"), "cgroup2": ("", "memory.max")}


def _lines(path: Path) -> list[str]:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8", "surrogateescape").splitlines()
    return []


def memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """In bytes, for the group and each ancestor that has one and can be seen."""
    entries = (line.split(":", 2) for line in _lines(root / "proc/self/cgroup") if line.count(":") > 1)
    groups = {name: PurePosixPath(path) for _, names, path in entries for name in names.split(",")}
    for mount in _lines(root / "proc/self/mountinfo"):
        fields, _, system = mount.partition(" - ")
        controller, file = _VERSIONS.get(system.partition(" ")[0], (None, ""))
        if controller not in groups:
            continue
        # A container may be shown only a branch of the tree.
        branch, place = fields.split(" ")[3:5]
        for group in (groups[controller], *groups[controller].parents):
            if group.is_relative_to(branch) and ".." not in group.parts:
                found = _lines(root / place.lstrip("/") / group.relative_to(branch) / file)
                yield from (int(limit) for limit in found if limit.isdecimal())
