"""Taking size, place, facing, speed and missing joints out of a clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.preprocess.bones import body_size, bone_length
from kinelex.preprocess.facing import face_forward, rightward, turn
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.limbs import find_limbs
from kinelex.preprocess.pacing import effort_clock, resample
from kinelex.storable import Storable

FRAMES = 24
_FINE_FRAMES = 40
_EFFORT_SHARE = 0.6
_MOST_LANDMARKS = 12


@dataclass(frozen=True)
class Body(Storable):
    """A skeleton's build, as learnt from the training people. Lengths are in mean bones."""

    links: Ints  # (joints, 2): parent and child, limb by limb
    limbs: Ints  # (limbs + 1,): the link at which each limb starts
    rest: Floats  # (joints, dims): the mean of each link, for joints that a clip never shows
    lengths: Floats  # (joints,): the mean length of each link
    spans: Ints  # (spans, 2): pairs among the limbs' ends and middles, such as a hand and the head
    facing: Ints
    mirror: Ints

    @classmethod
    def learn(cls, clips: Sequence[Recording], layout: Layout) -> "Body":
        facing = layout.facing_pairs
        poses = np.concatenate([face_forward(layout.filled(clip)[[len(clip) // 2]], facing) for clip in clips])
        links, limbs = find_limbs(layout.skeleton, poses / _sizes(poses, layout.skeleton.tree))
        bones = (poses[:, links[:, 1]] - poses[:, links[:, 0]]) / _sizes(poses, links[1:])
        landmarks = np.unique(links[np.r_[0, limbs[1:] - 1, (limbs[:-1] + limbs[1:] - 1) // 2][:_MOST_LANDMARKS], 1])
        spans = np.stack([landmarks[side] for side in np.triu_indices(len(landmarks), 1)], axis=1)
        rest, lengths = _mean_of_seen(bones), _mean_of_seen(np.linalg.norm(bones, axis=2))
        return cls(links, limbs, rest, lengths, spans, facing, layout.skeleton.mirror_order)

    def standard_path(self, positions: Floats, clock: Floats) -> Floats:
        """Gap-filled positions as FRAMES whole poses that face forward, in mean bones, starting at the origin."""
        return _standard_path(positions, clock, self.links, self.rest, self.lengths, self.facing)


def _sizes(poses: Floats, tree: Ints) -> Floats:
    return np.array([body_size(pose[None], tree) for pose in poses], np.float32)[:, None, None]


def _mean_of_seen(values: Floats) -> Floats:
    return np.asarray(np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1), np.float32)


@kernel
def _standard_path(
    positions: Floats, clock: Floats, links: Ints, rest: Floats, lengths: Floats, facing: Ints
) -> Floats:
    path = resample(positions, clock, int(np.int64(_FINE_FRAMES)))  # Numba would compile it anew for each constant
    x, z = rightward(path, facing)
    path = turn(path, x, z)
    frames, joints, dims = path.shape
    measured, expected, anchor = 0.0, 0.0, -1
    for link in range(joints):
        parent, child = links[link, 0], links[link, 1]
        if anchor < 0 and not np.isnan(path[0, child, 0]):
            anchor = child
        if not np.isnan(path[0, parent, 0] + path[0, child, 0]):
            for frame in range(0, frames, 4):
                measured += bone_length(path[frame], parent, child)
                expected += lengths[link]
    if anchor >= 0 and not (measured > 0 and expected > 0):  # a lone point has only its own path to go by
        expected, measured = frames, 1e-20
        for frame in range(frames):
            measured += bone_length(path.reshape(-1, dims), anchor, frame * joints + anchor)
    scale = np.float32(expected / measured)
    standard = np.zeros((frames, joints, dims), np.float32)
    for link in range(joints if anchor >= 0 else 0):
        # A joint that was never seen rests on its parent; a root follows the first joint that was.
        parent, child = links[link, 0], links[link, 1]
        source = child if link else anchor
        for axis in range(dims):
            origin = path[0, anchor, axis]
            for frame in range(frames):
                value = (path[frame, source, axis] - origin) * scale
                standard[frame, child, axis] = (
                    standard[frame, parent, axis] + rest[link, axis] if np.isnan(value) else value
                )
    return resample(standard, effort_clock(standard, _EFFORT_SHARE), int(np.int64(FRAMES)))
