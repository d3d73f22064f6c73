import numpy as np
import pytest

from kinelex import KinelexError, KinelexWarning, Recording, Skeleton
from kinelex.core.recording import UP_AXES
from kinelex.preprocess.layout import Layout


def pose(up="y", name=None, **joints):
    return Recording([list(joints.values())], Skeleton(list(joints)), up=up, name=name)


def test_joints_are_matched_by_name_and_a_centre_is_a_midpoint():
    layout = Layout.of([pose(hip_center=[0, 0], nose=[0, 1])])
    other = pose(nose=[5, 6, 7], tail=[9, 9, 9], right_hip=[3, 0, 0], left_hip=[1, 2, 0])
    assert layout.conform(other).tolist() == [[[2, 1], [5, 6]]]


@pytest.mark.parametrize("up", [axis for axis in UP_AXES if axis])
def test_every_up_becomes_y_by_a_rotation_and_never_a_reflection(up):
    basis = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1]}
    turned = Layout.of([pose(**basis)]).conform(pose(up, **basis))[0]
    assert turned["xyz".index(up[-1])].tolist() == [0, -1 if "-" in up else 1, 0]
    assert np.linalg.det(turned) == 1


def test_joints_that_are_never_seen_or_not_shared_are_left_out_and_named():
    with pytest.warns(KinelexWarning, match="never seen: foot"):
        assert Layout.of([pose(head=[0, 1], foot=[np.nan, np.nan])]).skeleton.joints == ("head",)
    with pytest.warns(KinelexWarning, match="only some recordings have: tail"):
        assert Layout.of([pose(head=[0, 1]), pose(tail=[1, 1], head=[0, 0])]).skeleton.joints == ("head",)


def test_nothing_is_interpolated_across_ten_seconds():
    positions = [[[0, 1]], [[np.nan, 0]], [[8, 8]]]
    slow, quick = (Recording(positions, Skeleton(["a"]), times=times) for times in ([0, 4, 10], [0, 0.25, 0.5]))
    layout = Layout.of([slow])
    assert (layout.filled(slow)[1, 0, 0], layout.filled(quick)[1, 0, 0]) == (0, 4)


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        (pose(a=[0, 0], b=[1, 1]), pose(name="new", a=[0, 0]), "new: .*lacks: b"),
        (pose(a=[0, 0, 1]), pose(name="new", a=[0, 0]), "new: .*trained in 3D"),
        (pose(a=[0, 1]), pose(None, name="new", a=[0, 0]), "new: .*from above"),
    ],
)
def test_a_recording_that_does_not_fit_is_explained(trained, given, message):
    with pytest.raises(KinelexError, match=message):
        Layout.of([trained]).conform(given)


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        ([], "no recordings"),
        ([pose(name="one", a=[0, 0]), pose(name="two", b=[0, 0])], "one and two.*no joint in common"),
        ([pose(name="one", a=[np.nan, 0])], r"Nobody is seen.*one"),
    ],
)
def test_training_data_without_a_joint_is_explained(recordings, message):
    with pytest.raises(KinelexError, match=message):
        Layout.of(recordings)
