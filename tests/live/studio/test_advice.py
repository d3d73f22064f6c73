import pytest

from kinelex.core.corpus import Corpus
from kinelex.datasets import simulated
from kinelex.live.studio.advice import assess

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


def test_classes_that_are_one_movement_are_named_and_a_distinct_one_is_not():
    clips = simulated.clips(["wave", "squat"], subjects=2, repetitions=6)
    labels = [f"wave {index % 2}" if label == "wave" else label for index, label in enumerate(clips.annotations)]
    report = assess(Corpus(clips.recordings, labels), "auto")
    assert report["tested"] == 24 and report["right"] < 21 and report["by_label"]["squat"] == (12, 12)
    (pair,) = report["confused"]
    assert pair == {"labels": ["wave 0", "wave 1"], "swapped": 24 - report["right"], "tested": 12}
    assert "subjects were left out" in report["how"] and "wave 0 and wave 1" in report["next"][0]["text"]


def test_what_to_record_next_follows_from_what_there_is(takes, idle):
    def steps(*corpora):
        corpus = Corpus.of(example for each in corpora for example in each.examples)
        return [(step["text"].split()[2], step["record"]) for step in assess(corpus, "auto")["next"]]

    once = simulated.takes(["wave", "squat"], subjects=1, repetitions=5, pause=0.5)
    assert steps(takes) == [("of", "squat"), ("minute", None)]
    assert steps(once, idle) == [("second", "squat")]
    assert steps(once, takes, idle) == []


def test_labels_on_every_frame_need_no_background():
    recording, events = simulated.Performer(fps=15).perform(["wave", "squat"] * 5)
    assert all(step["record"] for step in assess(Corpus([recording], [events]), "auto")["next"])


def test_one_action_gets_no_score_since_any_answer_would_be_right(takes):
    report = assess(takes.take([0]), "auto")
    assert report["tested"] == 0 and "needs two actions" in report["how"]
