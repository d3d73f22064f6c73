"""A simulated performer for those who have no tracker."""

import asyncio
from collections.abc import Iterator

from kinelex.core.errors import KinelexError
from kinelex.datasets.simulated import ACTIONS, Performer
from kinelex.live.hub import Hub
from kinelex.live.messages import Frame
from kinelex.live.transports.replay import frames_of, introduce, play

_PAUSE = 0.5  # seconds of idling before each action


class StandIn:
    """A client of the hub, which idles until it is asked to act.

    Parameters
    ----------
    hub : Hub
        Its `session` is opened there at once.
    """

    def __init__(self, hub: Hub) -> None:
        self.session = hub.open(hub.broadcast)
        self._performer = Performer()
        self._clock = 0.0
        self._action: str | None = None
        self._until: float | None = None
        self._task = asyncio.create_task(play(self.session, self._frames()))
        self._hub = hub
        introduce(self.session, self._performer.perform([_PAUSE])[0])

    def perform(self, action: str, seconds: float | None = None) -> None:
        """Do `action` once, or as often as fits in `seconds`."""
        if action not in ACTIONS:
            raise KinelexError(f"The simulated performer knows only: {', '.join(ACTIONS)}.")
        self._action = action
        self._until = None if seconds is None else self._clock + seconds

    def rest(self) -> None:
        """Idle, once the action under way is over."""
        self._action = None

    def leave(self) -> None:
        """Stop sending."""
        self._task.cancel()
        self._hub.close(self.session)

    def _frames(self) -> Iterator[Frame]:
        start = 0.0
        while True:
            part, _ = self._performer.perform([_PAUSE, self._action] if self._action else [_PAUSE])
            if self._until is None:
                self.rest()
            elif self._action and start + part.span[1] > self._until:
                self.rest()
                continue
            for frame in frames_of(part, start):
                self._clock = frame.time
                yield frame
            start += part.span[1]
