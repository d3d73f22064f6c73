"""Model files of each released format keep their answers.

A folder holds models that a release trained on simulated performers, the takes that they were asked about, and what
that release said. Never write a folder again. To make one, run this file with the release on the path:

    python tests/models/test_released_formats.py tests/models/format-N
"""

import gzip
import json
import subprocess
import sys
import tempfile
from copy import copy
from itertools import cycle, groupby, product
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx
from kinelex.datasets import simulated

HERE = Path(__file__).parent
FPS = 15
HAND = kx.Skeleton.named("mediapipe-hand")
UPPER = ["hip_center", "head", *(f"{side}_{part}" for side in ("left", "right") for part in ("hip", "elbow", "hand"))]
BODY = simulated.SKELETON.subset(UPPER)
MODELS = sorted(path for take in ("body", "hand", "pair") for path in HERE.glob(f"format-*/{take}*.klx"))
TUNINGS = [
    {"sensitivity": 0.97, "lookahead": 1},
    {"sensitivity": 1},
    {"sensitivity": 0.3},
    {"penalty": 0, "lag": 0},
    {"window": 7},
]
LISTS_OF_EVENTS = {"events", "uneven", *map(str, TUNINGS)}


def pinned(folder):
    return json.loads(gzip.decompress((folder / "answers.json.gz").read_bytes()))


def take_of(folder, name):
    positions = np.load(folder / "takes.npz")[name]
    if name == "pair":
        return pair_of(*positions)
    return kx.Recording(positions, HAND, FPS, up="-y") if name == "hand" else kx.Recording(positions, BODY, FPS)


def pair_of(one, other):
    return kx.together([kx.Recording(one, BODY, FPS), kx.Recording(other, BODY, FPS)])


def clips_of(take):
    clips = [take.between(start, start + 2) for start in range(1, int(take.span[1]), 3)]
    return [clip for clip in clips if clip.seen.any()]


def row(event):
    return event and [event.label, event.start, event.end, event.score]


def clip_answers(recognizer, take):
    clips = clips_of(take)
    return {
        "recognized": [answer.label for answer in recognizer.recognize_all(clips)],
        "probabilities": recognizer.predict_proba(clips).tolist(),
        "familiarity": recognizer.familiarity(clips).tolist() if hasattr(recognizer, "familiarity") else None,
    }


def stream_answers(detector, take):
    answers = {"events": [[*row(report.event), report.time] for report in detector.reports(take)]}
    for tuning in TUNINGS:
        if tuning.keys() <= detector.get_params().keys():
            answers[str(tuning)] = [row(event) for event in copy(detector).set_params(**tuning).detect(take)]
    kept = (take.times % 7 > 0.7) & (take.times % 11 > 1.5)
    answers["uneven"] = [
        row(event) for event in detector.detect(take.replace(positions=take.positions[kept], times=take.times[kept]))
    ]
    stream = detector.stream(take.skeleton, take.up)
    answers["current"] = []
    for index, frame in enumerate(take.positions[: 80 * FPS]):
        stream.push(frame, index / FPS)
        if index % 4 == 0:
            answers["current"].append([row(stream.current), max(stream.scores.values())])
    return answers


def form_answers(detector, take):
    events = detector.detect(take)
    counted = [event for event in events if event.extent is not None][:12]
    only = copy(detector).set_params(only=detector.classes_[-1])
    return {
        "extents": [event.extent for event in events],
        "likenesses": [detector.compare(take.between(each.start, each.end), each.label).likeness for each in counted],
        "only": [row(event) for event in only.detect(take)],
        "frames": detector.probabilities(take)[::40].tolist(),
    }


def answers_of(model, take):
    if hasattr(model, "transform"):
        return {"features": [np.ravel(each)[::23].tolist() for each in model.transform(clips_of(take)[:3])]}
    if isinstance(model, kx.Detector):
        return clip_answers(model.recognizer_, take) | stream_answers(model, take) | form_answers(model, take)
    if hasattr(model, "detect"):
        return clip_answers(model.recognizer_, take) | stream_answers(model, take)
    return clip_answers(model, take)


