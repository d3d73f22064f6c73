"""Finding an animal's long axis when its skeleton names no heading, so that the way it points cannot count."""

import warnings

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.group import Group
from kinelex.core.skeleton import Skeleton

_LEVEL = 0.7  # the share of its length that a long axis has along the ground
_SLACK = 0.05  # of a pair's distance, by which even a rigid one is taken to vary
_MOST_JOINTS = 24  # that are tried


def with_long_axis(skeleton: Skeleton, poses: Floats) -> Skeleton:
    """The skeleton with a heading, if it lies level in (poses, joints, dims), with y up or seen from above.

    The heading is the pair of joints on the midline that is longest, steadiest and most often seen. Which end is the
    front does not matter, so long as it is always the same.
    """
    member = skeleton.member
    poses = poses.reshape(-1, len(member), poses.shape[-1])
    midline = np.flatnonzero(member.mirror_order == np.arange(len(member)))
    midline = midline[:: 1 + len(midline) // _MOST_JOINTS]
    rears, fronts = (midline[side] for side in np.triu_indices(len(midline), 1))
    if not len(rears):
        return skeleton
    axes = poses[:, fronts] - poses[:, rears]
    lengths = np.linalg.norm(axes, axis=2)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a pair may never be seen together
        usual = np.nanmedian(lengths, axis=0)
        merits = np.isfinite(lengths).mean(axis=0) * usual**2 / (np.nanstd(lengths, axis=0) + _SLACK * usual)
        best = np.nan_to_num(merits).argmax()
        level = np.nanmedian(np.hypot(axes[:, best, 0], axes[:, best, -1])) > _LEVEL * usual[best]
    if not level:
        return skeleton
    heading = (member.joints[rears[best]], member.joints[fronts[best]])
    headed = Skeleton(member.joints, member.bones, mirror=member.mirror, heading=heading, name=member.name)
    return Group(headed, skeleton.bodies, skeleton.sided) if isinstance(skeleton, Group) else headed
