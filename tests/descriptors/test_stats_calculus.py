import numpy as np
import pytest
from scipy.fft import dct
from scipy.spatial.transform import Rotation

import kinelex as kx
from kinelex.descriptors import DESCRIPTORS
from kinelex.descriptors.stats_calculus.angles import CAMERA, angle_triples

BODY = kx.Skeleton.named("kinect-v1")
WIDTHS = dict(zip(DESCRIPTORS, (480, 280, 760, 480, 960, 100, 55), strict=True))


@pytest.fixture(scope="module")
def clip(clips):
    squat = clips.take(clips.labels == "squat").recordings[0]
    return squat.replace(positions=squat.positions[squat.seen.all(axis=1)], fps=30)


def described(name, clip, **settings):
    return DESCRIPTORS[name](**settings).fit_transform([clip])[0]


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_each_gives_a_row_per_frame_in_any_unit_and_can_be_saved(name, clip, tmp_path):
    descriptor = DESCRIPTORS[name]().fit([clip])
    kx.save(descriptor, tmp_path / "descriptor.klx")
    clips = [clip, clip.replace(positions=clip.positions * 1024), clip.between(0, 0), clip.between(0, 0.01)]
    metres, other_unit, empty, single = kx.load(tmp_path / "descriptor.klx").transform(clips)
    assert [each.shape for each in (metres, empty, single)] == [(rows, WIDTHS[name]) for rows in (len(clip), 0, 1)]
    assert len(descriptor.model_.blocks) == WIDTHS[name]
    np.testing.assert_allclose(other_unit, metres, atol=1e-3)


@pytest.mark.parametrize("name", DESCRIPTORS)
@pytest.mark.parametrize(
    "skeleton", ["openni", "mediapipe-hand", kx.Skeleton(["a", "b", "c"], [("a", "b"), ("b", "c")])]
)
@pytest.mark.parametrize("dims", [2, 3])
def test_each_works_on_other_skeletons_with_joints_missing(name, skeleton, dims):
    skeleton = kx.Skeleton.named(skeleton) if isinstance(skeleton, str) else skeleton
    positions = np.random.default_rng(0).normal(size=(9, len(skeleton), dims))
    descriptor = DESCRIPTORS[name](face_forward=True).fit([kx.Recording(positions, skeleton)])
    positions[:, skeleton.root] = np.nan
    (features,) = descriptor.transform([kx.Recording(positions, skeleton)])
    assert features.shape == (9, len(descriptor.model_.blocks))
    assert np.isfinite(features).all()


def test_cartesian_poses_have_the_learnt_bones_and_start_at_the_root(clip):
    descriptor = DESCRIPTORS["cartesian"]().fit([clip])
    squashed = clip.replace(positions=clip.positions * [1, 0.5, 1])
    poses = descriptor.transform([squashed])[0][:, :60].reshape(-1, 20, 3)
    lengths = np.linalg.norm(poses[:, BODY.tree[:, 1]] - poses[:, BODY.tree[:, 0]], axis=2)
    np.testing.assert_allclose(lengths - descriptor.model_.lengths, 0, atol=1e-4)
    assert not poses[:, BODY.root].any()


def test_only_centro_sees_travel_and_neither_sees_the_place(clip):
    steps = np.linspace(-1, 1, 11)[:, None, None] * [1, 0, 0]
    gliding = clip.replace(positions=clip.positions[0] + steps + [7, 0, 3], fps=30)
    centro, cartesian = (described(name, gliding).reshape(11, 8, 20, 3) for name in ("centro", "cartesian"))
    size = np.linalg.norm(np.diff(clip.positions[0][BODY.tree], axis=1), axis=2).mean()
    np.testing.assert_allclose(centro[:, 0].mean(axis=(0, 1)), 0, atol=1e-4)
    np.testing.assert_allclose(centro[5, 5] - [0.2 / size, 0, 0], 0, atol=1e-4)
    np.testing.assert_allclose(cartesian[:, 5:], 0, atol=1e-4)


def test_the_compound_descriptors_are_made_of_the_simple_ones(clip):
    parts = {name: described(name, clip) for name in DESCRIPTORS}
    np.testing.assert_array_equal(parts["rela-centro"], np.hstack([parts["centro"], parts["cartesian"]]))
    by_measure = [parts[name].reshape(len(clip), 8, -1) for name in ("cartesian", "angular")]
    np.testing.assert_allclose(parts["mixed"], np.concatenate(by_measure, axis=2).reshape(len(clip), -1), atol=1e-4)
    spectra = dct(parts["rela-centro"], norm="ortho")[:, :100]
    np.testing.assert_allclose(parts["rela-centro-dct"], spectra, atol=1e-4)
    differences = [abs(spectra[:, :45] - spectra[:, lag : lag + 45]).mean(axis=1) for lag in range(1, 56)]
    np.testing.assert_allclose(parts["rela-centro-dct-amdf"], np.transpose(differences), atol=1e-4)


def test_other_readings_of_the_cosine_transform(clip):
    features = described("rela-centro", clip)
    by_joint = features.reshape(len(clip), 16, 60).swapaxes(1, 2).reshape(len(clip), -1)
    for order, expected in (("first", dct(features, n=100, norm="ortho")), ("joint", dct(by_joint, norm="ortho"))):
        np.testing.assert_allclose(described("rela-centro-dct", clip, dct_order=order), expected[:, :100], atol=1e-4)


def test_each_angle_is_the_one_that_it_is_named_for(clip):
    frame = clip.between(0.5, 0.51)
    descriptor = DESCRIPTORS["angular"](head_angles=True).fit([frame])
    points = dict(zip(BODY.joints, frame.positions[0].astype(float), strict=True)) | {CAMERA: np.zeros(3)}
    for triple, angle in zip(descriptor.angles_, descriptor.transform([frame])[0][0], strict=False):
        first, vertex, last = (points[name] for name in triple)
        u = first - vertex
        v = last - vertex
        assert angle == pytest.approx(np.arctan2(np.linalg.norm(np.cross(u, v)), u @ v), abs=1e-4)


def test_which_angles_a_skeleton_gets():
    papers = angle_triples(BODY, 3)
    assert len(set(papers)) == 35 and [vertex == CAMERA for _, vertex, _ in papers] == [False] * 23 + [True] * 12
    assert angle_triples(BODY, 3, head=True)[35:] == [
        ("head", "shoulder_center", f"{side}_shoulder") for side in ("left", "right")
    ]
    assert angle_triples(BODY, 2) == papers[:23]
    assert len(angle_triples(kx.Skeleton.named("openni"), 3)) == 31  # no hands or feet; the hips' centre is a midpoint
    assert ("index_mcp", "index_pip", "index_dip") in angle_triples(kx.Skeleton.named("mediapipe-hand"), 2)


def test_facing_forward_undoes_the_cameras_angle(clip):
    turned = clip.replace(positions=clip.positions @ Rotation.from_euler("y", 70, degrees=True).as_matrix())
    poses = [described("cartesian", each, face_forward=True)[:, :60] for each in (clip, turned)]
    np.testing.assert_allclose(*poses, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "joints", "reason"), [("angular", "abc", "two bones that meet"), ("cartesian", "a", 'Use .* "centro"')]
)
def test_a_definition_that_does_not_apply_says_why(name, joints, reason):
    points = kx.Recording(np.random.default_rng(0).normal(size=(5, len(joints), 2)), kx.Skeleton(list(joints)))
    with pytest.raises(kx.KinelexError, match=reason):
        DESCRIPTORS[name]().fit([points])
    assert described("centro", points).any()
