"""From the poses in a file to Recordings: the steps that all formats share."""

from kinelex.core.arrays import Floats
from kinelex.core.errors import note
from kinelex.core.read_options import AUTO, ReadOptions
from kinelex.core.recording import Recording
from kinelex.core.skeleton import Skeleton
from kinelex.io.inference import joints
from kinelex.io.inference.axes import SPELLED, likely_up, usual_up
from kinelex.io.inference.camera import are_fractions, correct_view
from kinelex.io.inference.clock import clock_of
from kinelex.io.inference.people import tracks_of
from kinelex.io.inference.skeleton import skeleton_of
from kinelex.io.poses import Poses


def assemble(poses: Poses, name: str, given: ReadOptions, remembered: ReadOptions) -> list[Recording]:
    """One Recording per person. What is `given` must fit the file; what is `remembered` is used where it does."""
    skeleton, poses.positions = skeleton_of(poses, given.skeleton, remembered.skeleton)
    sample = joints.sample_of(poses.positions)
    up = _up(poses, skeleton, sample, given, remembered)
    image_size = given.image_size or poses.image_size or remembered.image_size
    if not ((up == "-y" or sample.shape[2] == 2 or (given.image_size and poses.up == AUTO)) and are_fractions(sample)):
        image_size = None
    elif not image_size:
        note(
            "The coordinates are fractions of an image of unknown size, which was taken to be square. "
            "Give --image-size WIDTHxHEIGHT (image_size= in Python) if cameras differ in shape."
        )
        image_size = (1, 1)
    poses.positions = correct_view(poses.positions, skeleton, image_size, given.mirrored or remembered.mirrored)

    times, fps = clock_of(poses, given.fps or remembered.fps)
    people = []
    for person, frames, positions in tracks_of(poses, times):
        clock = None if times is None else times[frames]
        people.append(
            Recording(
                positions, skeleton, fps, clock, up=up, name=name, subject=poses.subject, person=person, copy=False
            )
        )
    rate = people[0].fps
    if given.fps and rate and (poses.fps or poses.times is not None) and abs(rate / given.fps - 1) > 0.05:
        note(f"{name}: it has its own clock, at {rate:.4g} frames a second, so fps={given.fps:g} was not used.")
    if not len(sample) and not people[0].seen.any():
        note(f"{name}: nobody is seen in it.")
    return people


def _up(poses: Poses, skeleton: Skeleton, sample: Floats, given: ReadOptions, remembered: ReadOptions) -> str | None:
    if given.up != AUTO:
        return given.up
    if poses.up != AUTO and not (poses.up == "-y" and remembered.up is None):  # an image may be taken from above
        if poses.often_from_above and remembered.up == AUTO:
            note("The recording is read as seen from the side. For a camera above the animal, give --up none.")
        return poses.up
    if remembered.up != AUTO and not (sample.shape[2] == 2 and remembered.up in ("z", "-z")):
        return remembered.up
    usual = poses.usual_up or usual_up(skeleton)
    if (shown := likely_up(skeleton, sample, usual)) == usual:
        return usual
    note(f"The file does not say which way is up, and was read with {SPELLED[shown]}, as the body stands. See --up.")
    return shown
