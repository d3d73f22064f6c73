"""The studio as its page uses it, without the browser."""

import re
import subprocess
import sys

import httpx
import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.live.messages import listed
from kinelex.live.studio.routes import MAX_REQUEST_BYTES

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_second_studio_or_a_crash_in_mid_take_loses_nothing(folder, open_studio, remote, track, takes, kinelex):
    command = [sys.executable, "-m", "kinelex", "studio", folder.root, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as studio:
        try:
            port = int(next(filter(None, (re.search(r"127.0.0.1:(\d+)", line) for line in studio.stderr)))[1])
            page, tracker = remote(port), track(port)
            page.begin("wave")
            tracker.play(takes.recordings[0])
            page.post("stop")
            page.wait("state", lambda state: state["takes"])
            page.begin("squat")
            second = kinelex("studio", folder.root, "--port", 0, "--no-browser")
            assert second.status == 2 and "Another studio has" in second.err
            tracker.play(takes.recordings[1])
            tracker.done.set()
        finally:
            studio.kill()
    assert project.load(folder.root).clips().annotations == ["wave"] * 3
    with folder.claimed():
        state = remote(open_studio().port).wait("state", bool)
    assert "Recovered" in state["notices"][-1]["text"]
    assert [take["labels"] for take in state["takes"]] == [["wave"] * 3, ["squat"] * 3]
    assert len(folder.open(state["takes"][1]["file"]).recording) >= len(takes.recordings[1])


@pytest.mark.parametrize("closes", [True, False])
def test_a_tracker_that_reconnects_costs_a_take_no_frame(folder, open_studio, remote, client, takes, frames, closes):
    port = open_studio().port
    page, old, new = remote(port), client(port), client(port)
    take, hello = takes.recordings[0], {"type": "hello", "skeleton": "kinect-v1"}
    sent = frames(take)
    restarted = [frame | {"time": frame["time"] - sent[40]["time"]} for frame in sent[40:]]
    old.send(hello, sent[0] | {"time": -0.1})
    page.wait("state", lambda state: state["tracker"])
    page.begin("wave")
    old.send(*sent[:40], "{")
    old.until("error")
    if not closes:  # the server has yet to learn that the old connection is dead
        new.send(hello, *restarted[:5])
        new.until("error", 5)
    old.finish()
    page.wait("view", lambda view: not view["take"]["flowing"])
    new.send(hello, *restarted) if closes else new.send(*restarted[5:])
    new.finish()
    page.post("stop")
    (saved,) = page.wait("state", lambda state: state["takes"])["takes"]
    np.testing.assert_array_equal(folder.open(saved["file"]).recording.positions, take.positions)


def test_another_kind_of_tracker_ends_a_take_and_says_so(folder, open_studio, remote, client, takes, frames):
    port = open_studio().port
    page, tracker, sent = remote(port), client(port), frames(takes.recordings[0])
    tracker.send({"type": "hello", "skeleton": "kinect-v1"}, sent[0])
    page.wait("state", lambda state: state["tracker"])
    page.begin("wave")
    tracker.send(*sent[1:], {"type": "hello", "skeleton": "mediapipe-hand"})
    tracker.send({"time": 0, "positions": [[1, n] for n in range(21)]})
    state = page.wait("state", lambda state: state["takes"])
    assert "other joints" in state["notices"][-1]["text"] and not state["recording"]
    assert state["takes"][0]["labels"] == ["wave"] * 3


def test_no_request_reaches_outside_the_folder(filled, open_studio, remote, takes, tmp_path):
    kx.write(takes.recordings[0], outside := tmp_path / "outside.csv")
    filled.path("link.csv").symlink_to(outside)
    with filled.path("labels.csv").open("a") as table:
        table.write("../outside.csv,wave,1,2\nlink.csv,wave,1,2\n")
    page, before = remote(open_studio().port), snapshot(tmp_path)
    for name in ("../outside.csv", str(outside), "link.csv", "takes/../../outside.csv", "labels.csv", "..", "\0"):
        for command in ("take", "poses", "label", "delete", "restore"):
            assert page.post(command, file=name, bin=name, events=[], start=0, end=1).status_code == 400
        assert page.get("video", file=name).is_client_error
    for path in ("labels.csv", "page/..%2fstudio.py", "page/%2e%2e/studio.py"):
        assert httpx.get(f"http://127.0.0.1:{page.port}/{path}", trust_env=False).status_code == 404
    page.post("train")
    assert "lies outside" in page.wait("state", lambda state: state["notices"])["notices"][0]["text"]
    assert snapshot(tmp_path) == before


def test_a_label_never_becomes_a_path(folder, open_studio, remote, track, takes, tmp_path):
    port = open_studio().port
    page, tracker, label = remote(port), track(port), '=../../"a", b\\ça'
    page.begin(label)
    tracker.play(takes.recordings[0])
    page.post("stop")
    page.wait("state", lambda state: state["takes"])
    assert set(snapshot(tmp_path)) == set(map(folder.path, ["labels.csv", "takes/take-001.csv", ".studio.json"]))
    assert set(project.load(folder.root).clips().annotations) == {label}


def test_a_nudge_leaves_the_spelling_of_labels_alone(filled, open_studio, remote):
    file = "takes/take-001.csv"
    filled.path("labels.csv").write_text(table := f"file,label,start,end\n{file},big  wave,1,2\n{file},big  wave,3,4\n")
    page = remote(open_studio().port)
    take = page.post("take", file=file).json()
    take["events"][1]["end"] = 5
    assert page.post("label", file=file, events=take["events"]).status_code == 400  # it may come from any old tab
    assert page.post("label", file=file, events=take["events"], version=take["version"]).is_success
    assert filled.path("labels.csv").read_text() == table.replace("3,4", "3,5")


def test_bad_requests_are_explained_and_change_nothing(filled, open_studio, remote):
    page, before, file = remote(open_studio().port), snapshot(filled.root), "takes/take-001.csv"
    take = {"label": "bow", "countdown": 0, "seconds": 1}
    for command, values, reason in [
        ("record", take, "No tracker"),
        ("record", take | {"label": " "}, "A label is"),
        ("record", take | {"label": "a\0"}, "A label is"),
        ("record", take | {"label": "WAVE"}, "differ only in case"),
        ("record", take | {"seconds": 1e9}, "0 to 600"),
        ("label", {"file": file, "events": [{"label": "a", "start": 2, "end": 1}]}, "end after the start"),
        ("label", {"file": file, "events": [3]}, "has a label"),
        ("reject", {"id": 5}, "too long ago"),
        ("take", {"file": "x" * MAX_REQUEST_BYTES}, "8 MB"),
        ("record", take | {"label": "Ignore"}, "no action can have that name"),
        ("record", take | {"kind": "mood"}, "gesture or state"),
        ("rename-action", {"label": "wave", "name": "background"}, "no action can have that name"),
        ("rename-action", {"label": "wave", "name": "Squat"}, "differ only in case"),
        ("delete-action", {"label": "bow"}, "no action 'bow'"),
        ("choose", {"label": "wave", "setting": "sensitivity", "value": 2}, "from 0 to 1"),
        ("choose", {"label": "wave", "setting": "colour", "value": 1}, "has no 'colour'"),
        ("propose", {}, "Train one first"),
        ("shrug", {}, "no command"),
    ]:
        response = page.post(command, **values)
        assert response.status_code == 400 and reason in response.text
    assert snapshot(filled.root) == before


def test_one_tracker_is_followed_even_if_the_model_does_not_fit_it(folder, open_studio, remote, client, model_file):
    folder.path("model.klx").write_bytes(model_file.read_bytes())
    port = open_studio().port
    page, first, second = remote(port), client(port), client(port)
    page.post("simulate")
    page.wait("state", lambda state: state["tracker"])
    hand = {"type": "hello", "skeleton": "mediapipe-hand"}, {"time": 0, "positions": [[1, n] for n in range(21)]}
    first.send(*hand, "{")
    first.receive()
    second.send(*hand)
    assert "follows one tracker" in second.receive()["message"]
    state = page.wait("state", lambda state: not state["repertoire"])
    assert state["tracker"]["name"] == "mediapipe-hand" and "does not fit" in state["model"]["text"]


def test_a_view_from_above_is_drawn_as_its_camera_saw_it(open_studio, remote, client):
    port = open_studio().port
    hello = {"type": "hello", "skeleton": "mediapipe-hand", "up": None}
    client(port).send(hello, {"time": 0, "positions": [[100, 10 * joint] for joint in range(21)]})
    state = remote(port).wait("state", lambda state: state["tracker"] and state["tracker"]["up"])
    assert state["tracker"]["up"] == "-y"


def test_the_simulated_performer_does_the_action_that_is_named_or_says_that_it_cannot(folder, open_studio, remote):
    page = remote(open_studio().port)
    page.post("simulate")
    page.wait("state", lambda state: state["tracker"])
    refusal = page.post("record", label="jump", countdown=0, seconds=1)
    assert refusal.status_code == 400 and "cannot do 'jump'. It knows: wave," in refusal.text
    page.post("record", label="Squat", kind="state", countdown=0, seconds=3)
    state = page.wait("state", lambda state: state["takes"])
    assert state["takes"][0]["labels"] == ["Squat"] and state["chosen"]["kinds"] == {"Squat": "state"}
    take = folder.open(state["takes"][0]["file"]).recording
    height = take.positions[take.seen.all(axis=1), take.skeleton.index("hip_center"), 1]
    assert height[0] - height[-1] > 0.2


def test_a_sensitivity_takes_effect_and_is_saved_without_training(folder, open_studio, remote, model_file):
    folder.models.save(kx.load(model_file))
    server = open_studio()
    assert remote(server.port).post("choose", label="wave", setting="sensitivity", value=0.8).is_success
    for model in (server.hub.model, kx.load_model(folder.path("model.klx"))):
        assert model.sensitivity == dict.fromkeys(model.labels.tolist(), 0.5) | {"wave": 0.8}


def test_a_refused_tracker_is_told_of_while_another_is_sending(open_studio, remote, client, takes, frames):
    port = open_studio().port
    page = remote(port)
    hello = {"type": "hello", "skeleton": "kinect-v1"}
    client(port).send(hello, *frames(takes.recordings[0])[:3])
    page.wait("state", lambda state: state["tracker"])
    client(port).send(hello, *frames(takes.recordings[1])[:3])
    (notice,) = page.wait("state", lambda state: state["notices"])["notices"]
    assert "follows one tracker" in notice["text"]
    page.post("acknowledge", id=notice["id"])
    page.wait("state", lambda state: not state["notices"])


def test_an_hour_is_sent_in_pieces_at_its_full_rate(folder, open_studio, remote, takes):
    positions = np.resize(takes.recordings[0].positions[:, :3], (108_000, 3, 3))
    kx.write(kx.Recording(positions, kx.Skeleton(["a", "b", "c"]), fps=30), folder.path("hour.csv"))
    page = remote(open_studio().port)
    assert len(page.post("take", file="hour.csv").content) < 250_000
    piece = page.post("poses", file="hour.csv", start=3000, end=3010).json()
    assert piece["times"] == pytest.approx(3000 + np.arange(300) / 30, abs=1e-3)
    assert piece["poses"] == [listed(pose) for pose in positions[90_000:90_300]]
