"""Several bodies that act together, as one skeleton and one recording."""

from collections.abc import Iterable, Sequence

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.corpus import as_recordings
from kinelex.core.errors import KinelexError
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton

SIDES = ("left", "right")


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
    """

    def __init__(self, member: Skeleton, bodies: int, sided: bool = False) -> None:
        self._member = member
        self.bodies = bodies
        self.sided = sided
        self._prefixes = [f"{name}/" for name in (SIDES if sided else range(1, bodies + 1))]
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
        return self._member

    @property
    def interchangeable(self) -> int:
        return 1 if self.sided else self.bodies

    @property
    def links(self) -> Ints:
        return np.vstack([self.member.links + body * len(self.member) for body in range(self.bodies)])

    def sources(self, joint: str) -> tuple[int, ...]:
        for body, prefix in enumerate(self._prefixes):
            if joint.startswith(prefix):
                own = self.member.sources(joint.removeprefix(prefix))
                return tuple(body * len(self.member) + index for index in own)
        return ()

    def subset(self, joints: Iterable[str]) -> "Group":
        """The same joints of every body. Each is named as in the group, or as in its member."""
        names = [joint.partition("/")[2] if joint in self else joint for joint in joints]
        return Group(self.member.subset(names), self.bodies, self.sided)

    def _of_each(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        return [(prefix + one, prefix + other) for prefix in self._prefixes for one, other in pairs]


def together(recordings: Iterable[Recording]) -> Recording:
    """Join the recordings of several bodies into one, on their common clock.

    Parameters
    ----------
    recordings : list of Recording
        Two or more with the same skeleton, such as `kinelex.read` gives for one file.

    Returns
    -------
    Recording
        Its skeleton is a `Group`. A body is NaN where it has no frame.
    """
    bodies = as_recordings(recordings)
    if len(bodies) < 2:
        raise KinelexError(f"together takes the recordings of two or more bodies, not of {len(bodies)}.")
    first = bodies[0]
    clock = np.unique(np.concatenate([body.clock for body in bodies]))
    positions = np.full((len(clock), len(bodies), *first.positions.shape[1:]), np.nan, np.float32)
    for place, body in enumerate(bodies):
        positions[clock.searchsorted(body.clock), place] = body.positions
    return first.replace(
        positions=positions.reshape(len(clock), -1, first.dims),
        skeleton=Group(first.skeleton, len(bodies)),
        fps=first.fps,
        times=None if first.times is None else clock,
        person=None,
    )
