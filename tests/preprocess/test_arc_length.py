import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from kinelex.preprocess.pacing import resample_by_arc_length


@given(st.integers(2, 40), st.integers(2, 30), st.sampled_from([2, 3]), st.integers(0, 99))
def test_it_matches_scipys_natural_splines(count, frames, dims, seed):
    positions = np.random.default_rng(seed).random((count, 3, dims), np.float32)
    resampled = resample_by_arc_length(positions, frames)
    for joint, path in enumerate(positions.astype(float).swapaxes(0, 1)):
        arc = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
        expected = CubicSpline(arc, path, bc_type="natural")(np.linspace(0, arc[-1], frames))
        np.testing.assert_allclose(resampled[:, joint], expected, atol=1e-5)


def test_speed_and_pauses_leave_no_trace():
    along = np.float32([0, 0, 0, 0.5, 0.5, 7, 8, 8])[:, None, None] * np.float32([3, 4])
    np.testing.assert_allclose(resample_by_arc_length(along, 5)[:, 0], np.outer([0, 2, 4, 6, 8], [3, 4]), atol=1e-5)


def test_still_and_unseen_joints_stay_as_they_are():
    for count in (1, 6):
        positions = np.tile(np.float32([[np.nan, np.nan], [2, 3]]), (count, 1, 1))
        np.testing.assert_array_equal(resample_by_arc_length(positions, 4), np.tile(positions[0], (4, 1, 1)))
