"""What all clients of one server share, whatever their transport."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO
from kinelex.io import ReadOptions
from kinelex.live.crowd import leaps
from kinelex.live.gathering import group_of
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame, Message
from kinelex.live.points import PointReader
from kinelex.live.session import Send, Session
from kinelex.models.stream import StreamModel
from kinelex.tracking import Tracker

MAX_CLIENTS = 2_000


class Hub:
    """A model, its clients' sessions, and those who listen in.

    Parameters
    ----------
    model : StreamModel or None
    given : ReadOptions, optional
        What is known of the trackers. It overrides how the model's data were read.

    Attributes
    ----------
    options : ReadOptions
        For whatever a client's hello leaves out.
    sessions : set of Session
    listeners : set of callable
        They hear every start, cancel and event.
    score_listeners : set of callable
        They hear everybody's running scores.
    audience : set of callable
        They hear those of the sources that have no way back: OSC and replays.
    complaint : str or None
        The latest error sent to any client.
    observer : callable or None
        It sees each frame of each body, with its session, before the model does.
    """

    def __init__(self, model: StreamModel | None, given: ReadOptions | None = None) -> None:
        self.model = model
        self.options = expected(model, given or ReadOptions())
        self.sessions: set[Session] = set()
        self.listeners: set[Send] = set()
        self.score_listeners: set[Send] = set()
        self.audience: set[Send] = set()
        self.complaint: str | None = None
        self.observer: Callable[[Session, Frame], None] | None = None

    def open(self, send: Send) -> Session:
        """A session for a new client, whose answers go to `send`."""
        if len(self.sessions) == MAX_CLIENTS:
            raise KinelexError(f"The server has {MAX_CLIENTS} clients, which is its limit. Start another.")
        self.sessions.add(session := Session(self, send))
        return session

    def close(self, session: Session) -> None:
        """End a session, after its last events."""
        self.sessions.discard(session)
        session.flush()

    def close_all(self) -> None:
        """End every session."""
        for session in list(self.sessions):
            self.close(session)

    def tick(self) -> None:
        """Tell every session that TICK_SECONDS have passed."""
        for step in self.tick_in_steps():
            step()

    def tick_in_steps(self) -> list[Callable[[], None]]:
        """`tick`, with a step to run for each silent person. Frames may be taken between the steps."""
        return [partial(session.check_on, person) for session in self.sessions for person in session.count_silence()]

    def broadcast(self, message: Message) -> None:
        """Send to the whole audience."""
        for send in self.audience:
            send(message)

    def use(self, model: StreamModel | None) -> None:
        """Change the model while clients stay connected."""
        for session in self.sessions:
            session.change_to(model)
        self.model = model

    def check(self, intake: Intake) -> None:
        """Refuse frames that the model cannot take, unless an observer wants them regardless."""
        if self.model and not self.observer:
            skeleton = group_of(self.model, intake.skeleton) or intake.skeleton
            self.model.layout.adapter(skeleton, intake.dims or 3, intake.up)


def expected(model: StreamModel | None, given: ReadOptions) -> ReadOptions:
    """What `given` says about a tracker, and for the rest what the model was trained on."""
    if model is None:
        return given
    remembered = model.read_options
    return replace(
        given,
        skeleton=given.skeleton or model.layout.source.member,
        up=model.layout.up if given.up == AUTO else given.up,
        image_size=given.image_size or remembered.image_size,
        mirrored=given.mirrored or remembered.mirrored,
    )


def warm_up(model: StreamModel | None) -> None:
    """Load or compile every kernel now, so that no client waits for it."""
    poses = np.ones((2, 1, 2), np.float32)
    Tracker().update(poses, 0)
    leaps(poses[0], poses[1])
    PointReader().pose([[1, 2, 3, 1]], 3)
    if model:
        stream = model.stream()
        layout = model.layout
        for number, pose in enumerate(np.random.default_rng(0).random((60, len(layout.source), layout.source_dims))):
            stream.push(pose, number / 10)
            _ = stream.current, stream.scores
        stream.flush()
