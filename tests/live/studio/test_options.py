"""--skeleton, --up, --image-size and --mirrored, on a folder that holds takes and the user's own recordings.

Kinelex 0.1.0 recorded made-by-0.1.0/ from a simulated performer, with OPTIONS. It has two takes, a third in the trash,
a model, and the journal of a fourth.
"""

import filecmp
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx
from kinelex.live.server import Server
from kinelex.live.studio import routes
from kinelex.live.studio.listing import Listing
from kinelex.live.studio.trainer import fit

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

OPTIONS = ["--mirrored", "--image-size", "1024x512", "--up=-y"]
RELEASED = Path(__file__).with_name("made-by-0.1.0")
FIRST = "takes/take-001.csv"


@pytest.fixture
def root(tmp_path):
    """The released folder, with a recording in it that is the first take as its tracker sent it."""
    root = shutil.copytree(RELEASED, tmp_path / "project")
    (take,) = kx.read(root / FIRST)
    raw = take.positions[:, take.skeleton.mirror_order] / [-1024, 512] + [1, 0]
    rows = np.c_[take.times, raw.reshape(len(raw), -1)]
    names = ["time", *(f"{joint}_{axis}" for joint in take.skeleton.joints for axis in "xy")]
    np.savetxt(root / "mine.csv", rows, delimiter=",", header=",".join(names), comments="")
    with (root / "labels.csv").open("a") as table:
        table.write("mine.csv,wave,1,2\n")
    return root


@pytest.fixture
def run_studio(kinelex, root, monkeypatch):
    """A function that runs the command up to where it would serve, and gives its Studio."""

    def run(*options):
        made = []
        monkeypatch.setattr(routes, "routes", lambda studio, trackers: made.append(studio) or [])
        monkeypatch.setattr(Server, "prepare", lambda server: None)
        monkeypatch.setattr(Server, "run", lambda server: None)
        result = kinelex("studio", root, "--port", 0, "--no-browser", *options)
        assert result.status == 0, result.err
        return made[0]

    return run


def trained(folder):
    return folder.models.save(fit(folder, folder.corpus(), "auto"))


def test_a_released_folder_opens_whole(run_studio, root):
    studio = run_studio()
    assert studio.trainer.model.labels.tolist() == ["swipe left", "wave"]
    studio.folder.trash.restore(studio.folder.trash.listing()[0]["bin"])
    takes = {take["file"]: take["labels"] for take in Listing.of(studio.folder).takes}
    assert takes == {
        FIRST: ["wave"] * 2,
        "takes/take-002.csv": ["swipe left"] * 2,
        "takes/take-003.csv": ["arms out"] * 2,
        "takes/take-004.csv": ["wave"] * 2,
        "mine.csv": ["wave"],
    }
    assert (root / "labels.csv").read_bytes().startswith((RELEASED / "labels.csv").read_bytes())
    assert all(len(studio.folder.open(file).recording.skeleton.bones) == 4 for file in takes)


def test_options_correct_the_users_recordings_but_no_take_twice(run_studio, root):
    (as_saved,) = kx.read(root / FIRST)
    (skeleton := root.parent / "arms.json").write_text(
        json.dumps({"joints": as_saved.skeleton.joints, "bones": [["left_wrist", "right_wrist"]]})
    )
    folder = run_studio(*OPTIONS, "--skeleton", skeleton).folder
    for file in (FIRST, "mine.csv"):
        np.testing.assert_allclose(folder.open(file).recording.positions, as_saved.positions, atol=1e-3)
        assert folder.open(file).recording.up == "-y" and len(folder.open(file).recording.skeleton.bones) == 1


def test_a_take_keeps_the_joints_and_axes_that_its_tracker_declared(run_studio, takes):
    folder = run_studio(*OPTIONS, "--skeleton", "coco-17", "--format", "yolo").folder
    folder.add("takes/take-009.csv", takes.recordings[0], [])
    saved = folder.open("takes/take-009.csv").recording
    np.testing.assert_array_equal(saved.positions, takes.recordings[0].positions)
    assert (saved.skeleton, saved.up) == (takes.recordings[0].skeleton, "y")


def test_a_take_is_not_corrected_again_under_another_name(run_studio, root, takes, tmp_path):
    folder = run_studio(*OPTIONS).folder
    folder.add("takes/take-009.csv", takes.recordings[0], [])
    moved = (root / "takes/take-009.csv").rename(tmp_path / "wave.csv")
    np.testing.assert_array_equal(folder.reader(moved)[0].positions, takes.recordings[0].positions)


def test_the_model_remembers_the_options_for_the_next_start(run_studio, root):
    path = trained(run_studio(*OPTIONS).folder)
    options = kx.io.ReadOptions(up="-y", image_size=(1024, 512), mirrored=True)
    assert kx.load_model(path).read_options == options
    assert filecmp.cmp(root / "model.klx", RELEASED / "model.klx", shallow=False)
    again = run_studio()
    assert again.folder.reader.options == options and again.hub.options.mirrored
    assert not run_studio("--not-mirrored").hub.options.mirrored


def test_the_command_line_trains_the_same_model(run_studio, kinelex, root, tmp_path):
    path = trained(run_studio(*OPTIONS).folder)
    assert kinelex("train", root, *OPTIONS, "-o", tmp_path / "again.klx").status == 0
    assert filecmp.cmp(tmp_path / "again.klx", path, shallow=False)


def test_a_model_remembers_the_skeleton_file_and_the_studio_still_follows_that_file(run_studio, root):
    skeleton = run_studio().trainer.model.layout.source
    described = {"joints": list(skeleton.joints), "bones": [list(skeleton.joints[:2])]}
    (root / "skeleton.json").write_text(json.dumps(described))
    folder = run_studio().folder
    trained(folder)
    assert len(kx.load_model(folder.models.latest()).read_options.skeleton.bones) == 1
    (root / "skeleton.json").write_text(json.dumps(described | {"bones": [*described["bones"], skeleton.joints[1:3]]}))
    assert len(run_studio().folder.open("mine.csv").recording.skeleton.bones) == 2
