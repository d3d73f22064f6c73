"""Which files are recordings, and which of their people and joints to use."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from kinelex import io
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.limits import MAX_TRACKED
from kinelex.core.nouns import noun_for
from kinelex.core.read_options import ReadOptions
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.conventions import Knowledge, Precedent
from kinelex.io.labels import ANNOTATOR_SUFFIXES, TABLE_NAMES, is_label_file
from kinelex.io.video.feeder import Tracking
from kinelex.io.video.files import is_video
from kinelex.io.video.tracks import track_all, track_of
from kinelex.parallel import Workers
from kinelex.project.grouping import Grouping, Tracks, asked_grouping, evident_grouping
from kinelex.project.outputs import BACKUP_SUFFIX
from kinelex.project.takes import options_for
from kinelex.project.videos import untracked_videos

MAIN = "main"
EVERYBODY = "all"
SKELETON_FILE = "skeleton.json"
_SLEAP_EXPORT = re.compile(r"(\.slp)?(\.\d{3}_.*)?\.analysis\.(h5|csv)$")
_TEXT = (".csv", ".tsv", ".txt", ".json")
_PROJECT_DEPTH = 3  # folders above a recording, as in project/label/subject/take.csv
_HERE = Workers()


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
        An id, several with commas between them, "main" or "all".
    remembered : ReadOptions, optional
        The options of a model's training, which fill in for `options` in the files that they fit.
    precedent : kinelex.io.Precedent, optional
        How that model's training files were read.
    together : bool or Grouping, optional
        Whether the bodies of a file are one group, or which group they are. By default `project.load` takes them as
        one if every labelled file holds the same several bodies throughout, and the labels name none of them.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    joints: Sequence[str] = ()
    person: str | None = None
    remembered: ReadOptions | None = None
    precedent: Precedent | None = None
    together: bool | Grouping | None = None

    def __post_init__(self) -> None:
        if self.together and self.person == MAIN:
            cause = "--together joins several" if self.together is True else "the model was trained on several together"
            raise KinelexError(f"--person main picks one body, but {cause}. Leave it out, or name them: --person A,B.")

    def __call__(self, path: Path) -> list[Recording]:
        """The chosen people of a file, the main one first; or their group."""
        return self.joined(self.chosen(self.everybody(path)))

    def joined(self, tracks: list[Recording]) -> list[Recording]:
        """The tracks of one file: as one group if they are `together`, and else as they are."""
        grouping = self.grouping([tracks]) if self.together else None
        return [grouping.join(tracks)] if grouping else tracks

    def grouping(self, files: Sequence[Tracks], labels_name_bodies: bool = False) -> Grouping | None:
        """The group that the chosen tracks of each of these files make, if they make one."""
        if isinstance(self.together, Grouping):
            return self.together
        if self.together:
            return asked_grouping(files) if files else None
        is_open = self.together is None and self.person is None and not labels_name_bodies
        return evident_grouping(files) if is_open else None

    def for_folder(self, data: Path) -> "Reader":
        """Unless a skeleton is given, a project's own skeleton file describes the recordings that it fits.

        `data` is the project's folder or one of its recordings. For a recording, a model's skeleton comes first.
        """
        remembered = self.remembered or ReadOptions()
        skeleton = _skeleton_in(data) if is_collection(data) else remembered.skeleton or _skeleton_above(data)
        return replace(self, remembered=replace(remembered, skeleton=skeleton)) if skeleton else self

    def options_to_remember(self, data: Path) -> ReadOptions:
        """What a model that is trained on `data` must keep, to read later files as it read those."""
        remembered = self.for_folder(data).remembered or ReadOptions()
        return replace(self.options, skeleton=self.options.skeleton or remembered.skeleton)

    def everybody(self, path: Path) -> list[Recording]:
        """All people of a file, with the chosen joints."""
        return [with_joints(track, self.joints) for track in self.contents(path).people]

    def contents(self, path: Path) -> io.Contents:
        """What one file holds."""
        return io.read_file(path, *self._options_for(path), self.precedent)

    def contents_of_all(
        self, paths: Sequence[Path], progress: Callable[[list[Path]], Iterable[Path]] = iter, workers: Workers = _HERE
    ) -> dict[Path, io.Contents | KinelexError]:
        """What each file holds, or what is wrong with it. Files of one tracker get the same skeleton and axes."""
        self.track(paths, workers)
        alike: dict[tuple[ReadOptions, ReadOptions | None], list[Path]] = {}
        for path in paths:
            alike.setdefault(self._options_for(path), []).append(path)
        found: dict[Path, io.Contents | KinelexError] = {}
        for options, group in alike.items():
            read = io.read_together(progress(group), *options, self.precedent)
            found.update(zip(group, read.values(), strict=True))
        return {path: found[path] for path in paths}

    def track(self, paths: Sequence[Path], workers: Workers = _HERE) -> None:
        """Have the videos among these files tracked, with one progress bar, so that reading them takes no time."""
        if videos := list(filter(is_video, paths)):
            track_all(videos, self.tracking(videos[0]), workers)

    def tracking(self, video: Path) -> Tracking:
        """What a video is searched for."""
        given, remembered = self._options_for(video)
        return Knowledge(given, remembered or ReadOptions(), self.precedent).tracking

    def is_damaged_video(self, path: Path) -> bool:
        """Whether it is a video of which only a part can be decoded, or none."""
        return is_video(path) and bool(track_of(path, self.tracking(path)).damage)

    def chosen(self, tracks: list[Recording]) -> list[Recording]:
        """Those that `person` picks; by default, all."""
        if self.person in (None, MAIN, EVERYBODY):
            return tracks[:1] if self.person == MAIN else tracks
        ids = [str(track.person).casefold() for track in tracks]
        given = str(self.person)
        names = [given] if given.casefold() in ids else [name.strip() for name in given.split(",")]
        if lacking := [name for name in names if name.casefold() not in ids]:
            known = listing([MAIN, *(track.person for track in tracks if track.person is not None)])
            noun = noun_for(tracks[0].skeleton)
            raise KinelexError(f"{tracks[0].title}: there is no {noun.one} {lacking[0]!r}. --person can be: {known}.")
        wanted = {name.casefold() for name in names}
        return [track for track, name in zip(tracks, ids, strict=True) if name in wanted]

    def _options_for(self, path: Path) -> tuple[ReadOptions, ReadOptions | None]:
        """A group's video is searched for as many people as the group has, or else for two."""
        remembered = self.remembered or ReadOptions()
        if not (self.together and is_video(path)) or remembered.people:
            return options_for(path, self.options, self.remembered)
        bodies = self.together.bodies if isinstance(self.together, Grouping) else 2
        return self.options, replace(remembered, people=min(bodies, MAX_TRACKED))


