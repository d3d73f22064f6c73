"""One client: messages in, events out, whatever the transport."""

from collections import Counter
from collections.abc import Callable
from typing import Protocol

from kinelex.core.errors import KinelexError
from kinelex.core.recording import SIDES
from kinelex.io import ReadOptions
from kinelex.live import messages
from kinelex.live.crowd import Crowd
from kinelex.live.gathering import Gatherer, group_of
from kinelex.live.intake import Intake, guessed
from kinelex.live.messages import Frame, Message, PersonId
from kinelex.live.person import Person
from kinelex.models.stream import StreamModel
from kinelex.preprocess.layout import ABSENCE
from kinelex.preprocess.resampling import MANY_LONE_FRAMES

# Silence is counted in ticks rather than seconds, so that a stall of the server is not taken for one of the client.
TICK_SECONDS = 0.25
SILENT_TICKS = round(ABSENCE / TICK_SECONDS)  # after which actions that are over come out
PATIENT_TICKS = round(5.0 / TICK_SECONDS)  # and those that the silence cut off
MAX_STREAMS = 1_000  # for one client
_OUT_OF_ORDER = 0.5  # seconds by which a frame may lag, without being from a clock that has restarted

Send = Callable[[Message], None]


class SessionHost(Protocol):
    """What the sessions of one server share. `Hub` provides it, and describes it."""

    model: StreamModel | None
    options: ReadOptions
    listeners: set[Send]
    score_listeners: set[Send]
    complaint: str | None
    observer: "Callable[[Session, Frame], None] | None"

    def check(self, intake: Intake) -> None:
        """Refuse frames that the model cannot take."""


