"""Which tracker the studio follows, of those that send."""

from kinelex.core.errors import KinelexError
from kinelex.datasets.simulated import ACTIONS
from kinelex.live.hub import Hub
from kinelex.live.messages import Frame, Message
from kinelex.live.session import Session
from kinelex.live.studio.stage import Stage
from kinelex.live.studio.stand_in import StandIn


class Sources:
    """One tracker at a time, or a simulated performer until a real tracker comes.

    Parameters
    ----------
    hub : Hub

    Attributes
    ----------
    stage : Stage or None
        The tracker that is followed.
    stand_in : StandIn or None
    """

    def __init__(self, hub: Hub) -> None:
        self.stage: Stage | None = None
        self.stand_in: StandIn | None = None
        self._hub = hub
        self._newcomer: Stage | None = None  # refused so far, but it may be the same tracker, reconnecting

    @property
    def sending(self) -> bool:
        """Whether the followed tracker is connected, and has sent lately."""
        return bool(self.stage and self.stage.live and self.stage.session in self._hub.sessions)

    @property
    def flowing(self) -> bool:
        """Whether frames that a take can use are coming right now."""
        return bool(self.stage and self.stage.flowing and self.sending)

    def state(self) -> Message:
        """The `tracker` as the page draws it, and the simulated performer's `repertoire`."""
        tracker = self.stage.described() if self.stage and self.stage.live else None
        return {"tracker": tracker, "repertoire": ACTIONS if self.stand_in else None}

    def follow(self, session: Session, frame: Frame) -> Stage:
        """Turn to another client, or to the same after its hello. The new stage has the frames that had to wait."""
        assert session.intake
        if self._newcomer and self._newcomer.intake is session.intake:
            stage = self._newcomer
        else:
            stage = Stage(session, session.intake)
        if self.sending and self.stage and self.stage.session is not session:
            self._newcomer = stage
            stage.add(frame)
            raise KinelexError("The studio follows one tracker, and another is sending. Stop that one first.")
        self._newcomer = None
        self._hub.use(None)
        self.stage = stage
        return stage

    def simulate(self, bodies: int) -> StandIn:
        """The simulated performer, or several, who are started if need be."""
        if not self.stand_in and self.sending:
            raise KinelexError("A tracker is sending. Stop it to use the simulated performer.")
        self.stand_in = self.stand_in or StandIn(self._hub, bodies)
        return self.stand_in

    def dismiss(self) -> None:
        """Send the simulated performer away."""
        if self.stand_in:
            self.stand_in.leave()
            if self.stage and self.stage.session is self.stand_in.session:
                self.stage = None
            self.stand_in = None
