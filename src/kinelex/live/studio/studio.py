"""The studio's state, and what the page can ask of it."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from kinelex.core.errors import KinelexError, listing
from kinelex.datasets.simulated import ACTIONS
from kinelex.live.hub import Hub, warm_up
from kinelex.live.messages import Frame, Message
from kinelex.live.session import Session
from kinelex.live.studio import take
from kinelex.live.studio.countdown import Countdown
from kinelex.live.studio.folder import MODEL, Folder
from kinelex.live.studio.scoreboard import Scoreboard
from kinelex.live.studio.stage import Stage
from kinelex.live.studio.stand_in import StandIn
from kinelex.models.stream import StreamModel
from kinelex.persistence import load_model

Result = TypeVar("Result")

_WATCH_SECONDS = 0.5  # between looks at the label files
_HANDOVER = 2.0  # seconds for which a tracker's old and new connections may both be sending


class Studio:
    """Lives on the server's event loop. Work on files is done on other threads, one piece at a time.

    Parameters
    ----------
    folder : Folder
        A take that a crash left in it is recovered, and its latest model is loaded.
    hub : Hub
        Where trackers connect.
    method : str
        What `train` trains.

    Attributes
    ----------
    stage : Stage or None
        The tracker that is followed.
    stand_in : StandIn or None
    model : StreamModel or None
    scoreboard : Scoreboard
    """

    def __init__(self, folder: Folder, hub: Hub, method: str = "auto") -> None:
        self.folder = folder
        self.hub = hub
        self.hub.observer = self._observe
        self.hub.listeners.add(self._hear)
        self.scoreboard = Scoreboard()
        self.stage: Stage | None = None
        self.stand_in: StandIn | None = None
        self.model: StreamModel | None = None
        self._model_name = MODEL
        self._tracker = self.hub.options
        self._method = method
        self._newcomer: Stage | None = None  # refused so far, but it may be the same tracker, reconnecting
        self._countdown: Countdown | None = None
        self._stamps: dict[Path, tuple[int, int] | None] = {}  # of the label files, when they were last listed
        self._watched_at = 0.0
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
        if path := folder.latest_model():
            try:
                self._use(load_model(path), path.name, path.stat().st_mtime_ns)
            except KinelexError as error:
                self._notify(str(error))

    def state(self) -> Message:
        """All that the page shows, apart from what changes with each frame."""
        tracker = None
        if self.stage and self.stage.live:
            skeleton = self.stage.intake.skeleton
            up = self.stage.intake.up
            tracker = {"name": skeleton.name or f"{len(skeleton)} joints", "bones": skeleton.bone_indices, "up": up}
        labels = self.model.labels.tolist() if self.model else []
        return {
            "folder": str(self.folder.root),
            "takes": self._files["takes"],
            "trash": self._files["trash"],
            "tracker": tracker,
            "complaint": None if tracker else self.hub.complaint,
            "repertoire": ACTIONS if self.stand_in else None,
            "recording": self._countdown is not None,
            "model": self._model_state(),
            "counts": [(label, self.scoreboard.counts[label]) for label in labels],
            "events": [{**each.event, "id": each.id, "saved": each.saved} for each in self.scoreboard.sightings],
            "notice": self._notice,
        }

    def view(self) -> Message:
        """What changes with each frame."""
        view: Message = {"time": 0, "people": [], "scores": []}
        if self.stage and self.stage.live:
            view = self.stage.view(self.hub.model)
        if self._countdown and (progress := self._countdown.progress()):
            view["take"] = progress | {"flowing": bool(self.stage and self.stage.flowing and self._tracker_sending())}
        return view

    def watch(self) -> None:
        """List the takes again if another program has changed a label file. It may be called at any rate."""
        if time.monotonic() - self._watched_at > _WATCH_SECONDS and not self._turn.locked():
            self._watched_at = time.monotonic()
            if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
                self._begin(self.on_files(lambda: None))

    async def on_files(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Call `work` in its turn, and list the takes again."""
        async with self._turn:
            try:
                return await asyncio.to_thread(work, *arguments)
            finally:
                try:
                    self._files = await asyncio.to_thread(self._listing)
                except KinelexError as error:  # the last good list stays, until the file is mended
                    self._notify(str(error))

    async def record(self, label: str | None, countdown: float, seconds: float, action: str | None) -> None:
        """Record `label`, or background, after a countdown. A simulated performer does `action` meanwhile."""
        await self.on_files(self.folder.check_labels, [label] if label else [])
        if self._countdown:
            raise KinelexError("A take is under way. Stop it first.")
        if not (self.stage and self._tracker_sending()):
            raise KinelexError("No tracker is sending. Start one, or use the simulated performer.")
        self._countdown = Countdown(label, countdown, seconds)
        self._begin(self._record(self._countdown, label if label in ACTIONS else label and action))

    def stop(self) -> None:
        """End the take under way, if any. It is saved."""
        if self._countdown:
            self._countdown.stop()

    def train(self) -> None:
        """Start training, unless it is under way."""
        if not self._training:
            self._training = True
            self._begin(self._train())

    async def reject(self, number: float) -> None:
        """Save the movement behind an event as background."""
        if not (sighting := next((each for each in self.scoreboard.sightings if each.id == number), None)):
            raise KinelexError("That event is too long ago.")

        def save() -> None:
            if not sighting.saved:
                self.folder.add(self.folder.new_name(), take.main_performer([sighting.frames], sighting.intake), [])
                sighting.saved = True
                self.scoreboard.counts[sighting.event["label"]] -= 1

        await self.on_files(save)

    def simulate(self) -> StandIn:
        """The simulated performer, who is started if need be."""
        if not self.stand_in and self._countdown:
            raise KinelexError("A take is under way. Stop it first.")
        if not self.stand_in and self._tracker_sending():
            raise KinelexError("A tracker is sending. Stop it to use the simulated performer.")
        self.stand_in = self.stand_in or StandIn(self.hub)
        return self.stand_in

    def dismiss(self) -> None:
        """Send the simulated performer away, which ends their take."""
        if self.stand_in:
            self.stop()
            self.stand_in.leave()
            if self.stage and self.stage.session is self.stand_in.session:
                self.stage = None
            self.stand_in = None

    def _observe(self, session: Session, frame: Frame) -> None:
        if not (self.stage and self.stage.intake is session.intake):
            self._follow(session, frame)
        assert self.stage
        if self._checked_dims != self.stage.intake.dims:
            self._connect_model()
        self.stage.add(frame)
        self.hub.complaint = None
        self._add_to_take(frame, self.stage)

    def _add_to_take(self, frame: Frame, stage: Stage) -> None:
        if self._countdown and self._countdown.journal:
            try:
                self._countdown.journal.add(frame, stage)
            except (KinelexError, OSError) as error:
                self._notify(explanation(error))
                self.stop()

    def _follow(self, session: Session, frame: Frame) -> None:
        """Turn to another client, or to the same after its hello. A take goes on, with the frames that had to wait."""
        if self.stand_in and session is not self.stand_in.session:  # a real tracker takes over
            self.dismiss()
        assert session.intake
        if self._newcomer and self._newcomer.intake is session.intake:
            stage = self._newcomer
        else:
            stage = Stage(session, session.intake)
        if self._tracker_sending() and self.stage and self.stage.session is not session:
            self._newcomer = stage
            stage.add(frame)
            raise KinelexError("The studio follows one tracker, and another is sending. Stop that one first.")
        if self._countdown and self.stage and stage.began_at < self.stage.heard_at - _HANDOVER:
            self._notify("The tracker stopped and another took over, so the take ended there.")
            self.stop()
        for refused in stage.recent:
            self._add_to_take(refused, stage)
        self._newcomer = None
        self.hub.use(None)
        self.stage = stage
        self._connect_model()

    def _tracker_sending(self) -> bool:
        return bool(self.stage and self.stage.live and self.stage.session in self.hub.sessions)

    def _hear(self, message: Message) -> None:
        if message["type"] == "event" and self.stage:
            self.scoreboard.add(message, self.stage)

    def _connect_model(self) -> None:
        """Run the model if it fits the tracker. If not, the tracker is still shown, and can record for a new one."""
        self._misfit = None
        if self.model and self.stage:
            intake = self.stage.intake
            try:
                self.model.layout.adapter(intake.skeleton, intake.dims or 3, intake.up)
            except KinelexError:
                self._misfit = "The model does not fit this tracker's joints. Open another folder for it."
        self._checked_dims = self.stage.intake.dims if self.stage else None
        self.hub.use(None if self._misfit else self.model)

    async def _record(self, countdown: Countdown, action: str | None) -> None:
        try:
            await self.on_files(take.finish, self.folder)  # an earlier take that could not be saved then
            name = await self.on_files(self.folder.new_name)
            if await countdown.wait():
                if self.stand_in and action:
                    self.stand_in.perform(action, countdown.seconds)
                await countdown.record(take.TakeJournal(self.folder.path(take.JOURNAL), name, countdown.label))
                if not (self.stand_in or self._tracker_sending()):
                    self._notify("The tracker stopped before the take did, which has only what came until then.")
        finally:
            self._countdown = None
            if self.stand_in:
                self.stand_in.rest()
        await self.on_files(take.finish, self.folder)

    async def _train(self) -> None:
        try:
            labelled_at = (await self.on_files(self._listing))["changed"]
            model, path = await asyncio.to_thread(self.folder.train, self._method)
            await asyncio.to_thread(warm_up, model)
            self._use(model, path.name, labelled_at)
            if path.name != MODEL:
                self._notify(f"{MODEL} was not made here, and is left as it is. The new model is {path.name}.")
        finally:
            self._training = False

    def _use(self, model: object, name: str, trained_at: int) -> None:
        if not isinstance(model, StreamModel):
            raise KinelexError(f"{name} names clips, but cannot follow a stream. Train again.")
        self.model = model
        self._model_name = name
        self._trained_at = trained_at
        self.hub.options = replace(self._tracker, skeleton=self._tracker.skeleton or model.layout.source)
        self._connect_model()
        self.scoreboard.reset()

    def _model_state(self) -> Message:
        stale = bool(self.model and self._files["changed"] > self._trained_at)
        if self._training:
            text = "Learning from the takes. The first time takes longest."
        elif not self.model:
            text = "No model yet."
        elif stale:
            text = "The takes have changed since. Train again."
        else:
            text = f"Saved as {self._model_name}, for kinelex serve."
            if unseen := [j for j in self.model.layout.source.joints if j not in self.model.layout.skeleton]:
                text += f" It does not look at: {listing(unseen, 4).replace('_', ' ')}."
        return {"training": self._training, "stale": stale or bool(self._misfit), "text": self._misfit or text}

    def _listing(self) -> Message:
        self._stamps = {path: _stamp(path) for path in (self.folder.table, *self.folder.label_files())}
        changed = max((stamp[0] for stamp in self._stamps.values() if stamp), default=0)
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


def _stamp(path: Path) -> tuple[int, int] | None:
    """When a file was last changed, and its size."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def explanation(error: BaseException) -> str:
    """What the page says about a failure."""
    return str(error) if isinstance(error, KinelexError) else f"{type(error).__name__}: {error}"
