"""Counting sets: repetitions without rests, which go as far and as fast as the performer likes."""

from copy import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.models.detector.constants import SwingConstants
from kinelex.models.detector.swing import SwingFollower, follow_swing


@pytest.fixture(scope="module")
def model(clips):
    return kx.Detector().fit(clips.recordings, clips.labels)


def squats(seconds, top=0.0, bottom=1.0, fps=30):
    """A set whose repetitions last so long and go between these depths, with a second of standing on each side."""
    recording, (truth,) = simulated.Performer(7, noise=0, lost=0).perform(["squat"])
    poses = recording.between(truth.start, truth.end).positions
    rest = poses[0]
    deepest = poses[np.abs(poses - rest).sum(axis=(1, 2)).argmax()]
    bounds = 1 + np.r_[0, np.cumsum(seconds)]
    times = np.arange(0, bounds[-1] + 1, 1 / fps)
    turns = np.interp(times, bounds, np.arange(len(bounds)))
    tops = np.where((turns < 0.5) | (turns > len(seconds) - 0.5), 0, top)
    depths = tops + (bottom - tops) * np.sin(np.pi * turns) ** 2
    positions = rest + depths[:, None, None] * (deepest - rest)
    positions += np.random.default_rng(0).normal(0, 0.004, positions.shape)
    return kx.Recording(positions, recording.skeleton, fps), bounds


SETS = {
    "two a second": {"seconds": [0.5] * 12},
    "one in ten seconds": {"seconds": [10] * 4},
    "slowing": {"seconds": np.geomspace(0.8, 5, 9)},
    "never back at the top": {"seconds": [1.5] * 9, "top": 0.4},
    "shallow": {"seconds": [1.5] * 9, "bottom": 0.6},
    "deep": {"seconds": [1.5] * 9, "bottom": 1.3},
    "8 fps": {"seconds": [1.2] * 9, "fps": 8},
    "60 fps": {"seconds": [1.2] * 9, "fps": 60},
    "longer than the search remembers": {"seconds": [1.3] * 300},
}


@pytest.mark.parametrize("name", SETS)
def test_each_repetition_is_out_before_the_next_is_half_done(model, name):
    recording, bounds = squats(**SETS[name])
    reports = model.reports(recording)
    assert [report.event.label for report in reports] == ["squat"] * (len(bounds) - 1)
    middles = (bounds[:-1] + bounds[1:]) / 2
    assert all(report.event.start < middle < report.event.end for report, middle in zip(reports, middles, strict=True))
    # The network looks 0.2 s ahead, so the quickest sets cannot be answered within half a repetition.
    deadlines = np.maximum(middles[1:], bounds[1:-1] + 0.55)
    assert all(report.time <= deadline for report, deadline in zip(reports, deadlines, strict=False))


def test_half_a_repetition_at_the_end_is_not_counted(model):
    recording, bounds = squats([2] * 5)
    assert len(model.detect(recording.between(0, bounds[-2] + 0.9))) == 4


def test_a_repetition_that_is_nearly_back_at_the_end_is_counted(model):
    recording, bounds = squats([2] * 5)
    assert len(model.detect(recording.between(0, bounds[-1] - 0.4))) == 5


@pytest.mark.parametrize("seconds", [1, 3, 10])
def test_a_pause_at_the_bottom_is_no_repetition(model, seconds):
    recording, bounds = squats([1.2] * 7, top=0.2)
    bottom = round(30 * (bounds[3] + 0.6))
    held = recording.positions[bottom] + np.random.default_rng(0).normal(0, 0.004, (30 * seconds, 20, 3))
    paused = recording.replace(positions=np.insert(recording.positions, bottom, held, axis=0), fps=30)
    assert len(model.detect(paused)) == 7


@pytest.mark.parametrize("only", [None, "squat"])
def test_pushing_a_set_equals_detecting_it(model, only):
    recording, _ = squats([0.7] * 8, top=0.3)
    told = copy(model).set_params(only=only)
    stream = told.stream()
    pushed = [
        event for pair in zip(recording.positions, recording.seconds, strict=True) for event in stream.push(*pair)
    ]
    pushed += stream.flush()
    assert [(event.start, event.end) for event in pushed] == [(e.start, e.end) for e in told.detect(recording)] != []


def test_only_keeps_other_taught_actions_out_of_the_count(model, tmp_path):
    recording, _ = simulated.Performer(7).perform([1.0, "squat", "wave", "squat", 1.0, "swipe left", "squat", 1.0])
    kx.save(copy(model).set_params(only=("squat",)), tmp_path / "squats.klx")
    assert [event.label for event in kx.load(tmp_path / "squats.klx").detect(recording)] == ["squat"] * 3


def test_an_action_swings_only_if_it_goes_out_and_back_once():
    def path(angles, width, seed):
        points = np.column_stack([width * np.sin(angles), 1 - np.cos(angles)])
        hand = points + np.random.default_rng(seed).normal(0, 0.002, points.shape)
        return kx.Recording(np.stack([0 * hand - (0, 1), 0 * hand, np.add(hand, (1, 0))], axis=1), arm, 30)

    arm = kx.Skeleton(["hip", "shoulder", "hand"], [("hip", "shoulder")])
    once = np.linspace(0, 2 * np.pi, 45)
    kinds = {"out and back": (once, 0), "twice out and back": (2 * once, 0), "twice round": (2 * once, 1)}
    model = kx.Detector().fit(
        [path(*kind, seed) for kind in kinds.values() for seed in range(3)], np.repeat([*kinds], 3)
    )
    assert model.classes_[model.model_.swinging].tolist() == ["out and back"]


@given(st.integers(0, 99), st.floats(0.5, 4), st.floats(0.5, 3))
def test_the_swing_is_the_speed_along_the_movement_in_any_direction_and_size(seed, seconds, size):
    rate, lag = 10, 2
    direction = np.random.default_rng(seed).normal(size=(5, 3))
    depth = -np.cos(2 * np.pi * np.arange(300) / rate / seconds)
    joints = (size * depth[:, None, None] * direction).astype(np.float32)
    # The network says only whether the body is out or back, and as late as the swing does.
    probabilities = np.eye(5, dtype=np.float32)[np.where(np.roll(depth, lag) > 0, 2, 1)]
    swing = SwingFollower(SwingConstants(), direction.size, rate, lag)
    steps = np.array([follow_swing(swing, *tick) for tick in zip(joints, probabilities, strict=True)])
    assert np.corrcoef(steps[100:], np.diff(depth, prepend=0)[100 - lag : -lag])[0, 1] > 0.99
    # A sine's mean distance from its centre is 2 / pi, and it goes a distance of 4 in each cycle.
    assert np.abs(steps[100:]).mean() * rate * seconds == pytest.approx(2 * np.pi, rel=0.3)
