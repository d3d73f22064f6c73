"""SLEAP's CSV, with a row for each instance: track, frame_idx, instance.score, then NODE.x, NODE.y and NODE.score.

sleap-io also writes a row for each frame, with inst0.track, inst0.NODE.x and so on, or a row for each point.
"""

import re

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.io.formats import long_table
from kinelex.io.formats.sleap.instances import check_one_video, give_skeleton
from kinelex.io.poses import Poses
from kinelex.io.source import Source
from kinelex.io.tables import Table, key
from kinelex.io.tables.columns import frame_numbers

_SCORES = {"instance_score", "track_score", "inst0_score"}
_COLUMN = re.compile(r"(?P<instance>inst\d+\.|)(?:track|(?P<node>.+)[._ ](?P<axis>[xy]))", re.IGNORECASE)


def is_header(keys: list[str]) -> bool:
    """Whether these are the `key`s of SLEAP's columns."""
    scored = not _SCORES.isdisjoint(keys)
    tracked = "track" in keys or "inst0_track" in keys
    return scored and tracked and "frame_idx" in keys and any(name == "node" or name.endswith("_x") for name in keys)


def read_csv(source: Source) -> Poses:
    """The instances of one video."""
    head = source.head
    if (header := head.find(is_header)) is None:
        raise KinelexError("it needs SLEAP's columns: track, frame_idx, instance.score, and such as nose.x and nose.y.")
    names = head.rows[header]
    if "node" in map(key, names):
        return long_table.read(source)
    tracks, nodes, coordinates = _columns(names)
    scores = [at for at, name in enumerate(names) if name.endswith(".score")]
    table = Table(head, header, floats=coordinates + scores)
    if (video := table.find("video_path")) is not None:
        check_one_video(list(dict.fromkeys(table.text(video))))

    poses = Poses(table.matrix(coordinates).reshape(len(table) * len(tracks), len(nodes), 2))
    poses.numbers, frames = np.unique(frame_numbers(table, table.require("frame_idx")), return_inverse=True)
    poses.frames = np.repeat(frames, len(tracks))
    give_skeleton(poses, nodes)
    ids = np.array([[track[:100] for track in table.text(column)] for column in tracks], str).T.ravel()
    poses.ids = ids if (ids != "").any() else None
    return poses


def _columns(names: list[str]) -> tuple[list[int], list[str], list[int]]:
    """The column of each instance's track, the nodes, and the columns of x and y for each instance and node."""
    tracks: dict[str, int] = {}
    points: dict[tuple[str, str, str], int] = {}
    for column, found in enumerate(map(_COLUMN.fullmatch, names)):
        if found and found["node"]:
            points[found["instance"], found["node"], found["axis"].lower()] = column
        elif found:
            tracks[found["instance"]] = column
    nodes = list(dict.fromkeys(node for _, node, _ in points))
    coordinates = [points.get((instance, node, axis), -1) for instance in tracks for node in nodes for axis in "xy"]
    if not coordinates or -1 in coordinates:
        raise KinelexError("each node needs two columns, such as nose.x and nose.y.")
    return list(tracks.values()), nodes, coordinates
