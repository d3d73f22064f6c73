"""Finding the recording, and the track in it, that a mark speaks of."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from kinelex._util.names import legible
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.nouns import noun_for
from kinelex.core.recording import Recording
from kinelex.io.labels import Mark
from kinelex.io.video.files import TRACKER_SUFFIX, VIDEO_SUFFIXES, is_video, names_a_kind
from kinelex.project.merging import merged
from kinelex.project.videos import TracksByVideo

# What label files call a recording after: its video, its sound, or themselves.
_STAND_IN = re.compile(f"({'|'.join(map(re.escape, (*VIDEO_SUFFIXES, '.wav', '.mp3', '.eaf')))})$")
_ROOT = re.compile(r"\.\.|/+|[a-z]:")


class Directory:
    """The recordings of a folder, by every name that a label file might use for them.

    `named` are marks for all the recordings that the label files speak of, each with its label file's folder.
    """

    def __init__(self, folder: Path, files: Sequence[Path], named: Iterable[tuple[Mark, Path]] = ()) -> None:
        self._folder = folder
        self._files = {file.resolve(): file for file in files}
        self._respelled = {legible(str(path)): file for path, file in self._files.items() if _is_undecodable(path)}
        self._children: dict[Path, set[Path]] = {}
        self._descendants: dict[str, set[Path]] = {}  # by the name of each folder above them
        for file in files:
            self._children.setdefault(file.parent.resolve(), set()).add(file)
            for name_above in _telling(file.absolute().parent):
                self._descendants.setdefault(name_above, set()).add(file)
        self._folders_by_name: dict[str, set[str]] = {}  # what the label files say of where each name lies
        for mark, beside in named:
            for name in _names(mark):
                self._folders_by_name.setdefault(_plain(name.name), set()).update(self._said(mark, name, beside))
        self._said_folders = set().union(*self._folders_by_name.values())
        self._named: dict[str, set[Path]] = {}
        self._videos: dict[str, set[Path]] = {}
        for file in files:
            self._named.setdefault(_plain(file.name), set()).add(file)
            stem = _plain(file.name if file.is_dir() else file.stem)
            for video in {stem, TRACKER_SUFFIX.sub("", stem)}:
                self._videos.setdefault(video, set()).add(file)

    def find(self, mark: Mark, beside: Path) -> Path:
        """The one candidate, or an error that says why there is none."""
        match self.candidates(mark, beside):
            case [file]:
                self._note_other_folder(mark, file)
                return file
            case []:
                names = " or ".join([mark.file, *mark.aliases])
                raise KinelexError(f"{mark.place}: there is no recording {names} in {self._folder}. Check the name.")
            case files:
                raise KinelexError(f"{mark.place}: {mark.file} could be any of {listing(files, 4)}. Give its path.")

    def candidates(self, mark: Mark, beside: Path) -> list[Path]:
        """By its path from the label file's folder (`beside`) or from the data's, else by its name."""
        for name in _names(mark):
            for path in (beside / name, self._folder / name):
                exists = name.name and os.path.exists(path)  # noqa: PTH110
                if exists and (not _STAND_IN.search(_plain(name.name)) or path.resolve() in self._files):
                    return [self._files.get(path.resolve(), path)]
                if self._respelled and (file := self._respelled.get(legible(os.path.realpath(path)))):
                    return [file]
        for name in _names(mark):
            namesakes = self._namesakes(name)
            if there := namesakes & self._children.get((beside / name).parent.resolve(), set()):
                return sorted(there)
            said = self._said(mark, name, beside)
            if said and said[-1] in self._descendants:  # take.csv of one folder is not another's
                namesakes = namesakes & self._descendants[said[-1]]
            if found := [file for file in sorted(namesakes) if not self._lies_elsewhere(file, name, said, beside)]:
                shared = {file: len(set(said) & set(_telling(file.absolute().parent))) for file in found}
                most = max(shared.values())
                return [file for file in found if shared[file] == most]
        videos = (top / name for name in _names(mark) for top in (beside, self._folder))
        present = next((video for video in videos if is_video(video) and os.path.exists(video)), None)  # noqa: PTH110
        return self._tracks_by_video.of(present) if present else []

    @cached_property
    def _tracks_by_video(self) -> TracksByVideo:
        return TracksByVideo(self._folder, [file for file in self._files.values() if not is_video(file)])

    def is_about_another(self, mark: Mark, beside: Path) -> bool:
        """Of a mark that fits no recording here: whether it names another that exists, or a namesake elsewhere."""
        return bool(self.candidates(mark, beside)) or any(map(self._namesakes, _names(mark)))

    def _note_other_folder(self, mark: Mark, file: Path) -> None:
        """Nothing tells bob/ and alice/ from study/ and mediapipe/, so the user is shown what was taken for what."""
        theirs = _telling(_posix(mark.video_folder) / _posix(mark.file).parent)
        ours = _telling(_below(file.parent, self._folder))
        if theirs and ours and theirs[-1] not in _telling(file.absolute().parent) and ours[-1] not in theirs:
            note(f"Took the labels of the videos in a folder {theirs[-1]} for the recordings in {file.parent}.")

    def _namesakes(self, name: PurePosixPath) -> set[Path]:
        key = _plain(name.name)
        if _STAND_IN.search(key):  # in one folder it may be the video that is there, and in another its track
            return self._videos.get(_STAND_IN.sub("", key), set())
        return self._named.get(key) or self._videos.get(key, set())

    def _said(self, mark: Mark, name: PurePosixPath, beside: Path) -> list[str]:
        """The folders that go with a name: the label file's own, the video's, and those in the name."""
        return [*_telling(_below(beside, self._folder)), *_telling(_posix(mark.video_folder)), *_telling(name.parent)]

    def _lies_elsewhere(self, file: Path, name: PurePosixPath, said: list[str], beside: Path) -> bool:
        """Whether the folders show that a file only shares the name, as alice/take1.csv does with bob/take1.csv."""
        actual = _telling(file.absolute().parent)
        if not (foreign := [folder for folder in said if folder not in actual]):
            return False
        # Folders above the project say nothing, since projects are moved and renamed.
        inner = _telling(_below(file.parent, self._folder)) + _telling(_below(file.parent, beside))
        unsaid = set(inner) - set(said)
        if _numbered_alike(foreign[-1], unsaid):
            return True
        # Videos and label files are often kept apart from the recordings, so their folders count only beside others.
        is_video_elsewhere = bool(_STAND_IN.search(_plain(name.name))) and PureWindowsPath(name).anchor != ""
        if unsaid and not is_video_elsewhere and set(foreign) & set(_telling(name.parent)):
            return True
        parent = set(actual[-1:]) - set(said)
        return bool(unsaid & self._said_folders or parent & self._folders_by_name.get(_plain(name.name), set()))


def marks_by_track(
    marks: Sequence[Mark], tracks: Sequence[Recording], by_default: Sequence[int] = (0,)
) -> dict[int, list[Mark]]:
    """The marks for each index into `tracks`. One that names nobody's track is for each of `by_default`."""
    indices = {str(track.person): index for index, track in enumerate(tracks) if track.person is not None}
    grouped: dict[int, list[Mark]] = {}
    for mark in marks:
        if mark.person is not None and indices and mark.person not in indices:
            noun = noun_for(tracks[0].skeleton)
            raise KinelexError(
                f"{mark.place}: there is no {noun.one} {mark.person!r} in {tracks[0].title}, only {listing(indices)}."
            )
        named = indices.get(mark.person or mark.subject or "")
        for index in by_default if named is None else [named]:
            grouped.setdefault(index, []).append(mark)
    for index, group in grouped.items():
        for field in ("subject", "person"):
            if len(names := {getattr(mark, field) for mark in group} - {None}) > 1:
                raise KinelexError(
                    f"{group[0].place}: the labels give one track of {tracks[index].title} to several performers "
                    f"({listing(sorted(names))}). Name each one's track as its person, or pick one with --tier."
                )
    return {index: merged(group, tracks[index]) for index, group in grouped.items()}


