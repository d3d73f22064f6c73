"""Each moment of a clip as the posture and velocity of its limbs, beside the same for its mirror image."""

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.preprocess.body import FRAMES, Body

# Lengths are in mean bones.
_SHORT_BONE = 0.2  # below this, as when it points at the camera, a bone's direction fades out
_TOUCHING = 0.5
_SLOW_CLIP = 0.04  # a frame; below this, a clip's speed is not scaled up, since it is mostly jitter
# The weights of posture beside velocity.
_RESTING_LIMB, _ACTIVE_LIMB, _SPAN_WEIGHT = 1.1, 3.6, 8.0


def limb_rows(body: Body) -> Ints:
    """The row of `limb_motion` at which each limb starts. The spans start at the last."""
    return np.asarray(4 * body.rest.shape[1] * body.limbs)


def mean_posture(paths: Floats, body: Body) -> Floats:
    """The `centre` for `limb_motion`, from (clips, FRAMES, joints, dims) standard paths."""
    poses = paths[:, ::4]
    bones, spans = (poses[:, :, pairs[:, 1]] - poses[:, :, pairs[:, 0]] for pairs in (body.links, body.spans))
    centre = np.zeros((*bones.shape[2:], 4))
    centre[..., 0] = (bones / np.hypot(np.linalg.norm(bones, axis=3, keepdims=True), _SHORT_BONE)).mean(axis=(0, 1))
    distances = _SPAN_WEIGHT * np.hypot(np.linalg.norm(spans, axis=3), _TOUCHING) ** 0.25
    return np.append(centre, distances.mean(axis=(0, 1))).astype(np.float32)


@kernel
def limb_motion(path: Floats, links: Ints, limbs: Ints, spans: Ints, mirror: Ints, centre: Floats) -> Floats:
    """(rows, 2 * FRAMES): the frames of a standard path, then those of its mirror image.

    Each axis of each link has four rows: its direction, and its end's velocity just before, now and just after.
    The spans' distances follow. `centre` is the training people's mean posture, and is taken off.
    """
    place, speed = _both_sides(path, mirror)
    rows, dims = np.empty((len(centre), 2 * FRAMES), np.float32), path.shape[2]
    for limb in range(len(limbs) - 1):
        first, stop = 4 * dims * limbs[limb], 4 * dims * limbs[limb + 1]
        _describe_limb(place, speed, links[limbs[limb] : limbs[limb + 1]], centre[first:stop], rows[first:stop])
    for span in range(len(spans)):
        row = len(rows) - len(spans) + span
        _squared_distances(place, spans[span, 0], spans[span, 1], rows[row])
        for column in range(2 * FRAMES):
            # The distance's fourth root magnifies near misses as a logarithm would, and is far cheaper.
            root = np.sqrt(np.sqrt(np.sqrt(rows[row, column] + np.float32(_TOUCHING**2))))
            rows[row, column] = np.float32(_SPAN_WEIGHT) * root - centre[row]
    return rows


@kernel
def _both_sides(path: Floats, mirror: Ints) -> tuple[Floats, Floats]:
    """Positions and velocities as (joints, dims, 2 * FRAMES). Velocities are in units of the clip's mean speed."""
    _, joints, dims = path.shape
    place, speed = np.empty((joints, dims, 2 * FRAMES), np.float32), np.empty((joints, dims, 2 * FRAMES), np.float32)
    energy = np.float32(0)
    for joint in range(joints):
        for axis in range(dims):
            here, step = place[joint, axis], speed[joint, axis]
            for frame in range(FRAMES):
                here[frame] = path[frame, joint, axis]
            step[0], step[FRAMES - 1] = here[1] - here[0], here[FRAMES - 1] - here[FRAMES - 2]
            for frame in range(1, FRAMES - 1):
                step[frame] = (here[frame + 1] - here[frame - 1]) * np.float32(0.5)
            for frame in range(FRAMES):
                energy += step[frame] ** 2
    level = np.float32(1 / np.sqrt(energy / (joints * FRAMES) + _SLOW_CLIP**2))
    for joint in range(joints):
        for axis in range(dims):
            sign = np.float32(1 if axis else -1)
            for frame in range(FRAMES):
                speed[joint, axis, frame] *= level
                place[mirror[joint], axis, FRAMES + frame] = sign * place[joint, axis, frame]
                speed[mirror[joint], axis, FRAMES + frame] = sign * speed[joint, axis, frame]
    return place, speed


@kernel
def _describe_limb(place: Floats, speed: Floats, links: Ints, centre: Floats, rows: Floats) -> None:
    dims, share = place.shape[1], np.float32(1 / np.sqrt(len(links)))
    squares, weights = np.empty(2 * FRAMES, np.float32), np.empty(2 * FRAMES, np.float32)
    for side in (0, FRAMES):
        energy = np.float32(0)
        for link in range(len(links)):
            for axis in range(dims):
                row, source = 4 * (link * dims + axis), speed[links[link, 1], axis]
                for frame in range(FRAMES):
                    now = share * source[side + frame]
                    rows[row + 1, side + frame] = share * source[side + max(frame - 1, 0)]
                    rows[row + 2, side + frame] = now
                    rows[row + 3, side + frame] = share * source[side + min(frame + 1, FRAMES - 1)]
                    energy += now * now
        # How a limb is held says less when that limb takes no part.
        activity = np.sqrt(energy / (energy + FRAMES))
        weights[side : side + FRAMES] = share * (_RESTING_LIMB + (_ACTIVE_LIMB - _RESTING_LIMB) * activity)
    for link in range(len(links)):
        parent, child = links[link, 0], links[link, 1]
        _squared_distances(place, parent, child, squares)
        for axis in range(dims):
            row = 4 * (link * dims + axis)
            for column in range(2 * FRAMES):
                length = np.sqrt(squares[column] + np.float32(_SHORT_BONE**2))
                direction = (place[child, axis, column] - place[parent, axis, column]) / length
                rows[row, column] = weights[column] * (direction - centre[row])


@kernel
def _squared_distances(place: Floats, a: int, b: int, squares: Floats) -> None:
    squares[:] = 0
    for axis in range(place.shape[1]):
        for column in range(len(squares)):
            squares[column] += (place[b, axis, column] - place[a, axis, column]) ** 2
