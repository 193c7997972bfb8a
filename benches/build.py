"""How long the core takes to build, in a copy of the checkout. It is not among the default sections."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import satisfice as sf

from .timing import times

ROOT = Path(__file__).resolve().parent.parent
# The file of a policy that stands alone, and the one that most others use. Each edit changes the rule.
EDITS = {
    "rs.rs": ("arms.n * (arms.mean", "arms.n * 0.5 * (arms.mean"),
    "ucb1.rs": ("arms.ucb(c)", "arms.ucb(0.5 * c)"),
}


def seconds_to_build(folder: Path, incremental: bool) -> float:
    environment = os.environ | {"CARGO_INCREMENTAL": str(int(incremental)), "CARGO_TARGET_DIR": "target"}
    start = time.perf_counter()
    subprocess.run(
        ["cargo", "build", "--release", "--locked", "--quiet"], cwd=folder, env=environment, check=True
    )
    return time.perf_counter() - start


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
    first = next(iter(seconds.values()))
    rows = [[what, round(taken), times(taken / first)] for what, taken in seconds.items()]
    yield sf.Table(["build", "seconds", "against the first"], rows, "Building")
