"""What SLEAP's files share: a skeleton of nodes, and instances of it that may belong to tracks."""

from collections.abc import Iterable, Sequence

import numpy as np

from kinelex.core.arrays import Ints
from kinelex.core.errors import KinelexError, listing
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.joints import by_names
from kinelex.io.inference.names import distinct, tidy_names
from kinelex.io.poses import Poses, check_shape

NodePairs = Iterable[Sequence[int]]


def give_skeleton(poses: Poses, nodes: Sequence[str], edges: NodePairs = (), symmetries: NodePairs = ()) -> None:
    """Name the joints. The file's edges and symmetries, as pairs of places in `nodes`, go before what names imply."""
    check_shape(0, len(nodes), 2)
    if len(nodes) != poses.positions.shape[1]:
        raise KinelexError(f"its skeleton has {len(nodes)} nodes, but its instances have {poses.positions.shape[1]}.")
    poses.names = names = tidy_names(nodes)
    implied, _ = by_names(tuple(names))
    if implied.name:  # a preset
        return
    bones = [(names[source], names[target]) for source, target in edges if source != target]
    stated = [(names[min(pair)], names[max(pair)]) for pair in symmetries]
    mirror: list[tuple[str, str]] = []
    paired: set[str] = set()
    for pair in [*stated, *implied.mirror]:
        if paired.isdisjoint(pair):
            mirror.append(pair[::-1] if pair[::-1] in implied.mirror else pair)
            paired.update(pair)
    poses.skeleton = Skeleton(names, bones or implied.bones, mirror=mirror, heading=implied.heading)


def give_tracks(poses: Poses, tracks: Ints, names: Sequence[str]) -> None:
    """Tell each pose its owner, from the place of its track in `names`, which is -1 if it has none."""
    if len(names) and (tracks >= 0).any():
        poses.ids = np.array([*distinct([name[:100] for name in names]), ""])[tracks]


def check_one_video(videos: Sequence[str]) -> None:
    """Refuse instances from several videos, which have no common clock."""
    if len(videos) > 1:
        raise KinelexError(
            f"it holds the poses of {len(videos)} videos ({listing(videos, 4)}), and a recording is one video. "
            'In SLEAP, "Export Analysis HDF5" for "All Videos" writes a file for each.'
        )
