"""The default detector, in the jobs that people bring to it."""

from copy import copy

import numpy as np
import pytest

import kinelex as kx
from kinelex.core.skeleton import mirror_image
from kinelex.datasets import simulated
from kinelex.evaluation import replays
from kinelex.evaluation.events import Outcome, score_detector
from kinelex.models.detector.segments import Segments
from kinelex.preprocess.layout import Layout


@pytest.fixture(scope="module")
def model(clips):
    """Taught from trimmed clips alone."""
    return kx.Detector().fit(clips.recordings, clips.labels)


def perform(*script, speed=1.0, **options):
    return simulated.Performer(7, seed=3, **options).perform(script, speed)


def labels(model, recording):
    return [event.label for event in model.detect(recording)]


def frozen(recording, at, seconds):
    """The recording with its pose at one moment held, under a tracker's jitter."""
    index = np.flatnonzero(recording.seen.all(axis=1) & (recording.times >= at))[0]
    hold = recording.positions[index] + np.random.default_rng(0).normal(0, 0.004, (30 * seconds, 20, 3))
    return recording.replace(positions=np.insert(recording.positions, index, hold, axis=0), fps=30)


def test_clips_alone_teach_it_to_find_actions_promptly(model, new_streams):
    scores = score_detector(model, new_streams)
    assert scores.events().f1 == 1
    assert scores.delay(50) < 0.5
    assert scores.delay(100) < 1


@pytest.mark.parametrize(("fps", "speed"), [(30, 1), (10, 1), (60, 1), (30, 0.5), (30, 1.5)])
def test_ten_repetitions_back_to_back_count_as_ten(model, fps, speed):
    recording, _ = perform(1.0, *["squat"] * 10, 1.0, fps=fps, speed=speed)
    assert labels(model, recording) == ["squat"] * 10


def test_a_pause_inside_a_repetition_does_not_split_it(model):
    recording, truth = replays.paused(*perform(1.0, "squat", "wave", "swipe left", "squat", 1.0))
    assert Outcome(recording, truth, model.detect(recording)).events() == (4, 4, 4)


@pytest.mark.parametrize("seconds", [1, 10, 120])
def test_a_held_pose_is_one_event_however_long(model, seconds):
    recording, (truth,) = perform(1.0, "arms out", 1.0)
    (event,) = model.detect(frozen(recording, (truth.start + truth.end) / 2, seconds))
    assert event.label == "arms out"
    assert event.duration == pytest.approx(truth.duration + seconds, abs=1)


