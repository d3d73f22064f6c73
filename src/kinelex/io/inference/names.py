"""Joint names as trackers and labs write them, brought to the names that presets use."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from kinelex.io.tables.head import key

_OTHER_SIDE = {"left": "right", "right": "left"}
_SYNONYMS = {
    **dict.fromkeys("hips pelvis mid_hip hip_mid spine_base hip_centre center_hip".split(), "hip_center"),
    **dict.fromkeys("spine_shoulder mid_shoulder shoulder_centre center_shoulder".split(), "shoulder_center"),
    "spine_mid": "spine",
    "spine_navel": "spine",
    "spine_naval": "spine",
    "spine_chest": "chest",
    "clavicle": "collar",
    "handtip": "hand_tip",
    "top_head": "head_top",
}
_FINGER = re.compile(r"(index|middle|ring|pinky)_finger_")
# The ways to write a side, the surest first: left_hip or l_hip, hip_left, hand_left_tip, lhip, hipl.
_SIDED = [
    re.compile(r"(?P<side>left|right|l|r)_(?P<part>.+)"),
    re.compile(r"(?P<part>.+)_(?P<side>left|right|l|r)"),
    re.compile(r"(?P<part>.+?)_(?P<side>left|right)(?P<rest>_.+)"),
    re.compile(r"(?P<side>left|right|l|r)(?P<part>[^_].+)"),
    re.compile(r"(?P<part>.+?[^_])(?P<side>left|right|l|r)"),
]


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    """LeftUpLeg is left_up_leg, and RShoulder is r_shoulder."""
    return key(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{2})", "_", name))


def standard_names(names: Sequence[str]) -> list[str]:
    """Lower snake case, with `left_` or `right_` in front, and without a prefix such as "mixamorig:".

    A lone letter counts as a side only when the other side is there too, so that "tail" stays a tail.
    """
    prefixes = {name.rpartition(":")[0] for name in names} - {""}
    plain = [snake_case(name.rpartition(":")[2] if len(prefixes) == 1 else name) for name in names]
    readings = [list(_sided_readings(name)) for name in plain]
    present = {(side, part) for each in readings for side, part, _ in each}
    standard = []
    for name, each in zip(plain, readings, strict=True):
        likely = ((f"{side}_", part) for side, part, sure in each if sure or (_OTHER_SIDE[side], part) in present)
        prefix, part = next(likely, ("", name))
        standard.append(prefix + _FINGER.sub(r"\1_", _SYNONYMS.get(part, part)))
    return distinct(standard)


def tidy_names(names: Sequence[str]) -> list[str]:
    """Names in lower snake case are the user's own, and stay. Any others become `standard_names`."""
    return distinct(names) if all(snake_case(name) == name for name in names) else standard_names(names)


def distinct(names: Sequence[str]) -> list[str]:
    """Number the names that are empty or repeat an earlier one."""
    taken: dict[str, None] = {}
    for at, name in enumerate(names):
        while not name or name in taken:
            name = f"{name or 'joint'}_{at}"
        taken[name] = None
    return list(taken)


def _sided_readings(name: str) -> Iterator[tuple[str, str, bool]]:
    """Each way to read a side in the name: the side, the rest, and whether the side is a whole word."""
    for pattern in _SIDED:
        if found := pattern.fullmatch(name):
            side = "left" if found["side"].startswith("l") else "right"
            yield side, found["part"] + found.groupdict().get("rest", ""), side in name.split("_")
