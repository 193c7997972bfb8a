"""Runs the manual's examples, and writes what they print and draw into it: `manual_examples.py [PAGE ...]`.

A `text` block holds what the example above it prints. If its last line is "…", it holds only so many first lines.
A picture in docs/pictures is the file of that name which an example on its page saves.
"""

import contextlib
import io
import re
import shlex
import shutil
import sys
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from satisfice._cli import main as satisfice

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def has_examples(page: Path) -> bool:
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return any(re.search("^(import )?satisfice ", code, re.MULTILINE) for _, code in blocks)


def pictures(page: Path) -> list[str]:
    return re.findall(r"pictures/([\w-]+\.png)\)", page.read_text(encoding="utf-8"))


@contextlib.contextmanager
def new_main() -> Iterator[types.ModuleType]:
    """Examples run as a script does, which matters to pickling."""
    before, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        yield sys.modules["__main__"]
    finally:
        sys.modules["__main__"] = before


def run_commands(code: str) -> None:
    for line in re.findall(r"^satisfice (.*)", code.replace("\\\n", " "), re.MULTILINE):
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            status = satisfice(shlex.split(line, comments=True))
        if status or errors.getvalue():
            raise RuntimeError(f"satisfice {line}: {errors.getvalue()}")


def run_example(language: str, code: str, page: str, module: types.ModuleType) -> None:
    """One whose first line is a file's name is only saved as that file."""
    if language == "toml" or re.match(r"# \w+\.py\n", code):
        Path(code.split()[1]).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(compile(code, page, "exec"), vars(module))
    else:
        run_commands(code)


def with_outputs(text: str, name: str, folder: Path) -> str:
    """The page as it should be, after running its examples in `folder`."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    printed = io.StringIO()

    def play(block: re.Match[str]) -> str:
        nonlocal printed
        language, code = block.groups()
        if language == "text":
            lines = printed.getvalue().rstrip("\n").split("\n")
            lines = [*lines[: code.count("\n") - 1], "…"] if code.endswith("\n…\n") else lines
            return "\n".join(["```text", *lines, "```"])
        with contextlib.redirect_stdout(printed := io.StringIO()):
            run_example(language, code, name, module)
        return block[0]

    with contextlib.chdir(folder), new_main() as module:
        return BLOCK.sub(play, text)


def update(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page.write_text(
            with_outputs(page.read_text(encoding="utf-8"), page.name, Path(folder)), encoding="utf-8"
        )
        for name in pictures(page):
            shutil.copy(min(Path(folder).rglob(name)), ROOT / "docs/pictures")


if __name__ == "__main__":
    matplotlib.rcParams.update({"backend": "agg", "savefig.dpi": 130, "figure.max_open_warning": 0})
    for page in map(Path, sys.argv[1:]) if sys.argv[1:] else filter(has_examples, PAGES):
        update(page)
