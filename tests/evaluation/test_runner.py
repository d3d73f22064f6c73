import math

import pytest
from sklearn.base import BaseEstimator

from kinelex.evaluation import Average, Experiment, Measurement, run, splits
from kinelex.evaluation.results import Row


class Witness(BaseEstimator):
    def __init__(self, random_state=7):
        self.random_state = random_state

    def fit(self, recordings, annotations):
        self.subjects_ = {recording.subject for recording in recordings}
        return self


def testify(model, test):
    [subject] = set(test.subjects)
    assert model.subjects_ == {1, 2, 3} - {subject}
    return Measurement({"subject": subject, "seed": model.random_state, "delay": math.nan if subject == 1 else 4})


testify.__test__ = False


@pytest.fixture
def experiment(corpus_of):
    corpus = corpus_of([("a", subject, None) for subject in (1, 2, 3)])
    folds = splits.leave_one_subject_out(corpus)
    return lambda name, **options: Experiment(name, Witness(), corpus, folds, measure=testify, **options)


def test_rows_give_mean_spread_and_the_published_figure(experiment):
    assert run([experiment("x", published={"subject": 9})]).rows == [
        Row("x", "subject", 2, 1, 3, 9),
        Row("x", "seed", 7, 0, 3, None),
        Row("x", "delay", 4, 0, 2, None),
    ]


def test_each_seed_meets_each_split_until_the_cap(experiment):
    seeded = experiment("x", seeds=2)
    made = [
        (outcome.figures["seed"], outcome.figures["subject"]) for _, outcome in run([seeded], max_runs=4).runs[seeded]
    ]
    assert made == [(0, 1), (0, 2), (0, 3), (1, 1)]
    assert not hasattr(seeded.model, "subjects_")


def test_an_average_reuses_the_runs_of_its_parts(experiment):
    first, second, totals = experiment("first"), experiment("second"), []
    results = run(
        [first, Average("both", [first, second])], progress=lambda items, total: totals.append(total) or items
    )
    assert totals == [6]
    assert [row.name for row in results.rows] == ["first"] * 3 + ["both"] * 3
    assert results.mean("both", "subject") == 2
