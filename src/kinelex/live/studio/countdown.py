"""The timing of a take: its countdown, its length, and stopping it early."""

import asyncio
import time
from contextlib import suppress

from kinelex.live.messages import Message
from kinelex.live.studio.take import TakeJournal

_SYNC_SECONDS = 0.5  # the most of a take that a power cut can cost


class Countdown:
    """The time until a take starts, and then until it ends.

    Parameters
    ----------
    label : str or None
        The action, or None for background.
    delay, seconds : float
        How long to wait, and how long to record.

    Attributes
    ----------
    journal : TakeJournal or None
        Where frames go, while the take runs.
    """

    def __init__(self, label: str | None, delay: float, seconds: float) -> None:
        self.label = label
        self.seconds = seconds
        self.journal: TakeJournal | None = None
        self._start = time.monotonic() + delay
        self._stopped = asyncio.Event()

    def stop(self) -> None:
        """End the take now, or call it off if it has not begun."""
        self.journal = None
        self._stopped.set()

    def progress(self) -> Message | None:
        """What the page shows, until the take is stopped. `elapsed` is negative until it has really begun."""
        if self._stopped.is_set():
            return None
        elapsed = min(time.monotonic() - self._start, self.seconds if self.journal else -0.01)
        return {"label": self.label, "elapsed": elapsed, "seconds": self.seconds}

    async def wait(self) -> bool:
        """Wait for the start, and say whether the take is still on."""
        return await self._reach(self._start)

    async def record(self, journal: TakeJournal) -> None:
        """Keep the journal open, and on disk, until the end."""
        self.journal = journal
        self._start = time.monotonic()
        end = self._start + self.seconds
        try:
            while await self._reach(min(end, time.monotonic() + _SYNC_SECONDS)) and time.monotonic() < end:
                await asyncio.to_thread(journal.sync)
        finally:
            self.stop()
            journal.close()

    async def _reach(self, moment: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), moment - time.monotonic())
        return not self._stopped.is_set()
