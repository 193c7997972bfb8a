"""Writes files whole or not at all, and checks the version of those that are read."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# Each line of an agent's log has its version under this key. The agent takes it from here, since the reader loads PyArrow.
LOG_KEY, LOG_VERSION = "satisfice_log", 1


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on disk."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {os.fspath(path)!r}: it is a folder or a device")
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def make_folder(path: PathLike) -> Path:
    """Called before the work, so that a bad output folder costs no time."""
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"the output folder {os.fspath(path)!r} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write to the output folder {os.fspath(path)!r}")
    return folder


def check_format(header: object, kind: str, version: int) -> None:
    if not isinstance(header, dict) or header.get("format") != kind:
        raise ValueError(f"it is not a {kind}")
    found = header.get("version")
    if type(found) is not int or found < 1:
        raise ValueError("it has no valid format version")
    if found > version:
        raise ValueError(
            f"it has format version {found}, newer than this release's {version}; upgrade satisfice"
        )
