import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Recording, Skeleton
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.resampling import CausalResampler, resample_frames, tracklets

PAIR = Skeleton(["a", "b"], [("a", "b")])


def moving(times):
    """Both joints move along x at one unit a second, one above the other."""
    times = np.asarray(times, float)
    return Recording(times[:, None, None] * [1, 0] + [[0, 0], [0, 1]], PAIR, times=times)


def ticks(recording):
    return list(tracklets(recording, Layout.of([recording]), 10))


@given(st.lists(st.floats(0.001, 0.9), min_size=1, max_size=200), st.floats(0, 50))
def test_ticks_are_linear_interpolation_from_the_first_frame(steps, origin):
    recording = moving(origin + np.cumsum(steps))
    recording.positions[:] = np.sin(recording.positions)
    (tracklet,) = ticks(recording)
    clock = tracklet.origin + np.arange(len(tracklet.frames)) / 10
    assert tracklet.origin == recording.times[0]
    assert -1e-5 < recording.times[-1] - clock[-1] < 0.1
    assert tracklet.frames[:, 0, 0] == pytest.approx(
        np.interp(clock, recording.times, recording.positions[:, 0, 0]), abs=1e-3
    )


def test_nothing_is_made_up_in_a_long_gap():
    (tracklet,) = ticks(moving([0, 0.1, 1.6]))
    assert tracklet.frames[:, 0, 0] == pytest.approx([0, *[0.1] * 15, 1.6])
    assert tracklet.seen[:, 0].tolist() == [True, True, *[False] * 14, True]


def test_an_absence_ends_the_tracklet():
    assert [(tracklet.origin, len(tracklet.frames)) for tracklet in ticks(moving([0, 0.1, 10.05, 10.15]))] == [
        (0, 2),
        (10.05, 2),
    ]


def test_a_lost_joint_moves_with_the_body_and_is_nan_until_first_seen():
    recording = moving(1 + np.arange(10) / 10)
    whole = recording.positions.copy()
    recording.positions[:2, 1] = recording.positions[4:, 1] = np.nan
    (tracklet,) = ticks(recording)
    assert np.isnan(tracklet.frames[:2, 1]).all()
    assert tracklet.frames[2:] == pytest.approx(whole[2:], abs=1e-6)
    assert tracklet.seen[:, 1].tolist() == [False] * 2 + [True] * 4 + [False] * 4


@pytest.mark.parametrize("blank", [[[0, 0], [0, 0]], [[np.nan, np.nan], [0, -0.0]]])
def test_a_frame_of_zeros_shows_nobody_but_one_joint_at_the_origin_is_seen(blank):
    layout = Layout.of([moving([0])])
    resampler = CausalResampler(layout, 10)
    frames = np.float32([blank, [[0, 0], [0, 1]], blank])
    assert resample_frames(resampler, frames, np.array([0, 0.5, 0.6]), *layout.adapter(PAIR, 2, "y")) == (3, 2)
    assert resampler.origin == 0.5
    assert resampler.frames[:2].tolist() == [[[0, 0], [0, 1]]] * 2
