"""Numbers without names: working out which are joints, from how well each reading makes a body."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, note
from kinelex.core.presets import PRESETS
from kinelex.io.inference import joints
from kinelex.io.inference.camera import are_fractions
from kinelex.io.inference.missing import hide_placeholders, hide_unsure
from kinelex.io.inference.numbering import FACE_POINTS, presets_for
from kinelex.io.poses import Poses, check_shape, empty_poses

_LEAST_CONFIDENCE = 0.1
_MOST_LEAD = 3
_MOST_CLASSES = 10_000
_WORST_FIT = 0.7


class Packing(NamedTuple):
    lead: int  # columns before the first joint, such as a frame number and a time
    joints: int
    width: int  # numbers for each joint

    @property
    def columns(self) -> slice:
        return slice(self.lead, self.lead + self.joints * self.width)


def holistic_points(rows: Floats) -> Floats | None:
    """(frames, 75, 4) from rows in which MediaPipe Holistic's body has a visibility, but its face and hands do not."""
    body = 33 * 4
    hands = 42 * 3
    if (face := rows.shape[1] - body - hands) not in (0, *(3 * count for count in FACE_POINTS)):
        return None
    note(f"The numbers were read as MediaPipe Holistic's body and hands{', without its face' if face else ''}.")
    points = np.ones((len(rows), 75, 4), np.float32)
    points[:, :33] = rows[:, :body].reshape(-1, 33, 4)
    points[:, 33:, :3] = rows[:, -hands:].reshape(-1, 42, 3)
    return points


def packing_of(rows: Floats, count: int | None) -> Packing:
    """How rows of numbers divide into joints. `count` is the number of joints, where the user gave a skeleton."""
    packings = list(_packings(rows, {count} if count else set()))
    if len(packings) == 1:
        return packings[0]
    packings = packings or list(_packings(rows, {len(preset.joints) for preset in PRESETS.values()}))
    fits = {packing: _misfit(rows, packing) for packing in packings}
    if fits and fits[best := min(fits, key=fits.__getitem__)] < _WORST_FIT:
        return best
    if len(packings) == 1 or (packings and count):
        return min(packings)
    raise KinelexError(
        f"its {rows.shape[1]} numbers a frame have no names, and form no known skeleton. "
        "Give the joints with --skeleton, or add a header such as nose_x, nose_y."
    )


def poses_of(points: Floats) -> Poses:
    """From (poses, joints, 2 to 4)."""
    check_shape(*points.shape)
    dims = dims_of(points)
    positions = np.array(points[..., :dims], np.float32, order="C")
    if points.shape[2] > dims:
        hide_unsure(positions, points[..., dims], _LEAST_CONFIDENCE)
    return Poses(positions, presets=presets_for(dims))


def nobody(frames: int) -> Poses:
    """For a file in which no joint is ever seen, so that any skeleton fits it."""
    return Poses(empty_poses(frames, 0, 3), presets=presets_for(3))


def dims_of(points: Floats) -> int:
    """The last number of a point is a confidence if it is a fourth, a fraction beside pixels, or mostly near 1."""
    if points.shape[2] != 3:
        return min(points.shape[2], 3)
    sample = joints.sample_of(points, 1000)
    scores = not ((sample[..., 2] < 0) | (sample[..., 2] > 1.5)).any() and (sample[..., 2] > 0).any()
    if scores and are_fractions(sample) and np.nanmax(sample[..., 2]) <= 1 and np.nanmedian(sample[..., 2]) > 0.7:
        return 2
    return 2 if scores and (np.abs(sample[..., :2]) > 30).any() else 3


def may_be_classes(values: Floats) -> bool:
    """Whether they are small whole numbers."""
    return bool(((values % 1 == 0) & (np.abs(values) < _MOST_CLASSES)).all())


def _packings(rows: Floats, counts: set[int]) -> Iterator[Packing]:
    """Those that leave over no more than the first columns which look like counters or clocks, and a last class."""
    start = rows[:, :_MOST_LEAD].T
    counters = [
        bool((column % 1 == 0).all() or (np.diff(column) >= 0).mean() > 0.95) for column in start if len(column) > 1
    ]
    most = [*counters, False].index(False) if len(rows) > 1 else _MOST_LEAD
    ends = [rows.shape[1]]
    if may_be_classes(rows[:, -1]) and not (rows[:, -4:-1] % 1 == 0).all(axis=0).any():  # unlike whole pixels
        ends.append(rows.shape[1] - 1)
    for end, count, width in product(ends, sorted(counts), (2, 3, 4)):
        if 0 <= (lead := end - count * width) <= most:
            yield Packing(lead, count, width)


def _misfit(rows: Floats, packing: Packing) -> float:
    points = rows[:, packing.columns].reshape(len(rows), packing.joints, packing.width)
    positions = poses_of(points).positions
    hide_placeholders(positions)
    sample = joints.sample_of(positions)
    skeletons = (joints.preset(name) for name, preset in PRESETS.items() if len(preset.joints) == packing.joints)
    return min((fit for each in skeletons if (fit := joints.misfit(each, sample)) >= 0), default=np.inf)
