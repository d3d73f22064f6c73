"""The tables of docs/form.md: python -m benchmarks.form DIR [likeness] [scaled] [ducks]

DIR holds the folders ui-prmd and msrc12.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import kinelex as kx
from kinelex.core.skeleton import mirror_image
from kinelex.preprocess.normalisation import bones_of, face_forward

SCALES = (0.4, 0.5, 0.6, 0.8, 1.0, 1.2)


class BoneRanges:
    """The peer: how far each bone's direction ranges, beside the teachers' mean, on the side that is nearer."""

    def __init__(self, layout, teachers):
        self.layout = layout
        sides = np.array([self.ranges(clip) for clip in teachers])
        nearer = np.linalg.norm(sides - sides[0, 0], axis=2).argmin(axis=1)
        self.usual = sides[np.arange(len(sides)), nearer].mean(axis=0)

    def ranges(self, clip):
        skeleton = self.layout.skeleton
        positions = face_forward(self.layout.filled(clip), self.layout.facing_pairs)
        bones = bones_of(np.array([positions, mirror_image(positions, skeleton.mirror_order)]), skeleton.tree)
        directions = bones / np.linalg.norm(bones, axis=3, keepdims=True).clip(1e-9)
        return np.ptp(directions, axis=1).reshape(2, -1)

    def likeness(self, clip):
        return -np.linalg.norm(self.ranges(clip) - self.usual, axis=1).min()

    def extent(self, clip):
        return (self.ranges(clip) @ self.usual).max() / (self.usual @ self.usual)


def familiarity(detector, clips):
    return detector.model_.recognizer.judge(clips)[1]


def ui_prmd(data):
    """The label table, and a clip for each of its rows."""
    folder = data / "ui-prmd"
    skeleton = kx.Skeleton(**json.loads((folder / "skeleton.json").read_text()))
    table = pl.read_csv(folder / "labels.csv").with_row_index("clip")
    clips = [
        kx.Recording(np.load(folder / file)[first:stop], skeleton, fps=30, subject=subject)
        for file, first, stop, subject in table.select("file", "start_frame", "end_frame", "subject").rows()
    ]
    numbered = table.with_columns(
        exercise=pl.col("file").str.slice(1, 2).cast(int),
        subject=pl.col("subject").str.slice(1).cast(int),
        correct=pl.col("quality") == "correct",
    )
    return numbered, clips


def likeness(data):
    """AUROC of correct against incorrect repetitions. Each detector is taught one exercise, done correctly."""
    table, clips = ui_prmd(data)

    def aurocs(taught, tested):
        teachers = [clips[index] for index in taught["clip"]]
        tests = [clips[index] for index in tested["clip"]]
        detector = kx.Detector().fit(teachers, ["exercise"] * len(teachers))
        peer = BoneRanges(detector.model_.layout, teachers)
        scores = {
            "likeness": [detector.compare(clip, "exercise").likeness for clip in tests],
            "familiarity": familiarity(detector, tests),
            "bone ranges": [peer.likeness(clip) for clip in tests],
        }
        row = {name: roc_auc_score(tested["correct"], each) for name, each in scores.items()}
        return {"exercises": "odd" if tested["exercise"][0] % 2 else "even", **row}

    rows = []
    first_five = pl.col("correct") & (pl.col("episode") <= 5)
    for own in table.partition_by("exercise", "subject"):
        rows.append({"teachers": "own", **aurocs(own.filter(first_five), own.filter(~first_five))})
    for exercise in table.partition_by("exercise"):
        for parity in (0, 1):
            teaches = pl.col("subject") % 2 == parity
            taught = exercise.filter(teaches & pl.col("correct"))
            rows.append({"teachers": "strangers", **aurocs(taught, exercise.filter(~teaches))})
    results = pl.DataFrame(rows)
    both = pl.concat([results, results.with_columns(exercises=pl.lit("all"))])
    return both.group_by("teachers", "exercises").mean().sort("teachers", "exercises")


def shrunk(clip, scale):
    """Every joint's departure from the first pose, times `scale`."""
    rest = clip.positions[clip.seen.all(axis=1).argmax()]
    return clip.replace(positions=rest + scale * (clip.positions - rest))


