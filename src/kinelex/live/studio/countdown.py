"""The timing of a take: its countdown, its length, and stopping it early."""

import asyncio
import time
from contextlib import suppress

from kinelex.live.messages import Message
from kinelex.live.studio.take import Journal

_SYNC_SECONDS = 0.5  # the most of a take that a power cut can cost


class Shoot:
    """`label` is None for background. `journal` is set while frames are being recorded."""

    def __init__(self, label: str | None, countdown: float, seconds: float) -> None:
        self.label, self.seconds = label, seconds
        self.journal: Journal | None = None
        self._start = time.monotonic() + countdown
        self._stopped = asyncio.Event()

    def stop(self) -> None:
        self._stopped.set()

    def progress(self) -> Message:
        """`elapsed` is negative until the recording has really begun."""
        elapsed = min(time.monotonic() - self._start, self.seconds if self.journal else -0.01)
        return {"label": self.label, "elapsed": elapsed, "seconds": self.seconds}

    async def count_down(self) -> bool:
        """Wait for the start, and say whether the take is still on."""
        return await self._reach(self._start)

    async def record(self, journal: Journal) -> None:
        self.journal, self._start = journal, time.monotonic()
        end = self._start + self.seconds
        try:
            while await self._reach(min(end, time.monotonic() + _SYNC_SECONDS)) and time.monotonic() < end:
                await asyncio.to_thread(journal.sync)
        finally:
            self.journal = None
            journal.close()

    async def _reach(self, moment: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), moment - time.monotonic())
        return not self._stopped.is_set()
