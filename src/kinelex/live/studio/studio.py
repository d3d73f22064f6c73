"""The studio's state, and what the page can ask of it."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from kinelex.core.errors import KinelexError, listing
from kinelex.datasets.simulated import ACTIONS
from kinelex.live.hub import Hub, warm_up
from kinelex.live.messages import Frame, Message
from kinelex.live.session import Session
from kinelex.live.studio import take
from kinelex.live.studio.countdown import Shoot
from kinelex.live.studio.folder import MODEL, Folder
from kinelex.live.studio.stage import Stage, Tally
from kinelex.live.studio.stand_in import StandIn
from kinelex.models.action_detector import ActionDetector
from kinelex.models.storage import load

Result = TypeVar("Result")


class Studio:
    """Lives on the server's event loop. Work on files is done on other threads, one piece at a time."""

    def __init__(self, folder: Folder, hub: Hub, method: str = "auto") -> None:
        self.folder, self.hub, self.tally = folder, hub, Tally()
        self.hub.observer = self._observe
        self.hub.listeners.add(self._hear)
        self.stage: Stage | None = None
        self.stand_in: StandIn | None = None
        self.model: ActionDetector | None = None
        self._tracker, self._method = self.hub.options, method
        self._shoot: Shoot | None = None
        self._notice: Message | None = None
        self._training = False
        self._trained_at = 0
        self._misfit: str | None = None
        self._checked_dims: int | None = None
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        try:
            if name := take.finish(folder):
                self._notify(f"Recovered the take that was under way, as {name}.")
        except KinelexError as error:
            self._notify(str(error))
        self._files = self._listing()
        if (path := folder.path(MODEL)).exists():
            try:
                self._use(load(path), path.stat().st_mtime_ns)
            except KinelexError as error:
                self._notify(str(error))

    def state(self) -> Message:
        """All that the page shows, apart from what changes with each frame."""
        tracker = None
        if self.stage and self.stage.live:
            skeleton, up = self.stage.intake.skeleton, self.stage.intake.up
            tracker = {"name": skeleton.name or f"{len(skeleton)} joints", "bones": skeleton.bone_indices, "up": up}
        labels = self.model.classes_.tolist() if self.model else []
        return {
            "folder": str(self.folder.root),
            "takes": self._files["takes"],
            "trash": self._files["trash"],
            "tracker": tracker,
            "complaint": None if tracker else self.hub.complaint,
            "repertoire": ACTIONS if self.stand_in else None,
            "recording": self._shoot is not None,
            "model": self._model_state(),
            "counts": [(label, self.tally.counts[label]) for label in labels],
            "events": [{**each.event, "id": each.id, "saved": each.saved} for each in self.tally.sightings],
            "notice": self._notice,
        }

    def view(self) -> Message:
        view: Message = {"time": 0, "people": [], "scores": []}
        if self.stage and self.stage.live:
            view = self.stage.view(self.hub.model)
        return (view | {"take": self._shoot.progress()}) if self._shoot else view

    async def on_files(self, work: Callable[..., Result], *arguments: object) -> Result:
        async with self._turn:
            try:
                return await asyncio.to_thread(work, *arguments)
            finally:
                self._files = await asyncio.to_thread(self._listing)

    async def record(self, label: str | None, countdown: float, seconds: float, action: str | None) -> None:
        """Record `label`, or background, after a countdown. A simulated performer does `action` meanwhile."""
        await self.on_files(self.folder.check_labels, [label] if label else [])
        if self._shoot:
            raise KinelexError("A take is under way. Stop it first.")
        if not (self.stage and self._tracker_sending()):
            raise KinelexError("No tracker is sending. Start one, or use the simulated performer.")
        self._shoot = Shoot(label, countdown, seconds)
        self._begin(self._record(self._shoot, self.stage, label if label in ACTIONS else label and action))

    def stop(self) -> None:
        if self._shoot:
            self._shoot.stop()

    def train(self) -> None:
        if not self._training:
            self._training = True
            self._begin(self._train())

    async def reject(self, number: float) -> None:
        """Save the movement behind an event as background."""
        if not (sighting := next((each for each in self.tally.sightings if each.id == number), None)):
            raise KinelexError("That event is too long ago.")

        def save() -> None:
            if not sighting.saved:
                self.folder.add(self.folder.new_name(), take.main_performer(sighting.frames, sighting.intake), [])
                sighting.saved = True
                self.tally.counts[sighting.event["label"]] -= 1

        await self.on_files(save)

    def simulate(self) -> StandIn:
        if not self.stand_in and self._tracker_sending():
            raise KinelexError("A tracker is sending. Stop it to use the simulated performer.")
        self.stand_in = self.stand_in or StandIn(self.hub)
        return self.stand_in

    def dismiss(self) -> None:
        if self.stand_in:
            self.stand_in.leave()
            if self.stage and self.stage.session is self.stand_in.session:
                self.stage = None
            self.stand_in = None

    def _observe(self, session: Session, frame: Frame) -> None:
        if not (self.stage and self.stage.intake is session.intake):
            self._follow(session)
        assert self.stage
        if self._checked_dims != self.stage.intake.dims:
            self._connect_model()
        self.stage.add(frame)
        self.hub.complaint = None
        if self._shoot and (journal := self._shoot.journal) and journal.intake is session.intake:
            try:
                journal.add(frame)
            except OSError as error:
                self._notify(explanation(error))
                self.stop()

    def _follow(self, session: Session) -> None:
        if self.stand_in and session is not self.stand_in.session:  # a real tracker takes over
            self.stop()
            self.dismiss()
        if self._tracker_sending() and self.stage and self.stage.session is not session:
            raise KinelexError("The studio follows one tracker, and another is sending. Stop that one first.")
        assert session.intake
        self.hub.use(None)
        self.stage = Stage(session, session.intake)
        self._connect_model()

    def _tracker_sending(self) -> bool:
        return bool(self.stage and self.stage.live and self.stage.session in self.hub.sessions)

    def _hear(self, message: Message) -> None:
        if message["type"] == "event" and self.stage:
            self.tally.add(message, self.stage)

    def _connect_model(self) -> None:
        """Run the model if it fits the tracker. If not, the tracker is still shown, and can record for a new one."""
        self._misfit = None
        if self.model and self.stage:
            intake = self.stage.intake
            try:
                self.model.layout_.adapter(intake.skeleton, intake.dims or 3, intake.up)
            except KinelexError:
                self._misfit = "The model does not fit this tracker's joints. Open another folder for it."
        self._checked_dims = self.stage.intake.dims if self.stage else None
        self.hub.use(None if self._misfit else self.model)

    async def _record(self, shoot: Shoot, stage: Stage, action: str | None) -> None:
        try:
            await self.on_files(take.finish, self.folder)  # an earlier take that could not be saved then
            name, path = await self.on_files(self.folder.new_name), self.folder.path(take.JOURNAL)
            if await shoot.count_down():
                if self.stand_in and action:
                    self.stand_in.perform(action, shoot.seconds)
                await shoot.record(take.Journal(path, name, shoot.label, stage.intake))
        finally:
            self._shoot = None
            if self.stand_in:
                self.stand_in.rest()
        await self.on_files(take.finish, self.folder)

    async def _train(self) -> None:
        try:
            labelled_at = (await self.on_files(self._listing))["changed"]
            model = await asyncio.to_thread(self.folder.train, self._method)
            await asyncio.to_thread(warm_up, model)
            self._use(model, labelled_at)
        finally:
            self._training = False

    def _use(self, model: object, trained_at: int) -> None:
        if not isinstance(model, ActionDetector):
            raise KinelexError(f"{MODEL} names clips, but cannot follow a stream. Train again.")
        self.model, self._trained_at = model, trained_at
        self.hub.options = replace(self._tracker, skeleton=self._tracker.skeleton or model.layout_.source)
        self._connect_model()
        self.tally.reset()

    def _model_state(self) -> Message:
        stale = bool(self.model and self._files["changed"] > self._trained_at)
        if self._training:
            text = "Learning from the takes. The first time takes longest."
        elif not self.model:
            text = "No model yet."
        elif stale:
            text = "The takes have changed since. Train again."
        else:
            text = f"Saved as {MODEL}, for kinelex serve."
            if unseen := [j for j in self.model.layout_.source.joints if j not in self.model.layout_.skeleton]:
                text += f" It does not look at: {listing(unseen, 4).replace('_', ' ')}."
        return {"training": self._training, "stale": stale or bool(self._misfit), "text": self._misfit or text}

    def _listing(self) -> Message:
        changed = max((path.stat().st_mtime_ns for path in self.folder.label_files()), default=0)
        return {"takes": self.folder.takes(), "trash": self.folder.trash(), "changed": changed}

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` in the background. If it fails, the page is told why."""

        def done(task: asyncio.Task[None]) -> None:
            self._tasks.remove(task)
            if not task.cancelled() and (error := task.exception()):
                self._notify(explanation(error))

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(done)

    def _notify(self, text: str) -> None:
        self._notice = {"text": text, "at": time.time()}


def explanation(error: BaseException) -> str:
    return str(error) if isinstance(error, KinelexError) else f"{type(error).__name__}: {error}"
