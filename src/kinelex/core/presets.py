"""The joints and bones of known trackers, in the order that each tracker writes them."""

from itertools import pairwise
from typing import NamedTuple


class Preset(NamedTuple):
    joints: list[str]
    bones: list[tuple[str, str]]


def _preset(joints: str, *chains: str) -> Preset:
    """A chain lists joints from the inside out; one with `*` in it stands for both `left` and `right`."""
    sided = dict.fromkeys(chain.replace("*", side) for chain in chains for side in ("left", "right"))
    return Preset(joints.split(), [bone for chain in sided for bone in pairwise(chain.split())])


def _joined(*parts: Preset, links: str = "") -> Preset:
    """Several presets one after another, with the chain `links` between them."""
    bones = [bone for part in (*parts, _preset("", links)) for bone in part.bones]
    return Preset([joint for part in parts for joint in part.joints], bones)


def _prefixed(preset: Preset, prefix: str) -> Preset:
    return Preset([prefix + joint for joint in preset.joints], [(prefix + a, prefix + b) for a, b in preset.bones])


def _face(points: int) -> Preset:
    return Preset([f"face_{number}" for number in range(points)], [])


_ARM = "*_shoulder *_elbow *_wrist"
_LEG = "*_hip *_knee *_ankle"
_EYES = "nose *_eye *_ear"
_TOES = ("*_ankle *_big_toe *_small_toe", "*_ankle *_heel")
_COCO_JOINTS = """nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow
    left_wrist right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle"""
_FEET_JOINTS = "left_big_toe left_small_toe left_heel right_big_toe right_small_toe right_heel"
_OPENPOSE_ARMS = "right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist"
_RIGHT_LEG_FIRST = "right_hip right_knee right_ankle left_hip left_knee left_ankle"
# Without centre joints, the trunk is a frame of hips and shoulders.
_TRUNK = ("left_hip right_hip", "*_hip *_shoulder", "left_shoulder right_shoulder")
_COCO_CHAINS = (*_TRUNK, _ARM, _LEG, "*_shoulder nose", _EYES)

_HAND = _preset(
    """wrist thumb_cmc thumb_mcp thumb_ip thumb_tip index_mcp index_pip index_dip index_tip
    middle_mcp middle_pip middle_dip middle_tip ring_mcp ring_pip ring_dip ring_tip
    pinky_mcp pinky_pip pinky_dip pinky_tip""",
    "wrist thumb_cmc thumb_mcp thumb_ip thumb_tip",
    *(f"wrist {name}_mcp {name}_pip {name}_dip {name}_tip" for name in ("index", "middle", "ring", "pinky")),
)
_HANDS = _joined(_prefixed(_HAND, "left_hand_"), _prefixed(_HAND, "right_hand_"))
_WRISTS = "*_wrist *_hand_wrist"
_MEDIAPIPE = _preset(
    """nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer left_ear right_ear
    left_mouth right_mouth left_shoulder right_shoulder left_elbow right_elbow left_wrist right_wrist
    left_pinky right_pinky left_index right_index left_thumb right_thumb left_hip right_hip left_knee right_knee
    left_ankle right_ankle left_heel right_heel left_foot_index right_foot_index""",
    *_TRUNK,
    _ARM,
    _LEG,
    "*_shoulder nose *_eye_inner *_eye *_eye_outer *_ear",
    "nose *_mouth",
    *(f"*_wrist *_{finger}" for finger in ("pinky", "index", "thumb")),
    "*_ankle *_heel",
    "*_ankle *_foot_index",
)
_HALPE = _preset(
    f"""{_COCO_JOINTS} head_top shoulder_center hip_center
    left_big_toe right_big_toe left_small_toe right_small_toe left_heel right_heel""",
    "hip_center shoulder_center nose head_top",
    f"shoulder_center {_ARM}",
    f"hip_center {_LEG}",
    _EYES,
    *_TOES,
)
_KINECT_LIMBS = """left_shoulder left_elbow left_wrist left_hand right_shoulder right_elbow right_wrist right_hand
    left_hip left_knee left_ankle left_foot right_hip right_knee right_ankle right_foot"""

