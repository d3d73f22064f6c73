import json

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets.action3d import CLASSES
from kinelex.io.labels import Mark, write_labels


def lay_out(folder, corpus, change=lambda clip: clip):
    for clip, label in zip(corpus.recordings, corpus.annotations, strict=True):
        (folder / label).mkdir(parents=True, exist_ok=True)
        kx.write(change(clip), folder / label / f"{clip.name}.csv")
    return folder


def accuracy(result, truth):
    assert result.status == 0, result.err
    return np.mean([row["label"] == truth(row["file"]) for row in json.loads(result.out)])


def folder_of(file):
    return file.replace("\\", "/").split("/")[-2]


def test_without_a_rate_the_recogniser_is_saved_alone(kinelex, tmp_path, clips, new_clips):
    data, model = lay_out(tmp_path / "data", clips, lambda clip: clip.replace(fps=None)), tmp_path / "m.klx"
    result = kinelex("train", data, "-o", model, "--json", "--mirror", "no", "--mirror", "wave=yes")
    assert "recogniser alone" in result.err
    assert json.loads(result.out)[0] == {
        "label": "arms out",
        "kind": None,
        "examples": 8,
        "subjects": 4,
        "seconds": None,
    }
    assert kx.load(model).mirror == dict.fromkeys(clips.annotations, False) | {"wave": True}
    new = lay_out(tmp_path / "new", new_clips)
    assert accuracy(kinelex("predict", model, new, "--json", "--closest"), folder_of) == 1
    assert "--fps" in kinelex("detect", model, new).err


def test_a_model_remembers_how_to_read_and_takes_whole_frames(kinelex, tmp_path, clips):
    data, model = tmp_path / "data", tmp_path / "m.klx"
    for clip, label in zip(clips.recordings[:20], clips.annotations, strict=False):
        (data / label).mkdir(parents=True, exist_ok=True)
        np.save(data / label / f"{clip.name}.npy", clip.positions[:, :, [0, 2, 1]] * [1, -1, 1])
    options = "--fps 30 --up z --skeleton kinect-v1 --joints *shoulder*,*wrist,*hip* --sensitivity wave=0.6".split()
    assert kinelex("train", data, "-o", model, *options).status == 0
    assert accuracy(kinelex("predict", model, data, "--json"), folder_of) > 0.9
    assert kinelex("detect", model, data / "wave").status == 0
    detector = kx.load(model)
    assert (len(detector.model_.layout.skeleton), detector.sensitivity) == (8, {"wave": 0.6})
    assert detector.stream().push(np.ones((20, 3)), 0) == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--mirror wav=yes", "no label 'wav'"),
        ("--mirror perhaps", "yes or no"),
        ("--sensitivity 7", "from 0 to 1"),
        ("--lookahead -1", "lookahead"),
        ("--method dam --mirror yes", "has no --mirror"),
        ("--kind wave=pose", "gesture or state"),
        ("--kind wav=state", "no label 'wav'"),
        ("--method dam --kind state", "has no --kind."),
        ("--joints tail", "no joint tail"),
    ],
)
def test_a_bad_setting_leaves_no_model(kinelex, tmp_path, clips, options, said):
    result = kinelex("train", lay_out(tmp_path, clips.take([0, 2])), "-o", tmp_path / "m.klx", *options.split())
    assert (result.status, said in result.err, (tmp_path / "m.klx").exists()) == (2, True, False)


def test_each_kind_is_printed_and_can_be_given(kinelex, tmp_path, clips):
    data = lay_out(tmp_path / "data", clips.take(np.isin(clips.labels, ["wave", "squat"])))
    result = kinelex("train", data, "-o", tmp_path / "m.klx", "--kind", "wave=State", "--json")
    printed = {row["label"]: row["kind"] for row in json.loads(result.out)}
    assert printed == kx.load(tmp_path / "m.klx").kinds_ == {"squat": "gesture", "wave": "state"}


@pytest.mark.parametrize(("gap", "said"), [(0, True), (1, False)])
def test_it_is_said_when_every_frame_will_get_a_label(kinelex, tmp_path, gap, said):
    [take] = kx.datasets.simulated.idle(12, subjects=1).recordings
    kx.write(take, tmp_path / "take.csv")
    bouts = [kx.Event(label, 3 * index, 3 * index + 3 - gap) for index, label in enumerate("abab")]
    write_labels(tmp_path / "labels.csv", [Mark.of("take.csv", bout) for bout in bouts])
    result = kinelex("train", tmp_path, "-o", tmp_path / "m.klx", "--kind", "state")
    assert (result.status, "every frame" in result.err) == (0, said)


