"""The kernels that JavaScript calls. They take addresses, since it has nothing else to give."""

from typing import Any

import numpy as np
from numba import carray, types

from kinelex._util.jit import kernel
from kinelex._util.numerics import copy_into
from kinelex.io.inference.confidence import confident_pose
from kinelex.models.detector.decoder import latest_scores
from kinelex.models.detector.step import StreamState, feed, write_current

POINT_WIDTH = 4  # x, y, z and a confidence, with NaN for those that are lacking


@kernel
def push(
    state: StreamState, points: Any, joints: int, dims: int, least: float, rated: Any, sources: Any, axes: Any,
    time: float,
) -> int:  # fmt: skip
    """Take one frame, whose bodies have so many `joints` each. Gives how many events were written."""
    resampler = state.resampler
    bodies = resampler.mending.bodies
    given = carray(points, (bodies, joints, POINT_WIDTH))
    positions = np.empty((1, bodies * joints, dims), np.float32)
    for body in range(bodies):
        pose = confident_pose(given[body], dims, least, carray(rated, joints))
        copy_into(positions[0, body * joints : (body + 1) * joints], pose)
    used_joints, used_dims = resampler.pose.shape
    return feed(state, positions, np.full(1, time), carray(sources, (used_joints, 4)), carray(axes, used_dims))[1]


@kernel
def flush(state: StreamState) -> int:
    no_frames = np.empty((0, 0, 0), np.float32)
    return feed(state, no_frames, np.empty(0), np.empty((0, 0), np.int64), np.empty(0, np.int64))[1]


@kernel
def write_scores(state: StreamState, scores: Any) -> int:
    latest = latest_scores(state.decoder)
    copy_into(carray(scores, len(latest)), latest)
    return len(latest)


@kernel
def dropped(state: StreamState) -> int:
    return state.resampler.dropped


_INTEGERS = types.CPointer(types.int64)
_POINTS = (types.CPointer(types.float32), types.int32, types.int32, types.float64, types.CPointer(types.boolean))

# By its name in the module: each kernel, and the types of its arguments after the state.
EXPORTS: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "push": (push, (*_POINTS, _INTEGERS, _INTEGERS, types.float64)),
    "flush": (flush, ()),
    "writeCurrent": (write_current, ()),
    "writeScores": (write_scores, (types.CPointer(types.float64),)),
    "dropped": (dropped, ()),
}
