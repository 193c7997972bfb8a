"""Installs a wheel, an sdist or a git+file URL in a clean environment outside the checkout, and uses it.

It runs each command, and the Python examples of the README, the agent and each extra. A wheel gets no Rust on its path.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
COMMANDS = [
    "paper --runs 10 --figure 2a --figure bounds --out paper",
    "run --means 0.2,0.9 --level 0.8 --runs 100 --out run",
    "identify --means 0.2,0.9 --level 0.6 --runs 100",
    "advise examples/synthetic_calls.csv --reward latency_s --minimize --level 2.2 --failed error_code"
    " --failure-as 10 --horizon 200 --out advice",
]
PAGE_OF = {"compiled": "docs/own-policy.md", "dask": "docs/clusters.md", "http": "docs/routing.md"}
# The manual's app needs servers, so these only show that the libraries fit. Redis is away, at a socket that is not there.
CODE_OF = {
    "prometheus": "import prometheus_client as p; p.REGISTRY.register(agent.collector()); p.generate_latest()",
    "redis": "agent.share('unix:///absent/redis.sock'); assert 'cannot be reached' in agent.status().troubles[0]",
}
DESCRIBE = """
import platform, numpy, satisfice
print("satisfice", satisfice.__version__, "passed on", platform.machine(), *platform.libc_ver(), end=", ")
print("Python", platform.python_version(), "and NumPy", numpy.__version__)
"""


class Clean:
    """A new virtual environment in `folder`."""

    def __init__(self, folder: Path, python: str | Path, *venv_options: str) -> None:
        self.folder = folder
        self.programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        inherited = ("VIRTUAL_ENV", "PYTHONPATH", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE")
        self.variables = {key: value for key, value in os.environ.items() if key not in inherited}
        self.variables["MPLBACKEND"] = "agg"
        shutil.copytree(ROOT / "examples", folder / "examples")
        self.run(python, "-m", "venv", "env", *venv_options)

    def run(self, *command: str | Path, check: bool = True, **options: Any) -> Any:
        variables = self.variables | {"PYTHONIOENCODING": options.pop("console", "")}
        return subprocess.run(command, cwd=self.folder, env=variables, check=check, **options)

    def python(self, *arguments: str | Path, **options: Any) -> Any:
        return self.run(self.programs / "python", *arguments, **options)

    def command(self, line: str, **options: Any) -> Any:
        return self.run(self.programs / "satisfice", *line.split(), **options)

    def pip(self, *requirements: str) -> None:
        self.python("-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary", *requirements)

    def install(self, source: str, extras: Sequence[str], oldest: bool = False) -> None:
        if source.endswith(".whl"):
            folders = [folder for folder in os.get_exec_path() if not shutil.which("cargo", path=folder)]
            self.variables["PATH"] = os.pathsep.join(folders)
        url = source if "://" in source else Path(source).resolve().as_uri()
        needs = PROJECT["dependencies"] + [
            x for name in extras for x in PROJECT["optional-dependencies"][name]
        ]
        pins = [re.sub(r">=([\d.]+).*", r"==\1.*", requirement) for requirement in needs]
        if url.startswith("git+file:"):
            self.pip(
                "--upgrade", "pip"
            )  # The one that comes with Python 3.11 takes no extras with such a URL.
        self.pip(f"satisfice[{','.join(extras)}] @ {url}" if extras else url, *pins * oldest)

    def use(self, extras: Sequence[str]) -> None:
        for console in ("", "cp1252", "ascii"):
            self.python("-c", examples("README.md"), console=console)
        for page in ("docs/agent.md", *(PAGE_OF[extra] for extra in extras if extra in PAGE_OF)):
            self.script(examples(page))
        for extra in CODE_OF.keys() & extras:
            self.script(f"import satisfice as sf; agent = sf.Agent('ucb1', ['a'], 1); {CODE_OF[extra]}")
        for line in COMMANDS:
            self.command(line)
        if self.command("run --nope", check=False, capture_output=True).returncode != 2:
            sys.exit("a bad option did not give status 2")
        self.python("-c", DESCRIBE)

    def script(self, code: str) -> None:
        (self.folder / "script.py").write_text(code, encoding="utf-8")
        self.python("script.py")


def examples(page: str) -> str:
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--oldest", action="store_true", help="the oldest dependencies that we claim")
    parser.add_argument("--extras", nargs="+", default=[], choices=PROJECT["optional-dependencies"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clean = Clean(Path(folder), arguments.python)
        clean.install(arguments.source, arguments.extras, arguments.oldest)
        clean.use(arguments.extras)


if __name__ == "__main__":
    main()
