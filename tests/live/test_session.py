"""The core, with no transport."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinelex as kx
from kinelex.io import ReadOptions
from kinelex.live import messages
from kinelex.live import session as sessions
from kinelex.live.hub import Hub
from kinelex.live.session import PATIENT_TICKS, SILENT_TICKS

BYE = {"type": "bye"}


def converse(hub, *sent):
    heard = []
    session = hub.open(heard.append)
    for message in sent:
        session.receive(message)
    hub.close(session)
    return heard


def beside(recording, metres):
    return recording.replace(positions=recording.positions + np.float32([metres, 0, 0]))


def test_events_are_those_of_detect(hub, model, visit, frames):
    events = [message for message in converse(hub, *frames(visit)) if message["type"] == "event"]
    expected = model.detect(visit)
    labels = [event.label for event in expected]
    assert events == [
        {"type": "event", "label": e.label, "start": e.start, "end": e.end, "person": None}
        | {"score": pytest.approx(e.score, abs=1e-4), "extent": pytest.approx(e.extent, abs=1e-4)}
        | {"count": labels[: index + 1].count(e.label)}
        for index, e in enumerate(expected)
    ]


def counts_of(heard, label, person=None):
    events = [message for message in heard if message["type"] == "event"]
    return [event["count"] for event in events if (event["label"], event["person"]) == (label, person)]


def test_a_count_is_of_one_person_and_outlasts_their_absence(hub, visit, frames, truth):
    label = truth[0][0]
    each = [span[0] for span in truth].count(label)
    back = visit.replace(times=visit.times + 100)
    heard = converse(hub, *frames(visit, person="a"), *frames(back, person="b"), *frames(back, person="a"))
    assert counts_of(heard, label, "a") == list(range(1, 2 * each + 1))
    assert counts_of(heard, label, "b") == list(range(1, each + 1))


@pytest.mark.parametrize("message", [BYE, {"type": "hello"}])
def test_hello_and_bye_start_the_counts_again(hub, visit, frames, truth, message):
    once = counts_of(converse(hub, *frames(visit)), truth[0][0])
    assert once[0] == 1
    assert counts_of(converse(hub, *frames(visit), message, *frames(visit)), truth[0][0]) == once + once


def test_a_count_goes_on_after_a_silence(hub, visit, frames, truth):
    heard = []
    session = hub.open(heard.append)
    for shift in (0, 100):
        for message in frames(visit.replace(times=visit.times + shift)):
            session.receive(message)
        for _ in range(PATIENT_TICKS + 1):
            hub.tick()
    label = truth[0][0]
    assert counts_of(heard, label) == list(range(1, 2 * [span[0] for span in truth].count(label) + 1))


def test_each_start_ends_in_its_event_or_a_cancel(hub, new_streams, frames):
    recording, events = new_streams.recordings[0], new_streams.annotations[0]
    broken_off = [frame for event in events for frame in frames(recording.between(event.start - 1, event.start + 0.9))]
    heard = converse(hub, *frames(recording)) + converse(hub, *broken_off)
    under_way = None
    for message in (message for message in heard if message["type"] != "error"):
        if message["type"] == "start":
            assert under_way is None
        else:
            assert under_way == message["label"] or (message["type"], under_way) == ("event", None)
        under_way = message["label"] if message["type"] == "start" else None
    assert under_way is None
    assert {"start", "cancel", "event"} <= {message["type"] for message in heard}


def test_each_person_and_client_has_a_stream(hub, model, visit, streams, frames, spans, truth):
    other = streams.recordings[1].between(0, visit.span[1])
    first, second = [], []
    one, two = hub.open(first.append), hub.open(second.append)
    for a, b, c in zip(frames(visit, person="a"), frames(other, person=7), frames(other, person="a"), strict=True):
        one.receive(a), one.receive(b), two.receive(c)
    hub.close(one), hub.close(two)
    assert spans(message for message in first if message["person"] == "a") == truth
    assert spans(message for message in first if message["person"] == 7) == spans(second) == spans(model.detect(other))


def test_people_without_ids_in_any_order_are_told_apart(hub, model, visit, streams, frames, spans, truth):
    other = beside(streams.recordings[1].between(0, visit.span[1]), 3)
    random = np.random.default_rng(0)
    scenes = zip(frames(visit), frames(visit), frames(other), strict=True)
    heard = converse(hub, *(scene[at] for scene in scenes for at in random.permutation(3)))
    found = [spans(message for message in heard if message.get("person") == person) for person in (0, 1)]
    assert sorted(found) == sorted([truth, spans(model.detect(other))])


@pytest.mark.parametrize("order", [1, -1])
def test_somebody_who_walks_in_takes_nothing_from_the_first(hub, visit, idle, frames, truth, order):
    passer = frames(beside(idle.recordings[0].between(truth[0][1] + 0.5, truth[1][1] + 0.5), 3))
    heard = converse(hub, *sorted((frames(visit) + passer)[::order], key=lambda frame: frame["time"]))
    assert heard == converse(hub, *frames(visit))


def test_those_who_leave_are_forgotten_after_their_last_event(hub, visit, idle, frames, spans, truth):
    heard = []
    session = hub.open(heard.append)
    for frame in frames(visit, person="leaves"):
        session.receive(frame)
    assert spans(heard) == truth[:-1]
    for frame in frames(idle.recordings[0], person="stays")[: SILENT_TICKS + 1]:
        session.receive(frame)
        hub.tick()
    assert spans(heard) == truth
    assert list(session.people) == ["stays"]


def stalled(hub, sent, at, ticks):
    """What is heard by the end of a silence before message `at`, and in all."""
    heard = []
    session = hub.open(heard.append)
    for message in sent[:at]:
        session.receive(message)
    for _ in range(ticks):
        hub.tick()
    early = heard.copy()
    for message in sent[at:]:
        session.receive(message)
    hub.close(session)
    return early, heard


@pytest.mark.parametrize("ticks", [SILENT_TICKS + 3, 10 * PATIENT_TICKS])
def test_a_stall_anywhere_counts_each_action_once(hub, visit, frames, spans, truth, ticks):
    sent = frames(visit)
    for at in range(5, len(sent), 12):
        events = spans(stalled(hub, sent, at, ticks)[1])
        assert [label for label, *_ in events] == [label for label, *_ in truth]
        if ticks < PATIENT_TICKS:
            np.testing.assert_allclose([bounds for _, *bounds in events], [bounds for _, *bounds in truth], atol=0.25)


def test_a_stall_keeps_the_people_of_a_crowd_apart(hub, visit, streams, frames):
    other = beside(streams.recordings[1].between(0, visit.span[1]), 3)
    sent = [frame for scene in zip(frames(visit), frames(other), strict=True) for frame in scene]
    assert stalled(hub, sent, 121, SILENT_TICKS + 3)[1] == converse(hub, *sent)


def test_the_last_event_comes_out_of_a_silence_once(hub, visit, frames, spans, truth):
    sent = frames(visit)
    early, heard = stalled(hub, sent, len(sent), PATIENT_TICKS + 1)
    assert spans(early) == truth and heard == early


@pytest.mark.parametrize("origin", [0, 100])
def test_after_a_silence_another_clock_starts_afresh(hub, visit, frames, spans, truth, origin):
    sent = frames(visit) + frames(visit.replace(times=visit.times + origin))
    _, heard = stalled(hub, sent, len(visit), SILENT_TICKS + 1)
    assert spans(heard) == truth + [(label, round(a + origin, 3), round(b + origin, 3)) for label, a, b in truth]
    assert "error" not in {message["type"] for message in heard}


@pytest.mark.parametrize("meanwhile", ["goes on", "leaves"])
def test_what_happens_between_the_steps_of_a_tick_counts(hub, visit, frames, meanwhile):
    heard = []
    session = hub.open(heard.append)
    *sent, last = frames(visit)
    for message in sent:
        session.receive(message)
    for _ in range(PATIENT_TICKS):
        hub.tick()
    (step,) = hub.tick_in_steps()
    session.receive(last if meanwhile == "goes on" else BYE)
    before = heard.copy()
    step()
    assert heard == before


def test_streams_are_bounded_however_many_people_pass(hub, visit, frames, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_STREAMS", 5)
    session, frame = hub.open([].append), frames(visit)[0]
    for person in range(20):
        session.receive(frame | {"time": person, "person": person})
    assert list(session.people) == [15, 16, 17, 18, 19]
    with pytest.raises(kx.KinelexError, match="at most 5 bodies"):
        session.receive(frame | {"time": 15, "person": "one too many"})


def test_frames_out_of_time_are_dropped_and_counted(hub, visit, frames, spans, truth):
    sent = frames(visit)
    heard = converse(hub, *sent[:50], sent[49], sent[20], sent[0] | {"time": -1}, *sent[50:], BYE)
    assert spans(heard) == truth
    assert heard[-1] == {"type": "bye", "frames": len(sent) + 3, "dropped": 3}
    assert "repeated or backward" in next(message["message"] for message in heard if message["type"] == "error")


def test_times_in_milliseconds_are_pointed_out(hub, visit, frames):
    heard = converse(hub, *frames(visit.replace(times=visit.times * 1000)))
    assert sum("times in seconds" in message.get("message", "") for message in heard) == 1
    with pytest.raises(kx.KinelexError, match="in seconds"):
        converse(hub, frames(visit)[0] | {"time": 1.7e12})


def test_with_no_model_and_no_hello_the_joints_are_counted(visit, frames):
    session = Hub(None).open([].append)
    session.receive(frames(visit.replace(positions=visit.positions * [1, -1, -1]))[0])
    assert (session.intake.skeleton.name, session.intake.up) == ("kinect-v1", "-y")


def test_a_hello_describes_another_tracker(hub, visit, frames, spans, truth):
    """Its joints are in reverse order, in fractions of a mirrored portrait image with y down."""
    joints = list(visit.skeleton.joints)[::-1]
    pixels = visit.positions[:, visit.skeleton.mirror_order][:, ::-1] * np.float32([-200, -200, -200]) + 360
    other = kx.Recording(pixels / np.float32([720, 1280, 720]), kx.Skeleton(joints), times=visit.times)
    hello = {"type": "hello", "skeleton": {"joints": joints}, "up": "-y", "image_size": [720, 1280], "mirrored": True}
    assert spans(converse(hub, hello, *frames(other))) == truth


def test_an_image_size_is_not_applied_to_pixels(model, visit, frames, spans, truth):
    pixels = visit.replace(positions=visit.positions * 300)
    assert spans(converse(Hub(model, ReadOptions(image_size=(300, 1200))), *frames(pixels))) == truth


def test_null_nan_and_the_origin_all_mean_not_seen():
    text = b'{"time": 0, "positions": [null, [NaN, NaN], [null, null], [0, 0], [300, 200], [310, 240]]}'
    pose = messages.parse_frame(messages.decode(text), 3).pose
    assert messages.listed(pose) == [None, None, None, None, [300, 200], [310, 240]]


@pytest.mark.parametrize(
    ("hello", "reason"),
    [
        ({"skeleton": "mediapipe-hand"}, "needs joints"),
        ({"skeleton": "skeleton.json"}, "no skeleton named"),
        ({"skeleton": {"joints": ["a", "b"], "bones": 3}}, "name of a preset"),
        ({"up": "sideways"}, "up is"),
        ({"image_size": [640]}, "width and a height"),
        ({"mirrored": "no"}, "true or false"),
    ],
)
def test_after_a_refused_hello_frames_wait_for_a_good_one(hub, visit, frames, hello, reason, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "skeleton.json").write_text(json.dumps(messages.described(visit.skeleton)))
    session, frame = hub.open([].append), frames(visit)[0]
    for message in ({"type": "hello", **hello}, frame):
        with pytest.raises(kx.KinelexError, match=reason):
            session.receive(message)
    session.receive({"type": "hello"})
    session.receive(frame)
    assert session.frames == 1


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["joints", "bones"]), inner),
    max_leaves=6,
)
FIELDS = ("time", "positions", "person", "type", "skeleton", "up", "image_size", "mirrored")


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(FIELDS), ANYTHING, max_size=2), ANYTHING, st.booleans())
@pytest.mark.filterwarnings("error")
def test_a_bad_message_only_ever_raises_kinelex_error(model, visit, frames, fields, joint, greeting):
    hub, (first, second) = Hub(model), frames(visit.between(0, 0.05))
    session = hub.open(messages.encode)
    spoiled = second | {"positions": [joint, *second["positions"][1:]]}
    for message in (first, spoiled, second | {"type": "hello" if greeting else "frame"} | fields, second):
        try:
            session.receive(messages.decode(json.dumps(message).encode()))
        except kx.KinelexError as error:
            assert len(str(error)) < 2000
    hub.close(session)


@pytest.mark.parametrize("scale", [1, 720])
def test_a_body_that_lies_head_down_in_a_picture_is_not_turned_over(scale):
    skeleton = kx.Skeleton.named("coco-17")
    pose = np.c_[np.linspace(0.4, 0.6, 17), np.linspace(0.9, 0.2, 17)] * scale
    session = Hub(None, ReadOptions(skeleton)).open([].append)
    session.receive({"time": 0, "positions": pose.tolist()})
    assert session.intake.up == "-y"
