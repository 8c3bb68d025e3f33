"""The loop on which the reference's coroutines run. What one step leaves on it goes on in later steps and waits."""

from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from crosshost.worker.surroundings.clock import clock

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class _EventLoop:
    def __init__(self) -> None:
        self._loop: AbstractEventLoop | None = None
        self._is_used = False

    def run(self, work: Awaitable[Any]) -> Any:
        import asyncio

        self._loop, self._is_used = self._loop or asyncio.new_event_loop(), True
        return self._loop.run_until_complete(work)

    def wait(self, seconds: float) -> None:
        """Moves the clock, and runs the timers that fall due."""
        before = clock.elapsed
        if self._is_used:
            import asyncio

            self.run(asyncio.sleep(seconds))
        clock.elapsed = before
        clock.advance(seconds)

    def end_case(self) -> None:
        """A task or a timer that is left must not run in the next case."""
        if self._loop and self._is_used:
            import asyncio

            for pending in (*asyncio.all_tasks(self._loop), *getattr(self._loop, "_scheduled", ())):
                pending.cancel()
            with suppress(Exception):
                self._loop.run_until_complete(asyncio.sleep(0))
            self._is_used = False


event_loop = _EventLoop()
