"""The .slp file: tables of frames, of their instances and of those instances' points, with the rest as JSON."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.arrays import Floats, Ints
from kinelex.core.errors import KinelexError
from kinelex.io import hdf5
from kinelex.io.formats.sleap.instances import check_one_video, give_skeleton, give_tracks
from kinelex.io.poses import Poses, empty_poses

Fields = dict[str, NDArray[Any]]  # a table's columns

_WANTED = r"(frames|instances|points|pred_points)(@field_names)?|(tracks|videos)_json|metadata@(json|format_id)"
_FIRST_CENTRED = 1.1  # before this version, whole coordinates were at the corners of pixels
_FIRST_UNKNOWN = 3
_USER, _PREDICTED = range(2)
_EDGE, _SYMMETRY = range(1, 3)


def read_slp(path: Path) -> Poses:
    """The instances of the one video that has any. What the user placed replaces the prediction that it corrects."""
    contents = hdf5.load(path, _WANTED)
    version = float(contents["metadata@format_id"])
    if version >= _FIRST_UNKNOWN:
        raise KinelexError(f'Kinelex does not know version {version:g} of .slp. Use SLEAP\'s "Export Analysis HDF5".')
    frames = _fields(contents, "frames")
    instances = _fields(contents, "instances")
    frame_rows = _frame_rows(frames, len(instances["track"]))
    kept = (frame_rows >= 0) & ~_corrected(instances, frame_rows)
    instances = {name: column[kept] for name, column in instances.items()}
    frame_rows = frame_rows[kept]

    videos = [json.loads(video) for video in contents["videos_json"]]
    used = np.unique(frames["video"][frame_rows]).astype(int).tolist()
    backends: list[Any] = [videos[video]["backend"] if video < len(videos) else {} for video in used]
    check_one_video([PureWindowsPath(str(backend.get("filename", "unnamed"))).name for backend in backends])

    nodes, links = _skeleton(json.loads(hdf5.text_of(contents["metadata@json"])), instances["skeleton"])
    poses = Poses(_positions(contents, instances, len(nodes)))
    if version < _FIRST_CENTRED:
        poses.positions -= 0.5
    numbers = frames["frame_idx"].astype(np.float64)
    poses.numbers = np.unique(numbers[np.isin(frames["video"], used or [0])])
    poses.frames = np.searchsorted(poses.numbers, numbers[frame_rows])
    poses.state_camera(backends[0].get("fps") if backends else None, None, None)
    give_skeleton(poses, nodes, links[_EDGE], links[_SYMMETRY])
    track_names = [str(json.loads(track)[1]) for track in contents["tracks_json"]]
    give_tracks(poses, instances["track"].astype(np.int64), track_names)
    return poses


def _fields(contents: hdf5.Contents, name: str) -> Fields:
    """SLEAP in a browser writes a table as a matrix, with the names of its columns beside it."""
    table = contents[name]
    if table.dtype.names:
        return {field: table[field] for field in table.dtype.names}
    fields = json.loads(contents[f"{name}@field_names"])
    return dict(zip(fields, table.reshape(-1, len(fields)).T, strict=True))


def _frame_rows(frames: Fields, instances: int) -> Ints:
    """For each instance, the row of the frame that lists it, or -1."""
    rows = np.full(instances, -1)
    starts = frames["instance_id_start"].astype(np.int64)
    counts = frames["instance_id_end"].astype(np.int64) - starts
    if (counts < 0).any() or counts.sum(dtype=np.float64) > instances:
        raise ValueError("its frames list more instances than it has")
    within_frame = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    rows[np.repeat(starts, counts) + within_frame] = np.repeat(np.arange(len(counts)), counts)
    return rows


def _corrected(instances: Fields, frame_rows: Ints) -> NDArray[np.bool_]:
    """The predictions from which the user made an instance, or whose track has one of the user's in that frame."""
    by_user: NDArray[np.bool_] = instances["instance_type"] == _USER
    tracks = instances["track"].astype(np.int64)
    slots = frame_rows * (tracks.max(initial=0) + 1) + tracks
    same_track = (tracks >= 0) & np.isin(slots, slots[by_user & (tracks >= 0)])
    copied = np.isin(instances["instance_id"], instances["from_predicted"][by_user])
    return np.asarray(~by_user & (same_track | copied))


def _positions(contents: hdf5.Contents, instances: Fields, nodes: int) -> Floats:
    """(instances, nodes, 2)."""
    starts = instances["point_id_start"].astype(np.int64)
    if (instances["point_id_end"].astype(np.int64) - starts != nodes).any():
        raise ValueError(f"an instance does not have the skeleton's {nodes} points")
    positions = empty_poses(len(starts), nodes, 2)
    for kind, table in ((_USER, "points"), (_PREDICTED, "pred_points")):
        if (chosen := instances["instance_type"] == kind).any():
            points = _fields(contents, table)
            places = np.stack([points["x"], points["y"]], axis=1, dtype=np.float32)
            places[points["visible"] == 0] = np.nan
            positions[chosen] = places[starts[chosen, None] + np.arange(nodes)]
    return positions


def _skeleton(metadata: Any, skeletons: NDArray[Any]) -> tuple[list[str], dict[int, list[tuple[int, int]]]]:
    """The names of the nodes that the instances have, and the links of each type between their places."""
    if len(used := np.unique(skeletons)) > 1:
        raise KinelexError(f"its instances have {len(used)} different skeletons. Give each skeleton a file.")
    skeleton = metadata["skeletons"][int(used[0]) if len(used) else 0]
    graph = skeleton.get("nx_graph", skeleton)
    places = {node["id"]: at for at, node in enumerate(graph["nodes"])}
    links: dict[int, list[tuple[int, int]]] = {_EDGE: [], _SYMMETRY: []}
    types: dict[int, int] = {}  # jsonpickle spells a type out once, and from then on gives its number
    for link in graph["links"]:
        if "py/reduce" in link["type"]:
            kind = types[len(types) + 1] = link["type"]["py/reduce"][1]["py/tuple"][0]
        else:
            kind = types.get(link["type"]["py/id"], link["type"]["py/id"])
        links[kind].append((places[link["source"]], places[link["target"]]))
    return [str(metadata["nodes"][node]["name"]) for node in places], links
