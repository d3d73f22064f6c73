"""What every detector and its stream promise."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.evaluation.events import LOOSE, match, score_detector

DETECTORS = {
    "Detector": lambda: kx.Detector(),
    "StatsCalculusDetector": lambda: kx.StatsCalculusDetector(),
    "WindowDetector": lambda: kx.WindowDetector(kx.DAMClassifier(grid=12)),
}


@pytest.fixture(scope="module", params=DETECTORS)
def model(request, streams):
    return DETECTORS[request.param]().fit(streams.recordings, streams.annotations)


@pytest.fixture(scope="module")
def take(new_streams):
    return new_streams.recordings[0].between(0, 20)


@pytest.fixture(scope="module")
def found(model, take):
    events = model.detect(take)
    assert len(events) >= 3
    return events


def pushed(stream, frames, times):
    return [event for frame, time in zip(frames, times, strict=True) for event in stream.push(frame, time)]


def streamed(model, frames, times, **options):
    stream = model.stream(**options)
    return pushed(stream, frames, times) + stream.flush()


def assert_same(events, expected, shift=0.0):
    assert [event.label for event in events] == [event.label for event in expected]
    for event, other in zip(events, expected, strict=True):
        assert (event.start - shift, event.end - shift) == pytest.approx((other.start, other.end), abs=1e-5)
        assert event.score == pytest.approx(other.score, abs=1e-4)


def assert_alike(events, expected):
    assert len(match(expected, events)) == len(expected) == len(events)


def test_it_finds_the_actions_of_new_people(model, new_streams):
    assert score_detector(model, new_streams).events(LOOSE).f1 >= 0.8


def test_events_come_in_order_within_the_recording(found, take):
    bounds = [bound for event in found for bound in (event.start, event.end)]
    assert bounds == sorted(bounds)
    assert take.span[0] <= bounds[0] and bounds[-1] <= take.span[1] + 1e-6
    assert all(0 <= event.score <= 1 and type(event.label) is str for event in found)


def test_push_gives_the_events_of_detect_when_reports_says(model, take, found):
    stream = model.stream()
    events = []
    moments = []
    for frame, time in zip(take.positions, take.times, strict=True):
        events += stream.push(frame, time)
        moments += [time] * (len(events) - len(moments))
        _ = stream.current, stream.scores  # looking must change nothing
    assert_same(events + stream.flush(), found)
    assert moments == [report.time for report in model.reports(take)][: len(moments)]


@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_push_equals_detect_on_uneven_frames_with_gaps(model, take, seed):
    random = np.random.default_rng(seed)
    positions = take.positions.copy()
    positions[random.random(positions.shape[:2]) < 0.05] = np.nan
    positions[random.integers(500) :][: random.integers(100)] = np.nan
    kept = random.random(len(take)) < 0.6
    kept[random.integers(500) :][: random.integers(100)] = False
    rough = take.replace(positions=positions[kept], times=(take.times + random.uniform(0, 0.02, len(take)))[kept])
    assert_same(streamed(model, rough.positions, rough.times), model.detect(rough))


def test_the_future_does_not_change_what_was_reported(model, take):
    other = take.positions.copy()
    other[360:] = other[360:][::-1]
    early = [[r.event for r in model.reports(each) if r.time < 11.99] for each in (take, take.replace(positions=other))]
    assert early[0]
    assert_same(*early)


@pytest.mark.parametrize("origin", [8 * 3600.0, 1.8e9])
def test_the_clock_may_start_anywhere(model, take, found, origin):
    assert_same(streamed(model, take.positions, origin + take.times), found, shift=origin)


def test_units_and_place_do_not_matter(model, take, found):
    assert_alike(model.detect(take.replace(positions=1000 * take.positions)), found)


def test_bad_times_are_dropped_and_counted(model, take, found):
    stream = model.stream()
    events = []
    for index, (frame, time) in enumerate(zip(take.positions, take.times, strict=True)):
        events += stream.push(frame, time)
        for bad in (time, time - 0.5, time - 5, -1.0, np.nan, np.inf) if index % 100 == 50 else ():
            assert stream.push(2 * frame, bad) == []
    assert stream.dropped == 36
    assert_same(events + stream.flush(), found)


def test_a_stream_recovers_from_a_time_far_ahead(model, take, found):
    stream = model.stream()
    stream.push(take.positions[0], 1e9)
    pushed(stream, take.positions[:40], take.times[:40])
    stream.push(take.positions[0] * np.nan, 50)
    assert_same(pushed(stream, take.positions, 100 + take.times) + stream.flush(), found, shift=100)


@pytest.mark.parametrize("nothing", [np.nan, np.inf, 1e30])
def test_a_stream_recovers_after_frames_that_show_nobody(model, take, found, nothing):
    stream = model.stream()
    empty = np.full((150, 20, 3), nothing)
    assert pushed(stream, empty, np.arange(150) / 30) == []
    first = pushed(stream, np.r_[take.positions, empty], 5 + np.arange(750) / 30)
    assert stream.current is None
    assert_alike(first, [kx.Event(event.label, event.start + 5, event.end + 5) for event in found])
    assert_same(pushed(stream, take.positions, 30 + take.times) + stream.flush(), found, shift=30)


def test_no_event_spans_a_gap_of_ten_seconds(model, take, found):
    middle = (found[1].start + found[1].end) / 2
    events = model.detect(take.replace(times=take.times + 10 * (take.times > middle)))
    assert all(event.end < middle + 0.2 or event.start > middle + 9.8 for event in events)
    assert events[-1].label == found[-1].label


def test_an_idle_person_gives_no_events(model, idle):
    assert model.detect(idle.recordings[0]) == []


@pytest.mark.parametrize("frames", [0, 1, 2, 8])
def test_the_shortest_recordings_give_a_result(model, idle, frames, recwarn):
    recording = idle.recordings[0]
    assert model.detect(recording.replace(positions=recording.positions[:frames], fps=30)) == []


def test_a_recording_of_nobody_gives_a_note(model, take):
    with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
        assert model.detect(take.replace(positions=take.positions * np.nan)) == []


def test_current_shows_the_action_before_it_is_reported(model, take, found):
    stream = model.stream(person="ada")
    shown = set()
    for frame, time in zip(take.positions, take.times, strict=True):
        for event in stream.push(frame, time):
            assert event.person == "ada"
        if current := stream.current:
            shown.add(current.label)
            assert 0 <= current.score <= 1
        assert list(stream.scores) == model.classes_.tolist()
    assert len(shown & {event.label for event in found}) >= 2


def test_a_stream_takes_another_order_of_joints_and_another_up(model, take, found):
    other = take.select(list(take.skeleton.joints[::-1]))
    z_up = other.positions[:, :, [0, 2, 1]] * (1, -1, 1)
    assert_same(streamed(model, z_up, take.times, skeleton=other.skeleton, up="z"), found)


def test_frames_that_do_not_fit_are_refused_and_do_no_harm(model, take, found):
    stream = model.stream()
    for frame, message in [(np.zeros((19, 3)), "20 joints"), (np.zeros((20, 2)), "trained in 3D"), ("x", "numbers")]:
        with pytest.raises(kx.KinelexError, match=message):
            stream.push(frame, 0.0)
    assert_same(pushed(stream, take.positions, take.times) + stream.flush(), found)
    with pytest.raises(kx.KinelexError, match="lacks"):
        model.stream(kx.Skeleton.named("mediapipe-hand"))
    with pytest.raises(kx.KinelexError, match="frame rate is unknown"):
        model.detect(take.replace(fps=None))


def test_memory_stays_flat(model, take):
    stream = model.stream()
    sizes = []
    tracemalloc.start()
    for lap in range(3):
        pushed(stream, take.positions[::3], 20 * lap + take.times[::3])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 20_000


def test_it_survives_a_file_and_a_pickle(model, take, found, tmp_path):
    kx.save(model, tmp_path / "model.klx")
    for copy in (kx.load(tmp_path / "model.klx"), pickle.loads(pickle.dumps(model))):
        assert copy.detect(take) == found


def test_its_recognizer_names_clips(model, new_clips):
    assert model.recognizer_.score(new_clips.recordings, new_clips.labels) >= 0.8


def test_it_explains_what_it_cannot_learn_from(model, take):
    with pytest.raises(kx.KinelexError, match="not learnt"):
        clone(model).detect(take)
    with pytest.raises(kx.KinelexError, match="No action is labelled"):
        clone(model).fit([take], [[]])
    with pytest.raises(kx.KinelexError, match="check the label's times"):
        clone(model).fit([take], [[kx.Event("wave", 300, 330)]])


def test_one_trimmed_clip_trains(model):
    clip = simulated.clips(["squat"], subjects=1, repetitions=1)
    performance, _ = simulated.Performer(1).perform([1.5, "squat", 1.5])
    assert [event.label for event in clone(model).fit(clip.recordings, clip.labels).detect(performance)] == ["squat"]


def test_frames_of_zeros_show_nobody(model, take):
    lost = (np.random.default_rng(0).random(len(take)) < 0.2)[:, None, None]
    as_nan = streamed(model, np.where(lost, np.nan, take.positions), take.times)
    assert streamed(model, np.where(lost, 0, take.positions), take.times) == as_nan != []


def test_joints_that_are_never_seen_are_named(model, take):
    positions = take.positions.copy()
    positions[:, take.skeleton.index("left_knee")] = positions[:100, take.skeleton.index("head")] = np.nan
    with pytest.warns(kx.KinelexWarning) as notes:
        model.detect(take.replace(positions=positions, name="desk.csv"))
    assert [str(each.message) for each in notes] == [
        "The model uses joints that are never seen in desk.csv: left_knee."
    ]


def test_time_outside_the_labelled_span_teaches_nothing(model, streams, tmp_path):
    recording = streams.recordings[0]
    events = streams.annotations[0][2:6]
    for name, taught in (("whole", recording), ("cut", recording.between(events[0].start, events[-1].end))):
        kx.save(clone(model).fit([taught], [events]), tmp_path / name)
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "cut").read_bytes()


def test_its_frozen_model_gives_the_same_and_is_tuned_as_a_copy(model, take, found, new_clips, tmp_path):
    kx.save(model, tmp_path / "model.klx")
    frozen = kx.load_model(tmp_path / "model.klx")
    silent = frozen.tuned(**{"sensitivity": 0} if "sensitivity" in frozen.tunable else {"penalty": 1000})
    assert (silent.detect(take), frozen.detect(take)) == ([], found)
    assert frozen.recognize_all(new_clips.recordings) == model.recognizer_.recognize_all(new_clips.recordings)
    with pytest.raises(kx.KinelexError, match="no rate to change"):
        frozen.tuned(rate=5)
    with pytest.raises(AttributeError):
        frozen.rate = 5
