"""Times that are not seconds, and asking a stream while it is pushed to."""

import warnings

import numpy as np
import pytest

import kinelex as kx
from kinelex.live import messages
from kinelex.preprocess.resampling import LATEST_TIME


@pytest.fixture(scope="module")
def model(streams):
    return kx.Detector().fit(streams.recordings, streams.annotations).model_


@pytest.fixture(scope="module")
def take(new_streams):
    return new_streams.recordings[0]


@pytest.mark.parametrize("origin", [0, 1.8e12])
def test_milliseconds_get_one_note_at_the_tenth_frame(model, take, origin):
    stream = model.stream()
    noted = []
    for index, frame in enumerate(take.positions[[0] * 30]):
        with warnings.catch_warnings(record=True, action="always") as notes:
            stream.push(frame, origin + 33 * index)
        noted += [index for each in notes if "divide milliseconds by 1000" in str(each.message)]
    assert noted == [9]


@pytest.mark.parametrize("stray", [1e11, 1e18, np.inf])
def test_a_time_beyond_any_in_seconds_is_dropped(model, take, stray):
    stream = model.stream()
    events = []
    for frame, time in zip(take.positions, take.seconds, strict=True):
        events += stream.push(frame, time) + stream.push(frame, stray)
    assert events + stream.flush() == model.detect(take) and stream.dropped == len(take)


def test_the_server_and_the_streams_have_one_latest_time():
    with pytest.raises(kx.KinelexError, match="in seconds"):
        messages.parse_frame({"time": LATEST_TIME, "positions": [[1, 2]]}, 2)
    assert messages.parse_frame({"time": LATEST_TIME - 1, "positions": [[1, 2]]}, 2)


def test_asking_for_the_current_action_leaves_the_settled_ones_alone(model, take):
    stream = model.stream()
    under_way = 0
    for frame, time in zip(take.positions, take.seconds, strict=True):
        stream.push(frame, time)
        settled = stream._state.events.copy()
        under_way += stream.current is not None
        np.testing.assert_array_equal(stream._state.events, settled)
    assert under_way > 50
