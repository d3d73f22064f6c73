"""BORIS projects (.boris): an ethogram, and observations whose events are the starts and stops of its behaviours."""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from kinelex.core.errors import KinelexError, note
from kinelex.io.documents import read_json
from kinelex.io.labels.boris_observations import (
    CodedEvent,
    Observation,
    Video,
    marks_of_observations,
    one_after_another,
)
from kinelex.io.labels.mark import Mark

_MAX_UNPACKED_BYTES = 2**28  # some five million events
_DAMAGE = ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError


def read_boris(path: Path, tiers: Sequence[str] = ()) -> list[Mark]:
    """The events of every observation; with `tiers`, only of those subjects or behavioural categories."""
    project = _read_packed(path) if path.suffix.lower() == ".gz" else read_json(path)
    try:
        observations = list(_observations(project, path))
    except _DAMAGE as error:
        raise _damaged(path) from error
    return marks_of_observations(observations, path, tiers)


def _read_packed(path: Path) -> Any:
    try:
        with gzip.open(path) as file:
            text = file.read(_MAX_UNPACKED_BYTES + 1)
        if len(text) <= _MAX_UNPACKED_BYTES:
            return json.loads(text)
    except (OSError, EOFError, zlib.error, *_DAMAGE) as error:
        raise _damaged(path) from error
    raise KinelexError(f"{path} unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MB, the limit. Save it as .boris.")


def _damaged(path: Path) -> KinelexError:
    return KinelexError(f"{path}: this is not a whole BORIS project. Open it in BORIS and save it again.")


def _observations(project: dict[str, Any], path: Path) -> Iterator[Observation]:
    ethogram = {behaviour["code"]: behaviour for behaviour in project["behaviors_conf"].values()}
    for name, observation in project["observations"].items():
        place = f"{path}, observation {name!r}"
        if not observation["events"] or observation["type"] == "IMAGES":
            note(f"{place}: left out, as it has no timed events.")
            continue
        events = [
            CodedEvent(
                behaviour=code.strip(),
                start=float(time),
                stop=float(time),
                toggles="state" in ethogram.get(code, {}).get("type", "").casefold(),
                subject=subject.strip(),
                category=str(ethogram.get(code, {}).get("category") or ""),
                modifiers=str(modifiers),
                place=f"{place} at {time} s",
            )
            for time, subject, code, modifiers, *_ in observation["events"]
        ]
        yield Observation(name, _videos(observation), events)


def _videos(observation: dict[str, Any]) -> list[Video]:
    """The first player's videos, each with the time at which BORIS starts it."""
    paths = [str(path) for path in (observation.get("file") or {}).get("1", [])]
    offset = float(observation.get("time offset") or 0)
    if paths and observation.get("media_creation_date_as_offset"):
        created = observation["media_info"]["media_creation_time"]
        return sorted(Video(offset + _fact(created, path), path) for path in paths)
    lengths = [_fact(observation["media_info"]["length"], path) for path in paths[:-1]]
    return one_after_another(paths, lengths, offset)


def _fact(by_video: dict[str, Any], path: str) -> float:
    """A video's entry. BORIS files some under the full path, even where the observation has a relative one."""
    namesakes = [key for key in by_video if PureWindowsPath(key).name == PureWindowsPath(path).name]
    return float(by_video[namesakes[0] if len(namesakes) == 1 else path])
