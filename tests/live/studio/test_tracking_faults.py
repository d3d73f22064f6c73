import numpy as np

import kinelex as kx
from kinelex.live.messages import Frame
from kinelex.live.studio.tracking_faults import out_of_view, too_slow


def test_a_slow_tracker_is_warned_of_but_one_pause_is_not():
    def frames(times):
        return [Frame(time, np.ones((1, 2)), person) for time in times for person in "ab"]

    assert "only 2 frames a second" in too_slow(frames(np.arange(20) / 2))
    assert too_slow(frames([*np.arange(20) / 10, 9.0, 9.1])) is None


def test_a_lost_hand_is_named_once():
    pose = np.ones((75, 3))
    pose[[27, *range(33, 54)]] = np.nan
    warning = out_of_view([Frame(0, pose, None)], kx.Skeleton.named("mediapipe-holistic"), None)
    assert warning.startswith("Out of view: left ankle, left hand. ")
