import numpy as np
import pytest

import kinelex as kx
from kinelex.core.group import Group
from kinelex.core.presets import PRESETS
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import bones_of, turn_points
from kinelex.preprocess.synthesis import made_up_movements

MOUSE = kx.Skeleton(["nose", "neck", "back", "tail_base"], heading=("tail_base", "neck"))


def from_poses(poses, skeleton, up="y", count=40):
    layout = Layout(skeleton, poses.shape[-1], up, skeleton, poses.shape[-1])
    return made_up_movements([poses], layout, count, 20, np.random.default_rng(0))


def lengths(positions, skeleton):
    return np.linalg.norm(bones_of(positions, skeleton.tree), axis=-1)


@pytest.mark.parametrize("name", PRESETS)
def test_everything_moves_and_every_bone_keeps_its_length(name):
    skeleton = kx.Skeleton.named(name)
    pose = np.random.default_rng(0).normal(size=(1, len(skeleton), 3))
    movements = from_poses(pose, skeleton)
    assert movements.shape == (40, 20, len(skeleton), 3)
    assert np.ptp(movements, axis=1).max(axis=(0, 2)).min() > 0.5
    np.testing.assert_allclose(lengths(movements, skeleton) / lengths(pose, skeleton), 1, atol=1e-3)


@pytest.mark.parametrize("angle", [0, 1, 3])
def test_movements_start_near_the_example_in_its_unit_place_and_facing(clips, angle):
    clip = clips.recordings[0]
    pose = 1000 * (Layout.of([clip]).filled(clip)[:1] + np.float32(2))
    turn_points(pose[0], np.cos(angle), np.sin(angle))
    starts = from_poses(pose, clip.skeleton, count=200)[:, 0]
    np.testing.assert_allclose(np.median(starts, axis=0), pose[0], atol=40)


def test_animals_seen_from_above_stay_flat_and_each_goes_its_own_way():
    pose = np.array([[[0, 3], [0, 2], [0, 1], [0, 0], [5, 0], [6, 0], [7, 0], [8, 0]]], float)
    movements = from_poses(pose, Group(MOUSE, 2), up=None, count=200)
    steps = np.linalg.norm(np.diff(movements.reshape(200, 20, 2, 4, 2), axis=3), axis=-1)
    np.testing.assert_allclose(steps, 1, atol=1e-3)
    np.testing.assert_allclose(np.median(movements[:, 0], axis=0), pose[0], atol=0.2)
    assert np.ptp(movements[:, :, 0] - movements[:, :, 4], axis=1).max() > 2


def test_a_joint_that_an_example_lacks_is_made_up(clips):
    layout = Layout.of(clips.recordings)
    examples = [layout.filled(clip) for clip in clips.recordings[:2]]
    examples[0][:, [0, 5, 6]] = np.nan
    assert np.isfinite(made_up_movements(examples, layout, 30, 10, np.random.default_rng(0))).all()
