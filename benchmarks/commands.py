"""The command line, start-up included: every case is a fresh process."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import kinelex as kx
from benchmarks.harness import NO_SLOWER, Case, command, python
from benchmarks.inputs import FPS, synthetic_clips, synthetic_streams
from benchmarks.minirocket import MiniRocket
from kinelex.io.labels import Mark, write_labels

# The peer reads Kinelex's CSV with Polars, and is spared all checks.
READ = """
import pickle, sys, types, pathlib, polars
sys.path.insert(0, sys.argv[1])
from benchmarks.minirocket import MiniRocket
def read(path):
    values = polars.read_csv(path).select(polars.col("^.*_[xyz]$").cast(polars.Float32)).to_numpy()
    return types.SimpleNamespace(positions=values.reshape(len(values), -1, 3))
data, model = map(pathlib.Path, sys.argv[2:])
files = sorted(data.glob("*/*.csv")) or [data]
clips = list(map(read, files))
"""
PEER_TRAIN = READ + "model.write_bytes(pickle.dumps(MiniRocket().fit(clips, [file.parent.name for file in files])))"
PEER_PREDICT = READ + "print(pickle.loads(model.read_bytes()).predict(clips))"
ROOT = Path(__file__).resolve().parents[1]
# Clips, joints and classes. From MANY clips up, `train` should beat the script, though that learns no detector.
INPUTS = [(100, 20, 10), (500, 20, 20), (2000, 20, 20), (2000, 20, 100), (3000, 20, 20), (6000, 20, 12), (300, 133, 10)]
MANY = 2000


def cases(setting):
    yield Case("--help", "cli", "", command("--help"), "import sklearn.svm", python("-c", "import sklearn.svm"), 2)
    if not setting.quick:
        yield Case("demo, first run", "cli", "empty Numba cache", first_demo, "the aim of 20 s", 20.0, 1, once=True)
    yield Case("demo", "cli", "warm cache", command("demo"), "the aim of 20 s", 20.0)
    for count, joints, classes in [(40, 20, 5)] if setting.quick else INPUTS:
        with tempfile.TemporaryDirectory() as folder:
            yield from clip_cases(Path(folder), count, joints, classes)
    with tempfile.TemporaryDirectory() as folder:
        yield from stream_cases(Path(folder), setting)


def first_demo():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run([sys.executable, "-m", "kinelex", "demo"], env=environment, check=True, capture_output=True)


def clip_cases(folder, count, joints, classes):
    clips = synthetic_clips(count, joints=joints, classes=classes)
    data = folder / "data"
    ours = folder / "model.klx"
    theirs = folder / "model.pickle"
    for clip, label in zip(clips.recordings, clips.annotations, strict=True):
        (data / label).mkdir(parents=True, exist_ok=True)
        kx.write(clip, data / label / f"{clip.name}.csv")
    size = f"{count:,} clips, {joints} joints, {classes} classes"
    train = command("train", data, "-o", ours)
    peer = python("-c", PEER_TRAIN, ROOT, data, theirs)
    target = 1 if count >= MANY else None
    yield Case("train (detector and recogniser)", "cli", size, train, "MiniRocket script", peer, target)
    if not ours.exists():  # the case above was not picked
        train()
        theirs.write_bytes(pickle.dumps(MiniRocket().fit(clips.recordings, clips.labels)))
    one = next(data.glob("*/*.csv"))
    for files, text, target in [(one, f"1 clip, {joints} joints, {classes} classes", 2), (data, size, None)]:
        peer = python("-c", PEER_PREDICT, ROOT, files, theirs)
        yield Case("predict", "cli", text, command("predict", ours, files), "MiniRocket script", peer, target)


def stream_cases(folder, setting):
    data = folder / "data"
    model = folder / "model.klx"
    streams = write_streams(data, synthetic_streams(setting.size(10, quick=2)))
    pairs = zip(streams.recordings, streams.annotations, strict=True)
    write_labels(data / "labels.csv", [Mark.of(f"{take.name}.csv", each) for take, events in pairs for each in events])
    train = command("train", data, "-o", model)
    yield Case("train (label table)", "cli", f"{len(streams)} recordings", train, "real time", length(streams))
    if not model.exists():
        train()
    for count, events in [(1, 20)] + ([] if setting.quick else [(1, 1200), (200, 20)]):
        archive = folder / f"{count}x{events}"
        seconds = length(write_streams(archive, synthetic_streams(count, events=events, seed=1)))
        size = f"{count} x {seconds / count / 60:.0f} min"
        yield Case("detect", "cli", size, command("detect", model, archive), "real time", seconds)
        if count > 1:
            serial, parallel = (command("detect", model, archive, "--jobs", jobs) for jobs in (1, -1))
            yield Case("detect --jobs -1", "cli", size, parallel, "one job", serial, NO_SLOWER)


def write_streams(folder, streams):
    folder.mkdir()
    for take in streams.recordings:
        kx.write(take, folder / f"{take.name}.csv")
    return streams


def length(streams):
    return sum(map(len, streams.recordings)) / FPS