def with_joints(recording: Recording, patterns: Sequence[str]) -> Recording:
    """Only the joints that match a name or a pattern such as "left_*"; with no patterns, all of them."""
    joints = recording.skeleton.member.joints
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
    videos = []
    label_files = []
    others = []
    accounted_for = {path.resolve() for path in known}
    for path in _entries(folder, set()):
        if path == folder / SKELETON_FILE:
            continue
        if is_video(path):
            videos.append(path)
        elif is_label_file(path):
            label_files.append(path)
        elif io.is_recording(path):
            recordings.append(path)
        elif path.suffix not in (".klx", BACKUP_SUFFIX) and path.resolve() not in accounted_for:
            others.append(path)
    if videos:
        recordings = sorted(recordings + untracked_videos(folder, videos, recordings))
    if not recordings and (suffixes := Counter(path.suffix for path in others if path.suffix.lower() in _TEXT)):
        # The reader's options may make sense of them; if not, its error says what is wrong.
        recordings = [path for path in others if path.suffix == suffixes.most_common(1)[0][0]]
        others = sorted(set(others) - set(recordings))
    if not recordings:
        raise KinelexError(f"There are no recordings in {folder}.")
    if copies := _exports(recordings):
        note(f"Left out what is also there in the tracker's own format: {listing((path.name for path in copies), 5)}.")
        recordings = [path for path in recordings if path not in copies]
    if others:
        note(f"Left out what is no recording: {listing((path.relative_to(folder) for path in others), 5)}.")
    return recordings, label_files


def recordings_in(paths: Sequence[Path], known: Collection[Path] = ()) -> list[Path]:
    """The same paths, each once, with the recordings of a folder in place of the folder."""
    found = (survey(path, known)[0] if is_collection(path) else [path] for path in paths)
    return list(dict.fromkeys(file for files in found for file in files))


def is_collection(path: Path) -> bool:
    """Whether it is a folder of recordings, rather than a file or a folder of one recording's frames."""
    return path.is_dir() and not io.is_recording(path)


def _skeleton_in(folder: Path) -> Skeleton | None:
    return io.to_skeleton(folder / SKELETON_FILE) if (folder / SKELETON_FILE).is_file() else None


def _skeleton_above(recording: Path) -> Skeleton | None:
    """That of the nearest skeleton file. Nobody named its folder, so one that cannot be read stops nothing."""
    for folder in (recording.parent.resolve() / recording.name).parents[:_PROJECT_DEPTH]:
        try:
            if skeleton := _skeleton_in(folder):
                return skeleton
        except KinelexError as error:
            note(f"Did not use the {SKELETON_FILE} in {folder}. {error}")
    return None


def _exports(recordings: list[Path]) -> dict[Path, None]:
    """The tables that DeepLabCut and SLEAP write beside their own file of the same poses."""
    originals = {path.with_suffix("") for path in recordings if path.suffix.lower() in (".h5", ".slp")}
    exports: dict[Path, None] = {}
    for path in recordings:
        name = path.with_name(_SLEAP_EXPORT.sub("", path.name))
        if (path.suffix.lower() == ".csv" and path.with_suffix("") in originals) or (
            name != path and name in originals
        ):
            exports[path] = None
    return exports


def _entries(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Files, folders of frames and empty folders. A link back to a folder `above` is not followed."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")) or path.name in ("Thumbs.db", "desktop.ini"):
            continue
        if not is_collection(path) or not any(path.iterdir()):
            yield path
        elif path.resolve() not in (chain := above | {folder.resolve()}):
            yield from _entries(path, chain)
