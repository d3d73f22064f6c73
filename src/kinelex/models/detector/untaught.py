"""Made-up movements as background, so that the network knows more of movement than the little that it is taught."""

from itertools import compress

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.corpus import Corpus
from kinelex.models.detector import constants
from kinelex.models.detector.constants import BACKGROUND
from kinelex.models.detector.segments import Segments
from kinelex.models.recognizer.model import RecognizerModel
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.postures import OnlineNormalizer, Postures
from kinelex.preprocess.synthesis import made_up_movements

_EXAMPLES = 60  # clips from whose poses the movements start
_OPENING = 10.0  # seconds of each that are looked at


def untaught_movements(
    clips: Corpus, segments: Segments, recognizer: RecognizerModel, random: np.random.Generator
) -> list[Postures]:
    """About as long as the taught ones, and without those that came out like one of them by chance."""
    layout = segments.layout
    drawn = clips.take(random.permutation(len(clips))[:_EXAMPLES])
    of_poses = np.isin(drawn.labels, recognizer.labels[segments.kinds.held])
    usual = np.median(segments.lengths[segments.targets != BACKGROUND])
    ticks = int(np.clip(usual, constants.FEWEST_TICKS, constants.LONGEST_PIECE * segments.rate))
    movements = _movements(drawn.take(~of_poses), layout, len(drawn), ticks, random)
    # One that sets out from a taught pose begins and ends in it, so only its middle is background.
    excursions = _movements(drawn.take(of_poses), layout, len(drawn), 2 * ticks, random)
    movements += [each[ticks // 2 :][:ticks] for each in excursions]

    _, familiarity = recognizer.judge([layout.recording(each, segments.rate) for each in movements])
    unlike = compress(movements, familiarity < recognizer.calibration.threshold + constants.NEAR_MISS)
    seen = np.ones((ticks, len(layout.skeleton)), bool)
    return [OnlineNormalizer(layout, segments.normalisation, segments.rate)(each, seen) for each in unlike]


def _movements(clips: Corpus, layout: Layout, among: int, ticks: int, random: np.random.Generator) -> list[Floats]:
    """These clips' share of all that are made up."""
    examples = [layout.filled(clip.between(0, clip.span[0] + _OPENING)) for clip in clips.recordings]
    count = constants.MADE_UP * len(examples) // among
    return list(made_up_movements(examples, layout, count, ticks, random)) if count else []
