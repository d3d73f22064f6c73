import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD

from kinelex.descriptors import dam


def test_direction_frames_are_differences_of_positions():
    path = np.float32([[[0, 0], [5, 5], [np.nan] * 2], [[3, 0], [5, 5], [np.nan] * 2], [[3, 4], [5, 5], [np.nan] * 2]])
    np.testing.assert_allclose(dam.direction_frames(path, 1.0) * 5, [[3, 0, 0, 0, 0, 0], [0, 4, 0, 0, 0, 0]])
    assert dam.reach(path) == 5


def test_a_power_evens_out_the_joints():
    directions = dam.direction_frames(np.float32([[[0, 0], [0, 0]], [[9, 0], [0, 16]]]), 0.5)
    np.testing.assert_allclose(directions, [[0.6, 0, 0, 0.8]])


def test_windows_overlap_and_have_unit_length_unless_still():
    windows = dam.unit_windows(np.float32([[[3, 0], [0, 4], [0, 0], [0, 0]]]), 2)
    np.testing.assert_allclose(windows, [[[0.6, 0, 0, 0.8], [0, 1, 0, 0], [0, 0, 0, 0]]])


def test_principal_axes_match_scikit_learn_and_whitening_evens_them():
    rows = np.random.default_rng(0).standard_normal((200, 5), np.float32) * np.float32([1, 9, 2, 5, 0])
    expected = TruncatedSVD(3, random_state=0).fit(rows).components_.T
    np.testing.assert_allclose(abs(dam.principal_axes(rows, 3, 0.0)), abs(expected), atol=1e-4)
    lengths = np.linalg.norm(rows @ dam.principal_axes(rows, 24, 0.5), axis=0)
    np.testing.assert_allclose(lengths / lengths[0], [1, 1, 1, 1, 0], atol=1e-4)


def test_a_pyramid_halves_each_level():
    assert dam.pyramid_segments(4, 3).tolist() == [[0, 0, 0, 0], [1, 1, 2, 2], [3, 4, 5, 6]]


def histogram(closeness, levels=1, softness=0.0):
    closeness = np.float32(closeness)
    counts = np.zeros((1, 2**levels - 1, closeness.shape[1]), np.float32)
    segments = dam.pyramid_segments(len(closeness), levels)
    dam.add_windows(counts, 0, closeness, closeness.argmax(axis=1), segments, softness, 5.0)
    return counts[0]


def test_a_histogram_is_the_share_of_windows_in_each_cell():
    closeness = np.eye(3)[[0, 0, 2, 0]]
    assert histogram(closeness).tolist() == [[0.75, 0, 0.25]]
    assert (histogram(closeness, levels=2) * 8).tolist() == [[3, 0, 1], [2, 0, 0], [1, 0, 1]]


def test_softness_shares_a_window_among_near_cells_only():
    shares = np.array([1, np.exp(-1)]) - np.exp(-5)
    assert histogram([[0.5, 0.4, -0.1]], softness=0.1)[0] == pytest.approx([*shares / shares.sum(), 0])
