"""Joining bodies into a group, and taking it apart."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinelex as kx
from kinelex.core.group import Lineup

STICK = kx.Skeleton(["tail", "nose"], [("tail", "nose")])
HAND = kx.Skeleton.named("mediapipe-hand")


def walker(times, lane, /, **fields):
    """Its tail is at x = the time, so the right position at any time is known."""
    times = np.asarray(times, float)
    positions = np.stack([times, np.full_like(times, lane)], axis=1)[:, None] + np.array([[0, 0], [1, 0]])
    return kx.Recording(positions, STICK, **({"times": times} | fields))


def track(first, stop, lane, person, frames=100):
    """As a file gives it: NaN outside its own frames."""
    whole = walker(np.arange(frames) / 10, lane, person=person)
    whole.positions[:first] = np.nan
    whole.positions[stop:] = np.nan
    return whole


def lanes(group):
    return group.positions[:, ::2, 1]


@given(st.sampled_from([10, 24, 29.97, 30]), st.floats(0, 1.5), st.floats(0.5, 3))
def test_bodies_on_other_clocks_are_where_they_were_at_each_time(rate, start, seconds):
    fast = walker(np.arange(60) / 30, 1)
    other = walker(start + np.arange(int(seconds * rate)) / rate, 2)
    group = kx.together([fast, other])
    assert group.fps == pytest.approx(30)
    assert np.diff(group.times).min() > 0.7 / 30
    for body, given_body in zip(kx.apart(group), [fast, other], strict=True):
        within = (group.times >= given_body.times[0]) & (group.times <= given_body.times[-1])
        assert body.positions[within, 0, 0] == pytest.approx(group.times[within], abs=1e-5)
        beyond = np.abs(group.times - group.times.clip(*given_body.times[[0, -1]])) > 0.51 / given_body.fps
        assert not body.seen[beyond].any()
    swapped = kx.together([other, fast])
    np.testing.assert_array_equal(swapped.positions[:, [2, 3, 0, 1]], group.positions)


def test_nothing_is_made_up_across_a_gap():
    group = kx.together([walker(np.arange(90) / 30, 1), walker(np.r_[0:10, 20:30] / 10, 2)])
    assert not group.between(1, 1.9).seen[:, 2:].any()
    assert group.between(2, 2.9).seen.all()


def test_without_a_rate_the_frame_numbers_line_them_up():
    bodies = [walker(frames, 1, times=None, numbers=frames) for frames in ([3, 4, 5, 6], [5, 6, 8])]
    group = kx.together(bodies)
    assert group.times is None
    assert group.numbers.tolist() == [3, 4, 5, 6, 8]
    np.testing.assert_array_equal(group.positions[:, ::2, 0].T, [[3, 4, 5, 6, np.nan], [np.nan, np.nan, 5, 6, 8]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"skeleton": kx.Skeleton(["tail", "snout"])}, "only one has nose, snout"),
        ({"positions": np.ones((5, 2, 3))}, "2D and 3D"),
        ({"up": None}, "up='y' and up=None"),
        ({"fps": None}, "frame rate is unknown"),
        ({"times": np.arange(5) + 1e9}, "never there at the same time"),
    ],
)
def test_bodies_that_do_not_fit_are_refused(changes, message):
    body = walker(range(5), 1)
    with pytest.raises(kx.KinelexError, match=message):
        kx.together([body, body.replace(**changes)])


@pytest.mark.parametrize(("count", "message"), [(0, "empty"), (1, "bodies=2"), (33, "from 2 to 32")])
def test_too_few_or_too_many_are_refused(count, message):
    with pytest.raises(kx.KinelexError, match=message):
        kx.together([walker(range(5), 1)] * count)


def test_joints_are_matched_by_name_and_a_group_stands_for_its_bodies():
    one, two, three = (walker(range(5), lane, subject=name) for lane, name in enumerate("cba", 1))
    pair = kx.together([one, two.select(["nose", "tail"])])
    assert pair.subject == "b + c"
    np.testing.assert_array_equal(kx.together([pair]).positions, pair.positions)
    np.testing.assert_array_equal(kx.together([pair, three]).positions, kx.together([one, two, three]).positions)
    assert pair.select(["nose"]).skeleton.joints == ("1/nose", "2/nose")


def test_hands_are_left_and_right_only_where_the_tracker_says_so(samples):
    file = samples / "built/hands_multi_handedness.json"
    right, left = kx.read(file, image_size=(640, 480))
    for hands in ([left, right], [right, left], [right, left.replace(person=7)]):
        group = kx.together(hands)
        assert group.skeleton.sided
        np.testing.assert_array_equal(group.positions[:, :21], left.positions)
    assert not kx.together([left.replace(person=0), right.replace(person=1)]).skeleton.sided
    assert not kx.together([left, left]).skeleton.sided
    assert not kx.together([right], bodies=2).seen[:, :21].any()
    in_a_mirror = kx.together(kx.read(file, image_size=(640, 480), mirrored=True))
    np.testing.assert_array_equal(in_a_mirror.positions[:, :21, 1], right.positions[..., 1])


def test_people_who_are_called_left_and_right_are_no_hands(clips):
    fencers = [clips.recordings[0].replace(person=side) for side in ("left", "right")]
    assert not kx.together(fencers).skeleton.sided


@pytest.mark.parametrize("persons", [("Right", "Left"), (4, 9)])
def test_a_written_group_is_read_as_its_bodies(tmp_path, persons):
    positions = np.random.default_rng(0).uniform(50, 500, (2, 20, 21, 3)).round()
    positions[1, 5:9] = np.nan
    group = kx.together(kx.Recording(positions[at], HAND, 10, person=name) for at, name in enumerate(persons))
    kx.write(group, tmp_path / "pair.csv")
    again = kx.together(kx.read(tmp_path / "pair.csv"))
    assert again.skeleton == group.skeleton
    np.testing.assert_array_equal(again.positions, group.positions)


def test_split_tracks_become_one_body_and_a_passer_by_is_left_out():
    tracks = [track(0, 55, 1, "a"), track(57, 100, 1, "b"), track(0, 30, 2, "c"), track(29, 100, 2, "d")]
    for order in itertools.permutations([*tracks, track(50, 70, 3, "visitor")]):
        with pytest.warns(kx.KinelexWarning, match="left out visitor"):
            group = kx.together(order, bodies=2)
        assert np.isin(np.delete(lanes(group), [55, 56], axis=0), [1, 2]).all()
        assert (lanes(group)[:, 0] != lanes(group)[:, 1]).all()
        assert 3 not in lanes(group)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(0, 100), (0, 100)], (2, 2, 2)),
        ([(0, 50), (50, 100)], (1, 1, 1)),
        ([(0, 100), (40, 60)], (2, 1, 1)),
        ([(0, 100), (50, 100)], (2, 2, 1)),
        ([(0, 100), (0, 20), (22, 70), (70, 100), (5, 6)], (3, 2, 2)),
        ([(0, 0)], (0, 0, 0)),
    ],
)
def test_a_headcount_tells_members_from_visitors(spans, expected):
    assert Lineup([track(*span, lane, lane) for lane, span in enumerate(spans, 1)]).headcount() == expected
