"""Recording takes, one at a time."""

from kinelex.core.errors import KinelexError
from kinelex.live.messages import Frame, Message
from kinelex.live.studio import take
from kinelex.live.studio.countdown import Countdown
from kinelex.live.studio.library import Library
from kinelex.live.studio.notices import Notices, explanation
from kinelex.live.studio.sources import Sources
from kinelex.live.studio.stage import Stage
from kinelex.live.studio.stand_in import action_named
from kinelex.models.stream import STATE


class Recorder:
    """Runs the countdown, writes the frames, and saves the take.

    Parameters
    ----------
    library : Library
    sources : Sources
    notices : Notices

    Attributes
    ----------
    latest : str or None
        The name of the take that was saved last.
    """

    def __init__(self, library: Library, sources: Sources, notices: Notices) -> None:
        self.latest: str | None = None
        self._library = library
        self._folder = library.folder
        self._sources = sources
        self._notices = notices
        self._countdown: Countdown | None = None

    @property
    def busy(self) -> bool:
        """Whether a take, or its countdown, is under way."""
        return self._countdown is not None

    def progress(self) -> Message | None:
        """What the page shows of it."""
        progress = self._countdown.progress() if self._countdown else None
        return progress and progress | {"flowing": self._sources.flowing}

    async def record(self, label: str | None, kind: str, delay: float, seconds: float) -> None:
        """Record `label`, or background, after a countdown. A simulated performer acts meanwhile."""
        labels = self._folder.labels
        await self._library.read(lambda: labels.check_spelling([label] if label else [], labels.marks()))
        if self._countdown:
            raise KinelexError("A take is under way. Stop it first.")
        if not self._sources.sending:
            raise KinelexError("No tracker is sending. Start the camera, or use the simulated performer.")
        if label and self._sources.stand_in:
            action_named(label)
        self._countdown = Countdown(label, delay, seconds)
        self._notices.run(self._record(self._countdown, kind, delay))

    def add(self, frame: Frame, stage: Stage) -> None:
        """Write a frame, if a take is running."""
        if self._countdown and self._countdown.journal:
            try:
                self._countdown.journal.add(frame, stage)
            except (KinelexError, OSError) as error:
                self.stop(explanation(error))

    def stop(self, reason: str | None = None) -> None:
        """End the take under way, if any, and tell the `reason`. It is saved."""
        if self._countdown:
            self._countdown.stop()
            if reason:
                self._notices.add(reason)

    async def _record(self, countdown: Countdown, kind: str, delay: float) -> None:
        label = countdown.label
        stand_in = self._sources.stand_in
        try:
            await self._library.change(take.finish, self._folder)  # an earlier take that could not be saved then
            name = await self._library.read(self._folder.new_name)
            if stand_in and label and kind == STATE:
                stand_in.perform(label, hold=delay + countdown.seconds)
            if await countdown.wait():
                if stand_in and label and kind != STATE:
                    stand_in.repeat(label, countdown.seconds)
                plan = take.TakePlan(name, label, kind, self._folder.together)
                await countdown.record(take.TakeJournal(self._folder.path(take.JOURNAL), plan))
                if not (stand_in or self._sources.sending):
                    self._notices.add("The tracker stopped before the take did, which has only what came until then.")
        finally:
            self._countdown = None
            if stand_in:
                stand_in.rest()
        self.latest = await self._library.change(take.finish, self._folder) or self.latest
