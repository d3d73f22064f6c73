"""The loaders, against facts about the real files."""

import shutil

import numpy as np
import pytest

from kinelex import KinelexError, datasets
from kinelex.datasets import action3d, msrc12, sbu


def counts(corpus):
    """Recordings, labelled actions, classes and subjects."""
    clips = corpus.clips()
    return len(corpus), len(clips), len(set(clips.labels)), len(set(clips.subjects))


def named(corpus, start):
    return next(
        pair for pair in zip(corpus.recordings, corpus.annotations, strict=True) if pair[0].name.startswith(start)
    )


def assert_upright(clip):
    height = dict(zip(clip.skeleton.joints, np.nanmedian(clip.positions[:, :, 1], axis=0), strict=True))
    for side in ("left", "right"):
        assert height["head"] > height[f"{side}_shoulder"] > height[f"{side}_hip"] > height[f"{side}_knee"]


def copy(source, target, *patterns):
    target.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        for path in source.rglob(pattern):
            shutil.copy(path, target)


@pytest.fixture(scope="module")
def actions(real_data):
    return datasets.load("msr-action3d", real_data("msr-action3d"))


def test_action3d(actions):
    assert counts(actions) == (557, 557, 20, 10)
    clip, label = named(actions, "a11_s05_e01")
    assert (label, clip.subject, clip.fps) == ("two hand wave", 5, 15)
    assert_upright(clip)
    sets = [action3d.action_set(actions, name) for name in action3d.ACTION_SETS]
    assert [(each.subjects % 2 == 0).sum() for each in sets] == [105, 112, 111]


def test_the_dam_authors_corrections_swap_only_legs(actions):
    corrected = action3d.corrected_by_dam_authors(actions)
    assert len(corrected) == 526
    for take, joints in (("a03_s02_e01", [13, 14, 15, 17, 18, 19]), ("a09_s03_e03", [14, 15, 18, 19]), ("a03_s01", [])):
        before, after = (named(corpus, take)[0].positions for corpus in (actions, corrected))
        assert np.flatnonzero((before != after).any(axis=(0, 2))).tolist() == joints


def test_msrc12(real_data):
    corpus = datasets.load("msrc12", real_data("msrc12"))
    assert counts(corpus) == (592, 6229, 12, 30)
    recording, events = named(corpus, "P1_1_1A_p19")
    assert (len(recording), recording.seen.any(axis=1).argmax(), recording.subject) == (1179, 20, 19)
    assert (events[0].start, events[0].end) == (recording.times[20 + 19 - 1], recording.times[20 + 99])
    assert recording.fps == pytest.approx(30, abs=2)
    assert_upright(recording)
    pairs = [
        {(msrc12.CLASSES.index(label) + 1, subject) for label, subject in zip(each.labels, each.subjects, strict=True)}
        for each in (corpus.clips(), msrc12.without_dam_exclusions(corpus).clips())
    ]
    assert pairs[0] - pairs[1] == {(1, 1), (1, 2), (5, 9), (5, 21), (6, 3), (8, 24), (12, 10)}


def test_msrc12_in_its_publishers_layout_with_its_action_points(real_data, tmp_path):
    source, takes = real_data("msrc12"), ("P1_1_1A_p19", "[Pp]2_1_2A_p12", "P1_1_12A_p19")
    copy(source / "data", tmp_path / "MicrosoftGestureDataset-RC" / "data", *(f"{take}.*" for take in takes))
    with pytest.raises(KinelexError, match=r"no \*\.sep.*Hussein"):
        datasets.load("msrc12", tmp_path)
    copy(source, tmp_path / "sepinst", *(f"{take}.sep" for take in takes))
    corpus, points = datasets.load("msrc12", tmp_path), msrc12.action_points(tmp_path)
    assert (
        [recording.name for recording in corpus.recordings] == sorted(points) == ["P1_1_1A_p19.csv", "P2_1_2A_p12.csv"]
    )
    rows = np.searchsorted(corpus.recordings[0].times, points["P1_1_1A_p19.csv"]) - 20 + 1
    assert rows.tolist() == [59, 146, 251, 336, 439, 544, 669, 758, 868, 973]
    assert len(points["P2_1_2A_p12.csv"]) >= 9


