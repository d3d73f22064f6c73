"""The angles between joints that the Angular descriptor follows (Behnam, sections 5.2.1 and 13)."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from kinelex._util.jit import kernel
from kinelex.core.arrays import Floats, Ints
from kinelex.core.skeleton import Skeleton
from kinelex.preprocess.layout import padded_sources

Triple = tuple[str, str, str]  # a joint, the vertex, and another joint

CAMERA = "(camera)"

_SIDES = ("right", "left")
_CROWDED = 6  # where more bones meet, only successive ones are paired, or the angles would grow as their square


def _triples(text: str, *sides: str) -> list[Triple]:
    rows = [row.replace("*", side).split() for side in sides or ("",) for row in text.split(",")]
    return [(first, vertex, last) for first, vertex, last in rows]


BODY_ANGLES = (
    *_triples("shoulder_center *_shoulder *_elbow, *_shoulder *_elbow *_wrist, *_elbow *_wrist *_hand", *_SIDES),
    *_triples("hip_center *_hip *_knee, *_hip *_knee *_ankle, *_knee *_ankle *_foot", *_SIDES),
    *_triples(
        """left_shoulder shoulder_center right_shoulder, head shoulder_center spine, shoulder_center spine hip_center,
        left_elbow shoulder_center right_elbow, left_wrist shoulder_center right_wrist,
        left_knee hip_center right_knee, left_ankle hip_center right_ankle,
        left_wrist hip_center left_ankle, right_wrist hip_center right_ankle,
        left_wrist hip_center right_ankle, right_wrist hip_center left_ankle"""
    ),
)
_ARMS = [f"*_{part} {CAMERA} shoulder_center" for part in ("wrist", "elbow", "shoulder")]
_LEGS = [f"*_{part} {CAMERA} hip_center" for part in ("ankle", "knee", "hip")]
CAMERA_ANGLES = tuple(_triples(",".join(_ARMS + _LEGS), "left", "right"))
HEAD_ANGLES = tuple(_triples("head shoulder_center *_shoulder", "left", "right"))


def angle_triples(skeleton: Skeleton, dims: int, head: bool = False) -> list[Triple]:
    """Those of the paper's 35 angles (37 with `head`) that the skeleton has, a missing centre being a midpoint.

    The 12 at the camera need depth, so 2D has none of them. A skeleton that is not a human body, with fewer than two
    of the others, gets the angles between its adjacent bones.
    """

    def present(triples: tuple[Triple, ...]) -> list[Triple]:
        return [each for each in triples if all(name == CAMERA or skeleton.sources(name) for name in each)]

    if len(present(BODY_ANGLES)) > 1:
        return present(BODY_ANGLES + (CAMERA_ANGLES if dims == 3 else ()) + (HEAD_ANGLES if head else ()))
    neighbours: dict[str, list[str]] = {joint: [] for joint in skeleton.joints}
    for parent, child in skeleton.bones:
        neighbours[parent].append(child)
        neighbours[child].append(parent)
    return [
        (first, vertex, last)
        for vertex, around in neighbours.items()
        for first, last in (combinations(around, 2) if len(around) <= _CROWDED else pairwise(around))
    ]


def index_triples(skeleton: Skeleton, triples: Sequence[Triple]) -> tuple[Ints, Ints]:
    """The points that the angles need, as the sources of `adapt`, and (angles, 3) indices into those points.

    The camera counts as one more joint, after the skeleton's own.
    """
    names = list(dict.fromkeys(name for triple in triples for name in triple))
    sources = [(len(skeleton),) if name == CAMERA else skeleton.sources(name) for name in names]
    indices = [[names.index(name) for name in triple] for triple in triples]
    return padded_sources(sources), np.array(indices, np.int64).reshape(-1, 3)


@kernel
def measure_angles(points: Floats, triples: Ints, angles: Floats) -> None:
    """Write the angle at each triple's vertex, from 0 to pi, for one frame's (points, dims). Without an arm it is 0."""
    for row, (first, vertex, last) in enumerate(triples):
        uu = uv = vv = 0.0
        for axis in range(points.shape[1]):
            u = np.float64(points[first, axis] - points[vertex, axis])
            v = np.float64(points[last, axis] - points[vertex, axis])
            uu += u * u
            uv += u * v
            vv += v * v
        angles[row] = np.arccos(min(max(uv / np.sqrt(uu * vv), -1.0), 1.0)) if uu * vv > 0 else 0.0
