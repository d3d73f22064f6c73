"""kinelex predict"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinelex.cli.options import AsJson, ModelFile, Reading
from kinelex.cli.output import print_json, print_table, progress
from kinelex.cli.startup import without_scikit_learn
from kinelex.core.errors import listing, note

if TYPE_CHECKING:
    from kinelex.core.recording import Recording
    from kinelex.models.classifier import Recognition
    from kinelex.project.problems import Problems

_Clip = tuple[Path, "Recording"]
_BATCH = 96


def predict(
    model_file: ModelFile,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Clips of one action each, or folders of them.")],
    reading: Reading,
    closest: Annotated[bool, Option("--closest", help="Name the likeliest taught action, never 'unknown'.")] = False,
    as_json: AsJson = False,
) -> None:
    """Name the action in each clip, or say that it is unknown."""
    from kinelex.project.files import EVERYBODY, recordings_in
    from kinelex.project.problems import Problems

    with without_scikit_learn():
        from kinelex.models.storage import load

        model = load(model_file)
    recognizer, reader = getattr(model, "recognizer_", model), reading.reader(model)
    problems, crowded = Problems(), []

    def clips() -> Iterator[_Clip]:
        for file in progress(recordings_in(files), "Predicting"):
            with problems.caught():
                people = reader(file)
                if len(people) > 1 and reading.person != EVERYBODY:
                    crowded.append(file)
                    people = people[:1]
                yield from ((file, clip) for clip in people)

    rows, waiting = [], clips()
    while batch := list(islice(waiting, _BATCH)):
        for (file, clip), (label, score) in _recognized(recognizer, batch, problems):
            if closest and label is None and clip.seen.any():
                label = recognizer.predict([clip])[0].item()
            person = {"person": clip.person} if reading.person == EVERYBODY else {}
            rows.append({"file": str(file), "label": label, "score": score, **person})
    if crowded:
        note(f"Used only the main person of {listing(crowded, 3)}. --person picks another, or all.")
    if as_json and rows:
        print_json(rows)
    else:
        print_table([row | {"label": "unknown"} if row["label"] is None else row for row in rows])
    problems.raise_any()


def _recognized(recognizer: Any, batch: list[_Clip], problems: "Problems") -> list[tuple[_Clip, "Recognition"]]:
    """All at once; but one at a time if any does not fit the model, so that it costs the others nothing."""
    with problems.caught():
        return list(zip(batch, recognizer.recognize_all([clip for _, clip in batch]), strict=True))
    return [each for item in batch for each in _recognized(recognizer, [item], problems)] if len(batch) > 1 else []
