"""The one rule for writing where a file is already.

A model, a page or a table of results replaces one of its own kind that Kinelex wrote. Labels replace labels, which are
first kept as a backup if they change. Anything else is refused unless forced, and an input is refused even then.

Call `check_outputs` before the work, and write inside `replacing`.
"""

import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from itertools import count
from pathlib import Path

from kinelex import io
from kinelex._util.atomic import copy_permissions
from kinelex.core.errors import KinelexError, note
from kinelex.io.labels import read_labels

BACKUP_SUFFIX = ".bak"


class Content(Enum):
    """What a file holds. Each value names it in a message."""

    NOTHING = "nothing"
    MODEL = "a Kinelex model"
    PAGE = "a page or a GIF that Kinelex drew"
    LABELS = "labels"
    FRAMES = "the probabilities of frames"
    SUMMARY = "a summary of events"
    RECORDING = "a recording"
    OTHER = "something that is not known to be Kinelex's"


_OPENING_BYTES = 2**16
_OPENINGS = [
    (Content.PAGE, rb'<!doctype html>.*? \xc2\xb7 Kinelex</title>\s*<style>.*<main>\s*<p class="brand">Kinelex</p>'),
    (Content.PAGE, rb"GIF89a.*!\xfe\x10Drawn by Kinelex"),
    (Content.LABELS, rb"(\xef\xbb\xbf)?\s*<.*<ANNOTATION_DOCUMENT\b"),  # ELAN
    (Content.LABELS, rb'\s*\{.*"(project_format_version|behaviors_conf)"'),  # BORIS
    (Content.LABELS, rb'\s*\[\s*(\]\s*\Z|\{\s*"file":[^\n]*,\s*"label":[^\n]*,\s*"start":)'),  # events as JSON
]
_HEADERS = [  # of tables that are no recordings
    (Content.FRAMES, rb"(\xef\xbb\xbf)?file([,\t])person\2frame\2time\2.*\n(\Z|.*\2\d+(\2[\d.e-]*){2,}\n)"),
    (Content.SUMMARY, rb"(\xef\xbb\xbf)?file([,\t])person\2.*\2share\2mean_length\2time_to_first\n"),
]
_TIME_OF_WRITING = re.compile(rb'( DATE=|"(project_)?date": )"[^"]*"')  # in ELAN's and BORIS's files
_NEVER_READ = (".klx", ".html", ".htm", ".gif")  # by a command that is given their folder


def content_of(path: Path) -> Content:
    """Tell what a file holds by looking into it.

    Parameters
    ----------
    path : Path
        Any path. A file that is missing or empty, a pipe and a device hold nothing that could be lost.

    Returns
    -------
    Content
        `OTHER` for whatever cannot be read or told.
    """
    if not path.is_file() or path.stat().st_size == 0:
        return Content.NOTHING
    with suppress(OSError, KinelexError, zipfile.BadZipFile), warnings.catch_warnings(action="ignore"):
        if _is_model(path):
            return Content.MODEL
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        for content, pattern in _OPENINGS:
            if re.match(pattern, opening, re.DOTALL):
                return content
        if io.is_recording(path):
            return Content.RECORDING
        for content, pattern in _HEADERS:
            if re.match(pattern, opening):
                return content
        read_labels(path)
        return Content.LABELS
    return Content.OTHER


def check_outputs(
    outputs: Iterable[Path], writing: Content, inputs: Iterable[Path | str | None] = (), force: bool = False
) -> None:
    """Refuse, before any work, the outputs that cannot be written or that would destroy something.

    Parameters
    ----------
    outputs : iterable of Path
        The files that are going to be written.
    writing : Content
        What they are going to hold.
    inputs : iterable of path-like or None
        The files and folders that the work reads. They are known under any name, and are never overwritten.
    force : bool
        Whether to allow replacing a file that holds something else, or that is write-protected.

    Raises
    ------
    KinelexError
        For the first output that is refused.
    """
    sources = [Path(source) for source in inputs if source is not None]
    folders = [source for source in sources if source.is_dir()]
    given = {_identity(source) for source in sources if source.is_file()}
    for path in outputs:
        _check_place(path)
        if not path.is_file():
            continue
        held = content_of(path)
        is_earlier_result = held is writing and held is not Content.RECORDING
        if _identity(path) in given or (not is_earlier_result and _is_read_from(folders, path)):
            raise KinelexError(f"{path} is one of this command's inputs. Write to another file.")
        if force:
            continue
        if not is_earlier_result and held is not Content.NOTHING:
            raise KinelexError(f"{path} already holds {held.value}. Write to another file, or replace it with --force.")
        if not os.access(path, os.W_OK):
            raise KinelexError(f"{path} is write-protected. Write to another file, or replace it with --force.")


@contextmanager
def replacing(path: Path) -> Iterator[None]:
    """Surround the writing of `path`, so that labels in it are kept as a backup, with a note, if they change.

    Parameters
    ----------
    path : Path
        The file that the block writes.
    """
    if content_of(path) is not Content.LABELS:
        yield
        return
    backup = back_up(path)
    try:
        yield
    finally:
        if _undated(backup) == _undated(path):
            backup.unlink()
        else:
            note(f"{path} held other labels. They are kept in {backup}.")


def back_up(path: Path) -> Path:
    """Copy a file to NAME.1.bak, NAME.2.bak and so on, which no command takes for labels or a recording.

    Parameters
    ----------
    path : Path
        Any file.

    Returns
    -------
    Path
        The copy, with the same permissions. It is a new file, with a higher number than any that is there.
    """
    numbered = re.compile(rf"{re.escape(path.name)}\.(\d+){re.escape(BACKUP_SUFFIX)}")
    try:
        taken = [int(match[1]) for other in path.parent.iterdir() if (match := numbered.fullmatch(other.name))]
        numbers = count(max(taken, default=0) + 1)
        while True:
            backup = path.with_name(f"{path.name}.{next(numbers)}{BACKUP_SUFFIX}")
            with suppress(FileExistsError):  # another program was quicker
                _copy(path, backup)
                return backup
    except OSError as error:
        raise KinelexError(f"Cannot keep a backup of {path}, so it is left as it is: {error.strerror}.") from error


def _copy(source: Path, target: Path) -> None:
    file = target.open("xb")
    try:
        with file:
            copy_permissions(source, target)
            file.write(source.read_bytes())
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        target.unlink()
        raise


def _is_model(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "kinelex.json" in archive.namelist()


def _undated(path: Path) -> bytes:
    return _TIME_OF_WRITING.sub(b"", path.read_bytes())


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise KinelexError(f"Cannot write {path}: it is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        return
    folder = Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise KinelexError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK):
        raise KinelexError(f"Cannot write {path}: its folder is write-protected.")


def _is_read_from(folders: list[Path], path: Path) -> bool:
    """Whether the file is in one of the folders, at any depth and through any link, under a name that may be read."""
    wanted = _identity(path)
    waiting = list(folders)
    visited = set()
    while waiting:
        entry = waiting.pop()
        with suppress(OSError):  # a broken link, or a folder that is closed to us
            identity = _identity(entry)
            if identity == wanted and entry.suffix.lower() not in _NEVER_READ:
                return True
            if entry.is_dir() and identity not in visited:
                visited.add(identity)
                waiting.extend(entry.iterdir())
    return False


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
