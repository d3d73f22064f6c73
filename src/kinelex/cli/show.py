"""`kinelex show`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinelex._util.terminal import working
from kinelex.cli.options import Force, Labelling, Reading
from kinelex.cli.output import print_text
from kinelex.cli.tuning import Tuning
from kinelex.core.errors import KinelexError, note

if TYPE_CHECKING:
    from kinelex.core.event import Event
    from kinelex.core.recording import Recording
    from kinelex.models.base import Model


def show(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording or a video.")],
    labelling: Labelling,
    tuning: Tuning,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="An .html or a .gif; by default NAME.html, here.")
    ] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="Also show what this model detects.")] = None,
    start: Annotated[float | None, Option(metavar="SECONDS", help="Show from this time.")] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Show up to this time.")] = None,
    force: Force = False,
) -> None:
    """Play a recording as a skeleton, over its video if it has one, with its labels and detections on a timeline."""
    import kinelex as kx
    from kinelex.io.video.files import video_of
    from kinelex.plot.playback import check_suffix
    from kinelex.plot.scene import name_of
    from kinelex.project.files import labels_beside
    from kinelex.project.outputs import Content, check_outputs, replacing

    output = output or Path(f"{file.resolve().stem}.html")
    check_suffix(output)
    inputs = [file, model, *(labelling.labels or labels_beside(file)), reading.skeleton]
    check_outputs([output], Content.PAGE, inputs, force)
    trained = tuning.model(model) if model else None
    people = reading.read(file, trained)
    labelled = _labelled(file, labelling, reading, trained)
    tracks = {}
    if people[0].person is not None and None in labelled:  # the labels are the group's
        tracks["labelled"] = labelled[None]
    for number, person in enumerate(people, 1):
        whose = f", {name_of(person, number)}" if len(people) > 1 else ""
        if person.person in labelled:
            tracks["labelled" + whose] = labelled[person.person]
        if trained is not None and ((events := _detected(trained, person)) or person is people[0]):
            tracks["detected" + whose] = events
    mirrored = bool(trained and trained.read_options.mirrored) if reading.mirrored is None else reading.mirrored
    with working("Drawing"), replacing(output):
        kx.plot.show(_part(people, start, end), output, tracks, video=video_of(file), mirrored=mirrored)
    print_text(str(output))


def _labelled(file: Path, labelling: Labelling, reading: Reading, model: "Model | None") -> dict[object, list["Event"]]:
    """By person. Labels that were asked for must fit the file, while those that only lie beside it need not."""
    from kinelex.project.files import labels_beside

    asked = labelling != Labelling()
    if not (asked or labels_beside(file)):
        return {}
    try:
        corpus = labelling.load(file, reading, model)
    except KinelexError as error:
        if asked:
            raise
        note(f"Shown without labels. {error}")
        return {}
    found: dict[object, list[Event]] = {}
    for recording, events in zip(corpus.recordings, corpus.events, strict=True):
        found.setdefault(recording.person, []).extend(events)
    return found


def _detected(model: "Model", person: "Recording") -> list["Event"]:
    from kinelex.core.corpus import actions_in
    from kinelex.models.stream import StreamModel

    if isinstance(model, StreamModel):
        if person.times is not None:
            return model.detect(person)
        note("Detection needs the frame rate, so the model only names the recording as a whole. Give it with --fps.")
    label = model.recognize(person).label
    return [] if label is None else actions_in(person, label)


def _part(people: list["Recording"], start: float | None, end: float | None) -> list["Recording"]:
    if start is None and end is None:
        return people
    parts = [person.between(start or 0, math.inf if end is None else end) for person in people]
    if not any(map(len, parts)):
        last = max(person.span[1] for person in people)
        raise KinelexError(f"{people[0].title} has no frame between --start and --end. It lasts {last:.1f} s.")
    return parts
