"""`kinelex evaluate`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kinelex.cli.options import AsJson, Data, Force, Jobs, Labelling, Reading, Scheduler
from kinelex.cli.output import print_json, print_table, print_text, progress
from kinelex.cli.report import Report, check_report, write_report
from kinelex.cli.tuning import Training
from kinelex.core.errors import KinelexError

if TYPE_CHECKING:
    from kinelex.evaluation import Assessment


def evaluate(
    data: Data,
    labelling: Labelling,
    training: Training,
    reading: Reading,
    model: Annotated[Path | None, Option(metavar="FILE", help="Score this trained model instead.")] = None,
    folds: Annotated[int, Option(metavar="N", min=2, help="Train this many times, at most.")] = 5,
    as_json: AsJson = False,
    report: Report = None,
    force: Force = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Score a method on subjects left out of training, or a trained model on new recordings."""
    from kinelex import evaluation
    from kinelex.evaluation.assessment import model_for
    from kinelex.evaluation.holdout import labels_in
    from kinelex.models.methods import check_method
    from kinelex.parallel import Workers
    from kinelex.project.choices import choices_for
    from kinelex.project.files import labels_beside
    from kinelex.project.training import configure

    method = training.method
    if model and (training.mirror or training.kind or method != "auto"):
        raise KinelexError(
            "--method, --mirror and --kind are for training, and --model is already trained. Give either."
        )
    check_method(method)
    check_report(report, [data, model, *(labelling.labels or labels_beside(data)), reading.skeleton], force)
    workers = Workers(jobs, scheduler)
    bar = partial(progress, description="Evaluating")
    trained = training.model(model) if model else None
    corpus = labelling.load(data, reading, trained, workers)
    if trained is None:
        estimator = model_for(corpus, method)
        for_streams = training.kind or training.sensitivity or training.lookahead is not None
        if for_streams and not hasattr(estimator, "detect"):
            untimed = any(recording.times is None for recording in corpus.recordings) and not corpus.trimmed
            raise KinelexError(
                f"--kind, --sensitivity and --lookahead are about streams, and {data} is scored as clips only"
                + (", since a frame rate is unknown. Give it with --fps." if untimed else ".")
            )
        labels = labels_in(corpus)
        configure(estimator, training.settings(labels), choices_for(data, labels))
        assessment = evaluation.evaluate(corpus, estimator, folds=folds, workers=workers, progress=bar)
        summary = f"Method {method}, held out by {assessment.held_out} in {assessment.folds} folds."
    else:
        assessment = evaluation.score(trained, corpus, workers=workers, progress=bar)
        summary = f"The model {model}, on every recording."
    try:  # first, since a reader such as `head` may end the command at any line that is printed
        write_report(assessment, report, f"Evaluation of {data.resolve().name}", summary, workers)
    finally:
        if as_json:
            print_json(({"model": str(model)} if model else {"method": method}) | assessment.summary())
        else:
            _print_tables(summary, assessment)


def _print_tables(summary: str, assessment: "Assessment") -> None:
    print_text(summary)
    details = [table for experiment in assessment.runs for table in assessment.breakdown(experiment).values()]
    for table in [assessment.table, *details]:
        print_text()
        print_table(table)
