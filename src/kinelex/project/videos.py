"""A project's videos: which of them are recordings, and which are of no use."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from kinelex import io
from kinelex.core.errors import KinelexError, listing, note, without_notes
from kinelex.io.video.files import is_video, names_a_kind, video_names

_WORD = re.compile(r"[^\W_]+")

_Source = tuple[tuple[str, ...], ...]  # the folders that tell whose it is, and the words of its name


class TracksByVideo:
    """Finds the tracks of a video among those in a folder. Scripts put words of their own around the video's name."""

    def __init__(self, folder: Path, tracks: Sequence[Path]) -> None:
        self._folder = folder
        self._tracks: dict[_Source, set[Path]] = {}
        for track in tracks:
            for name in video_names(track):
                for words in _cores(_words(name)):
                    self._tracks.setdefault((self._place(track), words), set()).add(track)

    def of(self, video: Path) -> list[Path]:
        """The tracks that seem to be of this video."""
        return sorted(self._tracks.get((self._place(video), _words(video_names(video)[0])), ()))

    def _place(self, file: Path) -> tuple[str, ...]:
        way = Path(os.path.relpath(file.parent, self._folder))
        return tuple(name.casefold() for name in way.parts if not names_a_kind(name))


def untracked_videos(folder: Path, videos: Sequence[Path], tracks: Sequence[Path]) -> list[Path]:
    """The videos that add to the tracks in a folder. A note names the others."""
    index = TracksByVideo(folder, tracks)
    new = [video for video in videos if not index.of(video)]
    if tracked := sorted(set(videos) - set(new)):
        note(f"Used the tracks that are there in place of the videos {_listed(folder, tracked)}.")
    if new and tracks and not _is_from_mediapipe(tracks[0]):
        note(f"The recordings are another tracker's, so these videos were left out: {_listed(folder, new)}.")
        return []
    return new


def without_useless_videos(files: Mapping[Path, io.Contents | KinelexError]) -> dict[Path, io.Contents | KinelexError]:
    """Without the videos that cannot be read or show nobody, which notes name. Unlike a table, they cannot be mended.

    If no file would be left, all are, so that their errors are told.
    """
    useless = {path: contents for path, contents in files.items() if is_video(path) and not _shows_somebody(contents)}
    if len(useless) == len(files):
        return dict(files)
    for path, contents in useless.items():
        note(f"Left out {contents}" if isinstance(contents, KinelexError) else f"Left out {path}, which shows nobody.")
    return {path: contents for path, contents in files.items() if path not in useless}


def _cores(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Every run of the words that leaves out no number: squat_2.csv is not a track of squat.mp4."""
    for start, stop in combinations(range(len(words) + 1), 2):
        if not any(map(str.isdecimal, words[:start] + words[stop:])):
            yield words[start:stop]


def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name))


def _is_from_mediapipe(track: Path) -> bool:
    with without_notes():  # its notes come when it is read with the user's options
        (contents,) = io.read_together([track]).values()
    return isinstance(contents, io.Contents) and str(contents.people[0].skeleton.name).startswith("mediapipe")


def _shows_somebody(contents: io.Contents | KinelexError) -> bool:
    return isinstance(contents, io.Contents) and bool(contents.people[0].seen.any())


def _listed(folder: Path, videos: Sequence[Path]) -> str:
    return listing((video.relative_to(folder) for video in videos), 5)
