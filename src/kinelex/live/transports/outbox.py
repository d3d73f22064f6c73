"""Sending without waiting for the reader, in bounded memory."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from kinelex.live import messages
from kinelex.live.messages import Message

MAX_WAITING = 1_000
_BEHIND = 100  # messages waiting, from which on scores are skipped: they would crowd out events


class Outbox:
    """The messages that wait for one client. A reader that falls behind loses the oldest, and is told how many."""

    def __init__(self) -> None:
        self._waiting: deque[Message] = deque(maxlen=MAX_WAITING)
        self._lost = 0
        self._open = True
        self._changed = asyncio.Event()

    def put(self, message: Message) -> None:
        """Queue a message, without waiting."""
        if len(self._waiting) >= _BEHIND and message.get("type") == "scores":
            return
        self._lost += len(self._waiting) == MAX_WAITING
        self._waiting.append(message)
        self._changed.set()

    def close(self) -> None:
        """End the iteration once the waiting messages are out."""
        self._open = False
        self._changed.set()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while self._open or self._waiting:
            if lost := self._lost:
                self._lost = 0
                yield messages.error(f"Dropped {lost} messages that this client did not read in time.")
            if self._waiting:
                yield self._waiting.popleft()
            elif self._open:
                self._changed.clear()
                await self._changed.wait()
