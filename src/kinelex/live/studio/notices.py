"""What the page is told outside the answer to a command, such as why work in the background failed."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from kinelex.core.errors import KinelexError
from kinelex.live.messages import Message

_MOST = 5


class Notices:
    """Messages that stay until the user dismisses them.

    Attributes
    ----------
    shown : list of dict
        The `id`, `text` and `topic` of each, oldest first.
    """

    def __init__(self) -> None:
        self.shown: list[Message] = []
        self._ids = count(1)
        self._tasks: set[asyncio.Task[None]] = set()

    def add(self, text: str, topic: str | None = None) -> None:
        """Show a message, in place of any with the same topic or text."""
        topic = topic or text
        others = [notice for notice in self.shown if notice["topic"] != topic]
        self.shown = [*others, {"id": next(self._ids), "text": text, "topic": topic}][-_MOST:]

    def dismiss(self, number: int) -> None:
        """Take away the message with this id."""
        self.shown = [notice for notice in self.shown if notice["id"] != number]

    def withdraw(self, topic: str) -> None:
        """Take away the message on a topic, which no longer holds."""
        self.shown = [notice for notice in self.shown if notice["topic"] != topic]

    @contextmanager
    def telling(self) -> Iterator[None]:
        """Show a KinelexError, and carry on after the block."""
        try:
            yield
        except KinelexError as error:
            self.add(str(error))

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` in the background. If it fails, a message says why."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            self.add(explanation(error))


def explanation(error: BaseException) -> str:
    """What the page says about a failure."""
    return str(error) if isinstance(error, KinelexError) else f"{type(error).__name__}: {error}"
