"""The bones of Motive's skeletons, as joints. A bone's position is that of the joint at which it starts."""

import re
from collections.abc import Mapping, Sequence

from kinelex.core.skeleton import Skeleton
from kinelex.io.inference.names import standard_names

# Each bone's joint, and its parent for exports that do not name it.
_BONES = {
    "Hip": ("hip_center", ""),
    "Ab": ("spine", "Hip"),
    "Chest": ("chest", "Ab"),
    "Neck": ("neck", "Chest"),
    "Head": ("head", "Neck"),
} | {
    letter + bone: (f"{side}_{joint}", parent if parent in ("Hip", "Chest") else letter + parent)
    for letter, side in (("L", "left"), ("R", "right"))
    for bone, joint, parent in (
        ("Shoulder", "collar", "Chest"),
        ("UArm", "shoulder", "Shoulder"),
        ("FArm", "elbow", "UArm"),
        ("Hand", "wrist", "FArm"),
        ("Thigh", "hip", "Hip"),
        ("Shin", "knee", "Thigh"),
        ("Foot", "ankle", "Shin"),
        ("Toe", "foot", "Foot"),
    )
}
_FINGER = re.compile(r"(?P<side>[LR])(?P<finger>Thumb|Index|Middle|Ring|Pinky)(?P<place>[123])")


def skeleton_of_bones(bones: Sequence[str], parents: Mapping[str, str]) -> Skeleton:
    """The skeleton of Motive's bones.

    Parameters
    ----------
    bones : sequence of str
        Their names without the skeleton's, such as "LUArm".
    parents : mapping of str to str
        Each one's parent, or "" where the export does not say.
    """
    names = standard_names([_BONES[bone][0] if bone in _BONES else bone for bone in bones])
    joints = dict(zip(bones, names, strict=True))
    links = ((parents[bone] or _usual_parent(bone), bone) for bone in bones)
    known = [(joints[parent], joints[bone]) for parent, bone in links if parent in joints and parent != bone]
    return Skeleton(names, known)


def _usual_parent(bone: str) -> str:
    if found := _FINGER.fullmatch(bone):
        return found["side"] + ("Hand" if found["place"] == "1" else f"{found['finger']}{int(found['place']) - 1}")
    return _BONES[bone][1] if bone in _BONES else ""
