"""What every classifier of clips promises."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kinelex as kx
from kinelex.datasets import simulated


@pytest.fixture(scope="module", params=["DAMClassifier", "StatsCalculusClassifier", "Recognizer"])
def kind(request):
    return getattr(kx, request.param)


@pytest.fixture(scope="module")
def model(kind, clips):
    return kind().fit(clips.recordings, clips.labels)


@pytest.fixture(scope="module")
def scores(model, new_clips):
    return model.predict_proba(new_clips.recordings)


@pytest.fixture(scope="module")
def few(clips):
    """Two people wave and squat."""
    return clips.take(np.isin(clips.labels, ["wave", "squat"]) & (clips.subjects <= 2))


def changed(corpus, change, **others):
    return [clip.replace(positions=change(clip.positions.copy()), **others) for clip in corpus.recordings]


def held(clip, frame=0, jitter=0.0, seed=0):
    """Two seconds of one of the clip's poses."""
    poses = clip.positions[clip.seen.all(axis=1)]
    noise = np.random.default_rng(seed).normal(0, jitter, (60, *poses.shape[1:]))
    return clip.replace(positions=poses[frame] + noise, fps=30)


def assert_probabilities(rows):
    assert (rows >= 0).all()
    np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-5)


def test_it_names_new_peoples_clips(model, scores, new_clips):
    assert_probabilities(scores)
    assert model.classes_.tolist() == sorted(set(new_clips.labels))
    assert (model.predict(new_clips.recordings) == model.classes_[scores.argmax(axis=1)]).all()
    assert model.score(new_clips.recordings, new_clips.labels) >= 0.8
    answers = model.recognize_all(new_clips.recordings)
    assert np.mean([answer.label for answer in answers] == new_clips.labels) >= 0.7
    assert [answer.score for answer in answers] == pytest.approx(scores.max(axis=1))


def test_a_clone_is_unfitted_and_learns_the_same(model, scores, clips, new_clips):
    twin = clone(model)
    before = pickle.dumps([clip.positions for clip in clips.recordings])
    assert is_classifier(twin)
    with pytest.raises(kx.KinelexError, match="Call fit first"):
        twin.predict(new_clips.recordings)
    assert (twin.fit(clips.recordings, clips.labels).predict_proba(new_clips.recordings) == scores).all()
    assert twin.get_params() == type(model)().get_params()
    assert pickle.dumps([clip.positions for clip in clips.recordings]) == before


def test_pickles_and_model_files_give_identical_answers(model, scores, new_clips, tmp_path):
    kx.save(model, tmp_path / "model.klx")
    for copy in (pickle.loads(pickle.dumps(model)), kx.load(tmp_path / "model.klx")):
        assert (type(copy), copy.get_params()) == (type(model), model.get_params())
        assert (copy.predict_proba(new_clips.recordings) == scores).all()
        assert copy.recognize(new_clips.recordings[0]) == model.recognize(new_clips.recordings[0])


def test_it_can_be_searched_in_a_pipeline_with_groups(kind, few):
    pipeline = make_pipeline(FunctionTransformer(), kind())
    grid = {f"{pipeline.steps[1][0]}__random_state": [0, 1]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), error_score="raise")
    assert search.fit(few.recordings, few.labels, groups=few.subjects).best_score_ >= 0.75


def test_a_clips_scores_depend_on_no_other_clip_or_thread(model, scores, new_clips):
    with ThreadPoolExecutor(3) as pool:
        singly = np.vstack(list(pool.map(lambda clip: model.predict_proba([clip]), new_clips.recordings)))
    np.testing.assert_allclose(singly, scores, atol=1e-3)
    assert model.predict_proba([]).shape == (0, len(model.classes_))
    assert len(model.predict([])) == len(model.recognize_all([])) == 0


def test_fitting_again_forgets_the_first_time(kind, model, few):
    numbers = (few.labels == "wave") * 7
    again = pickle.loads(pickle.dumps(model))
    again.predict(few.recordings)
    again.fit(few.recordings, numbers)
    assert (
        again.predict_proba(few.recordings) == kind().fit(few.recordings, numbers).predict_proba(few.recordings)
    ).all()
    assert again.predict(few.recordings).tolist() == numbers.tolist()


@pytest.mark.parametrize(
    ("change", "others"),
    [
        pytest.param(lambda positions: positions * 1000, {}, id="millimetres"),
        pytest.param(lambda positions: np.add(positions, [2, -1, 3]), {}, id="elsewhere"),
        pytest.param(lambda positions: positions[..., [0, 2, 1]] * [1, -1, 1], {"up": "z"}, id="z up"),
    ],
)
def test_units_place_and_axes_do_not_matter(model, scores, new_clips, change, others):
    np.testing.assert_allclose(model.predict_proba(changed(new_clips, change, **others)), scores, atol=0.02)


def test_joints_are_matched_by_name(model, scores, new_clips):
    joints = list(new_clips.recordings[0].skeleton.joints)
    reordered = [clip.select(joints[::-1]) for clip in new_clips.recordings]
    np.testing.assert_allclose(model.predict_proba(reordered), scores, atol=1e-6)
    with pytest.raises(kx.KinelexError, match=r"simulated.*lacks: right_foot"):
        model.predict([new_clips.recordings[0].select(joints[:-1])])


@pytest.mark.parametrize("frames", [1, 2, 8])
def test_a_very_short_clip_gets_a_result(kind, model, few, frames):
    short = changed(few, lambda positions: positions[~np.isnan(positions).any(axis=(1, 2))][:frames], fps=30)
    assert_probabilities(model.predict_proba(short))
    assert_probabilities(kind().fit(short, few.labels).predict_proba(few.recordings))


