import numpy as np
import pytest
from numpy.testing import assert_allclose

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


def export(assets, space="Global", parents=None, step=1):
    """The rows for (type, name) assets, of which number n is at (n + 1, 2, 3 + frame)."""
    settings = ["Format Version", 1.23, "Take Name", "a", "Take Notes", "", "Export Frame Rate", "120.000000"]
    columns = []
    for at, (kind, name) in enumerate(assets):
        measures = [("Rotation", axis, [0.5] * 3) for axis in "XYZW" if kind in ("Bone", "Rigid Body")]
        measures += [("Position", "X", [at + 1] * 3), ("Position", "Y", [2] * 3), ("Position", "Z", [3, 4, 5])]
        measures += [("Mean Marker Error", "", [0.1] * 3)] * (kind == "Rigid Body")
        parent = [parents[at]] if parents else []
        columns += [[kind, name, at, *parent, measure, axis, *values] for measure, axis, values in measures]
    titles = ["Type", "Name", "ID", *["Parent"] * bool(parents), ""]
    frames = [""] * len(titles) + ["Frame", 0, step, 2 * step]
    times = [*titles, "Time (Seconds)", 0, 0.008333, 0.016667]
    return [[*settings, "Coordinate Space", space], [], *zip(frames, times, *columns, strict=True)]


@pytest.mark.parametrize(("joiner", "root"), [(":", "Hip"), ("_", "Hip"), (":", None)])
def test_bones_become_joints_of_each_skeleton(save, joiner, root):
    bones = [
        ("Bone", f"{who}{joiner}{bone}") for who in ("Ann", "Bo") for bone in (root or who, "LThigh", "LShin", "RThigh")
    ]
    with pytest.warns(kx.KinelexWarning, match="read each bone, and left out each bone marker, each rigid body"):
        ann, bo = kx.read(save("a.csv", export([*bones, ("Bone Marker", "Ann:LASI"), ("Rigid Body", "ball")])))
    assert (ann.person, bo.person, bo.fps) == ("Ann", "Bo", 120)
    assert bo.skeleton.joints == ("hip_center", "left_hip", "left_knee", "right_hip")
    assert bo.skeleton.bone_indices == [(0, 1), (1, 2), (0, 3)]
    assert bo.positions[2].tolist() == [[x, 2, 5] for x in (5, 6, 7, 8)]


def test_stated_parents_give_the_bones(save):
    assets = [("Bone", f"A:{bone}") for bone in ("A", "Spine1", "Chest")]
    (clip,) = kx.read(save("a.csv", export(assets, parents=["Root", "A:A", "A:Spine1"])))
    assert clip.skeleton.bone_indices == [(0, 1), (1, 2)]


def test_bones_placed_from_their_parents_are_refused(save):
    with pytest.raises(kx.KinelexError, match="Global"):
        kx.read(save("a.csv", export([("Bone", "A:Hip")], space="Local")))


def test_markers_without_the_unlabelled_and_those_of_props(save):
    assets = [("Rigid Body", "ball"), *(("Marker", name) for name in ("ball:1", "A:LASI", "A:RASI", "Unlabeled 1007"))]
    (clip,) = kx.read(save("a.csv", export(assets)))
    assert clip.skeleton.joints == ("left_asi", "right_asi")
    assert clip.positions[0].tolist() == [[3, 2, 3], [4, 2, 3]]


def test_rigid_bodies_are_one_body(save):
    assets = [("Rigid Body", "Head"), ("Rigid Body", "Hand"), ("Marker", "Head:Marker1"), ("Marker", "Hand:Marker1")]
    (clip,) = kx.read(save("a.csv", export(assets)))
    assert clip.skeleton.joints == ("head", "hand", "head_marker1", "hand_marker1")


def test_times_go_before_frames_that_do_not_fit_the_rate(save):
    (clip,) = kx.read(save("a.csv", export([("Marker", "a"), ("Marker", "b")], step=2)))
    assert_allclose(clip.times, np.arange(3) / 120, atol=1e-6)


def test_a_real_export(samples):
    (clip,) = kx.read(samples / "motive/motive_sample.csv")
    rows = np.genfromtxt(samples / "motive/motive_sample.csv", delimiter=",", skip_header=7)
    assert (clip.skeleton.joints, clip.fps, clip.up) == (("device02", "device03", "device05"), 100, "y")
    assert_allclose(clip.positions, rows[:, 2:].reshape(-1, 3, 8)[..., 4:7], rtol=1e-6)
