"""An export finds what Python finds, on real recordings that are tracked and timed badly."""

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.io import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

MOST_FRAMES = 3000  # of a recording


def gestures(real_data):
    corpus = kx.datasets.load("utkinect", real_data("utkinect"))
    return corpus.take(range(4)), corpus.recordings[-8:]


def repetitions(real_data):
    corpus = project.load(real_data("repcount") / "train", project.Reader(ReadOptions(fps=30, up="-y")))
    flat = [take.replace(positions=take.positions[..., :2]) for take in corpus.recordings]
    chosen = [at for at, events in enumerate(corpus.events) if events and events[0].label in ("jump_jack", "pull_up")]
    return kx.Corpus(flat, corpus.annotations).take(chosen[::3]), [flat[at] for at in chosen[1::3] + chosen[2::3]]


def states(real_data):
    corpus = project.load(real_data("uw-iom") / "test", project.Reader(ReadOptions(fps=10)), partial=True)
    return corpus.take([0, 1]), corpus.recordings[2:]


def group(real_data):
    corpus = project.load(real_data("rat-social") / "test", project.Reader(ReadOptions(fps=30, up=None)), partial=True)
    return corpus.take([0, 1]), corpus.recordings[2:5]


def mistreated(takes):
    """One after another, each on a clock that starts again, with frames and joints lost and times that stray."""
    random = np.random.default_rng(0)
    frames = np.concatenate([take.positions[:MOST_FRAMES] for take in takes])
    times = np.concatenate([take.seconds[:MOST_FRAMES] - take.seconds[0] for take in takes])
    times += random.uniform(0, 0.02, len(times))
    times[::97] -= 0.25
    frames[random.random(frames.shape[:2]) < 0.02] = np.nan
    frames[200:260, :3] = np.nan
    frames[400:500] = np.nan
    kept = random.random(len(times)) > 0.1
    bodies = takes[0].skeleton.bodies
    frames = frames[kept]
    return frames if bodies == 1 else frames.reshape(len(frames), bodies, -1, frames.shape[-1]), times[kept].tolist()


@pytest.mark.parametrize(
    ("source", "dims", "bodies", "kind"),
    [(gestures, 3, 1, "gesture"), (repetitions, 2, 1, "gesture"), (states, 3, 1, "state"), (group, 2, 2, "state")],
)
def test_the_events_are_pythons(source, dims, bodies, kind, real_data, export, node, chromium, play):
    corpus, takes = source(real_data)
    model = kx.Detector().fit(corpus.recordings, corpus.annotations).model_
    frames, times = mistreated(takes)
    stream = model.stream()
    ours = play(stream, frames, times)
    assert (model.layout.dims, model.layout.source.bodies) == (dims, bodies)
    assert sum(model.kinds[event.label] == kind for event in ours) >= 25 and stream.dropped > 30

    folder = export(model)
    script = "const stream = detector.stream(); return [play(stream, given), stream.dropped]"
    for run in (node, chromium):
        theirs, dropped = run(folder, script, {"frames": frames, "times": times})
        same = sum(any(is_same(their, our, 1 / model.rate) for their in theirs) for our in ours)
        print(f"{source.__name__}: {same} alike, of {len(ours)} in Python and {len(theirs)} in JavaScript")
        assert same >= 0.99 * max(len(ours), len(theirs)) and dropped == stream.dropped


def is_same(their, our, tick):
    return their["label"] == our.label and max(abs(their["start"] - our.start), abs(their["end"] - our.end)) <= tick
