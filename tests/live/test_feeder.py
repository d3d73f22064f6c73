"""The feeder as a server's client."""

import pytest

from kinelex.io.video import feeder
from kinelex.live.hub import Hub

HAND = [[100 + joint, 200 + joint**2, 0] for joint in range(21)]
WAVING = [feeder.TrackedPicture(number, number / 25, (640, 480), [[None] * 21, HAND]) for number in range(2)]


def test_each_hand_reaches_the_server_under_its_side(start):
    hub = Hub(None)
    seen = []
    hub.observer = lambda session, frame: seen.append((session.intake.skeleton.name, frame.time, frame.person))
    feeder.to_server(WAVING, feeder.HAND, start(hub).address("ws"))
    assert seen == [("mediapipe-hand", time, side) for time in (0, 0.04) for side in ("left", "right")]


def test_a_refusal_is_explained(start, hub):
    with pytest.raises(ValueError, match="the model needs joints"):
        feeder.to_server(WAVING, feeder.HAND, start(hub).address("ws"))
    with pytest.raises(ValueError, match="No connection"):
        feeder.to_server(WAVING, feeder.HAND, f"ws://127.0.0.1:{start(hub, token='sesame').port}")
