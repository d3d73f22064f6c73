"""How well `--repetitions` splits takes. Each recording of MSRC-12 repeats one gesture about ten times."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError, KinelexWarning
from kinelex.evaluation import events
from kinelex.evaluation.experiment import Entry, Experiment, Measurement
from kinelex.evaluation.protocols.registry import Setting, protocol
from kinelex.evaluation.splits import Split, odd_subjects
from kinelex.preprocess.repetitions import split_repetitions


@protocol("repetitions", "msrc12")
def repetitions(setting: Setting) -> Iterator[Entry]:
    """Split the even subjects' recordings into repetitions, with their number given and with `auto`."""
    # Nothing is trained, but the splitter's constants were chosen on the odd subjects.
    test = Split(np.arange(0), odd_subjects(setting.corpus)[0].test)
    for name, counted in (("number given", True), ("auto", False)):
        yield Experiment(name, None, setting.corpus, [test], measure=partial(_measure, counted=counted))


def _measure(_: None, takes: Corpus, counted: bool) -> Measurement:
    outcomes = []
    for take, truth in zip(takes.recordings, takes.events, strict=True):
        try:
            with warnings.catch_warnings(action="ignore", category=KinelexWarning):
                found = split_repetitions(take, truth[0].label, len(truth) if counted else None)
        except KinelexError:  # a refusal counts as missing them all
            found = []
        outcomes.append(events.Outcome(take, truth, found))
    scores = events.StreamScores(outcomes)
    return Measurement(
        {
            "event F1 at 0.5": scores.events().f1,
            "counts exact %": 100 * scores.counted_within(0),
            "counts within one %": 100 * scores.counted_within(1),
        }
    )
