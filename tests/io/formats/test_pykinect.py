import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kinelex as kx


def body_json(number, points):
    joints = [
        {"position": dict(zip("xyz", point, strict=True)), "orientation": {"w": 1}, "confidence_level": 2 * (at != 5)}
        for at, point in enumerate(points.tolist())
    ]
    return {"id": number, "skeleton": {"joints": joints}}


@pytest.mark.parametrize("layout", ["list", "lines", "bare bodies"])
def test_bodies_keep_their_ids_and_frames(save, body, layout):
    points = body("azure-kinect", 3) * [1000, -1000, 1000]
    frames = [[body_json(4, pose), body_json(9, pose / 2)] for pose in points]
    if layout == "bare bodies":
        content = [each for frame in frames for each in frame]
    else:
        frames = ["", *frames]
        content = frames if layout == "list" else "\n".join(map(json.dumps, frames))
    near, far = kx.read(save("a.json", content))
    points[:, 5] = np.nan
    assert (near.person, far.person, near.skeleton.name, near.up, near.fps) == (4, 9, "azure-kinect", "-y", 30)
    assert len(near) == len(frames)
    assert_allclose(near.positions[-3:], points, rtol=1e-6)


def test_the_sample(samples):
    (clip,) = kx.read(samples / "built/pykinect_azure.json")
    assert (clip.positions.shape, clip.skeleton.name) == ((20, 32, 3), "azure-kinect")
    assert_allclose(clip.positions[0, 0], [-218.1153, -172.5972, 3785.547], rtol=1e-6)
