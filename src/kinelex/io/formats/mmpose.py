"""MMPose's predictions: frames of `instances`, from the inferencer or, with `meta_info`, from the demo scripts."""

import numpy as np

from kinelex.core.presets import PRESETS
from kinelex.io.documents import arrays_for, read_json
from kinelex.io.formats.detections import Detections
from kinelex.io.inference.names import standard_names
from kinelex.io.poses import Poses
from kinelex.io.source import Source

_PRESETS = {
    2: "coco-17 h36m-17 halpe-26 halpe-136 wholebody-133 mpii-16 mediapipe-hand".split(),
    3: "h36m-17 coco-17 wholebody-133".split(),
}
_DATASETS = {"coco_wholebody": "wholebody-133", "halpe": "halpe-136", "halpe26": "halpe-26"}
_LIFTED = (17, 3)
_LEAST_SCORE = {2: 0.2, 3: -np.inf}  # the scores of lifted 3D joints are not confidences


def matches(source: Source) -> bool:
    return source.has_keys("frame_id", "instances") or source.has_keys("meta_info", "keypoint_id2name")


def read(source: Source) -> Poses:
    found = Detections("MMPose")
    dims = 2
    with found.checked():
        document = read_json(source.path, arrays_for("keypoints", "keypoint_scores"))
        meta = document.get("meta_info", {}) if isinstance(document, dict) else {}
        frames = document["instance_info"] if isinstance(document, dict) else document
        if frames and "keypoints" in frames[0]:  # one image
            frames = [{"frame_id": 0, "instances": frames}]
        for frame in frames:
            found.start_frame(frame["frame_id"])
            for instance in frame["instances"]:
                points = np.asarray(instance["keypoints"], np.float32)
                points = points[0] if points.ndim == 3 else points
                scores = np.reshape(instance.get("keypoint_scores", np.ones(len(points), np.float32)), (-1, 1))
                dims = 3 if points.shape[1] > 2 else 2
                track = instance.get("track_id", -1)
                found.add(np.hstack([points[:, :dims], scores], dtype=np.float32), None if track == -1 else track)
        names = standard_names([str(name) for name in meta.get("keypoint_id2name", {}).values()])
        known = _DATASETS.get(meta.get("dataset_name", ""))
    poses = found.poses(dims, _LEAST_SCORE[dims], presets=_PRESETS[dims], up="-y" if dims == 2 else "z")
    poses.centred = dims == 3
    if poses.positions.shape[1:] == _LIFTED:
        # The pose lifter turns the camera's (x, y, z) into (-x, z, -y), which is a mirror image.
        poses.positions[..., 0] *= -1
    names = PRESETS[known].joints if known else names
    if names and len(names) == poses.positions.shape[1]:
        poses.names = names
        poses.presets = ()
    return poses
