import json

from kinelex.datasets import simulated
from kinelex.evaluation.protocols.partial import few_labels


def test_the_default_detector_beats_sliding_windows_on_a_real_hand(kinelex, real_data):
    done = kinelex("benchmark", "ipn-hand", "--protocol", "detection", "--data", real_data("ipn-hand"), "--json")
    figures = {row["figure"]: row["mean"] for row in json.loads(done.out)["rows"]}
    assert figures["event F1 at 0.5"] >= 0.75
    assert figures["events a minute between actions"] < 1


def test_each_way_to_label_few_bouts_has_as_many_and_tests_other_people():
    train = simulated.streams(subjects=6, repetitions=6)
    test = simulated.streams(subjects=1, repetitions=1, seed=1)
    for experiment in few_labels(train, test):
        for split in experiment.splits:
            assert len(experiment.corpus.take(split.train).clips()) == 30
            assert experiment.corpus.take(split.test).recordings == test.recordings
            assert test.recordings[0] not in experiment.corpus.take(split.train).recordings
