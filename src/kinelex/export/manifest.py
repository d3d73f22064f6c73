"""The file model.bin: four bytes with the length of a JSON manifest, that manifest, and a `MemoryImage`'s contents."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.presets import PRESETS
from kinelex.core.recording import UP_AXES
from kinelex.core.skeleton import Skeleton
from kinelex.export.image import MemoryImage
from kinelex.io.inference.axes import usual_up
from kinelex.io.inference.joints import IN_IMAGES
from kinelex.io.tables.columns import LEAST_CONFIDENCE
from kinelex.models.detector.model import DetectorModel
from kinelex.models.detector.step import StreamState
from kinelex.preprocess.layout import Layout, padded_sources


def model_file(model: DetectorModel, state: StreamState, kernel_bytes: int) -> bytes:
    """All that detector.js needs to know of a model. Whatever a stream's options lead to is worked out here."""
    image = MemoryImage(state)
    layout = model.layout
    trained = layout.source.member
    manifest = {
        "kernelBytes": kernel_bytes,
        "contentBytes": len(image.contents),
        "labels": model.labels.tolist(),
        "kinds": list(model.kinds.values()),
        "bodies": layout.source.bodies,
        "defaults": {"imageSize": model.read_options.image_size, "mirrored": bool(model.read_options.mirrored)},
        "trained": _tracker(layout, trained) | {"up": layout.up},
        "trackers": {name: _or_refusal(_tracker, layout, Skeleton.named(name)) for name in PRESETS},
        "axes": [{"up": up, **{str(dims): _or_refusal(_axes, layout, dims, up) for dims in (2, 3)}} for up in UP_AXES],
        "leastConfidence": LEAST_CONFIDENCE,
        "shared": image.shared,
        "own": image.own,
        "events": image.offset_of(state.events),
    }
    text = json.dumps(manifest, separators=(",", ":")).encode()
    text += b" " * (len(text) % 2)
    return len(text).to_bytes(4, "little") + text + image.contents


def _tracker(layout: Layout, member: Skeleton) -> dict[str, Any]:
    """The `sources` of an `Adapter` for a tracker's frames, as they are and for a mirrored picture."""
    skeleton = layout.whole(member)
    layout.adapter(skeleton, 3, layout.up)  # which refuses a skeleton that lacks joints
    sources = padded_sources([skeleton.sources(joint) for joint in layout.skeleton.joints])
    mirrored = np.where(sources < 0, -1, skeleton.mirror_order[sources])
    return {
        "skeleton": {"name": member.name, "joints": member.joints, "bones": member.bone_indices},
        "up": None if layout.up is None else usual_up(member),
        "inImages": member.name in IN_IMAGES,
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
