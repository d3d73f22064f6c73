"""Splitting a take of several repetitions into its examples.

A repetition is an excursion: the body leaves a resting pose and comes back. Neither the direction in which it leaves
nor how far counts as leaving is known, so several of each are tried, and the split is kept in which most movement
repeats.

`motion` gives the signals to try, `excursions` finds their peaks, `scoring` judges a split, `rests` settles its
bounds, and `search` joins these steps.
"""

from kinelex.core.errors import KinelexError, note
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.preprocess.repetitions.motion import Motion
from kinelex.preprocess.repetitions.search import find_repetitions

# Shares of the take's movement. A lone repetition has no others to vouch for it, so it must hold nearly all.
_ALONE = 0.85
_WITHOUT_NOTE = 0.7


def split_repetitions(take: Recording, label: str, count: int | None = None) -> list[Event]:
    """Find the repetitions in a take of one action, each from the resting pose to the resting pose.

    A take in which nothing repeats is one Event. A note says so, and also when much of the movement is left out.

    Parameters
    ----------
    take : Recording
        With a frame rate or times.
    label : str
        The action.
    count : int, optional
        How many repetitions there are. By default, as many as the take seems to hold.

    Returns
    -------
    list of Event
        In order, and not overlapping.

    Raises
    ------
    KinelexError
        If nobody is seen, or there are fewer than `count` repetitions.
    """
    if count is not None and count < 1:
        raise KinelexError(f"The number of repetitions is 1 or more, not {count}.")
    if not take.seen.any():
        raise KinelexError(f"{take.title}: nobody is seen in it.")
    motion = Motion.of(take)
    spans = find_repetitions(motion, count)
    if count is not None and count > max(len(spans), 1):
        raise KinelexError(
            f"{take.title}: cannot find {count} repetitions of {label!r}. "
            "Check the number, or give their times in a label table."
        )
    covered = motion.share_within(spans)
    if len(spans) < 2 and covered < _ALONE:
        note(f"{take.title}: found no repetitions of {label!r}, so the whole take is one example.")
        return [Event(label, *take.span)]
    events = [Event(label, float(start), float(end)) for start, end in motion.seconds[spans]]
    if len(events) == 1 and count is None:
        note(f"{take.title}: found only one {label!r}, from {events[0].start:.1f} to {events[0].end:.1f} s.")
    elif covered < _WITHOUT_NOTE:
        note(
            f"{take.title}: {1 - covered:.0%} of the movement is outside the {len(events)} repetitions of {label!r}, "
            "and teaches background. If it holds more of them, give their number or their times."
        )
    return events
