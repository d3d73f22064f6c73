"""Recordings in the place of a tracker."""

import asyncio
import heapq
import time
from collections.abc import Iterable, Iterator, Sequence

from kinelex.core.group import apart
from kinelex.core.recording import Recording
from kinelex.io import ReadOptions
from kinelex.live.hub import Hub
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame
from kinelex.live.session import Session


async def replay(hub: Hub, people: Sequence[Recording], speed: float = 1.0, loop: bool = False) -> None:
    """Play the people of one file, or their group, to the hub's audience, once or for ever."""
    people = [body for recording in people for body in apart(recording)]
    session = hub.open(hub.broadcast)
    try:
        while True:
            introduce(session, people[0])
            await play(session, heapq.merge(*map(frames_of, people), key=lambda frame: frame.time), speed)
            session.flush()
            if not loop:
                return
            await asyncio.sleep(0.1)
    finally:
        hub.close(session)


def introduce(session: Session, recording: Recording) -> None:
    """Tell a session that its frames will be like this recording's."""
    session.intake = Intake(ReadOptions(recording.skeleton, up=recording.up))
    session.intake.dims = recording.dims


def frames_of(recording: Recording, start: float = 0.0) -> Iterator[Frame]:
    """A recording as a tracker would send it, with `start` added to its times."""
    for seconds, pose in zip(recording.seconds.tolist(), recording.positions, strict=True):
        yield Frame(start + seconds, pose, recording.person)


async def play(session: Session, frames: Iterable[Frame], speed: float = 1.0) -> None:
    """Hand over each frame when it is due."""
    origin = None
    for frame in frames:
        origin = time.monotonic() - frame.time / speed if origin is None else origin
        await asyncio.sleep(origin + frame.time / speed - time.monotonic())
        session.take(frame)
