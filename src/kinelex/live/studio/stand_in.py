"""A simulated performer for those who have no tracker."""

import asyncio
import heapq
from collections.abc import Iterator

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.datasets.simulated import ACTIONS, Performer
from kinelex.live.hub import Hub
from kinelex.live.messages import Frame
from kinelex.live.transports.replay import frames_of, introduce, play

_PAUSE = 0.5  # seconds of idling before each action
_SPACING = 1.5  # metres between performers


class StandIn:
    """A client of the hub, which idles until it is asked to act.

    Parameters
    ----------
    hub : Hub
        Its `session` is opened there at once.
    bodies : int
        How many performers there are. They stand side by side, and act at the same time.
    """

    def __init__(self, hub: Hub, bodies: int) -> None:
        self.session = hub.open(hub.broadcast)
        self._performers = [Performer(subject) for subject in range(1, bodies + 1)]
        self._clock = 0.0
        self._action: str | None = None
        self._until: float | None = None
        self._hold = 0.0
        self._task = asyncio.create_task(play(self.session, self._frames()))
        self._hub = hub
        introduce(self.session, self._performance([_PAUSE])[0])

    def perform(self, label: str, hold: float = 0.0) -> None:
        """Do an action once, and stay in the middle of it for `hold` seconds."""
        self._action = action_named(label)
        self._until = None
        self._hold = hold

    def repeat(self, label: str, seconds: float) -> None:
        """Do an action as often as fits in `seconds`."""
        self.perform(label)
        self._until = self._clock + seconds

    def rest(self) -> None:
        """Idle, once the movement under way is over."""
        self._action = None
        self._hold = 0.0

    def leave(self) -> None:
        """Stop sending."""
        self._task.cancel()
        self._hub.close(self.session)

    def _frames(self) -> Iterator[Frame]:
        start = 0.0
        while True:
            is_held = bool(self._action and self._hold)
            parts = self._performance([_PAUSE, self._action] if self._action else [_PAUSE])
            if self._until is None:
                self._action = None
            elif self._action and start + parts[0].span[1] > self._until:
                self.rest()
                continue
            for frame in heapq.merge(*(frames_of(part, start) for part in parts), key=lambda frame: frame.time):
                if is_held and (self._action or not self._hold):  # it may have minutes to go
                    break
                self._clock = frame.time
                yield frame
            start = self._clock + 1 / self._performers[0].fps

    def _performance(self, script: list[str | float]) -> list[Recording]:
        """A recording of each performer. Those who finish early idle until the last has."""
        parts = [performer.perform(script, hold=self._hold)[0] for performer in self._performers]
        if len(parts) == 1:
            return parts
        frames = max(map(len, parts))
        padded = []
        for index, (performer, part) in enumerate(zip(self._performers, parts, strict=True)):
            idling, _ = performer.perform([_PAUSE + (frames - len(part)) / performer.fps])
            positions = np.concatenate([part.positions, idling.positions]) + np.array([index * _SPACING, 0, 0])
            padded.append(part.replace(positions=positions, fps=performer.fps, person=performer.subject))
        return padded


def action_named(label: str) -> str:
    """The action of the repertoire that a label stands for, whatever its letter case."""
    action = label.casefold().replace("_", " ").replace("-", " ")
    if action not in ACTIONS:
        raise KinelexError(f"The simulated performer cannot do {label!r}. It knows: {', '.join(ACTIONS)}.")
    return action
