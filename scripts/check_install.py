"""Installs a wheel, an sdist or a git+file URL in a clean environment outside the checkout, and uses it.

It runs the README's Python example and a short `satisfice paper`. A wheel gets no Rust on its path.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def oldest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [requirement.replace(">=", "==") + ".*" for requirement in project["dependencies"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--oldest", action="store_true", help="the oldest dependencies that we claim")
    arguments = parser.parse_args()
    source = arguments.source if "://" in arguments.source else str(Path(arguments.source).resolve())
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in ("VIRTUAL_ENV", "PYTHONPATH", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE")
    }
    if source.endswith(".whl"):
        folders = [folder for folder in os.get_exec_path() if not shutil.which("cargo", path=folder)]
        environment["PATH"] = os.pathsep.join(folders)
    example = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[
        0
    ]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path, encoding: str = "") -> None:
            subprocess.run(
                command,
                cwd=folder,
                env=environment | {"MPLBACKEND": "agg", "PYTHONIOENCODING": encoding},
                check=True,
            )

        programs = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")
        run(arguments.python, "-m", "venv", "env")
        wanted = [source, *oldest_versions() * arguments.oldest]
        run(programs / "python", "-m", "pip", "install", "-q", "--no-compile", *wanted)
        for encoding in ("", "cp1252", "ascii"):
            run(programs / "python", "-c", example, encoding=encoding)
        run(
            programs / "satisfice",
            "paper",
            "--out",
            "out",
            "--runs",
            "10",
            "--figure",
            "2a",
            "--figure",
            "bounds",
        )
        if subprocess.run([programs / "satisfice", "run", "--nope"], capture_output=True).returncode != 2:
            sys.exit("a bad option did not give status 2")
        log = ROOT / "examples/synthetic_calls.csv"
        target = "--reward latency_s --minimize --level 2.2 --failed error_code --failure-as 10 --horizon 200"
        run(programs / "satisfice", "advise", log, *target.split(), "--out", "out")
        run(
            programs / "python",
            "-c",
            "import sys, numpy; print('Passed on', sys.version, 'NumPy', numpy.__version__)",
        )


if __name__ == "__main__":
    main()
