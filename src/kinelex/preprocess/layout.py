"""Bringing recordings from any tracker into the joints and axes that a model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import shared_kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.group import Group
from kinelex.core.recording import Recording, check_up
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess.gaps import fill_gaps
from kinelex.preprocess.glitches import drop_glitches
from kinelex.preprocess.heading import with_long_axis
from kinelex.preprocess.ordering import in_order

ABSENCE = 2.0  # seconds without any joint, after which the person has left
_SAMPLE = 30  # recordings, and frames of each, in which a long axis is looked for

# Rotations that bring each convention to y up, as the signed source axis (from 1) of each new axis.
UPRIGHT = {
    "y": (1, 2, 3),
    "-y": (1, -2, -3),
    "z": (1, 3, -2),
    "-z": (1, -3, 2),
    "x": (-2, 1, 3),
    "-x": (2, -1, 3),
    None: (1, 3, -2),
}


class Adapter(NamedTuple):
    """The arguments of `adapt` that take one tracker's frames into a Layout."""

    sources: Ints  # (joints, 4): the source joints to average, padded with -1; none if nothing need change
    axes: Ints  # (dims,): the signed source axis, from 1


@shared_kernel
def adapt(positions: Floats, sources: Ints, axes: Ints) -> Floats:
    """A copy of (frames, joints, dims) positions, with the joints and axes that an `Adapter` gives."""
    if not len(sources):
        return positions.copy()
    adapted = np.empty((len(positions), len(sources), len(axes)), np.float32)
    for frame in range(len(positions)):
        for joint in range(len(sources)):
            for axis in range(len(axes)):
                total = np.float32(0)
                count = 0
                while count < sources.shape[1] and sources[joint, count] >= 0:
                    total += positions[frame, sources[joint, count], abs(axes[axis]) - 1]
                    count += 1
                mean = total if count == 1 else total / np.float32(count)
                adapted[frame, joint, axis] = mean if axes[axis] > 0 else -mean
    return adapted


class Mending(NamedTuple):
    """The arguments of `mend` for a Layout's clips."""

    bodies: int
    interchangeable: bool
    glitch: float


@shared_kernel
def mend(positions: Floats, bodies: int, interchangeable: bool, glitch: float) -> None:
    """Put a clip's bodies in order, and write NaN over its glitches."""
    if interchangeable:
        in_order(positions, bodies)
    if glitch < np.inf:
        drop_glitches(positions, bodies, glitch)


