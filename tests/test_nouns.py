import pytest

import kinelex as kx
from kinelex.core.group import Group
from kinelex.core.nouns import noun_for

HAND = kx.Skeleton.named("mediapipe-hand")


@pytest.mark.parametrize(
    ("skeleton", "two"),
    [
        (kx.Skeleton.named("coco-17"), "2 people"),
        (kx.Skeleton.named("mediapipe-holistic"), "2 people"),
        (HAND, "2 hands"),
        (HAND.subset(["wrist", "index_tip"]), "2 hands"),
        (Group(HAND, 2, sided=True), "2 hands"),
        (kx.Skeleton.named("mediapipe-two-hands"), "2 hand pairs"),
        (kx.Skeleton(["nose", "left_ear", "right_ear"]), "2 bodies"),
    ],
)
def test_only_what_is_known_to_be_a_person_is_called_one(skeleton, two):
    assert noun_for(skeleton).counted(2) == two
