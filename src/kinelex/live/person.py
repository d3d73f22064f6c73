"""One person's stream, and what the client is told about it."""

from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from kinelex.core.event import Event
from kinelex.live import messages
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.models.stream import STATE, Stream
from kinelex.preprocess.layout import ABSENCE

_AT_REST = 0.25  # seconds that must have followed an action for it to count as over, rather than cut off
_GONE_ON = 1.0  # seconds; the end of a state takes nearly as long to show
_SCORE_PERIOD = 0.095  # seconds: ten a second, even on a clock that wavers


class Person:
    """Reports one stream: each `start` is followed by its `event` or by a `cancel`, and no action is told twice.

    Parameters
    ----------
    name : str, int or None
        The `person` of the messages.
    stream : Stream
    kinds : dict
        The model's.
    report : callable
        Takes each message.
    counts : Counter
        This person's events so far, by label. It is kept up to date.

    Attributes
    ----------
    time : float
        Of the latest frame, on the tracker's clock.
    gaps : int
        How many successive frames were too far apart to belong together.
    silent_ticks : int
        How often the session has ticked since the latest frame.
    """

    def __init__(
        self,
        name: PersonId,
        stream: Stream,
        kinds: dict[Any, str],
        report: Callable[[Message], None],
        counts: Counter[str],
    ) -> None:
        self.name = name
        self.stream = stream
        self.time = 0.0
        self.gaps = 0
        self.silent_ticks = 0
        self._kinds = kinds
        self._report = report
        self.counts = counts
        self._taken_at = 0.0  # the time of the latest frame that the stream took
        self._dropped = 0
        self._scored_at: float | None = None
        self._announced: Event | None = None
        self._told_early: list[Event] = []  # during a silence; the stream has yet to settle them

    def push(self, frame: Frame) -> bool:
        """Take the next frame, and report what it starts or settles. False if the stream dropped it for its time."""
        time = frame.time
        self.gaps = self.gaps + 1 if time - self.time > ABSENCE else 0
        self.time = time
        self.silent_ticks = 0
        if events := self.stream.push(frame.pose, time):
            self._settle(events)
        current = self.stream.current
        if self._announced and not (current and current.label == self._announced.label):
            self._withdraw()
        if current and not self._announced and (news := self._news_in(current)):
            self._announced = news
            self._report(messages.action("start", news, self.name))
        if time <= self._taken_at and self.stream.dropped > self._dropped:  # a frame that advances is never dropped
            self._dropped = self.stream.dropped
            return False
        self._taken_at = time
        return True

    def due_scores(self) -> Message | None:
        """The `scores` message for the latest frame, unless one was given just before."""
        if self._scored_at is not None and abs(self.time - self._scored_at) < _SCORE_PERIOD:
            return None
        self._scored_at = self.time
        return messages.scores(self.stream.scores, self.time, self.name)

    def last_scores(self) -> Message:
        """All zeros, so that nothing which follows the scores stays as it was when this person left."""
        return messages.scores(dict.fromkeys(self.stream.scores, 0.0), self.time, self.name)

    def tell_finished(self) -> None:
        """Report the actions that are over, but that the stream would settle only with more frames."""
        self._tell_early([event for event in self._pending() if event.end + _AT_REST < self.time])

    def tell_all(self) -> None:
        """Report what leaving now would, but keep the stream, in case its frames go on after all."""
        self._tell_early(self._pending())
        self._withdraw()

    def leave(self) -> None:
        """Report the last events."""
        self._settle(self.stream.flush())
        self._withdraw()

    def _pending(self) -> list[Event]:
        return [news for event in deepcopy(self.stream).flush() if (news := self._news_in(event))]

    def _tell_early(self, events: list[Event]) -> None:
        for event in events:
            self._tell(event)
        self._told_early += events

    def _news_in(self, event: Event) -> Event | None:
        """What an early report has left untold. Of a state that went on after it, that is the rest."""
        if not (told := self._told_as(event)):
            return event
        went_on = self._kinds[event.label] == STATE and event.end > told.end + _GONE_ON
        return replace(event, start=told.end) if went_on else None

    def _told_as(self, event: Event) -> Event | None:
        """The early report of the same action, if there was one: most of the shorter lies within the other."""
        for told in reversed(self._told_early):
            shared = min(told.end, event.end) - max(told.start, event.start)
            if told.label == event.label and 2 * shared > min(told.end - told.start, event.end - event.start):
                return told
        return None

    def _settle(self, events: list[Event]) -> None:
        for event in events:
            if news := self._news_in(event):
                self._tell(news)
            if told := self._told_as(event):
                self._told_early.remove(told)
            self._told_early = [each for each in self._told_early if each.end > event.start]

    def _tell(self, event: Event) -> None:
        if self._announced and self._announced.label == event.label:
            self._announced = None
        self._withdraw()
        self.counts[event.label] += 1
        self._report(messages.event(event, self.name, self.counts[event.label]))

    def _withdraw(self) -> None:
        if self._announced:
            self._report(messages.action("cancel", self._announced, self.name))
            self._announced = None
