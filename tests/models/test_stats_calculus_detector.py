import pickle
from copy import copy

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.evaluation import replays
from kinelex.evaluation.events import score_detector


@pytest.fixture(scope="module")
def detector(streams):
    return kx.StatsCalculusDetector().fit(streams.recordings, streams.annotations)


@pytest.fixture(scope="module")
def from_clips(clips):
    return kx.StatsCalculusDetector("rela-centro").fit(clips.recordings, clips.annotations)


@pytest.fixture(params=["detector", "from_clips"])
def either(request):
    return request.getfixturevalue(request.param)


def pushed(stream, recording, offset=0.0):
    frames = zip(recording.positions, recording.seconds + offset, strict=True)
    return [event for frame, time in frames for event in stream.push(frame, time)]


def f1(detector, corpus, replay=lambda *labelled: labelled):
    replayed = zip(*map(replay, corpus.recordings, corpus.events), strict=True)
    return score_detector(detector, kx.Corpus(*replayed)).events().f1


def unevenly(recording, events):
    kept = np.random.default_rng(0).random(len(recording)) < 0.6
    return recording.replace(positions=recording.positions[kept], times=recording.seconds[kept]), events


def doubled(recording, events):
    return recording.replace(positions=recording.positions.repeat(2, axis=0), fps=60), events


def test_it_finds_the_actions_of_new_people_soon_after_their_end(either, new_streams):
    scores = score_detector(either, new_streams)
    assert scores.events().f1 >= 0.95
    assert scores.delay(95) < 1


@pytest.mark.parametrize("replay", [replays.thinned, doubled, unevenly, replays.slowed, replays.paused])
def test_other_rates_and_speeds_change_little(detector, new_streams, replay):
    assert f1(detector, new_streams, replay) >= 0.9


@pytest.mark.parametrize("settings", [{}, {"lag": 0}, {"lag": 5}, {"window": 7}, {"window": 4}, {"window": 1}], ids=str)
def test_push_equals_detect(either, new_streams, settings):
    detector = copy(either).set_params(**settings)
    recording = new_streams.recordings[0]
    positions = recording.positions.copy()
    positions[200:220] = np.nan
    positions[500:600] = np.nan
    positions[:300, 7] = np.nan
    recording = recording.replace(positions=positions)
    stream = detector.stream()
    found = detector.detect(recording)
    assert len(found) >= 7
    assert pushed(stream, recording) + stream.flush() == found


@pytest.mark.parametrize("window", [None, 7])
def test_reports_carry_the_time_at_which_a_stream_gives_them(detector, new_streams, window):
    detector = copy(detector).set_params(window=window)
    recording = new_streams.recordings[0]
    stream = detector.stream()
    frames = zip(recording.positions, recording.seconds, strict=True)
    live = [(event, time) for frame, time in frames for event in stream.push(frame, time)]
    assert len(live) >= 9
    assert live == detector.reports(recording)[: len(live)]


def test_a_stream_does_not_grow_and_keeps_its_answers(detector, new_streams):
    recording = new_streams.recordings[0].between(0, 20)
    stream = detector.stream()
    laps = [(pushed(stream, recording, 20.0 * lap), len(pickle.dumps(stream._decoder))) for lap in range(8)]
    (early, early_size), (late, late_size) = laps[2], laps[7]
    assert late_size <= early_size + 100
    assert [event.label for event in late] == [event.label for event in early] != []
    assert [event.start - 100 for event in late] == pytest.approx([event.start for event in early])


def test_the_provisional_label_is_right_before_an_action_ends(detector, new_streams):
    recording = new_streams.recordings[0]
    stream = detector.stream()
    time = 0.0
    assert stream.current is None
    for event in new_streams.events[0]:
        pushed(stream, recording.between(time, time := event.end))
        assert stream.current.label == event.label
        assert 0.5 < stream.current.score <= 1
        assert all(0 <= score <= 1 for score in stream.scores.values())


def test_repetitions_back_to_back_are_counted(either):
    takes = simulated.takes(["swipe left", "squat"], subjects=1, repetitions=10, seed=3)
    found = [[event.label for event in either.detect(take)] for take in takes.recordings]
    assert found == [["swipe left"] * 10, ["squat"] * 10]


def test_a_pose_held_for_a_minute_is_one_event(either, new_streams):
    recording = new_streams.recordings[0]
    event = next(event for event in new_streams.events[0] if event.label == "arms out")
    frames = recording.between(event.start - 1, event.end + 1).positions
    held = frames[len(frames) // 2] + np.random.default_rng(0).normal(0, 0.004, (1800, 20, 3))
    (found,) = either.detect(recording.replace(positions=np.insert(frames, len(frames) // 2, held, axis=0), fps=30))
    assert found.label == "arms out" and found.duration > 60


@pytest.mark.parametrize("noise", [0, 0.02, 0.1, 1])
def test_idling_and_noise_give_nothing(either, idle, noise):
    for recording in idle.recordings:
        shaken = recording.positions + np.random.default_rng(0).normal(0, noise, recording.positions.shape)
        assert either.detect(recording.replace(positions=shaken)) == []


def test_a_plainly_different_action_gives_nothing(detector):
    assert detector.detect(simulated.streams(["kick", "bow"], subjects=1, seed=3).recordings[0]) == []


def test_a_stream_recovers_from_a_wild_frame(either, new_streams):
    recording = new_streams.recordings[0]
    positions = recording.positions.copy()
    positions[3] *= 1e12
    assert [event.label for event in either.detect(recording.replace(positions=positions))][-9:] == [
        event.label for event in new_streams.events[0]
    ][-9:]


def test_an_order_that_training_always_kept_is_not_expected(new_streams):
    takes = simulated.takes(["swipe left", "swipe right", "wave", "arms out", "squat"], subjects=3, repetitions=3)
    assert f1(kx.StatsCalculusDetector().fit(takes.recordings, takes.annotations), new_streams) >= 0.9


def test_poses_taught_as_single_frames_are_found_and_standing_is_not(clips, idle):
    middles = [clip.replace(positions=clip.positions[[len(clip) // 2]], fps=30) for clip in clips.recordings]
    poses = kx.Corpus(middles, clips.labels).take(np.isin(clips.labels, ["arms out", "squat"]))
    detector = kx.StatsCalculusDetector().fit(poses.recordings, poses.annotations)
    standing = idle.recordings[0].positions[:60]
    pose = poses.recordings[0].positions.repeat(60, axis=0)
    (event,) = detector.detect(idle.recordings[0].replace(positions=np.vstack([standing, pose, standing]), fps=30))
    assert event.label == poses.labels[0]
    assert (event.start, event.end) == pytest.approx((2, 4), abs=0.3)


def test_a_saved_detector_gives_the_same_events_and_names_clips(detector, new_streams, new_clips, tmp_path):
    kx.save(detector, tmp_path / "detector.klx")
    loaded = kx.load(tmp_path / "detector.klx")
    recording = new_streams.recordings[0]
    assert loaded.detect(recording) == detector.detect(recording)
    assert loaded.recognizer_.score(new_clips.recordings, new_clips.labels) >= 0.9