def differences(now, then, place=""):
    if isinstance(then, dict):
        return [each for key in then for each in differences(now[key], then[key], f"{place}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [
            each for at, pair in enumerate(zip(now, then, strict=True)) for each in differences(*pair, f"{place}/{at}")
        ]
    same = abs(now - then) < 1e-3 if isinstance(then, float) and now is not None else now == then
    return [] if same else [f"{place}: {now!r:.200}, but it was {then!r:.200}"]


def cut_by_rhythm(events):
    """The spans that 0.1.0 found as one event, and cut into parts of one score. Its models now leave them whole."""
    runs = [list(run) for _, run in groupby(events, key=lambda event: (event[0], event[3]))]
    return [(run[0][1], run[-1][2]) for run in runs if len(run) > 1 and run[0][2] == run[1][1]]


def outside(spans, events):
    return [event for event in events if not any(start < (event[1] + event[2]) / 2 < end for start, end in spans)]


def take_out_poses(now, then, poses):
    """0.1.0's held poses are now states: found within 0.2 s of then, and judged and shown once they have begun."""
    for key in then.keys() & LISTS_OF_EVENTS:
        held = [[each[:3] for each in side[key] if each[0] in poses and each[2] - each[1] > 1] for side in (now, then)]
        assert held[0] == [pytest.approx(event, abs=0.2) for event in held[1]]
        spans = [event[1:3] for event in now[key] + then[key] if event[0] in poses]
        now[key] = outside(spans, now[key])
        then[key] = outside(spans, then[key])
    for shown in zip(now["current"], then["current"], strict=True):
        if any(event and event[0] in poses for event, _ in shown):
            shown[0][0] = shown[1][0] = None


def take_out_what_changed_since_format_1(now, then, kinds):
    for key in then.keys() & LISTS_OF_EVENTS:
        runs = cut_by_rhythm(then[key])
        assert len(now[key]) <= len(outside(runs, now[key])) + len(runs)
        now[key] = outside(runs, now[key])
        then[key] = outside(runs, then[key])
    if poses := [label for label, kind in kinds.items() if kind == "state"]:
        take_out_poses(now, then, poses)


@pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_answers_as_it_did(path, tmp_path):
    then = pinned(path.parent)[path.stem]
    model = kx.load(path)
    assert " ".join(repr(model).split()) == then["estimator"]
    kx.save(model, tmp_path / "again.klx")
    take = take_of(path.parent, then["take"])
    now = answers_of(kx.load(tmp_path / "again.klx"), take)
    if path.parent.name == "format-1" and isinstance(model, kx.Detector):
        take_out_what_changed_since_format_1(now, then["answers"], model.kinds_)
    assert not differences(now, then["answers"])


@pytest.mark.parametrize("name", ["default", "dam", "stats-calculus"])
def test_a_released_model_trained_on_long_recordings_answers_as_it_did(name):
    detector = kx.load(HERE / "format-1" / f"{name}.klx")
    recording = kx.read(HERE / "format-1" / "recording.csv")[0]
    events = detector.detect(recording)
    now = {
        "labels": [event.label for event in events],
        "events": [row(event)[1:] for event in events],
        "probabilities": detector.recognizer_.predict_proba(
            [recording.between(at, at + 2) for at in (1, 3, 5)]
        ).tolist(),
    }
    assert not differences(now, json.loads((HERE / "format-1" / f"{name}.json").read_text()))


# Making a folder.


def jittered(positions, spread):
    return positions + np.random.default_rng(len(positions)).normal(0, spread, positions.shape)


def moves(subject, *script, speed=1.0, noise=0.004):
    performance, _ = simulated.Performer(subject, fps=FPS, noise=noise, lost=0).perform(script, speed)
    return performance.select(UPPER).positions


def pose(subject, action, seconds):
    frames = moves(subject, action)
    return jittered(np.repeat(frames[[len(frames) // 2]], int(seconds * FPS), axis=0), 0.004)


def restless(action, speed, cut, count):
    """Repetitions that turn back when only the share `cut` of the action is left."""
    frames = moves(5, action, speed=speed)
    edge = int(cut * len(frames))
    half = len(frames) // 2
    swing = np.concatenate([frames[half:edge:-1], frames[edge:half]])
    return moves(5, 1.0), frames[:half], *[swing] * count, frames[half:], moves(5, 1.0)


def medley():
    """Close calls: repetitions that never return to rest, and blends of two actions that run into each other."""
    random = np.random.default_rng(1)
    actions = ["squat", "wave", "swipe left", "swipe right"]
    for action, cut, count in product(actions[:3], (0.25, 0.33, 0.4), (3, 6)):
        yield from restless(action, random.uniform(0.4, 0.9), cut, count)
    yield from restless("swipe left", 0.4, 0.2, 4)
    for _ in range(30):
        one, other = (moves(4, action, speed=random.uniform(0.8, 1.8)) for action in random.choice(actions, 2))
        other = other[np.linspace(0, len(other) - 1, len(one)).astype(int)]
        yield (one + random.uniform(0.2, 0.7) * (other - one))[random.integers(4) : -1 - random.integers(5)]


def body_take():
    """Whatever a stream has rules for: haste, pauses, holds, repetitions, untaught moves, glitches and losses."""
    squat = moves(4, "squat")
    swipe = moves(4, "swipe left")
    shallow = squat[len(squat) // 5 : -len(squat) // 5]
    middle = len(swipe) // 2
    parts = [
        moves(4, 1.0, "wave", 1.0, "squat", "squat", 0.5, "swipe left", "swipe right", "bow", 1.0, "punch", "clap"),
        moves(4, "squat", "swipe left", "wave", "swipe left", "swipe left", speed=2.5),
        *(moves(4, 1.0), pose(4, "arms out", 4), moves(4, 1.0), pose(4, "arms out", 0.7), moves(4, 1.0)),
        *(swipe[:middle], jittered(swipe[[middle] * 4 * FPS], 0.004), swipe[middle:], moves(4, 1.0)),
        moves(6, 0.5, "wave", "jumping jack", "squat", "swipe right", "kick", noise=0.05),
        *(2.5 * moves(5, "wave"), 9 * moves(5, "squat", 0.5), 0.6 * moves(5, "swipe left", 1.0)),
        *(squat[: len(squat) // 5], *[shallow] * 7, moves(4, 1.5), squat[: len(squat) // 2], moves(4, 1.0)),
        *(*[squat[len(squat) // 3 : -len(squat) // 4]] * 9, moves(4, 1.5)),
        *(np.full((3 * FPS, len(BODY), 3), np.nan), moves(7, 0.5, "squat", "wave", speed=0.35)),
        *medley(),
        *(moves(4, 1.0), pose(4, "arms out", 55), moves(4, 1.0, "swipe right", "squat")[:-4]),
    ]
    positions = np.concatenate(parts)
    positions[20:40, 4] = positions[75:81] = positions[130:150] = positions[640:700, [0, 3]] = np.nan
    positions[200:211, 7] = positions[243:265, 7] = positions[290:300] = positions[334:356] = np.nan
    return positions


def hand_frames(subject, sign, seconds):
    """A flat hand in pixels, whose fingers curl and which may travel."""
    random = np.random.default_rng([subject, round(100 * seconds)])
    progress = np.linspace(0, 1, int(seconds * FPS))
    swell = np.sin(np.pi * progress)
    curls = {"grab": np.outer(swell, [1] * 5), "pinch": np.outer(swell, [1, 1, 0, 0, 0]), "fist": np.ones((1, 5))}
    curl = curls.get(sign, np.outer(swell, [0, 0, 0, 0, sign == "untaught"])) * np.ones((len(progress), 5))
    angles = np.linspace(-1, 0.6, 5)[:, None] + curl[:, :, None] * np.arange(4) * random.uniform(0.6, 0.9)
    fingers = np.cumsum(np.exp(1j * angles) * [60, 30, 20, 15], axis=2).reshape(len(progress), 20)
    points = np.column_stack([0 * progress, fingers]) * np.exp(1j * random.normal(0, 0.1)) * (1 + subject / 10)
    points += 150j * swell[:, None] * (sign == "slide")
    return jittered(np.stack([300 + points.imag, 400 - points.real], axis=2), 1.0)


def hand_take():
    signs = ["grab", "pinch", "fist", "untaught", "slide", "grab", "grab", "fist", "pinch", "slide", "untaught"] * 3
    lengths = cycle([0.9, 1.5, 3, 0.4, 0.7])
    rests = cycle([1.0, 0.2, 0, 1.5])
    pairs = [(hand_frames(5, "rest", next(rests)), hand_frames(5, sign, next(lengths))) for sign in signs]
    return np.concatenate([frames for pair in pairs for frames in pair])


def pair_take(subject):
    """Both bodies' positions, and a label on every frame: nobody, one or both of them wave."""
    labels = {"apart": (False, False), "greeting": (True, False), "answering": (True, True)}
    bouts, events = [], []
    for number, label in enumerate([*labels, "greeting", *labels, "apart", "answering"]):
        frames = (4 + (number + subject) % 4) * FPS
        bodies = [moves(subject + body, *["wave" if waves else 3.0] * 6) for body, waves in enumerate(labels[label])]
        bouts.append([bodies[0][:frames], bodies[1][:frames] + np.array([1.5, 0, 0])])
        start = events[-1].end if events else 0
        events.append(kx.Event(label, start, start + frames / FPS))
    return np.concatenate(bouts, axis=1), events


def train_pair_model(folder):
    positions, events = zip(*map(pair_take, (1, 2, 3)), strict=True)
    kinds = {event.label: "state" for event in events[0]}
    kx.save(kx.Detector(kinds=kinds).fit([pair_of(*each) for each in positions], events), folder / "pair.klx")


def write_training_folders(root):
    for subject in (1, 2, 3):
        body = {action: moves(subject, 1.0, action, 0.5, action, 0.5, action, 1.0) for action in ("squat", "wave")}
        clips = {action: moves(subject, action) for action in ("wave", "swipe left", "swipe right", "squat")}
        clips |= {"arms out": pose(subject, "arms out", 2), "background": moves(subject, 8.0)}
        hand = {sign: hand_frames(subject, sign, 0.7 + subject / 20) for sign in ("grab", "pinch", "fist", "slide")}
        hand["background"] = hand_frames(subject, "rest", 5)
        for kind, skeleton, takes in (("repeated", BODY, body), ("body", BODY, clips), ("hand", HAND, hand)):
            for label, positions in takes.items():
                (root / kind / label).mkdir(parents=True, exist_ok=True)
                recording = kx.Recording(positions, skeleton, FPS, up="-y" if kind == "hand" else "y")
                kx.write(recording, root / kind / label / f"s{subject}.csv")


def train_models(root, folder):
    commands = {
        "body": "body --mirror wave=yes --sensitivity squat=0.6",
        "hand": "hand --skeleton mediapipe-hand --up -y --fps 15",
        "body-repetitions": "repeated --repetitions 3 --lookahead 0.5 --joints hip_center,head,left_hand,right_hand",
        "body-dam": "body --method dam",
        "body-stats-calculus": "body --method stats-calculus",
    }
    for name, arguments in commands.items():
        command = [sys.executable, "-m", "kinelex", "train", *arguments.split(), "-o", folder / f"{name}.klx"]
        subprocess.run(command, cwd=root, check=True)
    estimators = {
        "dam-classifier": kx.DAMClassifier(grid=2, components=6, levels=2, second_layer=True, rotation_invariant=True),
        "dam-transformer": kx.DAMTransformer(grid=4, components=None, direction_invariant=True),
        "stats-calculus-classifier": kx.StatsCalculusClassifier("mixed", components=8, rate=None, scoring="viterbi"),
        "descriptor": kx.descriptors.RelaCentroDCTAMDFDescriptor(dct_order="axis", smoothing=0.5),
    }
    clips = kx.project.load(root / "body").clips()
    for name, estimator in estimators.items():
        kx.save(estimator.fit(clips.recordings, clips.labels), folder / f"body-{name}.klx")


def make(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as root:
        write_training_folders(Path(root))
        train_models(Path(root), folder)
    train_pair_model(folder)
    takes = {"body": body_take(), "hand": hand_take(), "pair": pair_take(5)[0]}
    np.savez_compressed(folder / "takes.npz", **{name: take.astype(np.float16) for name, take in takes.items()})
    record = {}
    for path in sorted(folder.glob("*.klx")):
        model = kx.load(path)
        take = path.stem.partition("-")[0]
        answers = answers_of(model, take_of(folder, take))
        record[path.stem] = {"estimator": " ".join(repr(model).split()), "take": take, "answers": answers}
    rounded = json.loads(json.dumps(record), parse_float=lambda text: round(float(text), 5))
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(rounded).encode(), mtime=0))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
