"""Keeping each video's track, under a name made from the video's content and the tracker's settings."""

import hashlib
import os
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinelex._util.atomic import atomic_write
from kinelex._util.cache_folder import cache_folder
from kinelex.core.errors import KinelexError
from kinelex.io.video.feeder import Tracking
from kinelex.io.video.process import VideoTrack

TRACKER = "mediapipe-0.10.14-1"  # the last number goes up with any change to what the feeder finds
_QUICK_TO_HASH = 2**24  # bytes


def place_of(video: Path, tracking: Tracking) -> Path:
    """Where the track of a video is kept, whatever the video is called and wherever it lies."""
    try:
        return _folder() / f"{_digest(video)}.{tracking.skeleton}.{tracking.people}.npz"
    except OSError as error:
        raise KinelexError(f"Cannot read {video}: {error.strerror}.") from error


def load(place: Path) -> VideoTrack | None:
    """The track that is kept there, unless there is none or it is damaged."""
    with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile), place.open("rb") as file:
        kept = np.load(file)
        width, height = kept["size"].tolist()
        return VideoTrack(kept["positions"], kept["times"], kept["numbers"], (width, height), str(kept["damage"]))
    return None


def store(place: Path, track: VideoTrack) -> None:
    """Keep a track, whole or not at all."""
    make_room()
    with atomic_write(place) as file:
        np.savez(file, **track._asdict())


def make_room() -> None:
    """Make the cache's folder, or say how to choose another."""
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
    if not os.access(_folder(), os.W_OK):
        raise KinelexError(f"Cannot keep the tracks of videos in {_folder()}. Set KINELEX_CACHE to another folder.")


def _folder() -> Path:
    return cache_folder() / "tracks" / TRACKER


def _digest(video: Path) -> str:
    """Of the video's content. That of a large file is kept for as long as the file is untouched."""
    status = video.stat()
    if status.st_size < _QUICK_TO_HASH:
        return _hashed(video)
    state = (str(video.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    memo = _folder() / f"{hashlib.sha256(ascii(state).encode()).hexdigest()}.digest"
    with suppress(OSError):
        return memo.read_bytes().hex()
    digest = _hashed(video)
    with suppress(KinelexError):
        make_room()
        with atomic_write(memo) as file:
            file.write(bytes.fromhex(digest))
    return digest


def _hashed(video: Path) -> str:
    with video.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
