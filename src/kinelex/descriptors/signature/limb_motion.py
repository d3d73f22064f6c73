"""Each frame of a clip as the posture and velocity of its limbs, beside the same for its mirror image."""

import numpy as np

from kinelex._util.jit import kernel, shared_kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.descriptors.signature.constants import FRAMES, SignatureConstants
from kinelex.descriptors.signature.path import Anatomy
from kinelex.preprocess.normalisation import bones_of

ROWS = 4  # for each axis of each link: its direction, and its end's velocity before, speed now and velocity after


def mean_posture(paths: Floats, anatomy: Anatomy, constants: SignatureConstants) -> Floats:
    """The `centre` for `limb_motion`, from (clips, FRAMES, joints, dims) standard paths."""
    bones = bones_of(paths[:, ::4], anatomy.links[: anatomy.limbs[-1]])
    directions = bones / np.hypot(np.linalg.norm(bones, axis=3, keepdims=True), constants.short_bone)
    centre = np.zeros((*bones.shape[2:], ROWS))
    centre[..., 0] = directions.mean(axis=(0, 1))
    spans = np.linalg.norm(bones_of(paths[:, ::4], anatomy.spans), axis=3)
    distances = constants.span_weight * np.hypot(spans, constants.touching) ** 0.25
    return np.append(centre, distances.mean(axis=(0, 1))).astype(np.float32)


@shared_kernel
def limb_motion(path: Floats, anatomy: Anatomy, centre: Floats, constants: SignatureConstants) -> Floats:
    """Of a standard path: (rows, 2 * FRAMES), with the mirror image's frames last.

    The links' rows come limb by limb, and the spans' distances follow. `centre` is the training people's mean posture,
    and is taken off.
    """
    place, speed = _places_and_speeds(path, anatomy.mirror, constants.slow_clip)
    rows = np.empty((len(centre), 2 * FRAMES), np.float32)
    for limb in range(len(anatomy.limbs) - 1):
        first, stop = anatomy.limbs[limb], anatomy.limbs[limb + 1]
        own = slice(ROWS * place.shape[1] * first, ROWS * place.shape[1] * stop)
        _describe_limb(place, speed, anatomy.links[first:stop], centre[own], constants, rows[own])
    for row, (one, other) in enumerate(anatomy.spans, len(rows) - len(anatomy.spans)):
        _squared_distances(place, one, other, rows[row])
        for column in range(2 * FRAMES):
            # The distance's fourth root magnifies near misses as a logarithm would, and is far cheaper.
            root = np.sqrt(np.sqrt(np.sqrt(rows[row, column] + np.float32(constants.touching**2))))
            rows[row, column] = np.float32(constants.span_weight) * root - centre[row]
    return rows


@kernel
def _places_and_speeds(path: Floats, mirror: Ints, slow_clip: float) -> tuple[Floats, Floats]:
    """Positions and velocities as (joints, dims, 2 * FRAMES). Velocities are in units of the clip's mean speed."""
    _, joints, dims = path.shape
    place = np.empty((joints, dims, 2 * FRAMES), np.float32)
    speed = np.empty_like(place)
    energy = np.float32(0)
    for side, joint, axis in np.ndindex(2, joints, dims):
        here = place[joint, axis, side * FRAMES :]
        step = speed[joint, axis, side * FRAMES :]
        source = mirror[joint] if side else joint
        sign = np.float32(-1 if side and axis == 0 else 1)
        for frame in range(FRAMES):
            here[frame] = sign * path[frame, source, axis]
        step[0] = here[1] - here[0]
        step[FRAMES - 1] = here[FRAMES - 1] - here[FRAMES - 2]
        for frame in range(1, FRAMES - 1):
            step[frame] = (here[frame + 1] - here[frame - 1]) * np.float32(0.5)
        if side == 0:
            for frame in range(FRAMES):
                energy += step[frame] ** 2
    return place, speed * np.float32(1 / np.sqrt(energy / (joints * FRAMES) + slow_clip**2))


@kernel
def _describe_limb(
    place: Floats, speed: Floats, links: Ints, centre: Floats, constants: SignatureConstants, rows: Floats
) -> None:
    dims = place.shape[1]
    share = np.float32(1 / np.sqrt(len(links)))
    weights = np.empty(2 * FRAMES, np.float32)
    squares = np.empty_like(weights)
    for side in (0, FRAMES):
        energy = np.float32(0)
        for link, axis in np.ndindex(len(links), dims):
            row = ROWS * (link * dims + axis)
            energy += _describe_velocity(speed[links[link, 1], axis], side, share, constants, rows, row + 1)
        # How a limb is held says less when that limb takes no part.
        gain = (constants.active_weight - constants.resting_weight) * np.sqrt(energy / (energy + FRAMES))
        weights[side : side + FRAMES] = share * (constants.resting_weight + gain)
    ignored = np.float32((1 - constants.lasting_posture) / FRAMES)
    for link, (parent, child) in enumerate(links):
        _squared_distances(place, parent, child, squares)
        for axis in range(dims):
            row = ROWS * (link * dims + axis)
            for column in range(2 * FRAMES):
                length = np.sqrt(squares[column] + np.float32(constants.short_bone**2))
                direction = (place[child, axis, column] - place[parent, axis, column]) / length
                rows[row, column] = weights[column] * (direction - centre[row])
            for side in (0, FRAMES):
                total = np.float32(0)
                for frame in range(FRAMES):
                    total += rows[row, side + frame]
                for frame in range(FRAMES):
                    rows[row, side + frame] -= ignored * total


@kernel
def _describe_velocity(
    velocity: Floats, side: int, share: np.float32, constants: SignatureConstants, rows: Floats, first: int
) -> np.float32:
    """Write one side of three rows: the velocity before, the speed now and the velocity after. Gives the energy."""
    lead = np.float32(constants.lead)
    half = share / np.float32(2)
    of_velocity = share * np.float32(constants.velocity_weight)
    of_speed = share * np.float32(constants.speed_weight)
    energy = np.float32(0)
    mean_speed = np.float32(0)
    for frame in range(FRAMES):
        energy += velocity[side + frame] ** 2
        mean_speed += abs(velocity[side + frame]) / np.float32(FRAMES)
    for frame in range(FRAMES):
        before = velocity[side + max(frame - 1, 0)]
        now = velocity[side + frame]
        after = velocity[side + min(frame + 1, FRAMES - 1)]
        rows[first, side + frame] = half * (before + after - lead * (after - before))
        rows[first + 1, side + frame] = of_velocity * now + of_speed * (abs(now) - mean_speed)
        rows[first + 2, side + frame] = half * (before + after + lead * (after - before))
    return share * share * energy


@kernel
def _squared_distances(place: Floats, a: int, b: int, squares: Floats) -> None:
    squares[:] = 0
    for axis in range(place.shape[1]):
        for column in range(len(squares)):
            squares[column] += (place[b, axis, column] - place[a, axis, column]) ** 2
