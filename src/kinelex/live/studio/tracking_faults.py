"""What the performer should know about the tracking, before it spoils a take."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from kinelex.core.errors import listing
from kinelex.core.skeleton import Skeleton
from kinelex.live.messages import Frame
from kinelex.models.stream import StreamModel

_LEAST_RATE = 5  # frames a second
_FRAMES_TIMED = 24
_FEWEST_STEPS = 5
_PART_OF_A_HAND = re.compile(r"(?<=_hand)_.*")


def too_slow(recent: Sequence[Frame]) -> str | None:
    """A warning if too few frames come to follow a gesture."""
    steps = np.diff(np.unique([frame.time for frame in islice(reversed(recent), _FRAMES_TIMED)]))
    if len(steps) < _FEWEST_STEPS or (rate := 1 / np.median(steps)) >= _LEAST_RATE:
        return None
    return f"The tracker gives only {rate:.2g} frames a second, so quick movements are lost."


def out_of_view(frames: Sequence[Frame], skeleton: Skeleton, model: StreamModel | None) -> str | None:
    """A warning of what the model needs, or without a model of any joint, that none of these frames shows."""
    if not frames:
        return "Nobody is in view."
    bodies = len({frame.person for frame in frames})
    if model and bodies < model.layout.source.interchangeable:  # many gestures take only one of two hands
        return f"Only {bodies} of the {model.layout.source.bodies} bodies can be seen."
    seen = np.any([np.isfinite(frame.pose[:, 0]) for frame in frames], axis=0)
    needed = (model.layout.skeleton.member if model else skeleton).joints
    lost = [joint for joint in needed if not seen[list(skeleton.sources(joint))].all()]
    if not lost:
        return None
    parts = dict.fromkeys(_PART_OF_A_HAND.sub("", joint).replace("_", " ") for joint in lost)
    remedy = "The model needs them." if model else "Show them if they matter."
    return f"Out of view: {listing(parts, 4)}. {remedy}"
