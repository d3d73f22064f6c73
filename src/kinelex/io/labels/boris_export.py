"""The tables that BORIS exports: "tabular events" with a row for each start and stop, and "aggregated events"."""

import math
from collections.abc import Sequence

from kinelex.io.labels.boris import Coded, paired, recording_names
from kinelex.io.labels.mark import Mark, subject_and_person
from kinelex.io.labels.table import optional_text
from kinelex.io.tables import Table, key

_NO_VIDEO = ("", "NA", "Not found", "LIVE")


def is_boris_export(keys: Sequence[str]) -> bool:
    return "behavior" in keys and ("behavior_type" in keys or {"time", "status"} <= set(keys))


def marks_of_export(table: Table, tiers: Sequence[str]) -> list[Mark]:
    starts = table.seconds(table.require("start_s", "time")).tolist()
    stops = starts if (column := table.find("stop_s")) is None else table.seconds(column).tolist()
    kinds = table.text(table.require("behavior_type", "status"))
    labels, subjects, categories = (
        optional_text(table, table.find(k)) for k in ("behavior", "subject", "behavioral_category")
    )
    modifiers = [table.text(at) for at, name in enumerate(table.keys) if name.startswith("modifier")]
    observations, offsets = _facts(table, "observation_id"), _facts(table, "time_offset_s")
    videos = optional_text(table, table.find("media_file_name", "media_file_path", "media_file"))
    playlists = optional_text(table, table.find("media_duration_s"))
    rows = []
    for row, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        if not (math.isfinite(start) and math.isfinite(stop) and start <= stop and labels[row]):
            raise table.error(row, "the event has no behavior or no proper times. Fix it in BORIS and export again.")
        if ";" in playlists[row].partition("|")[0]:
            raise table.error(row, "its times run on through several videos. Give the .boris project instead.")
        try:
            offset = float(offsets[row].replace(",", ".") or 0)
        except ValueError:
            raise table.error(row, f"the time offset should be in seconds, not {offsets[row][:40]!r}.") from None
        video = [] if videos[row] in _NO_VIDEO else [videos[row]]
        file, aliases = recording_names(observations[row] or table.path.stem, video)
        bounds = start - offset, stop - offset if stop > start else None
        place = f"{table.path}, line {table.line(row)}"
        mark = Mark(file, labels[row], *bounds, *subject_and_person(subjects[row]), aliases=aliases, place=place)
        toggles = kinds[row].upper() in ("START", "STOP")
        rows.append(Coded(mark, toggles, "|".join(each[row] for each in modifiers), (subjects[row], categories[row])))
    return paired(rows, table.path, tiers)


def _facts(table: Table, name: str) -> list[str]:
    """A column, or what BORIS 7 wrote once above the table."""
    if name in table.keys:
        return table.text(table.require(name))
    return [next((row[1] for row in table.head.rows if len(row) > 1 and key(row[0]) == name), "")] * len(table)
