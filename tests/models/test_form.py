"""Extent, likeness and angles, on movements whose true size and angles are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinelex as kx
from kinelex.core.skeleton import mirror_image
from kinelex.datasets import simulated
from kinelex.datasets.simulated.body import ANGLES, SKELETON, bone_lengths, pose
from kinelex.models.detector.decoder import TickEvent, action_extent, decode_tick
from kinelex.models.form.angles import find_corners
from kinelex.models.form.repetition import ticks_of

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

LEGS = {"thigh_lift": 80, "shin_lift": -35}  # the knee bends by the difference, to 65 degrees
SQUAT = {f"{side}_{part}": degrees for side in ("left", "right") for part, degrees in LEGS.items()}
RAISE = {"right_arm_lift": 100, "right_forearm_lift": 100}


def performed(peak, person=0):
    """From standing to the `peak` angles and back in two seconds, at 30 fps, with a tracker's jitter."""
    random = np.random.default_rng(person)
    depth = np.sin(np.pi * np.linspace(0, 1, 61)) ** 2
    positions = pose(np.outer(depth, [peak.get(name, 0) for name in ANGLES]), bone_lengths(random))
    return kx.Recording(positions + random.normal(0, 0.002, positions.shape), SKELETON, fps=30)


def changed(clip, change):
    return clip.replace(positions=change(clip.positions.copy()), fps=30)


def shrunk(clip, scale):
    return changed(clip, lambda positions: positions[0] + scale * (positions - positions[0]))


def without(clip, joints):
    lost = np.array([any(part in joint for part in joints) for joint in SKELETON.joints])
    return changed(clip, lambda positions: np.where(lost[:, None], np.nan, positions))


def taught(convert=lambda clip: clip, **settings):
    clips = [convert(performed(peak, person=person)) for peak in (SQUAT, RAISE) for person in range(1, 5)]
    return kx.Detector(**settings).fit(clips, ["squat"] * 4 + ["raise"] * 4)


@pytest.fixture(scope="module")
def detector():
    return taught(mirror=True)


@pytest.fixture(scope="module")
def general(streams):
    return kx.Detector().fit(streams.recordings, streams.annotations)


@pytest.mark.parametrize("scale", [0.25, 0.5, 1.0, 1.2])
@pytest.mark.parametrize(("peak", "label"), [(SQUAT, "squat"), (RAISE, "raise")])
def test_extent_is_the_scale(detector, peak, label, scale):
    assert detector.compare(shrunk(performed(peak), scale), label).extent == pytest.approx(scale, rel=0.1)


def test_a_shallow_squat_reads_as_the_drop_of_its_hips_and_names_its_knees(detector):
    deep = performed(SQUAT)
    shallow = performed({name: 0.67 * degrees for name, degrees in SQUAT.items()})
    drops = [np.ptp(clip.positions[:, SKELETON.index("hip_center"), 1]) for clip in (shallow, deep)]
    assert drops[0] / drops[1] == pytest.approx(0.5, abs=0.02)
    result = detector.compare(shallow, "squat")
    assert result.extent == pytest.approx(0.5, abs=0.06)
    assert result.likeness < 0.6 < 0.9 < detector.compare(deep, "squat").likeness <= 1
    assert set(list(result.angles)[:2]) == {"left_knee", "right_knee"}
    knee = result.angles["left_knee"]
    assert (knee.least, knee.most) == pytest.approx((180 - 0.67 * 115, 180), abs=2)
    assert knee.teachers_least == pytest.approx((65, 65), abs=2)
    assert knee.off == pytest.approx(38, abs=3)


def turned(positions):
    return positions @ np.float32([[0.6, 0, -0.8], [0, 1, 0], [0.8, 0, 0.6]])


def paused(positions):
    return positions[np.r_[:30, [30] * 30, 30:61]]


def glitch(frame):
    return lambda positions: positions + 2.0 * (np.arange(len(positions)) == frame)[:, None, None]


def flickering(positions):
    positions[np.random.default_rng(0).random(positions.shape[:2]) < 0.2] = np.nan
    return positions


SAME = {
    "millimetres elsewhere": lambda clip: changed(clip, lambda positions: 1000 * positions + 700),
    "turned": lambda clip: changed(clip, turned),
    "slow": lambda clip: clip.replace(fps=8),
    "quick": lambda clip: clip.replace(fps=100),
    "paused": lambda clip: changed(clip, paused),
    "glitch": lambda clip: changed(clip, glitch(15)),
    "glitch at the start": lambda clip: changed(clip, glitch(0)),
    "flickering": lambda clip: changed(clip, flickering),
    "no feet or head": lambda clip: without(clip, ["foot", "ankle", "head"]),
    "no root": lambda clip: without(clip, ["hip_center"]),
}


