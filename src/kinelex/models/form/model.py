"""What a detector keeps of how its teachers moved, and how it holds a repetition against that."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from kinelex.core.arrays import Bools, Floats
from kinelex.core.errors import KinelexError, listing
from kinelex.core.recording import Recording
from kinelex.models.form.angles import Angle, Bends, angles_of
from kinelex.models.form.extent import Reaches, measure_extent
from kinelex.models.form.likeness import Courses, course_of, likeness_of
from kinelex.models.form.repetition import Cleaning, Repetition, ticks_of
from kinelex.models.stream import StreamModel, check_one_recording


class Comparison(NamedTuple):
    """How one repetition was done, beside the teachers' repetitions of the same action.

    Attributes
    ----------
    extent : float or None
        How far the movement went, where the teachers' usual is 1. None for a state, and when the joints that
        make the movement are not seen.
    likeness : float
        From 0 to 1: how like the teachers' the movement was, in size, course and posture, but not in speed.
    angles : dict of Angle
        By the name of the performer's joint, such as "left_knee", with the most unlike first.
    """

    extent: float | None
    likeness: float
    angles: dict[str, Angle]


@dataclass(frozen=True, eq=False, repr=False)
class Form:
    """The teachers' way of doing each action. Where the side does not matter, all of them are put on one side."""

    cleaning: Cleaning
    mirrored: Bools  # (classes,): whether the mirror image counts as the same action
    reaches: Reaches
    courses: Courses
    bends: Bends

    def extent(self, frames: Floats, seen: Bools, target: int) -> float | None:
        """The extent of one or more ticks as a repetition of a class."""
        extent = measure_extent(frames, seen, self.cleaning, self.reaches, target)
        return None if math.isnan(extent) else extent

    def require_teachers(self) -> None:
        """Refuse to go on with a model that has nothing to compare with."""
        if not self.courses.precision.any():
            raise KinelexError(
                "This model is from Kinelex 0.1, which kept nothing of how its examples were done. Train it again."
            )

    def compare(self, clip: Recording, label: Any, model: StreamModel) -> Comparison:
        """Hold a clip against the teachers' of one of a model's labels, on the side on which it is more like them."""
        self.require_teachers()
        check_one_recording(clip)
        labels = model.labels.tolist()
        if label not in labels:
            raise KinelexError(f"There is no label {label!r}. The labels are: {listing(labels, 40)}.")
        target = labels.index(label)
        layout = model.layout
        frames, seen = ticks_of(clip, layout, model.rate)
        if not seen.any():
            raise KinelexError(f"{clip.title}: none of the model's joints is seen in it.")
        repetition = Repetition.of(frames, seen, self.cleaning, layout)
        names = list(layout.skeleton.joints)
        likeness = self._likeness(repetition, target)
        if self.mirrored[target]:
            order = layout.skeleton.mirror_order
            image = repetition.mirrored(order)
            if (of_image := self._likeness(image, target)) > likeness:
                likeness = of_image
                repetition = image
                names = [names[twin] for twin in order]
        angles = angles_of(repetition.sighted(), self.bends, target, names)
        return Comparison(self.extent(frames, seen, target), likeness, angles)

    def _likeness(self, repetition: Repetition, target: int) -> float:
        course = course_of(repetition.positions, self.courses.pairs, self.courses.effort_share)
        return likeness_of(course, self.courses, target)
