from itertools import pairwise

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.preprocess.repetitions import split_repetitions


def overlap(a, b):
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))


@pytest.mark.filterwarnings("ignore:.*found only one")
@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(("repetitions", "pause", "fps"), [(1, 0, 30), (2, 1, 60), (5, 0, 30), (10, 0, 10)])
def test_every_action_splits_into_its_repetitions(repetitions, pause, fps, known):
    takes = simulated.takes(subjects=1, repetitions=repetitions, pause=pause, fps=fps, seed=5)
    for take, truth in zip(takes.recordings, takes.annotations, strict=True):
        found = split_repetitions(take, "x", repetitions if known else None)
        assert len(found) == repetitions, truth[0].label
        assert min(map(overlap, found, truth)) > 0.5, truth[0].label


def test_units_and_place_do_not_matter():
    take = simulated.takes(["squat"], subjects=1).recordings[0]
    assert split_repetitions(take.replace(positions=1000 * take.positions + 50), "x") == split_repetitions(take, "x")


def test_the_largest_float_in_place_of_a_lost_joint_does_not_change_the_count():
    take = simulated.takes(["squat"], subjects=1, repetitions=5).recordings[0]
    positions = take.positions.copy()
    positions[100:115, 5] = np.finfo(np.float32).max
    assert len(split_repetitions(take.replace(positions=positions), "x")) == 5


def test_a_lone_point_that_travels_splits_too():
    path = 1 - np.cos(np.linspace(0, 8 * np.pi, 240))
    take = kx.Recording(np.c_[path, 0 * path][:, None], kx.Skeleton(["tip"]), fps=30)
    assert [round((event.start + event.end) / 2) for event in split_repetitions(take, "x")] == [1, 3, 5, 7]


@pytest.mark.parametrize("frames", [1, 2, 8, 90])
def test_a_frozen_take_is_one_action_and_never_three(frames):
    take = kx.Recording(np.ones((frames, 20, 3)), simulated.SKELETON, fps=30, name="still")
    with pytest.warns(kx.KinelexWarning, match="still: found no repetitions"):
        assert split_repetitions(take, "x") == [kx.Event("x", *take.span)]
    with pytest.raises(kx.KinelexError, match="still: cannot find 3 repetitions"):
        split_repetitions(take, "x", 3)


