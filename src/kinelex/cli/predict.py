"""kinelex predict"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kinelex.cli.options import AsJson, ModelFile, Reading, TrackingJobs, TrackingScheduler
from kinelex.cli.output import print_json, print_table, progress
from kinelex.core.errors import listing, note

if TYPE_CHECKING:
    from kinelex.core.recording import Recording
    from kinelex.models.base import Model, Recognition
    from kinelex.project.problems import Problems

_Clip = tuple[Path, "Recording"]
_BATCH = 96


def predict(
    model_file: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Clips of one action each, or folders of them.")],
    reading: Reading,
    closest: Annotated[bool, Option("--closest", help="Name the likeliest taught action, never 'unknown'.")] = False,
    as_json: AsJson = False,
    jobs: TrackingJobs = 1,
    scheduler: TrackingScheduler = None,
) -> None:
    """Name the action in each clip, or say that it is unknown."""
    from kinelex.core.nouns import noun_for
    from kinelex.parallel import Workers
    from kinelex.persistence import load_model
    from kinelex.preprocess.layout import note_unseen
    from kinelex.project.files import EVERYBODY, recordings_in
    from kinelex.project.problems import Problems

    model = load_model(model_file)
    reader = reading.reader(model)
    recordings = recordings_in(files)
    reader.track(recordings, Workers(jobs, scheduler))
    problems = Problems()
    crowded = []

    def clips() -> Iterator[_Clip]:
        for file in progress(recordings, "Predicting"):
            with problems.caught():
                people = reader(file)
                if len(people) > 1 and reading.person != EVERYBODY:
                    crowded.append(file)
                    people = people[:1]
                yield from ((file, clip) for clip in people)

    rows = []
    unseen: dict[str, list[str]] = {}
    waiting = clips()
    while batch := list(islice(waiting, _BATCH)):
        for (file, clip), (label, score) in _recognized(model, batch, closest, problems):
            person = {"person": clip.person} if reading.person == EVERYBODY else {}
            rows.append({"file": str(file), "label": label, "score": score, **person})
            unseen |= model.layout.unseen([clip])
    note_unseen(unseen)
    if crowded:
        noun = noun_for(model.layout.source)
        note(f"Used only the main {noun.one} of {listing(crowded, 3)}. --person picks another, or all.")
    if as_json and rows:
        print_json(rows)
    else:
        print_table([row | {"label": "unknown"} if row["label"] is None else row for row in rows])
    problems.raise_any()


def _recognized(
    model: "Model", batch: list[_Clip], closest: bool, problems: "Problems"
) -> list[tuple[_Clip, "Recognition"]]:
    """All at once; but one at a time if any does not fit the model, so that it costs the others nothing."""
    with problems.caught():
        return list(
            zip(batch, model.recognize_all([clip for _, clip in batch], closest=closest, notes=False), strict=True)
        )
    return [each for item in batch for each in _recognized(model, [item], closest, problems)] if len(batch) > 1 else []
