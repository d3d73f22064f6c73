"""Recordings that have no labels: listing them, and the labels that are proposed for them."""

import shutil

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.live.studio.listing import Listing

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


def write(folder, file, recording):
    folder.path(file).parent.mkdir(exist_ok=True)
    kx.write(recording, folder.path(file))


def proposed(page):
    page.post("propose")
    return page.wait("state", lambda state: state["unlabelled"][0]["certainty"] is not None and not state["proposing"])


def test_clips_that_come_after_the_first_edit_are_listed_with_their_folders_label(folder, clips, open_studio, remote):
    for file in ("bow/one_s1.csv", "wave/one_s1.csv"):
        write(folder, file, clips.recordings[0])
    folder.actions.rename("bow", "Bow")
    page = remote(open_studio().port)
    for file in ("bow/two_s2.csv", "kick/one.csv", "background/idle.csv"):
        write(folder, file, clips.recordings[1])
    state = page.wait("state", lambda state: len(state["unlabelled"]) == 2 and len(state["takes"]) == 3)
    assert {entry["file"]: entry["labels"] for entry in state["unlabelled"]} == {
        "bow/two_s2.csv": ["Bow"],
        "kick/one.csv": [],
    }
    take = page.post("take", file="bow/two_s2.csv").json()
    assert take["proposed"] and page.post("label", **take).is_success
    corpus = folder.corpus()
    assert ("Bow", "s2") in zip(corpus.annotations, corpus.subjects, strict=True)


def test_a_recording_that_the_table_names_after_its_video_is_not_unlabelled(folder, takes):
    for file in ("day1.csv", "day2.csv"):
        write(folder, file, takes.recordings[0])
    folder.path("notes.txt").write_text("Two days.")
    folder.labels.table.write_text("file,label,start,end\nday1.mp4,wave,1,2\n")
    assert list(Listing.of(folder).unlabelled) == ["day2.csv"]


def test_a_folder_of_notes_has_no_recordings(folder):
    folder.path("notes.txt").write_text("Record on Monday.")
    assert not Listing.of(folder).unlabelled


def test_the_first_label_of_a_recording_says_nothing_of_the_rest_of_it(folder, takes):
    write(folder, "day1.csv", takes.recordings[0])
    folder.label("day1.csv", [kx.Event("wave", 1, 3)], folder.open("day1.csv").version)
    assert list(map(len, folder.corpus().labelled().recordings)) == [30]


def test_proposals_are_the_models_events_least_certain_first(folder, model_file, model, visit, open_studio, remote):
    folder.path("model.klx").write_bytes(model_file.read_bytes())
    write(folder, "a.csv", visit)
    write(folder, "b.csv", simulated.idle(5, subjects=1).recordings[0])
    write(folder, "c.csv", kx.Recording(np.random.default_rng(0).random((40, 2, 2)), kx.Skeleton(["p", "q"]), fps=10))
    page = remote(open_studio().port)
    entries = proposed(page)["unlabelled"]
    events = model.detect(visit)
    assert [(entry["file"], entry["certainty"], bool(entry["fault"])) for entry in entries] == [
        ("b.csv", 0, False),
        ("a.csv", pytest.approx(np.mean([event.score for event in events]), abs=0.01), False),
        ("c.csv", None, True),
    ]
    assert not folder.labels.table.exists()
    for file in ("a.csv", "b.csv"):
        assert page.post("label", **page.post("take", file=file).json()).is_success
    assert [[event.label for event in own] for own in folder.corpus().events] == [[each.label for each in events], []]


def test_among_clips_a_clip_is_proposed_whole_and_a_misfiled_one_comes_first(
    folder, model_file, clips, open_studio, remote
):
    folder.path("model.klx").write_bytes(model_file.read_bytes())
    example = dict(zip(clips.annotations[:10], clips.recordings, strict=False))
    write(folder, "wave/one.csv", example["wave"])
    folder.labels.start_table()
    for file, action in [("loose.csv", "squat"), ("wave/right.csv", "wave"), ("wave/wrong.csv", "squat")]:
        write(folder, file, example[action])
    page = remote(open_studio().port)
    first, *rest = proposed(page)["unlabelled"]
    assert (first["file"], first["labels"]) == ("wave/wrong.csv", ["wave"]) and first["certainty"] < 0.2
    assert min(entry["certainty"] for entry in rest) > 0.5
    page.post("label", **page.post("take", file="loose.csv").json())
    assert sorted(folder.corpus().annotations) == ["squat", "wave"]


def test_videos_are_listed_played_and_trained_on_beside_takes(folder, samples, open_studio, remote, real_tracker):
    for file in ("lean/one.mp4", "new.mp4"):
        folder.path(file).parent.mkdir(exist_ok=True)
        shutil.copy(samples / "video" / "balancing.mp4", folder.path(file))
    page = remote(open_studio().port)
    state = page.wait("state", bool)
    listed = [(entry["file"], entry["video"]) for entry in state["takes"] + state["unlabelled"]]
    assert listed == [("lean/one.mp4", True), ("new.mp4", True)]
    assert page.post("take", file="new.mp4").json()["video"]
    assert page.get("video", file="new.mp4").content == folder.path("new.mp4").read_bytes()

    track = folder.open("new.mp4").recording
    as_from_the_camera = track.replace(positions=track.positions[:1].repeat(100, 0) * np.float32([1, -1, -1]), up="y")
    folder.add(folder.new_name(), as_from_the_camera, [])
    page.train()
    assert [entry["labels"] for entry in proposed(page)["unlabelled"]] == [["lean"]]
