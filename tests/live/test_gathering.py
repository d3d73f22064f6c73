"""Serving a model of a group."""

import asyncio
import io
import json

import numpy as np
import pytest
from pythonosc.osc_message_builder import build_msg

import kinelex as kx
from kinelex.core.group import Group
from kinelex.live.gathering import Gatherer
from kinelex.live.hub import Hub
from kinelex.live.messages import Frame, listed
from kinelex.live.person import Person
from kinelex.live.transports import osc
from kinelex.live.transports.replay import replay
from kinelex.live.transports.stdio import serve_lines

STICK = kx.Skeleton(["tail", "nose"], [("tail", "nose")])


def with_partner(recording):
    partner = recording.replace(positions=recording.positions[:1].repeat(len(recording), 0) + np.array([1.5, 0, 0]))
    return kx.together([recording, partner])


@pytest.fixture(scope="module")
def pair_model(streams):
    return kx.Detector().fit(map(with_partner, streams.recordings[:2]), streams.annotations[:2]).model_


@pytest.fixture(scope="module")
def pair(visit):
    """The partner vanishes for a second, as in a fight."""
    group = with_partner(visit)
    group.between(3, 4).positions[:, 20:] = np.nan
    return group


@pytest.fixture(scope="module")
def expected(pair_model, pair, spans):
    events = spans(pair_model.detect(pair))
    assert len(events) >= 2
    return events


def scenes(pair, passer_by):
    """For each frame, its time and the bodies that are seen, by id and in any order."""
    generator = np.random.default_rng(0)
    for time, pose in zip(pair.times.tolist(), pair.positions, strict=True):
        bodies = {"a": pose[:20], "b" if time < 6 else "b again": pose[20:]}
        if passer_by and 2 < time < 8:
            bodies["visitor"] = pair.positions[0, :20] + np.array([-4 - time / 10, 0, 0])
        names = generator.permutation([name for name, body in bodies.items() if np.isfinite(body).any()]).tolist()
        yield time, {name: listed(bodies[name]) for name in names}


SENDERS = {
    "one by one, with ids": lambda time, bodies: [
        {"time": time, "positions": body, "person": name} for name, body in bodies.items()
    ],
    "one by one": lambda time, bodies: [{"time": time, "positions": body} for body in bodies.values()],
    "at once, with ids": lambda time, bodies: [
        {"time": time, "positions": list(bodies.values()), "person": list(bodies)}
    ],
    "at once": lambda time, bodies: [{"time": time, "positions": list(bodies.values())}],
}


@pytest.mark.parametrize("passer_by", [False, True])
@pytest.mark.parametrize("sender", SENDERS)
def test_the_events_are_those_of_detect(pair_model, pair, expected, spans, sender, passer_by):
    lines = [json.dumps(message) for scene in scenes(pair, passer_by) for message in SENDERS[sender](*scene)]
    serve_lines(Hub(pair_model), io.BytesIO("\n".join(lines).encode()), output := io.BytesIO())
    heard = list(map(json.loads, output.getvalue().splitlines()))
    assert {message.get("person", "an error") for message in heard} == {None}
    assert spans(heard) == expected


def test_without_ids_the_model_gets_every_body_of_a_group(pair_model, pair, monkeypatch):
    """The second turns up where the first was, and later they all but coincide."""
    body = pair.positions[0, :20]
    sent = [[body], [body], [body + 0.1, body], [body + 0.3, body], [body + 0.01, body], [body, body + 0.3]]
    session = Hub(pair_model).open(pytest.fail)
    pushed = []
    monkeypatch.setattr(Person, "push", lambda person, frame: pushed.append(frame.pose[::20, 0]) or True)
    for time, bodies in enumerate(sent):
        session.receive({"time": time / 30, "positions": [listed(each) for each in bodies]})
    for firsts, bodies in zip(pushed, sent, strict=True):
        assert sorted(firsts[np.isfinite(firsts)]) == sorted(each[0, 0] for each in bodies)


def test_a_websocket_may_name_the_skeleton_of_one_body(pair_model, pair, expected, spans, start, client):
    tracker = client(start(Hub(pair_model)).port)
    tracker.send({"type": "hello", "skeleton": "kinect-v1"})
    tracker.send(*(message for scene in scenes(pair, False) for message in SENDERS["at once"](*scene)))
    assert spans(tracker.finish()) == expected


