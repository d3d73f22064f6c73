"""Gathering everything that is wrong, so that it can be told in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from kinelex.core.errors import KinelexError


class Problems:
    """Messages, each kept once, in order."""

    def __init__(self) -> None:
        self._lines: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, message: str) -> None:
        self._lines[message] = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Record a KinelexError, and carry on after the block."""
        try:
            yield
        except KinelexError as error:
            for line in str(error).splitlines():
                self.add(line)

    def raise_any(self) -> None:
        """One line for each problem. Places that have the very same one share a line."""
        places: dict[str, list[str]] = {}
        for line in self._lines:
            place, _, reason = line.partition(": ")
            places.setdefault(reason, []).append(place)
        lines = places.pop("", []) + [f"{'; '.join(group)}: {reason}" for reason, group in places.items()]
        if lines:
            raise KinelexError("\n".join([f"{len(lines)} problems.", *lines] if len(lines) > 1 else lines))
