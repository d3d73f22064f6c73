"""The default recogniser's descriptor: a clip's covariance, and the typical moments that each limb passes.

A signature is (2, size). Its first half is the same for a clip's mirror image, and its second half changes sign, so a
linear model can treat left and right alike or apart, without a mirrored copy of any clip. The first half has length 1,
or else symmetric movements would resemble everything more than one-sided ones do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.recording import Recording
from kinelex.descriptors import covariance, moments
from kinelex.descriptors.limb_motion import limb_motion, limb_rows, mean_posture
from kinelex.preprocess.body import Body
from kinelex.preprocess.layout import Layout
from kinelex.storable import Storable

_MOMENTS_WEIGHT = 0.6  # beside 1 for the covariance


@dataclass(frozen=True)
class Signature(Storable):
    """Learnt without labels: the body's build, its main axes of movement, and typical moments of each limb."""

    body: Body
    centre: Floats  # (rows,)
    axes: Floats  # (2, axes, rows)
    moments: Floats  # (rows of the limbs, moments): each limb's own, one above the other

    @classmethod
    def learn(cls, clips: Sequence[Recording], layout: Layout, random: np.random.Generator) -> "Signature":
        body = Body.learn(clips, layout)
        paths = np.array([body.standard_path(layout.filled(clip), clip.clock) for clip in clips])
        centre = mean_posture(paths, body)
        motions = [limb_motion(path, body.links, body.limbs, body.spans, body.mirror, centre) for path in paths]
        plain, mirrored = (
            np.hstack(side) for side in zip(*(np.hsplit(each[:, ::2], 2) for each in motions), strict=True)
        )
        typical = [moments.typical_moments(limb, random) for limb in np.split(plain, limb_rows(body)[1:])[:-1]]
        return cls(body, centre, covariance.main_axes(plain, mirrored, random), np.vstack(typical))

    @property
    def size(self) -> int:
        return covariance.SIZE + (len(self.body.limbs) - 1) * moments.SIZE

    def describe(self, paths: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Standard paths' (paths, 2, size) signatures, and each one's sway: how far its liveliest joint roams."""
        body, signatures = self.body, np.empty((len(paths), 2, self.size), np.float32)
        learnt = body.links, body.limbs, body.spans, body.mirror, self.centre, self.axes, self.moments
        return signatures, np.array(
            [_describe(path, *learnt, out) for path, out in zip(paths, signatures, strict=True)]
        )


@kernel
def _describe(
    path: Floats,
    links: Ints,
    limbs: Ints,
    spans: Ints,
    mirror: Ints,
    centre: Floats,
    axes: Floats,
    typical: Floats,
    out: Floats,
) -> float:
    motion, count, rows_per_link = (
        limb_motion(path, links, limbs, spans, mirror, centre),
        len(limbs) - 1,
        len(typical) // len(links),
    )
    covariance.covariance(motion, axes, out[0], out[1])
    for limb in range(count):
        first, stop, at = (
            rows_per_link * limbs[limb],
            rows_per_link * limbs[limb + 1],
            covariance.SIZE + limb * moments.SIZE,
        )
        moments.passed_moments(
            motion[first:stop], typical[first:stop], _MOMENTS_WEIGHT / count, out[0][at:], out[1][at:]
        )
    scale = np.float32(1 / np.sqrt(np.dot(out[0], out[0])))
    for half in range(2):
        for entry in range(out.shape[1]):
            out[half, entry] *= scale
    return _sway(path)


@kernel
def _sway(path: Floats) -> float:
    coordinates, sway = path.reshape(len(path), -1), np.float32(0)
    for column in range(coordinates.shape[1]):
        low = high = coordinates[0, column]
        for frame in range(1, len(path), 2):
            low, high = min(low, coordinates[frame, column]), max(high, coordinates[frame, column])
        sway = max(sway, high - low)
    return float(sway)
