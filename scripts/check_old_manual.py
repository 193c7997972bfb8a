"""Runs every example in the manual of an earlier release, with the package as it is now.

An example that fails must have its step in docs/upgrading.md.
"""

import argparse
import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
from manual_examples import BLOCK, ROOT, has_examples, new_main, run_example


def failures(page: Path, examples: Path) -> int:
    blocks = [block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if block[0] != "text"]
    failed = 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), new_main() as module:
        shutil.copytree(examples, "examples")
        for number, (language, code) in enumerate(blocks, 1):
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    run_example(language, code, page.name, module)
            except Exception as error:
                failed += 1
                print(f"{page.name}, example {number}: {error!r}")
    print(f"{page.name}: {len(blocks) - failed} of {len(blocks)} examples run", flush=True)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    commit = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as folder:
        archive = (old := Path(folder)) / "release.zip"
        subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, old)
        pages = filter(has_examples, [old / "README.md", *sorted(old.glob("docs/*.md"))])
        return int(sum(failures(page, old / "examples") for page in pages) > 0)


if __name__ == "__main__":
    matplotlib.rcParams.update({"backend": "agg", "figure.max_open_warning": 0})
    sys.exit(main())
