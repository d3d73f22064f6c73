"""The kernels that JavaScript calls. They take addresses, since it has nothing else to give."""

from typing import Any

import numpy as np
from numba import carray, types

from kinelex._util.jit import kernel
from kinelex._util.numerics import copy_into
from kinelex.io.inference.camera import are_fractions, image_scale
from kinelex.io.inference.confidence import confident_pose
from kinelex.io.inference.placeholders import hide_live_placeholders
from kinelex.models.detector.decoder import latest_scores
from kinelex.models.detector.step import StreamState, feed, write_current

POINT_WIDTH = 4  # x, y, z and a confidence, with NaN for those that are lacking

_are_fractions = kernel(are_fractions)
_image_scale = kernel(image_scale)


@kernel
def read_points(state: StreamState, frame: Any, joints: int, dims: int, points: Any, least: float, rated: Any) -> int:
    """Write a tracker's `points` to `frame`, with NaN for those that it did not see. Gives how many it saw."""
    positions = _positions(state, frame, joints, dims)
    given = carray(points, (len(positions), POINT_WIDTH))
    seen = 0
    for first in range(0, len(positions), joints):
        pose = confident_pose(given[first : first + joints], dims, least, carray(rated, joints))
        hide_live_placeholders(pose)
        copy_into(positions[first : first + joints], pose)
        for joint in range(joints):
            seen += not np.isnan(pose[joint, 0])
    return seen


@kernel
def in_fractions(state: StreamState, frame: Any, joints: int, dims: int) -> int:
    return int(_are_fractions(_positions(state, frame, joints, dims)))


@kernel
def in_pixels(state: StreamState, frame: Any, joints: int, dims: int) -> int:
    """As the server tells it: fractions may be counted from a joint, and so be negative."""
    return int(not _are_fractions(np.abs(_positions(state, frame, joints, dims))))


@kernel
def push(
    state: StreamState, frame: Any, joints: int, dims: int, width: float, height: float, sources: Any, axes: Any,
    time: float,
) -> int:  # fmt: skip
    """Take the frame, in fractions of a picture of this size. Gives how many events were written."""
    positions = _positions(state, frame, joints, dims)
    scale = _image_scale(width, height)
    scaled = np.empty((1, len(positions), dims), np.float32)
    for joint in range(len(positions)):
        for axis in range(dims):
            scaled[0, joint, axis] = positions[joint, axis] * scale[axis]
    used_joints, used_dims = state.resampler.pose.shape
    return feed(state, scaled, np.full(1, time), carray(sources, (used_joints, 4)), carray(axes, used_dims))[1]


@kernel
def _positions(state: StreamState, frame: Any, joints: int, dims: int) -> Any:
    """The array at the address of a frame, whose bodies have so many `joints` each."""
    return carray(frame, (state.resampler.mending.bodies * joints, np.int64(dims)))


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


@kernel
def lone_frames(state: StreamState) -> int:
    return int(state.resampler.lone_frames[0])


_INTEGERS = types.CPointer(types.int64)
_FLOATS = types.CPointer(types.float32)
_FRAME = (_FLOATS, types.int32, types.int32)

# By its name in the module: each kernel, and the types of its arguments after the state.
EXPORTS: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "readPoints": (read_points, (*_FRAME, _FLOATS, types.float64, types.CPointer(types.boolean))),
    "inFractions": (in_fractions, _FRAME),
    "inPixels": (in_pixels, _FRAME),
    "push": (push, (*_FRAME, types.float32, types.float32, _INTEGERS, _INTEGERS, types.float64)),
    "flush": (flush, ()),
    "writeCurrent": (write_current, ()),
    "writeScores": (write_scores, (types.CPointer(types.float64),)),
    "dropped": (dropped, ()),
    "loneFrames": (lone_frames, ()),
}
