"""The one place that settles what files leave unsaid. It does so once for all files of one tracker.

What the user gives comes first, then what the format states, then what a model remembers, and last what the poses show.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import listing, note
from kinelex.core.read_options import AUTO, ReadOptions
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.axes import SPELLED, is_upright_picture, likely_up, standing_axis, usual_up
from kinelex.io.inference.camera import are_fractions
from kinelex.io.inference.clock import likely_unit, note_unit
from kinelex.io.inference.joints import sample_of
from kinelex.io.inference.skeleton import in_order, skeleton_of
from kinelex.io.poses import Poses
from kinelex.io.video.feeder import HAND, JOINTS, Tracking

_POSES_JUDGED = 256
_FRAMES_THAT_SHOW_A_UNIT = 10
_LARGEST_SMALL_SCALE = 30  # metres and fractions are below it, and pixels and millimetres above


class Precedent(NamedTuple):
    """How the files that a model was trained on were read. Later files with the same joints are read alike.

    Attributes
    ----------
    skeleton : Skeleton
        The whole skeleton of those files.
    up : str or None
        The axis that points up in them; None for a view from above.
    """

    skeleton: Skeleton
    up: str | None


@dataclass(frozen=True)
class Knowledge:
    """What is known before a file is opened. `given` must fit the file; the others are used where they do."""

    given: ReadOptions
    remembered: ReadOptions
    precedent: Precedent | None = None

    @property
    def fps(self) -> float | None:
        return self.given.fps or self.remembered.fps

    @property
    def mirrored(self) -> bool:
        return self.given.mirrored or self.remembered.mirrored

    @cached_property
    def tracking(self) -> Tracking:
        """For a video: the tracker with most of the joints that the user asks for or a model needs; else a body's."""
        wanted = self.given.skeleton or self.remembered.skeleton or (self.precedent and self.precedent.skeleton)
        joints = set(wanted.joints if isinstance(wanted, Skeleton) else ())
        skeleton = max(JOINTS, key=lambda name: len(joints.intersection(JOINTS[name])))
        return Tracking(skeleton, 1 if skeleton == HAND else self.given.people or self.remembered.people or 1)


@dataclass(frozen=True)
class Conventions:
    skeleton: Skeleton
    columns: list[int]  # where the files have each joint; -1 for one that they lack
    up: str | None
    in_fractions: bool  # of a picture's width and height
    time_units: dict[str, str]  # for each file


def tracker_of(poses: Poses) -> Hashable:
    """Equal for files that one tracker may have written: they agree in all that they state, and in scale."""
    first_poses = sample_of(poses.positions, 4)
    large = bool((np.abs(first_poses) > _LARGEST_SMALL_SCALE).any())
    joints = (poses.skeleton, tuple(poses.names or ()), tuple(poses.presets), tuple(poses.places or ()))
    return joints, poses.positions.shape[1:], poses.up, poses.usual_up, poses.time_unit, large


def settle(files: Mapping[str, Poses], known: Knowledge) -> Conventions:
    """The conventions of one tracker's files, by their names."""
    first = next(iter(files.values()))
    samples = {name: sample_of(poses.positions) for name, poses in files.items()}
    pooled = np.concatenate(list(samples.values()))
    pooled = pooled[:: 1 + len(pooled) // _POSES_JUDGED]
    trained_on = known.precedent.skeleton if known.precedent else None
    skeleton, columns = skeleton_of(
        replace(first, positions=pooled), known.given.skeleton, known.remembered.skeleton, trained_on
    )
    pooled = in_order(pooled, columns)
    fractions = are_fractions(pooled)
    up = _stated_up(first, known)
    if up == AUTO:
        ordered = {name: in_order(sample, columns) for name, sample in samples.items()}
        up = _shown_up(first, skeleton, ordered, pooled, fractions, known.precedent)
    from_picture = up == "-y" or pooled.shape[2] == 2 or (known.given.image_size is not None and first.up == AUTO)
    return Conventions(skeleton, columns, up, fractions and from_picture, _time_units(files, known.fps))


def _stated_up(poses: Poses, known: Knowledge) -> str | None:
    remembered = known.remembered.up
    if known.given.up != AUTO:
        return known.given.up
    if poses.up != AUTO and not (poses.up == "-y" and remembered is None):  # a picture may be taken from above
        if poses.often_from_above and remembered == AUTO:
            note("The recording is read as seen from the side. For a camera above the animal, give --up none.")
        return poses.up
    return remembered if _has_axis(poses, remembered) else AUTO


def _shown_up(
    poses: Poses,
    skeleton: Skeleton,
    samples: Mapping[str, Floats],
    pooled: Floats,
    fractions: bool,
    precedent: Precedent | None,
) -> str | None:
    as_trained = precedent and precedent.skeleton.joints == skeleton.joints and _has_axis(poses, precedent.up)
    usual = precedent.up if precedent and as_trained else poses.usual_up or usual_up(skeleton, pooled)
    known_tracker = as_trained or poses.usual_up or (fractions and skeleton.name)
    if known_tracker and is_upright_picture(pooled, usual):
        return usual
    shown = {name: standing_axis(skeleton, sample, usual) for name, sample in samples.items()}
    up = likely_up(list(shown.values()), usual)
    if up != usual:
        note(f"The files do not say which way is up, and were read with {SPELLED[up]}, as the body stands. See --up.")
    if up and (others := [name for name, axis in shown.items() if axis not in (None, up)]):
        note(
            f"{listing(others, 3)}: read with {SPELLED[up]} like the other files, so the body lies or is upside down. "
            "If the axes differ, convert these files with --up."
        )
    return up


def _has_axis(poses: Poses, up: str | None) -> bool:
    return poses.positions.shape[2] == 3 or up not in ("z", "-z")


def _time_units(files: Mapping[str, Poses], fps: float | None) -> dict[str, str]:
    """A file that is too short to show the unit of its times has that of the longest."""
    stamps = {name: poses.times for name, poses in files.items() if poses.times is not None and not poses.time_unit}
    units = {name: poses.time_unit or "seconds" for name, poses in files.items()}
    longest: Sequence[str] = sorted(stamps, key=lambda name: len(stamps[name]), reverse=True)
    for name in longest:
        if name == longest[0] or len(stamps[name]) >= _FRAMES_THAT_SHOW_A_UNIT:
            units[name] = likely_unit(stamps[name], files[name].usual_fps or fps)
            note_unit(units[name])
        else:
            units[name] = units[longest[0]]
    return units
