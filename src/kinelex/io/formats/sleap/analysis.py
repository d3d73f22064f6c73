"""SLEAP's HDF5 for analysis: one array of all tracks in all frames."""

import json
from pathlib import Path

import numpy as np

from kinelex.io import hdf5
from kinelex.io.formats.sleap.instances import give_skeleton, give_tracks
from kinelex.io.poses import Poses, check_shape

_WANTED = r"tracks(@dims)?|(track|node)_names|tracking_scores|edge_inds|@(skeleton_symmetries|video_backend_metadata)"
_AXES = ["frame", "track", "node", "xy"]
_USUAL_AXES = '["track", "xy", "node", "frame"]'


def read_analysis(path: Path) -> Poses:
    """Every frame of the video, with the tracks that are seen in it."""
    contents = hdf5.load(path, _WANTED)
    stored_axes = json.loads(contents.get("tracks@dims", _USUAL_AXES))
    tracks = contents["tracks"].transpose([stored_axes.index(axis) for axis in _AXES])
    if tracks.shape[3] != 2 or not tracks.size:
        raise ValueError("its tracks hold no x and y")
    frames, owners = np.nonzero(~np.isnan(tracks[..., 0]).all(axis=2))
    check_shape(len(frames), *tracks.shape[2:])
    poses = Poses(np.ascontiguousarray(tracks[frames, owners], np.float32), frames=frames)
    poses.numbers = np.arange(len(tracks), dtype=np.float64)
    poses.state_camera(json.loads(contents.get("@video_backend_metadata", "{}")).get("fps"), None, None)

    nodes = [hdf5.text_of(name) for name in contents["node_names"]]
    symmetries = [
        [nodes.index(name) for name in pair] for pair in json.loads(contents.get("@skeleton_symmetries", "[]"))
    ]
    give_skeleton(poses, nodes, contents.get("edge_inds", ()), symmetries)
    names = [hdf5.text_of(name) for name in contents["track_names"]]
    give_tracks(poses, owners, names)
    # Where no tracker ran, sleap-io makes up a track for each place in a frame's list of instances.
    untracked = not np.any(contents.get("tracking_scores", 1) > 0)
    poses.ids_may_swap = untracked and names == [f"track_{at}" for at in range(len(names))]
    return poses
