"""The file model.bin: a checksum of the rest, the length of a JSON manifest, that, and a `MemoryImage`'s contents."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinelex.core.errors import KinelexError
from kinelex.core.presets import PRESETS
from kinelex.core.recording import UP_AXES
from kinelex.core.skeleton import Skeleton
from kinelex.export.image import MemoryImage
from kinelex.export.interface import POINT_WIDTH
from kinelex.io.inference.axes import usual_up
from kinelex.io.inference.joints import IN_IMAGES
from kinelex.io.tables.columns import LEAST_CONFIDENCE
from kinelex.models.detector.model import DetectorModel
from kinelex.models.detector.step import EVENT_COLUMNS, StreamState
from kinelex.models.stream import lone_frames_message
from kinelex.preprocess.layout import Layout, padded_sources
from kinelex.preprocess.resampling import LATEST_TIME, MANY_LONE_FRAMES


def model_file(model: DetectorModel, state: StreamState, kernels: bytes) -> bytes:
    """All that detector.js needs to know of a model. Whatever a stream's options lead to is worked out here."""
    image = MemoryImage(state)
    layout = model.layout
    trained = layout.source.member
    named = {name: Skeleton.named(name) for name in PRESETS} | ({trained.name: trained} if trained.name else {})
    manifest = {
        "kernelChecksum": _checksum(kernels).tolist(),
        "labels": model.labels.tolist(),
        "kinds": list(model.kinds.values()),
        "bodies": layout.source.bodies,
        "defaults": {"imageSize": model.read_options.image_size, "mirrored": bool(model.read_options.mirrored)},
        "trained": _tracker(layout, trained) | {"up": layout.up},
        "trackers": {name: _or_refusal(_tracker, layout, skeleton) for name, skeleton in named.items()},
        "turnedUpright": trained.name in IN_IMAGES and layout.up == "y",
        "axes": [{"up": up, **{str(dims): _or_refusal(_axes, layout, dims, up) for dims in (2, 3)}} for up in UP_AXES],
        "leastConfidence": LEAST_CONFIDENCE,
        "pointWidth": POINT_WIDTH,
        "eventColumns": EVENT_COLUMNS,
        "latestTime": LATEST_TIME,
        "loneFrames": {
            "many": MANY_LONE_FRAMES,
            "apart": layout.absence,
            "message": lone_frames_message(layout.absence),
        },
        "shared": image.shared,
        "own": image.own,
        "events": image.offset_of(state.events),
        "current": image.offset_of(state.current),
    }
    text = json.dumps(manifest, separators=(",", ":")).encode()
    text += b" " * (len(text) % 2)
    rest = len(text).to_bytes(4, "little") + text + image.contents
    return _checksum(rest).tobytes() + rest


def _checksum(contents: bytes) -> NDArray[np.int32]:
    """Fletcher's two sums over 32-bit words, with the length.

    Of a large file they take 65,536 words at most, evenly spread. That finds lost blocks, and keeps loading quick.
    """
    words = np.frombuffer(contents, "<i4", len(contents) // 4)
    sums = words[:: 1 + (len(words) >> 16)].cumsum(dtype=np.int32)
    return np.array([sums[-1] ^ len(contents), sums.sum(dtype=np.int32)], "<i4")


def _tracker(layout: Layout, member: Skeleton) -> dict[str, Any]:
    """The `sources` of an `Adapter` for a tracker's frames, as they are and for a mirrored picture."""
    skeleton = layout.whole(member)
    layout.adapter(skeleton, 3, layout.up)  # which refuses a skeleton that lacks joints
    sources = padded_sources([skeleton.sources(joint) for joint in layout.skeleton.joints])
    mirrored = np.where(sources < 0, -1, skeleton.mirror_order[sources])
    return {
        "skeleton": {"name": member.name, "joints": member.joints, "bones": member.bone_indices},
        "up": None if layout.up is None else usual_up(member),
        "sources": sources.ravel().tolist(),
        "mirroredSources": mirrored.ravel().tolist(),
    }


def _axes(layout: Layout, dims: int, up: str | None) -> dict[str, Any]:
    axes = layout.adapter(layout.source, dims, up).axes
    return {"axes": axes.tolist(), "mirroredAxes": np.where(abs(axes) == 1, -axes, axes).tolist()}


def _or_refusal(describe: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    try:
        return describe(*arguments)
    except KinelexError as error:
        return {"refusal": str(error)}
