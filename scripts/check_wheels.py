"""Uses each wheel of `make wheels` on glibc 2.17, and requires the same bits of both. `make check-wheels` runs it."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from check_install import ROOT, Clean

TOOLS = ROOT / ".release"
PINNED = ["tests/engine/test_streams.py::test_golden_vectors", "tests/released"]


class Emulated(Clean):
    """An environment for Arm. Its Python runs under QEMU, and this machine's pip fills it, which is much quicker."""

    def __init__(self, folder: Path, python: Path) -> None:
        super().__init__(folder, python, "--without-pip")

    def run(self, *command: str | Path, **options: Any) -> Any:
        system = TOOLS / "aarch64/aarch64-conda-linux-gnu/sysroot"
        return super().run(TOOLS / "tools/bin/qemu-execve-aarch64", "-L", system, *command, **options)

    def command(self, line: str, **options: Any) -> Any:
        return self.python("-m", "satisfice", *line.split(), **options)

    def pip(self, *requirements: str) -> None:
        wanted = [
            "--platform=manylinux2014_aarch64",
            "--python-version=3.11",
            "--only-binary=:all:",
            "--no-warn-conflicts",
        ]
        place = "--target=env/lib/python3.11/site-packages"
        super().run(sys.executable, "-m", "pip", "install", "--quiet", *wanted, place, *requirements)


def check(machine: str, folder: Path) -> list[str]:
    """The lines of `digests.py`, once all else has passed."""
    [wheel] = (ROOT / "dist").glob(f"*manylinux2014_{machine}*.whl")
    # numba has no wheel for Arm on so old a glibc.
    kind, extras = (Emulated, ["http"]) if machine == "aarch64" else (Clean, ["http", "compiled"])
    clean = kind(folder, TOOLS / machine / "bin/python")
    clean.python(
        "-c", f"import platform as p; assert (p.machine(), p.libc_ver()[1]) == ({machine!r}, '2.17')"
    )
    clean.install(str(wheel), extras)
    clean.use(extras)
    clean.pip("pytest", "hypothesis")
    # The Matplotlib that is left for so old a system warns of its own dependencies.
    options = ["-q", "-p", "no:cacheprovider", "-o", "filterwarnings="]
    clean.python("-m", "pytest", *options, *(f"{ROOT}/{test}" for test in PINNED))
    return clean.python(ROOT / "scripts/digests.py", stdout=subprocess.PIPE, text=True).stdout.splitlines()


def main() -> None:
    found = []
    for machine in ("x86_64", "aarch64"):
        with tempfile.TemporaryDirectory() as folder:
            found.append(check(machine, Path(folder)))
    if differing := [f"{ours}\n{theirs}" for ours, theirs in zip(*found, strict=True) if ours != theirs]:
        sys.exit("\n".join(["x86-64 and aarch64 differ:", *differing]))
    print(f"All {len(found[0])} results have the same bits on x86-64 and aarch64.")


if __name__ == "__main__":
    main()