@pytest.mark.parametrize("frames", [1, 45])
def test_poses_taught_by_clips_that_never_move(clips, idle, frames):
    def still(clip):
        middle = clip.replace(positions=clip.positions[len(clip) // 2 :], fps=30)
        return frozen(middle, 0, 2).between(0.2, 0.2 + frames / 30)

    moving = clips.take(np.isin(clips.labels, ["arms out", "squat"]))
    model = kx.Detector().fit(map(still, moving.recordings), moving.labels)
    recording, (first, second) = perform(2.0, "arms out", 2.0, "squat", 2.0)
    recording = frozen(frozen(recording, (second.start + second.end) / 2, 3), (first.start + first.end) / 2, 8)
    assert labels(model, recording) == ["arms out", "squat"]
    assert labels(model, idle.recordings[0]) == []


def test_either_hand_waves_but_swipes_stay_apart(model):
    recording, _ = perform(1.0, "wave", 1.0, "swipe left", 1.0, "swipe right", 1.0)
    mirrored = recording.replace(positions=mirror_image(recording.positions, recording.skeleton.mirror_order))
    assert labels(model, recording) == ["wave", "swipe left", "swipe right"]
    assert labels(model, mirrored) == ["wave", "swipe right", "swipe left"]


def test_idling_noise_and_untaught_actions_fire_nothing(model):
    recording, _ = perform(300.0, "bow", 1.0, "kick", 1.0, "bow", 1.0)
    noise = recording.positions[:900] + np.random.default_rng(0).normal(0, 0.3, (900, 20, 3))
    assert labels(model, recording) == labels(model, recording.replace(positions=noise, fps=30)) == []


def test_another_camera_gives_the_same_events(model, new_streams):
    recording = new_streams.recordings[0]
    side = recording.replace(positions=1.3 * recording.positions @ [[0, 0, -1], [0, 1, 0], [1, 0, 0]] + (5, 1, -3))
    assert Outcome(side, model.detect(recording), model.detect(side)).events().f1 == 1


def test_legs_out_of_view_do_not_hide_a_gesture(model):
    recording, _ = perform(1.0, "wave", 1.0, "swipe left", 1.0)
    recording.positions[:, [13, 14, 15, 17, 18, 19]] = np.nan
    assert labels(model, recording) == ["wave", "swipe left"]


def test_clips_of_different_people_joined_without_a_break_are_found(model, new_clips):
    order = np.random.default_rng(0).permutation(len(new_clips))
    positions = np.concatenate([new_clips.recordings[index].positions for index in order])
    assert labels(model, new_clips.recordings[0].replace(positions=positions, fps=30)) == list(new_clips.labels[order])


def test_a_trimmed_clip_is_found_whole(model, new_clips):
    assert score_detector(model, new_clips).events().f1 >= 0.95


def test_the_provisional_label_is_right_by_the_middle_of_an_action(model):
    recording, truth = perform(1.0, "squat", 1.0, "wave", 1.0, "arms out", 1.0)
    stream = model.stream()
    shown = []
    for frame, time in zip(recording.positions, recording.times, strict=True):
        stream.push(frame, time)
        shown.append(stream.current)
    assert shown[15] is shown[-1] is None
    assert [shown[int(15 * (event.start + event.end))].label for event in truth] == ["squat", "wave", "arms out"]


def test_eight_hours_later_the_events_are_the_same(model):
    lap = perform(2.0, "wave", 1.0, "squat", 30.0, fps=2, lost=0)[0].between(0, 10)
    laps = 8 * 360
    events = model.detect(lap.replace(positions=np.tile(lap.positions, (laps, 1, 1)), fps=2))
    early, late = ([e for e in events if first <= e.start < first + 10] for first in (30, 10 * (laps - 2)))
    assert [event.label for event in early] == [event.label for event in late] != []
    for one, other in zip(early, late, strict=True):
        assert (other.start % 10, other.duration, other.score) == pytest.approx(
            (one.start % 10, one.duration, one.score), abs=1e-3
        )


def test_sensitivity_and_lookahead_change_a_fitted_model(model):
    recording, _ = perform(1.0, "wave", "swipe left", "swipe right", "squat", 6.0)
    assert labels(copy(model).set_params(sensitivity=0), recording) == []
    assert labels(copy(model).set_params(sensitivity={"wave": 0}), recording) == labels(model, recording)[1:]
    reports = copy(model).set_params(lookahead=4).reports(recording)
    assert [report.event.label for report in reports] == ["wave", "swipe left", "swipe right", "squat"]
    assert [report.time - report.event.end for report in reports] == pytest.approx([4] * 4, abs=0.3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"sensitivity": 2}, "from 0 to 1"),
        ({"sensitivity": {"wav": 0.5}}, "'wav'"),
        ({"lookahead": 0.1}, "lookahead must be a number from 0.3"),
        ({"only": "wav"}, "'wav'"),
        ({"only": []}, "no label"),
    ],
)
def test_wrong_settings_are_named(model, setting, message):
    with pytest.raises(kx.KinelexError, match=message):
        copy(model).set_params(**setting).stream()


def test_one_take_of_each_exercise_in_2d_teaches_counting():
    def flat(corpus):
        recordings = [
            each.replace(positions=each.positions[:, :, :2] * (400, -400), up="-y") for each in corpus.recordings
        ]
        return kx.Corpus(recordings, corpus.annotations)

    exercises = ["squat", "jumping jack", "arms out"]
    train = flat(simulated.takes(exercises, subjects=1))
    model = kx.Detector().fit(train.recordings, train.annotations)
    assert score_detector(model, flat(simulated.takes(exercises, repetitions=10, seed=4))).counted_within(0) == 1


