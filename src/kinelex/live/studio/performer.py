"""From the frames of everybody in view to the recording of whoever performs: one body, or a group."""

from collections import Counter

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.group import Group
from kinelex.core.recording import Recording, side_of
from kinelex.core.skeleton import Skeleton
from kinelex.live.gathering import Gatherer
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, PersonId
from kinelex.preprocess.layout import ABSENCE

LONGEST_TAKE = 600  # seconds
NOBODY = "Nobody was seen in it. Stand where the skeleton shows, and record again."
_MOMENT = 0.1  # seconds within which bodies count as seen at once
_FEW_STEPS = 10  # a passer-by may be glimpsed this often, seconds apart
_COMPARABLE = 0.7  # of the most that anybody is seen, counting the size of the body in each frame


def performance(connections: list[list[Frame]], intake: Intake, together: bool = False) -> Recording:
    """Of those who are near and there throughout, the one who moves most, on a clock that starts at 0.

    Parameters
    ----------
    connections : list of list of Frame
        The frames of each connection in turn. Ids last only for one, so the performer is chosen in the longest, and
        in the others is whoever stands nearest to that place.
    intake : Intake
        It has their joints and axes.
    together : bool, default False
        Keep the whole group instead.

    Returns
    -------
    Recording
    """
    scenes = [tracks for frames in connections if (tracks := _tracks(frames, intake))]
    if not scenes:
        raise KinelexError(NOBODY)
    if together:
        return _group([frame for frames in connections for frame in frames], intake)
    longest = max(scenes, key=lambda tracks: max(map(len, tracks)))
    main = _most_active(longest)
    parts = [main if tracks is longest else _nearest(tracks, main) for tracks in scenes]
    return _recording([frame for part in parts for frame in part], intake.skeleton, intake.up)


def _group(frames: list[Frame], intake: Intake) -> Recording:
    """Gathered as the server would for a model of as many bodies as are seen at once for a third of the time."""
    frames = [frame for frame in frames if frame.pose.shape[1] == intake.dims]
    seen = [frame for frame in frames if frame.shows_somebody]
    sided = all(side_of(frame.person, intake.skeleton) for frame in seen)
    sightings = {(frame.time // _MOMENT, frame.person) for frame in seen}
    headcounts = list(Counter(moment for moment, _ in sightings).values())
    bodies = 2 if sided else max(2, int(np.quantile(headcounts, 2 / 3, method="lower")))
    gatherer = Gatherer(Group(intake.skeleton, bodies, sided), intake.mirrored)
    gathered = [whole for frame in frames for whole in gatherer.add(frame)] + gatherer.release()
    return _recording(gathered, gatherer.group, intake.up)


def _tracks(frames: list[Frame], intake: Intake) -> list[list[Frame]]:
    """The frames of each person who is seen, and who is there for more than a moment."""
    people: dict[PersonId, list[Frame]] = {}
    for frame in frames:
        if frame.pose.shape[1] == intake.dims:
            people.setdefault(frame.person, []).append(frame)
    lasting = [track for track in people.values() if track[-1].time != track[0].time]
    return [track for track in lasting if np.isfinite(_poses(track)).any()]


def _poses(track: list[Frame]) -> Floats:
    return np.array([frame.pose for frame in track])


def _most_active(tracks: list[list[Frame]]) -> list[Frame]:
    presence = [np.nansum(np.fmax.reduce(poses, 1) - np.fmin.reduce(poses, 1)) for poses in map(_poses, tracks)]
    candidates = [track for track, seen in zip(tracks, presence, strict=True) if seen >= _COMPARABLE * max(presence)]
    return max(candidates, key=lambda track: float(np.nansum(np.abs(np.diff(_poses(track), axis=0)))))


def _nearest(tracks: list[list[Frame]], other: list[Frame]) -> list[Frame]:
    place = np.nanmean(_poses(other), axis=(0, 1))
    return min(tracks, key=lambda track: float(np.linalg.norm(np.nanmean(_poses(track), axis=(0, 1)) - place)))


def _recording(track: list[Frame], skeleton: Skeleton, up: str | None) -> Recording:
    """Frames a little out of order are dropped. Where the tracker's clock leaps, the take's goes on by a usual step."""
    steps = np.diff([frame.time for frame in track])
    if (usual := np.median(steps)) > ABSENCE and len(steps) > _FEW_STEPS:
        raise KinelexError(f"Its frames are {usual:.3g} s apart. Have the tracker send times in seconds.")
    back = np.pad(steps < -ABSENCE, 1)
    astray = (steps > ABSENCE) & (back[:-2] | back[2:])  # the other side of a single stray time
    steps[back[1:-1] | astray | (steps > LONGEST_TAKE)] = usual
    times = np.r_[0, steps.cumsum()].round(6)
    kept = np.diff(np.maximum.accumulate(times), prepend=-1) > 0
    return Recording(_poses(track)[kept], skeleton, times=times[kept], up=up, name="The take")
