"""A recording as the page plays it: an overview of the whole, and its poses a few seconds at a time."""

import math
from collections.abc import Sequence

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, keeping_notes, note
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.live import messages
from kinelex.live.messages import Message
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.proposals import Proposals
from kinelex.plot.backdrop import backdrop
from kinelex.plot.scene import Scene, drawn_up
from kinelex.preprocess.gaps import fill_gaps

_MOTION_RATE = 20  # values a second in the curve under the labels
_MOST_MOTION = 50_000
_FASTEST_RATE = 60  # frames a second that are worth sending
_MOST_POINTS = 200_000  # in one answer


def for_review(folder: Folder, proposals: Proposals, file: str) -> Message:
    """All that the page needs to review a recording, but for its poses."""
    track = folder.open(file)
    proposed = proposals.events(file, track.recording)
    events = track.events if proposed is None else proposed
    with keeping_notes() as on_video:
        video = _placement(folder, file, track.recording)
    return {
        "file": file,
        "version": track.version,
        "events": [_described(event, scored=proposed is not None) for event in events],
        "proposed": proposed is not None,
        "background": [(event.start, event.end) for event in track.background],
        "partial": folder.partial,
        "video": video,
        "notes": track.notes + on_video,
        **_overview(track.recording, events),
    }


def poses_between(take: Recording, start: float, end: float) -> Message:
    """The `times` and `poses` of a part, thinned if the tracker was faster than a screen."""
    part = take.between(start, end)
    stride = max(1, round((take.fps or 1) / _FASTEST_RATE), math.ceil(len(part) * len(part.skeleton) / _MOST_POINTS))
    return {"times": part.seconds[::stride].tolist(), "poses": list(map(messages.listed, part.positions[::stride]))}


def _overview(take: Recording, events: Sequence[Event]) -> Message:
    """The `start` and `end`, the `motion` at even steps between them, and the `corners` of a box around the body."""
    if not take.seen.any():
        raise KinelexError(f"{take.title}: nobody is seen in it.")
    start, end = take.span
    moments = np.linspace(start, end, min(math.ceil((end - start) * _MOTION_RATE) + 1, _MOST_MOTION))
    shown = np.flatnonzero(take.seen.any(axis=1))
    shown = np.unique(shown[np.searchsorted(take.seconds[shown], moments).clip(max=len(shown) - 1)])
    times = take.seconds[shown]
    poses = fill_gaps(take.positions[shown], times, np.inf).astype(np.float64)
    motion = np.interp(moments, times, _departure(poses, times, events))
    return {
        "start": start,
        "end": end,
        "motion": np.round(100 * motion).astype(int).tolist(),
        "corners": _corners(poses).tolist(),
        "period": 1 / min(take.fps or 1, _FASTEST_RATE),
        "bodies": take.skeleton.bodies,
        "bones": take.skeleton.member.bone_indices,
        "up": drawn_up([take]),
    }


def _placement(folder: Folder, file: str, take: Recording) -> Message | None:
    """How upright poses become places in the video's picture. If the two cannot be lined up, a note says why."""
    try:
        video = folder.video(file)
    except KinelexError as error:
        note(f"Shown without its video. {error}")
        return None
    found = backdrop(Scene.of([take]), [take], video, video, folder.reader.options.mirrored) if video else None
    if found is None:
        return None
    axes = [axis | {"factor": math.copysign(1, axis["factor"]), "offset": 0} for axis in found["axes"]]  # not packed
    return {"axes": axes, "in_fractions": bool(found["in_fractions"])}


def _described(event: Event, scored: bool) -> Message:
    """An event as the page has it."""
    bounds = {"label": str(event.label), "start": event.start, "end": event.end}
    return bounds | {"score": event.score} if scored else bounds


def _departure(poses: Floats, times: Floats, events: Sequence[Event]) -> Floats:
    """From 0 to 1, how unlike each pose is to the one from which repetitions start, wherever the body stands."""
    postures = poses - np.nanmean(poses, axis=1, keepdims=True)
    starts = np.searchsorted(times, [0, *(event.start for event in events)]).clip(max=len(poses) - 1)
    departure = np.nansum(np.linalg.norm(postures - np.median(postures[starts], axis=0), axis=2), axis=1)
    return np.asarray((departure / (np.percentile(departure, 99) or 1)).clip(max=1))


def _corners(poses: Floats) -> Floats:
    """One wild joint does not shrink the picture."""
    low = np.percentile(np.fmin.reduce(poses, axis=1), 1, axis=0)
    high = np.percentile(np.fmax.reduce(poses, axis=1), 99, axis=0)
    return np.array([low, high])
