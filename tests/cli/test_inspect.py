import json
from dataclasses import replace

import numpy as np
import pytest

import kinelex as kx
from kinelex.preprocess.gaps import fill_gaps


@pytest.fixture
def take(tmp_path, streams):
    """A recording with one fault of each kind."""
    clip = streams.recordings[0].between(0, 12)
    positions = fill_gaps(clip.positions, clip.times, np.inf)
    positions[:, clip.skeleton.index("left_foot")] = np.nan
    positions[30:60] = np.nan
    positions[100, clip.skeleton.index("head")] += 3
    positions[150:] = positions[150:, clip.skeleton.mirror_order]
    positions[150:, clip.skeleton.index("left_foot")] = np.nan
    positions[200:230] = positions[200]
    kx.write(clip.replace(positions=positions), tmp_path / "take.csv")
    return tmp_path / "take.csv"


def test_a_recording_and_its_suspicious_spots(kinelex, take):
    facts = json.loads(kinelex("inspect", take, "--json").out)
    assert (facts["format"], facts["skeleton"], facts["frames"], facts["fps"]) == ("table", "kinect-v1", 360, 30)
    assert (facts["people"][0]["frames_seen"], facts["never_seen"]) == (330, ["left_foot"])
    spots = {spot["kind"]: spot["frames"] for spot in facts["suspicious"]}
    assert spots == {"gap": [30], "jump": [100], "swap": [150], "frozen": [201]}
    text = kinelex("inspect", take, "--up", "z").out
    assert "never seen  left_foot" in text
    assert "the body stands with y up, not z up" in text


def test_a_clean_recording_has_none(kinelex, tmp_path, streams):
    kx.write(streams.recordings[0], tmp_path / "clean.csv")
    assert "suspicious  nothing" in kinelex("inspect", tmp_path / "clean.csv").out


def test_a_folder_shows_the_good_files_and_names_all_bad_ones(kinelex, take):
    for name in ("bad1.csv", "bad2.trc"):
        (take.parent / name).write_text("")
    result = kinelex("inspect", take.parent, "--json")
    assert [facts["file"] for facts in json.loads(result.out)] == [str(take)]
    assert result.status == 2
    assert "bad1.csv" in result.err
    assert "bad2.trc" in result.err


def test_a_model(kinelex, tmp_path, clips):
    model = kx.DAMClassifier(grid=3).fit(clips.recordings, clips.labels)
    model.adopt(replace(model.model_, read_options=kx.io.ReadOptions("body-25", fps=25)))
    kx.save(model, tmp_path / "model")
    facts = json.loads(kinelex("inspect", tmp_path / "model", "--json").out)
    assert (facts["model"], facts["labels"], facts["detects"]) == ("DAMClassifier", sorted(set(clips.labels)), False)
    assert (facts["read_options"], facts["settings"]["grid"]) == ({"skeleton": "body-25", "fps": 25}, 3)
    assert "skeleton=body-25, fps=25" in kinelex("inspect", tmp_path / "model").out


def test_a_transformer_serves_no_command(kinelex, tmp_path, clips):
    kx.save(kx.DAMTransformer(grid=2).fit(clips.recordings[:2]), tmp_path / "model.klx")
    assert "no command: it is a transformer" in kinelex("inspect", tmp_path / "model.klx").out


def test_the_files_of_a_folder_get_the_same_axes(kinelex, clips, tmp_path):
    clip = clips.recordings[0]
    header = ",".join(f"{joint}_{axis}" for joint in clip.skeleton.joints for axis in "xyz")
    for name, axes in {"stand": [1, 1, 1], "handstand": [1, -1, 1]}.items():
        rows = (clip.positions * axes).reshape(len(clip), -1)
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    assert [facts["up"] for facts in json.loads(kinelex("inspect", tmp_path, "--json").out)] == ["y", "y"]
