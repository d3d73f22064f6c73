"""What is particular to StatsCalculusClassifier; test_contract.py has the rest."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.descriptors import DESCRIPTORS

LITERAL = kx.StatsCalculusClassifier.LITERAL


@pytest.fixture(scope="module")
def model(clips):
    return kx.StatsCalculusClassifier().fit(clips.recordings, clips.labels)


@pytest.mark.parametrize(
    "settings",
    [*({"descriptor": name} for name in DESCRIPTORS), LITERAL | {"sample": 800}, {"topology": "full"}],
    ids=[*DESCRIPTORS, "literal", "full"],
)
def test_every_descriptor_and_setting_learns_and_survives_saving(settings, clips, new_clips, tmp_path):
    model = kx.StatsCalculusClassifier(**settings).fit(clips.recordings, clips.labels)
    assert model.score(new_clips.recordings, new_clips.labels) >= 0.8
    kx.save(model, tmp_path / "model.klx")
    loaded = kx.load(tmp_path / "model.klx")
    np.testing.assert_array_equal(loaded.predict_proba(new_clips.recordings), model.predict_proba(new_clips.recordings))


def test_other_frame_rates_and_an_unknown_one_give_the_same_labels(model, new_clips):
    for change in (
        lambda clip: clip.replace(positions=clip.positions[::3], times=clip.times[::3]),
        lambda clip: clip.replace(positions=clip.positions.repeat(2, axis=0), fps=2 * clip.fps),
        lambda clip: clip.replace(fps=None),
    ):
        assert [model.recognize(change(clip)).label for clip in new_clips.recordings] == new_clips.labels.tolist()


@pytest.mark.parametrize("count", [2, 3])
def test_frozen_poses_stay_apart_with_rows_that_sum_to_one(clips, count):
    sources = [clips.take(clips.labels == label).recordings[0] for label in ("arms out", "squat", "wave")[:count]]
    frozen = [clip.replace(positions=clip.positions[[len(clip) // 2] * 20], fps=30) for clip in sources]
    model = kx.StatsCalculusClassifier().fit(frozen, range(count))
    assert [answer.label for answer in model.recognize_all(frozen)] == list(range(count))
    for hmm in model.model_.hmms:
        assert (hmm.emissions > 0).all()
        np.testing.assert_allclose([hmm.transitions.sum(axis=1), hmm.emissions.sum(axis=1)], 1)


def test_ten_minutes_of_one_class_do_not_crowd_another_out_of_the_codebook(clips):
    waves, squats = (clips.take(clips.labels == label).recordings for label in ("wave", "squat"))
    frames = np.resize(np.concatenate([clip.positions for clip in waves]), (18_000, 20, 3))
    long = waves[0].replace(positions=frames + np.random.default_rng(0).normal(0, 0.003, frames.shape), fps=30)
    model = kx.StatsCalculusClassifier(sample=200).fit([long, *squats[:4]], ["wave", *["squat"] * 4])
    assert len(model.model_.codebook.centres) <= 200
    assert model.predict([long, *squats[4:]]).tolist() == ["wave", *["squat"] * 4]


@pytest.mark.parametrize(
    "setting",
    [{"descriptor": "polar"}, {"states": 0}, {"states": 2.5}, {"topology": "ring"}, {"sample": 10**6}, {"rate": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(setting, clips):
    with pytest.raises(kx.KinelexError, match=f"{next(iter(setting))} must be"):
        kx.StatsCalculusClassifier(**setting).fit(clips.recordings, clips.labels)
