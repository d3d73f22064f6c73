"""The numbers that define a signature. Lengths are in mean bones."""

from typing import NamedTuple

from kinelex.core.skeleton import Skeleton

# The sizes that the kernels are compiled for. Each makes whole tiles for `multiply`.
FRAMES = 24  # of a standard path
AXES = 48  # of the covariance: for what a mirror keeps, and as many for what it reverses
PROTOTYPES = 64  # of each limb


class SignatureConstants(NamedTuple):
    """A model keeps its own, so a change to these defaults affects only new models."""

    fine_frames: int = 40  # to which a clip is resampled first
    effort_share: float = 0.6  # of a standard path's time, which passes with distance moved
    short_bone: float = 0.2  # below this, as when it points at the camera, a bone's direction fades out
    touching: float = 0.5  # below this, distances between joints are much alike
    slow_clip: float = 0.04  # a frame; below this, a clip's speed is not scaled up, since it is mostly jitter
    resting_weight: float = 1.1  # of a resting limb's posture, beside 1 for velocity
    active_weight: float = 3.6  # of a moving limb's
    span_weight: float = 8.0  # of the distances between joints
    flattening: float = 0.6  # the weight of the strong flattening of the covariance's spectrum, beside 1 for the mild
    inverse_temperature: float = 5.0  # of a frame's votes for prototypes
    faint: float = 4.0  # a frame counts by its direction when it is much longer than this, and hardly when shorter
    prototype_weight: float = 0.6  # beside 1 for the covariance
    lead: float = 1.0  # frames before and after, to which the velocity is extrapolated
    velocity_weight: float = 1.0  # of the present velocity
    speed_weight: float = 0.0  # of its size, by which a swing looks alike in any phase
    lasting_posture: float = 1.0  # the share of a clip's mean posture that counts


def constants_for(body: Skeleton, scarcity: float) -> SignatureConstants:
    """The scarcer the examples are, from 0 to 1, the more a signature must itself overlook a movement's phase.

    So must that of a body with neither sides nor a heading, such as a hand. Its tilt cannot be undone, and is mostly
    the person's own, so its posture counts for less too.
    """
    oriented = bool(body.mirror or body.heading)
    share = scarcity if oriented else 1.0
    return SignatureConstants(
        lead=1 + share, velocity_weight=1 - share, speed_weight=1.8 * share, lasting_posture=1.0 if oriented else 0.45
    )
