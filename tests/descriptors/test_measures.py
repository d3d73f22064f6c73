import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Polynomial
from scipy import stats

from kinelex.descriptors.stats_calculus.measures import window_measures


@given(st.lists(st.integers(-5, 5), min_size=5, max_size=5))
def test_the_stencils_are_exact_up_to_quartics(coefficients):
    curve = Polynomial(coefficients)
    times = np.arange(-4, 5)
    measures = window_measures(curve(times)[:, None].astype(np.float32), 2)[:, :, 0]
    for row, order in ((0, 0), (5, 1), (6, 2), (7, 3)):
        np.testing.assert_allclose(measures[:, row], curve.deriv(order)(times[2:-2]), atol=1e-3)


def test_the_moments_equal_scipys():
    signals = np.random.default_rng(0).normal(3, 1, (40, 21)).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(signals.astype(float), 5, axis=0)
    expected = np.stack([moment(windows, axis=2) for moment in (np.mean, np.var, stats.skew, stats.kurtosis)], axis=1)
    np.testing.assert_allclose(window_measures(signals, 2)[:, 1:5], expected, atol=1e-5)


def test_a_still_channel_has_only_its_value_and_mean():
    assert window_measures(np.full((5, 1), 0.5, np.float32), 2).ravel().tolist() == [0.5, 0.5, 0, 0, 0, 0, 0, 0]
