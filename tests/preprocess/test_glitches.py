from dataclasses import replace

import numpy as np
import pytest

import kinelex as kx
from kinelex.core.group import Group
from kinelex.datasets import simulated
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.resampling import CausalResampler, resample_frames, tracklets

FPS = 10
GLITCHES = {
    "swapped": lambda pose, skeleton: pose[skeleton.mirror_order],
    "upside down": lambda pose, _: pose * np.array([1, -1, 1]),
    "thrown": lambda pose, _: pose + 3,
    "one joint thrown": lambda pose, _: pose + 5 * (np.arange(len(pose)) == 7)[:, None],
}


@pytest.fixture(scope="module")
def wave():
    clip = simulated.clips(["wave"], subjects=1, repetitions=1, fps=FPS).recordings[0]
    return kx.Recording(Layout.of([clip]).filled(clip), clip.skeleton, FPS)


def glitched(clip, kind, frames):
    positions = clip.positions.copy()
    for frame in frames:
        positions[frame] = GLITCHES[kind](positions[frame], clip.skeleton)
    return clip.replace(positions=positions)


def dropped(clip, **changes):
    return np.flatnonzero(np.isnan(replace(Layout.of([clip]), **changes).conform(clip)).any(axis=(1, 2))).tolist()


def ticks(clip):
    (tracklet,) = tracklets(clip, Layout.of([clip]), FPS)
    return tracklet.frames


@pytest.mark.parametrize("kind", GLITCHES)
def test_a_clip_loses_its_glitch_wherever_it_is_and_nothing_else(wave, kind):
    for frame in range(len(wave)):
        assert dropped(glitched(wave, kind, [frame])) == [frame]


@pytest.mark.parametrize("kind", GLITCHES)
def test_a_stream_holds_the_pose_over_a_glitch(wave, kind):
    expected = wave.positions.copy()
    expected[[4, 9]] = expected[[3, 8]]
    np.testing.assert_allclose(ticks(glitched(wave, kind, [4, 9])), expected, atol=1e-5)


def test_a_lasting_change_stays_in_a_clip_and_is_one_frame_late_in_a_stream(wave):
    cut = glitched(wave, "thrown", range(6, len(wave)))
    assert dropped(cut) == []
    expected = cut.positions.copy()
    expected[6] = expected[5]
    np.testing.assert_allclose(ticks(cut), expected, atol=1e-5)


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_quick_movements_pass(fps):
    for clip in simulated.clips(subjects=2, repetitions=1, fps=fps).recordings:
        inner = slice(1, -1)  # at an end, a very quick start cannot be told from a glitch
        assert np.array_equal(Layout.of([clip]).conform(clip)[inner], clip.positions[inner], equal_nan=True)


def test_a_clip_of_rest_peak_and_rest_keeps_its_peak(wave):
    assert dropped(glitched(wave.part(0, 3), "thrown", [1])) == []


@pytest.mark.parametrize(("fps", "lost"), [(2, []), (3, []), (4, [5]), (30, [5])])
def test_clips_and_streams_believe_every_frame_below_four_a_second(wave, fps, lost):
    clip = glitched(wave, "thrown", [5]).replace(fps=fps)
    assert dropped(clip) == lost
    (tracklet,) = tracklets(clip, Layout.of([clip]), fps)
    assert np.flatnonzero(np.abs(tracklet.frames - clip.positions).max(axis=(1, 2)) > 1).tolist() == lost


def test_an_infinite_limit_keeps_everything(wave):
    assert dropped(glitched(wave, "upside down", [5]), glitch=np.inf) == []


def test_only_the_body_that_glitched_is_lost(wave):
    positions = np.hstack([wave.positions, glitched(wave, "swapped", [5]).positions + np.array([2, 0, 0])])
    pair = kx.Recording(positions, Group(wave.skeleton, 2), FPS)
    lost = np.isnan(Layout.of([pair]).conform(pair)[..., 0])
    assert np.argwhere(lost).tolist() == [[5, joint] for joint in range(20, 40)]


def test_frame_by_frame_is_the_same_as_all_at_once(wave):
    clip = glitched(wave, "upside down", [3, 8, 9])
    layout = Layout.of([clip])
    resampler = CausalResampler(layout, FPS)
    singly = []
    for frame in range(len(clip)):
        _, written = resample_frames(
            resampler, clip.positions[[frame]], clip.seconds[[frame]], *layout.adapter_for(clip)
        )
        singly.extend(resampler.frames[:written].copy())
    assert np.array_equal(singly, ticks(clip))
