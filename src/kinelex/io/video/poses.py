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
from kinelex.io.video.feeder import HAND, JOINTS, SIDES, Tracking
from kinelex.io.video.tracks import track_of


def read_video(path: Path, skeleton: str = "mediapipe-pose") -> list[Recording]:
    """The body in a video, or with "mediapipe-hand" each of its hands."""
    known = Knowledge(ReadOptions(skeleton), ReadOptions())
    poses = poses_in(path, tracking_for(known))
    return assemble(poses, str(path), settle({str(path): poses}, known), known)[0]


def tracking_for(known: Knowledge) -> Tracking:
    """The tracker that has most of the joints which the user asks for, or which a model needs. By default, a body's."""
    wanted = known.given.skeleton or known.remembered.skeleton or (known.precedent and known.precedent.skeleton)
    joints = set(wanted.joints if isinstance(wanted, Skeleton) else ())
    skeleton = max(JOINTS, key=lambda name: len(joints.intersection(JOINTS[name])))
    return Tracking(skeleton)


def poses_in(video: Path, tracking: Tracking) -> Poses:
    """Pixels from the top left corner, with depth away from the camera: MediaPipe's own axes."""
    track = track_of(video, tracking)
    if not len(track.times):
        raise KinelexError(track.damage)
    if track.damage:
        note(f"{video}: {track.damage} The rest of it is used.")
    frames, bodies, joints, dims = track.positions.shape
    positions = track.positions.reshape(-1, joints, dims) * np.array([1, -1, -1], np.float32)
    positions[..., 1] += track.size[1]
    poses = Poses(
        positions, Skeleton.named(tracking.skeleton), up="-y", image_size=track.size, zeros_are_positions=True
    )
    poses.times = track.times
    poses.numbers = track.numbers.astype(np.float64)
    poses.first_number = 0
    if bodies > 1:
        poses.frames = np.repeat(np.arange(frames), bodies)
    if tracking.skeleton == HAND:
        poses.ids = np.tile(SIDES, frames)
    return poses
