import json

import numpy as np
import pytest

import kinelex as kx
from kinelex.core.event import FrameEvent
from kinelex.evaluation import evaluate, learning_curve, run, score
from kinelex.evaluation.events import score_detector
from kinelex.evaluation.learning import LearningCurve

SMALL = kx.DAMClassifier(grid=5)


@pytest.fixture(scope="module")
def detector(streams):
    return kx.StatsCalculusDetector().fit(streams.recordings, streams.annotations)


def test_accuracy_equals_scikit_learns_cross_validation(clips):
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

    labels = clips.labels.copy()
    labels[:3] = labels[-3:]  # wrong labels, so that there are mistakes to count
    corpus = kx.Corpus(clips.recordings[:-4], labels[:-4])
    answers = cross_val_predict(SMALL, corpus.recordings, corpus.labels, groups=corpus.subjects, cv=LeaveOneGroupOut())
    summary = evaluate(corpus, SMALL).summary()
    assert (summary["held_out"], summary["folds"]) == ("subject", 4)
    assert summary["clips"]["accuracy"] == pytest.approx(np.mean(answers == corpus.labels))
    assert summary["clips"]["accuracy"] < 1


def test_a_duplicate_is_reported_and_never_trains_its_twin(clips):
    copy = clips.recordings[0].replace(name="copy", subject=4)
    corpus = kx.Corpus([*clips.recordings, copy], [*clips.annotations, clips.annotations[0]])
    with pytest.warns(kx.KinelexWarning, match=f"duplicates.*{clips.recordings[0].name} = copy"):
        [runs] = evaluate(corpus, SMALL).runs.values()
    twins = {0, len(clips)}
    assert not any(twins & set(split.train) and twins & set(split.test) for split, _ in runs)


def test_a_clip_with_nobody_in_it_is_counted_and_left_out(clips):
    empty = clips.recordings[0].replace(positions=clips.recordings[0].positions * np.nan)
    with pytest.warns(kx.KinelexWarning, match="Nobody is seen in 1 "):
        summary = evaluate(kx.Corpus([empty, *clips.recordings[1:]], clips.annotations), SMALL, folds=2).summary()
    assert sum(row["clips"] for row in summary["clips"]["by_action"]) == len(clips) - 1


def test_streams_are_pooled_over_the_folds(streams):
    assessment = evaluate(streams, "stats-calculus", folds=2)
    rows = assessment.summary()["streams"]["events_by_action"]
    labelled, detected, matched = (sum(row[key] for row in rows) for key in ("labelled", "detected", "matched"))
    assert labelled == 40
    assert assessment.mean("streams", "event F1 at 0.5") == pytest.approx(2 * matched / (labelled + detected))
    assert assessment.mean("streams", "event F1 at 0.2") > 0.5


@pytest.fixture
def fits(monkeypatch):
    """How many clips each fit of a StatsCalculusClassifier is given."""
    sizes = []
    fit = kx.StatsCalculusClassifier.fit

    def counted(model, clips, labels):
        sizes.append(len(clips))
        return fit(model, clips, labels)

    monkeypatch.setattr(kx.StatsCalculusClassifier, "fit", counted)
    return sizes


@pytest.mark.filterwarnings("ignore:Some clips are duplicates")
@pytest.mark.parametrize("duplicate", [False, True])
def test_a_fold_fits_the_recogniser_once_unless_its_clips_differ(streams, fits, duplicate):
    copy = streams.clips().examples[0]
    corpus = kx.Corpus.of(streams.examples[:2] + [(copy[0].replace(subject=2, name="copy"), copy[1])] * duplicate)
    assessment = evaluate(corpus, "stats-calculus", folds=2)
    assert len(fits) == (4 if duplicate else 2)
    for experiment, alone in run(assessment.entries).runs.items():
        for (_, ours), (_, theirs) in zip(assessment.runs[experiment], alone, strict=True):
            assert ours.figures == pytest.approx(theirs.figures, nan_ok=True)
            assert ours.detections == theirs.detections
            if theirs.predictions:
                np.testing.assert_array_equal(ours.predictions.probabilities, theirs.predictions.probabilities)


