"""A video's track, in the form that every format's reader gives."""

from pathlib import Path

import numpy as np

from kinelex.core.errors import KinelexError, note
from kinelex.core.read_options import ReadOptions
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.assembly import assemble
from kinelex.io.inference.conventions import Knowledge, settle
from kinelex.io.poses import Poses
from kinelex.io.video.feeder import SIDES
from kinelex.io.video.tracks import track_of, tracker_for


def read_video(path: Path, skeleton: str = "mediapipe-pose") -> list[Recording]:
    """The body in a video, or with "mediapipe-hand" each of its hands."""
    poses = poses_in(path, Skeleton.named(skeleton))
    known = Knowledge(ReadOptions(), ReadOptions())
    return assemble(poses, str(path), settle({str(path): poses}, known), known)[0]


def poses_in(video: Path, wanted: Skeleton | None) -> Poses:
    """Pixels from the top left corner, with depth away from the camera: MediaPipe's own axes."""
    skeleton = tracker_for(wanted)
    track = track_of(video, skeleton)
    if not len(track.times):
        raise KinelexError(track.damage)
    if track.damage:
        note(f"{video}: {track.damage} The rest of it is used.")
    frames, bodies, joints, dims = track.positions.shape
    positions = track.positions.reshape(-1, joints, dims) * np.array([1, -1, -1], np.float32)
    positions[..., 1] += track.size[1]
    poses = Poses(positions, Skeleton.named(skeleton), up="-y", image_size=track.size, zeros_are_positions=True)
    poses.times = track.times
    poses.numbers = track.numbers.astype(np.float64)
    poses.first_number = 0
    if bodies > 1:
        poses.frames = np.repeat(np.arange(frames), bodies)
        poses.ids = np.tile(SIDES, frames)
    return poses