PRESETS = {
    "kinect-v1": _preset(
        f"hip_center spine shoulder_center head {_KINECT_LIMBS}",
        "hip_center spine shoulder_center head",
        f"shoulder_center {_ARM} *_hand",
        f"hip_center {_LEG} *_foot",
    ),
    "kinect-v2": _preset(
        f"""hip_center spine neck head {_KINECT_LIMBS}
        shoulder_center left_hand_tip left_thumb right_hand_tip right_thumb""",
        "hip_center spine shoulder_center neck head",
        f"shoulder_center {_ARM} *_hand *_hand_tip",
        "*_wrist *_thumb",
        f"hip_center {_LEG} *_foot",
    ),
    "azure-kinect": _preset(
        """hip_center spine chest neck
        left_collar left_shoulder left_elbow left_wrist left_hand left_hand_tip left_thumb
        right_collar right_shoulder right_elbow right_wrist right_hand right_hand_tip right_thumb
        left_hip left_knee left_ankle left_foot right_hip right_knee right_ankle right_foot
        head nose left_eye left_ear right_eye right_ear""",
        "hip_center spine chest neck head nose",
        f"chest *_collar {_ARM} *_hand *_hand_tip",
        "*_wrist *_thumb",
        f"hip_center {_LEG} *_foot",
        "head *_eye",
        "head *_ear",
    ),
    "openni": _preset(
        """head shoulder_center spine left_shoulder left_elbow left_wrist right_shoulder right_elbow right_wrist
        left_hip left_knee left_ankle right_hip right_knee right_ankle""",
        "spine shoulder_center head",
        f"shoulder_center {_ARM}",
        f"spine {_LEG}",
    ),
    "mediapipe-pose": _MEDIAPIPE,
    "mediapipe-hand": _HAND,
    "mediapipe-two-hands": _HANDS,
    "mediapipe-holistic": _joined(_MEDIAPIPE, _HANDS, links=_WRISTS),
    "coco-17": _preset(_COCO_JOINTS, *_COCO_CHAINS),
    "coco-18": _preset(
        f"nose shoulder_center {_OPENPOSE_ARMS} {_RIGHT_LEG_FIRST} right_eye left_eye right_ear left_ear",
        "shoulder_center nose",
        f"shoulder_center {_ARM}",
        f"shoulder_center {_LEG}",
        _EYES,
    ),
    "body-25": _preset(
        f"""nose shoulder_center {_OPENPOSE_ARMS} hip_center {_RIGHT_LEG_FIRST}
        right_eye left_eye right_ear left_ear {_FEET_JOINTS}""",
        "hip_center shoulder_center nose",
        f"shoulder_center {_ARM}",
        f"hip_center {_LEG}",
        _EYES,
        *_TOES,
    ),
    "body-25b": _preset(
        f"{_COCO_JOINTS} neck head_top {_FEET_JOINTS}",
        *_TRUNK,
        _ARM,
        _LEG,
        "*_shoulder neck nose head_top",
        _EYES,
        *_TOES,
    ),
    "mpi-15": _preset(
        f"head_top neck {_OPENPOSE_ARMS} {_RIGHT_LEG_FIRST} chest",
        "chest neck head_top",
        f"neck {_ARM}",
        f"chest {_LEG}",
    ),
    "mpii-16": _preset(
        """right_ankle right_knee right_hip left_hip left_knee left_ankle hip_center shoulder_center neck head_top
        right_wrist right_elbow right_shoulder left_shoulder left_elbow left_wrist""",
        "hip_center shoulder_center neck head_top",
        f"shoulder_center {_ARM}",
        f"hip_center {_LEG}",
    ),
    "h36m-17": _preset(
        f"""hip_center {_RIGHT_LEG_FIRST} spine shoulder_center neck head
        left_shoulder left_elbow left_wrist right_shoulder right_elbow right_wrist""",
        "hip_center spine shoulder_center neck head",
        f"shoulder_center {_ARM}",
        f"hip_center {_LEG}",
    ),
    "halpe-26": _HALPE,
    "halpe-136": _joined(_HALPE, _face(68), _HANDS, links=_WRISTS),
    "wholebody-133": _joined(
        _preset(f"{_COCO_JOINTS} {_FEET_JOINTS}", *_COCO_CHAINS, *_TOES), _face(68), _HANDS, links=_WRISTS
    ),
}
