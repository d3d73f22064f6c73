"""`kinelex convert`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from kinelex.cli.options import Force, Reading, Tiers
from kinelex.cli.output import print_text
from kinelex.core.errors import KinelexError, note

if TYPE_CHECKING:
    from kinelex.io.labels import Mark


def convert(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording, or a label file.")],
    output: Annotated[Path, Argument(metavar="OUT", help="A .csv or .tsv; for labels, also .eaf or .boris.")],
    reading: Reading,
    tier: Tiers = None,
    force: Force = False,
) -> None:
    """Write any recording as Kinelex's own CSV, or labels as a table, an ELAN file or a BORIS project."""
    from kinelex.project.outputs import Content, check_outputs, replacing

    holds_labels = _holds_labels(file, reading)
    check_outputs([output], Content.LABELS if holds_labels else Content.RECORDING, [file, reading.skeleton], force)
    with replacing(output):
        if holds_labels:
            _convert_labels(file, output, tier or [], reading.fps)
        else:
            _convert_recording(file, output, reading)
    print_text(str(output))


def _holds_labels(file: Path, reading: Reading) -> bool:
    from kinelex.io import is_recording
    from kinelex.io.labels import READ_SUFFIXES

    named_like_labels = file.name.lower().endswith(READ_SUFFIXES)
    return named_like_labels and not (reading.format or reading.skeleton or is_recording(file))


def _convert_recording(file: Path, output: Path, reading: Reading) -> None:
    from kinelex import io

    people = reading.read(file)
    io.write(people, output)
    if people[0].times is None:
        note(f"The frame rate is unknown, so {output} counts frames. For times, give --fps.")


def _convert_labels(file: Path, output: Path, tiers: list[str], fps: float | None) -> None:
    from kinelex.core.read_options import ReadOptions
    from kinelex.io.labels import read_labels, write_labels

    marks = [_moved(output.parent, file.parent, mark) for mark in read_labels(file, tiers)]
    if rate := ReadOptions(fps=fps).fps:
        marks = [_in_seconds(mark, rate) for mark in marks]
    elif output.suffix.lower() in (".eaf", ".boris") and any(mark.in_frames for mark in marks):
        raise KinelexError(f"{file} counts frames, and {output} needs seconds. Give --fps.")
    write_labels(output, marks)


def _in_seconds(mark: "Mark", fps: float) -> "Mark":
    if not mark.in_frames:
        return mark
    start, end = (None if bound is None else bound / fps for bound in (mark.start, mark.end))
    return replace(mark, start=start, end=end, in_frames=False)


def _moved(folder: Path, origin: Path, mark: "Mark") -> "Mark":
    """A path that leads up from the label file would lead elsewhere from another folder. A bare name still serves."""
    from kinelex.project.event_files import seen_from

    return replace(mark, file=seen_from(folder, origin / mark.file)) if mark.file.startswith("..") else mark
