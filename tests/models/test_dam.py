import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kinelex as kx
from kinelex.models.dam.estimators import cell_posteriors, confused_groups

LITERAL = kx.DAMClassifier.LITERAL
POINT = kx.Skeleton(["point"])
STEPS = {"R": (1, 0), "U": (0, 1), "L": (-1, 0), "D": (0, -1)}


def walk(steps):
    return kx.Recording(np.cumsum([(9, 9), *map(STEPS.get, steps)], axis=0)[:, None], POINT)


def moved(corpus, change):
    return [clip.replace(positions=change(clip.positions)) for clip in corpus.recordings]


@pytest.fixture(scope="module")
def transformer(clips):
    return kx.DAMTransformer(grid=8).fit(clips.recordings)


def test_the_whole_method_on_a_worked_example():
    """The training steps give P(a | R) = 3/4, P(a | U) = 1/3 and P(a | L) = 0."""
    model = kx.DAMClassifier(frames=5, window=1, grid=3, smoothing=0, clusterer="kmeans", **LITERAL)
    model.fit([walk("RRRU"), walk("RUUL")], ["a", "b"])
    expected = [(2 * 3 / 4 + 1 / 3 + 0) / 4, (2 * 1 / 4 + 2 / 3 + 1) / 4]
    assert model.predict_proba([walk("RRUL")])[0] == pytest.approx(expected)
    assert model.predict([walk("RRUL"), walk("RRRR")]).tolist() == ["b", "a"]


def test_posteriors_are_class_shares_and_an_empty_cell_has_none():
    counted = np.array([[0, 0, 2], [0, 2, 2], [0, 0, 0]]), np.zeros((1, 3), int), np.array([0, 1, 1])
    np.testing.assert_allclose(cell_posteriors(*counted, balanced=False), [[2 / 6, 4 / 6], [0, 0], [1 / 3, 2 / 3]])
    np.testing.assert_allclose(cell_posteriors(*counted, balanced=True), [[0.5, 0.5], [0, 0], [0.5, 0.5]])


def test_literal_histograms_count_the_nearest_centres(clips):
    model = kx.DAMTransformer(frames=10, window=2, grid=4, components=None, softness=0).fit(clips.recordings)
    vocabulary = model.model_
    windows = vocabulary.windows(vocabulary.directions(clips.recordings)[0])
    assert windows.shape == (len(clips), 10 - 2, 2 * 20 * 3)
    expected = [np.bincount(cdist(each, vocabulary.centres).argmin(axis=1), minlength=16) / 8 for each in windows]
    np.testing.assert_allclose(model.transform(clips.recordings), expected)


@given(shift=st.tuples(*[st.floats(-5, 5)] * 3), scale=st.floats(1e-3, 1e3))
def test_translation_and_scale_invariance(transformer, new_clips, shift, scale):
    changed = transformer.transform(moved(new_clips, lambda positions: (positions + shift) * scale))
    np.testing.assert_allclose(changed, transformer.transform(new_clips.recordings), atol=2e-3)


@pytest.mark.parametrize("levels", [1, 3])
@pytest.mark.parametrize(
    ("option", "change"),
    [
        ("rotation_invariant", lambda positions: positions @ Rotation.from_euler("y", 2).as_matrix()),
        ("direction_invariant", lambda positions: positions[::-1]),
    ],
)
def test_optional_invariances_hold_only_when_asked_for(clips, new_clips, option, change, levels):
    def difference(wanted):
        model = kx.DAMTransformer(grid=8, levels=levels, **{option: wanted}).fit(clips.recordings)
        return abs(model.transform(moved(new_clips, change)) - model.transform(new_clips.recordings)).sum(axis=1).max()

    assert difference(True) < 0.01 < 0.5 < difference(False)


def test_rotation_invariance_says_when_it_cannot_work():
    with pytest.warns(kx.KinelexWarning, match="rotation_invariant has no effect"):
        kx.DAMTransformer(rotation_invariant=True).fit([walk("RU")])


def test_only_a_pyramid_tells_the_order_of_the_halves():
    both = [walk("RRUU"), walk("UURR")]
    for levels, expected in ((1, 0.5), (2, 0.75)):
        model = kx.DAMClassifier(5, 1, 3, smoothing=0, clusterer="kmeans", levels=levels, **LITERAL).fit(both, [0, 1])
        assert model.predict_proba(both).diagonal() == pytest.approx(expected)


def test_confused_classes_are_grouped_in_twos_and_threes():
    confusion = np.eye(7, dtype=int) * 50
    confusion[[0, 1, 2, 5, 3], [1, 2, 3, 4, 6]] = 20, 15, 10, 9, 1
    assert confused_groups(confusion) == [[0, 1, 2], [4, 5]]
    assert confused_groups(confusion[:2, :2]) == []


def test_a_second_layer_separates_what_a_coarse_first_one_confuses(clips, new_clips, tmp_path):
    plain, layered = (
        kx.DAMClassifier(grid=2, second_layer=wanted).fit(clips.recordings, clips.labels) for wanted in (False, True)
    )
    assert layered.score(new_clips.recordings, new_clips.labels) > plain.score(new_clips.recordings, new_clips.labels)
    kx.save(layered, tmp_path / "model.klx")
    probabilities = kx.load(tmp_path / "model.klx").predict_proba(new_clips.recordings)
    assert (probabilities == layered.predict_proba(new_clips.recordings)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "options",
    [LITERAL, {"clusterer": "kmeans"}, {"levels": 3}, {"window": 24}, {"rotation_invariant": True}, {"grid": 3}],
    ids=str,
)
def test_every_option_names_new_peoples_clips(clips, new_clips, options):
    model = kx.DAMClassifier(**options).fit(clips.recordings, clips.labels)
    assert model.score(new_clips.recordings, new_clips.labels) >= 0.8


def test_every_option_at_once_works_from_one_clip():
    model = kx.DAMClassifier(levels=2, direction_invariant=True, second_layer=True).fit([walk("RULD")], ["square"])
    assert model.recognize(walk("RULD")) == ("square", 1)


def test_the_transformer_feeds_another_classifier(transformer, clips, new_clips):
    pipeline = make_pipeline(kx.DAMTransformer(grid=8), SVC()).fit(clips.recordings, clips.labels)
    assert pipeline.score(new_clips.recordings, new_clips.labels) >= 0.8
    np.testing.assert_allclose(transformer.transform(new_clips.recordings).sum(axis=1), 1, rtol=1e-5)
    assert transformer.transform([]).shape == (0, 64)


def test_a_clips_scores_are_the_same_in_any_batch(clips):
    model = kx.DAMClassifier(frames=6, grid=5).fit(clips.recordings, clips.labels)
    once = model.predict_proba(clips.recordings)
    np.testing.assert_allclose(model.predict_proba(clips.recordings * 15), np.tile(once, (15, 1)), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("frames", 1),
        ("frames", 2.5),
        ("window", 25),
        ("grid", 0),
        ("grid", 10**6),
        ("levels", 6),
        ("smoothing", np.nan),
        ("softness", -1),
        ("components", 0),
        ("clusterer", "gas"),
        ("random_state", "seed"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(kx.KinelexError, match=f"{name} must be"):
        kx.DAMClassifier(**{name: value}).fit([walk("RU")], ["a"])
