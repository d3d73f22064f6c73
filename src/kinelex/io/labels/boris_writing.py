"""Writing a BORIS project (.boris)."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError, note
from kinelex.io.labels.mark import OURS, Mark, comment, milliseconds, performer_name
from kinelex.io.labels.video import read_video_facts
from kinelex.io.video.files import video_of

_PLAYERS = [str(number) for number in range(1, 9)]


def write_boris(path: Path, marks: Sequence[Mark], files: Iterable[str]) -> None:
    """One observation for each recording. It is a live observation, unless a video lies beside the recording."""
    now = datetime.now().isoformat(timespec="seconds")
    blank = dict.fromkeys(["key", "description", "color", "excluded", "coding map"], "")
    behaviours = [
        {"type": "State event", "code": code, "category": OURS, "modifiers": {}, **blank}
        for code in dict.fromkeys(mark.label for mark in marks)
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
            file: _observation(events, now) | _media(path.parent / file)
            for file, events in _events_by_file(marks, files).items()
        },
        "behavioral_categories": [OURS],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }
    with atomic_write(path) as output:
        output.write(json.dumps(project).encode())


def _events_by_file(marks: Sequence[Mark], files: Iterable[str]) -> dict[str, list[list[Any]]]:
    """Two rows of [time, subject, behaviour, modifiers, comment] for each mark: its start and its stop."""
    events: dict[str, list[list[Any]]] = {file: [] for file in files}
    stops: dict[tuple[str, str, str], list[Any]] = {}
    for mark in sorted(marks, key=milliseconds):
        who = performer_name(mark)
        start, end = (bound / 1000 for bound in milliseconds(mark))
        if before := stops.get((mark.file, who, mark.label)):  # a state must stop before it starts again
            before[0] = min(before[0], start)
        events[mark.file] += [[start, who, mark.label, "", comment(mark)], [end, who, mark.label, "", ""]]
        stops[mark.file, who, mark.label] = events[mark.file][-1]
    return events


def _observation(events: list[list[Any]], date: str) -> dict[str, Any]:
    return {
        "type": "LIVE",
        "file": {player: [] for player in _PLAYERS},
        "media_info": {"offset": {}},
        "date": date,
        "description": "",
        "time offset": 0.0,
        "events": sorted(events, key=lambda event: event[0]),
        "observation time interval": [0, 0],
        "independent_variables": {},
        "close_behaviors_between_videos": False,
        "scan_sampling_time": 0,
    }


def _media(recording: Path) -> dict[str, Any]:
    """What makes it an observation of the recording's video. BORIS cannot export one whose facts are missing."""
    if not (video := video_of(recording)):
        return {}
    try:
        facts = read_video_facts(video)
    except KinelexError as error:
        note(f"{video} is not linked in the BORIS project. {error}")
        return {}
    name = video.resolve().as_posix()
    return {
        "type": "MEDIA",
        "file": {player: [name] if player == _PLAYERS[0] else [] for player in _PLAYERS},
        "media_info": {
            "length": {name: facts.seconds},
            "fps": {name: facts.fps},
            "hasVideo": {name: True},
            "hasAudio": {name: facts.has_audio},
            "offset": {_PLAYERS[0]: 0.0},
        },
    }
