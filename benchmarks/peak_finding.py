"""The usual untrained way to count repetitions: the peaks of the pose's first principal component, offline."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from kinelex.preprocess.gaps import fill_gaps

LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("nose", "head", *(f"{side}_{joint}" for side in ("left", "right") for joint in LIMB_JOINTS))
SMOOTHING = 2.5  # frames
PROMINENCE = 0.4  # of the range between the 3rd and 97th percentiles


def count_peaks(recording):
    """How many repetitions a recording of a body holds, from the x and y of its main joints."""
    body = recording.select([joint for joint in JOINTS if joint in recording.skeleton.joints])
    positions = np.nan_to_num(fill_gaps(body.positions, body.seconds, np.inf))[:, :, :2]
    poses = gaussian_filter1d(positions.reshape(len(body), -1), SMOOTHING, axis=0)
    poses -= poses.mean(axis=0)
    signal = poses @ np.linalg.svd(poses, full_matrices=False).Vh[0]
    peaks, _ = find_peaks(signal, prominence=PROMINENCE * np.ptp(np.percentile(signal, [3, 97])))
    return len(peaks)


def count_scores(counts, truths):
    """The mean of |count - truth| / truth, and the share of counts that are within one of the truth."""
    misses = np.abs(np.subtract(counts, truths))
    return float(np.mean(misses / truths)), float(np.mean(misses <= 1))
