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
from kinelex.core.nouns import noun_for
from kinelex.core.recording import Recording
from kinelex.io.inference.camera import in_a_picture
from kinelex.io.inference.joints import sample_of
from kinelex.preprocess.layout import UPRIGHT

Tracks = Mapping[str, Sequence[Event]]

_ASSUMED_FPS = 30
_UNSEEN = -32768  # in poses packed as 16-bit integers
FRAME_UNITS = 8000  # packed units across the framed part of space, which leaves room around it


class Body(NamedTuple):
    """One skeleton of a scene."""

    name: str
    bones: list[tuple[int, int]]
    times: Floats
    poses: Floats  # (frames, joints, 3): x to the right and y up, with the framed part in a unit cube around 0
    period: float  # between the frames that were kept


@dataclass(frozen=True)
class Scene:
    """Bodies and rows of events on one clock."""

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
    def of(cls, recordings: Sequence[Recording], tracks: Tracks | None = None, most_points: int = 10**6) -> "Scene":
        """Bodies on one clock. Frames are skipped evenly until about `most_points` joint positions remain."""
        singles = [body for recording in recordings for body in apart(recording) if len(body)]
        if not singles:
            raise KinelexError("There are no frames to show.")
        visible = [each for each in singles if each.seen.any()]
        stride = math.ceil(sum(len(each) * len(each.skeleton) for each in singles) / most_points)
        up = drawn_up(singles)
        poses = [_upright(each, each.up or up, stride) for each in visible]
        low, high = _bounds(poses)
        size = float((high - low).max()) or 1.0
        centre = (low + high) / 2
        bodies = [
            Body(
                name_of(each, number) if len(visible) > 1 else "",
                each.skeleton.bone_indices,
                each.clock[::stride],
                (pose - centre) / size,
                stride / (each.fps or 1),
            )
            for number, (each, pose) in enumerate(zip(visible, poses, strict=True), 1)
        ]
        start = min(float(each.clock[0]) for each in singles)
        end = max(float(each.clock[-1]) + 1 / (each.fps or 1) for each in singles)
        timed = singles[0].times is not None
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
    """Rows of events, as a page's timeline reads them. The `marked` ones get an outline."""
    outlined = set(marked)
    return [
        {"name": name, "events": [_packed_event(each, each in outlined) for each in events]}
        for name, events in tracks.items()
    ]


def name_of(body: Recording, number: int) -> str:
    """Such as "person 2", "left hand" or "mouse_a". `number` serves for one that has no id."""
    noun = noun_for(body.skeleton).one
    own = str(number if body.person is None else body.person)
    if body.side and own.casefold() == body.side:
        return f"{body.side} {noun}"
    return f"{noun} {own}" if own.isdigit() or len(own) == 1 else own


def drawn_up(recordings: Sequence[Recording]) -> str:
    """The axis that points up the screen.

    A view from above is drawn as its camera saw it, with y down, or a left turn would look like a right one. Points
    in space are seen down their z axis, which has y up.
    """
    main = recordings[0]
    if main.up:
        return main.up
    if main.dims == 2:
        return "-y"
    points = np.concatenate([sample_of(each.positions).reshape(-1, 1, each.dims) for each in recordings])
    return "-y" if in_a_picture(points) else "y"


def _packed_event(event: Event, marked: bool) -> dict[str, Any]:
    packed = {"label": str(event.label), "start": round(float(event.start), 3), "end": round(float(event.end), 3)}
    if event.score < 1:
        packed["score"] = round(float(event.score), 2)
    return packed | {"marked": True} if marked else packed


def _upright(body: Recording, up: str, stride: int) -> Floats:
    axes = np.array(UPRIGHT[up])
    positions = np.pad(body.positions[::stride].astype(np.float64), [(0, 0), (0, 0), (0, 3 - body.dims)])
    return np.asarray(positions[..., np.abs(axes) - 1] * np.sign(axes))


def _bounds(poses: list[Floats]) -> tuple[Floats, Floats]:
    """Corners of the box that holds nearly all frames, so that one wild joint does not shrink the picture."""
    lows = np.concatenate([np.empty((0, 3)), *(np.fmin.reduce(pose, axis=1) for pose in poses)])
    highs = np.concatenate([np.empty((0, 3)), *(np.fmax.reduce(pose, axis=1) for pose in poses)])
    seen = ~np.isnan(lows[:, 0])
    if not seen.any():
        return np.zeros(3), np.zeros(3)
    return np.percentile(lows[seen], 1, axis=0), np.percentile(highs[seen], 99, axis=0)


def _base64(values: Floats, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