def test_the_tables_by_action_have_the_worst_first(detector, new_streams):
    mislabelled = [[kx.Event("wave", each.start, each.end) for each in new_streams.events[0]], new_streams.events[1]]
    summary = score(detector, kx.Corpus(new_streams.recordings, mislabelled)).summary()
    for part, table, figure in [
        ("clips", "by_action", "accuracy"),
        ("streams", "events_by_action", "f1"),
        ("streams", "time_by_action", "frame_f1"),
    ]:
        figures = [row[figure] for row in summary[part][table]]
        assert figures == sorted(figures)
        assert summary[part][table][0]["action"] == "wave"


def test_an_action_without_labels_has_no_recall_and_a_trained_model_one_run(detector, new_streams):
    waves = [[event for event in events if event.label == "wave"] for events in new_streams.events]
    assessment = score(detector, kx.Corpus(new_streams.recordings, waves).labelled_throughout())
    rows = json.loads(json.dumps(assessment.summary(), allow_nan=False))["streams"]["events_by_action"]
    assert {(row["precision"], row["recall"]) for row in rows if row["action"] != "wave"} == {(0, None)}
    assert {row.runs for row in assessment.rows} == {1}


def test_a_trained_model_is_scored_as_it_is(detector, new_streams):
    assessment, direct = score(detector, new_streams), score_detector(detector, new_streams)
    assert assessment.mean("streams", "frame F1") == direct.frames().f1
    assert assessment.mean("streams", "median delay s") == direct.delay()
    assert learning_curve(assessment) is None


def test_what_detect_finds_is_scored_within_the_labelled_span(detector, new_streams):
    recording = new_streams.recordings[0]
    labelled = new_streams.events[0][2:5]
    start, end = labelled[0].start, labelled[-1].end
    everything = detector.detect(recording)
    assessment = score(detector, kx.Corpus([recording], [labelled]))
    [outcome] = assessment.streams(assessment.entries[-1]).outcomes
    inside = [event for event in everything if start <= (event.start + event.end) / 2 < end]
    assert [(event.label, event.score) for event in outcome.found] == [(event.label, event.score) for event in inside]
    assert 0 < len(outcome.found) < len(everything)
    assert outcome.recording.span == pytest.approx((start, end), abs=0.04)
    [widened] = score_detector(detector, kx.Corpus([recording], [[*labelled, kx.Event("background", 0, 999)]])).outcomes
    assert (widened.found, widened.truth) == (everything, labelled)


def test_one_take_without_a_rate_is_scored_as_its_clips_and_says_why(streams, detector):
    take = streams.recordings[0]
    events = [FrameEvent(e.label, round(e.start * take.fps), round(e.end * take.fps)) for e in streams.events[0]]
    corpus = kx.Corpus([take.replace(fps=None)], [events])
    with pytest.warns(kx.KinelexWarning, match="single take|frame rate"):
        summary = evaluate(corpus, SMALL, folds=2).summary()
    assert sum(row["clips"] for row in summary["clips"]["by_action"]) == len(events)
    reason = f"frame rate of {take.name} is unknown, so only the labelled clips are scored"
    assert reason in summary["notes"][-1]
    with pytest.warns(kx.KinelexWarning, match=reason):
        score(detector, corpus)


def test_a_model_for_clips_says_why_it_has_no_streams(detector, new_streams):
    with pytest.warns(kx.KinelexWarning, match="does not detect"):
        assert "streams" not in score(detector.recognizer_, new_streams).summary()


def test_untaught_actions_are_scored_apart(detector, new_clips):
    renamed = kx.Corpus(new_clips.recordings, np.where(new_clips.labels == "wave", "greet", new_clips.labels))
    with pytest.warns(kx.KinelexWarning, match="not taught greet"):
        summary = score(detector, renamed).summary()
    answers = detector.recognizer_.recognize_all(new_clips.take(new_clips.labels == "wave").recordings)
    assert summary["untaught_clips"] == {"called_unknown": pytest.approx(np.mean([a.label is None for a in answers]))}
    answers = detector.recognizer_.recognize_all(new_clips.take(new_clips.labels != "wave").recordings)
    assert summary["clips"]["called_unknown"] == pytest.approx(np.mean([a.label is None for a in answers]))
    assert "greet" not in [row["action"] for row in summary["clips"]["by_action"]]
    assert "streams" not in summary


def test_background_alone_gives_false_alarms_alone(detector, idle, new_clips):
    mixed = kx.Corpus(new_clips.recordings + idle.recordings, new_clips.annotations + idle.annotations)
    assessment = evaluate(mixed, "stats-calculus", folds=2)
    assert list(assessment.summary()["streams"])[:1] == ["false_alarms_a_minute"]
    assert learning_curve(assessment).name == "clips"
    assert [row.figure for row in score(detector, idle).rows] == ["false alarms a minute"]


