"""What went wrong wherever labelled and detected events do not match."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from kinelex.core.event import Event
from kinelex.evaluation.events import LOOSE, Outcome, overlaps


class ErrorKind(Enum):
    """Each value says what the kind means."""

    MERGED = "Several labelled events were detected as one."
    SPLIT = "One labelled event was detected as several."
    MISTIMED = "The right action was detected, but too short, too long, too early or too late."
    CONFUSED = "One action was detected where another is labelled."
    MISSED = "Nothing was detected for a labelled event."
    FALSE_ALARM = "An event was detected where none is labelled."

    @property
    def title(self) -> str:
        """Such as "False alarm"."""
        return self.name.replace("_", " ").capitalize()


class Mismatch(NamedTuple):
    """One error, with the labelled and the detected events that take part in it."""

    kind: ErrorKind
    truth: list[Event]
    found: list[Event]

    @property
    def events(self) -> list[Event]:
        """Those of both sides."""
        return self.truth + self.found

    @property
    def overlap(self) -> float:
        """The highest intersection over union of a labelled event and a detected one; 0 if a side has none."""
        return float(overlaps(self.truth, self.found).max(initial=0))


class _Contact(NamedTuple):
    """A labelled and a detected event, by index, and the time that they share."""

    true: int
    found: int
    seconds: float


def mismatches(outcome: Outcome) -> list[Mismatch]:
    """The errors of one recording. Every event without a match is in at least one, of the first kind that fits it."""
    truth = outcome.truth
    found = outcome.found
    contacts = sorted(_contacts(truth, found), key=lambda contact: -contact.seconds)
    alike = [each for each in contacts if truth[each.true].label == found[each.found].label]
    unlike = [each for each in contacts if truth[each.true].label != found[each.found].label]
    open_truth = set(range(len(truth))) - {true for true, _ in outcome.matches}
    open_found = set(range(len(found))) - {own for _, own in outcome.matches}
    errors = []

    def explain(kind: ErrorKind, trues: list[int], owns: list[int]) -> None:
        if open_truth.intersection(trues) or open_found.intersection(owns):
            errors.append(Mismatch(kind, [truth[index] for index in trues], [found[index] for index in owns]))
            open_truth.difference_update(trues)
            open_found.difference_update(owns)

    def accounts_for_an_open_event(contact: _Contact) -> bool:
        """Whether it covers half of one, or joins two that overlap enough. Less is only a touch at the edge."""
        sides = [(truth, contact.true, open_truth), (found, contact.found, open_found)]
        unexplained = [events[index] for events, index, still_open in sides if index in still_open]
        if any(2 * contact.seconds >= event.duration for event in unexplained):
            return True
        return len(unexplained) == 2 and _coincide(*unexplained)

    covered = [(each.found, each.true) for each in alike if 2 * each.seconds > truth[each.true].duration]
    for own, trues in _with_several(covered).items():
        explain(ErrorKind.MERGED, trues, [own])
    inside = [(each.true, each.found) for each in alike if 2 * each.seconds > found[each.found].duration]
    for true, owns in _with_several(inside).items():
        explain(ErrorKind.SPLIT, [true], owns)
    # Two unmatched events of one action explain each other, however little they share.
    for true, own, _ in alike:
        if true in open_truth and own in open_found:
            explain(ErrorKind.MISTIMED, [true], [own])
    # What is still open may lie under an event that is matched or explained already. Another action's tells more
    # than its own action's, so those come first.
    for contact in unlike + alike:
        if accounts_for_an_open_event(contact):
            is_alike = truth[contact.true].label == found[contact.found].label
            explain(ErrorKind.MISTIMED if is_alike else ErrorKind.CONFUSED, [contact.true], [contact.found])
    errors += [Mismatch(ErrorKind.MISSED, [truth[index]], []) for index in sorted(open_truth)]
    errors += [Mismatch(ErrorKind.FALSE_ALARM, [], [found[index]]) for index in sorted(open_found)]
    return errors


def _coincide(true: Event, found: Event) -> bool:
    return bool(overlaps([true], [found]).item() >= LOOSE)


def _contacts(truth: Sequence[Event], found: Sequence[Event]) -> Iterator[_Contact]:
    """Every pair that shares some time, in one sweep over the starts."""
    sides = (truth, found)
    starts = sorted((event.start, side, index) for side in (0, 1) for index, event in enumerate(sides[side]))
    under_way: list[list[int]] = [[], []]
    for start, side, index in starts:
        other = 1 - side
        under_way[other] = [each for each in under_way[other] if sides[other][each].end > start]
        for each in under_way[other]:
            true, own = (each, index) if side else (index, each)
            yield _Contact(true, own, min(truth[true].end, found[own].end) - start)
        under_way[side].append(index)


def _with_several(pairs: list[tuple[int, int]]) -> dict[int, list[int]]:
    """For each whole that has more than one part, those parts. `pairs` are (whole, part)."""
    parts = defaultdict(list)
    for whole, part in sorted(pairs):
        parts[whole].append(part)
    return {whole: own for whole, own in parts.items() if len(own) > 1}
