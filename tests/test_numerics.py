import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex._util.numerics import TILE_COLUMNS, TILE_ROWS, ascending, highest, multiply, project

values = st.lists(st.sampled_from([-np.inf, -1.5, 0.0, 2.0, np.inf]) | st.floats(-9, 9), min_size=1, max_size=100)


def matrix(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


@given(st.integers(1, 5), st.integers(0, 70), st.integers(1, 3), st.booleans())
def test_a_product_is_numpys(tiles_down, inner, tiles_across, transposed):
    rows = tiles_down * TILE_ROWS
    left = matrix(0, inner, rows).T if transposed else matrix(0, rows, inner)
    right = matrix(1, inner, tiles_across * TILE_COLUMNS)
    assert multiply(left, right) == pytest.approx(left @ right, abs=1e-4)


@given(st.integers(1, 4), st.integers(0, 11), st.integers(1, 200), st.integers(0, 5))
def test_projections_are_numpys_of_the_columns_that_the_axes_have(count, axes, length, unused):
    vectors = matrix(0, count, length + unused)
    along = matrix(1, axes, length)
    assert project(vectors, along) == pytest.approx(vectors[:, :length] @ along.T, abs=1e-4)


@given(values)
def test_sorting_is_stable_and_the_highest_is_the_first(listed):
    assert ascending(np.array(listed)).tolist() == np.argsort(listed, kind="stable").tolist()
    assert highest(np.array(listed)) == np.argmax(listed)
