"""Making a group's frames from those of its bodies, as they arrive."""

import math
from dataclasses import dataclass

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.group import Group
from kinelex.core.limits import MAX_PEOPLE
from kinelex.core.recording import SIDES, side_of
from kinelex.core.skeleton import Skeleton
from kinelex.live.crowd import leaps
from kinelex.live.messages import Frame, PersonId
from kinelex.models.stream import StreamModel
from kinelex.preprocess.layout import ABSENCE

# In seconds.
_SAME_MOMENT = 0.002  # some senders read their clock again for each body
_OUT_OF_STEP = 0.1  # between the frames of bodies that each have a clock of their own
_HANDOVER = 0.25  # for which a tracker may show one body under both its old id and its new one
_MEMORY = 30.0  # for which a body out of sight keeps its standing

_MOST_TURNS = 10
_MOST_REMEMBERED = 4 * MAX_PEOPLE


@dataclass
class _Standing:
    """What a body has been to the group so far."""

    last_seen: float
    place: int | None = None
    frames_in: int = 0
    out_since: float = math.inf  # when it was first turned away, if it has had no place since


class Gatherer:
    """Gathers the frames of single bodies into frames of a group.

    The frames of one moment are a scene, which waits until the next begins or `release` says that it is whole. Where
    bodies outnumber the group, those that have been in it longest stay. A newcomer takes a free place at once, since
    it is most likely a member with a new id; somebody who was turned away takes it only after two seconds.

    Parameters
    ----------
    group : Group
        Its member is the skeleton of the frames.
    mirrored : bool, default False
        Whether the tracker saw a mirror image, and so calls each hand by the other's name.

    Attributes
    ----------
    dropped : int
        How many frames were left out because their body was in the scene already.
    """

    def __init__(self, group: Group, mirrored: bool = False) -> None:
        self.group = group
        self.dropped = 0
        self._mirrored = mirrored
        self._scene: list[Frame] = []
        self._standings: dict[PersonId, _Standing] = {}  # the body seen most recently comes last
        self._latest: dict[int, Frame] = {}  # in each place
        self._placed_last: set[int] = set()
        self._turns = 0  # how much more often, lately, bodies took turns than shared a scene
        self._full_at = -math.inf
        self._knows_sides = False

    def add(self, frame: Frame) -> list[Frame]:
        """Take the frame of one body.

        Parameters
        ----------
        frame : Frame
            Its `person` tells it from the others, and for two hands is "Left" or "Right".

        Returns
        -------
        list of Frame
            That of the scene before, if this one begins another. Its pose is (bodies * joints, dims), with NaN for a
            body that is not seen, and its `person` is None.
        """
        if self.group.sided:
            self._check_side(frame)
        ready = [] if self._is_in_scene(frame) else self.release()
        if len(self._scene) == MAX_PEOPLE:
            raise KinelexError(f"At most {MAX_PEOPLE} frames may share a time.")
        if any(self._repeats(frame, other) for other in self._scene):
            self.dropped += 1
        else:
            self._scene.append(frame)
        return ready

    def release(self) -> list[Frame]:
        """The group's frame for the scene that is waiting, if there is one."""
        scene = self._scene
        self._scene = []
        if not scene:
            return []
        time = scene[0].time
        seen = [frame for frame in scene if frame.shows_somebody]
        placed = self._place_hands(seen) if self.group.sided else self._place_bodies(seen, time)
        self._count_turns(set(placed), len(scene))
        shown = self._held(time) | placed if self._turns > 1 else placed
        self._latest |= placed

        poses = np.full((self.group.bodies, *(seen or scene)[0].pose.shape), np.nan, np.float32)
        for place, frame in shown.items():
            poses[place] = frame.pose
        return [Frame(time, poses.reshape(-1, poses.shape[-1]), None)]

    def _is_in_scene(self, frame: Frame) -> bool:
        if not self._scene:
            return False
        later = frame.time - self._scene[0].time
        is_new = all(other.person != frame.person for other in self._scene)
        return later == 0 or (is_new and -_OUT_OF_STEP <= later <= _SAME_MOMENT)

    def _repeats(self, frame: Frame, other: Frame) -> bool:
        """Trackers do give both hands one name now and then, so those count as two unless they coincide."""
        if frame.person != other.person or not (frame.shows_somebody and other.shows_somebody):
            return False
        return not (self.group.sided and leaps(frame.pose, other.pose))

    def _count_turns(self, places: set[int], frames: int) -> None:
        if frames > 1:
            self._turns = max(self._turns - 1, -_MOST_TURNS)
        elif places and self._placed_last and places != self._placed_last:
            self._turns = min(self._turns + 1, _MOST_TURNS)
        self._placed_last = places

    def _held(self, time: float) -> dict[int, Frame]:
        """Bodies that take turns to be sent stay as they were until their next turn."""
        return {place: frame for place, frame in self._latest.items() if abs(time - frame.time) <= _OUT_OF_STEP}

    def _place_bodies(self, seen: list[Frame], time: float) -> dict[int, Frame]:
        standings = {frame.person: self._standing(frame.person, time) for frame in seen}
        has_room = abs(time - self._full_at) > ABSENCE
        eligible = [frame for frame in seen if has_room or time - standings[frame.person].out_since <= _HANDOVER]
        eligible.sort(key=lambda frame: (-standings[frame.person].frames_in, -_size(frame.pose)))
        members = eligible[: self.group.bodies]

        placed: dict[int, Frame] = {}
        newcomers = []
        for frame in members:
            place = standings[frame.person].place
            if place is None or place in placed:
                newcomers.append(frame)
            else:
                placed[place] = frame
        free = sorted(set(range(self.group.bodies)) - placed.keys(), key=self._last_taken)
        placed.update(zip(free, newcomers, strict=False))

        for standing in standings.values():
            standing.out_since = min(standing.out_since, time)
        for place, frame in placed.items():
            self._standings[frame.person] = _Standing(time, place, standings[frame.person].frames_in + 1)
        if len(placed) == self.group.bodies:
            self._full_at = time
        return placed

    def _last_taken(self, place: int) -> float:
        return self._latest[place].time if place in self._latest else -math.inf

    def _standing(self, person: PersonId, time: float) -> _Standing:
        """That of a body that is seen now. Those long gone are forgotten."""
        standing = self._standings.pop(person, None)
        if standing is None or abs(time - standing.last_seen) > _MEMORY:
            standing = _Standing(time)
        elif abs(time - standing.last_seen) > ABSENCE:  # trackers give the id of somebody who has left to another
            standing.out_since = math.inf
        standing.last_seen = time
        self._standings[person] = standing
        if len(self._standings) > _MOST_REMEMBERED:
            del self._standings[next(iter(self._standings))]
        return standing

    def _place_hands(self, seen: list[Frame]) -> dict[int, Frame]:
        """Each side goes to the nearest hand that bears its name, or failing that, to the nearest of the rest."""
        placed: dict[int, Frame] = {}
        waiting = dict(enumerate(seen))
        for by_name in (True, False):
            offers = [
                (self._distance(frame, place), index, place)
                for index, frame in waiting.items()
                for place, side in enumerate(SIDES)
                if not by_name or self._side(frame) == side
            ]
            for _, index, place in sorted(offers):
                if index in waiting and place not in placed:
                    placed[place] = waiting.pop(index)
        return placed

    def _distance(self, frame: Frame, place: int) -> float:
        """From the hand that was last in this place."""
        if place not in self._latest:
            return math.inf
        steps = np.abs(frame.pose - self._latest[place].pose)
        known = steps[np.isfinite(steps)]
        return float(known.mean()) if len(known) else math.inf

    def _side(self, frame: Frame) -> str | None:
        return side_of(frame.person, self.group.member, self._mirrored)

    def _check_side(self, frame: Frame) -> None:
        self._knows_sides = self._knows_sides or self._side(frame) is not None
        if not self._knows_sides and frame.shows_somebody:
            raise KinelexError(
                'The model tells a left hand from a right one. Send each with its "person": "Left" or "Right".'
            )


def group_of(model: StreamModel | None, member: Skeleton) -> Group | None:
    """The group that a model takes, made of a tracker's bodies. None for a model of single bodies."""
    source = model.layout.source if model else None
    return Group(member, source.bodies, source.sided) if isinstance(source, Group) else None


def _size(pose: Floats) -> float:
    """Of two bodies with the same standing, the larger is nearer to the camera."""
    return float((np.fmax.reduce(pose) - np.fmin.reduce(pose)).sum())