def test_a_false_trigger_saved_as_background_stops_firing():
    taught = simulated.clips(["swipe left", "squat"], subjects=2)
    mistaken, _ = perform(1.0, "punch", 1.0, "wave", 1.0)
    model = kx.Detector(sensitivity=0.99).fit([*taught.recordings, mistaken], [*taught.labels, []])
    assert labels(model, perform(2.0, "wave", 1.0, "swipe left", 1.0, "punch", 1.0)[0]) == ["swipe left"]


def test_the_order_of_actions_in_training_is_not_learnt():
    order = ["wave", "swipe left", "squat", "swipe right"]
    recordings, annotations = zip(
        *(simulated.Performer(n).perform([1.0, *order * 3, 1.0]) for n in (1, 2, 3)), strict=True
    )
    model = kx.Detector().fit(recordings, annotations)
    other = [*order[::-1], "squat", "squat", "wave"]
    assert labels(model, perform(1.0, *other, 1.0)[0]) == other


def test_a_point_without_bones_with_number_labels_and_a_background_of_more_joints():
    def circle(turn, seed):
        angle = turn * np.linspace(0, 2 * np.pi, 45)
        path = np.column_stack([np.sin(angle), 1 - np.cos(angle)])
        return path + np.random.default_rng(seed).normal(0, 0.002, path.shape)

    point = kx.Skeleton(["tip"])
    pair = kx.Skeleton(["tip", "wrist"])
    clips = [
        kx.Recording(np.stack([circle(turn, n)] * 2, 1) + np.eye(2), pair, 30) for n, turn in enumerate([1, -1] * 3)
    ]
    rest = np.random.default_rng(0).normal(0, 0.002, (60, 2))
    with pytest.warns(kx.KinelexWarning, match="wrist"):
        model = kx.Detector().fit([*clips, kx.Recording(rest[:, None], point, 30)], [*[1, 2] * 3, []])
    assert labels(model, kx.Recording(np.r_[rest, circle(-1, 8), rest, circle(1, 9), rest][:, None], point, 30)) == [
        2,
        1,
    ]


def test_repetitions_that_never_return_to_rest_are_parted(real_data):
    """This person changes weapon ten times without coming back to rest."""
    corpus = kx.datasets.load("msrc12", real_data("msrc12"))
    train = corpus.take((corpus.subjects % 2 == 1) & [events[0].label == "change weapon" for events in corpus.events])
    (take,) = (recording for recording in corpus.recordings if recording.name == "P1_2_10A_p04.csv")
    assert 6 <= len(kx.Detector().fit(train.recordings, train.annotations).detect(take)) <= 11


def test_a_glitch_in_the_very_first_frame_costs_no_repetition(model):
    recording, _ = perform(0.3, "squat", "squat", "squat", 1.0, lost=0)
    recording.positions[0, :, 1] *= -1
    assert labels(model, recording) == ["squat"] * 3


@pytest.mark.parametrize("seed", range(8))
def test_the_jitter_of_a_rigid_body_that_travels_is_no_swing(seed):
    random = np.random.default_rng(seed)
    path = 5 * np.sin(np.linspace(0, np.pi, 30))[:, None, None] * np.array([1, 0])
    pair = kx.Skeleton(["tip", "handle"], [("handle", "tip")])
    clips = kx.Corpus([kx.Recording(path + np.eye(2) + random.normal(0, 0.05, (30, 2, 2)), pair, 30)], ["stroke"])
    assert not Segments.of(clips, np.array(["stroke"]), Layout.of(clips.recordings)).swinging.any()


def test_a_wrong_sensitivity_stops_detection_but_hides_nothing_that_was_learnt(model, clips):
    spoilt = copy(model).set_params(sensitivity={"no such label": 0.5})
    assert spoilt.classes_.tolist() == spoilt.recognizer_.classes_.tolist() == list(spoilt.kinds_)
    with pytest.raises(kx.KinelexError, match="no such label"):
        spoilt.detect(clips.recordings[0])
