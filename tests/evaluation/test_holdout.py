import numpy as np
import pytest

import kinelex as kx
from kinelex.evaluation.assessment import model_for
from kinelex.evaluation.holdout import as_tested, hold_out, labelled_clips, labels_in


def repetitions(label, count=5):
    return [kx.Event(label, 1 + 3 * number, 4 + 3 * number) for number in range(count)]


def straddling(holdout, attribute):
    sides = [
        [{getattr(each, attribute) for each in holdout.corpus.take(side).recordings} for side in split]
        for split in holdout.splits
    ]
    return any(train & test for train, test in sides)


def always_taught(holdout):
    return all(
        labels_in(holdout.corpus.take(test)) <= labels_in(holdout.corpus.take(train)) for train, test in holdout.splits
    )


def test_known_subjects_are_held_out_whole(corpus_of):
    holdout = hold_out(
        corpus_of([(label, who, f"{who}{label}{n}") for who in "xyz" for label in "ab" for n in "12"]), 5
    )
    assert (holdout.unit, holdout.notes, len(holdout.splits)) == ("subject", [], 3)
    assert not straddling(holdout, "subject")


@pytest.mark.parametrize(("subject", "reason"), [(None, "subjects are not known"), ("me", "only one subject")])
@pytest.mark.parametrize("trimmed", [True, False])
def test_clips_of_one_take_stay_together(corpus_of, subject, reason, trimmed):
    takes = corpus_of([(repetitions(label), subject, label + take) for label in "abc" for take in "12"])
    holdout = hold_out(takes.clips() if trimmed else takes, 5)
    assert holdout.unit == "file"
    assert reason in holdout.notes[0]
    assert not straddling(holdout, "name")
    assert always_taught(holdout)


def test_subjects_who_each_do_another_action_cannot_be_held_out(corpus_of):
    holdout = hold_out(corpus_of([(label, label, label + take) for label in "abc" for take in "123"]), 5)
    assert holdout.unit == "file"
    assert always_taught(holdout)


def test_single_takes_are_cut_between_repetitions_and_that_is_said(corpus_of):
    takes = corpus_of([(repetitions("a"), None, "a"), (repetitions("b"), None, "b"), ([], None, "idle")])
    holdout = hold_out(takes.labelled_throughout(), 5)
    assert holdout.unit == "example"
    assert "one take both train and test" in holdout.notes[0]
    assert always_taught(holdout)
    assert sum(map(len, holdout.corpus.labelled().recordings)) == 600
    assert [len(clip) for clip in holdout.corpus.clips().recordings] == [30] * 10


def test_only_the_takes_that_must_be_are_cut(corpus_of):
    takes = corpus_of([(repetitions(name[0]), None, name) for name in ("a", "b", "c1", "c2")])
    holdout = hold_out(takes, 5)
    assert [each.name for each in holdout.corpus.recordings] == [*"aaaaabbbbb", "c1", "c2"]
    assert always_taught(holdout)


def test_an_action_of_one_subject_is_left_out_and_named(corpus_of):
    holdout = hold_out(corpus_of([(label, who, None) for who in (1, 2) for label in "ab"] + [("rare", 1, None)] * 3), 5)
    assert (holdout.unit, labels_in(holdout.corpus)) == ("subject", {"a", "b"})
    assert "cannot be tested: rare" in holdout.notes[0]


def test_one_example_of_each_action_cannot_be_evaluated(corpus_of):
    with pytest.raises(kx.KinelexError, match="at least 2 examples"):
        hold_out(corpus_of([("a", 1, "a"), ("b", 2, "b")]), 5)


def test_clips_follow_their_recording_and_empty_ones_go(corpus_of):
    corpus = corpus_of([(repetitions("a", 2), 1, None), ([], 1, None), ("a", 2, None), (repetitions("a", 2), 2, None)])
    corpus.recordings[3].positions[:40] = np.nan
    clips, splits = labelled_clips(corpus, kx.evaluation.splits.odd_subjects(corpus))
    assert [clips.subjects[side].tolist() for side in splits[0]] == [[1, 1], [2, 2]]


def test_pieces_of_a_take_leave_out_what_is_ignored(corpus_of):
    takes = corpus_of([([kx.Event(label, at, at + 1) for at in (1, 5, 9, 13)], None, label) for label in "ab"])
    idle = corpus_of([([kx.Event("ignore", 0, 18)], None, "idle"), ("ignore", None, "spoilt")])
    holdout = hold_out(as_tested(kx.Corpus.of(takes.partly_labelled().examples + idle.examples)), 2)
    assert [len(part) for part in holdout.corpus.labelled().recordings] == [10] * 8 + [20]


def lasting(seconds, name):
    return kx.Recording(np.random.default_rng(0).random((10 * seconds, 1, 2)), kx.Skeleton(["point"]), 10, name=name)


def test_an_action_that_cannot_be_tested_is_not_taught_as_background(corpus_of):
    usual = [kx.Event("a", 0, 8), kx.Event("b", 8, 14)]
    rare = [kx.Event("rare", 14, 20)]
    holdout = hold_out(corpus_of([(usual, 1, None), (usual + rare, 2, None), (rare, 2, None)]), 5)
    assert labels_in(holdout.corpus) == {"a", "b"}
    assert [len(part) for part in holdout.corpus.labelled().recordings] == [140, 140]


def test_long_takes_of_one_label_are_tested_as_streams():
    corpus = kx.Corpus([lasting(30, "walk"), lasting(3, "wave"), lasting(30, "idle")], ["walk", "wave", "background"])
    assert as_tested(corpus).annotations == [[kx.Event("walk", 0, 30)], "wave", []]
    assert isinstance(model_for(corpus.take([0, 1]), "auto"), kx.Detector)
    assert isinstance(model_for(corpus.take([1]), "auto"), kx.Recognizer)


@pytest.mark.parametrize(
    "annotations", [["walk", "rest"], [[kx.Event("walk", 0, 30), kx.Event("rest", 30, 60)]]], ids=["two takes", "one"]
)
def test_the_only_bout_of_a_state_is_cut_so_that_each_frame_is_tested_once(annotations):
    takes = [lasting(60 // len(annotations), str(number)) for number in range(len(annotations))]
    holdout = hold_out(as_tested(kx.Corpus(takes, annotations)), 5)
    assert (holdout.unit, labels_in(holdout.corpus)) == ("example", {"walk", "rest"})
    assert always_taught(holdout)
    assert [len(clip) for clip in holdout.corpus.clips().recordings] == [60] * 10
    assert sum(map(len, holdout.corpus.labelled().recordings)) == 600