def test_scattered_labels_are_pointed_out_unless_they_are_said_to_be_partial(kinelex, tmp_path):
    corpus = kx.datasets.simulated.streams(["wave", "squat", "swipe left"], subjects=3, repetitions=9)
    marks = []
    for recording, events in corpus.examples:
        kx.write(recording, tmp_path / f"{recording.name}.csv")
        marks += [Mark.of(f"{recording.name}.csv", event) for event in events[::3]]
    write_labels(tmp_path / "labels.csv", marks)
    command = ["train", tmp_path, "-o", tmp_path / "m.klx", "--method", "stats-calculus"]
    assert "give --partial" in kinelex(*command).err
    partial = kinelex(*command, "--partial")
    assert (partial.status, "Note" in partial.err) == (0, False)


def test_train_and_predict_on_the_real_action3d_files(kinelex, tmp_path, real_data):
    files = sorted(real_data("msr-action3d").rglob("a0[1-8]_*skeleton3D.txt"))
    (tmp_path / "data").mkdir()
    for file in (file for file in files if int(file.name[5:7]) % 2):
        (tmp_path / "data" / file.name).write_bytes(file.read_bytes())
    assert kinelex("train", tmp_path / "data", "-o", tmp_path / "m.klx").status == 0
    unseen = [file for file in files if int(file.name[5:7]) % 2 == 0]
    result = kinelex("predict", tmp_path / "m.klx", *unseen, "--json", "--closest")
    assert accuracy(result, lambda file: CLASSES[int(file[-25:-23]) - 1]) > 0.75


def test_train_and_detect_on_the_real_ipn_folder(kinelex, tmp_path, real_data):
    folder, table, model = real_data("ipn-hand"), tmp_path / "labels.csv", tmp_path / "m.klx"
    header, *rows = (folder / "labels.csv").read_text().splitlines()
    table.write_text("\n".join([header, *(row for row in rows if row[:3] in ("s01", "s03", "s05", "s07"))]))
    assert kinelex("train", folder, "--labels", table, "--fps", 30, "--image-size", "640x480", "-o", model).status == 0
    events = json.loads(kinelex("detect", model, *folder.glob("s02_*.csv"), "--json").out)
    truth = [row.split(",") for row in rows if row.startswith("s02")]
    right = [
        any(
            event["file"].endswith(file) and event["label"] == label and int(start) <= middle < int(end)
            for file, label, start, end, _ in truth
        )
        for event in events
        if (middle := 15 * (event["start"] + event["end"]))
    ]
    assert 2 * sum(right) / (len(events) + len(truth)) > 0.5


@pytest.mark.parametrize(
    ("options", "said"), [([], True), (["--repetitions", "5"], False), (["--kind", "state"], False)]
)
def test_takes_of_several_repetitions_are_pointed_out_unless_an_option_settles_it(kinelex, tmp_path, options, said):
    (tmp_path / "squat").mkdir()
    kx.write(kx.datasets.simulated.takes(["squat"], subjects=1).recordings[0], tmp_path / "squat/take.csv")
    result = kinelex("train", tmp_path, "-o", tmp_path / "m.klx", *options)
    assert (result.status, "give --repetitions auto" in result.err) == (0, said)


def test_the_skeleton_file_of_a_folder_serves_its_model_and_each_of_its_takes(kinelex, tmp_path, clips):
    columns = [0, 3, 5, 7, 9, 11, 13]
    joints = [f"point {column}" for column in columns]
    data, model = tmp_path / "data", tmp_path / "m.klx"
    for clip, label in clips.examples:
        take = data / label / f"{clip.name}.npy"
        take.parent.mkdir(parents=True, exist_ok=True)
        np.save(take, clip.positions[:, columns])
    (data / "skeleton.json").write_text(json.dumps({"joints": joints, "bones": [joints[:2]]}))
    assert kinelex("train", data, "--fps", 30, "--method", "stats-calculus", "-o", model).status == 0
    assert list(kx.load_model(model).read_options.skeleton.joints) == joints
    elsewhere = tmp_path / "new.npy"
    elsewhere.write_bytes(take.read_bytes())
    assert kinelex("detect", model, elsewhere).status == 0

    assert "point 13" in kinelex("inspect", take, "--json").out
    assert kinelex("show", take, "--repetitions", 1, "-o", tmp_path / "page.html").status == 0
    assert '"bones": [[0, 1]]' in (tmp_path / "page.html").read_text(encoding="utf-8")
    (data / "skeleton.json").write_text("{")
    result = kinelex("inspect", take)
    assert (result.status, "Did not use the skeleton.json" in result.err) == (0, True)
