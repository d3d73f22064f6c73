"""Finding the recording, and the track in it, that a mark speaks of."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from kinelex.core.errors import KinelexError, listing
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark

# What label files call a recording after: its video, its sound, or themselves.
_STAND_IN = re.compile(r"\.(mp4|m4v|mov|avi|mkv|mpe?g|mts|webm|wmv|wav|mp3|eaf)$")
# What trackers add to the name of the video.
_TRACKER_SUFFIX = re.compile(r"(dlc_.*|deepcut_.*|[_.-](keypoints|landmarks|poses?|json))$")


class Directory:
    """The recordings of a folder, by every name that a label file might use for them."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._folder = folder
        self._files = {file.resolve(): file for file in files}
        self._folders = {_plain(file.parent.name) for file in files} - {""}
        self._named: dict[str, list[Path]] = {}
        self._videos: dict[str, list[Path]] = {}
        for file in files:
            self._named.setdefault(_plain(file.name), []).append(file)
            stem = _plain(file.name if file.is_dir() else file.stem)
            for name in {stem, _TRACKER_SUFFIX.sub("", stem)}:
                self._videos.setdefault(name, []).append(file)

    def find(self, mark: Mark, beside: Path) -> Path:
        match self.candidates(mark, beside):
            case [file]:
                return file
            case []:
                names = " or ".join([mark.file, *mark.aliases])
                raise KinelexError(f"{mark.place}: there is no recording {names} in {self._folder}. Check the name.")
            case files:
                raise KinelexError(f"{mark.place}: {mark.file} could be any of {listing(files, 4)}. Give its path.")

    def candidates(self, mark: Mark, beside: Path) -> list[Path]:
        """By its path from the label file's folder (`beside`) or from the data's, else by its name."""
        names = [PurePosixPath(name.replace("\\", "/")) for name in (mark.file, *mark.aliases)]
        for name in names:
            for path in (beside / name, self._folder / name):
                if not _STAND_IN.search(_plain(name.name)) and name.name and os.path.exists(path):  # noqa: PTH110
                    return [self._files.get(path.resolve(), path)]
        for name in names:
            key = _plain(name.name)
            found = self._named.get(key) or self._videos.get(_STAND_IN.sub("", key), [])
            if (folder := _plain(name.parent.name)) in self._folders:  # take.csv of one folder is not another's
                found = [file for file in found if _plain(file.parent.name) == folder]
            if found:
                return [file for file in found if file.parent.resolve() == beside.resolve()] or found
        return []


def marks_by_track(marks: Sequence[Mark], tracks: Sequence[Recording]) -> dict[int, list[Mark]]:
    """The marks for each index into `tracks`. One that names nobody's track is for the first, the main person."""
    indices = {str(track.person): index for index, track in enumerate(tracks) if track.person is not None}
    grouped: dict[int, list[Mark]] = {}
    for mark in marks:
        if mark.person is not None and indices and mark.person not in indices:
            raise KinelexError(
                f"{mark.place}: there is no person {mark.person!r} in {tracks[0].title}, only {listing(indices)}."
            )
        grouped.setdefault(indices.get(mark.person or mark.subject or "", 0), []).append(mark)
    for index, group in grouped.items():
        for field in ("subject", "person"):
            if len(names := {getattr(mark, field) for mark in group} - {None}) > 1:
                raise KinelexError(
                    f"{group[0].place}: the labels give one track of {tracks[index].title} to several people "
                    f"({listing(sorted(names))}). Name each one's track as its person, or pick one with --tier."
                )
    return grouped


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
