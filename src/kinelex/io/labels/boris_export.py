"""The tables that BORIS exports: "tabular events" with a row for each start and stop, and "aggregated events"."""

import math
from collections.abc import Sequence

from kinelex.core.errors import note
from kinelex.io.labels.boris_observations import (
    CodedEvent,
    Observation,
    Video,
    marks_of_observations,
    one_after_another,
)
from kinelex.io.labels.mark import Mark
from kinelex.io.labels.table import optional_text
from kinelex.io.tables import Table, key

_NO_VIDEO = ("", "NA", "Not found", "LIVE")
_LONGEST_SECONDS = 10**8  # a time beyond this is a date


def is_boris_export(keys: Sequence[str]) -> bool:
    """Whether these are the `key`s of an export's columns."""
    return "behavior" in keys and ("behavior_type" in keys or {"time", "status"} <= set(keys))


def marks_of_export(table: Table, tiers: Sequence[str]) -> list[Mark]:
    """The events of every observation; with `tiers`, only of those subjects or behavioural categories."""
    events = _events(table)
    rows_by_name: dict[str, list[int]] = {}
    for row, name in enumerate(_facts(table, "observation_id")):
        rows_by_name.setdefault(name or table.path.stem, []).append(row)
    playlists = _Playlists(table)
    observations = []
    for name, rows in rows_by_name.items():
        videos = playlists.of(name, rows)
        if events[rows[0]].start - videos[0].begins > _LONGEST_SECONDS:
            raise table.error(rows[0], "its times count from the video's creation date. Give the .boris project.")
        observations.append(Observation(name, videos, [events[row] for row in rows]))
    return marks_of_observations(observations, table.path, tiers)


def _events(table: Table) -> list[CodedEvent]:
    starts = table.seconds(table.require("start_s", "time")).tolist()
    stops = starts if (column := table.find("stop_s")) is None else table.seconds(column).tolist()
    kinds = table.text(table.require("behavior_type", "status"))
    behaviours = table.text(table.require("behavior"))
    subjects = optional_text(table, table.find("subject"))
    categories = optional_text(table, table.find("behavioral_category"))
    modifiers = [table.text(at) for at, name in enumerate(table.keys) if name.startswith("modifier")]
    events = []
    for row, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        if not (math.isfinite(start) and math.isfinite(stop) and start <= stop and behaviours[row]):
            raise table.error(row, "the event has no behavior or no proper times. Fix it in BORIS and export again.")
        toggles = kinds[row].upper() in ("START", "STOP")
        modified = "|".join(each[row] for each in modifiers)
        place = f"{table.path}, line {table.line(row)}"
        events.append(
            CodedEvent(behaviours[row], start, stop, toggles, subjects[row], categories[row], modified, place)
        )
    return events


class _Playlists:
    """What an export's columns say of each observation's videos."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._offsets = _facts(table, "time_offset_s")
        self._videos = optional_text(table, table.find("media_file_name", "media_file_path", "media_file"))
        # As in "player #1:a.mp4;b.mp4|player #2:c.mp4" and "60.000;30.000|90.000".
        self._sources = optional_text(table, table.find("source"))
        self._lengths = optional_text(table, table.find("media_duration_s"))

    def of(self, name: str, rows: list[int]) -> list[Video]:
        first = rows[0]
        offset = self._seconds(self._offsets[first] or "0", first)
        paths = self._sources[first].partition("|")[0].removeprefix("player #1:").split(";")
        lengths = self._lengths[first].partition("|")[0].split(";")
        if len(paths) == len(lengths) > 1:
            return one_after_another(paths, [self._seconds(length, first) for length in lengths[:-1]], offset)
        named = {self._videos[row] for row in rows}.difference(_NO_VIDEO)
        if len(named) > 1 or len(lengths) > 1:
            note(
                f"{self._table.path}: the times of {name!r} run on through several videos, so they are taken to be "
                "about one recording of that name. For a recording of each video, give the .boris project."
            )
            return [Video(offset)]
        return [Video(offset, *named)]

    def _seconds(self, text: str, row: int) -> float:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            message = f"the time offset and the videos' lengths should be in seconds, not {text[:40]!r}."
            raise self._table.error(row, message) from None


def _facts(table: Table, name: str) -> list[str]:
    """A column, or what BORIS 7 wrote once above the table."""
    if name in table.keys:
        return table.text(table.require(name))
    return [next((row[1] for row in table.head.rows if len(row) > 1 and key(row[0]) == name), "")] * len(table)
