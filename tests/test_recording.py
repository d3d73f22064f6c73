import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import KinelexError, KinelexWarning, Recording, Skeleton

PAIR = Skeleton(["a", "b"], [("a", "b")])


def counting(frames, dims=3):
    """Every x is its frame's number."""
    return np.broadcast_to(np.arange(frames, dtype=float)[:, None, None], (frames, 2, dims)) + np.arange(dims)


def test_a_rate_gives_the_times():
    recording = Recording(counting(4, dims=2), PAIR, fps=2)
    assert (len(recording), recording.dims, recording.span) == (4, 2, (0, 2))
    assert recording.times.tolist() == [0, 0.5, 1, 1.5]


def test_times_give_the_rate_despite_rounding_and_a_gap():
    times = np.r_[np.arange(300) / 30, 20 + np.arange(300) / 30].round(3)
    assert Recording(counting(600), PAIR, times=times).fps == pytest.approx(30, abs=0.01)


def test_what_needs_seconds_asks_for_an_unknown_rate():
    recording = Recording(counting(3), PAIR, name="take.csv")
    assert recording.clock.tolist() == [0, 1, 2]
    with pytest.raises(KinelexError, match=r"take\.csv.*--fps"):
        recording.between(0, 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300, 3.4e38, -1e20, None])
def test_a_joint_with_any_bad_coordinate_is_unseen_and_the_input_is_untouched(bad):
    positions = counting(2).astype(object)
    positions[1, 0, 1] = bad
    recording = Recording(positions, PAIR)
    assert recording.seen.tolist() == [[True, True], [False, True]]
    assert np.isnan(recording.positions[1, 0]).all()
    assert positions[1, 0, 0] == 1


def test_masked_values_are_unseen():
    recording = Recording(np.ma.masked_equal(counting(2), 0), PAIR)
    assert recording.seen.tolist() == [[False, False], [True, True]]


@pytest.mark.parametrize(
    ("times", "kept"),
    [
        ([0, 1, 1, 2], [0, 1, 3]),
        ([-1, 0, 1, 2], [1, 2, 3]),
        ([0, 1, 2, 0.5, 3], [0, 1, 2, 4]),
        ([0, np.nan, 2, np.inf, 3], [0, 2, 4]),
        ([0, 1, 999, 3, 4, 5], [0, 1, 3, 4, 5]),
        ([999, 1, 2, 3, 4], [1, 2, 3, 4]),
    ],
)
def test_frames_with_bad_times_are_dropped_and_counted(times, kept):
    with pytest.warns(KinelexWarning, match=f"dropped {len(times) - len(kept)} frames"):
        recording = Recording(counting(len(times)), PAIR, times=times)
    assert recording.positions[:, 0, 0].tolist() == kept
    assert recording.dropped == len(times) - len(kept)


@given(st.lists(st.floats(-1, 10) | st.just(np.nan), max_size=8))
def test_whatever_times_are_accepted_advance(times):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", KinelexWarning)
        try:
            recording = Recording(counting(len(times)), PAIR, times=times)
        except KinelexError as error:
            assert "the time advances in only" in str(error)
            return
    assert (np.diff(recording.times) > 0).all()
    assert len(recording) + recording.dropped == len(times)


def test_between_includes_the_start_and_not_the_end_despite_rounding():
    part = Recording(counting(30), PAIR, fps=10, subject=7).between(0.1 + 0.2, 0.6)
    assert part.positions[:, 0, 0].tolist() == [3, 4, 5]
    assert (part.times[0], part.subject) == (0.3, 7)


def test_replace_and_select_keep_the_rest():
    recording = Recording(counting(3), PAIR, times=[1, 2, 4], up="z", name="take", subject="x", person=2)
    one = recording.select(["b"])
    assert (one.positions.shape, one.times.tolist()) == ((3, 1, 3), [1, 2, 4])
    assert (one.up, one.name, one.subject, one.person) == ("z", "take", "x", 2)
    assert recording.replace(fps=2).times.tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positions": np.zeros((4, 6))}, r"take: .*not \(4, 6\)"),
        ({"positions": np.zeros((4, 3, 3))}, "2 joints"),
        ({"positions": np.zeros((4, 2, 4))}, "2 or 3"),
        ({"positions": [[[0, 0], [0]]]}, "regular array"),
        ({"positions": "text"}, "regular array"),
        ({"skeleton": "kinect-v1"}, "Skeleton.named"),
        *[({"fps": fps}, "fps must be a positive number") for fps in (0, -1, np.nan, np.inf, "30")],
        ({"times": [0, 1]}, "4 frames"),
        ({"times": [0, 0, 0, 0]}, "only 1 of 4"),
        ({"up": "north"}, "not 'north'"),
        ({"positions": np.zeros((4, 2, 2)), "up": "z"}, "In 2D"),
    ],
)
def test_bad_input_is_explained(changes, message):
    with pytest.raises(KinelexError, match=message):
        Recording(**{"positions": counting(4), "skeleton": PAIR, "name": "take"} | changes)


@given(st.lists(st.floats(width=32), min_size=6, max_size=6))
def test_a_joint_is_seen_just_when_all_its_coordinates_are_measurements(values):
    positions = np.array([[values[:3], values[3:], [1, 1, 1]]], np.float32)
    recording = Recording(positions, Skeleton(["a", "b", "c"]))
    measured = (np.abs(positions) < np.float32(1e15)).all(axis=2)
    np.testing.assert_array_equal(recording.positions, np.where(measured[..., None], positions, np.nan))
