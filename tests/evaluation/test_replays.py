import numpy as np
import pytest

from kinelex import Corpus, Event, Recording, Skeleton
from kinelex.evaluation import replays

# The position is the time at which it was recorded.
RAMP = Recording(np.arange(100).repeat(2).reshape(100, 1, 2) / 10, Skeleton(["point"]), 10, name="ramp", subject=1)
EVENTS = [Event("a", 1, 3), Event("b", 4, 5), Event("c", 7, 9)]


def shown(recording, event):
    values = recording.between(event.start, event.end).positions
    return pytest.approx((values.min(), values.max()), abs=0.25)


@pytest.mark.parametrize(
    ("replay", "durations"),
    [
        (replays.thinned, [2, 1, 2]),
        (replays.slowed, [4, 2, 4]),
        (replays.paused, [3, 2, 3]),
        (replays.restless, [2, 1, 2]),
    ],
)
def test_labels_stay_on_their_frames(replay, durations):
    recording, events = replay(RAMP, EVENTS)
    assert [event.duration for event in events] == pytest.approx(durations)
    assert [shown(recording, event) for event in events] == [(event.start, event.end - 0.1) for event in EVENTS]


def test_mixing_moves_frames_labels_and_points_together():
    corpus, points = replays.mixed(Corpus([RAMP], [EVENTS]), {"ramp": np.array([2.0, 4.5, 8.0])})
    (recording,), (events,) = corpus.recordings, corpus.events
    assert [event.label for event in events] != ["a", "b", "c"]
    np.testing.assert_array_equal(np.sort(recording.positions[:, 0, 0]), np.sort(RAMP.positions[:, 0, 0]))
    assert {event.label: shown(recording, event) for event in events} == {
        e.label: (e.start, e.end - 0.1) for e in EVENTS
    }
    at = {label: recording.between(time, time + 0.1).positions[0, 0, 0] for label, time in points[recording.name]}
    assert at == {"a": 2.0, "b": 4.5, "c": 8.0}


def test_idle_holds_a_pose_from_the_longest_gap():
    idle = replays.idle(Corpus([RAMP], [EVENTS]))
    assert idle.annotations == [[]]
    assert idle.recordings[0].positions == pytest.approx(6, abs=0.1)
