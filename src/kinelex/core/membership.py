"""Which body each of a tracker's tracks is, and how many bodies belong to a scene.

Trackers give an animal a new track whenever they lose it, follow passers-by, and find bodies where there are none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Bools, Ints
from kinelex.core.limits import MAX_BODIES

_HANDOVER = 0.1  # the share of its frames in which a track may be seen beside all the bodies, and still be one of them
_MEMBER = 1 / 3  # of the frames that show anybody, the least in which a member is seen
_PARTS = 10  # of a recording
_THROUGHOUT = 0.8  # of those parts, the least in which a body is seen that is there throughout


class Headcount(NamedTuple):
    """How many bodies a scene has.

    Attributes
    ----------
    bodies : int
        All that can be told apart.
    members : int
        Those that are seen for a good part of it.
    throughout : int
        The members that are seen from its start to its end, if not in every frame.
    """

    bodies: int
    members: int
    throughout: int


def sort_tracks(sightings: Sequence[Ints], frames: int, fixed: Sequence[int | None] = ()) -> Ints:
    """Sort tracks into bodies, the longest track first.

    A track that is seen beside all the bodies so far is another body. Any other fills the frames that they lack.

    Parameters
    ----------
    sightings : sequence of int arrays
        For each track, the frames in which it is seen.
    frames : int
        How many the scene has.
    fixed : sequence of int or None
        The track, if any, that each of the first bodies is known to be.

    Returns
    -------
    int array of shape (bodies, frames)
        The track that is each body in each frame, or -1. After the `fixed` bodies, the most seen comes first.
    """
    bodies = [np.full(frames, -1) for _ in fixed]
    for body, track in zip(bodies, fixed, strict=True):
        if track is not None:
            body[sightings[track]] = track
    for track in sorted(range(len(sightings)), key=lambda track: -len(sightings[track])):
        own = sightings[track]
        if track in fixed or not len(own):
            continue
        free = np.array([body[own] < 0 for body in bodies], np.bool_).reshape(len(bodies), len(own))
        if free.any(axis=0).mean() >= 1 - _HANDOVER:
            for index in np.argsort(-free.sum(axis=1), kind="stable"):
                taken = bodies[index][own] >= 0
                bodies[index][own[~taken]] = track
                own = own[taken]
        elif len(bodies) <= MAX_BODIES:
            bodies.append(np.full(frames, -1))
            bodies[-1][own] = track
    others = sorted(bodies[len(fixed) :], key=lambda body: -np.count_nonzero(body >= 0))
    return np.array(bodies[: len(fixed)] + others, np.int64).reshape(len(bodies), frames)


def count_bodies(seen: Bools) -> Headcount:
    """From (bodies, frames): whether each is seen in each frame."""
    seen = seen[:, seen.any(axis=0)]
    if not seen.size:
        return Headcount(0, 0, 0)
    members = seen[seen.mean(axis=1) >= _MEMBER]
    parts = np.array_split(members, min(_PARTS, seen.shape[1]), axis=1)
    spread = np.mean([part.any(axis=1) for part in parts], axis=0)
    return Headcount(len(seen), len(members), int(np.count_nonzero(spread >= _THROUGHOUT)))