@pytest.mark.parametrize("frames", [0, 5])
def test_a_clip_with_nobody_in_it_is_named(kind, model, few, frames):
    empty = kx.Recording(np.full((frames, 20, 3), np.nan), simulated.SKELETON, fps=30, name="empty.csv")
    assert model.recognize(empty) == (None, 0)
    with pytest.raises(kx.KinelexError, match=r"empty\.csv.*at least 1 frame"):
        model.predict([empty])
    with pytest.raises(kx.KinelexError, match=r"empty\.csv"):
        kind().fit([*few.recordings, empty], [*few.labels, "wave"])


@pytest.mark.parametrize(
    ("where", "value"),
    [
        pytest.param(np.s_[:3], np.nan, id="empty first frames"),
        pytest.param(np.s_[2::5], np.inf, id="lost frames"),
        pytest.param(np.s_[:, 15], np.nan, id="a foot is never seen"),
    ],
)
def test_gaps_change_few_labels(model, new_clips, where, value):
    def spoil(positions):
        positions[where] = value
        return positions

    spoilt = changed(new_clips, spoil)
    assert_probabilities(model.predict_proba(spoilt))
    assert np.mean(model.predict(spoilt) == model.predict(new_clips.recordings)) >= 0.8


def test_one_strange_frame_cannot_veto_a_clip(model, new_clips):
    def spoil(positions):
        positions[len(positions) // 2] += np.random.default_rng(0).normal(0, 0.5, positions.shape[1:])
        return positions

    spoilt = changed(new_clips, spoil)
    assert_probabilities(model.predict_proba(spoilt))
    assert np.mean(model.predict(spoilt) == model.predict(new_clips.recordings)) >= 0.8


@pytest.mark.parametrize("jitter", [0, 0.003, 0.5], ids=["frozen", "standing still", "noise"])
def test_stillness_and_noise_are_unknown(model, new_clips, jitter):
    answers = model.recognize_all([held(clip, jitter=jitter) for clip in new_clips.recordings[::5]])
    assert [answer.label for answer in answers] == [None] * 3


def test_a_plainly_different_action_is_unknown(kind, clips, new_clips):
    arms = clips.take(clips.labels != "squat")
    squats = new_clips.take(new_clips.labels == "squat").recordings
    assert [answer.label for answer in kind().fit(arms.recordings, arms.labels).recognize_all(squats)] == [None] * 3


@pytest.mark.parametrize("jitter", [0, 0.003], ids=["frozen", "standing still"])
def test_a_still_pose_can_be_taught(kind, clips, jitter):
    poses = [held(clip, jitter=jitter, seed=seed) for seed, clip in enumerate(clips.recordings[::5])]
    model = kind().fit(clips.recordings + poses[1:], [*clips.labels, *["still"] * len(poses[1:])])
    assert_probabilities(model.predict_proba(poses + clips.recordings))
    assert (model.recognize(poses[0]).label, model.recognize(held(poses[0], jitter=0.5)).label) == ("still", None)


def test_nothing_but_identical_frames_still_gives_a_model(kind, few):
    poses = [held(few.recordings[0])] * 2
    assert_probabilities(kind().fit(poses, ["a", "b"]).predict_proba(poses + few.recordings))


def test_one_example_of_one_class_is_enough(kind, few):
    clip = few.recordings[0]
    model = kind().fit([clip], ["only"])
    assert model.predict_proba(few.recordings) == pytest.approx(np.ones((len(few), 1)))
    assert (model.recognize(clip).label, model.recognize(held(clip, jitter=0.5)).label) == ("only", None)


def test_joints_that_training_never_saw_are_reported_and_not_needed(kind, few):
    def upper_body(positions):
        positions[:, 12:] = np.nan
        return positions

    with pytest.warns(kx.KinelexWarning, match="never seen: left_hip"):
        model = kind().fit(changed(few, upper_body), few.labels)
    assert model.score([clip.select(list(clip.skeleton.joints[:12])) for clip in few.recordings], few.labels) == 1


@pytest.mark.parametrize(
    ("change", "others"),
    [
        pytest.param(lambda positions: positions[..., :2] * [300, -300], {"up": "-y"}, id="pixels"),
        pytest.param(lambda positions: positions, {"fps": None}, id="no frame rate"),
        pytest.param(
            lambda positions: positions[:, [0, 3, 7, 11, 13], :2],
            {"skeleton": kx.Skeleton(["tail", "nose", "paw", "claw", "fin"]), "up": None},
            id="points without bones, from above",
        ),
    ],
)
def test_any_kind_of_recording_can_be_learnt(kind, few, change, others):
    clips = changed(few, change, **others)
    assert kind().fit(clips[::2], few.labels[::2]).score(clips[1::2], few.labels[1::2]) >= 0.75


@pytest.mark.parametrize("method", ["predict", "recognize_all"])
def test_joints_that_clips_never_show_are_named_in_one_note(model, new_clips, method):
    def hide_a_foot(positions):
        positions[:, 15] = np.nan
        return positions

    with pytest.warns(kx.KinelexWarning, match=r"never seen in .* and \d+ more: left_foot\.") as notes:
        getattr(model, method)(changed(new_clips, hide_a_foot) + new_clips.recordings)
    assert len(notes) == 1


def test_clips_labelled_ignore_teach_nothing(kind, few, clips):
    plain = kind().fit(few.recordings, few.labels)
    model = kind().fit([clips.recordings[-1], *few.recordings], ["Ignore", *few.labels])
    assert model.classes_.tolist() == ["squat", "wave"]
    assert (model.predict_proba(few.recordings) == plain.predict_proba(few.recordings)).all()
    with pytest.raises(kx.KinelexError, match="Every clip is labelled"):
        kind().fit(few.recordings, ["ignore"] * len(few))
