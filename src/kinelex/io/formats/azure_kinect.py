"""The JSON of the Azure Kinect body tracking sample `offline_processor`: millimetres, with y down."""

import numpy as np

from kinelex.io.documents import arrays_for, read_json
from kinelex.io.formats.detections import Detections, as_points
from kinelex.io.poses import Poses
from kinelex.io.source import Source

_LEAST_LEVEL = 1  # 0 is out of range, and 1 is predicted


def matches(source: Source) -> bool:
    """Whether it is JSON with frames of bodies."""
    return source.has_keys("frames", "bodies") and any(map(source.has_keys, ("joint_positions", "timestamp_usec")))


def read(source: Source) -> Poses:
    """The bodies of each frame, by their ids, with the sensor's timestamps."""
    found = Detections("Azure Kinect's offline_processor")
    with found.checked():
        document = read_json(source.path, arrays_for("joint_positions", "joint_orientations"))
        for at, frame in enumerate(document["frames"] or ()):
            stamp = frame.get("timestamp_usec")
            found.start_frame(at, None if stamp is None else stamp / 1e6)
            for body in frame["bodies"]:
                points = as_points(body["joint_positions"], 3)
                if "joint_confidence" in body:  # the sample does not write it, but many copies of it do
                    points = np.hstack([points, as_points(body["joint_confidence"], 1)])
                found.add(points, body.get("body_id"))
    return found.poses(3, _LEAST_LEVEL, presets=["azure-kinect"], up="-y", device_clock=True)
