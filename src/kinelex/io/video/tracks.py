"""The tracks of videos: from the cache, or else from the feeder, here or on a cluster."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from kinelex._util.terminal import working
from kinelex.core.errors import KinelexError
from kinelex.io.video import cache
from kinelex.io.video.feeder import Tracking
from kinelex.io.video.files import is_video
from kinelex.io.video.process import TrackerCrashError, VideoTrack, borrowed_feeder, close_idle_feeders, feeder_command
from kinelex.parallel import Workers

_Advance = Callable[[float], None]


def track_of(video: Path, tracking: Tracking) -> VideoTrack:
    """A video's track, which is made if the cache lacks it."""
    place = cache.place_of(video, tracking)
    if track := cache.load(place):
        return track
    _get_ready()
    with working(f"Tracking {video.name}", total=1) as advance:
        return _track(video, tracking, place, advance)


def is_tracked(video: Path, tracking: Tracking) -> bool:
    """Whether the cache has a video's track."""
    return cache.place_of(video, tracking).exists()


def track_all(paths: Iterable[Path], tracking: Tracking, workers: Workers) -> None:
    """Bring the tracks of many videos into the cache. What is wrong with a video is told when it is read.

    Parameters
    ----------
    paths : iterable of Path
        Those that are no videos are passed over.
    tracking : Tracking
    workers : Workers
        Each runs one feeder. Those of a cluster must see the videos under the same paths.
    """
    waiting = _untracked(filter(is_video, paths), tracking)
    if not waiting:
        return
    description = f"Tracking {len(waiting)} video{'s' * (len(waiting) > 1)}"
    if workers.scheduler is None:
        _get_ready()
    with working(description, total=sum(map(_weight, waiting.values()))) as advance:
        (_on_cluster if workers.scheduler else _here)(waiting, tracking, workers, advance)


def _untracked(videos: Iterable[Path], tracking: Tracking) -> dict[Path, Path]:
    """A video for each empty place in the cache. The largest come first, so that all workers end at about one time."""
    waiting = {}
    for video in filter(os.path.isfile, videos):
        with suppress(KinelexError):
            if not (place := cache.place_of(video, tracking)).exists():
                waiting[place] = video
    return dict(sorted(waiting.items(), key=lambda item: -_weight(item[1])))


def _here(waiting: Mapping[Path, Path], tracking: Tracking, workers: Workers, advance: _Advance) -> None:
    """The feeders are processes, so threads are enough to keep several of them busy."""
    from joblib import effective_n_jobs

    stopping = threading.Event()

    def track(place: Path) -> None:
        weight = _weight(waiting[place])

        def advance_by(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            advance(share * weight)

        with suppress(TrackerCrashError):
            _track(waiting[place], tracking, place, advance_by)

    threads = ThreadPoolExecutor(effective_n_jobs(workers.jobs))
    try:
        list(threads.map(track, waiting))
    finally:
        stopping.set()
        threads.shutdown(cancel_futures=True)
        close_idle_feeders()


def _on_cluster(waiting: Mapping[Path, Path], tracking: Tracking, workers: Workers, advance: _Advance) -> None:
    cache.make_room()
    places = list(waiting)
    videos = [video.absolute() for video in waiting.values()]
    for index, track in workers.run(_for_client, tracking, videos, if_fatal=lambda _: None):
        if track:
            cache.store(places[index], track)
        advance(_weight(videos[index]))


def _for_client(tracking: Tracking, video: Path) -> VideoTrack | None:
    if not video.is_file():
        raise KinelexError(f"The cluster's workers cannot see {video}. Put the videos on a disk that they share.")
    with suppress(TrackerCrashError), borrowed_feeder() as feeder:
        return feeder.track(video, tracking, lambda _: None)
    return None


def _track(video: Path, tracking: Tracking, place: Path, advance: _Advance) -> VideoTrack:
    with borrowed_feeder() as feeder:
        track = feeder.track(video, tracking, advance)
    cache.store(place, track)
    return track


def _get_ready() -> None:
    """Fail before any work is done, and have the installation over before a progress bar shows."""
    cache.make_room()
    feeder_command()


def _weight(video: Path) -> int:
    return video.stat().st_size
