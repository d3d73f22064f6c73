"""`--repetitions auto` beside peak finding, on continuous takes: python -m benchmarks.splitting DIR"""

import csv
import sys
import warnings
from collections import defaultdict
from pathlib import Path

from benchmarks.peak_finding import count_peaks, count_scores
from kinelex import Event, KinelexWarning, io, project
from kinelex.evaluation.events import Outcome, StreamScores
from kinelex.preprocess.repetitions import split_repetitions

FPS = 30
FOLDERS = {"repcount/train": "-y", "repcount/test": "-y", "ui-prmd": "y"}  # with the axis that points up


def labelled_takes(folder, up):
    """Each take with all its repetitions, even those in which the tracker saw nobody."""
    events = defaultdict(list)
    with (folder / "labels.csv").open() as table:
        for row in csv.DictReader(table):
            events[row["file"]].append(Event(row["label"], int(row["start_frame"]) / FPS, int(row["end_frame"]) / FPS))
    read = project.Reader(io.ReadOptions(fps=FPS, up=up)).for_folder(folder)
    return [(read(folder / name)[0], truth) for name, truth in events.items()]


def measure(takes):
    """The cells of one row of the table."""
    outcomes = [Outcome(take, truth, split_repetitions(take, truth[0].label)) for take, truth in takes]
    truths = [len(truth) for _, truth in takes]
    own = count_scores([len(outcome.found) for outcome in outcomes], truths)
    peer = count_scores([count_peaks(take) for take, _ in takes], truths)
    counts = [f"{error:.2f} / {within_one:.2f}" for error, within_one in (own, peer)]
    return [*counts, f"{StreamScores(outcomes).events().f1:.2f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore", KinelexWarning)
    print("| Count error / within one | `auto` | Peak finding | Event F1 of `auto` |", "|---|---|---|---|", sep="\n")
    for name, up in FOLDERS.items():
        print("|", " | ".join([name, *measure(labelled_takes(Path(sys.argv[1], name), up))]), "|", flush=True)
