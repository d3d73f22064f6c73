"""Which joints a body has and how they connect."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError, listing
from kinelex.core.limits import MAX_JOINTS
from kinelex.core.presets import PRESETS

Pair = tuple[str, str]

# Joints that one tracker reports and another lacks, as the mean of joints that the other does report.
_STAND_INS: dict[str, list[tuple[str, ...]]] = {
    "spine": [("hip_center", "shoulder_center"), ("left_hip", "right_hip", "left_shoulder", "right_shoulder")],
    "head": [("left_ear", "right_ear"), ("nose",)],
    **{f"{side}_hand": [(f"{side}_index", f"{side}_pinky")] for side in ("left", "right")},
    **{f"{side}_foot": [(f"{side}_foot_index",), (f"{side}_big_toe",)] for side in ("left", "right")},
}


class Skeleton:
    """Named joints, and the bones between them as (parent, child).

    Parameters
    ----------
    joints : iterable of str
        The names, in the order of a frame's rows. Models match joints by name.
    bones : iterable of (str, str)
        Each as (parent, child). There may be none.
    mirror : iterable of (str, str), optional
        The pairs of joints that swap in a mirror; by default, those named `left_X` and `right_X`.
    heading : (str, str), optional
        A (rear, front) pair that gives the direction of a body seen from above.
    name : str, optional
        What messages call it. Two skeletons that differ only in this are equal.

    Attributes
    ----------
    joints, bones, mirror, heading, name
        As given, with tuples for lists.
    bodies : int
        1, or more for the skeleton that `together` makes. Its `member` is that of one body.
    """

    bodies = 1

    def __init__(
        self,
        joints: Iterable[str],
        bones: Iterable[Sequence[str]] = (),
        *,
        mirror: Iterable[Sequence[str]] | None = None,
        heading: Sequence[str] | None = None,
        name: str | None = None,
    ) -> None:
        self._structure = _structure_of(joints, bones, mirror, heading)
        self.joints = self._structure.joints
        self.bones = self._structure.bones
        self.mirror = self._structure.mirror
        self.heading = self._structure.heading
        self.name = name

    @classmethod
    def named(cls, name: str) -> "Skeleton":
        """The preset of a known tracker.

        Parameters
        ----------
        name : str
            Such as "kinect-v1" or "mediapipe-hand". The error for an unknown name lists them all.

        Returns
        -------
        Skeleton
        """
        key = name.strip().lower().replace("_", "-")
        if key not in PRESETS:
            raise KinelexError(f"There is no skeleton named {name!r}. The presets are: {', '.join(PRESETS)}.")
        return cls(*PRESETS[key], name=key)

    def __len__(self) -> int:
        return len(self.joints)

    def __contains__(self, joint: object) -> bool:
        return joint in self._indices

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Skeleton) and self._structure == other._structure

    def __hash__(self) -> int:
        return hash(self.joints)

    def __repr__(self) -> str:
        return f"Skeleton({self.name or 'custom'}, {len(self)} joints, {len(self.bones)} bones)"

    def index(self, joint: str) -> int:
        """The row of a frame that holds the joint of this name."""
        if joint not in self:
            raise KinelexError(f"The skeleton has no joint {joint!r}. It has: {listing(self.joints, 40)}.")
        return self._indices[joint]

    def sources(self, joint: str) -> tuple[int, ...]:
        """Indices of the joints whose mean is `joint`: itself, or the pair around a missing centre. Empty if none."""
        part = joint.removesuffix("_center")
        centre = [(f"left_{part}", f"right_{part}")] if part != joint else []
        for names in [(joint,), *centre, *_STAND_INS.get(joint, [])]:
            if all(name in self for name in names):
                return tuple(self._indices[name] for name in names)
        return ()

    def subset(self, joints: Iterable[str]) -> "Skeleton":
        """A skeleton of some of the joints. Bones bridge those that are left out.

        Parameters
        ----------
        joints : iterable of str
            The names to keep, in their new order.

        Returns
        -------
        Skeleton
        """
        kept = dict.fromkeys(self.joints[self.index(joint)] for joint in joints)
        if tuple(kept) == self.joints:
            return self
        bones = []
        merged_into: dict[str, str] = {}  # a joint left out becomes one with its parent
        stand_in = {joint: joint for joint in kept}  # a root left out is replaced by the first kept joint below it
        for parent, child in ((self.joints[a], self.joints[b]) for a, b in self.tree):
            above = merged_into.get(parent, parent)
            if child not in kept:
                merged_into[child] = above
            elif stand_in.setdefault(above, child) != child:
                bones.append((stand_in[above], child))
        return Skeleton(
            kept,
            bones,
            mirror=[pair for pair in self.mirror if set(pair) <= kept.keys()],
            heading=self.heading if self.heading and set(self.heading) <= kept.keys() else None,
        )

    @property
    def member(self) -> "Skeleton":
        """The skeleton of one of its `bodies`."""
        return self

    @property
    def interchangeable(self) -> int:
        """How many bodies it has whose order means nothing; 1 if there is nothing to reorder."""
        return 1

    @property
    def tree(self) -> Ints:
        """(bones, 2) indices of parent and child, each parent before its children. Bones closing a loop are omitted."""
        return self._tree

    @property
    def links(self) -> Ints:
        """(links, 2) indices of what to measure a body by: the `tree`, or successive points if there are no bones."""
        return self.tree if len(self.tree) else np.arange(len(self) - 1)[:, None] + np.arange(2)

    @property
    def bone_indices(self) -> list[tuple[int, int]]:
        """Every bone, as a picture draws it."""
        return [(self._indices[parent], self._indices[child]) for parent, child in self.bones]

    @property
    def root(self) -> int:
        """Index of the joint that the tree starts from."""
        return int(self.tree[0, 0]) if len(self.tree) else 0

    @property
    def mirror_order(self) -> Ints:
        """For each joint, the index of the joint that takes its place in a mirror."""
        order = np.arange(len(self))
        for left, right in self.mirror:
            order[self._indices[left]] = self._indices[right]
            order[self._indices[right]] = self._indices[left]
        return order

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {joint: index for index, joint in enumerate(self.joints)}

    @cached_property
    def _tree(self) -> Ints:
        neighbours: dict[str, list[str]] = {joint: [] for joint in self.joints}
        for parent, child in self.bones:
            neighbours[parent].append(child)
            neighbours[child].append(parent)
        children = {child for _, child in self.bones}
        edges = []
        reached = set()
        for root in sorted((parent for parent, _ in self.bones), key=children.__contains__):
            queue = [] if root in reached else [root]
            reached.add(root)
            for parent in queue:
                for child in neighbours[parent]:
                    if child not in reached:
                        reached.add(child)
                        queue.append(child)
                        edges.append((self._indices[parent], self._indices[child]))
        return np.array(edges, dtype=np.int64).reshape(-1, 2)


def mirror_image(positions: Floats, order: Ints | Sequence[int]) -> Floats:
    """Reflect (..., joints, dims) positions in x = 0, and swap the joints as `Skeleton.mirror_order` says."""
    mirrored = positions.take(order, axis=-2)
    mirrored[..., 0] *= -1
    return mirrored


class _Structure(NamedTuple):
    """All that makes two skeletons equal."""

    joints: tuple[str, ...]
    bones: tuple[Pair, ...]
    mirror: tuple[Pair, ...]
    heading: Pair | None


def _structure_of(
    joints: Iterable[str], bones: Iterable[Any], mirror: Iterable[Any] | None, heading: Any
) -> _Structure:
    """Programs often build a skeleton for each clip, so the same description is checked only once."""
    names = tuple(joints) if isinstance(joints, Iterable) and not isinstance(joints, str) else ("",)
    description = (names, _as_tuples(bones), None if mirror is None else _as_tuples(mirror), *_as_tuples([heading]))
    try:
        return _checked_structure(*description)
    except TypeError:  # something in it cannot be hashed, and so is no name: the checks say what
        return _checked_structure.__wrapped__(*description)


def _as_tuples(pairs: Iterable[Any]) -> tuple[Any, ...]:
    return tuple([tuple(pair) if isinstance(pair, list) else pair for pair in pairs])


@lru_cache(maxsize=64)
def _checked_structure(
    names: tuple[Any, ...], bones: tuple[Any, ...], mirror: tuple[Any, ...] | None, heading: Any
) -> _Structure:
    joints = _checked_joints(names)
    known = set(joints)
    if mirror is None:
        mirror = tuple((joint, twin) for joint in joints if (twin := _right_twin(joint)) in known)
    structure = _Structure(
        joints,
        tuple(_checked_pair(bone, "bone", known) for bone in bones),
        tuple(_checked_pair(pair, "mirror pair", known) for pair in mirror),
        None if heading is None else _checked_pair(heading, "heading", known),
    )
    if twice := _repeated(joint for pair in structure.mirror for joint in pair):
        raise KinelexError(f"A joint can be in one mirror pair only, but these are in several: {listing(twice)}.")
    return structure


def _checked_joints(names: tuple[Any, ...]) -> tuple[str, ...]:
    if not all(isinstance(name, str) and name for name in names):
        raise KinelexError('Give the joints as a list of names, or use a preset: Skeleton.named("kinect-v1").')
    if not 1 <= len(names) <= MAX_JOINTS:
        raise KinelexError(f"A skeleton has from 1 to {MAX_JOINTS} joints, not {len(names)}.")
    if twice := _repeated(names):
        raise KinelexError(f"Joint names must differ, but these repeat: {listing(twice)}.")
    return tuple(map(_plain, names))


def _checked_pair(pair: Any, role: str, joints: set[str]) -> Pair:
    if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] == pair[1]:
        raise KinelexError(f"A {role} is two different joint names, not {pair!r}.")
    if unknown := [joint for joint in pair if not isinstance(joint, str) or joint not in joints]:
        raise KinelexError(f"The {role} {pair} names {unknown[0]!r}, which is not among the joints.")
    return _plain(pair[0]), _plain(pair[1])


def _plain(name: str) -> str:
    """The ordinary string that NumPy's, or an enumeration's member, is equal to."""
    return str.__str__(name)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _right_twin(joint: str) -> str:
    return "right_" + joint.removeprefix("left_") if joint.startswith("left_") else ""