@pytest.mark.parametrize("change", SAME)
@pytest.mark.parametrize(("peak", "label"), [(SQUAT, "squat"), (RAISE, "raise")])
def test_the_same_movement_reads_the_same(detector, peak, label, change):
    result = detector.compare(SAME[change](performed(peak)), label)
    assert result.extent == pytest.approx(detector.compare(performed(peak), label).extent, abs=0.05)
    assert result.likeness > 0.7
    assert max(angle.off for angle in result.angles.values()) < (12 if change == "flickering" else 5)


def test_another_action_and_stillness_are_unlike(detector):
    assert detector.compare(performed(RAISE), "squat").likeness < 0.15
    still = detector.compare(performed({}), "squat")
    assert still.likeness < 0.2
    assert still.extent < 0.05


def test_the_order_of_a_movement_matters():
    downs = [performed(SQUAT, person=person).part(0, 31) for person in range(4)]
    detector = kx.Detector().fit(downs[1:], ["sit down"] * 3)
    up = changed(downs[0], lambda positions: positions[::-1])
    assert detector.compare(up, "sit down").likeness < 0.4 < 0.8 < detector.compare(downs[0], "sit down").likeness


def test_the_other_side_counts_where_it_may_and_keeps_its_own_names(detector):
    right = performed(RAISE | {"right_forearm_lift": 150})
    left = changed(right, lambda positions: mirror_image(positions, SKELETON.mirror_order))
    results = [detector.compare(clip, "raise") for clip in (left, right)]
    assert results[0][:2] == pytest.approx(results[1][:2], abs=1e-3)
    assert [next(iter(result.angles)) for result in results] == ["left_elbow", "right_elbow"]
    assert results[0].angles["left_elbow"].least == pytest.approx(130, abs=2)
    sided = taught(mirror=False).compare(left, "raise")
    assert sided.extent < 0.1
    assert sided.likeness < 0.3


def test_teachers_of_either_hand_teach_one_movement():
    rights = [performed(RAISE, person=person) for person in range(5)]
    lefts = [changed(clip, lambda positions: mirror_image(positions, SKELETON.mirror_order)) for clip in rights]
    detector = kx.Detector(mirror=True).fit(rights[1:3] + lefts[3:], ["raise"] * 4)
    for clip in (rights[0], lefts[0]):
        result = detector.compare(clip, "raise")
        assert result.extent == pytest.approx(1, abs=0.1)
        assert result.angles["left_shoulder"].off < 5
        assert np.ptp(result.angles["left_shoulder"].teachers_most) < 5


def test_without_the_joints_that_move_there_is_no_extent(detector):
    result = detector.compare(without(performed(RAISE), ["right_elbow", "right_wrist", "right_hand"]), "raise")
    assert result.extent is None
    assert "right_elbow" not in result.angles


