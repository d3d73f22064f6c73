"""Stands in for MediaPipe. A red spot is a body or a left hand, a blue spot a right hand, and green crashes it."""

import os
from contextlib import nullcontext
from types import SimpleNamespace as Fields

import numpy as np

RED, GREEN, BLUE = range(3)
SHAPE = np.random.default_rng(0).uniform(-0.1, 0.1, (33, 3)) * (np.arange(33) > 0)[:, None]

with open(os.environ["STAND_IN_STARTS"], "a") as log:  # noqa: PTH123
    log.write("started\n")


def landmarks(picture, colour, joints):
    """The first is at the spot, and the second of a body is hardly visible."""
    rows, columns = np.nonzero((picture[..., colour] > 127) & (picture.sum(axis=2) < 400))
    if not len(rows):
        return None
    spot = (columns.mean() + 0.5) / picture.shape[1], (rows.mean() + 0.5) / picture.shape[0], -0.25
    points = (SHAPE[:joints] + spot).tolist()
    visibility = [0.9, 0.1, *[0.9] * 31] if joints == 33 else [0] * joints
    return Fields(landmark=[Fields(x=x, y=y, z=z, visibility=visibility[at]) for at, (x, y, z) in enumerate(points)])


def process(picture):
    if landmarks(picture, GREEN, 1):
        os._exit(11)
    left = landmarks(picture, RED, 21)
    right = landmarks(picture, BLUE, 21)
    in_a_mirror = {label: hand for label, hand in {"Left": right, "Right": left}.items() if hand}
    return Fields(
        pose_landmarks=landmarks(picture, RED, 33),
        left_hand_landmarks=left,
        right_hand_landmarks=right,
        multi_hand_landmarks=list(in_a_mirror.values()) or None,
        multi_handedness=[Fields(classification=[Fields(label=label, score=0.9)]) for label in in_a_mirror] or None,
    )


def tracker():
    return nullcontext(Fields(process=process))


solutions = Fields(pose=Fields(Pose=tracker), hands=Fields(Hands=tracker), holistic=Fields(Holistic=tracker))