@dataclass(frozen=True)
class Layout:
    """The joints and axes that a model works in, and how it treats what the tracker lost.

    y is up, except in a flat view from above.

    Attributes
    ----------
    skeleton : Skeleton
        The joints that the model looks at.
    dims : int
        2 or 3.
    up : str or None
        The convention of the training data, which a stream assumes unless told otherwise.
    source : Skeleton
        The training data's whole skeleton, which a stream assumes likewise.
    source_dims : int
        The training data's dimensions.
    longest_gap : float
        Seconds. Over a longer gap nothing is known of the movement, so none is made up.
    flicker : float
        Seconds for which a lost joint still counts as seen in a stream. Frames farther apart are never glitches.
    absence : float
        Seconds without any joint, after which a stream starts afresh.
    glitch : float
        In radii of a body. A frame that abruptly changes it by more may be the tracker's fault.
    """

    skeleton: Skeleton
    dims: int
    up: str | None
    source: Skeleton
    source_dims: int
    longest_gap: float = 1.0
    flicker: float = 0.25
    absence: float = ABSENCE
    glitch: float = 0.25

    @classmethod
    def of(cls, recordings: Sequence[Recording], repairing: bool = True) -> "Layout":
        """What all of these training recordings have: their shared joints, less any that were never seen.

        Without `repairing`, no frame counts as a glitch, as in the two papers.
        """
        if not recordings:
            raise KinelexError("There are no recordings to learn from.")
        skeletons = list(dict.fromkeys(recording.skeleton for recording in recordings))
        first = recordings[0]
        shared = [joint for joint in first.skeleton.joints if all(other.sources(joint) for other in skeletons)]
        if not shared:
            other = next(recording for recording in recordings if recording.skeleton != first.skeleton)
            raise KinelexError(f"{first.title} and {other.title} have different skeletons, with no joint in common.")
        if others := {joint for skeleton in skeletons for joint in skeleton.joints} - set(shared):
            note(f"Left out the joints that only some recordings have: {listing(sorted(others))}.")
        unseen = _never_seen(recordings, shared)
        if len(unseen) == len(shared):
            raise KinelexError(f"Nobody is seen in any recording ({listing(each.title for each in recordings)}).")
        if unseen:
            note(f"Left out the joints that were never seen: {listing(unseen, 40)}.")
        skeleton = first.skeleton.subset(joint for joint in shared if joint not in unseen)
        layout = cls(skeleton, min(recording.dims for recording in recordings), first.up, first.skeleton, first.dims)
        return replace(layout._with_heading(recordings), glitch=layout.glitch if repairing else np.inf)

    def _with_heading(self, recordings: Sequence[Recording]) -> "Layout":
        """A body that is free to turn needs a facing. A hand does not get one: where it points is often the sign."""
        free_to_turn = self.dims == 3 or self.up is None
        if not free_to_turn or len(self.facing_pairs) or any("wrist" in joint for joint in self.source.joints):
            return self
        sample = recordings[:: 1 + len(recordings) // _SAMPLE]
        poses = [adapt(each.positions[:: 1 + len(each) // _SAMPLE].copy(), *self.adapter_for(each)) for each in sample]
        return replace(self, skeleton=with_long_axis(self.skeleton, np.concatenate(poses)))

    @property
    def facing_pairs(self) -> Ints:
        """(pairs, 3): two joints, and 0 if they run from left to right or 1 if from rear to front.

        Empty when the facing cannot be told or undone: for a lone hand, or a flat picture taken from the side. A group
        faces as its first body does.
        """
        body = self.skeleton.member
        across = [(f"left_{part}", f"right_{part}", 0) for part in ("hip", "shoulder")]
        pairs = [(*body.heading, 1)] if body.heading else across
        known = [(body.index(a), body.index(b), kind) for a, b, kind in pairs if a in body and b in body]
        return np.array(known if self.dims == 3 or self.up is None else [], np.int64).reshape(-1, 3)

    def whole(self, skeleton: Skeleton) -> Skeleton:
        """One body's skeleton as that of a group like the training data's, if they were of a group."""
        if isinstance(self.source, Group) and not isinstance(skeleton, Group):
            return Group(skeleton, self.source.bodies, self.source.sided)
        return skeleton

    def adapter(self, skeleton: Skeleton, dims: int, up: str | None) -> Adapter:
        """How to take frames of this kind into the layout, or an error that says why they do not fit."""
        check_up(up, dims)
        return _adapter(self, skeleton, dims, up)

    def adapter_for(self, recording: Recording) -> Adapter:
        """`adapter`, with the recording's title in the error."""
        try:
            return _adapter(self, recording.skeleton, recording.dims, recording.up)
        except KinelexError as error:
            raise KinelexError(f"{recording.title}: {error}") from None

    def conform(self, recording: Recording) -> Floats:
        """The recording's positions in this layout, with NaN where a joint was not seen or the tracker glitched."""
        positions = adapt(recording.positions, *self.adapter_for(recording))
        mend(positions, *self.mending(recording.fps))
        return positions

    def mending(self, fps: float | None) -> Mending:
        quick = fps is None or 1 / fps <= self.flicker  # any slower, one frame may be a whole action
        return Mending(self.skeleton.bodies, self.skeleton.interchangeable > 1, self.glitch if quick else np.inf)

    def recording(self, positions: Floats, fps: float | None = None, times: Floats | None = None) -> Recording:
        """A Recording of positions that are in this layout already."""
        return Recording(positions, self.skeleton, fps, times, up=None if self.up is None and self.dims == 2 else "y")

    def reduced(self, clip: Recording) -> Recording:
        """The same clip with only this layout's joints and axes."""
        return self.recording(self.conform(clip), clip.fps, clip.times).replace(name=clip.name, subject=clip.subject)

    def filled(self, recording: Recording) -> Floats:
        """`conform` with the gaps filled. Only a joint that the recording never shows is still NaN."""
        longest = np.inf if recording.times is None else self.longest_gap
        return fill_gaps(self.conform(recording), recording.clock, longest)

    def unseen(self, recordings: Sequence[Recording]) -> dict[str, list[str]]:
        """By title, the layout's joints that a recording never shows, for those that show some and not all."""
        found = {}
        for recording in recordings:
            if np.isnan(recording.positions[:1].sum()) and recording.seen.any():
                found[recording.title] = _never_seen([recording], list(self.skeleton.joints))
        return {title: joints for title, joints in found.items() if joints}


def note_unseen(unseen: Mapping[str, list[str]]) -> None:
    """Make one note of all that `Layout.unseen` found."""
    if joints := dict.fromkeys(joint for each in unseen.values() for joint in each):
        note(f"The model uses joints that are never seen in {listing(unseen, 3)}: {listing(joints, 40)}.")


@lru_cache(maxsize=64)
def _adapter(layout: Layout, skeleton: Skeleton, dims: int, up: str | None) -> Adapter:
    if skeleton.bodies != layout.skeleton.bodies:
        raise KinelexError(
            f"the model was trained on {_bodies(layout.skeleton)}, but this is {_bodies(skeleton)}. "
            "kx.together joins the bodies that kx.read gives."
        )
    sources = [skeleton.sources(joint) for joint in layout.skeleton.joints]
    if lacking := [joint for joint, found in zip(layout.skeleton.joints, sources, strict=True) if not found]:
        raise KinelexError(
            f"the model needs joints that this skeleton lacks: {listing(lacking, 40)}. "
            "Train on the joints that both have (--joints)."
        )
    if dims < layout.dims:
        raise KinelexError("the model was trained in 3D, but these positions are 2D. Train on 2D recordings.")
    if layout.dims == 2 and (up is None) != (layout.up is None):
        raise KinelexError(f"the model was trained with up={layout.up!r}; views from above and from the side differ.")
    axes = (1, 2) if layout.dims == 2 and up is None else UPRIGHT[up][: layout.dims]
    same = skeleton.joints == layout.skeleton.joints and axes == (1, 2, 3)[:dims]
    return Adapter(padded_sources([] if same else sources), np.array(axes))


def _bodies(skeleton: Skeleton) -> str:
    return "one body" if skeleton.bodies == 1 else f"{skeleton.bodies} bodies together"


def padded_sources(sources: Sequence[tuple[int, ...]]) -> Ints:
    """What `Skeleton.sources` gives for some joints, as `adapt` takes it."""
    return np.array([found + (-1,) * (4 - len(found)) for found in sources], np.int64).reshape(-1, 4)


def _never_seen(recordings: Sequence[Recording], joints: list[str]) -> list[str]:
    for recording in recordings:
        if not joints:
            break
        seen = recording.seen.sum(axis=0) > 0
        joints = [joint for joint in joints if not seen[list(recording.skeleton.sources(joint))].all()]
    return joints
