"""What the page lists: the recordings, with and without labels, and the trash."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinelex.core.event import is_action
from kinelex.io.labels import Mark, is_background
from kinelex.io.video.files import is_video
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.inventory import Stamp, is_readable, stamp
from kinelex.live.studio.label_store import by_file, shown_labels, version_of
from kinelex.project.takes import TAKES

Entry = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """A folder at one moment.

    Attributes
    ----------
    takes : list of dict
        The `file`, `labels` and `version` of each recording that teaches. One that another label file than the
        studio's speaks of has it as its `source`.
    unlabelled : dict of str or None
        The other recordings, each with the label that its folder suggests.
    videos : set of str
        Those of both kinds that have to be tracked before they can be shown.
    trash : list of dict
    of_clips : bool
        Whether most recordings are one action throughout.
    changed : int
        When the labels were last changed, in nanoseconds.
    stamps : dict
        Of the label files and folders.
    """

    takes: list[Entry]
    unlabelled: dict[str, str | None]
    videos: set[str]
    trash: list[Entry]
    of_clips: bool
    changed: int
    stamps: dict[Path, Stamp]

    @classmethod
    def of(cls, folder: Folder) -> "Listing":
        """Look at a folder."""
        label_files = folder.files.label_files()
        folders = folder.files.folders()
        stamps = {path: stamp(path) for path in (*label_files, *folders)}  # first, so that no change is missed
        deciding = label_files or [path for path in folders if path != folder.root]
        changed = max((found[0] for path in deciding if (found := stamps[path])), default=0)

        marks = by_file(folder.labels.marks())
        paths = _paths_of(folder, marks)
        videos = {file for file, path in paths.items() if is_video(path)}
        left = [file for file in paths if file not in marks]
        backgrounds = [file for file in left if is_background(Path(file).parts[0])]  # training takes these as they lie
        marks |= {file: [] for file in backgrounds}
        sources = {mark.file: mark.place for mark in folder.labels.imported()}
        takes = [
            {"file": file, "labels": shown_labels(own), "version": version_of(own), "source": sources.get(file)}
            | {"video": file in videos}
            for file, own in marks.items()
        ]
        clips = {file: own[0].label for file, own in marks.items() if own and _is_clip(own[0])}
        of_clips = 2 * len(clips) > sum(bool(take["labels"]) for take in takes)
        suggested = _labels_of_folders(clips)
        unlabelled = {file: suggested.get(Path(file).parent) for file in left if file not in marks}
        return cls(takes, unlabelled, videos, folder.trash.listing(), of_clips, changed, stamps)

    @property
    def outdated(self) -> bool:
        """Whether a label file has changed since, or a file has come or gone."""
        return any(stamp(path) != before for path, before in self.stamps.items())


def _is_clip(mark: Mark) -> bool:
    return mark.start is None and is_action(mark.label)


def _paths_of(folder: Folder, marks: dict[str, list[Mark]]) -> dict[str, Path]:
    """Each recording by the name that its marks have for it, or else by its own."""
    recordings = folder.files.recordings()
    paths = {folder.files.name(path): path for path in recordings} if recordings and is_readable(recordings[0]) else {}
    directory = folder.files.directory()
    for file in marks.keys() - paths.keys():
        for path in directory.candidates(marks[file][0], folder.root):
            if (name := folder.files.name(path)) not in marks:
                paths.pop(name, None)
            paths[file] = path
    return paths


def _labels_of_folders(clips: dict[str, str]) -> dict[Path, str]:
    """The label of each folder whose clips all have the same."""
    found: dict[Path, set[str]] = {}
    for file, label in clips.items():
        found.setdefault(Path(file).parent, set()).add(label)
    return {place: min(labels) for place, labels in found.items() if len(labels) == 1 and place.name not in ("", TAKES)}
