"""How long the core takes to build, in a copy of the checkout. It is not among the default sections."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import satisfice as sf

from .timing import times

ROOT = Path(__file__).resolve().parent.parent
# The file of a policy that stands alone, and the one that most others use. Each edit changes the rule.
EDITS = {
    "rs.rs": ("arms.n * (arms.mean", "arms.n * 0.5 * (arms.mean"),
    "ucb1.rs": ("arms.ucb(c)", "arms.ucb(0.5 * c)"),
}
SIZED = {"conservative-ucb": "with no barrier", "moss": "with a barrier and leaps"}


def seconds_to_build(folder: Path, incremental: bool) -> float:
    environment = os.environ | {"CARGO_INCREMENTAL": str(int(incremental)), "CARGO_TARGET_DIR": "target"}
    # The wheel is stripped too. A policy that is out of the registry would be warned of.
    environment |= {"CARGO_PROFILE_RELEASE_STRIP": "true", "RUSTFLAGS": "-A dead_code"}
    start = time.perf_counter()
    subprocess.run(
        ["cargo", "build", "--release", "--locked", "--quiet"], cwd=folder, env=environment, check=True
    )
    return time.perf_counter() - start


def size_without(folder: Path, policy: str) -> int:
    """The bytes of code that are left once this policy is taken out of the registry too."""
    registry = folder / "rust/core/src/policies/mod.rs"
    lines = registry.read_text(encoding="utf-8").splitlines(keepends=True)
    registry.write_text("".join(line for line in lines if f'"{policy}" =>' not in line), encoding="utf-8")
    seconds_to_build(folder, True)
    return next((folder / "target/release").glob("*_core.[sd][oly]*")).stat().st_size


def tables() -> Iterator[sf.Table]:
    for file, (old, _) in EDITS.items():
        if old not in (ROOT / "rust/core/src/policies" / file).read_text(encoding="utf-8"):
            raise SystemExit(f"{file} has changed, and needs another edit here")
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(ROOT / "rust", (folder := Path(name)) / "rust")
        for file in ("Cargo.toml", "Cargo.lock"):
            shutil.copy(ROOT / file, folder)
        subprocess.run(["cargo", "fetch", "--locked", "--quiet"], cwd=folder, check=True)
        seconds = {"the first release build, with its dependencies": seconds_to_build(folder, False)}
        seconds["the core and its bindings, filling the cache"] = seconds_to_build(folder, True)
        for file, (old, new) in EDITS.items():
            code = (path := folder / "rust/core/src/policies" / file).read_text(encoding="utf-8")
            path.write_text(code.replace(old, new), encoding="utf-8")
            seconds[f"again, after an edit to {file}"] = seconds_to_build(folder, True)
        sizes = [size_without(folder, policy) for policy in ("", *SIZED)]
    first = next(iter(seconds.values()))
    rows = [[what, round(taken), times(taken / first)] for what, taken in seconds.items()]
    yield sf.Table(["build", "seconds", "against the first"], rows, "Building")
    added = [
        [f"{name}, {SIZED[name]}", f"{(a - b) / sizes[0]:.1%}"]
        for name, (a, b) in zip(SIZED, pairwise(sizes), strict=True)
    ]
    yield sf.Table(["policy", f"share of the core's {sizes[0] / 1e6:.1f} MB"], added, "Machine code")