def names_a_body(marks: Sequence[Mark], tracks: Sequence[Recording]) -> bool:
    """Whether the marks of a file say who does what: by a track's id, or by having several subjects."""
    subjects = {mark.subject for mark in marks} - {None}
    ids = {str(track.person) for track in tracks}
    return any(mark.person for mark in marks) or len(subjects) > 1 or bool(subjects & ids)


def marks_of_group(marks: Sequence[Mark], tracks: Sequence[Recording], group: Recording) -> list[Mark]:
    """Whatever one of its bodies does is the group's. Only a subject who is none of them stays."""
    if names_a_body([replace(mark, person=None) for mark in marks], tracks):
        marks = [replace(mark, subject=None) for mark in marks]
    return merged([replace(mark, person=None) for mark in marks], group)


def _names(mark: Mark) -> list[PurePosixPath]:
    return [_posix(name) for name in (mark.file, *mark.aliases)]


def _posix(path: str) -> PurePosixPath:
    return PurePosixPath(path.replace("\\", "/"))


def _below(path: Path, top: Path) -> Path:
    """The way from `top` down to `path`, which is empty if there is none."""
    path, top = (Path(os.path.normpath(each.absolute())) for each in (path, top))
    return path.relative_to(top) if path.is_relative_to(top) else Path()


def _telling(folder: PurePath) -> list[str]:
    """The names along a path that may tell recordings apart."""
    return [name for name in map(_plain, folder.parts) if not (names_a_kind(name) or _ROOT.fullmatch(name))]


def _numbered_alike(name: str, others: Iterable[str]) -> bool:
    """Whether one of the others differs from the name only in its numbers, as s01 does from s02 but not from s1."""
    words = re.split(r"\d+", name)
    numbers = list(map(int, re.findall(r"\d+", name)))
    alike = (other for other in others if re.split(r"\d+", other) == words)
    return any(list(map(int, re.findall(r"\d+", other))) != numbers for other in alike)


def _is_undecodable(path: Path) -> bool:
    """Such a path cannot stand in a label file as it is."""
    return legible(str(path)) != str(path)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", legible(name)).casefold()
