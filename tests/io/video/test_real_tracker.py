"""MediaPipe itself, on a real video and on others that are made from it."""

import json

import av
import numpy as np
import pytest

import kinelex as kx

pytestmark = pytest.mark.usefixtures("real_tracker")


@pytest.fixture(scope="module")
def video(samples):
    return samples / "video" / "balancing.mp4"


@pytest.fixture(scope="module")
def pictures(video):
    """Every third, at 360 x 640: somebody leans over on one leg, and comes back."""
    with av.open(str(video)) as container:
        frames = [frame.to_ndarray(format="rgb24", width=360, height=640) for frame in container.decode(video=0)]
    return np.array(frames[::3])


def joint(take, name):
    return take.positions[:, take.skeleton.index(name), :2]


def test_each_tracker_finds_the_person_and_they_agree_on_the_right_hand(video):
    (body,) = kx.read(video, skeleton="mediapipe-holistic")
    assert (len(body), round(body.fps)) == (100, 60) and body.seen.any(axis=1).all()
    assert (joint(body, "nose")[:, 1] < joint(body, "left_hip")[:, 1]).all()
    hand = kx.read(video, skeleton="mediapipe-hand")[0]
    apart = np.linalg.norm(joint(hand, "wrist") - joint(body, "right_hand_wrist"), axis=1)
    assert hand.side == "right" and np.nanmedian(apart) < 40


def test_a_phones_video_that_lies_on_its_side_gives_the_same_track(pictures, encode, tmp_path):
    def as_a_phone(stream):
        stream.set_display_rotation(-90)

    (upright,) = kx.read(encode(tmp_path / "upright.mp4", pictures[:12]))
    (turned,) = kx.read(encode(tmp_path / "IMG_1.MOV", np.rot90(pictures[:12], axes=(1, 2)), prepare=as_a_phone))
    assert np.nanmedian(np.abs(turned.positions - upright.positions)[..., :2]) < 4


def test_two_people_side_by_side_are_two_recordings(pictures, encode, tmp_path):
    one = pictures[:, 100:440, 70:]
    video = encode(tmp_path / "pair.mp4", np.concatenate([one, one[::-1, :, ::-1]], axis=2))
    pair = sorted(kx.read(video, people=2), key=lambda body: np.nanmean(body.positions[..., 0]))
    assert [body.seen.any(axis=1).mean() > 0.9 for body in pair] == [True, True]
    assert np.nanmax(joint(pair[0], "left_hip")[:, 0]) < 290 < np.nanmin(joint(pair[1], "left_hip")[:, 0])


def test_a_folder_of_videos_becomes_a_model_that_finds_the_actions_in_another(kinelex, pictures, encode, tmp_path):
    actions = {"lean": pictures[2:19], "recover": pictures[17:]}
    for label, action in actions.items():
        for margin in (0, 16, 32):
            encode(tmp_path / "videos" / label / f"{margin}.MP4", action[:, margin:, margin // 2 :])
    (tmp_path / "videos" / "lean" / "broken.mp4").write_bytes(b"\0" * 999)
    trained = kinelex("train", tmp_path / "videos", "-o", tmp_path / "model.klx", "--jobs", 2)
    assert trained.status == 0 and "broken.mp4: it is damaged" in trained.err

    session = encode(tmp_path / "session.mp4", np.concatenate([pictures[:, 8:-40, 4:]] * 2))
    events = json.loads(kinelex("detect", tmp_path / "model.klx", session, "--json").out)
    assert [event["label"] for event in events] == ["lean", "recover"] * 2
