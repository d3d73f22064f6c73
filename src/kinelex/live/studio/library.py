"""The folder as the event loop uses it: work on its files is done on other threads, one piece at a time."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from kinelex.core.errors import KinelexError
from kinelex.io.video.files import is_video
from kinelex.io.video.tracks import is_tracked, track_of
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.listing import Listing
from kinelex.live.studio.notices import Notices

Result = TypeVar("Result")

_WATCH_SECONDS = 0.5  # between looks at the folder


class Library:
    """A folder, with a listing that is kept up to date.

    Parameters
    ----------
    folder : Folder
    notices : Notices

    Attributes
    ----------
    listing : Listing
    """

    def __init__(self, folder: Folder, notices: Notices) -> None:
        self.folder = folder
        self.listing = Listing.of(folder)
        self._notices = notices
        self._turn = asyncio.Lock()
        self._tracker = asyncio.Lock()
        self._watched_at = 0.0
        self._fault: str | None = None  # why the folder cannot be listed

    async def read(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Call `work` in its turn."""
        async with self._turn:
            return await asyncio.to_thread(work, *arguments)

    async def change(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Call `work` in its turn, and list the folder again."""
        try:
            return await self.read(work, *arguments)
        finally:
            await self.refresh()

    async def track(self, file: str) -> None:
        """Have a recording tracked, if it is a video. That may take minutes, so only other videos wait for it."""
        video = await self.read(self.folder.files.locate, file)
        if not is_video(video):
            return
        tracking = self.folder.reader.for_folder(self.folder.root).tracking(video)
        if not await asyncio.to_thread(is_tracked, video, tracking):
            async with self._tracker:
                await asyncio.to_thread(track_of, video, tracking)

    async def refresh(self) -> None:
        """List the folder again. If that fails, the last good listing stays until the fault is mended."""
        try:
            self.listing = await self.read(Listing.of, self.folder)
            self._fault = None
            self._notices.withdraw("listing")
        except KinelexError as error:
            if str(error) != self._fault:
                self._notices.add(str(error), topic="listing")
            self._fault = str(error)

    def watch(self) -> None:
        """List the folder again if another program has changed it. It may be called at any rate."""
        if time.monotonic() - self._watched_at > _WATCH_SECONDS and not self._turn.locked():
            self._watched_at = time.monotonic()
            if self.listing.outdated:
                self._notices.run(self.refresh())
