"""One client: messages in, events out. It knows no transport and no clock."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.live import messages
from kinelex.live.crowd import Crowd
from kinelex.live.intake import Intake, guessed
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.models.stream import Stream
from kinelex.preprocess.ticks import ABSENCE

if TYPE_CHECKING:
    from kinelex.live.hub import Hub

# Silence is counted in ticks rather than seconds, so that a stall of the server is not taken for people leaving.
TICK_SECONDS = 0.25
ABSENT_TICKS = round(ABSENCE / TICK_SECONDS)
MAX_STREAMS = 1_000  # for one client
_SUSPICIOUS_GAPS = 10

Send = Callable[[Message], None]


class Person:
    """One stream, and what has been said about it: each `start` is followed by its `event`, or by a `cancel`."""

    def __init__(self, name: PersonId, stream: Stream, report: Send) -> None:
        self.name, self.stream = name, stream
        self.time = 0.0
        self.gaps = 0  # successive frames that were too far apart to belong together
        self.silent_ticks = 0
        self._report = report
        self._announced: Event | None = None

    def push(self, frame: Frame) -> None:
        self.gaps = self.gaps + 1 if frame.time - self.time > ABSENCE else 0
        self.time, self.silent_ticks = frame.time, 0
        if events := self.stream.push(frame.pose, frame.time):
            self._settle(events)
        current = self.stream.current
        if self._announced and not (current and current.label == self._announced.label):
            self.withdraw()
        if current and not self._announced:
            self._announced = current
            self._report({**messages.event(current, self.name), "type": "start"})

    def leave(self) -> None:
        self._settle(self.stream.flush())
        self.withdraw()

    def withdraw(self) -> None:
        if self._announced:
            self._report({**messages.event(self._announced, self.name), "type": "cancel"})
            self._announced = None

    def _settle(self, events: list[Event]) -> None:
        for event in events:
            if self._announced and self._announced.label == event.label:
                self._announced = None
            self.withdraw()
            self._report(messages.event(event, self.name))


class Session:
    """Get one from `Hub.open`. `receive` raises KinelexError for a bad message, and carries on with the next."""

    def __init__(self, hub: "Hub", send: Send) -> None:
        self.send = send
        self.people: dict[PersonId, Person] = {}
        self.intake: Intake | None = None
        self.frames = 0
        self.dropped = 0
        self._hub = hub
        self._crowd = Crowd()
        self._refusal: str | None = None
        self._silent_ticks = 0

    def receive(self, message: Message) -> None:
        match message.get("type", "frame"):
            case "frame":
                self.intake = self.intake or self._default_intake(message)
                self.take(self.intake.frame(message))
            case "hello":
                self._greet(message)
            case "bye":
                self.flush()
                self.send({"type": "bye", "frames": self.frames, "dropped": self.dropped})
            case other:
                raise KinelexError(f'The "type" of a message is frame, hello or bye, not {other!r:.40}.')

    def take(self, frame: Frame) -> None:
        """Take a frame that is in the skeleton and axes of `intake`."""
        self._silent_ticks = 0
        if frame.person is None:
            self._push_placed(self._crowd.place(frame))
        else:
            self._push(frame)

    def complain(self, text: str) -> None:
        self._hub.complaint = text
        self.send(messages.error(text))

    def tick(self) -> None:
        """Call every TICK_SECONDS. Those who are no longer heard of are forgotten, after their last event."""
        self._silent_ticks += 1
        if self._silent_ticks > ABSENT_TICKS:
            self.flush()
        for person in list(self.people.values()):
            person.silent_ticks += 1
            if person.silent_ticks > ABSENT_TICKS:
                self._forget(person)

    def flush(self) -> None:
        """Everybody leaves."""
        crowd, self._crowd = self._crowd, Crowd()
        try:
            self._push_placed(crowd.release())
        except KinelexError as error:
            self.complain(str(error))
        self.forget_everyone()

    def forget_everyone(self) -> None:
        for person in list(self.people.values()):
            self._forget(person)

    def _greet(self, hello: Message) -> None:
        self.flush()
        try:
            intake = Intake(messages.parse_hello(hello, self._hub.options))
            self._hub.check(intake)
        except KinelexError as error:
            self.intake, self._refusal = None, f"The hello was refused: {error}"
            raise KinelexError(self._refusal) from None
        self.intake = intake

    def _default_intake(self, frame: Message) -> Intake:
        if self._refusal:  # its frames would be misread
            raise KinelexError(self._refusal)
        return Intake(self._hub.options if self._hub.options.skeleton else guessed(self._hub.options, frame))

    def _push_placed(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._push(frame)

    def _push(self, frame: Frame) -> None:
        if self._hub.observer:
            self._hub.observer(self, frame)
        if person := self.people.get(frame.person) or self._arrive(frame):
            dropped = person.stream.dropped
            person.push(frame)
            if person.stream.dropped > dropped:
                self._count_dropped(frame)
            if person.gaps == _SUSPICIOUS_GAPS:
                self.complain(f"The frames are over {ABSENCE:g} s apart, so nothing is found. Send times in seconds.")
        self.frames += 1

    def _arrive(self, frame: Frame) -> Person | None:
        if not (self._hub.model and self.intake and self.intake.dims):
            return None
        if len(self.people) == MAX_STREAMS:
            longest_gone = min(self.people.values(), key=lambda person: person.time)
            if frame.time - longest_gone.time < ABSENCE:
                raise KinelexError(f"A client may follow at most {MAX_STREAMS} people at once.")
            self._forget(longest_gone)
        stream = self._hub.model.stream(self.intake.skeleton, self.intake.up)
        self.people[frame.person] = person = Person(frame.person, stream, self._report)
        return person

    def _forget(self, person: Person) -> None:
        del self.people[person.name]
        person.leave()

    def _count_dropped(self, frame: Frame) -> None:
        self.dropped += 1
        if self.dropped.bit_count() == 1:  # ever more rarely
            text = f"Dropped a frame at {round(frame.time, 6)} s: its time is negative, repeated or backward"
            self.complain(f"{text} ({self.dropped} so far).")

    def _report(self, message: Message) -> None:
        self.send(message)
        for listener in self._hub.listeners:
            listener(message)
