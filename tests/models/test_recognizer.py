import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import kinelex as kx
from kinelex.core.skeleton import mirror_image
from kinelex.datasets import simulated
from kinelex.evaluation import perturbations
from kinelex.models.recognizer import estimator
from kinelex.models.recognizer.readout import Examples, _mirror_pairs

HAND = kx.Skeleton.named("mediapipe-hand")
SIGNS = [(0, 0, 0, 0, 0), (1, 1, 1, 1, 1), (1, 0, 1, 1, 1)]


def fitted(corpus, **settings):
    return kx.Recognizer(**settings).fit(corpus.recordings, corpus.labels)


def in_a_mirror(clips):
    return [clip.replace(positions=mirror_image(clip.positions, clip.skeleton.mirror_order)) for clip in clips]


def only(corpus, *labels):
    return corpus.take(np.isin(corpus.labels, labels))


@pytest.fixture(scope="module")
def model(clips):
    return fitted(clips)


@pytest.mark.parametrize("subjects", [(1,), (1, 2), (1, 2, 4)], ids=str)
def test_a_wave_works_with_either_hand_while_the_swipes_stay_apart(clips, new_clips, subjects):
    model = fitted(clips.take(np.isin(clips.subjects, subjects)))  # right-handed people only
    assert model.classes_[~model.mirrored_].tolist() == ["swipe left", "swipe right"]
    waves = only(new_clips, "wave").recordings
    lefts = only(new_clips, "swipe left").recordings
    assert {answer.label for answer in model.recognize_all(waves + in_a_mirror(waves))} == {"wave"}
    assert set(model.predict(lefts)) == {"swipe left"}
    assert set(model.predict(in_a_mirror(lefts))) == {"swipe right"}


def test_a_left_handed_person_is_understood_in_heavy_jitter():
    corpus = simulated.clips(subjects=5, repetitions=2, noise=0.07)
    left_handed = corpus.take(corpus.subjects == 3)
    assert fitted(corpus.take(corpus.subjects != 3)).score(left_handed.recordings, left_handed.labels) == 1


def test_the_user_can_say_which_classes_keep_their_side(clips, new_clips):
    right_handed = clips.take(clips.subjects != 3)
    model = fitted(right_handed, mirror={"wave": False})
    assert model.classes_[model.mirrored_].tolist() == ["arms out", "squat"]
    assert model.recognize(in_a_mirror(only(right_handed, "wave").recordings)[0]).label != "wave"
    assert not fitted(clips, mirror=False).mirrored_.any()
    alike = fitted(clips, mirror=True)
    plain = alike.predict_proba(new_clips.recordings)
    mirrored = alike.predict_proba(in_a_mirror(new_clips.recordings))
    np.testing.assert_allclose(plain, mirrored, atol=0.01)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mirror": {"wav": True}}, "wav, but the classes are"),
        ({"mirror": "yes"}, "auto"),
        ({"reject": 5}, "share"),
        ({"reject": "0.1"}, "share"),
        ({"reject": None}, "share"),
    ],
)
def test_a_wrong_setting_is_named(clips, settings, message):
    with pytest.raises(kx.KinelexError, match=message):
        fitted(clips, **settings)


@pytest.mark.parametrize("change", perturbations.PERTURBATIONS.values(), ids=perturbations.PERTURBATIONS)
def test_changed_clips_are_still_recognised(model, new_clips, change):
    random = np.random.default_rng(0)
    answers = model.recognize_all([change(clip, random) for clip in new_clips.recordings])
    assert np.mean([answer.label for answer in answers] == new_clips.labels) >= 0.9


def test_untaught_actions_are_unknown_unless_rejection_is_off(model, clips):
    untaught = simulated.clips(["bow", "kick", "jumping jack"], subjects=2, repetitions=1).recordings
    assert [answer.label for answer in model.recognize_all(untaught)] == [None] * len(untaught)
    assert (model.familiarity(untaught) < model.threshold_).all()
    assert all(answer.label for answer in fitted(clips, reject=0).recognize_all(untaught))


def test_one_example_of_one_class_accepts_strangers_but_not_a_plainly_different_action(clips, new_clips):
    model = fitted(only(clips, "wave").take([0]))
    test = only(new_clips, "wave", "squat", "arms out")
    assert [answer.label == "wave" for answer in model.recognize_all(test.recordings)] == list(test.labels == "wave")


