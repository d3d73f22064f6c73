"""Sending without waiting for the reader, in bounded memory."""

from collections import deque
from collections.abc import Callable

from kinelex.live import messages
from kinelex.live.messages import Message

MAX_WAITING = 1_000
_BEHIND = 100  # messages waiting, from which on scores are skipped: they would crowd out events


class Outbox:
    """The messages that wait for one client. A reader that falls behind loses the oldest, and is told how many.

    Parameters
    ----------
    notify : callable
        Called whenever a message has been queued.
    """

    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify
        self._waiting: deque[Message] = deque(maxlen=MAX_WAITING)
        self._lost = 0

    def put(self, message: Message) -> None:
        """Queue a message, without waiting."""
        if len(self._waiting) >= _BEHIND and message.get("type") == "scores":
            return
        self._lost += len(self._waiting) == MAX_WAITING
        self._waiting.append(message)
        self._notify()

    def pop(self) -> Message | None:
        """The next message to send, or None."""
        if lost := self._lost:
            self._lost = 0
            return messages.error(f"Dropped {lost} messages that this client did not read in time.")
        return self._waiting.popleft() if self._waiting else None
