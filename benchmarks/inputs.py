"""Inputs as users have them, and synthetic ones of any size: 133 joints, 100 classes, or ten times MSRC-12."""

import numpy as np

from kinelex import Corpus, Event, Recording, Skeleton
from kinelex.core.group import Group

# MSRC-12's segments, and about their mean length.
MSRC12_CLIPS = 6_229
MSRC12_FRAMES = 80
FPS = 30


class FromArrays:
    """An estimator whose time includes building its input, as a peer's includes preparing its own."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, recordings, annotations):
        self.estimator.fit(map(rebuilt, recordings), annotations)
        return self

    def predict(self, clips):
        return self.estimator.predict(map(rebuilt, clips))

    def detect(self, recording):
        return self.estimator.detect(rebuilt(recording))


def rebuilt(recording):
    """The same recording, made from its arrays and names with every check, and with a Skeleton of its own."""
    body = recording.skeleton.member
    skeleton = Skeleton(body.joints, body.bones, mirror=body.mirror, heading=body.heading)
    if recording.skeleton.bodies > 1:
        skeleton = Group(skeleton, recording.skeleton.bodies, recording.skeleton.sided)
    return Recording(
        recording.positions,
        skeleton,
        recording.fps,
        recording.times,
        numbers=recording.numbers,
        up=recording.up,
        name=recording.name,
        subject=recording.subject,
        person=recording.person,
        side=recording.side,
    )


def rebuilt_corpus(corpus):
    return Corpus(map(rebuilt, corpus.recordings), corpus.annotations)


def synthetic_skeleton(joints):
    """The Kinect's 20 joints, and beyond them chains of four from the hands, as fingers are."""
    body = Skeleton.named("kinect-v1")
    names = list(body.joints)
    bones = list(body.bones)
    for number in range(joints - len(body)):
        side = ("left", "right")[number % 2]
        place = number // 2
        names.append(f"{side}_extra{place}")
        bones.append((f"{side}_extra{place - 1}" if place % 4 else f"{side}_hand", names[-1]))
    return Skeleton(names, bones) if joints > len(body) else body


def synthetic_clips(count=400, *, joints=20, classes=10, frames=60, seed=0):
    """Trimmed clips by ten subjects, in which each class swings the bones in its own way. Seeds share the classes."""
    skeleton = synthetic_skeleton(joints)
    world = np.random.default_rng(0)
    rest = world.normal(0, 0.12, (joints, 3))
    swings = world.normal(0, 0.04, (classes, 3, joints, 3)) * (world.random((classes, 1, joints, 1)) < 0.4)
    ancestry = np.eye(joints)
    for parent, child in skeleton.tree:
        ancestry[child] += ancestry[parent]
    rest = ancestry @ rest
    swings = (ancestry @ swings).astype(np.float32)
    random = np.random.default_rng([1, seed])
    clips = []
    for index in range(count):
        phase = np.linspace(0, 1, int(frames * random.uniform(0.7, 1.3))) ** random.uniform(0.8, 1.25)
        waves = np.sin(np.pi * phase[:, None] * [1, 2, 3]) * random.uniform(0.7, 1.3, 3)
        positions = rest + np.tensordot(waves, swings[index % classes], 1)
        positions += 0.004 * random.standard_normal(positions.shape, np.float32)
        clips.append(Recording(positions, skeleton, FPS, name=f"clip {index}", subject=index // classes % 10))
    return Corpus(clips, [f"action {index % classes}" for index in range(count)])


def synthetic_streams(count=10, *, events=20, joints=20, classes=10, frames=60, seed=0):
    """Long recordings of such clips in a random order, with a second of standing before each."""
    clips = synthetic_clips(count * events, joints=joints, classes=classes, frames=frames, seed=seed)
    random = np.random.default_rng([2, seed])
    recordings = []
    annotations = []
    for number, chosen in enumerate(random.permutation(len(clips)).reshape(count, events)):
        pieces = []
        labelled = []
        frame = 0
        for index in chosen:
            clip = clips.recordings[index]
            pieces += [clip.positions[0] + random.normal(0, 0.004, (FPS, joints, 3)), clip.positions]
            frame += FPS + len(clip)
            labelled.append(Event(clips.annotations[index], (frame - len(clip)) / FPS, frame / FPS))
        recordings.append(Recording(np.concatenate(pieces), clip.skeleton, FPS, name=f"take {number}", subject=number))
        annotations.append(labelled)
    return Corpus(recordings, annotations)
