"""Noticing takes of several repetitions that are about to be learnt as one performance.

They cannot simply be split: a state such as rowing repeats too.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from kinelex.core.corpus import Corpus, shows_somebody
from kinelex.core.errors import note
from kinelex.core.recording import Recording
from kinelex.models.stream import STATE
from kinelex.preprocess.repetitions.motion import Motion
from kinelex.preprocess.repetitions.search import find_repetitions

_FEWEST = 4  # repetitions; fewer may well be parts of one performance
_BRIEFEST = 1.0  # seconds of a repetition; quicker cycles make up a wave, or a tremor
_SEARCHED = 60.0  # seconds of a take, so that hours cost no more


def note_unsplit_takes(corpus: Corpus, kinds: Mapping[Any, str]) -> None:
    """Point to --repetitions if a label's take of median length repeats, unless the user's `kinds` call it a state."""
    takes = defaultdict(list)
    for take, label in corpus.examples:
        if isinstance(label, str) and kinds.get(label) != STATE and take.times is not None:
            takes[label].append(take)
    for label, own in takes.items():
        usual = sorted(own, key=len)[len(own) // 2]
        if _repeats(usual):
            note(
                f"{usual.title} seems to hold several repetitions of {label!r}, but each take is learnt as one. "
                "To count them, give --repetitions auto. For one action that goes on, give --kind LABEL=state."
            )
            return


def _repeats(take: Recording) -> bool:
    start, end = take.span
    if end - start < _FEWEST * _BRIEFEST:
        return False
    opening = take.between(start, start + _SEARCHED)
    if not shows_somebody(opening):
        return False
    motion = Motion.of(opening)
    spans = find_repetitions(motion, None)
    return len(spans) >= _FEWEST and bool(np.median(np.diff(motion.seconds[spans])) >= _BRIEFEST)
