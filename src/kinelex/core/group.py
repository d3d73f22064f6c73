"""Several bodies that act together, as one skeleton and one recording."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from kinelex.core.alignment import Aligned, CommonClock, stamps_of
from kinelex.core.arrays import Ints
from kinelex.core.corpus import as_recordings
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.limits import MAX_BODIES, MAX_COORDINATES, MAX_JOINTS
from kinelex.core.membership import Headcount, count_bodies, sort_tracks
from kinelex.core.recording import SIDES, Recording
from kinelex.core.skeleton import Skeleton


class Group(Skeleton):
    """The skeleton of several bodies of one kind: all the joints of the first, then those of the second, and so on.

    Parameters
    ----------
    member : Skeleton
        That of each body.
    bodies : int
        How many there are.
    sided : bool, default False
        Whether they are a left and a right one, in that order, as two hands are. Otherwise their order means nothing.

    Attributes
    ----------
    names : tuple
        Of the bodies: "left" and "right", or numbers from 1. A joint is named after its body, as in "2/nose".
    """

    def __init__(self, member: Skeleton, bodies: int, sided: bool = False) -> None:
        most = 2 if sided else MAX_BODIES
        if not isinstance(bodies, int | np.integer) or not 2 <= bodies <= most:
            raise KinelexError(f"A group has {'2' if sided else f'from 2 to {most}'} bodies, not {bodies!r}.")
        if bodies * len(member) > MAX_JOINTS:
            raise KinelexError(
                f"{bodies} bodies of {len(member)} joints are more than the {MAX_JOINTS} joints that a group may have. "
                "Use fewer joints."
            )
        self._member = member
        self.bodies = int(bodies)
        self.sided = sided
        self.names: tuple[str | int, ...] = SIDES if sided else tuple(range(1, bodies + 1))
        self._prefixes = [f"{name}/" for name in self.names]
        if sided:
            twins = [member.joints[index] for index in member.mirror_order]
            mirror = [(f"left/{joint}", f"right/{twin}") for joint, twin in zip(member.joints, twins, strict=True)]
        else:
            mirror = self._of_each(member.mirror)
        joints = [prefix + joint for prefix in self._prefixes for joint in member.joints]
        name = f"{bodies} x {member.name or 'custom'}"
        super().__init__(joints, self._of_each(member.bones), mirror=mirror, name=name)

    @property
    def member(self) -> Skeleton:
        """The skeleton of one body."""
        return self._member

    @property
    def interchangeable(self) -> int:
        """How many bodies it has whose order means nothing; 1 for two hands."""
        return 1 if self.sided else self.bodies

    @property
    def links(self) -> Ints:
        """(links, 2): those of each body, and none between them."""
        return np.vstack([self.member.links + body * len(self.member) for body in range(self.bodies)])

    def sources(self, joint: str) -> tuple[int, ...]:
        """As for one body. Two hands answer to their numbers too, so that a model of any two bodies takes them."""
        whose, _, part = joint.partition("/")
        for body, name in enumerate(self.names):
            if whose in (name, str(body + 1)):
                own = self.member.sources(part)
                return tuple(body * len(self.member) + index for index in own)
        return ()

    def subset(self, joints: Iterable[str]) -> "Group":
        """The same joints of every body. Each is named as in the group, or as in its member."""
        names = {joint.partition("/")[2] if joint in self else joint: None for joint in joints}
        return self if tuple(names) == self.member.joints else Group(self.member.subset(names), self.bodies, self.sided)

    def _of_each(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        return [(prefix + one, prefix + other) for prefix in self._prefixes for one, other in pairs]


def together(recordings: Iterable[Recording], bodies: int | None = None) -> Recording:
    """Join the recordings of several bodies into one, on their common clock.

    That is the clock of the fastest, extended by the others' frames where it has none. Two hands are left and right if
    their `side` says so. The order of any other bodies means nothing.

    Parameters
    ----------
    recordings : list of Recording
        With the same joints and axes, such as `kinelex.read` gives for one file. A group stands for its bodies.
    bodies : int, optional
        How many bodies there are, if not one for each recording. Tracks that take over from each other then become
        one body, the bodies that are seen least are left out, and those that are lacking are never seen.

    Returns
    -------
    Recording
        Its skeleton is a `Group`. A body is NaN where it is not seen.
    """
    tracks = _alike([body for recording in as_recordings(recordings) for body in apart(recording)])
    if bodies is not None:
        return Lineup(tracks).join(bodies)
    if len(tracks) < 2:
        raise KinelexError(
            f"{tracks[0].title}: together takes two or more bodies, and this is one. "
            "If the others are never seen, say how many there are: together(recordings, bodies=2)."
        )
    skeleton = Group(tracks[0].skeleton, len(tracks), are_hands(tracks, len(tracks)))
    _check_overlap(tracks)
    if skeleton.sided and (tracks[0].side == "right" or tracks[1].side == "left"):
        tracks.reverse()
    clock = CommonClock(tracks)
    return _joined(tracks, skeleton, clock, enumerate(map(clock.align, tracks)))


def apart(recording: Recording) -> list[Recording]:
    """The single bodies of a recording that `together` made.

    Parameters
    ----------
    recording : Recording

    Returns
    -------
    list of Recording
        Their `person` is "left" and "right", or else counts from 1. A recording of one body gives itself.
    """
    group = recording.skeleton
    if not isinstance(group, Group):
        return [recording]
    return [
        recording.replace(positions=positions, skeleton=group.member, person=name)
        for name, positions in zip(group.names, np.split(recording.positions, group.bodies, axis=1), strict=True)
    ]


class Lineup:
    """The tracks of one scene, on their common clock and ready to be sorted into bodies.

    Parameters
    ----------
    tracks : sequence of Recording
        Single bodies with the same skeleton and axes, as those of one file are.
    """

    def __init__(self, tracks: Sequence[Recording]) -> None:
        self._tracks = tracks
        self._clock = CommonClock(tracks)
        self._aligned = [self._clock.align(track) for track in tracks]

    def headcount(self) -> Headcount:
        """How many bodies the tracks show."""
        return count_bodies(self._sorted() >= 0)

    def join(self, bodies: int, sided: bool | None = None) -> Recording:
        """A group of the bodies that are seen most. Unless `sided` says, hands are left and right if they are named."""
        first = self._tracks[0]
        group = Group(first.skeleton, bodies, are_hands(self._tracks, bodies) if sided is None else sided)
        sides = [track.side for track in self._tracks]
        if group.sided and not any(sides) and any(len(each.frames) for each in self._aligned):
            raise KinelexError(
                f"{first.title}: the model tells a left hand from a right one, but the file does not say which is "
                "which. Save each hand's handedness, Left or Right, as its id."
            )
        hands = [sides.index(side) if side in sides else None for side in SIDES] if group.sided else []
        sources = self._sorted(hands)
        if len(sources) > bodies:
            used = set(np.unique(sources[:bodies]).tolist())
            left_out = [self._tracks[index].person for index in np.unique(sources) if index >= 0 and index not in used]
            note(f"{first.title}: took the {bodies} bodies that are seen most, and left out {listing(left_out, 5)}.")
        return _joined(self._tracks, group, self._clock, self._pieces(sources[:bodies]))

    def _sorted(self, fixed: Sequence[int | None] = ()) -> Ints:
        return sort_tracks([each.frames for each in self._aligned], len(self._clock.stamps), fixed)

    def _pieces(self, sources: Ints) -> Iterator[tuple[int, Aligned]]:
        """Each body's number, with the part of each track that is this body."""
        for body, source in enumerate(sources):
            for track in np.unique(source[source >= 0]):
                frames, positions = self._aligned[track]
                own = source[frames] == track
                yield body, Aligned(frames[own], positions[own])