def test_a_replay_plays_the_group(pair_model, pair, expected, spans):
    hub = Hub(pair_model)
    heard = []
    hub.audience.add(lambda message: heard.append(message))
    asyncio.run(replay(hub, [pair], speed=1e6))
    assert spans(heard) == expected


def test_an_osc_frame_holds_one_body_or_all():
    def positions(*values):
        return osc.decode(build_msg("/kinelex/frame", [0.5, *values]).dgram, joints=2, bodies=2)["positions"]

    assert positions(*range(8)) == [[(0, 1), (2, 3)], [(4, 5), (6, 7)]]
    assert positions(*range(6), "Left") == [(0, 1, 2), (3, 4, 5)]
    with pytest.raises(kx.KinelexError, match="2 times as many"):
        positions(*range(9))


def test_a_whole_scene_is_answered_at_once_and_may_be_empty(pair_model, pair):
    session = Hub(pair_model).open(pytest.fail)
    body = listed(pair.positions[0, :20])
    for time, bodies in enumerate([[None, body], [], [None, None], [[None] * 20] * 2], 1):
        session.receive({"time": time / 10, "positions": bodies})
        assert session.people[None].time == time / 10
    with pytest.raises(kx.KinelexError, match="a list of as many ids"):
        session.receive({"time": 1, "positions": [body, body], "person": "a"})


def test_a_model_of_single_bodies_takes_a_whole_scene_too(hub, visit, truth, spans):
    heard = []
    session = hub.open(heard.append)
    for time, pose in zip(visit.times.tolist(), visit.positions, strict=True):
        session.receive({"time": time, "positions": [listed(pose)] * 2, "person": [4, 5]})
    session.flush()
    for person in (4, 5):
        assert spans([message for message in heard if message["person"] == person]) == truth


def gathered(frames, sided=False, mirrored=False):
    """From (time, id, x) of each body, the x in each place of each of the group's frames; 0 for nobody."""
    gatherer = Gatherer(Group(STICK, 2, sided), mirrored)
    ready = []
    for time, person, x in frames:
        ready += gatherer.add(Frame(time, np.array([[x, 0], [x + 1, 1]], np.float32), person))
    return [np.nan_to_num(frame.pose[::2, 0]).tolist() for frame in ready + gatherer.release()]


def test_a_visitor_gets_a_place_only_when_it_has_long_been_free_and_gives_it_back():
    frames = [(tick / 10, "a", 1) for tick in range(70)]
    frames += [(tick / 10, "b", 2) for tick in [*range(20), *range(60, 70)]]
    frames += [(tick / 10, "visitor", 3) for tick in range(5, 70)]
    second = [places[1] for places in gathered(sorted(frames))]
    assert second == [2] * 20 + [0] * 20 + [3] * 20 + [2] * 10


def test_a_new_id_takes_over_at_once_even_after_a_frame_beside_the_old():
    frames = [(0, "a", 1), (0, "b", 2), (0.1, "c", 3), (0.1, "a", 1), (0.1, "b", 2), (0.2, "c", 3), (0.2, "b", 2)]
    assert gathered(frames) == [[1, 2], [1, 2], [3, 2]]


def test_bodies_on_clocks_of_their_own_are_seen_together():
    assert gathered([(0, "a", 1), (0.0004, "b", 2), (0.03, "b", 4), (0.02, "a", 3)]) == [[1, 2], [3, 4]]
    in_turns = [(0, "a", 1), (0.02, "b", 2), (0.04, "a", 3), (0.06, "b", 4), (0.3, "b", 5)]
    assert gathered(in_turns) == [[1, 0], [0, 2], [3, 2], [3, 4], [0, 5]]


def test_a_body_that_the_tracker_lost_is_not_held():
    frames = [(0, "a", 1), (0, "b", 2), (0.01, "a", 1), (0.01, "b", 2), (0.03, "a", 3), (0.06, "b", 4), (0.09, "a", 5)]
    assert gathered(frames) == [[1, 2], [1, 2], [3, 0], [0, 4], [5, 0]]


def test_hands_go_by_their_names():
    frames = [(0, "Right", 9), (0, "Left", 1), (1, "Left", 8), (1, "Left", 2), (2, "Right", 3), (2, "Right", 3)]
    assert gathered(frames, sided=True) == [[1, 9], [2, 8], [0, 3]]
    assert gathered(frames, sided=True, mirrored=True) == [[9, 1], [8, 2], [3, 0]]
    with pytest.raises(kx.KinelexError, match='"Left" or "Right"'):
        gathered([(0, 0, 1)], sided=True)
