"""A progress bar that appears only once work has taken a while."""

import sys
import time
from typing import TYPE_CHECKING, Self

from .._base.checks import flag
from .._base.text import printable

if TYPE_CHECKING:
    import rich.progress

_PATIENCE = 0.5  # seconds


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules


def _someone_is_watching() -> bool:
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, total: int, show: bool | None, unit: str = "steps") -> None:
        self.total = total
        self.done = 0
        self.label = ""
        self._unit, self._line = unit, ""
        self._show = show if show is None else flag("progress", show)
        self._started = time.monotonic()
        self._due = self._started + _PATIENCE
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
        if self._line:
            print(file=sys.stderr)

    def finish(self, steps: int) -> None:
        self.done += steps
        self.watch(0)

    def watch(self, steps: int) -> None:
        """`steps` of the piece under way are done."""
        now = time.monotonic()
        if now < self._due or not (self._show or (self._show is None and _someone_is_watching())):
            return
        self._due = now + 0.05
        done = self.done + steps
        rate = f"{done / (now - self._started):.2g} {self._unit}/s"
        if _in_notebook():
            # Rich needs ipywidgets there, and a carriage return needs nothing.
            share = done / max(self.total, 1)
            self._line = f"{printable(self.label)} {'█' * round(30 * share):░<30} {share:4.0%} {rate}".ljust(
                len(self._line)
            )
            print(f"\r{self._line}", end="", file=sys.stderr, flush=True)
            return
        bar = self._bar = self._bar or self._open()
        bar.update(
            bar.task_ids[0], completed=done, description=printable(self.label), rate=rate, refresh=True
        )

    def _open(self) -> "rich.progress.Progress":
        from rich import console, progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[rate]}"),
            console=console.Console(stderr=True),
            # No thread of its own, and the user's prints stay on their own stream.
            auto_refresh=False,
            redirect_stdout=False,
            transient=not self._show,
        )
        bar.add_task("", total=self.total, rate="")
        bar.start()
        return bar
