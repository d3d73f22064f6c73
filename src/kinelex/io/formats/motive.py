"""The CSV of OptiTrack's Motive: a row of settings, then rows of each column's type, name, measure and axis."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, listing, note
from kinelex.io.formats.groups import markers_by_subject, side_by_side
from kinelex.io.formats.motive_bones import skeleton_of_bones
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import Poses, check_shape
from kinelex.io.source import Source
from kinelex.io.tables import Head, Table, key
from kinelex.io.tables.columns import frame_numbers

# An export may describe a body in several ways. The first of these that it has is read.
_CHOICES = [
    ("bone",),
    ("marker",),
    ("bone_marker",),
    ("rigid_body", "marker_on_a_rigid_body"),
    ("rigid_body_marker",),  # where the rigid body expects its markers, not where they were seen
    ("unlabeled_marker",),
]


@dataclass
class _Asset:
    """A bone, rigid body or marker that has a position."""

    kind: str
    name: str
    parent: str
    columns: dict[str, int] = field(default_factory=dict)  # of x, y and z


def matches(source: Source) -> bool:
    """Whether it has Motive's row of settings."""
    return source.head.find(_is_settings) is not None


def read(source: Source) -> Poses:
    """The bones of each skeleton, or else the markers, or else the rigid bodies, in the file's units."""
    head = source.head
    first = head.find(_is_settings)
    header = head.find(lambda keys: keys[0] == "frame" and "x" in keys)
    if first is None or header is None or header - first < 4:
        raise KinelexError("it lacks the rows above Frame and Time. Export it from Motive with the header.")
    settings = dict(zip(map(key, head.rows[first][::2]), head.rows[first][1::2], strict=False))
    assets = _chosen(_assets(head.rows[first + 1 : header + 1]), key(settings.get("coordinate_space", "")) == "local")
    check_shape(0, len(assets), 3)

    table = _table(head, first, header)
    coordinates = table.matrix([asset.columns[axis] for asset in assets for axis in "xyz"])
    poses = _poses(coordinates.reshape(len(table), len(assets), 3), assets)
    poses.usual_up = "y"
    _give_clock(poses, table, _rate(settings))
    return poses


def _is_settings(keys: list[str]) -> bool:
    return keys[0] == "format_version" and not {"take_name", "export_frame_rate"}.isdisjoint(keys)


def _assets(rows: list[list[str]]) -> list[_Asset]:
    """From the rows of types, names, ids, perhaps parents, measures and axes."""
    parents = next((row for row in rows[2:-2] if "parent" in map(key, row[:2])), [])
    assets: list[_Asset] = []
    cells = zip_longest(rows[0], rows[1], parents, rows[-2], rows[-1], fillvalue="")
    for column, (kind, name, parent, measure, axis) in enumerate(cells):
        if key(measure) == "position":
            if not assets or len(assets[-1].columns) == 3:
                assets.append(_Asset(key(kind), name, parent))
            assets[-1].columns[key(axis)] = column
    if broken := [asset.name for asset in assets if asset.columns.keys() != set("xyz")]:
        raise KinelexError(f"the position of {broken[0]} needs columns of X, Y and Z, side by side.")
    rigid_bodies = {asset.name for asset in assets if asset.kind == "rigid_body"}
    for asset in assets:
        if asset.kind == "marker" and re.match(r"Unlabeled|Marker_\d+$", asset.name):
            asset.kind = "unlabeled_marker"
        elif asset.kind == "marker" and _owner_and_part(asset.name)[0] in rigid_bodies:
            asset.kind = "marker_on_a_rigid_body"
    return assets


def _owner_and_part(name: str) -> tuple[str, str]:
    """Motive 1 joins them with an underscore."""
    owner, _, part = name.rpartition(":" if ":" in name else "_")
    return owner, part


def _chosen(assets: list[_Asset], local: bool) -> list[_Asset]:
    kinds = dict.fromkeys(asset.kind for asset in assets)
    if local and "bone" in kinds:
        raise KinelexError('each bone is placed from its parent. Export it with "Use World Coordinates" (Global).')
    if not (choice := next((choice for choice in _CHOICES if not kinds.keys().isdisjoint(choice)), None)):
        raise KinelexError("it holds no positions of bones, markers or rigid bodies.")
    if others := [kind for kind in kinds if kind not in choice]:
        note(f"Of what Motive exported, read {_in_words(kinds.keys() & choice)}, and left out {_in_words(others)}.")
    return [asset for asset in assets if asset.kind in choice]


def _in_words(kinds: Iterable[str]) -> str:
    return listing(f"each {kind.replace('_', ' ')}" for kind in sorted(kinds))


def _table(head: Head, first: int, header: int) -> Table:
    cells = list(zip_longest(head.rows[first + 2], head.rows[header - 1], head.rows[header], fillvalue=""))
    names = [f"{name} {measure} {axis}".strip() if measure else axis for name, measure, axis in cells]
    return Table(head, header, names, [at for at, (_, measure, _) in enumerate(cells) if measure and at > 1])


def _poses(positions: Floats, assets: list[_Asset]) -> Poses:
    names = [asset.name for asset in assets]
    if assets[0].kind == "bone":
        owners, parts = zip(*map(_owner_and_part, names), strict=True)
        bones = ["Hip" if part == owner else part for owner, part in zip(owners, parts, strict=True)]  # as in Motive 3
        parents = [_owner_and_part(asset.parent)[1] for asset in assets]
        parents = ["Hip" if parent == owner else parent for owner, parent in zip(owners, parents, strict=True)]
        poses, shared = side_by_side(positions, owners, bones)
        poses.skeleton = skeleton_of_bones(shared, dict(zip(bones, parents, strict=True)))
        return poses
    if "rigid_body" in assets[0].kind:  # they are worn by one body, so their names are not those of people
        return Poses(positions, names=standard_names([name.replace(":", " ") for name in names]))
    return markers_by_subject(positions, names)


def _rate(settings: dict[str, str]) -> float | None:
    try:
        rate = float(settings.get("export_frame_rate", "").replace(",", "."))
    except ValueError:
        return None
    return rate if 0 < rate < math.inf else None


def _give_clock(poses: Poses, table: Table, rate: float | None) -> None:
    """Times are rounded when written, so the stated rate is better wherever they agree with it."""
    poses.numbers = frame_numbers(table, 0)
    times = table.seconds(1)
    if rate and not (np.abs(times * rate - poses.numbers) > 0.5).any():
        poses.fps = rate
    else:
        poses.times = times
        poses.usual_fps = rate
