"""The video behind a scene: where a page finds it, and where the joints lie in its picture."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from kinelex.core.errors import note
from kinelex.core.recording import Recording
from kinelex.io.inference.camera import are_fractions, in_a_picture
from kinelex.io.inference.joints import sample_of
from kinelex.plot.scene import FRAME_UNITS, Scene


class PictureAxis(NamedTuple):
    """A packed coordinate, times `factor` plus `offset`, counts from the picture's left or top, or the other edge."""

    factor: float
    offset: float
    from_far_edge: bool


def backdrop(
    scene: Scene, people: Sequence[Recording], video: Path, page: Path, mirrored: bool
) -> dict[str, Any] | None:
    """What player.js needs to draw a scene over its video. If the two cannot be lined up, a note says why."""
    main = people[0]
    sample = np.concatenate([sample_of(person.positions) for person in people])
    negated = mirrored and np.count_nonzero(sample[..., 0] < 0) > np.count_nonzero(sample[..., 0] > 0)
    if negated:  # as pixels are, whose picture has an unknown width
        sample[..., 0] *= -1
    from_feeder = main.up == "y" and str(main.skeleton.member.name).startswith("mediapipe")
    if not scene.timed:
        note(f"Shown without {video.name}, since the frame rate is unknown. Give it with --fps.")
        return None
    if scene.bodies and not ((main.up in ("-y", None) or from_feeder) and in_a_picture(sample)):
        note(f"Shown without {video.name}, since the joints are not in the coordinates of its picture.")
        return None
    across = _axis(scene, 0, reverse=mirrored, from_far_edge=mirrored and not negated)
    down = _axis(scene, 1, reverse=True, from_far_edge=from_feeder)
    return {
        "address": _address(video, page),
        "name": video.name,
        "in_fractions": are_fractions(sample),
        "axes": [across._asdict(), down._asdict()],
    }


def _axis(scene: Scene, axis: int, reverse: bool, from_far_edge: bool) -> PictureAxis:
    sign = -1 if reverse else 1
    return PictureAxis(sign * scene.size / FRAME_UNITS, sign * float(scene.centre[axis]), from_far_edge)


def _address(video: Path, page: Path) -> str:
    """Relative, so that the two can be moved together."""
    try:
        way = Path(os.path.relpath(video.parent.resolve() / video.name, page.parent.resolve()))
    except ValueError:  # they are on different drives
        return video.resolve().as_uri()
    return quote(os.fsencode(way.as_posix()))
