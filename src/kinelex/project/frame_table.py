"""The table of `--frames`: a probability for each label and frame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kinelex._util.atomic import atomic_write
from kinelex._util.names import legible
from kinelex.core.arrays import Floats
from kinelex.core.recording import Recording
from kinelex.io.tables.cells import defused
from kinelex.project.findings import Found
from kinelex.project.intervals import FileClock

_PLACE = ("file", "person", "frame", "time")  # the columns before the labels'
_DECIMALS = 4


def frames_of(track: Recording, probabilities: Floats, labels: Sequence[Any], clock: FileClock) -> pl.DataFrame:
    """The rows of one track, without the column for its file.

    Parameters
    ----------
    track : Recording
    probabilities : array of shape (frames, labels)
    labels : sequence
    clock : FileClock
        That of the track's file, which numbers its frames as a label table does.

    Returns
    -------
    polars.DataFrame
    """
    person = None if track.person is None else legible(str(track.person))
    columns = {
        "person": defused(pl.Series([person] * len(track), dtype=pl.String)),
        "frame": clock.numbers_of(track),
        "time": track.seconds.round(6),
    }
    rounded = probabilities.astype(np.float64).round(_DECIMALS)
    return pl.DataFrame(columns | dict(zip(_headings(labels), rounded.T, strict=True))).fill_nan(None)


def write_frames(path: Path, found: Found) -> None:
    """Write the frames of all the recordings as one table, with only one recording's in memory at a time.

    Parameters
    ----------
    path : Path
        Ends in .csv or .tsv.
    found : dict
        The findings of each recording, with their `frames`.
    """
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    names = defused(pl.Series([legible(str(file)) for file in found]))
    with atomic_write(path) as output:
        for index, findings in enumerate(found.values()):
            frames = findings.frames
            frames = pl.read_parquet(frames.read_bytes()) if isinstance(frames, Path) else frames
            assert frames is not None
            table = frames.clone().insert_column(0, pl.repeat(names[index], len(frames), eager=True).alias("file"))
            # Spreadsheets take a file without a byte-order mark for their local encoding.
            marked = index == 0 and not all(map(str.isascii, [*names, *table.columns, *map(str, findings.people)]))
            table.write_csv(output, include_bom=marked, include_header=index == 0, separator=separator)


def _headings(labels: Sequence[Any]) -> list[str]:
    """The labels as names of columns, which no spreadsheet takes for formulas and no other column has."""
    headings = list(_PLACE)
    for heading in defused(pl.Series([legible(str(label)) for label in labels])):
        while heading in headings:
            heading += "_"
        headings.append(heading)
    return headings[len(_PLACE) :]
