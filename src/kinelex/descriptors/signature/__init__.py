"""The default recogniser's descriptor: a clip's covariance, and the prototypes that each limb passes.

A signature is (2, size). Its first half is the same for a clip's mirror image, and its second half changes sign, so a
linear model can treat left and right alike or apart, without training on mirrored clips. The first half has length 1,
or else symmetric movements would resemble everything more than one-sided ones do. A group's is the mean
of its signatures from each body's viewpoint, so the bodies' order leaves no trace.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinelex._util.jit import aligned, kernel, shared_kernel
from kinelex._util.numerics import sum_of_squares
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.descriptors.signature import covariance, prototypes
from kinelex.descriptors.signature.constants import SignatureConstants, constants_for
from kinelex.descriptors.signature.limb_motion import ROWS, limb_motion, mean_posture
from kinelex.descriptors.signature.path import Anatomy, standard_path, viewpoints
from kinelex.preprocess.layout import Layout


class Signature(NamedTuple):
    """Learnt without labels: the body's build, its main axes of movement, and prototypes of each limb."""

    anatomy: Anatomy
    centre: Floats  # (rows,)
    axes: Floats  # (2, AXES, rows)
    prototypes: Floats  # (rows of the limbs, PROTOTYPES): each limb's own, one above the other
    constants: SignatureConstants

    @classmethod
    def learn(
        cls, clips: Sequence[Recording], layout: Layout, scarcity: float, random: np.random.Generator
    ) -> "Signature":
        anatomy = Anatomy.learn(clips, layout)
        constants = constants_for(layout.skeleton.member, scarcity)
        pacing = (constants.fine_frames, constants.effort_share)
        paths = np.array([standard_path(layout.filled(clip), clip.clock, anatomy, *pacing) for clip in clips])
        paths = viewpoints(paths, anatomy)
        centre = mean_posture(paths, anatomy, constants)
        motions = [limb_motion(path, anatomy, centre, constants)[:, ::2] for path in paths]
        plain, mirrored = map(np.hstack, zip(*(np.hsplit(motion, 2) for motion in motions), strict=True))
        limbs = np.split(plain, ROWS * layout.dims * anatomy.limbs[1:])[:-1]
        drawn = np.vstack([prototypes.draw_prototypes(limb, constants.faint, random) for limb in limbs])
        return cls(anatomy, centre, aligned(covariance.main_axes(plain, mirrored, random)), aligned(drawn), constants)

    @property
    def size(self) -> int:
        return _size(self.anatomy.limbs)

    def path(self, positions: Floats, clock: Floats) -> Floats:
        """The standard path of gap-filled positions."""
        return standard_path(positions, clock, self.anatomy, self.constants.fine_frames, self.constants.effort_share)

    def paths(self, clips: Sequence[Recording], layout: Layout) -> list[Floats]:
        return [self.path(layout.filled(clip), clip.clock) for clip in clips]

    def describe(self, paths: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
        """Standard paths' (paths, 2, size) signatures, and two plain measures that a signature hardly shows.

        Their (paths,) amplitudes are how far the liveliest joint roams. Their (paths, spans) shapes are the mean
        distances between joints, which neither a turn nor a mirror changes.
        """
        return describe_paths(np.array(paths), self)


@shared_kernel
def describe_paths(paths: Floats, learnt: Signature) -> tuple[Floats, Floats, Floats]:
    """`Signature.describe`, which adds up each clip's `viewpoints`."""
    views = viewpoints(paths, learnt.anatomy)
    size = _size(learnt.anatomy.limbs)
    signatures = np.zeros((len(paths), 2, size), np.float32)
    amplitudes = np.zeros(len(paths))
    shapes = np.zeros((len(paths), len(learnt.anatomy.spans)), np.float32)
    part = np.empty((2, size), np.float32)
    for view in range(len(views)):
        clip = view // learnt.anatomy.interchangeable
        _describe_view(views[view], learnt, part[0], part[1], shapes[clip])
        for half in range(2):
            for entry in range(size):
                signatures[clip, half, entry] += part[half, entry]
        amplitudes[clip] = max(amplitudes[clip], _amplitude(views[view].reshape(views.shape[1], -1)))
    for clip in range(len(signatures)):
        scale = np.float32(1 / np.sqrt(sum_of_squares(signatures[clip, 0])))
        for half in range(2):
            for entry in range(size):
                signatures[clip, half, entry] *= scale
    return signatures, amplitudes, shapes


@kernel
def _size(limbs: Ints) -> int:
    return covariance.SIZE + (len(limbs) - 1) * prototypes.SIZE


@kernel
def _describe_view(path: Floats, learnt: Signature, kept: Floats, reversed_: Floats, shape: Floats) -> None:
    anatomy, centre, axes, all_prototypes, constants = learnt
    limbs = len(anatomy.limbs) - 1
    rows_per_link = ROWS * path.shape[-1]
    weight = constants.prototype_weight / limbs
    motion = limb_motion(path, anatomy, centre, constants)
    first_span = len(motion) - len(shape)
    share = np.float32(1 / motion.shape[1] / anatomy.interchangeable)
    for span in range(len(shape)):
        for column in range(motion.shape[1]):
            shape[span] += motion[first_span + span, column] * share
    covariance.covariance(motion, axes, constants.flattening, kept, reversed_)
    for limb in range(limbs):
        own = slice(rows_per_link * anatomy.limbs[limb], rows_per_link * anatomy.limbs[limb + 1])
        votes, best = prototypes.closeness(motion[own], all_prototypes[own], constants.faint)
        at = covariance.SIZE + limb * prototypes.SIZE
        prototypes.soft_histograms(votes, best, constants.inverse_temperature, weight, kept[at:], reversed_[at:])


@kernel
def _amplitude(path: Floats) -> float:
    """The widest range of any column of (frames, coordinates), over the first frame and every other one after it."""
    amplitude = np.float32(0)
    for column in range(path.shape[1]):
        low = high = path[0, column]
        for frame in range(1, len(path), 2):
            low, high = min(low, path[frame, column]), max(high, path[frame, column])
        amplitude = max(amplitude, high - low)
    return float(amplitude)