def sign(curls, random, subject):
    """A hand that swipes with each finger curled so far, and is tilted in a way of its own."""
    rays = np.linspace(-0.7, 0.5, 5)[:, None]
    bends = (np.array(curls) + random.normal(0, 0.1, 5))[:, None] * np.arange(4)
    bones = np.dstack([np.sin(rays) * np.cos(bends), np.cos(rays) * np.cos(bends), np.sin(bends)])
    fingers = np.cumsum(bones * np.array([0.8, 0.4, 0.25, 0.2])[:, None], axis=1).reshape(20, 3)
    pose = Rotation.from_rotvec(random.normal(0, 0.25, 3)).apply(np.vstack([np.zeros(3), fingers]))
    positions = pose + np.outer(np.sin(np.linspace(0, np.pi, 20)), [1, 0, 0])[:, None]
    return kx.Recording(positions + random.normal(0, 0.01, positions.shape), HAND, subject=subject)


def signs(shapes, people, random):
    return [sign(curls, random, subject) for curls in shapes for subject in people for _ in range(3)]


def named(model, clips):
    return np.mean([answer.label is not None for answer in model.recognize_all(clips)])


def test_a_sign_that_moves_like_a_taught_one_but_curls_other_fingers_is_unknown():
    random = np.random.default_rng(0)
    model = kx.Recognizer().fit(signs(SIGNS, range(8), random), np.repeat([0, 1, 2], 24))
    assert named(model, signs(SIGNS, range(8, 16), random)) > 0.9
    assert named(model, signs([(0, 1, 1, 1, 1), (1, 0, 0, 0, 0)], range(8), random)) < 0.2


def test_signs_from_one_teacher_work_for_people_who_tilt_the_hand_otherwise():
    random = np.random.default_rng(0)
    model = kx.Recognizer().fit(signs(SIGNS, [0], random), np.repeat([0, 1, 2], 3))
    assert named(model, signs(SIGNS, range(1, 9), random)) > 0.9


@pytest.mark.parametrize("subjects", [(1, None), (1, np.int64(1), np.int32(1))], ids=["partly named", "number types"])
def test_one_teacher_is_not_taken_for_several(subjects):
    takes = simulated.clips(["wave", "kick"], subjects=1, repetitions=6)
    marked = [clip.replace(subject=subjects[index % len(subjects)]) for index, clip in enumerate(takes.recordings)]
    assert kx.Recognizer().fit(marked, takes.labels).threshold_ == pytest.approx(fitted(takes).threshold_, abs=0.02)


def test_a_tiny_reject_keeps_every_taught_clip(clips, new_clips):
    model = fitted(clips, reject=1e-20)
    assert model.model_.calibration.threshold < model.model_.calibration.wary_threshold < 0
    assert named(model, new_clips.recordings) == 1


@pytest.mark.parametrize("subjects", [(1,), (1, 2, 3, 4)], ids=str)
def test_the_threshold_rises_with_reject_in_small_steps(clips, subjects):
    taught = clips.take(np.isin(clips.subjects, subjects))
    steps = np.diff([fitted(taught, reject=reject).threshold_ for reject in (0.01, 0.02, 0.04, 0.08, 0.16, 0.32)])
    assert (steps > 0).all()
    assert (steps < 0.15).all()


def test_a_class_shown_by_one_left_handed_person_alone_is_not_taken_for_a_mirror_pair():
    resembling = np.array([[0.2, 0.45], [0.45, 0.2]])
    one_each = Examples(targets=np.arange(2), groups=np.arange(2), people=np.arange(2))
    assert not _mirror_pairs(resembling, one_each).any()
    assert _mirror_pairs(resembling, one_each._replace(people=np.zeros(2, int))).all()


def test_a_joint_that_a_clip_never_shows_is_put_at_rest(model, new_clips):
    hidden = []
    for clip in only(new_clips, "wave", "swipe left", "arms out").recordings:
        positions = clip.positions.copy()
        positions[:, [0, 13, 14, 15, 17, 18, 19]] = np.nan  # the root, and the legs below the hips
        hidden.append(clip.replace(positions=positions))
    assert model.score(hidden, only(new_clips, "wave", "swipe left", "arms out").labels) == 1


def mouse(action, heading, random):
    """Five points seen from above, which run, turn to one side or wag the tail."""
    progress = np.linspace(0, 1, random.integers(25, 45))
    body = np.tile(np.array([2, 1, 0, -1, -2], complex), (len(progress), 1)) * random.uniform(0.8, 1.2)
    body[:, 4] += 0.8j * np.sin(4 * np.pi * progress) * (action == "wag")
    turning = np.exp(1j * progress * {"turn left": 1.5, "turn right": -1.5}.get(action, 0))
    path = (body * turning[:, None] + 6 * progress[:, None] * (action == "run")) * np.exp(1j * heading)
    positions = np.stack([path.real, path.imag], axis=-1) + random.normal(0, 0.03, (*path.shape, 2))
    skeleton = kx.Skeleton(["nose", "neck", "back", "tail_base", "tail_tip"], heading=("tail_base", "neck"))
    return kx.Recording(positions + random.uniform(0, 50, 2), skeleton, fps=30, up=None)


