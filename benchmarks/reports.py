"""`evaluate`, with and without workers; the report; and `show`."""

import tempfile
from functools import partial
from pathlib import Path

from aeon.classification.convolution_based import MiniRocketClassifier
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import GroupKFold, cross_val_predict

import kinelex as kx
from benchmarks.harness import NO_SLOWER, TWICE, Case, command, python
from benchmarks.inputs import FPS, rebuilt_corpus, synthetic_clips, synthetic_streams
from benchmarks.minirocket import as_panel
from kinelex.evaluation import evaluate, learning_curve

MATPLOTLIB = "importing Matplotlib and scikit-learn"
IMPORTS = python("-c", "import matplotlib.pyplot, sklearn.metrics")


def cases(setting):
    with tempfile.TemporaryDirectory() as folder:
        yield from evaluation(setting)
        yield from reports(setting, Path(folder))
        yield from animations(setting, Path(folder))


def evaluation(setting):
    clips = synthetic_clips(setting.size(400, quick=100))

    def ours():
        evaluate(rebuilt_corpus(clips))

    def peer():
        panel = as_panel(clips.recordings)
        folds = GroupKFold(5)
        cross_val_predict(MiniRocketClassifier(n_jobs=2), panel, clips.labels, groups=clips.subjects, cv=folds)

    size = f"{len(clips)} clips, 5 folds"
    yield Case("evaluate", "python", size, ours, "MiniRocket, cross-validated", peer, TWICE)
    dataset = "florence3d" if setting.quick else "msr-daily-activity"
    runs = setting.size(252, quick=4)
    for feature, size, arguments, target in [
        ("evaluate", f"{dataset}, 10 folds", ["evaluate", setting.data / dataset, "--folds", 10], NO_SLOWER),
        (
            "benchmark",
            f"Action3D, {runs} splits",
            ["benchmark", "msr-action3d", "--data", setting.data, "--protocol", "all-splits", "--max-runs", runs],
            1.5,
        ),
    ]:
        shared = command(*arguments, "--jobs", 2)
        alone = command(*arguments)
        yield Case(f"{feature} --jobs 2", "cli", size, shared, "the same in one process", alone, target, once=True)


def reports(setting, folder):
    page = folder / "report.html"
    peer = "scikit-learn's confusion matrix alone"
    large = synthetic_clips(setting.size(2000, quick=200), joints=133, classes=setting.size(100, quick=20))
    for corpus in (synthetic_clips(200), large):
        assessment = evaluate(corpus, folds=2)
        predictions = assessment.predictions(assessment.entries[0])
        size = f"{len(corpus)} clips, {len(predictions.classes)} classes, {len(corpus.recordings[0].skeleton)} joints"
        ours = partial(kx.plot.report, assessment, page, learning_curve(assessment))
        theirs = partial(plain_confusion_matrix, predictions, folder / "matrix.svg")
        yield Case("report", "python", size, ours, peer, theirs, remark=partial(file_size, page))
    arguments = ["evaluate", setting.data / "utkinect"]
    ours = command(*arguments, "--report", page)
    theirs = command(*arguments)
    yield Case("evaluate --report", "cli", "UTKinect", ours, "without the report", theirs, once=True)


def animations(setting, folder):
    page = folder / "show.html"
    gif = folder / "show.gif"
    file = folder / "take.csv"
    for events, joints in ((4, 20), (setting.size(1200, quick=20), 20), (setting.size(200, quick=4), 133)):
        corpus = synthetic_streams(1, events=events, joints=joints)
        [take] = corpus.recordings
        tracks = {"labelled": corpus.annotations[0]}
        size = f"{len(take) / FPS:.0f} s, {joints} joints"
        ours = partial(kx.plot.show, take, page, tracks)
        write = partial(kx.write, [take], file)
        yield Case("show, HTML", "python", size, ours, "writing it as CSV", write, remark=partial(file_size, page))
        write()
        yield Case("show, HTML", "cli", size, command("show", file, "-o", page), MATPLOTLIB, IMPORTS)
        if events == 4 and joints == 20:
            ours = partial(kx.plot.show, take, gif, tracks)
            theirs = partial(plain_gif, take, folder / "plain.gif")
            yield Case("show, GIF", "python", size, ours, "Matplotlib's FuncAnimation", theirs)


def plain_confusion_matrix(predictions, path):
    figure = Figure()
    ConfusionMatrixDisplay(predictions.confusion, display_labels=predictions.classes).plot(ax=figure.subplots())
    figure.savefig(path)


def plain_gif(take, path):
    """As many pictures of the same size, with the joints only."""
    figure = Figure((6.4, 5), dpi=90)
    [dots] = figure.subplots().plot(*take.positions[0, :, :2].T, "o")
    frames = [int(number * 0.07 * FPS) for number in range(int(len(take) / FPS / 0.07))]
    animation = FuncAnimation(figure, lambda frame: dots.set_data(take.positions[frame, :, :2].T), frames)
    animation.save(path, writer="pillow", fps=14)


def file_size(path):
    return f"{path.stat().st_size / 1e6:.2f} MB file"
