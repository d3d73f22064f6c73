"""Telling a flood from honest work."""

import time

BURST = 10_000  # messages at once: over five minutes of a recording
RATE = 1_000  # messages a second after that
RATE_PER_PERSON = 250  # and this many more for each person that the client tracks: motion capture runs at up to 240
ERROR_COST = 20
_BYTES_PER_MESSAGE = 4096
_LONGEST_WAIT = 1.0

FLOODING = "Too many messages, or too many bad ones. Send each body's frames as they happen."


class TokenBucket:
    """One client's allowance of messages.

    Parameters
    ----------
    burst : float
        How many it may send at once.
    rate : float
        How many it may send each second after that, besides RATE_PER_PERSON for each person.
    """

    def __init__(self, burst: float = BURST, rate: float = RATE) -> None:
        self._burst = burst
        self._rate = rate
        self._left = burst
        self._counted_at = time.monotonic()

    def spend(self, size: int, people: int) -> float:
        """Count a message of `size` bytes, and give the seconds by which the client is ahead of its allowance."""
        now = time.monotonic()
        rate = self._rate + RATE_PER_PERSON * people
        self._left += (now - self._counted_at) * rate
        self._counted_at = now
        if self._left > self._burst:
            self._left = self._burst
        self._left -= size / _BYTES_PER_MESSAGE if size > _BYTES_PER_MESSAGE else 1
        if self._left >= 0:
            return 0.0
        self._left = max(self._left, -rate * _LONGEST_WAIT)
        return -self._left / rate

    def fine(self) -> None:
        """A bad message costs more, since it is answered."""
        self._left -= ERROR_COST
