"""Models of several bodies together."""

import numpy as np
import pytest

import kinelex as kx


@pytest.fixture(scope="module")
def pairs():
    """Clips in which one of two people acts while the other stands beside them."""
    clips = kx.datasets.simulated.clips(subjects=3, fps=15)
    bystanders = [
        clip.replace(positions=clip.positions[:1].repeat(len(clip), 0) + np.array([1.5, 0, 0]))
        for clip in clips.recordings
    ]
    return list(zip(clips.recordings, bystanders, strict=True)), clips.labels


def test_the_order_of_the_bodies_changes_no_answer(pairs, tmp_path):
    bodies, labels = pairs
    recognizer = kx.Recognizer().fit([kx.together(pair) for pair in bodies], labels)
    kx.save(recognizer, tmp_path / "pairs.kx")
    swapped = kx.load(tmp_path / "pairs.kx").predict_proba([kx.together(pair[::-1]) for pair in bodies])
    assert np.array_equal(swapped, recognizer.predict_proba([kx.together(pair) for pair in bodies]))
    assert (recognizer.classes_[swapped.argmax(axis=1)] == labels).all()


def test_one_body_is_refused_by_a_model_of_two(pairs):
    bodies, labels = pairs
    recognizer = kx.Recognizer().fit([kx.together(pair) for pair in bodies], labels)
    with pytest.raises(kx.KinelexError, match="2 bodies together, but this is one body"):
        recognizer.predict([bodies[0][0]])
