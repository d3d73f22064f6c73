import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinelex.preprocess.normalisation import (
    CENTROID,
    SIZE,
    body_size,
    follow_body,
    hang_unseen,
    learn_proportions,
    normalise_bones,
)

TREE = np.array([[0, 1], [1, 2]])
ARM = np.float32([[[1, 1], [4, 5], [4, 20]]])  # bones of 5 and 15


def test_bones_get_the_given_lengths_and_keep_their_directions():
    rebuilt = normalise_bones(ARM[0], TREE, np.float32([10, 1]), 2.0)
    np.testing.assert_allclose(rebuilt, [[2, 2], [8, 10], [8, 11]])


def test_a_bone_of_no_length_stays_finite():
    assert (normalise_bones(np.zeros_like(ARM[0]), TREE, np.float32([1, 1]), 1.0) == 0).all()


@given(st.floats(1e-3, 1e3))
def test_proportions_do_not_depend_on_the_unit(scale):
    np.testing.assert_allclose(learn_proportions([ARM, ARM * np.float32(scale)], TREE), [0.5, 1.5], rtol=1e-5)


def test_a_bone_that_is_never_seen_gets_the_average_length():
    handless = ARM.copy()
    handless[:, 2] = np.nan
    assert learn_proportions([handless], TREE).tolist() == [1, 1]


def test_size_is_the_mean_bone_and_never_zero():
    assert body_size(ARM, TREE) == 10
    assert body_size(np.zeros_like(ARM), TREE) == body_size(ARM * np.float32("nan"), TREE) == 1


def followed(sizes, memory, glitch):
    means = np.zeros(CENTROID + 2)
    for size in sizes:
        follow_body(means, ARM * np.float32(size), float(size), np.empty((0, 3), np.int64), memory, memory, glitch)
    return means


def test_running_means_are_plain_until_their_memory_is_full_and_then_exponential():
    assert followed([1, 2, 6], np.inf, np.inf)[SIZE] == 3
    assert followed([1, 2, 6], 2.0, np.inf)[SIZE] == (1.5 + 6) / 2
    np.testing.assert_allclose(followed([1, 2, 6], np.inf, np.inf)[CENTROID:], 3 * ARM[0].mean(axis=0), rtol=1e-6)


def test_a_glitch_starts_the_means_afresh():
    assert followed([1, 2, 6], 100.0, 3.0)[SIZE] == 6
    assert followed([1, 2, 1000, 1], 100.0, 10.0)[SIZE] == 1


def test_an_unseen_joint_hangs_from_its_parent():
    arm = ARM.copy()
    arm[:, 2] = np.nan
    hang_unseen(arm, TREE, np.float32([[9, 9], [1, 0]]), 2.0)
    assert arm.tolist() == [[[1, 1], [4, 5], [6, 5]]]
