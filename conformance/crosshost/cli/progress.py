"""The progress of long work, on standard error: one live line on a terminal, and a rare plain line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, RLock, Thread
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from crosshost.words import inert, visible

if TYPE_CHECKING:
    from rich.live import Live

# A quicker run shows nothing, and nor does one that keeps printing.
_QUIET_SECONDS = 0.7
# Often enough to tell a slow job from a dead one, and seldom enough to leave the log readable.
_SECONDS_BETWEEN_LOG_LINES = 30
_SECONDS_BETWEEN_REDRAWS = 0.2
_BAR_WIDTH = 20


class _Work(NamedTuple):
    label: str
    done: int = 0
    total: int | None = None

    @property
    def figures(self) -> str:
        return f"{self.done:,}/{self.total:,}" if self.total else f"({self.done:,} so far)" if self.done else ""


class ProgressDisplay:
    """It draws from a thread of its own, so that it goes on while the work waits for a slow host."""

    _open: ClassVar[list["ProgressDisplay"]] = []

    def __init__(self) -> None:
        self._started = self._last_output = time.monotonic()
        self._work: _Work | None = _Work("still working")
        self._is_live = sys.stderr.isatty()
        self._live: Live | None = None
        self._drawing, self._closed = RLock(), Event()

    def __enter__(self) -> "ProgressDisplay":
        self._open.append(self)
        Thread(target=self._keep_drawing, name="crosshost-progress", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._open.remove(self)
        self._closed.set()
        self._erase()

    def update(self, label: str, done: int, total: int | None) -> None:
        self._work = _Work(label, done, total)

    @classmethod
    @contextmanager
    def out_of_the_way(cls) -> Iterator[None]:
        """Around other output. The display stays away until the work goes on, since a question may follow."""
        for display in cls._open:
            display._erase()
        yield
        for display in cls._open:
            display._last_output = time.monotonic()

    def _erase(self) -> None:
        with self._drawing, suppress(OSError):
            live, self._live, self._work = self._live, None, None
            if live:
                live.stop()

    def _keep_drawing(self) -> None:
        # A terminal that has hung up must not cost the run.
        with suppress(OSError):
            while not self._closed.wait(_SECONDS_BETWEEN_REDRAWS):
                with self._drawing:
                    if not self._closed.is_set():
                        self.draw(time.monotonic())

    def draw(self, now: float) -> None:
        work, pause = self._work, _QUIET_SECONDS if self._is_live else _SECONDS_BETWEEN_LOG_LINES
        if not work or now - self._last_output < pause:
            return
        elapsed, label = str(timedelta(seconds=int(now - self._started))), " ".join(visible(work.label).split())
        if self._is_live:
            self._draw_live(label, work, elapsed)
        else:
            self._last_output = now
            print(inert(f"{elapsed} {label} {work.figures}".rstrip()), file=sys.stderr, flush=True)

    def _draw_live(self, label: str, work: _Work, elapsed: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        if not self._live:
            console = Console(stderr=True)
            self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty())
            self._live.start()
        line = Table.grid(padding=(0, 1))
        bar = [ProgressBar(work.total, work.done, _BAR_WIDTH)] if work.total else []
        line.add_row(Text(elapsed, "dim"), Text(label, no_wrap=True, overflow="ellipsis"), *bar, Text(work.figures))
        line.columns[0].no_wrap = line.columns[-1].no_wrap = True
        self._live.update(line, refresh=True)
