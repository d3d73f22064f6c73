"""A file or folder that may hold a recording, looked at no more than is needed to tell its format."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kinelex.core.errors import KinelexError
from kinelex.io.tables import Head
from kinelex.io.tables.storage import is_text
from kinelex.io.text import open_text
from kinelex.io.video.feeder import Tracking

_ONE_BODY = Tracking()
_OPENING_CHARACTERS = 2**18
_FIRST_CHARACTERS = 2**10
_JSON = re.compile(r'\s*(\[\s*([\[{\]]|null|"")|\{\s*["}]|""\s*[\r\n])')


class Source:
    def __init__(self, path: str | os.PathLike[str], joints: int | None = None, tracking: Tracking = _ONE_BODY) -> None:
        self.path = Path(path)
        self.suffix = self.path.suffix.lower()
        self.is_folder = os.path.isdir(path)  # noqa: PTH112 - unlike Path.is_dir, it never raises
        self.joints = joints  # how many the user's skeleton has, for files of bare numbers
        self.tracking = tracking  # what to look for, in a video

    @cached_property
    def opening(self) -> str:
        """The start of the file's text. A workbook or a Parquet file has none."""
        if not is_text(self.path):
            return ""
        with open_text(self.path) as file:
            return file.read(_OPENING_CHARACTERS).lstrip()

    @cached_property
    def head(self) -> Head:
        return Head(self.path)

    @cached_property
    def is_json(self) -> bool:
        if self.is_folder or not is_text(self.path):
            return False
        with open_text(self.path) as file:
            return _JSON.match(file.read(_FIRST_CHARACTERS)) is not None

    def has_keys(self, *keys: str) -> bool:
        """Whether it is JSON with all of these keys near its start."""
        return self.is_json and all(f'"{key}"' in self.opening for key in keys)

    def any_file(self, suffix: str, test: Callable[["Source"], bool]) -> bool:
        """Whether the file passes the test, or else one of the folder's first files, since some may be damaged."""
        if not self.is_folder:
            return test(self)
        for path in (self.path / name for name in self.names(suffix)[:5]):
            with suppress(KinelexError):
                if re.search(r"\d", path.stem) and test(Source(path, self.joints)):
                    return True
        return False

    def names(self, suffix: str) -> list[str]:
        """Those of the folder's files of one kind."""
        return [name for name in self._listing if name.lower().endswith(suffix) and not name.startswith(".")]

    @cached_property
    def _listing(self) -> list[str]:
        try:
            return sorted(os.listdir(self.path))  # noqa: PTH208 - a Path for each of a day's frames is slow
        except OSError as error:
            raise KinelexError(f"Cannot read {self.path}: {error.strerror}.") from error
