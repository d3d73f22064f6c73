"""Made-up clips: how another person might have done a movement, and what a broken tracker sends."""

import numpy as np

from kinelex.core.arrays import Floats, Ints


def altered(path: Floats, links: Ints, limbs: Ints, random: np.random.Generator) -> Floats:
    """Evenly paced positions with each limb bent, swung more or less widely, retimed and shaken in its own way.

    `links` and `limbs` are as `find_limbs` gives them.
    """
    frames, _, dims = path.shape
    bones = path[:, links[:, 1]] - path[:, links[:, 0]]
    bones[:, 0] = path[:, links[0, 1]]  # the root's own path
    progress = np.linspace(0, 1, frames)
    waves = np.sin(np.pi * np.outer(progress, np.arange(1, 7)))
    for limb in np.split(bones, limbs[1:-1], axis=1):
        at = np.clip(progress + waves[:, :2] @ random.normal(0, 0.08, 2), 0, 1) * (frames - 1)
        retimed = np.tensordot(np.maximum(1 - np.abs(at[:, None] - np.arange(frames)), 0), limb, 1)
        swung = retimed[0] + (retimed - retimed[0]) * random.lognormal(0, 0.3)
        limb[:] = swung @ (np.eye(dims) + random.normal(0, 0.25, (dims, dims)))
    bones += np.tensordot(waves, random.normal(0, 0.25, (waves.shape[1], *bones.shape[1:])), 1) * bones.std(axis=0)
    rebuilt = np.zeros_like(path)
    for link, (parent, child) in enumerate(links):
        rebuilt[:, child] = rebuilt[:, parent] + bones[:, link]
    return rebuilt


def shaken(positions: Floats, bone: float, random: np.random.Generator) -> Floats:
    """A clip's first pose throughout, with every joint thrown about at random by one to thirty times `bone`."""
    return np.asarray(positions[0] + random.normal(0, bone * 30 ** random.random(), positions.shape), np.float32)
