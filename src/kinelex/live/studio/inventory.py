"""The files of a project folder, and the one safe way to them."""

import os
from collections.abc import Iterator
from pathlib import Path

from kinelex import io
from kinelex.core.errors import KinelexError
from kinelex.io.labels import Mark, is_label_file
from kinelex.io.video.files import is_video
from kinelex.project.files import survey
from kinelex.project.matching import Directory

Stamp = tuple[int, int] | None


class Inventory:
    """What lies in a folder, at any depth, and is not hidden.

    Parameters
    ----------
    root : Path
        An absolute path without links.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._surveyed: list[tuple[Path, list[str]]] = []
        self._recordings: list[Path] = []
        self._directory = Directory(root, [])

    def path(self, *parts: str | Path) -> Path:
        """The one way to a file, which no name and no link leads out of."""
        path = self.root.joinpath(*parts)
        if "\0" in str(path) or not path.resolve().is_relative_to(self.root):
            raise KinelexError(f"{Path(*parts)} lies outside {self.root}. Copy it into the folder.")
        return path

    def name(self, path: Path) -> str:
        """What the page and the label table call a file."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def folders(self) -> list[Path]:
        """The root, and all below it."""
        return [folder for folder, _ in self._walk()]

    def label_files(self) -> list[Path]:
        """The label tables, and ELAN's and BORIS's files."""
        return sorted(
            self.path(folder, name) for folder, names in self._walk() for name in names if is_label_file(name)
        )

    def recordings(self) -> list[Path]:
        """Those that training would find."""
        self._survey()
        return self._recordings

    def directory(self) -> Directory:
        """The recordings, by every name that a label file might use for them."""
        self._survey()
        return self._directory

    def locate(self, file: str) -> Path:
        """The recording that the label table calls `file`."""
        if self.path(file).is_file() and io.is_recording(self.path(file)):
            return self.path(file)
        return self.path(self.directory().find(Mark(file, "", place="The label table"), self.root))

    def _survey(self) -> None:
        """It opens every file, so it is done again only when one has come or gone."""
        present = list(self._walk())
        if present == self._surveyed:
            return
        try:
            self._recordings = survey(self.root)[0]
        except KinelexError:  # a new project has none
            self._recordings = []
        self._directory = Directory(self.root, self._recordings)
        self._surveyed = present

    def _walk(self) -> Iterator[tuple[Path, list[str]]]:
        for folder, inner, names in os.walk(self.root):
            inner[:] = _visible(inner)
            yield Path(folder), _visible(names)


def is_readable(path: Path) -> bool:
    """Whether a file is a recording or a video. In a folder that has neither, `recordings` offers any text file."""
    return is_video(path) or io.is_recording(path)


def stamp(path: Path) -> Stamp:
    """When a file was last changed, and its size."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "__MACOSX")))
