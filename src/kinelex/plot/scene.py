"""Recordings made ready to play: upright, framed, and thinned to a bounded size."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.group import apart
from kinelex.core.recording import Recording
from kinelex.preprocess.layout import UPRIGHT

Tracks = Mapping[str, Sequence[Event]]

_ASSUMED_FPS = 30
_UNSEEN = -32768  # in poses packed as 16-bit integers
FRAME_UNITS = 8000  # packed units across the framed part of space, which leaves room around it


class Body(NamedTuple):
    name: str
    bones: list[tuple[int, int]]
    times: Floats
    poses: Floats  # (frames, joints, 3): x to the right and y up, with the framed part in a unit cube around 0
    period: float  # between the frames that were kept


@dataclass(frozen=True)
class Scene:
    bodies: list[Body]
    tracks: Tracks
    start: float
    end: float
    extent: Floats  # the framed part's size along each axis; the largest is 1
    centre: Floats  # of the framed part, upright and in the recordings' units
    size: float  # its largest, in those units
    timed: bool  # whether the clock is in seconds, or else in frames
    stride: int  # one frame in this many was kept

    @classmethod
    def of(cls, people: Sequence[Recording], tracks: Tracks | None = None, most_points: int = 10**6) -> "Scene":
        """People on one clock. Frames are skipped evenly until about `most_points` joint positions remain."""
        people = [body for recording in people for body in apart(recording)]
        visible = [person for person in people if person.seen.any()]
        if not (people := [person for person in people if len(person)]):
            raise KinelexError("There are no frames to show.")
        stride = math.ceil(sum(len(person) * len(person.skeleton) for person in people) / most_points)
        poses = [_upright(person, stride) for person in visible]
        low, high = _bounds(poses)
        size = float((high - low).max()) or 1.0
        centre = (low + high) / 2
        bodies = [
            Body(
                "" if len(visible) == 1 else f"person {index + 1 if person.person is None else person.person}",
                person.skeleton.bone_indices,
                person.clock[::stride],
                (pose - centre) / size,
                stride / (person.fps or 1),
            )
            for index, (person, pose) in enumerate(zip(visible, poses, strict=True))
        ]
        start = min(float(person.clock[0]) for person in people)
        end = max(float(person.clock[-1]) + 1 / (person.fps or 1) for person in people)
        timed = people[0].times is not None
        return cls(bodies, tracks or {}, start, end, (high - low) / size, centre, size, timed, stride)

    @property
    def pace(self) -> float:
        """Units of the clock in a second of playing."""
        return 1 if self.timed else _ASSUMED_FPS

    def packed(self, marked: Sequence[Event] = ()) -> dict[str, Any]:
        """What player.js reads. The `marked` events get an outline."""
        return {
            "start": self.start,
            "end": self.end,
            "pace": self.pace,
            "unit": "s" if self.timed else "frames",
            "extent": (self.extent * FRAME_UNITS).tolist(),
            "tracks": packed_tracks(self.tracks, marked),
            "bodies": [
                body._asdict()
                | {
                    "times": _base64(body.times - self.start, "<f4"),
                    "poses": _base64(np.nan_to_num((body.poses * FRAME_UNITS).clip(-32767, 32767), nan=_UNSEEN), "<i2"),
                }
                for body in self.bodies
            ],
        }


def packed_tracks(tracks: Tracks, marked: Sequence[Event] = ()) -> list[dict[str, Any]]:
    outlined = set(marked)
    return [
        {
            "name": name,
            "events": [
                {"label": str(each.label), "start": round(float(each.start), 3), "end": round(float(each.end), 3)}
                | ({"marked": True} if each in outlined else {})
                for each in events
            ],
        }
        for name, events in tracks.items()
    ]


def _upright(person: Recording, stride: int) -> Floats:
    axes = np.array(UPRIGHT[person.up or "y"])  # a view from above is shown as it is
    positions = np.pad(person.positions[::stride].astype(np.float64), [(0, 0), (0, 0), (0, 3 - person.dims)])
    return np.asarray(positions[..., np.abs(axes) - 1] * np.sign(axes))


def _bounds(poses: list[Floats]) -> tuple[Floats, Floats]:
    """Corners of the box that holds nearly all frames, so that one wild joint does not shrink the picture."""
    lows, highs = (
        np.concatenate([np.empty((0, 3)), *(extreme.reduce(pose, axis=1) for pose in poses)])
        for extreme in (np.fmin, np.fmax)
    )
    seen = ~np.isnan(lows[:, 0])
    if not seen.any():
        return np.zeros(3), np.zeros(3)
    return np.percentile(lows[seen], 1, axis=0), np.percentile(highs[seen], 99, axis=0)


def _base64(values: Floats, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
