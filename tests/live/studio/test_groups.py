"""`kinelex studio --together`, and folders whose recordings are groups."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.live.messages import listed
from kinelex.live.studio.folder import Folder
from kinelex.project import Reader

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

HAND = kx.Skeleton.named("mediapipe-hand")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project", Reader(together=True))


def pair(script, seed=0):
    """One acts, and the other stands a metre away."""
    actor, _ = simulated.Performer(1, fps=15, seed=seed, lost=0).perform(script)
    other, _ = simulated.Performer(2, fps=15, seed=seed, lost=0).perform([len(actor) / 15])
    return {"a": actor.positions, "b": other.positions + np.float32([1, 0, 0])}


class Sender:
    def __init__(self, client, **hello):
        self._client = client
        self._time = 0.0
        client.send({"type": "hello", **hello})

    def play(self, bodies):
        """A message for each body, in another order in each frame."""
        for index, poses in enumerate(zip(*bodies.values(), strict=True)):
            self._time += 1 / 15
            for person, pose in list(zip(bodies, poses, strict=True))[:: (-1) ** index]:
                self._client.send({"time": self._time, "positions": listed(pose), "person": person})

    def record(self, page, label, bodies, **values):
        before = len(page.wait("state", bool)["takes"])
        self.play({person: poses[:1] for person, poses in bodies.items()})
        page.wait("view", lambda view: view["time"] == self._time)
        page.begin(label, **values)
        self.play(bodies)
        page.wait("view", lambda view: view["time"] == self._time)
        page.post("stop")
        return page.wait("state", lambda state: len(state["takes"]) > before)["takes"][-1]


def test_two_people_are_recorded_reviewed_trained_and_tried(folder, open_studio, remote, client):
    port = open_studio().port
    page = remote(port)
    sender = Sender(client(port), skeleton="kinect-v1")
    for action in ("wave", "squat"):
        take = sender.record(page, action, bodies := pair([1.0, *[action, 0.8] * 4]))
        assert take["labels"] == [action] * 4
    saved = [body.positions for body in kx.apart(folder.open(take["file"]).recording)]
    assert sorted(body.tobytes() for body in saved) == sorted(body.tobytes() for body in bodies.values())
    assert len(page.post("poses", file=take["file"], start=0, end=1).json()["poses"][0]) == 40

    assert page.train()["report"]["right"] == 8
    sender.play(pair([2.0, "squat", 2.0]))
    (event,) = page.wait("state", lambda state: state["events"])["events"]
    assert event["label"] == "squat"
    view = page.wait("view", lambda view: view["scores"])
    assert len(view["people"]) == 2 and set(view["scores"]) == {"squat", "wave"}
    page.post("reject", id=event["id"])
    assert folder.open("takes/take-003.csv").recording.seen.all() and len(kx.read(folder.path(take["file"]))) == 2

    folder.reader = Reader()  # as at the next start, without --together
    assert remote(open_studio().port).wait("state", bool)["together"]


@pytest.mark.parametrize(("mirrored", "names"), [(False, ["left", "right"]), (True, ["Right", "Left"])])
def test_two_hands_keep_their_sides_even_if_one_is_never_seen(folder, open_studio, remote, client, mirrored, names):
    port = open_studio().port
    page = remote(port)
    sender = Sender(client(port), skeleton="mediapipe-hand", up="y", mirrored=mirrored)
    left = np.random.default_rng(0).uniform(100, 200, (30, 21, 3)).astype(np.float32)
    for right in (left + 300, left * np.nan):
        take = sender.record(page, "hold", dict(zip(names, (left, right), strict=True)), kind="state")
        saved = folder.open(take["file"]).recording
        assert saved.skeleton.sided and saved.skeleton.member == HAND
        np.testing.assert_allclose(saved.positions[..., 1], np.hstack([left, right])[..., 1])
    assert all(recording.skeleton.sided for recording in folder.corpus().recordings)


def test_a_passer_by_is_left_out_of_the_group(folder, open_studio, remote, client):
    port = open_studio().port
    bodies = pair([6.0])
    passer_by = bodies["a"] + 5
    passer_by[:40] = passer_by[55:] = np.nan
    take = Sender(client(port), skeleton="kinect-v1").record(remote(port), None, bodies | {"c": passer_by})
    saved = folder.open(take["file"]).recording
    assert saved.skeleton.bodies == 2 and saved.positions.max() < 5


def test_two_simulated_performers_stand_in_for_a_group(open_studio, remote):
    page = remote(open_studio().port)
    page.post("perform", action="wave")
    assert {each["person"] for each in page.wait("view", lambda view: len(view["people"]) > 1)["people"]} == {1, 2}


@pytest.mark.parametrize("together", [True, None])
def test_two_rats_are_opened_as_a_group_and_their_labels_edited_in_frames(real_data, tmp_path, together):
    source = real_data("rat-social") / "train"
    for name in ("pair01.csv", "skeleton.json"):
        shutil.copy(source / name, tmp_path)
    rows = [row for row in (source / "labels.csv").read_text().splitlines(True) if row.startswith(("file,", "pair01"))]
    (tmp_path / "labels.csv").write_text("".join(rows))
    folder = Folder(tmp_path, Reader(kx.io.ReadOptions(fps=30, up=None), together=together))
    track = folder.open("pair01.csv")
    assert track.recording.skeleton == folder.corpus().recordings[0].skeleton and track.recording.skeleton.bodies == 2
    first, *rest = track.events
    folder.label("pair01.csv", [replace(first, start=first.start - 1), *rest], track.version)
    assert folder.labels.table.read_text() == "".join(rows).replace(",535,", ",505,")
