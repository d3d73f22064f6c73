"""A video, as the feeder tracks it: pixels from the top left corner and depth away from the camera, as in MediaPipe."""

import numpy as np

from kinelex.core.errors import KinelexError, note
from kinelex.core.skeleton import Skeleton
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.video.feeder import HAND, SIDES
from kinelex.io.video.files import is_video


def matches(source: Source) -> bool:
    return is_video(source.path)


def read(source: Source) -> Poses:
    from kinelex.io.video.tracks import track_of  # slow to import, and most programs read no video

    track = track_of(source.path, source.tracking)
    if not len(track.times):
        raise KinelexError(track.damage)
    if track.damage:
        note(f"{source.path}: {track.damage} What can be decoded is used.")
    frames, bodies, joints, dims = track.positions.shape
    positions = track.positions.reshape(-1, joints, dims) * np.array([1, -1, -1], np.float32)
    positions[..., 1] += track.size[1]
    poses = Poses(
        positions,
        Skeleton.named(source.tracking.skeleton),
        numbers=track.numbers.astype(np.float64),
        first_number=0,
        times=track.times,
        up="-y",
        zeros_are_positions=True,
    )
    if bodies > 1:
        poses.frames = np.repeat(np.arange(frames), bodies)
    if source.tracking.skeleton == HAND:
        poses.ids = np.tile(SIDES, frames)
    return poses
