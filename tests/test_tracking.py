import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import KinelexError
from kinelex.tracking import Tracker

FIGURE = np.array([[0, 0], [0, 1], [0, 1.7], [0.4, 1.2], [-0.4, 1.2]])


def walking(start, step, frames=60):
    return FIGURE + np.array([[start + step * n, 0] for n in range(frames)])[:, None]


def test_people_who_cross_keep_their_identities():
    tracker, one, other = Tracker(), walking(-3, 0.1), walking(3.05, -0.1)
    found = [tracker.update([one[n], other[n]], n / 15).tolist() for n in range(60)]
    assert {tuple(pair) for pair in found if -1 not in pair} == {(0, 1)}


def test_somebody_who_comes_back_is_the_same_and_a_newcomer_is_not():
    tracker = Tracker()
    tracker.update([FIGURE, FIGURE + 5], 0)
    assert tracker.update([FIGURE + 5, FIGURE - 9], 0.03).tolist() == [1, 2]
    assert tracker.update([FIGURE - 9, FIGURE + 0.5, FIGURE + 5], 10).tolist() == [2, 0, 1]


def test_of_duplicates_the_fullest_stays_and_missing_joints_do_not_matter():
    tracker, partial = Tracker(), FIGURE.copy()
    partial[0], partial[1, 0] = np.nan, np.inf
    assert tracker.update([partial, FIGURE + 0.01, FIGURE * np.nan, FIGURE], 0).tolist() == [-1, 0, -1, -1]
    assert tracker.update([FIGURE + 4, partial], 0.03).tolist() == [1, 0]
    assert Tracker(merge_duplicates=False).update([FIGURE, FIGURE], 0).tolist() == [0, 1]


def test_bodies_that_are_known_to_be_there_are_no_duplicates():
    huddle = [FIGURE, FIGURE + 0.01, FIGURE * np.nan]
    assert Tracker().update(huddle, 0, bodies=2).tolist() == [0, 1, -1]
    assert Tracker().update([*huddle, FIGURE + 5], 0, bodies=2).tolist() == [0, -1, -1, 1]


@given(st.integers(0, 1000))
def test_the_nearest_pairs_are_made_first(seed):
    before, after = np.random.default_rng(seed).uniform(0, 1, (2, 6, 1, 2))
    tracker = Tracker(merge_duplicates=False)
    tracker.update(FIGURE + before, 0)
    distances = np.linalg.norm(after - before[:, 0], axis=2)
    expected = {}
    for pose, person in sorted(np.ndindex(6, 6), key=distances.__getitem__):
        if pose not in expected and person not in expected.values():
            expected[pose] = person
    assert dict(enumerate(tracker.update(FIGURE + after, 0.03).tolist())) == expected


@given(st.integers(0, 1000))
def test_a_block_is_its_frames_one_by_one_in_any_order(seed):
    random = np.random.default_rng(seed)
    people = np.stack([walking(8 * number, random.uniform(-0.05, 0.05), 20) for number in range(4)], axis=1)
    shown = [random.permutation(4)[: random.integers(1, 5) if n else 4] for n in range(20)]
    tracker, frames = Tracker(), np.repeat(np.arange(20), [len(each) for each in shown])
    one_by_one = np.concatenate([tracker.update(people[n, each], n / 30) for n, each in enumerate(shown)])
    who = np.concatenate(shown)
    assert (one_by_one == Tracker().track(people[frames, who], frames, frames / 30)).all()
    assert (shown[0][one_by_one] == who).all()


def test_the_shape_may_not_change():
    tracker = Tracker()
    tracker.update([FIGURE], 0)
    assert len(tracker.update([], 0.5)) == 0
    with pytest.raises(KinelexError, match="alike in every frame"):
        tracker.update([FIGURE[:3]], 1)