def test_utkinect(real_data):
    corpus = datasets.load("utkinect", real_data("utkinect"))
    assert counts(corpus) == (20, 199, 10, 10)
    assert (corpus.clips().subjects > 5).sum() == 99
    assert "carry" not in [event.label for event in named(corpus, "joints_s10_e02")[1]]
    assert all((np.diff(recording.times) > 0.99 / 30).all() for recording in corpus.recordings)
    assert_upright(corpus.recordings[0])


def test_florence(real_data):
    corpus = datasets.load("florence3d", real_data("florence3d"))
    assert counts(corpus) == (215, 215, 9, 10)
    assert (corpus.labels[0], corpus.recordings[0].positions.shape[1:]) == ("wave", (15, 3))
    assert_upright(corpus.recordings[0])


def test_daily_activity_equals_the_publishers_own_files(real_data, samples):
    corpus = datasets.load("msr-daily-activity", real_data("msr-daily-activity"))
    assert counts(corpus) == (320, 320, 16, 10)
    originals = datasets.load("msr-daily-activity", samples / "msr-daily-original")
    assert originals.labels.tolist() == ["drink", "play guitar"]
    for original in originals.recordings:
        np.testing.assert_allclose(original.positions, named(corpus, original.name[:11])[0].positions, atol=6e-4)


def test_ipn_hand(real_data):
    corpus = datasets.load("ipn-hand", real_data("ipn-hand"))
    assert counts(corpus) == (72, 1516, 13, 24)
    assert 0.7 < np.mean([recording.seen.mean() for recording in corpus.recordings]) < 0.9
    assert {(recording.up, recording.fps) for recording in corpus.recordings} == {("-y", 30)}


@pytest.mark.parametrize(
    ("name", "folder", "pattern", "count"),
    [
        ("msr-action3d", "MSRAction3DSkeletonReal3D", "a01_s01_*", 3),
        ("msr-daily-activity", "MSRDailyAct3D_pack1", "a01_s01_*", 2),
        ("florence3d", "Florence_3d_actions", "*.txt", 215),
    ],
)
def test_a_dataset_is_found_and_recognised_in_its_publishers_folder(real_data, tmp_path, name, folder, pattern, count):
    copy(real_data(name), tmp_path / name / folder, pattern)
    assert [len(datasets.load(name, root)) for root in (tmp_path, tmp_path / name)] == [count, count]
    assert datasets.recognise(tmp_path / name) == name


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("msr-action3d", ["a01_s01_e01*"]),
        ("msr-daily-activity", ["a01_s01_e01*"]),
        ("msrc12", ["P1_1_1A_p19.csv", "P1_1_1A_p19.sep"]),
        ("utkinect", ["joints_s01_e01.txt", "actionLabel.txt"]),
        ("florence3d", ["Florence*"]),
        ("ipn-hand", ["labels.csv"]),
    ],
)
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"\xff\xfe\x00\x81", b"1 2 3\n4 5"])
def test_any_damaged_file_is_refused(real_data, tmp_path, name, patterns, content):
    for pattern in patterns:
        copy(real_data(name), tmp_path, *patterns)
        next(tmp_path.glob(pattern)).write_bytes(content)
        with pytest.raises(KinelexError, match=tmp_path.name):
            datasets.load(name, tmp_path)


def test_sbu(real_data):
    corpus = datasets.load("sbu", real_data("sbu"))
    assert counts(corpus) == (282, 282, 8, 21)
    assert sorted(set(corpus.subjects)) == sorted(pair for fold in sbu.FOLDS for pair in fold)
    clip, label = named(corpus, "s01s02/01/001")
    assert (label, clip.skeleton.bodies) == ("approaching", 2)
    for body in np.split(clip.positions, 2, axis=1):
        assert_upright(clip.replace(positions=body, skeleton=clip.skeleton.member))
    assert datasets.recognise(real_data("sbu")) == "sbu"
