import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex.core.skeleton import mirror_image
from kinelex.descriptors.signature import Signature, covariance
from kinelex.descriptors.signature.constants import FRAMES
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.normalisation import turn_points


@pytest.fixture(scope="module")
def learnt(clips):
    layout = Layout.of(clips.recordings)
    return layout, Signature.learn(clips.recordings, layout, 0.5, np.random.default_rng(0))


def described(signature, path):
    return signature.describe([path])[0][0]


def test_a_mirror_keeps_the_first_half_and_reverses_the_second(learnt, clips):
    layout, signature = learnt
    clip = clips.recordings[0]
    path = signature.path(layout.filled(clip), clip.clock)
    plain = described(signature, path)
    mirrored = described(signature, mirror_image(path, layout.skeleton.mirror_order))
    assert np.linalg.norm(plain[0]) == pytest.approx(1, abs=1e-4)
    assert np.linalg.norm(plain[1]) > 0.3  # a wave is one-sided
    np.testing.assert_allclose(mirrored, plain * [[1], [-1]], atol=1e-4)


@given(st.floats(0, 6.28), st.floats(-3, 3), st.floats(-5, 5), st.floats(0.1, 10))
def test_facing_unit_place_and_tempo_leave_no_trace(learnt, clips, angle, magnitude, shift, tempo):
    layout, signature = learnt
    positions = layout.filled(clips.recordings[3])
    clock = clips.recordings[3].clock
    turned = positions.copy()
    turn_points(turned.reshape(-1, 3), np.cos(angle), np.sin(angle))
    changed = (turned + np.float32(shift)) * np.float32(10**magnitude)
    before = signature.path(positions, clock)
    after = signature.path(changed, clock * tempo)
    np.testing.assert_allclose(described(signature, after), described(signature, before), atol=2e-3)


def test_flattening_lifts_each_singular_value_by_itself():
    code = np.random.default_rng(0).normal(size=(96, FRAMES)) * np.geomspace(0.01, 1, FRAMES)
    code /= np.linalg.norm(code)
    axes, values, _ = np.linalg.svd(code, full_matrices=False)
    expected = axes * (1 - (1 - values**2) ** 4 + 0.6 * (1 - (1 - values**2) ** 64)) @ axes.T
    flattening = covariance._flattening((code.T @ code).astype(np.float32), 0.6)
    np.testing.assert_allclose(code @ flattening @ code.T, expected, atol=1e-4)
