"""From one client's messages to frames in the right joints and axes."""

from dataclasses import replace

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.read_options import AUTO
from kinelex.core.recording import check_up
from kinelex.core.skeleton import Skeleton
from kinelex.io import ReadOptions, correct_view
from kinelex.io.inference.axes import is_upright_picture, standing_axis, usual_up
from kinelex.io.inference.camera import are_fractions
from kinelex.io.inference.joints import IN_IMAGES, IN_SPACE, by_count
from kinelex.live.messages import Frame, Message, bodies_in, parse_frame
from kinelex.live.points import PointReader


class Intake:
    """Reads frames as `options` say. What they leave open is settled by the first frame that shows somebody."""

    def __init__(self, options: ReadOptions) -> None:
        if not isinstance(options.skeleton, Skeleton):
            raise KinelexError('The joints of this tracker are unknown. Give "skeleton" in its hello, or --skeleton.')
        self.skeleton = options.skeleton
        self.up = usual_up(self.skeleton) if options.up == AUTO else options.up
        self.dims: int | None = None
        self.mirrored = options.mirrored
        self._options = options
        self._points = PointReader()
        self._image_size = options.image_size

    def frame(self, message: Message) -> Frame:
        time, pose, person = frame = parse_frame(message, self.dims or 3, self._points)
        if len(pose) != len(self.skeleton):
            raise KinelexError(
                f"The frame has {len(pose)} joints, but {self.skeleton.name or 'the skeleton'} has "
                f'{len(self.skeleton)}. For another tracker, first send {{"type": "hello", "skeleton": NAME}}.'
            )
        if pose.shape[1] != self.dims:
            self._settle(pose)
        if not (self._image_size or self.mirrored):
            return frame
        with np.errstate(all="ignore"):
            return Frame(time, correct_view(pose, self.skeleton, self._image_size, self.mirrored), person)

    def _settle(self, pose: Floats) -> None:
        if self.dims:
            raise KinelexError(f"The frames so far had {self.dims} coordinates. Send another hello to change that.")
        if not np.isfinite(pose).any():
            return
        if self._options.up == AUTO:
            self.up = self._shown_up(pose[None])
        check_up(self.up, pose.shape[1])
        self.dims = pose.shape[1]
        if not are_fractions(np.abs(pose)):  # already pixels, as in a file
            self._image_size = None

    def _shown_up(self, sample: Floats) -> str:
        usual = usual_up(self.skeleton, sample)
        return usual if is_upright_picture(sample, usual) else standing_axis(self.skeleton, sample, usual) or usual


def guessed(options: ReadOptions, frame: Message) -> ReadOptions:
    """With no hello and no model, the skeleton is told from the number of joints, as for a file without names."""
    frame = next((body for body in bodies_in(frame, 0) or () if body["positions"]), frame)
    return replace(options, skeleton=by_count(parse_frame(frame, 3).pose[None], [*IN_IMAGES, *IN_SPACE]))
