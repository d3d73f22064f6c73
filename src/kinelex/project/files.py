"""Which files are recordings, and which of their people and joints to use."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from kinelex import io
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.read_options import ReadOptions
from kinelex.core.recording import Recording
from kinelex.io.inference.conventions import Precedent
from kinelex.io.labels import ANNOTATOR_SUFFIXES, TABLE_NAMES, is_label_file

MAIN = "main"
EVERYBODY = "all"
SKELETON_FILE = "skeleton.json"
_TEXT = (".csv", ".tsv", ".txt", ".json")


@dataclass(frozen=True)
class Reader:
    """Reads the people of a project's files.

    Parameters
    ----------
    options : ReadOptions, optional
        What the files cannot tell.
    joints : sequence of str, optional
        Names or patterns such as "left_*". By default, all joints.
    person : str, optional
        An id, "main" or "all".
    remembered : ReadOptions, optional
        The options of a model's training, which fill in for `options` in the files that they fit.
    precedent : kinelex.io.Precedent, optional
        How that model's training files were read.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    joints: Sequence[str] = ()
    person: str | None = None
    remembered: ReadOptions | None = None
    precedent: Precedent | None = None

    def __call__(self, path: Path) -> list[Recording]:
        return self.chosen(self.everybody(path))

    def for_folder(self, folder: Path) -> "Reader":
        """Unless a skeleton is given, a project's own skeleton file describes the recordings that it fits."""
        if not (folder / SKELETON_FILE).is_file():
            return self
        return replace(
            self, remembered=replace(self.remembered or ReadOptions(), skeleton=io.to_skeleton(folder / SKELETON_FILE))
        )

    def everybody(self, path: Path) -> list[Recording]:
        contents = io.read_file(path, self.options, self.remembered, self.precedent)
        return [with_joints(track, self.joints) for track in contents.people]

    def together(self, paths: Iterable[Path]) -> dict[Path, "io.Contents | KinelexError"]:
        """What each file holds, or what is wrong with it. Files of one tracker get the same skeleton and axes."""
        return io.read_together(paths, self.options, self.remembered, self.precedent)

    def chosen(self, tracks: list[Recording]) -> list[Recording]:
        if self.person in (None, MAIN, EVERYBODY):
            return tracks[:1] if self.person == MAIN else tracks
        if picked := [track for track in tracks if str(track.person).casefold() == str(self.person).casefold()]:
            return picked
        known = listing([MAIN, *(track.person for track in tracks if track.person is not None)])
        raise KinelexError(f"{tracks[0].title}: there is no person {self.person!r}. --person can be: {known}.")


def with_joints(recording: Recording, patterns: Sequence[str]) -> Recording:
    """Only the joints that match a name or a pattern such as "left_*"; with no patterns, all of them."""
    joints = recording.skeleton.joints
    matches = {
        each: [j for j in joints if j == each or fnmatchcase(j.casefold(), each.casefold())] for each in patterns
    }
    if lacking := [pattern for pattern, found in matches.items() if not found]:
        raise KinelexError(f"{recording.title}: it has no joint {listing(lacking)}. It has: {listing(joints, 140)}.")
    wanted = {joint for found in matches.values() for joint in found}
    return recording.select([joint for joint in joints if joint in wanted]) if patterns else recording


def labels_beside(file: Path) -> list[Path]:
    """The label file that goes with a single recording, if there is one."""
    names = (*(file.stem + suffix for suffix in ANNOTATOR_SUFFIXES), *TABLE_NAMES)
    return [path for name in names if (path := file.parent / name).is_file()][:1]


def survey(folder: Path, known: Collection[Path] = ()) -> tuple[list[Path], list[Path]]:
    """The recordings and the label files at any depth. Other files are noted, unless they are hidden or `known`."""
    recordings = []
    label_files = []
    others = []
    accounted_for = {path.resolve() for path in known}
    for path in _entries(folder, set()):
        if path == folder / SKELETON_FILE:
            continue
        if is_label_file(path):
            label_files.append(path)
        elif io.is_recording(path):
            recordings.append(path)
        elif path.suffix != ".klx" and path.resolve() not in accounted_for:
            others.append(path)
    if not recordings and (suffixes := Counter(path.suffix for path in others if path.suffix.lower() in _TEXT)):
        # The reader's options may make sense of them; if not, its error says what is wrong.
        recordings = [path for path in others if path.suffix == suffixes.most_common(1)[0][0]]
        others = sorted(set(others) - set(recordings))
    if not recordings:
        raise KinelexError(f"There are no recordings in {folder}.")
    if others:
        note(f"Left out what is no recording: {listing((path.relative_to(folder) for path in others), 5)}.")
    return recordings, label_files


def recordings_in(paths: Sequence[Path]) -> list[Path]:
    """The same paths, each once, with the recordings of a folder in place of the folder."""
    found = (survey(path)[0] if is_collection(path) else [path] for path in paths)
    return list(dict.fromkeys(file for files in found for file in files))


def is_collection(path: Path) -> bool:
    """Whether it is a folder of recordings, rather than a file or a folder of one recording's frames."""
    return path.is_dir() and not io.is_recording(path)


def _entries(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Files, folders of frames and empty folders. A link back to a folder `above` is not followed."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")) or path.name in ("Thumbs.db", "desktop.ini"):
            continue
        if not is_collection(path) or not any(path.iterdir()):
            yield path
        elif path.resolve() not in (chain := above | {folder.resolve()}):
            yield from _entries(path, chain)
