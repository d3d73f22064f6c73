"""What real use does to a clip: other units, cameras, people and frame rates, and a tracker that errs."""

from collections.abc import Callable

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.recording import Recording
from kinelex.preprocess.normalisation import body_size, mean_of_seen, turn_points

Perturbation = Callable[[Recording, np.random.Generator], Recording]


def moved(clip: Recording, _: np.random.Generator) -> Recording:
    """In millimetres instead of metres, and some metres away."""
    return clip.replace(positions=1000 * (clip.positions + np.array([2, -1, 3])[: clip.dims]))


def turned(clip: Recording, random: np.random.Generator) -> Recording:
    """45 degrees about the vertical, to the left or the right."""
    positions = clip.positions.copy()
    turn_points(positions.reshape(-1, clip.dims), 1.0, random.choice([-1.0, 1.0]))
    return clip.replace(positions=positions)


def taller(clip: Recording, _: np.random.Generator) -> Recording:
    """Stretched upwards only, which is harder than being larger all round."""
    return clip.replace(positions=clip.positions * np.array([1, 1.3, 1])[: clip.dims])


def at_speed(speed: float) -> Perturbation:
    """Performed faster or slower before the same camera, so with fewer or more frames."""

    def change(clip: Recording, _: np.random.Generator) -> Recording:
        at = np.arange(0, len(clip) - 1 + 1e-9, speed)
        before = at.astype(int)
        share = (at % 1)[:, None, None]
        positions = (1 - share) * clip.positions[before] + share * clip.positions[np.ceil(at).astype(int)]
        return clip.replace(positions=positions, fps=clip.fps)

    return change


def every_third_frame(clip: Recording, _: np.random.Generator) -> Recording:
    return clip.replace(positions=clip.positions[::3], times=clip.seconds[::3])


def with_losses(clip: Recording, random: np.random.Generator) -> Recording:
    """A tenth of the joint samples are missing, and so are a tenth of the frames."""
    lost = (random.random(clip.seen.shape) < 0.1) | (random.random((len(clip), 1)) < 0.1)
    return clip.replace(positions=np.where(lost[..., None], np.nan, clip.positions))


def with_swapped_frame(clip: Recording, random: np.random.Generator) -> Recording:
    """In one frame, the tracker takes left for right."""
    return _with_odd_frame(clip, lambda pose: pose[clip.skeleton.mirror_order], random)


def with_inverted_frame(clip: Recording, random: np.random.Generator) -> Recording:
    """One frame is upside down, about the middle of the body."""

    def inverted(pose: Floats) -> Floats:
        pose[:, 1] = 2 * mean_of_seen(pose)[1] - pose[:, 1]
        return pose

    return _with_odd_frame(clip, inverted, random)


def with_thrown_frame(clip: Recording, random: np.random.Generator) -> Recording:
    """One frame lies ten mean bones to the side."""
    way = np.eye(clip.dims, dtype=np.float32)[0] * 10 * body_size(clip.positions, clip.skeleton.links)
    return _with_odd_frame(clip, lambda pose: pose + way, random)


def _with_odd_frame(clip: Recording, change: Callable[[Floats], Floats], random: np.random.Generator) -> Recording:
    positions = clip.positions.copy()
    frame = random.integers(len(clip))
    positions[frame] = change(positions[frame])
    return clip.replace(positions=positions)


def flattened(clip: Recording) -> Recording:
    return clip.replace(positions=clip.positions[..., :2])


PERTURBATIONS: dict[str, Perturbation] = {
    "other units and place": moved,
    "turned 45 degrees": turned,
    "30% taller": taller,
    "half speed": at_speed(0.5),
    "double speed": at_speed(2),
    "a third of the frame rate": every_third_frame,
    "a tenth of joints and frames missing": with_losses,
    "one frame with left and right swapped": with_swapped_frame,
    "one frame upside down": with_inverted_frame,
    "one frame far away": with_thrown_frame,
}
