"""Which files are videos, and which video a recording was tracked from."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

VIDEO_SUFFIXES = tuple(".mp4 .m4v .mov .webm .mkv .avi .mpg .mpeg .mts .m2ts .wmv .3gp".split())

_DEEPEST = 3  # levels of folders that a tree of poses and its twin of videos may have
# What trackers add to the name of the video.
TRACKER_SUFFIX = re.compile(r"(dlc_.*|deepcut_.*|[_.-](keypoints|landmarks|poses?|json|analysis|predictions))$")
# Folders that say what kind of file they hold, and not whose or which.
_KIND_OF_FILE = re.compile(
    r"((raw|video|movie|media|audio|footage|clip|take|recording|pose|keypoint|landmark|skeleton|track|tracking|data"
    r"|output|result|file|csv|json|label|annotation|elan|boris)s?[ _-]?)+"
)


def is_video(path: Path) -> bool:
    """Whether a file's name is that of a video."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112 - it never raises


def video_of(recording: Path) -> Path | None:
    """The video that a recording was tracked from.

    Parameters
    ----------
    recording : Path
        A tracker's file, its folder of frames, or a video.

    Returns
    -------
    Path or None
        The recording itself if it is a video. Otherwise the video that has its name, less what trackers add to that.
        It may lie beside the recording, or in a folder such as videos/: videos/bob/ goes with poses/bob/.
    """
    if is_video(recording):
        return recording
    names = video_names(recording)
    for folder in _folders_near(recording.parent):
        found = {_plain(path.stem): path for path in _by_preference(filter(is_video, _listing(folder)))}
        if video := next((found[name] for name in names if name in found), None):
            return video
    return None


def video_names(recording: Path) -> list[str]:
    """What a recording's video may be called, without its suffix and in lower case; the likelier first."""
    stem = _plain(recording.name if recording.is_dir() else recording.stem)
    bare = Path(TRACKER_SUFFIX.sub("", stem))
    return list(dict.fromkeys([stem, bare.stem if bare.suffix in VIDEO_SUFFIXES else bare.name]))


def names_a_kind(folder: str) -> bool:
    """Whether a folder's name, such as "raw videos", only says what kind of file it holds."""
    return _KIND_OF_FILE.fullmatch(_plain(folder)) is not None


def _folders_near(folder: Path) -> Iterator[Path]:
    """For poses/bob: itself, poses/bob/videos, bob, videos/bob, and so on."""
    yield from _with_kinds(folder)
    whole = Path(os.path.abspath(folder))  # noqa: PTH100 - links are left as they are
    if kind := next((above for above in [whole, *whole.parents][:_DEEPEST] if names_a_kind(above.name)), None):
        yield from (top / whole.relative_to(kind) for top in _with_kinds(kind.parent))


def _with_kinds(folder: Path) -> list[Path]:
    return [folder, *(path for path in _listing(folder) if names_a_kind(path.name) and path.is_dir())]


def _by_preference(videos: Iterable[Path]) -> list[Path]:
    """Those that browsers play best come last."""
    return sorted(videos, key=lambda video: -VIDEO_SUFFIXES.index(video.suffix.lower()))


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