def test_a_body_seen_from_above_is_recognised_whichever_way_it_points():
    random = np.random.default_rng(0)
    actions = ["run", "turn left", "turn right", "wag"]
    model = kx.Recognizer().fit([mouse(action, 0, random) for action in actions * 3], actions * 3)
    for heading in np.radians([45, 90, 180, 250]):
        assert [model.recognize(mouse(action, heading, random)).label for action in actions] == actions


def test_a_single_point_can_draw_shapes():
    random = np.random.default_rng(0)
    pen = kx.Skeleton(["tip"])
    angles = np.linspace(0, 2 * np.pi, 40)
    shapes = {"circle": (np.cos(angles), np.sin(angles)), "zigzag": (angles / 3, np.sin(3 * angles))}

    def drawn(unit):
        paths = [np.transpose(shape) + random.normal(0, 0.02, (40, 2)) for shape in shapes.values()]
        return [kx.Recording(unit * path[:, None], pen, fps=30) for path in paths]

    model = kx.Recognizer().fit(drawn(1) + drawn(1), [*shapes, *shapes])
    for unit in (1, 1000, 0.001):
        assert [answer.label for answer in model.recognize_all(drawn(unit))] == list(shapes)


def test_a_large_set_is_fitted_in_batches_to_the_same_model_of_the_same_size(model, clips, new_clips, monkeypatch):
    monkeypatch.setattr(estimator, "LARGEST_KERNEL", 30)
    monkeypatch.setattr(estimator, "BATCH", 7)
    hands = ["shoulder_center", "left_hand", "right_hand"]
    train, test = ([clip.select(hands) for clip in corpus.recordings] for corpus in (clips, new_clips))
    batched = kx.Recognizer(mirror={"squat": False}).fit(train, clips.labels)
    assert batched.predict_proba(test).shape == (len(test), 5)
    monkeypatch.undo()
    whole = kx.Recognizer(mirror={"squat": False}).fit(train, clips.labels)
    assert batched.model_.readout.shape == whole.model_.readout.shape
    np.testing.assert_allclose(batched.model_.readout[:5], whole.model_.readout[:5], atol=2e-3)


@pytest.mark.parametrize(
    ("dataset", "least"), [("msr-action3d", 92), ("utkinect", 96), ("florence3d", 94), ("sbu", 96)]
)
def test_accuracy_on_real_data(real_data, kinelex, dataset, least):
    result = kinelex("benchmark", dataset, "--data", real_data(dataset), "--json")
    assert figures(result)["accuracy %"] >= least


def test_it_holds_up_in_use_on_real_data(real_data, kinelex):
    def run(name):
        return figures(
            kinelex("benchmark", "msr-action3d", "--data", real_data("msr-action3d"), "--json", "--protocol", name)
        )

    changed = run("robustness")
    unknown = run("unknown")
    assert changed["other units and place, same answers %"] == 100
    assert min(changed.values()) >= 90
    assert unknown["AUROC"] > 0.89
    assert unknown["taught clips kept %"] > 93
    assert unknown["expected calibration error"] < 0.05


def test_one_teacher_is_understood_and_little_else_is_named(real_data, kinelex):
    found = figures(
        kinelex("benchmark", "utkinect", "--data", real_data("utkinect"), "--json", "--protocol", "one-teacher")
    )
    assert found["taught clips named rightly %"] > 83
    assert found["untaught clips given a name %"] < 22
    assert found["AUROC"] > 0.93


def figures(result):
    return {row["figure"]: row["mean"] for row in json.loads(result.out)["rows"]}


def test_one_teacher_who_mistakes_an_action_does_not_make_everything_familiar(clips):
    labels = clips.labels.copy()
    own = np.flatnonzero(clips.subjects == 1)
    labels[own] = np.roll(labels[own], 2)
    recognizer = kx.Recognizer().fit(clips.recordings, labels)
    assert recognizer.threshold_ > -0.01


@pytest.mark.parametrize(("leftwards", "rightwards"), [("swipe left", "swipe right"), ("SwipeLeft", "SwipeRight")])
def test_opposite_swipes_of_one_hand_are_not_reversed_for_the_other_hand(leftwards, rightwards):
    lessons = simulated.clips(["swipe left", "wave"], subjects=3)
    swipes = lessons.take(lessons.labels == "swipe left").recordings
    waves = lessons.take(lessons.labels == "wave").recordings
    backwards = [swipe.replace(positions=swipe.positions[::-1]) for swipe in swipes]
    labels = np.repeat([leftwards, rightwards, "wave right now"], len(swipes))
    model = kx.Recognizer().fit([*swipes, *backwards, *waves], labels)
    assert model.mirrored_.tolist() == [False, False, True]
    with_the_other_hand = simulated.clips(["swipe right"], subjects=3, seed=4).recordings
    assert leftwards not in [answer.label for answer in model.recognize_all(with_the_other_hand)]
