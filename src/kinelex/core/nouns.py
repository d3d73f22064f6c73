"""What messages call the owner of a skeleton, since not every one is a person's."""

from typing import NamedTuple

from kinelex.core.presets import PRESETS
from kinelex.core.skeleton import Skeleton


class Noun(NamedTuple):
    """A word in the singular and the plural."""

    one: str
    several: str

    def counted(self, count: int) -> str:
        """Such as "2 hands"."""
        return f"{count} {self.one if count == 1 else self.several}"


def noun_for(skeleton: Skeleton) -> Noun:
    """Hand or person where the skeleton is known to be one, and else body, which suits an animal too."""
    body = skeleton.member
    if set(body.joints) <= set(PRESETS["mediapipe-hand"].joints):
        return Noun("hand", "hands")
    if set(body.joints) <= set(PRESETS["mediapipe-two-hands"].joints):
        return Noun("hand pair", "hand pairs")
    return Noun("person", "people") if body.name in PRESETS else Noun("body", "bodies")
