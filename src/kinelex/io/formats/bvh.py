"""BVH: a hierarchy of joints, then a line of rotations and positions for each frame.

Any joint may have any channels. Blender and many suits give every joint a position, which pybvh refuses.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError, note
from kinelex.core.limits import MAX_JOINTS
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.names import distinct, standard_names
from kinelex.io.poses import Poses, empty_poses
from kinelex.io.source import Source
from kinelex.io.text import number_rows, open_text

_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_BATCH_FRAMES = 4096
# A rig names each joint after the segment that starts there. The middle segment of a limb gives such a rig away.
_SEGMENTS = [
    (
        "forearm lowerarm lowarm",
        {"arm upperarm uparm shldr": "shoulder", "shoulder": "collar", "hand": "wrist"},
        "elbow",
    ),
    (
        "leg lowerleg lowleg shin calf",
        {"upleg upperleg thigh": "hip", "foot": "ankle", "toebase toe toes ball": "foot"},
        "knee",
    ),
]


@dataclass
class _Joint:
    name: str
    parent: int | None
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[str] = field(default_factory=list)


def matches(source: Source) -> bool:
    return source.suffix == ".bvh"


def read(source: Source) -> Poses:
    with open_text(source.path) as file:
        lines = enumerate(file, 1)
        joints, promised, period, line = _header(source, lines)
        width = sum(len(joint.channels) for joint in joints)
        blocks = [empty_poses(0, len(joints), 3)]
        for first in count(line + 1, _BATCH_FRAMES):
            if not (batch := list(islice(file, _BATCH_FRAMES))):
                break
            blocks.append(_positions(joints, number_rows(source.path, batch, count(first), width)))
    positions = np.concatenate(blocks)
    if len(positions) != promised:
        note(f"{source.path}: its header promises {promised} frames, but it holds {len(positions)}.")
    names = _anatomical(standard_names([joint.name for joint in joints]))
    bones = [(names[joint.parent], name) for joint, name in zip(joints, names, strict=True) if joint.parent is not None]
    # The period is written with few digits: 0.0083333 means 120 frames a second.
    fps = round(1 / period) if abs(round(1 / period) * period - 1) < 2e-4 else 1 / period
    return Poses(positions, Skeleton(names, bones), fps=fps, usual_up="y", zeros_are_positions=True)


def _header(source: Source, lines: Iterator[tuple[int, str]]) -> tuple[list[_Joint], int, float, int]:
    """The joints, the number of frames, the seconds between them, and the header's last line."""
    joints: list[_Joint] = []
    enclosing: list[int | None] = []  # None is an end site, which is no joint
    promised = 0
    number = 0
    for number, line in lines:
        try:
            match line.lower().replace("{", " ").replace(":", " ").split():
                case ["root" | "joint", _, *_] if len(joints) < MAX_JOINTS:
                    joints.append(_Joint(line.strip(" \t\n{").split(None, 1)[1], enclosing[-1] if enclosing else None))
                    enclosing.append(len(joints) - 1)
                case ["root" | "joint", _, *_]:
                    raise ValueError(f"there are more than {MAX_JOINTS:,} joints, which is the limit")
                case ["end", *_]:
                    enclosing.append(None)
                case ["offset", x, y, z]:
                    if (at := enclosing[-1]) is not None:
                        joints[at].offset = [float(x), float(y), float(z)]
                case ["channels", size, *names] if int(size) == len(names) and all(map(_CHANNEL.fullmatch, names)):
                    joints[-1].channels = names
                case ["}"]:
                    enclosing.pop()
                case ["frames", frames]:
                    promised = int(frames)
                case ["frame", "time", period] if joints and not enclosing and 1e-6 < float(period) < math.inf:
                    return joints, promised, float(period), number
                case [] | ["hierarchy"] | ["motion"]:
                    pass
                case _:
                    raise ValueError("it does not belong there")
        except (ValueError, IndexError) as error:
            raise KinelexError(f"{source.path}, line {number}: cannot read {line.strip()[:40]!r} ({error}).") from error
    raise KinelexError(f"{source.path}, line {number}: the file ends before its frames begin.")


def _positions(joints: list[_Joint], motion: Floats) -> Floats:
    """Forward kinematics: (frames, joints, 3) from (frames, channels)."""
    values = iter(np.ascontiguousarray(motion.T, np.float32))
    places = np.zeros((len(joints), 3, len(motion)), np.float32)
    unturned = [np.eye(3, dtype=np.float32)[axis, :, None] for axis in range(3)]
    bases: list[list[Floats]] = []  # of each joint: where its x, y and z axes point, as (3, frames)
    for at, joint in enumerate(joints):
        above = unturned if joint.parent is None else bases[joint.parent]
        basis = list(above)
        step: list[float | Floats] = list(joint.offset)
        for channel, value in zip(joint.channels, values, strict=False):
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                step[axis] = value
            elif channel.endswith("rotation"):
                cos = np.cos(np.radians(value))
                sin = np.sin(np.radians(value))
                a = (axis + 1) % 3
                b = (axis + 2) % 3
                basis[a], basis[b] = cos * basis[a] + sin * basis[b], cos * basis[b] - sin * basis[a]
        bases.append(basis)
        places[at] = above[0] * step[0] + above[1] * step[1] + above[2] * step[2]
        if joint.parent is not None:
            places[at] += places[joint.parent]
    return np.ascontiguousarray(places.transpose(2, 0, 1))


def _anatomical(names: list[str]) -> list[str]:
    """Call the joints of limbs what trackers call them: left_fore_arm is left_elbow."""
    parts = [re.sub(r"^(left|right)_|_", "", name) for name in names]
    renamed: dict[str, str] = {"hip": "hip_center"} if "hip" in names and "hip_center" not in names else {}
    for middle, others, joint in _SEGMENTS:
        if set(middle.split()) & set(parts) and joint not in parts:
            meanings = {word: meaning for words, meaning in {middle: joint, **others}.items() for word in words.split()}
            sided = ((name, part) for name, part in zip(names, parts, strict=True) if re.match("left_|right_", name))
            renamed |= {name: f"{name.partition('_')[0]}_{meanings[part]}" for name, part in sided if part in meanings}
    return distinct([renamed.get(name, name) for name in names])