KINDS = {
    "2D from the side": lambda clip: changed(clip, lambda positions: 300 * turned(positions)[..., :2]),
    "no bones": lambda clip: clip.replace(skeleton=kx.Skeleton(f"point {joint}" for joint in range(20))),
    "one arm": lambda clip: clip.select(["right_shoulder", "right_elbow", "right_wrist"]),
    "one point": lambda clip: clip.select(["right_wrist"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_skeleton(kind):
    detector = taught(KINDS[kind])
    whole, half = (detector.compare(KINDS[kind](shrunk(performed(RAISE), scale)), "raise") for scale in (1, 0.5))
    assert (whole.extent, half.extent) == pytest.approx((1, 0.5), rel=0.15)
    assert whole.likeness > half.likeness
    assert ("right_elbow" in whole.angles) == (kind in ("2D from the side", "one arm"))


@pytest.mark.parametrize(
    ("preset", "corner"),
    [
        ("coco-17", "left_shoulder left_hip left_knee"),
        ("mediapipe-pose", "right_hip right_shoulder right_elbow"),
        ("mediapipe-pose", "left_knee left_ankle left_foot_index"),
        ("kinect-v2", "right_hip right_knee right_ankle"),
        ("mediapipe-hand", "index_mcp index_pip index_dip"),
    ],
)
def test_angles_are_the_anatomical_ones(preset, corner):
    skeleton = kx.Skeleton.named(preset)
    corners = find_corners(skeleton, np.random.default_rng(0).normal(size=(9, len(skeleton), 3)))
    assert [skeleton.index(joint) for joint in corner.split()] in corners.tolist()


def test_a_held_pose_has_a_likeness_but_no_extent():
    def held(peak, person):
        return changed(performed(peak, person=person), lambda positions: positions[[30] * 60])

    clips = [held(peak, person) for peak in (SQUAT, RAISE) for person in range(1, 4)]
    detector = kx.Detector().fit(clips, ["crouch"] * 3 + ["point"] * 3)
    right, wrong = (detector.compare(held(SQUAT, 0), label) for label in ("crouch", "point"))
    assert right.extent is None
    assert wrong.likeness < 0.1 < 0.8 < right.likeness
    assert [event.extent for event in detector.detect(held(SQUAT, 0))] == [None]


def test_events_have_the_same_extent_from_push_and_detect_in_a_long_recording(general):
    recording = simulated.streams(general.classes_.tolist(), subjects=1, repetitions=7, seed=3).recordings[0]
    assert recording.span[1] * general.model_.rate > 2 * general.model_.form.reaches.memory
    events = general.detect(recording)
    stream = general.stream()
    pushed = [
        event for frame in zip(recording.positions, recording.seconds, strict=True) for event in stream.push(*frame)
    ]
    assert [event.extent for event in pushed + stream.flush()] == [event.extent for event in events]
    compared = [general.compare(recording.between(event.start, event.end), event.label).extent for event in events]
    assert [event.extent for event in events] == pytest.approx(compared, abs=0.05)
    assert np.median(compared) == pytest.approx(1, abs=0.1)


def test_a_detected_squat_of_half_the_depth_reads_half(general):
    recording, _ = simulated.Performer(1, seed=5, lost=0).perform([1.0, "squat", 1.0])
    model = general.model_.tuned(sensitivity=0.9)
    (whole,), (half,) = (model.detect(shrunk(recording, scale)) for scale in (1, 0.5))
    assert half.extent / whole.extent == pytest.approx(0.5, abs=0.05)


def test_a_squat_that_outlasts_the_memory_has_no_extent_rather_than_a_tiny_one(detector):
    model = detector.model_
    frames, seen = ticks_of(performed(SQUAT), model.layout, model.rate)

    def extent(pause):
        """Of an event that runs on for `pause` ticks after the movement."""
        ticks = np.arange(len(frames) + pause).clip(max=len(frames) - 1)
        decoder = model.new_state().decoder
        for tick in ticks:
            decode_tick(decoder, frames, seen, int(tick))
        return action_extent(decoder, TickEvent(model.labels.tolist().index("squat"), 0, len(ticks), 1.0))

    assert extent(model.form.reaches.memory - len(frames)) == pytest.approx(1, abs=0.1)
    assert np.isnan(extent(model.form.reaches.memory))


def test_a_saved_model_compares_alike(detector, tmp_path):
    kx.save(detector, tmp_path / "m.klx")
    clip = shrunk(performed(SQUAT), 0.7)
    assert kx.load_model(tmp_path / "m.klx").compare(clip, "squat") == detector.compare(clip, "squat")


@pytest.mark.parametrize(
    ("clip", "label", "message"),
    [
        (performed(SQUAT), "sqat", "no label 'sqat'.*raise, squat"),
        ([performed(SQUAT)], "squat", "one Recording"),
        (without(performed(SQUAT), [""]), "squat", "none of the model's joints"),
        (performed(SQUAT).part(0, 0), "squat", "none of the model's joints"),
    ],
)
def test_bad_input_is_explained(detector, clip, label, message):
    with pytest.raises(kx.KinelexError, match=message):
        detector.compare(clip, label)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 20), st.floats(0, 0.9), st.sampled_from([0, 1e-6, 1, 1e6]))
def test_any_clip_gets_numbers_in_range(detector, frames, lost, size):
    random = np.random.default_rng(frames)
    positions = 1 + size * random.normal(size=(frames, 20, 3))
    positions[:, 1:][random.random((frames, 19)) < lost] = np.nan
    result = detector.compare(kx.Recording(positions, SKELETON, fps=10), "squat")
    assert result.extent is None or 0 <= result.extent < np.inf
    assert 0 <= result.likeness <= 1
    assert all(0 <= angle.least <= angle.most <= 180 for angle in result.angles.values())
