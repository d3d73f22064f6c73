"""Labels that last any time, alone, beside gestures, and for bodies that act together."""

from copy import copy
from itertools import pairwise

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.evaluation.events import Outcome
from kinelex.live.hub import Hub

FPS = 15
MOUSE = kx.Skeleton(["nose", "neck", "tail"], [("neck", "nose"), ("neck", "tail")], heading=("tail", "nose"))


def acted(script, person=1):
    """A recording of (label, seconds) steps. A wave takes its own time, and None is unlabelled standing."""
    performer = simulated.Performer(person, fps=FPS, lost=0, noise=0)
    random = np.random.default_rng(person)
    parts = []
    for label, seconds in script:
        ticks = np.arange(round(seconds * FPS))
        take = performer.perform([{"march": "kick", "cross": "arms out", "wave": "wave"}.get(label, 4.0)])[0].positions
        to_and_fro = np.abs((ticks * random.uniform(0.9, 1.1) + random.uniform(0, 50)) % 18 - 9).astype(int)
        frames = {"march": to_and_fro, "cross": 0 * ticks + len(take) // 2, "wave": np.arange(len(take))}
        parts.append(take[frames.get(label, to_and_fro)])
    positions = np.concatenate(parts)
    recording = kx.Recording(positions + random.normal(0, 0.004, positions.shape), simulated.SKELETON, FPS)
    edges = pairwise(np.cumsum([0, *map(len, parts)]) / FPS)
    return recording, [kx.Event(label, *span) for (label, _), span in zip(script, edges, strict=True) if label]


def taught(rest, **settings):
    order = ["march", rest, "wave", rest, "cross", "march", "wave", "cross", rest] * 2
    seconds = np.random.default_rng(0).uniform(2, 9, (3, len(order)))
    takes = [acted(list(zip(order, row, strict=True)), person) for person, row in enumerate(seconds, 1)]
    return kx.Detector(**settings).fit(*zip(*takes, strict=True))


@pytest.fixture(scope="module")
def model():
    return taught(None)


@pytest.fixture(scope="module")
def exhaustive():
    return taught("stand")


def test_the_kinds_come_from_the_examples(model, exhaustive):
    assert model.kinds_ == {"cross": "state", "march": "state", "wave": "gesture"}
    assert exhaustive.kinds_ == model.kinds_ | {"stand": "state"}


def test_a_kind_can_be_chosen(clips, tmp_path):
    some = clips.take(np.isin(clips.labels, ["arms out", "squat"]))
    kx.save(kx.Detector(kinds={"arms out": "state"}).fit(some.recordings, some.labels), tmp_path / "model.klx")
    assert kx.load(tmp_path / "model.klx").kinds_ == {"arms out": "state", "squat": "gesture"}


@pytest.mark.parametrize(
    ("kinds", "message"), [("state", "a dict"), ({"sqat": "state"}, "'sqat'"), ({"squat": "pose"}, "'pose'")]
)
def test_wrong_kinds_are_named(clips, kinds, message):
    with pytest.raises(kx.KinelexError, match=message):
        kx.Detector(kinds=kinds).fit(clips.recordings, clips.labels)


def test_states_of_any_length_follow_each_other_and_gestures(model):
    script = [(None, 3), ("march", 3600), ("cross", 2), ("wave", 0), ("wave", 0), ("cross", 90), (None, 5)]
    recording, truth = acted(script, 7)
    events = model.detect(recording)
    assert [event.label for event in events] == [event.label for event in truth]
    assert [event.end for event in events] == pytest.approx([event.end for event in truth], abs=0.8)
    assert [event.extent is None for event in events] == [True, True, False, False, True]


def test_a_state_that_is_shown_becomes_an_event(model):
    recording, truth = acted([(None, 3), ("cross", 6), (None, 2), ("cross", 0.3), (None, 2), ("march", 5)], 7)
    stream = model.stream()
    began = {}
    events = []
    for frame, time in zip(recording.positions, recording.times, strict=True):
        events += stream.push(frame, time)
        if (current := stream.current) and model.kinds_[current.label] == "state":
            began.setdefault((current.label, current.start), time)
    events += stream.flush()
    assert events == model.detect(recording)
    assert list(began) == [(event.label, event.start) for event in events if event.label != "wave"]
    assert next(iter(began.values())) < truth[0].start + 1.2


@pytest.mark.parametrize("settings", [{}, {"lookahead": 2}, {"sensitivity": {"march": 0}}])
def test_a_label_on_every_frame_in_training_gives_one_on_every_frame(exhaustive, settings):
    recording, _ = acted([("stand", 4), ("march", 6), ("wave", 0), ("cross", 3)], 7)
    recording.positions[20:70] = np.nan
    recording.positions[100:110] += np.random.default_rng(0).normal(0, 0.5, (10, 20, 3))
    events = copy(exhaustive).set_params(**settings).detect(recording)
    assert [event.start for event in events] == pytest.approx([0] + [event.end for event in events[:-1]])
    assert events[-1].end > recording.times[-1]
    assert ("march" in {event.label for event in events}) == ("sensitivity" not in settings)


def test_probabilities_are_of_the_frames_that_they_stand_beside(model, exhaustive):
    recording, _ = acted([("stand", 4), ("march", 6), ("cross", 3)], 7)
    recording.positions[:15] = np.nan
    table = exhaustive.probabilities(recording)
    truth = np.repeat(["stand", "march", "cross"], [45, 90, 45])
    assert not table[:15].any()
    assert table[15:].sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (exhaustive.classes_[table[15:].argmax(axis=1)] != truth).sum() <= 6
    assert model.probabilities(recording)[30:55].sum(axis=1).max() < 0.2


def arena(script, seed, mice=2):
    """Mice from above. The second one faces the first or turns its back at one distance, or is far off."""
    random = np.random.default_rng(seed)
    labels = np.repeat([label for label, _ in script], [round(seconds * FPS) for _, seconds in script])
    heading = np.exp(1j * (random.uniform(0, 7) + random.normal(0, 0.03, len(labels)).cumsum()))
    place = (0.1 * heading).cumsum()
    body = np.array([1, 0, -1.5])
    turned = np.where(labels == "meet", -1, 1)[:, None]
    second = np.where(labels == "apart", 12, 3.5)[:, None] + turned * body
    offsets = [body, second, *(body + 25j * number for number in range(1, mice - 1))]
    points = [place[:, None] + heading[:, None] * offset for offset in offsets]
    noise = random.normal(0, 0.05, (mice, len(labels), 3, 2))
    bodies = [
        kx.Recording(np.dstack([z.real, z.imag]) + n, MOUSE, FPS, up=None) for z, n in zip(points, noise, strict=True)
    ]
    edges = pairwise(np.cumsum([0] + [round(seconds * FPS) for _, seconds in script]) / FPS)
    return bodies, [kx.Event(label, *span) for (label, _), span in zip(script, edges, strict=True)]


@pytest.mark.parametrize("mice", [2, 4])
def test_distance_and_facing_between_bodies_count_and_their_order_does_not(mice):
    order = ["apart", "meet", "follow", "meet", "apart", "follow"] * 3
    seconds = np.random.default_rng(0).uniform(2, 12, (3, len(order)))
    takes = [arena(list(zip(order, row, strict=True)), seed, mice) for seed, row in enumerate(seconds)]
    detector = kx.Detector().fit([kx.together(bodies) for bodies, _ in takes], [events for _, events in takes])

    bodies, truth = arena([("follow", 6), ("apart", 5), ("meet", 20), ("follow", 4)], 9, mice)
    bodies[1].positions[15 * FPS : 19 * FPS] = np.nan
    group = kx.together(bodies)
    events = detector.detect(group)
    assert Outcome(group, truth, events).events() == (4, 4, 4)

    random = np.random.default_rng(0)
    stream = detector.stream()
    frames = np.stack([body.positions for body in bodies], axis=1)
    pushed = [stream.push(random.permutation(frame), time) for frame, time in zip(frames, group.times, strict=True)]
    assert [event for some in pushed for event in some] + stream.flush() == events


@pytest.mark.parametrize("background", [False, True])
def test_a_state_outlasts_a_fight_in_which_everybody_vanishes(background):
    order = ["apart", "meet", "follow", "meet", "apart", "follow"] * 3
    seconds = np.random.default_rng(0).uniform(2, 12, len(order))
    bodies, events = arena(list(zip(order, seconds, strict=True)), 0)
    events = [event for event in events if not (background and event.label == "apart")]
    detector = kx.Detector().fit([kx.together(bodies)], [events])

    group = kx.together(arena([("follow", 12), ("meet", 20)], 9)[0])
    group.positions[4 * FPS : 8 * FPS] = group.positions[18 * FPS : 24 * FPS] = group.positions[29 * FPS :] = np.nan
    found = detector.detect(group)
    assert [event.label for event in found] == ["follow", "meet"]
    assert found[-1].end == pytest.approx(29 if background else 32, abs=0.4)


@pytest.mark.parametrize("dims", [2, 3])
def test_an_animal_without_a_heading_is_known_whichever_way_it_points(dims):
    skeleton = kx.Skeleton(["nose", "neck", "hip"], [("neck", "nose"), ("neck", "hip")])

    def animal(label, angle):
        points = np.tile(np.array([1, 0, -2], complex), (20 * FPS, 1))
        points[:, 0] += 0.5j * np.sin(np.arange(len(points)) * 0.8) * (label == "groom")
        points += 0.2 * np.arange(len(points))[:, None] * (label == "run")
        turned = points * np.exp(1j * angle)
        positions = np.dstack([turned.real, turned.imag, 0 * turned.real])[..., :dims]
        positions += np.random.default_rng(0).normal(9, 0.02, positions.shape)
        return kx.Recording(positions, skeleton, FPS, up=None if dims == 2 else "z")

    detector = kx.Detector(kinds={"groom": "state", "run": "state"})
    detector.fit([animal("groom", 0), animal("run", 0)], ["groom", "run"])
    for label, angle in [("groom", 1), ("groom", 3), ("run", 2), ("run", 4.5)]:
        assert [event.label for event in detector.detect(animal(label, angle))] == [label]


def test_labels_in_bins_of_a_second_are_states_and_hidden_time_is_no_background():
    script = [("stand", 6), ("march", 9), ("cross", 5), ("march", 4), ("cross", 8), ("stand", 7), ("march", 5)] * 2
    recording, events = acted(script)
    recording.positions[15 * FPS : 20 * FPS] = np.nan
    bins = [kx.Event(event.label, at, at + 1) for event in events for at in np.arange(event.start, event.end)]
    with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
        model = kx.Detector().fit([recording], [bins]).model_
    assert model.exhaustive
    assert set(model.kinds.values()) == {"state"}


@pytest.mark.parametrize(("lost", "bouts"), [(0, 2), (4, 1)])
def test_the_server_loses_none_of_a_state_to_a_silent_client(exhaustive, lost, bouts):
    """After a stall of six seconds it is told in two parts. Four seconds of lost frames leave it whole."""
    recording, _ = acted([("stand", 4), ("march", 30), ("cross", 4)], 7)
    heard = []
    hub = Hub(exhaustive.model_)
    session = hub.open(heard.append)
    for index, (frame, time) in enumerate(zip(recording.positions, recording.times, strict=True)):
        for _ in range(4 * (lost or 6) * (index == 10 * FPS)):
            hub.tick()
        if not 10 <= time < 10 + lost:
            session.receive({"time": float(time), "positions": frame.tolist()})
    hub.close(session)
    marching = [message for message in heard if message.get("label") == "march"]
    assert [message["type"] for message in marching] == ["start", "event"] * bouts
    assert sum(event["end"] - event["start"] for event in marching[1::2]) == pytest.approx(30, abs=0.5)
