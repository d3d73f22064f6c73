"""Undoing what a camera and its tracker did to coordinates, for a whole file or for one live frame."""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.skeleton import Skeleton


def correct_view(
    positions: Floats, skeleton: Skeleton, image_size: tuple[float, float] | None, mirrored: bool
) -> Floats:
    """Turn fractions of an image into pixels, and flip a mirrored picture back. `positions` is (..., joints, dims).

    Depth is scaled like x, as MediaPipe defines it. A tracker takes the left arm in a mirror for a right arm, so the
    joints swap sides too.
    """
    width, height = image_size or (0, 0)
    if image_size and image_size != (1, 1):
        joints, dims = positions.shape[-2:]
        positions = positions * np.full((joints, dims), [width, height, width][:dims], np.float32)
    if mirrored:
        positions = np.take(positions, skeleton.mirror_order, axis=-2)
        positions[..., 0] = width - positions[..., 0]
    return positions


def are_fractions(positions: Floats) -> bool:
    """Whether x and y run from about 0 to 1, unlike pixels and unlike metres around an origin."""
    plane = positions[..., :2].reshape(-1, 2)
    plane = plane[~np.isnan(plane[:, 0])]
    # Trackers place joints that are out of the picture well beyond its edges.
    return len(plane) > 0 and bool((plane > 0).all(axis=1).mean() > 0.7 and (plane < 4).mean() > 0.95)