def are_hands(tracks: Sequence[Recording], bodies: int) -> bool:
    """Whether a group of this many bodies is a left and a right hand: the tracker names a side, and none twice."""
    sides = [track.side for track in tracks if track.side]
    return bodies == 2 and 0 < len(sides) == len(set(sides))


def _joined(
    tracks: Sequence[Recording], group: Group, clock: CommonClock, pieces: Iterable[tuple[int, Aligned]]
) -> Recording:
    first = tracks[0]
    frames = len(clock.stamps)
    if frames * len(group) * first.dims > MAX_COORDINATES:
        raise KinelexError(f"{first.title}: the group would fill more than {MAX_COORDINATES:,} coordinates. Split it.")
    positions = np.full((frames, group.bodies, len(group.member), first.dims), np.nan, np.float32)
    for body, piece in pieces:
        positions[piece.frames, body] = piece.positions
    return Recording(
        positions.reshape(frames, len(group), first.dims),
        group,
        clock.fps,
        clock.times,
        numbers=clock.numbers,
        up=first.up,
        name=_shared(track.name for track in tracks),
        subject=_shared(track.subject for track in tracks),
        copy=False,
    )


def _shared(values: Iterable[Any]) -> Any:
    """The one name that the bodies have, or all of their names in one, or None."""
    names = sorted(set(values) - {None}, key=str)
    return " + ".join(map(str, names)) if len(names) > 1 else next(iter(names), None)


def _alike(tracks: list[Recording]) -> list[Recording]:
    """The same tracks with their joints in one order, or an error that says how they differ."""
    if not tracks:
        raise KinelexError("together takes the recordings of two or more bodies, but the list is empty.")
    first = tracks[0]
    for number, other in enumerate(tracks, 1):
        which = f"Body 1 ({first.title}) and body {number} ({other.title})"
        if unshared := sorted(set(first.skeleton.joints) ^ set(other.skeleton.joints)):
            raise KinelexError(
                f"{which} have different skeletons: only one has {listing(unshared)}. "
                "Recording.select keeps the joints that both have."
            )
        if other.dims != first.dims:
            raise KinelexError(f"{which} are in {first.dims}D and {other.dims}D. A group's bodies share one space.")
        if other.up != first.up:
            raise KinelexError(f"{which} have up={first.up!r} and up={other.up!r}. A group's bodies share their axes.")
    joints = first.skeleton.joints
    return [track if track.skeleton.joints == joints else track.select(list(joints)) for track in tracks]


def _check_overlap(tracks: Sequence[Recording]) -> None:
    spans = sorted((stamps[0], stamps[-1]) for stamps in map(stamps_of, tracks) if len(stamps))
    if len(spans) > 1 and all(earlier[1] < later[0] for earlier, later in pairwise(spans)):
        ranges = listing(f"{start:g} to {end:g}" for start, end in spans)
        raise KinelexError(f"The bodies are never there at the same time ({ranges}). Count their times from one start.")
