"""The default detector's numbers.

A model keeps its own copy of the three tuples, so a change to their defaults affects only new models. The rest matter
only in training. How a body is followed and described is in `Normalisation` and `PostureFeatures`.
"""

from typing import NamedTuple

# The network's output 0 is background, and the rest are 1 + class * PHASES + phase.
PHASES = 4  # equal parts of a gesture
BACKGROUND = -1  # in place of a class


class SearchConstants(NamedTuple):
    """The prices of the Viterbi search, in nats."""

    entry: float = 5.0  # to start an action, at ten ticks a second and the usual sensitivity
    state_entry: float = 20.0  # a state has no phases to keep it in one piece
    state_exit: float = 20.0
    brief: float = 2.0  # seconds; a state that is usually briefer pays that much less of both
    change: float = 6.0  # in place of all those, where the labels are exhaustive
    leaning: float = 1.5  # gained there in each tick, for each unit of the log of a label's sensitivity
    rarity: float = 0.45  # how far an output's rarity in training is made up for
    early: float = 0.5  # gained for each tick in the first phase, so that a start shows promptly
    late: float = 1.5  # paid for each tick in the last, so that an end does
    floor: float = 1e-3  # added to probabilities, so that no one tick can veto a path
    haste: float = 2.0  # for each squared log of how much briefer than usual a phase is
    unusual: float = 1.0  # for each squared standard score of an action's log duration
    most_unusual: float = 6.0  # and at most
    swing_haste: float = 1.5  # in place of `haste`, for an action that swings
    reversal: float = 9.0  # for each amplitude that it moves against its phase, at ten ticks a second
    least_return: float = 1.0  # amplitudes that it must come back; from turn to turn is about three
    shortfall: float = 2.0  # times `reversal`, for each amplitude of that which is lacking
    slack: int = 2  # ticks by which an action may start before the last one ended
    memory: int = 512  # ticks that are remembered
    patience: float = 0.6  # seconds before a state under way is judged, and judged again if it failed


class SwingConstants(NamedTuple):
    """How the direction and the amplitude of a swing are followed. Times are in seconds."""

    smoothing: float = 0.08
    centre_memory: float = 1.0
    direction_memory: float = 2.0
    amplitude_memory: float = 8.0
    least_amplitude: float = 0.05  # mean bones, so that the jitter of a body at rest is no swing
    extreme: float = 1.5  # standard deviations, beyond which a pose pulls the direction no harder
    guidance: float = 6.0  # how hard the network's idea of the depth pulls it
    outer_depth: float = 0.3  # of the first and last phases, where that of rest is 0 and that of the middle 1


class VerdictConstants(NamedTuple):
    """How a candidate is judged. A belief is the network's mean probability for a class."""

    doubt: float = 0.2  # added to the beliefs when they are weighed with the recogniser's probabilities
    by_familiarity: float = 6.0  # a score's log odds, for each unit of familiarity above the threshold
    by_belief: float = 1.2  # and for each unit of belief above the usual one
    usual_belief: float = 0.85
    wariness: float = 0.0  # taken off the log odds of a belief that the recogniser does not check
    evidence: float = 1.0  # seconds of a state under way that are judged, at most
    shown: float = 0.4  # the least belief in an action under way that is shown
    long: float = 1.0  # times the usual duration, beyond which standing still is cut out
    still: float = 0.3  # of the action's highest speed
    expected: float = 1000.0  # how much likelier an action is when the caller says that only it can occur
    borrowed: float = 3.0  # and what it gains from each phase of the others, which may be the same one from elsewhere
    by_expectation: float = 3.0  # and the log odds that its score gains


EXHAUSTIVE_SEARCH = SearchConstants(rarity=0.25)  # where no background is there to be outweighed

# Cutting the training recordings into segments.
FEWEST_TICKS = 7  # in a gesture, for its phases to be told apart
FEWEST_STATE_TICKS = 3
MARGIN = 1.5  # seconds on each side of an action that stay with it
LONGEST_PIECE = 4.0  # seconds of a state or of background in one segment
SHORTEST_POSE = 2.0  # seconds
PATIENT_ABSENCE = 10.0  # seconds without anybody that a state outlasts, in a group or with exhaustive labels
LONGEST_ABSENCE = 60.0

# An action swings if it goes out and comes back, and this share of its path lies along that one direction.
SWINGING = 0.55
RIGID = 0.1  # a body whose shape changes by less than this share of its travel only jitters

# Made-up background.
MADE_UP = 300  # movements
NEAR_MISS = 0.1  # the familiarity above the recogniser's threshold up to which one counts as untaught
UNTAUGHT = 0.6  # how often they are drawn, beside 1 for all that was recorded
WARINESS = 1.6  # the `wariness` of a model without any real background
AMPLE = 300.0  # seconds of it by which those two have fallen to 0

# Joining segments into synthetic streams.
TEMPO = 0.3  # the standard deviation of a segment's log speed
UNEVENNESS = 0.15  # and of its parts'
AS_RECORDED = 0.5  # the share of those two where the labels are exhaustive, and timing is part of the evidence
PAUSES = 0.15  # the share of segments that stop for a while in the middle
LONG_PAUSES = 0.2  # of those, that last six times as long
RESTS = 0.5  # of trimmed clips that get a rest before, and after
IDLERS = 0.05  # of segments, but for those of poses, that are replaced by somebody standing still
LOST_JOINTS = 0.05  # of a group's joints that are hidden, for a second at a time
LOST_BODIES = 0.08  # and of its bodies, for four
VANISHINGS = 0.2  # of standstills in which the tracker sees nobody
FOLLOWING = 0.85  # how often a segment is followed as recorded
CHAINING = 0.3  # and from one gesture to the next, unless the labels are exhaustive
UNBROKEN = 0.95  # and where they are
SETS = 0.15  # of the swinging actions that are repeated without a rest
SET_LENGTH = 5  # repetitions, on average
QUICKEST = 0.45  # seconds that a repetition in such a set takes at least
SLOWEST = 1.2  # and at most

# The network and its training.
WIDTH = 96
LAYERS = 2
LAG = 0.2  # seconds that it sees beyond the tick that it names
SAMPLE = 30_000  # ticks from which the features' scales and the states' shares are learnt
STEPS = 110  # times about the cube root of the number of segments
EXHAUSTIVE_STEPS = 150  # there is more to learn where what came before counts
BATCH = 16  # streams side by side
TICKS = 32  # of each, in one step
SHARD = 8  # streams of a batch that one thread takes
STEPS_AT_ONCE = 25  # for which streams are made at a time
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
DROPOUT = 0.1
RESTARTS = 0.1  # how often a stream of the batch forgets, as at its start
STRICT = 0.4  # a learnt threshold counts by half above this: examples that alike say little about new performances
