"""Writing a file so that it is either whole or untouched."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kinelex.core.errors import KinelexError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise KinelexError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