def test_the_learning_curve_ends_at_the_full_accuracy(clips):
    assessment = evaluate(clips, SMALL)
    curve = learning_curve(assessment)
    assert curve.examples == [1, 2, 3, 6]
    assert curve.accuracy[-1] == pytest.approx(assessment.mean("clips"))


def test_the_learning_curve_halves_every_action_and_weighs_all_alike(fits):
    many = kx.datasets.simulated.clips(["wave"], subjects=3, repetitions=10)
    few = kx.datasets.simulated.clips(["squat", "bow", "kick"], subjects=3, repetitions=1)
    labels = ["squat", "bow", "kick", "bow", "kick", "squat", "kick", "squat", "bow"]  # no two subjects agree
    few = kx.Corpus(sorted(few.recordings, key=lambda clip: clip.subject), labels)
    assessment = evaluate(kx.Corpus.of(many.examples + few.examples), "stats-calculus")
    fits.clear()
    curve = learning_curve(assessment)
    assert fits == [10 + 3 * 1] * 3
    assert (curve.examples, curve.ranges) == ([1, 2], [(1, 10), (2, 20)])
    by_action = assessment.summary()["clips"]["by_action"]
    assert curve.accuracy[-1] == pytest.approx(100 * np.mean([row["accuracy"] for row in by_action]))
    assert sorted(curve.scarce) == ["bow", "kick", "squat"]
    assert (
        "ends at the 2 training examples of the median action; the rarest has 2 and the commonest 20" in curve.verdict
    )
    assert curve.tested == pytest.approx(4 * 4 / (1 / 30 + 3 / 3))
    assert "Record these first" in curve.verdict
    assert "not help" not in curve.verdict


@pytest.mark.parametrize(
    ("accuracy", "tested", "verdict"),
    [
        ([70, 80], 70, "would probably help"),
        ([95, 80, 90], 70, "too uneven"),
        ([60], 70, "one example"),
        ([94.4, 94.4, 94.4], 70, "too few examples to tell"),
        ([94.4, 94.4, 94.4], 2000, "probably not"),
        ([97, 97, 90], 200, "too few examples to tell"),
        ([85, 94.4, 94.4], 2000, "too few examples to tell"),
        ([94, 97, 100], 70, "too few examples to tell"),
        ([100, 100, 100], 70, "too few examples to tell"),
        ([100, 100, 100], 200, "little left"),
    ],
)
def test_the_verdict_says_no_more_than_the_tested_clips_show(accuracy, tested, verdict):
    said = LearningCurve("", [1, 2, 4][: len(accuracy)], accuracy, [0] * len(accuracy), tested=tested).verdict
    assert verdict in said
    assert ("more people may still help" in said) == (verdict.startswith(("too few", "probably not", "little")))


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_setting_may_name_an_action_that_cannot_be_tested(clips):
    corpus = kx.Corpus(clips.recordings, ["rare", *clips.annotations[1:]])
    assessment = evaluate(corpus, kx.Recognizer(mirror={"rare": True, "wave": False}), folds=2)
    assert assessment.entries[0].model.mirror == {"wave": False}
    with pytest.raises(kx.KinelexError, match="mirror names rar,"):
        evaluate(corpus, kx.Recognizer(mirror={"rar": True}), folds=2)


def test_bouts_are_totals_and_unseen_joints_get_one_note_for_all_folds(streams):
    takes = [take.replace(positions=take.positions.copy()) for take in streams.recordings]
    for take in takes[:2]:
        take.positions[:, take.skeleton.joints.index("left_foot")] = np.nan
    with pytest.warns(kx.KinelexWarning) as notes:
        assessment = evaluate(kx.Corpus(takes, streams.annotations), "stats-calculus")
    [said] = [str(each.message) for each in notes if "never seen" in str(each.message)]
    assert takes[0].title in said and takes[1].title in said and said.endswith(": left_foot.")
    rows = {row["figure"]: (row["mean"], row["spread"]) for row in assessment.table}
    total = sum(map(len, streams.events))
    assert rows["bouts labelled, in total"] == (total, None)
    assert rows["bouts detected, in total"][1] is None
    assert assessment.summary()["streams"]["bouts_labelled"] == total
