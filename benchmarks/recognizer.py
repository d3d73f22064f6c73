"""The default recogniser beside MiniRocket, and as its training set grows."""

import tempfile
import time
from functools import partial
from pathlib import Path

import kinelex as kx
from benchmarks.harness import TWICE, Case
from benchmarks.inputs import MSRC12_CLIPS, MSRC12_FRAMES, FromArrays, synthetic_clips
from benchmarks.minirocket import MiniRocket


def cases(setting):
    for title, name, fit in (("Action3D", "msr-action3d", 1), ("MSRC-12", "msrc12", 3))[: setting.size(2, quick=1)]:
        clips = setting.dataset(name).clips()
        odd = clips.subjects % 2 == 1
        yield from beside_minirocket(title, clips.take(odd), clips.take(~odd), targets=(fit, 2, 4))
    for title, shape in (("133 joints", {"joints": 133}), ("100 classes", {"classes": 100})):
        count = setting.size(1000, quick=200)
        train = synthetic_clips(count, **shape)
        test = synthetic_clips(count // 2, **shape, seed=1)
        yield from beside_minirocket(title, train, test, targets=(1, TWICE, TWICE))
    if setting.picks("Recognizer fit"):
        yield from growth(setting)


def beside_minirocket(title, train, test, targets):
    ours = FromArrays(kx.Recognizer())
    theirs = MiniRocket()
    fits = [partial(model.fit, train.recordings, train.labels) for model in (ours, theirs)]
    yield Case("Recognizer fit", "python", f"{title}, {len(train)} clips", fits[0], "MiniRocket", fits[1], targets[0])
    if not hasattr(theirs, "classifier"):  # the case above was filtered out
        for fit in fits:
            fit()
    for clips, target in zip((test.recordings, test.recordings[:1]), targets[1:], strict=True):
        size = f"{title}, {len(clips)} clips" if len(clips) > 1 else f"{title}, one clip"
        predictions = [partial(model.predict, clips) for model in (ours, theirs)]
        yield Case("Recognizer predict", "python", size, predictions[0], "MiniRocket", predictions[1], target)


def growth(setting):
    clips = synthetic_clips(10 * setting.size(MSRC12_CLIPS, quick=100), classes=12, frames=MSRC12_FRAMES)
    tenth = clips.take(range(len(clips) // 10))
    small = FromArrays(kx.Recognizer())
    large = FromArrays(kx.Recognizer())
    size = f"{len(clips)} clips"
    megabytes = sum(clip.positions.nbytes for clip in clips.recordings) / 1e6
    yield Case(
        "Recognizer fit",
        "python",
        size,
        partial(large.fit, clips.recordings, clips.labels),
        "ten fits of a tenth",
        10 * seconds(partial(small.fit, tenth.recordings, tenth.labels)),
        target=0.8,
        once=True,
        most_megabytes=4000 - megabytes,
        remark=lambda: f"beside {megabytes:.0f} MB of clips; model files of {file_size(large)} and {file_size(small)}",
    )
    predictions = [partial(model.predict, clips.recordings[:500]) for model in (large, small)]
    yield Case("Recognizer predict", "python", f"trained on {size}", predictions[0], "on a tenth", predictions[1], 0.8)


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def file_size(model):
    with tempfile.TemporaryDirectory() as folder:
        kx.save(model.estimator, path := Path(folder, "model.klx"))
        return f"{path.stat().st_size / 1e6:.2f} MB"
