import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.evaluation.events import score_detector


@pytest.mark.parametrize(
    "classifier", [kx.Recognizer(), make_pipeline(FunctionTransformer(), kx.DAMClassifier(grid=12))]
)
def test_any_classifier_counts_repetitions_after_learning_from_clips(classifier, clips):
    model = kx.WindowDetector(classifier).fit(clips.recordings, clips.labels)
    scores = score_detector(model, simulated.takes(["squat", "swipe left"], subjects=1, seed=5))
    assert scores.counted_within(1) == 1
    assert not hasattr(classifier, "classes_")


def test_it_asks_for_a_classifier(clips):
    with pytest.raises(kx.KinelexError, match="Give a clip classifier"):
        kx.WindowDetector().fit(clips.recordings, clips.labels)


def test_around_a_pipeline_it_runs_but_says_why_it_cannot_be_saved(clips, tmp_path):
    few = clips.take(clips.subjects == 1)
    pipeline = make_pipeline(FunctionTransformer(), kx.DAMClassifier(grid=3))
    model = kx.WindowDetector(pipeline).fit(few.recordings, few.labels)
    assert model.recognizer_[-1].classes_.tolist() == model.classes_.tolist()
    with pytest.raises(kx.KinelexError, match=r"Pipeline cannot be saved.*pickle"):
        kx.save(model, tmp_path / "model.klx")
    with pytest.raises(kx.KinelexError, match="trained with your own code"):
        kx.save(model.set_params(classifier=kx.DAMClassifier()), tmp_path / "model.klx")


class Muted(kx.DAMClassifier):
    def fit(self, clips, labels):
        self.muted_ = False
        return super().fit(clips, labels)

    def predict_proba(self, clips):
        return super().predict_proba(clips) * (not self.muted_)


def test_a_subclass_of_a_classifier_is_asked_itself_and_keeps_what_it_learnt(clips):
    few = clips.take(clips.subjects == 1)
    take = simulated.takes(["squat"], subjects=1).recordings[0]
    model = kx.WindowDetector(Muted(grid=6)).fit(few.recordings, few.labels)
    plain = kx.WindowDetector(kx.DAMClassifier(grid=6)).fit(few.recordings, few.labels)
    assert model.detect(take) == plain.detect(take) != []
    assert model.recognizer_.muted_ is False
    still = take.replace(positions=take.positions[[0] * len(take)])
    assert model.model_.recognize(still).label is None

    model.model_.classifier.estimator.muted_ = True
    assert model.detect(take) == []


def test_it_learns_although_one_clip_never_shows_the_root(clips):
    few = clips.take(clips.subjects == 1)
    positions = few.recordings[0].positions.copy()
    positions[:, simulated.SKELETON.root] = float("nan")
    recordings = [few.recordings[0].replace(positions=positions), *few.recordings[1:]]
    model = kx.WindowDetector(kx.DAMClassifier(grid=3)).fit(recordings, few.labels)
    assert model.classes_.tolist() == sorted(set(few.labels))