class Session:
    """One client's people. Get one from `Hub.open`.

    Only the frames' own clock ends a stream. Silence may be a stall on the way, so it only makes events come early.

    Attributes
    ----------
    send : callable
        Takes each message for the client.
    people : dict of Person
        By name. For a model of a group there is one, None, which is the group.
    intake : Intake or None
        How its frames are read, once a hello or a frame has come.
    wants_scores : bool
        Whether the client is sent its people's running scores.
    frames, dropped : int
        How many frames came, and how many of them were out of time.
    """

    def __init__(self, hub: SessionHost, send: Send) -> None:
        self.send = send
        self.people: dict[PersonId, Person] = {}
        self.intake: Intake | None = None
        self.wants_scores = False
        self.frames = 0
        self.dropped = 0
        self._hub = hub
        self._crowd = Crowd(hub.model.layout if hub.model else None)
        self._gatherer: Gatherer | None = None
        self._counts: dict[PersonId, Counter[str]] = {}  # of those who have left, in that order
        self._refusal: str | None = None
        self._time = 0.0  # of the latest frame
        self._silent_ticks = 0

    @property
    def bodies(self) -> int:
        """How many bodies its streams follow."""
        return self._gatherer.group.bodies if self._gatherer else len(self.people)

    @property
    def is_idle(self) -> bool:
        """Whether it follows nobody, or has been silent for two seconds."""
        return not self.people or self._silent_ticks > SILENT_TICKS

    @property
    def _absence(self) -> float:
        """The seconds without a frame after which a stream starts afresh."""
        return self._hub.model.layout.absence if self._hub.model else ABSENCE

    def receive(self, message: Message) -> None:
        """Act on a frame, hello or bye. A bad one raises KinelexError, and the session carries on with the next."""
        match message.get("type", "frame"):
            case "frame":
                self.intake = self.intake or self._default_intake(message)
                if bodies := messages.bodies_in(message, len(self.intake.skeleton)):
                    self._take_scene([self.intake.frame(body) for body in bodies])
                else:
                    self.take(self.intake.frame(message))
            case "hello":
                self._greet(message)
            case "bye":
                self.flush()
                self._counts.clear()
                self.send({"type": "bye", "frames": self.frames, "dropped": self.dropped})
            case other:
                raise KinelexError(f'The "type" of a message is frame, hello or bye, not {other!r:.40}.')

    def take(self, frame: Frame) -> None:
        """Take a frame that is in the skeleton and axes of `intake`."""
        if self._silent_ticks > SILENT_TICKS and not -_OUT_OF_ORDER <= frame.time - self._time <= self._absence:
            self.flush()  # the silence was no stall: time has passed for the tracker too, or it has restarted
        self._time = frame.time
        self._silent_ticks = 0
        if frame.person is None:
            placed = self._crowd.place(frame)
            self._push_placed(placed)
            if self._gatherer and placed and self._crowd.numbered:  # the crowd has waited for this scene to be whole
                self._release_group()
        else:
            self._push(frame)

    def complain(self, text: str) -> None:
        """Send the client an error."""
        self._hub.complaint = text
        self.send(messages.error(text))

    def count_silence(self) -> list[Person]:
        """Call it every TICK_SECONDS, and then `check_on` each of the people that it gives: those long silent."""
        self._silent_ticks += 1
        silent = []
        for person in self.people.values():
            person.silent_ticks += 1
            if person.silent_ticks > SILENT_TICKS:
                silent.append(person)
        return silent

    def check_on(self, person: Person) -> None:
        """Let out the last events of somebody who is no longer heard of, unless that has changed meanwhile."""
        if self.people.get(person.name) is not person or person.silent_ticks <= SILENT_TICKS:
            return
        if abs(self._time - person.time) > self._absence:
            self._forget(person)
        elif person.silent_ticks == SILENT_TICKS + 1:
            person.tell_finished()
        elif person.silent_ticks == PATIENT_TICKS + 1:
            person.tell_all()

    def flush(self) -> None:
        """Everybody leaves, after the frames that were waiting for their scene to be whole."""
        crowd = self._crowd
        self._crowd = Crowd(crowd.layout)
        try:
            self._push_placed(crowd.release())
            self._release_group()
        except KinelexError as error:
            self.complain(str(error))
        self._forget_everyone()
        if crowd.numbered and crowd.bodies == 1:  # the next crowd gives the same numbers to others
            self._counts.clear()

    def change_to(self, model: StreamModel | None) -> None:
        """End all streams, with their last events, since the hub is about to use `model`. Tracking goes on."""
        self._forget_everyone()
        self._crowd.layout = model.layout if model else None

    def _forget_everyone(self) -> None:
        self._gatherer = None
        for person in list(self.people.values()):
            self._forget(person)

    def _greet(self, hello: Message) -> None:
        self.flush()
        self._counts.clear()
        try:
            intake = Intake(messages.parse_hello(hello, self._hub.options))
            self._hub.check(intake)
        except KinelexError as error:
            self.intake = None
            self._refusal = f"The hello was refused: {error}"
            raise KinelexError(self._refusal) from None
        self.intake = intake
        self.wants_scores = bool(hello.get("scores", self.wants_scores))

    def _default_intake(self, frame: Message) -> Intake:
        if self._refusal:  # its frames would be misread
            raise KinelexError(self._refusal)
        return Intake(self._hub.options if self._hub.options.skeleton else guessed(self._hub.options, frame))

    def _take_scene(self, frames: list[Frame]) -> None:
        """Bodies that came in one message wait for no others. Two hands without ids are the left and the right."""
        gatherer = self._gathering()
        if gatherer and gatherer.group.sided and [frame.person for frame in frames] == [None, None]:
            frames = [frame._replace(person=side) for frame, side in zip(frames, SIDES, strict=True)]
        telling = [frame for frame in frames if frame.person is not None or frame.shows_somebody]
        for frame in telling or frames[:1]:
            self.take(frame)
        self._push_placed(self._crowd.release())
        self._release_group()

    def _push_placed(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._push(frame)

    def _push(self, frame: Frame) -> None:
        if self._hub.observer:
            self._hub.observer(self, frame)
        if gatherer := self._gathering():
            dropped = gatherer.dropped
            for whole in gatherer.add(frame):
                self._stream(whole)
            if gatherer.dropped > dropped:
                self._count_dropped(frame)
        else:
            self._stream(frame)
        self.frames += 1

    def _gathering(self) -> Gatherer | None:
        """What makes the frames of a group, if the model takes one."""
        is_undecided = not (self._gatherer or self.people)
        if is_undecided and self.intake and (group := group_of(self._hub.model, self.intake.skeleton)):
            self._gatherer = Gatherer(group, self.intake.mirrored)
        return self._gatherer

    def _release_group(self) -> None:
        for whole in self._gatherer.release() if self._gatherer else []:
            self._stream(whole)

    def _stream(self, frame: Frame) -> None:
        if person := self.people.get(frame.person) or self._arrive(frame):
            taken = person.push(frame)
            if self.wants_scores or self._hub.score_listeners:
                self._tell_scores(person.due_scores())
            if not taken:
                self._count_dropped(frame)
            if person.gaps == MANY_LONE_FRAMES:
                self.complain(f"The frames are over {ABSENCE:g} s apart, so nothing is found. Send times in seconds.")

    def _arrive(self, frame: Frame) -> Person | None:
        if not (self._hub.model and self.intake and self.intake.dims):
            return None
        if len(self.people) == MAX_STREAMS:
            longest_gone = min(self.people.values(), key=lambda person: person.time)
            if frame.time - longest_gone.time < ABSENCE:
                raise KinelexError(f"A client may follow at most {MAX_STREAMS} bodies at once.")
            self._forget(longest_gone)
        stream = self._hub.model.stream(self.intake.skeleton, self.intake.up)
        counts = self._counts.pop(frame.person, Counter())
        self.people[frame.person] = person = Person(frame.person, stream, self._hub.model.kinds, self._report, counts)
        return person

    def _forget(self, person: Person) -> None:
        del self.people[person.name]
        self._tell_scores(person.last_scores())
        person.leave()
        self._counts[person.name] = person.counts
        if len(self._counts) > MAX_STREAMS:
            del self._counts[next(iter(self._counts))]

    def _count_dropped(self, frame: Frame) -> None:
        self.dropped += 1
        if self.dropped.bit_count() == 1:  # ever more rarely
            text = f"Dropped a frame at {round(frame.time, 6)} s: its time is negative, repeated or backward"
            self.complain(f"{text} ({self.dropped} so far).")

    def _tell_scores(self, message: Message | None) -> None:
        if message:
            askers = self._hub.score_listeners | {self.send} if self.wants_scores else self._hub.score_listeners
            for send in askers:
                send(message)

    def _report(self, message: Message) -> None:
        self.send(message)
        for listener in self._hub.listeners:
            listener(message)
