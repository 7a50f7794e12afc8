"""What is only done for a person at a terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


def wants_colour(stream: TextIO) -> bool:
    return _is_terminal(stream) and not os.environ.get("NO_COLOR")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Progress:
    """A bar on stderr, drawn once the work has lasted a second and erased when it ends.

    Entering gives the function to call with the work done and its total, or None without a terminal.
    """

    def __init__(self, label: str = "auditing") -> None:
        self._label = label
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Callable[[int, int], None] | None:
        return self._advance if _is_terminal(sys.stderr) else None

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _advance(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn
            from rich.progress import Progress as Bar

            # No refresh thread: the engine may fork its workers while the bar is shown.
            columns = (self._label, BarColumn(), MofNCompleteColumn())
            console = Console(stderr=True)
            self._bar = Bar(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
            self._bar.add_task(self._label, total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)
        self._due = time.monotonic() + _REDRAW_SECONDS
