"""BORIS projects (.boris): an ethogram, and observations whose events are the starts and stops of its behaviours."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, note
from kinelex.io.documents import read_json
from kinelex.io.labels.mark import (
    OURS,
    Mark,
    check_tiers,
    milliseconds,
    performer_name,
    subject_and_person,
    video_beside,
)

_PLAYERS = [str(number) for number in range(1, 9)]


class Coded(NamedTuple):
    """One row of an observation, with what BORIS keeps about it that a Mark does not."""

    mark: Mark
    toggles: bool  # the start or the stop of a state, which the next row of its kind tells apart
    modifiers: str
    tiers: tuple[str, str]  # its subject and its behavioural category


def read_boris(path: Path, tiers: Sequence[str] = ()) -> list[Mark]:
    """The events of every observation; with `tiers`, only of those subjects or behavioural categories."""
    project = read_json(path)
    try:
        rows = list(_rows(project, path))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise KinelexError(f"{path}: this is not a whole BORIS project. Open it in BORIS and save it again.") from error
    return paired(rows, path, tiers)


def paired(rows: Sequence[Coded], path: Path, tiers: Sequence[str]) -> list[Mark]:
    """Join the first and second rows of a state into one mark, the third and fourth into the next, and so on."""
    present = {tier for row in rows for tier in row.tiers if tier}
    if tiers and not (OURS in present and present.isdisjoint(tiers)):
        check_tiers(path, tiers, sorted(present))
        rows = [row for row in rows if set(row.tiers) & set(tiers)]
    if untimed := [row.mark.place for row in rows if not math.isfinite(row.mark.start or 0)]:
        raise KinelexError(f"{untimed[0]}: the event's time, or the observation's time offset, is not a number.")
    marks = [row.mark for row in rows if not row.toggles]
    states: dict[object, list[Mark]] = {}
    for mark, toggles, modifiers, _ in sorted(rows, key=lambda row: row.mark.start or 0):
        if toggles:
            states.setdefault((replace(mark, start=0), mark.aliases, modifiers), []).append(mark)
    unpaired = []
    for toggled in states.values():
        for start, stop in zip_longest(toggled[::2], toggled[1::2]):
            if stop is None:
                unpaired.append(f"{start.place}: {start.label!r} starts but never stops. Fix unpaired events in BORIS.")
            else:
                marks.append(replace(start, end=stop.start if stop.start != start.start else None))
    if unpaired:
        raise KinelexError("\n".join(unpaired))
    return sorted(marks, key=lambda mark: (mark.file, mark.start))


def write_boris(path: Path, marks: Sequence[Mark], files: Iterable[str]) -> None:
    """One observation for each recording. It is a live observation, unless a video lies beside the recording."""
    now = datetime.now().isoformat(timespec="seconds")
    events: dict[str, list[list[Any]]] = {file: [] for file in files}
    stops: dict[tuple[str, str, str], list[Any]] = {}
    for mark in sorted(marks, key=milliseconds):
        who = performer_name(mark)
        start, end = (bound / 1000 for bound in milliseconds(mark))
        if before := stops.get((mark.file, who, mark.label)):  # a state must stop before it starts again
            before[0] = min(before[0], start)
        events[mark.file] += [[time, who, mark.label, "", ""] for time in (start, end)]
        stops[mark.file, who, mark.label] = events[mark.file][-1]
    blank = dict.fromkeys(["key", "description", "color", "excluded", "coding map"], "")
    behaviours = [
        {"type": "State event", "code": code, "category": OURS, "modifiers": {}, **blank}
        for code in {m.label: 0 for m in marks}
    ]
    subjects = [{"key": "", "name": name, "description": ""} for name in sorted(set(map(performer_name, marks)) - {""})]
    project = {
        "project_format_version": "7.0",
        "project_name": path.stem,
        "project_date": now,
        "project_description": "",
        "time_format": "hh:mm:ss",
        "subjects_conf": dict(enumerate(subjects)),
        "behaviors_conf": dict(enumerate(behaviours)),
        "observations": {
            file: _observation(rows, video_beside(path.parent / file), now) for file, rows in events.items()
        },
        "behavioral_categories": [OURS],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }
    with atomic_write(path) as output:
        output.write(json.dumps(project).encode())


def recording_names(observation: str, videos: Sequence[str], part: int = 0) -> tuple[str, tuple[str, ...]]:
    """An observation's recording is named like its video, else like the observation."""
    if not videos:
        return observation, ()
    return PureWindowsPath(videos[part]).name, (observation,) if len(videos) == 1 else ()


def _rows(project: dict[str, Any], path: Path) -> Iterator[Coded]:
    ethogram = {behaviour["code"]: behaviour for behaviour in project["behaviors_conf"].values()}
    for name, observation in project["observations"].items():
        place = f"{path}, observation {name!r}"
        videos = (observation.get("file") or {}).get(_PLAYERS[0], [])
        if not observation["events"] or observation["type"] == "IMAGES":
            note(f"{place}: left out, as it has no timed events.")
            continue
        # Event times count from the time offset, through the first player's videos one after another.
        begins = [float(observation.get("time offset") or 0)]
        for video in videos[:-1]:
            begins.append(begins[-1] + float(observation["media_info"]["length"][video]))
        for time, subject, code, modifiers, *_ in observation["events"]:
            part = max(0, sum(begin <= time for begin in begins) - 1)
            file, aliases = recording_names(name, videos, part)
            who, behaviour = subject_and_person(subject.strip()), ethogram.get(code, {})
            mark = Mark(
                file, code.strip(), time - begins[part], None, *who, aliases=aliases, place=f"{place} at {time} s"
            )
            state = "state" in behaviour.get("type", "").casefold()
            yield Coded(mark, state, str(modifiers), (subject, str(behaviour.get("category", ""))))


def _observation(events: list[list[Any]], video: Path | None, date: str) -> dict[str, Any]:
    return {
        "type": "MEDIA" if video else "LIVE",
        "file": {player: [str(video.resolve())] if video and player == _PLAYERS[0] else [] for player in _PLAYERS},
        "media_info": {"length": {}, "fps": {}, "hasVideo": {}, "hasAudio": {}, "offset": {}},  # BORIS fills them in
        "date": date,
        "description": "",
        "time offset": 0.0,
        "events": sorted(events, key=lambda event: event[0]),
        "observation time interval": [0, 0],
        "independent_variables": {},
        "close_behaviors_between_videos": False,
        "scan_sampling_time": 0,
    }
