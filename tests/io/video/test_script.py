"""The feeder's script: decoding, hands' sides, and `kinelex feed`."""

import json
import tomllib
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace as Fields

import numpy as np
import pytest

import kinelex as kx
from kinelex.cli import main
from kinelex.io.tables.columns import LEAST_CONFIDENCE
from kinelex.io.video import cache, feeder

WALK = [(20 + 2 * step, 30) for step in range(50)]


def spot_in(picture):
    rows, columns = np.nonzero(picture.pixels[..., 0] > 127)
    return pytest.approx((columns.mean() + 0.5, rows.mean() + 0.5), abs=1)


def test_the_script_pins_mediapipe_and_shares_the_presets():
    header = Path(feeder.__file__).read_text().split("# ///")[1].removeprefix(" script").replace("# ", "")
    metadata = tomllib.loads(header)
    assert "mediapipe==0.10.14" in metadata["dependencies"] and "<3.13" in metadata["requires-python"]
    assert "0.10.14" in cache.TRACKER
    assert LEAST_CONFIDENCE["visibility"] == feeder.LEAST_VISIBILITY
    for name, joints in feeder.JOINTS.items():
        assert tuple(joints) == kx.Skeleton.named(name).joints


@pytest.mark.parametrize(
    ("anticlockwise", "flipped", "size", "spot"),
    [
        (0, False, (160, 120), (20, 30)),
        (90, False, (120, 160), (30, 140)),
        (180, False, (160, 120), (140, 90)),
        (-90, False, (120, 160), (90, 20)),
        (0, True, (160, 120), (140, 30)),
        (-90, True, (120, 160), (30, 20)),
    ],
)
def test_a_phones_video_is_turned_as_a_player_turns_it(film, tmp_path, anticlockwise, flipped, size, spot):
    def turn(stream):
        stream.set_display_rotation(anticlockwise, hflip=flipped)

    (picture,) = feeder.VideoFile(film(tmp_path / "IMG_0001.MOV", red=WALK[:1], prepare=turn))
    assert (picture.size, picture.pixels.shape[1::-1], spot_in(picture)) == (size, size, spot)


def test_squeezed_pixels_are_widened_and_huge_pictures_keep_their_size(film, encode, tmp_path):
    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    (picture,) = feeder.VideoFile(film(tmp_path / "camcorder.mp4", red=WALK[:1], prepare=squeeze))
    assert (picture.size, spot_in(picture)) == ((240, 120), (30, 30))
    (picture,) = feeder.VideoFile(encode(tmp_path / "wide.mp4", np.zeros((1, 40, 3840, 3), np.uint8)))
    assert (picture.size, picture.pixels.shape) == ((3840, 40), (20, 1920, 3))


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_uneven_frames_keep_their_times(film, tmp_path, name):
    times = [0, 33, 67, 200, 217, 233, 900, 933]
    pictures = list(feeder.VideoFile(film(tmp_path / name, red=WALK[:8], times=times)))
    assert [round(picture.time * 1000) for picture in pictures] == times


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *((suffix, "libx264") for suffix in (".m4v", ".avi", ".mts", ".3gp")),
        (".mov", "libx265"),
        (".webm", "libvpx-vp9"),
        (".avi", "mpeg4"),
        (".mpg", "mpeg2video"),
        (".wmv", "wmv2"),
    ],
)
def test_every_container_gives_all_frames_in_order_from_zero(film, tmp_path, suffix, codec):
    pictures = list(feeder.VideoFile(film(tmp_path / f"take{suffix}", red=WALK, codec=codec)))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(50) / 25, abs=1e-3)
    assert [spot_in(picture) for picture in pictures] == WALK


def test_a_playlist_under_a_videos_name_opens_no_other_file(film, tmp_path):
    film(tmp_path / "other.mp4", red=WALK[:2])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ValueError, match="no video"):
        list(feeder.VideoFile(tmp_path / "list.mp4"))


def hands_at(*hands):
    """MediaPipe's result for hands that are (x, label, score), each 10 pixels long in a picture of 100."""
    return Fields(
        multi_hand_landmarks=[
            Fields(landmark=[Fields(x=x / 100, y=joint / 200, z=0) for joint in range(21)]) for x, _, _ in hands
        ],
        multi_handedness=[Fields(classification=[Fields(label=label, score=score)]) for _, label, score in hands],
    )