def odd_and_even(corpus):
    odd = corpus.subjects % 2 == 1
    return corpus.take(odd), corpus.take(~odd)


def of_label(clips, label):
    return clips.take(clips.labels == label).recordings


def scaled(data):
    """Spearman's correlation with the scale, over all of a class's test repetitions at all SCALES; mean of classes."""
    table, clips = ui_prmd(data)
    correct = table.filter("correct")
    exercises = [clips[index].replace(subject=subject) for index, subject in correct.select("clip", "subject").rows()]
    corpora = {
        "ui-prmd": kx.Corpus(exercises, correct["label"].to_list()),
        "msrc12": kx.datasets.load("msrc12", data).clips(),
    }
    rows = []
    for name, corpus in corpora.items():
        train, test = odd_and_even(corpus)
        detector = kx.Detector().fit(train.recordings, train.labels.tolist())
        for label in detector.classes_.tolist():
            peer = BoneRanges(detector.model_.layout, of_label(train, label))
            tests = [shrunk(clip, scale) for clip in of_label(test, label)[::2] for scale in SCALES]
            truth = np.resize(SCALES, len(tests))
            sizes = {
                "extent": [detector.compare(clip, label).extent for clip in tests],
                "familiarity": familiarity(detector, tests),
                "bone ranges": [peer.extent(clip) for clip in tests],
            }
            for measure, values in sizes.items():
                by_clip = np.reshape(values, (-1, len(SCALES)))
                rows.append(
                    {
                        "dataset": name,
                        "measure": measure,
                        "pooled": spearmanr(values, truth).statistic,
                        "within a repetition": np.mean([spearmanr(each, SCALES).statistic for each in by_clip]),
                        "median at 0.5": np.median(by_clip[:, SCALES.index(0.5)]),
                        "median at 1": np.median(by_clip[:, SCALES.index(1.0)]),
                    }
                )
    return pl.DataFrame(rows).group_by("dataset", "measure", maintain_order=True).mean()


def ducks(data):
    """Spearman's correlation with the drop of the hips in metres, in the even subjects' ducks."""
    train, test = odd_and_even(kx.datasets.load("msrc12", data).labelled_throughout())
    detector = kx.Detector().fit(train.recordings, train.annotations)
    peer = BoneRanges(detector.model_.layout, of_label(train.clips(), "duck"))
    labelled = [(clip, detector.compare(clip, "duck").extent) for clip in of_label(test.clips(), "duck")]
    detected = [
        (recording.between(event.start, event.end), event.extent)
        for recording, truth in zip(test.recordings, test.events, strict=True)
        if truth[0].label == "duck"
        for event in detector.detect(recording)
        if event.label == "duck"
    ]
    rows = []
    for name, found in (("labelled", labelled), ("detected", detected)):
        clips, extents = map(list, zip(*found, strict=True))
        heights = [clip.positions[:, clip.skeleton.index("hip_center"), 1] for clip in clips]
        drops = [np.nanmax(each) - np.nanmin(each) for each in heights]
        sizes = {"extent": extents, "familiarity": familiarity(detector, clips), "bone ranges": map(peer.extent, clips)}
        correlations = {measure: spearmanr(list(values), drops).statistic for measure, values in sizes.items()}
        rows.append({"ducks": name, "count": len(clips), **correlations, "median extent": np.median(extents)})
    return pl.DataFrame(rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (likeness, scaled, ducks)}
    with pl.Config(float_precision=3, tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True):
        for name in sys.argv[2:] or tables:
            print(tables[name].__doc__, tables[name](Path(sys.argv[1])), sep="\n", flush=True)
