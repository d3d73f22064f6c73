"""The parts of the studio, joined: trackers feed the recorder and the model, and the page is shown it all."""

from dataclasses import replace

from kinelex.core.errors import KinelexError
from kinelex.core.skeleton import Skeleton
from kinelex.live.gathering import group_of
from kinelex.live.hub import Hub
from kinelex.live.messages import Frame, Message
from kinelex.live.session import Session
from kinelex.live.studio import take
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.library import Library
from kinelex.live.studio.notices import Notices
from kinelex.live.studio.performer import performance
from kinelex.live.studio.proposals import Proposals
from kinelex.live.studio.recorder import Recorder
from kinelex.live.studio.scoreboard import Scoreboard
from kinelex.live.studio.sources import Sources
from kinelex.live.studio.stage import Stage
from kinelex.live.studio.trainer import Trainer
from kinelex.models.stream import StreamModel
from kinelex.project.files import MAIN

_HANDOVER = 2.0  # seconds for which a tracker's old and new connections may both be sending


class Studio:
    """Lives on the server's event loop.

    Parameters
    ----------
    folder : Folder
        A take that a crash left in it is recovered, and its latest model is loaded.
    hub : Hub
        Where trackers connect.
    method : str
        What to train.

    Attributes
    ----------
    notices : Notices
    library : Library
    sources : Sources
    recorder : Recorder
    trainer : Trainer
    scoreboard : Scoreboard
    proposals : Proposals
    """

    def __init__(self, folder: Folder, hub: Hub, method: str = "auto") -> None:
        self.folder = folder
        self.hub = hub
        self.notices = Notices()
        with self.notices.telling():
            if name := take.finish(folder):
                self.notices.add(f"Recovered the take that was under way, as {name}.")
        self.library = Library(folder, self.notices)
        self.sources = Sources(hub)
        self.recorder = Recorder(self.library, self.sources, self.notices)
        self.trainer = Trainer(self.library, self.notices, method, self._take_up)
        self.scoreboard = Scoreboard()
        self.proposals = Proposals(self.library, self.notices)
        self._given = hub.options
        self._misfit: str | None = None
        self._checked_dims: int | None = None
        self._complaint: str | None = None
        hub.observer = self._observe
        hub.listeners.add(self._hear)
        with self.notices.telling():
            self.trainer.resume()

    def state(self) -> Message:
        """All that the page shows, apart from what changes with each frame."""
        model = self.trainer.state()
        if self._misfit and not model["phase"]:
            model |= {"stale": True, "text": self._misfit}
        return {
            "folder": str(self.folder.root),
            "takes": self.library.listing.takes,
            "trash": self.library.listing.trash,
            **self.proposals.state(),
            **self.sources.state(),
            "recording": self.recorder.busy,
            "recorded": self.recorder.latest,
            "model": model,
            "skeleton": skeleton.name if isinstance(skeleton := self.hub.options.skeleton, Skeleton) else None,
            "together": self.folder.together,
            "report": self.trainer.report,
            "settings": self.trainer.settings,
            "chosen": self.folder.actions.settings,
            "learnt": {"kinds": self.trainer.kinds, "sensitivity": self.trainer.sensitivities},
            "counts": dict(self.scoreboard.counts),
            "events": self.scoreboard.listing(),
            "notices": self.notices.shown,
        }

    def view(self) -> Message:
        """What changes with each frame."""
        view: Message = {"time": 0, "people": [], "scores": {}}
        if (stage := self.sources.stage) and stage.live:
            view = stage.view(self.hub.model)
        if progress := self.recorder.progress():
            view["take"] = progress
        return view

    def watch(self) -> None:
        """Look for changes to the folder, and for errors that a tracker was sent. It may be called at any rate."""
        self.library.watch()
        if self.hub.complaint and self.hub.complaint != self._complaint:
            self.notices.add(f"A problem with a tracker: {self.hub.complaint}", topic="tracker")
        self._complaint = self.hub.complaint

    async def reject(self, number: int) -> None:
        """Save the movement behind an event as background."""
        sighting = self.scoreboard.find(number)

        def save() -> None:
            if not sighting.saved:
                movement = performance([sighting.frames], sighting.intake, self.folder.together)
                self.folder.add(self.folder.new_name(), movement, [])
                sighting.saved = True
                self.scoreboard.counts[sighting.event["label"]] -= 1

        await self.library.change(save)

    def dismiss(self) -> None:
        """Send the simulated performer away, which ends their take."""
        if self.sources.stand_in:
            self.recorder.stop()
            self.sources.dismiss()

    def _observe(self, session: Session, frame: Frame) -> None:
        stage = self.sources.stage
        if not (stage and stage.intake is session.intake):
            stage = self._follow(session, frame)
        if self._checked_dims != stage.intake.dims:
            self._connect_model()
        stage.add(frame)
        self.recorder.add(frame, stage)

    def _follow(self, session: Session, frame: Frame) -> Stage:
        """A take goes on with a tracker that has reconnected, but not with one that was waiting for its turn."""
        if self.sources.stand_in and session is not self.sources.stand_in.session:
            self.dismiss()
        before = self.sources.stage
        stage = self.sources.follow(session, frame)
        if before and stage.began_at < before.heard_at - _HANDOVER:
            self.recorder.stop("The tracker stopped and another took over, so the take ended there.")
        for refused in stage.recent:
            self.recorder.add(refused, stage)
        self.hub.complaint = None
        self.notices.withdraw("tracker")
        self._connect_model()
        return stage

    def _hear(self, message: Message) -> None:
        if message["type"] == "event" and self.sources.stage:
            self.scoreboard.add(message, self.sources.stage, self.folder.together)

    def _take_up(self, model: StreamModel, is_new: bool) -> None:
        source = model.layout.source
        self.hub.options = replace(self._given, skeleton=self._given.skeleton or source.member)
        if source.bodies > 1 and self.folder.reader.person != MAIN:  # so that new takes are like the old
            self.folder.reader = replace(self.folder.reader, together=True)
        self._connect_model()
        self.proposals.forget()
        if is_new:
            self.scoreboard.reset()

    def _connect_model(self) -> None:
        """Run the model if it fits the tracker. If not, the tracker is still shown, and can record for a new one."""
        model = self.trainer.model
        stage = self.sources.stage
        self._misfit = None
        if model and self.folder.together != (model.layout.source.bodies > 1):
            self._misfit = f"The model is of {'single bodies' if self.folder.together else 'a group'}. Train again."
        elif model and stage:
            intake = stage.intake
            try:
                model.layout.adapter(group_of(model, intake.skeleton) or intake.skeleton, intake.dims or 3, intake.up)
            except KinelexError:
                self._misfit = "The model does not fit this tracker's joints. Open another folder for it."
        self._checked_dims = stage.intake.dims if stage else None
        self.hub.use(None if self._misfit else model)
