"""Which of a folder's files are as the studio wrote them, and so are the studio's to replace."""

import hashlib
from contextlib import suppress
from pathlib import Path
from threading import Lock

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError
from kinelex.live import messages


class Ledger:
    """A checksum for each file that the studio wrote, kept from one run to the next.

    Parameters
    ----------
    path : Path
        Where they are kept, beside the files. If that is missing or damaged, no file counts as the studio's.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._checksums: messages.Message = {}
        self._turn = Lock()  # training and labelling run side by side
        with suppress(OSError, KinelexError):
            self._checksums = messages.decode(path.read_bytes())

    def __contains__(self, file: Path) -> bool:
        return file.name in self._checksums and file.is_file() and self._checksums[file.name] == _checksum(file)

    def add(self, file: Path) -> None:
        """Note a file that was just written."""
        with self._turn, atomic_write(self._path) as output:
            self._checksums[file.name] = _checksum(file)
            output.write(messages.encode(self._checksums).encode())


def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
