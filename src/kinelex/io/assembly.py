"""From the poses in a file to Recordings: the steps that all formats share."""

import numpy as np

from kinelex.core.clock import advancing, continued
from kinelex.core.corpus import Example
from kinelex.core.errors import note
from kinelex.core.recording import Recording, side_of
from kinelex.io.inference.camera import correct_view
from kinelex.io.inference.classes import examples_of
from kinelex.io.inference.clock import FRAMES, clock_of
from kinelex.io.inference.conventions import Conventions, Knowledge
from kinelex.io.inference.people import tracks_of
from kinelex.io.inference.skeleton import in_order
from kinelex.io.poses import Poses


def assemble(
    poses: Poses, name: str, conventions: Conventions, known: Knowledge
) -> tuple[list[Recording], list[Example]]:
    """One Recording per person, the main one first, and the examples that the file's own labels give."""
    positions = in_order(poses.positions, conventions.columns)
    image_size = _image_size(poses, known) if conventions.in_fractions else None
    poses.positions = correct_view(positions, conventions.skeleton, image_size, known.mirrored)
    unit = conventions.time_units[name]
    clock = clock_of(poses, unit, known.fps)
    people = []
    examples: list[Example] = []
    for track in tracks_of(poses, clock.times):
        recording = Recording(
            track.positions,
            conventions.skeleton,
            clock.fps,
            None if clock.times is None else clock.times[track.frames],
            numbers=None if clock.numbers is None else clock.numbers[track.frames],
            up=conventions.up,
            name=name,
            subject=poses.subject,
            person=track.person,
            side=side_of(track.person, conventions.skeleton, known.mirrored),
            copy=False,
        )
        people.append(recording)
        if poses.labels and len(recording):
            rows = np.arange(len(track.positions)) if track.rows is None else track.rows
            if clock.times is not None and recording.dropped:
                rows = rows[advancing(continued(clock.times[track.frames]))]
            timed = poses.times is not None or poses.numbers is not None
            examples += examples_of(recording, poses.labels, rows, timed)
    _note_oddities(poses, unit, people[0], known)
    return people, examples


def _note_oddities(poses: Poses, unit: str, main: Recording, known: Knowledge) -> None:
    name = main.name
    own_clock = poses.fps or (poses.times is not None and unit != FRAMES)
    rate = main.fps
    if own_clock and known.given.fps and rate and abs(rate / known.given.fps - 1) > 0.05:
        note(f"{name}: it has its own clock, at {rate:.4g} frames a second, so fps={known.given.fps:g} was not used.")
    if np.isnan(main.positions[:64]).all() and not main.seen.any():
        note(f"{name}: nobody is seen in it.")


def _image_size(poses: Poses, known: Knowledge) -> tuple[float, float]:
    size = known.given.image_size or poses.image_size or known.remembered.image_size
    if size is None:
        note(
            "The coordinates are fractions of an image of unknown size, which was taken to be square. "
            "Give --image-size WIDTHxHEIGHT (image_size= in Python) if cameras differ in shape."
        )
    return size or (1, 1)
