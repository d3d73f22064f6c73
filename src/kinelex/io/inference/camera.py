"""Undoing what a camera and its tracker did to coordinates, for a whole file or for one live frame.

The export compiles `image_scale` and `are_fractions`, so they hold nothing that Numba cannot.
"""

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.skeleton import Skeleton, mirror_image

_FEWEST_PIXELS = 30
_POSITIVE_SHARE = 0.7  # of the points, if x and y count from a picture's corner
_LARGEST_FRACTION = 4  # trackers place joints that are out of the picture well beyond its edges


def correct_view(
    positions: Floats, skeleton: Skeleton, image_size: tuple[float, float] | None, mirrored: bool
) -> Floats:
    """Turn fractions of an image into pixels, and flip a mirrored picture back.

    A tracker takes the left arm in a mirror for a right arm, so the joints swap sides too.

    Parameters
    ----------
    positions : ndarray of shape (..., joints, dims)
    skeleton : Skeleton
    image_size : (width, height) or None
        None if the coordinates are no fractions.
    mirrored : bool

    Returns
    -------
    ndarray of the same shape
    """
    width, height = image_size or (0, 0)
    if image_size and image_size != (1, 1):
        joints, dims = positions.shape[-2:]
        positions = positions * np.full((joints, dims), image_scale(width, height)[:dims], np.float32)
    if mirrored:
        positions = mirror_image(positions, skeleton.mirror_order)
        positions[..., 0] += width
    return positions


def image_scale(width: float, height: float) -> tuple[float, float, float]:
    """From fractions to pixels, for each axis. Depth is scaled like x, as MediaPipe defines it."""
    return width, height, width


def are_fractions(positions: Floats) -> bool:
    """Whether x and y run from about 0 to 1, unlike pixels and unlike metres around an origin."""
    x = positions[..., 0]
    y = positions[..., 1]
    seen = ~np.isnan(x)
    count = np.count_nonzero(seen)
    positive = np.count_nonzero((x > 0) & (y > 0))
    small = np.count_nonzero(x < _LARGEST_FRACTION) + np.count_nonzero(seen & (y < _LARGEST_FRACTION))
    return bool(positive > _POSITIVE_SHARE * count and small > 0.95 * 2 * count)


def in_a_picture(positions: Floats) -> bool:
    """Whether x and y count from a picture's corner, in fractions or pixels, and any depth from the body."""
    seen = ~np.isnan(positions[..., 0])
    x = positions[..., 0][seen]
    y = positions[..., 1][seen]
    if np.count_nonzero((x > 0) & (y > 0)) <= _POSITIVE_SHARE * len(x):
        return False
    if positions.shape[2] == 2:
        return True
    level = float(np.median(y))
    shallow = np.nanmedian(np.abs(positions[..., 2])) < np.median(x) + level
    return bool(shallow) and not 1 < level < _FEWEST_PIXELS