# Push-ups from the side, in metres: head, shoulder, elbow, wrist, hip, knee and ankle.
BODY = kx.Skeleton(["head", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"])
TOP = np.c_[[0, 0.15, 0.15, 0.15, 0.75, 1.15, 1.55], [0.5, 0.45, 0.22, 0, 0.28, 0.15, 0.03], np.zeros(7)]
BOTTOM = np.c_[[0, 0.15, 0.35, 0.15, 0.75, 1.15, 1.55], [0.15, 0.13, 0.2, 0, 0.11, 0.07, 0.03], np.zeros(7)]
STANDING = np.c_[np.full(7, 0.8), [1.7, 1.45, 1.15, 0.9, 0.95, 0.5, 0], np.zeros(7)]


def push_ups(times, done, fps=30):
    """The positions of someone who has done so many push-ups by each of the times."""
    phase = np.interp(np.arange(times[0], times[-1] + 0.5 / fps, 1 / fps), times, done)
    return TOP + (0.5 - 0.5 * np.cos(2 * np.pi * phase))[:, None, None] * (BOTTOM - TOP)


def webcam(positions, fps=30, seed=0):
    """With jitter, and a depth that wanders further than the body moves."""
    random = np.random.default_rng(seed)
    noisy = positions + random.normal(0, 0.005, positions.shape)
    knots = np.arange(0, len(noisy) + fps, fps)
    for joint in range(len(BODY)):
        noisy[:, joint, 2] += np.interp(np.arange(len(noisy)), knots, random.normal(0, 0.15, len(knots)))
    return kx.Recording(noisy, BODY, fps=fps, name="take")


def assert_bounds(events, starts, ends, within):
    np.testing.assert_allclose([event.start for event in events], starts, atol=within)
    np.testing.assert_allclose([event.end for event in events], ends, atol=within)
    assert all(before.end <= after.start for before, after in pairwise(events))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize(
    ("count", "seconds", "fps"), [(7, 1.5, 30), (2, 2, 15), (20, 0.5, 8), (12, 0.5, 60), (3, 10, 8), (200, 1, 15)]
)
def test_push_ups_without_rests_run_from_top_to_top(count, seconds, fps, dims):
    take = webcam(push_ups([0, count * seconds], [0, count], fps), fps)
    found = split_repetitions(take.replace(positions=take.positions[:, :, :dims]), "x")
    bounds = seconds * np.arange(count + 1)
    assert_bounds(found, bounds[:-1], bounds[1:], within=seconds / 4)


@pytest.mark.parametrize("up", ["y", "-y"])
@pytest.mark.parametrize(("first", "last"), [(-0.4, 7.1), (-0.25, 7.25), (0, 7.5), (-0.5, 7)])
def test_the_phase_is_the_same_wherever_the_take_starts_and_ends(first, last, up):
    positions = push_ups([2 * first, 2 * last], [first, last]) * [1, 1 if up == "y" else -1, 1]
    bounds = 2 * (np.arange(8) - first)
    assert_bounds(split_repetitions(webcam(positions).replace(up=up), "x"), bounds[:-1], bounds[1:], within=0.4)


@pytest.mark.parametrize("paused_at", [2.25, 2.5, 2.75])
def test_slowing_and_pausing_midway_change_no_count(paused_at):
    take = webcam(push_ups([0, paused_at, paused_at + 4, 7, 9, 12, 16], [0, paused_at, paused_at, 3, 4, 5, 6]))
    assert_bounds(split_repetitions(take, "x"), [0, 1, 2, 7, 9, 12], [1, 2, 7, 9, 12, 16], within=0.5)


@pytest.mark.parametrize("count", [None, 7])
def test_the_way_from_the_camera_to_the_floor_is_left_out_with_a_note(count):
    arrival = np.r_[np.linspace(2 * STANDING + [1, -1, -1], STANDING, 60), np.linspace(STANDING, TOP, 60)]
    take = webcam(np.r_[arrival, push_ups([0, 1, 15, 16], [0, 0, 7, 7]), arrival[::-1]])
    with pytest.warns(kx.KinelexWarning, match="take: ..% of the movement is outside the 7 repetitions"):
        found = split_repetitions(take, "x", count)
    assert_bounds(found, 5 + 2 * np.arange(7), 7 + 2 * np.arange(7), within=0.5)


@pytest.mark.parametrize("seed", range(3))
def test_swaying_is_found_under_a_wandering_depth(seed):
    sway = 0.2 * np.sin(np.linspace(0, 2 * np.pi * 19, 600) + 1)
    assert len(split_repetitions(webcam(STANDING + sway[:, None, None] * [1, 0, 0], seed=seed), "x")) in (18, 19)


def test_glitches_lost_joints_and_an_hour_away_add_nothing():
    positions = webcam(push_ups([0, 6, 9, 15], [0, 3, 3, 6])).positions.copy()
    positions[[40, 41, 200, 230, 231]] += [0.3, -0.8, 0]
    positions[100:110] = positions[300:330, 2] = positions[:, 6] = np.nan
    times = np.arange(451) / 30 + 3600 * (np.arange(451) > 215)
    starts = np.array([0, 2, 4, 3609, 3611, 3613])
    assert_bounds(split_repetitions(kx.Recording(positions, BODY, times=times), "x"), starts, starts + 2, within=0.4)


def waves(cycles, raised):
    """Waves of so many cycles each, two a second, with a second of rest around each."""
    rest = np.zeros((30, 3))
    lift = np.linspace([0, 0, 0], [0, raised, 0], 12 if raised else 0)
    parts = [rest]
    for count in cycles:
        swings = np.outer(0.2 * np.sin(np.linspace(0, 2 * np.pi * count, 15 * count)), [1, 0, 0])
        parts += [lift, swings + np.array([0, raised, 0]), lift[::-1], rest]
    return webcam(STANDING + np.concatenate(parts)[:, None] * np.c_[[0, 0, 0.4, 1, 0, 0, 0]])


@pytest.mark.parametrize("raised", [0, 0.3, 0.7])
def test_a_wave_is_one_repetition_however_many_cycles_it_has(raised):
    cycles = np.array([3, 4, 3, 2, 4])
    durations = cycles / 2 + (0.8 if raised else 0)
    ends = np.cumsum(durations + 1)
    assert_bounds(split_repetitions(waves(cycles, raised), "x"), ends - durations, ends, within=0.4)


def test_a_lone_wave_is_one_repetition_with_a_note():
    with pytest.warns(kx.KinelexWarning, match="take: found only one 'x'"):
        assert_bounds(split_repetitions(waves([4], 0.7), "x"), [1], [3.8], within=0.3)


def test_sets_with_breaks_between_are_not_bursts():
    assert len(split_repetitions(webcam(push_ups([0, 6, 9, 15, 18, 24], [0, 8, 8, 16, 16, 24])), "x")) == 24


@pytest.mark.parametrize("action", ["hold", "lie down", "idle"])
def test_a_take_in_which_nothing_repeats_is_kept_whole_with_a_note(action):
    take = {
        "hold": webcam(np.tile(TOP, (300, 1, 1))),
        "lie down": webcam(np.linspace(STANDING, BOTTOM, 90)),
        "idle": simulated.idle(15, subjects=1).recordings[0],
    }[action]
    with pytest.warns(kx.KinelexWarning, match="the whole take is one example"):
        assert split_repetitions(take, "x") == [kx.Event("x", *take.span)]


def test_a_count_of_one_keeps_all_cycles_and_too_high_a_count_is_refused():
    take = kx.Recording(push_ups([0, 10], [0, 5]), BODY, fps=30)
    with pytest.warns(kx.KinelexWarning, match="the whole take is one example"):
        assert split_repetitions(take, "x", 1) == [kx.Event("x", *take.span)]
    with pytest.raises(kx.KinelexError, match="cannot find 6 repetitions"):
        split_repetitions(take, "x", 6)


@pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(30))
def test_any_movement_gives_ordered_events_within_the_take(seed):
    random = np.random.default_rng(seed)
    shape = (random.choice([3, 10, 40, 300]), random.choice([1, 2, 9]), random.choice([2, 3]))
    skeleton = kx.Skeleton([f"joint_{index}" for index in range(shape[1])])
    take = kx.Recording(random.normal(size=shape).cumsum(axis=0), skeleton, fps=random.choice([2, 8, 30, 240]))
    found = split_repetitions(take, "x")
    bounds = [take.span[0], *(bound for event in found for bound in (event.start, event.end)), take.span[1]]
    assert found
    assert bounds == sorted(bounds)