def test_a_hand_keeps_its_side_through_a_wrong_verdict_and_is_never_there_twice():
    finder = feeder.HandFinder(Fields(process=lambda result: result))

    def left_and_right(*hands):
        return [pose[0] and pose[0][0] for pose in finder.find(hands_at(*hands), (100, 100))]

    assert left_and_right((80, "Right", 0.99)) == [80, None]  # MediaPipe names the mirror image
    assert left_and_right((81, "Right", 0.99), (83, "Right", 0.7)) == [81, None]
    assert left_and_right((82, "Left", 0.9)) == [82, None]
    assert left_and_right((20, "Right", 0.6), (82, "Right", 0.9)) == [82, 20]
    assert left_and_right() == [None, None]
    assert left_and_right((82, "Left", 0.9)) == [None, 82]


def test_a_graph_that_goes_over_to_another_person_searches_again_with_that_one_covered():
    def body_at(x):
        points = [Fields(x=x + joint % 2 / 10, y=joint / 40, z=0, visibility=1) for joint in range(33)]
        return Fields(pose_landmarks=Fields(landmark=points))

    shown = []
    resets = []
    places = iter([0.7, 0.2, 0.6])
    steady = Fields(process=lambda _: body_at(0.2))
    straying = Fields(process=lambda pixels: shown.append(pixels) or body_at(next(places)))
    straying.reset = lambda: resets.append(len(shown))
    finder = feeder.BodyFinder([steady, straying], feeder.BODY)
    found = [finder.find(np.zeros((100, 100, 3), np.uint8), (100, 100)) for _ in range(3)]
    assert [[pose[0] and pose[0][0] for pose in poses] for poses in found] == [[20, 70], [20, None], [20, 60]]
    assert resets == [2]
    assert [(pixels[40, 25, 0], pixels[40, 75, 0]) for pixels in shown] == [(127, 0), (0, 0), (127, 0)]


@pytest.mark.usefixtures("starts")
class TestFeed:
    def test_a_body_becomes_an_upright_csv_in_pixels(self, kinelex, film, tmp_path):
        video = film(tmp_path / "take.mp4", red=[(40, 30), None, (40, 30)])
        assert kinelex("feed", video, "--to", tmp_path / "take.csv").status == 0
        (take,) = kx.read(tmp_path / "take.csv")
        assert (take.skeleton.name, take.up, take.fps) == ("mediapipe-pose", "y", 25)
        assert take.positions[0, 0].tolist() == pytest.approx([40, 90, 40], abs=1)
        assert take.seen.sum(axis=1).tolist() == [32, 0, 32]

    def test_hands_read_back_by_their_sides(self, kinelex, film, tmp_path):
        video = film(tmp_path / "take.mp4", red=[(130, 30), None, None, (30, 90)], blue=[(30, 30), (30, 30)])
        assert kinelex("feed", video, "--hands", "--to", tmp_path / "take.csv").status == 0
        seen = {hand.person: hand.seen[:, 0].tolist() for hand in kx.read(tmp_path / "take.csv")}
        assert seen == {"left": [True, False, False, True], "right": [True, True, False, False]}

    def test_json_lines_of_a_mirrored_body_with_fingers(self, film, tmp_path, capfd):
        video = film(tmp_path / "take.mp4", red=[(40, 30)])
        with pytest.raises(SystemExit):
            main(["feed", str(video), "--holistic", "--mirrored", "--to", "-"])
        hello, frame = map(json.loads, capfd.readouterr().out.splitlines())
        assert hello["skeleton"] == "mediapipe-holistic"
        nose, eye, left_wrist, right_wrist = (frame["positions"][joint] for joint in (0, 1, 33, 54))
        assert nose == left_wrist == pytest.approx([120, 90, 40], abs=1) and eye is right_wrist is None

    def test_a_file_is_replaced_only_by_force_and_only_for_a_video_that_can_be_read(self, kinelex, film, tmp_path):
        (old := tmp_path / "old.csv").write_text("kept")
        (empty := tmp_path / "empty.mp4").touch()
        video = film(tmp_path / "take.mp4", red=WALK[:2])
        assert kinelex("feed", video, "--to", old).status == 2
        assert kinelex("feed", empty, "--to", old, "--force").status == 2
        assert kinelex("feed", empty, "--to", tmp_path / "new.csv").status == 2
        assert old.read_text() == "kept" and not (tmp_path / "new.csv").exists()
        assert kinelex("feed", video, "--to", old, "--force").status == 0
        assert len(kx.read(old)[0]) == 2
