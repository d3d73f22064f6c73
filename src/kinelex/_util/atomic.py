"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from kinelex.core.errors import KinelexError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a binary file whose contents take the place of `path` only once they are complete and on disk.

    Symbolic and hard links go on leading to the file, and it keeps its permissions and, where allowed, its owner.

    Parameters
    ----------
    path : path-like
        The file to create or replace. A pipe or a device is written to, and stays what it is.

    Yields
    ------
    BinaryIO
        The file to write to. If the block fails, `path` is left as it was.
    """
    target = Path(path)
    try:
        is_device = target.exists() and not target.is_file()
        with _sending(target) if is_device else _replacing(Path(os.path.realpath(target))) as file:
            yield file
    except OSError as error:
        raise KinelexError(f"Cannot write {target}: {error.strerror or error}.") from error


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the owner, group, mode and access lists of `source`, as far as the user and the disk allow."""
    if sys.platform != "win32":
        status = source.stat()
        with suppress(OSError):
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
    with suppress(OSError):
        shutil.copystat(source, target)


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            if os.path.lexists(target):
                copy_permissions(target, partial)  # first, so that private contents are never open to others
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and target.stat().st_nlink > 1:
            _rewrite(target, partial.read_bytes())
        else:
            partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _sending(device: Path) -> Iterator[BinaryIO]:
    contents = BytesIO()
    yield contents
    device.write_bytes(contents.getvalue())


def _rewrite(target: Path, contents: bytes) -> None:
    """Renaming would part a file from its hard links. So it is changed in place, and changed back if that fails."""
    previous = target.read_bytes()
    try:
        _fill(target, contents)
    except BaseException:
        _fill(target, previous)
        raise


def _fill(target: Path, contents: bytes) -> None:
    with target.open("r+b") as file:  # not emptied first, so the old contents' room on the disk stays ours
        file.write(contents)
        file.truncate()
        os.fsync(file.fileno())
