"""kinelex train"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from kinelex._util.terminal import working
from kinelex.cli.options import AsJson, Data, Force, Labelling, Reading, TrackingJobs, TrackingScheduler
from kinelex.cli.output import print_json, print_table, say
from kinelex.cli.tuning import Training

if TYPE_CHECKING:
    from kinelex.core.corpus import Corpus


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    labelling: Labelling,
    training: Training,
    reading: Reading,
    force: Force = False,
    as_json: AsJson = False,
    jobs: TrackingJobs = 1,
    scheduler: TrackingScheduler = None,
) -> None:
    """Learn actions from labelled recordings or videos, and save the model."""
    from kinelex import project
    from kinelex.models import methods
    from kinelex.parallel import Workers
    from kinelex.persistence import save
    from kinelex.project.choices import choices_for
    from kinelex.project.files import labels_beside
    from kinelex.project.outputs import Content, check_outputs, replacing
    from kinelex.project.unlabelled import note_unlabelled_bouts
    from kinelex.project.unsplit import note_unsplit_takes

    inputs = [data, *(labelling.labels or labels_beside(data)), reading.skeleton]
    check_outputs([output], Content.MODEL, inputs, force)
    methods.check_method(training.method)
    corpus = labelling.load(data, replace(reading, joints=None), workers=Workers(jobs, scheduler))
    rows = _examples(corpus)
    reader = reading.reader()
    options = reader.options_to_remember(data)
    labels = [row["label"] for row in rows]
    chosen = choices_for(data, labels)
    settings = training.settings(labels)
    if training.method == "auto" and not labelling.repetitions:  # the note's advice includes this method's --kind
        note_unsplit_takes(corpus, chosen.get("kinds", {}) | (settings["kinds"] or {}))
    with working("Training"):
        model = project.train(corpus, training.method, options=options, joints=reader.joints, chosen=chosen, **settings)
        if not labelling.partial:
            note_unlabelled_bouts(corpus)
    with replacing(output):
        save(model, output)
    kinds = getattr(model, "kinds_", {})  # a recogniser alone has none
    rows = [{"label": row["label"], "kind": kinds.get(row["label"]), **row} for row in rows]
    (print_json if as_json else print_table)(rows)
    if getattr(model.model_, "exhaustive", False):
        say("The labels leave no time out, so the model gives every frame one of them.")
    say(f"Saved the {type(model).__name__} as {output}.")


def _examples(corpus: "Corpus") -> list[dict[str, Any]]:
    """For each label: how many examples there are, by how many subjects, and how long they usually last."""
    from statistics import median

    clips = corpus.clips()
    rows = []
    for label in sorted(set(clips.annotations)):
        own = [clip for clip, name in zip(clips.recordings, clips.annotations, strict=True) if name == label]
        seconds = [clip.span[1] - clip.span[0] for clip in own if clip.times is not None]
        subjects = len({clip.subject for clip in own} - {None}) or None
        typical = round(median(seconds), 2) if seconds else None
        rows.append({"label": label, "examples": len(own), "subjects": subjects, "seconds": typical})
    return rows
