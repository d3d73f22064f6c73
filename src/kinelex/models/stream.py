"""Frames in, events out: the one stream that serves every detector, live or on a whole recording."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from kinelex._util.settings import Between, check_settings
from kinelex.core.arrays import Bools, Floats, Labels
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.event import Event
from kinelex.core.recording import TIME_TOLERANCE, Recording
from kinelex.core.skeleton import Skeleton
from kinelex.models.base import Model
from kinelex.preprocess.layout import Adapter, note_unseen
from kinelex.preprocess.resampling import MANY_LONE_FRAMES, CausalResampler, Tracklet, tracklets

Sensitivity = float | Mapping[Any, float]
Lookahead = Annotated[float, Between(0, 10)]
Only = Collection[Any] | str | int | None

GESTURE = "gesture"
STATE = "state"
AS_TRAINED = "as trained"


class Report(NamedTuple):
    """An `event`, and the `time` of the frame that settled it."""

    event: Event
    time: float


def thresholds(sensitivity: Sensitivity, labels: Labels, usual: float = 0.5) -> Floats:
    """What `sensitivity` means: the score that each class's events must pass.

    That is 1 at a sensitivity of 0, the model's `usual` one at 0.5, and 0 at 1. Labels that a dict leaves out get 0.5.
    """
    known = labels.tolist()
    given = sensitivity if isinstance(sensitivity, Mapping) else dict.fromkeys(known, sensitivity)
    check_labels("sensitivity", given, known)
    if wrong := [value for value in given.values() if not (isinstance(value, Real) and 0 <= float(value) <= 1)]:
        raise KinelexError(f"sensitivity must be a number from 0 to 1, or such numbers by label, not {wrong[0]!r}.")
    return np.interp([given.get(label, 0.5) for label in known], [0, 0.5, 1], [1, usual, 0])


def expected(only: Only, labels: Labels) -> Bools:
    """What `only` means: which classes can occur. It is one label or several, or None for all."""
    known = labels.tolist()
    if only is None:
        return np.ones(len(known), bool)
    only = only.tolist() if isinstance(only, np.ndarray) else only
    given = list(only) if isinstance(only, Collection) and not isinstance(only, str) else [only]
    check_labels("only", given, known)
    if not given:
        raise KinelexError("only names no label. Give None for all of them.")
    return np.array([label in given for label in known])


def lone_frames_message(absence: float) -> str:
    """What a stream says after `MANY_LONE_FRAMES`, in Python and in an export."""
    return (
        f"{MANY_LONE_FRAMES} frames in a row came over {absence:g} s apart, so no action can be found in them. "
        "Times are in seconds: divide milliseconds by 1000."
    )


def check_one_recording(given: object) -> None:
    if not isinstance(given, Recording):
        raise KinelexError(f"Expected one Recording, not a {type(given).__name__}. kx.read gives a list.")


def check_labels(setting: str, given: Collection[Any], known: list[Any]) -> None:
    if unknown := [label for label in given if label not in known]:
        raise KinelexError(f"{setting} names {listing(map(repr, unknown))}, but the labels are: {listing(known)}.")


@dataclass(frozen=True, eq=False, repr=False)
class StreamModel(Model):
    """A trained model that also finds actions in recordings and streams.

    Attributes
    ----------
    layout, labels, read_options
        As for `Model`.
    recognizer : Model
        Names the clips. It was trained on the same examples.
    rate : float
        Ticks a second, to which every input is resampled.
    tunable : tuple of str
        The settings that `tuned` can change.
    """

    recognizer: Model
    rate: float
    tunable: ClassVar[tuple[str, ...]]

    @abstractmethod
    def new_stream(self, skeleton: Skeleton, up: str | None, person: Any) -> "Stream":
        """`stream`, with nothing left open."""

    def assess(self, clips: list[Recording]) -> tuple[Floats, Bools]:
        """The recogniser's answer."""
        return self.recognizer.assess(clips)

    @property
    def kinds(self) -> dict[Any, str]:
        """For each label, "gesture" or "state". Only the default detector tells them apart."""
        return dict.fromkeys(self.labels.tolist(), GESTURE)

    def probabilities(self, recording: Recording) -> Floats:
        """(frames, classes): how much each frame of one Recording looks like each label; 0 where nobody is."""
        check_one_recording(recording)
        times = recording.seconds
        probabilities = np.zeros((len(recording), len(self.labels)), np.float32)
        for tracklet in tracklets(recording, self.layout, self.rate):
            bounds = tracklet.origin + np.array([0, len(tracklet.frames)]) / self.rate
            first, stop = times.searchsorted(bounds - TIME_TOLERANCE)
            ticks = ((times[first:stop] - tracklet.origin + TIME_TOLERANCE) * self.rate).astype(np.int64)
            probabilities[first:stop] = self.tick_probabilities(tracklet).take(ticks, axis=0, mode="clip")
        return probabilities

    @abstractmethod
    def tick_probabilities(self, tracklet: Tracklet) -> Floats:
        """(ticks, classes): `probabilities` for one tracklet."""

    def tuned(self, **settings: Any) -> Self:
        """A copy with some of the `tunable` settings changed, such as `sensitivity`. It shares the arrays."""
        if fixed := [name for name in settings if name not in self.tunable]:
            raise KinelexError(f"This model has no {fixed[0]} to change. It has: {listing(self.tunable)}.")
        model = replace(self, **settings)
        check_settings(model)
        thresholds(getattr(model, "sensitivity", 0.5), self.labels)
        expected(getattr(model, "only", None), self.labels)
        return model

    def stream(self, skeleton: Skeleton | None = None, up: str | None = AS_TRAINED, *, person: Any = None) -> "Stream":
        """A `Stream` for one person. Give `skeleton` and `up` when they differ from those of the training data."""
        skeleton = self.layout.whole(skeleton) if skeleton else self.layout.source
        return self.new_stream(skeleton, self.layout.up if up == AS_TRAINED else up, person)

    def detect(self, recording: Recording) -> list[Event]:
        """The Events that a stream would give for the frames of one Recording."""
        return [report.event for report in self.reports(recording)]

    def reports(self, recording: Recording) -> list[Report]:
        """`detect`, with the time at which a stream would have reported each event."""
        check_one_recording(recording)
        times = recording.seconds
        adapter = self.layout.adapter_for(recording)
        stream = self.stream(recording.skeleton, recording.up, person=recording.person)
        reports = stream._feed(recording.positions, times, adapter)
        reports += [Report(event, float(times[-1])) for event in stream.flush()]
        if not reports and not recording.seen.any():
            note(f"{recording.title}: nobody is seen in it.")
        note_unseen(self.layout.unseen([recording]))
        return reports


class Stream(ABC):
    """One person's frames, as they arrive. Get one from `detector.stream()`.

    Times are seconds from any origin, and frames may come at any rate. When nobody has been seen for two seconds,
    what was under way is settled and the stream starts afresh. One thread at a time pushes or flushes.

    Attributes
    ----------
    current : Event or None
        The action under way, with its provisional label and score. It may yet be withdrawn.
    scores : dict
        For each label, from 0 to 1, how much the latest movement looks like it.
    dropped : int
        How many frames were left out because their time was negative, repeated, backward or 1e11 and over.
    skeleton, up, person
        What the frames are, and whose.
    """

    def __init__(
        self, model: StreamModel, skeleton: Skeleton, up: str | None, person: Any, resampler: CausalResampler
    ) -> None:
        self.skeleton = skeleton
        self.up = up
        self.person = person
        self._layout = model.layout
        self._labels = model.labels.tolist()
        self._resampler = resampler
        self._adapters: dict[tuple[int, ...], Adapter] = {}
        self._time = np.empty(1)
        # This also refuses now what could never fit.
        self._end = (np.empty((0, 0, 0), np.float32), np.empty(0), model.layout.adapter(skeleton, 3, up))

    @property
    @abstractmethod
    def current(self) -> Event | None:
        """The action under way, with its provisional label and score."""

    @property
    def scores(self) -> dict[Any, float]:
        """For each label, from 0 to 1, how much the latest movement looks like it."""
        return dict(zip(self._labels, self._scores().tolist(), strict=True))

    @property
    def dropped(self) -> int:
        """How many frames were left out because their time was negative, repeated, backward or 1e11 and over."""
        return self._resampler.dropped

    def push(self, frame: ArrayLike, time: float) -> list[Event]:
        """Take one frame.

        Parameters
        ----------
        frame : array-like of shape (joints, 2 or 3), or (bodies, joints, 2 or 3) for a group
            With NaN for a joint that is not seen. A frame of nothing but zeros or NaN shows nobody.
        time : float
            In seconds.

        Returns
        -------
        list of Event
            Those that this frame settles; usually none.
        """
        try:
            positions = np.array(frame, np.float32, order="C")
            self._time[0] = float(time)
        except (TypeError, ValueError, OverflowError) as error:
            raise KinelexError(f"A frame is a regular array of numbers, and its time a number ({error}).") from error
        adapter = self._adapters.get(positions.shape) or self._adapter(positions.shape)
        reports = self._feed(positions.reshape(1, -1, positions.shape[-1]), self._time, adapter)
        if self._resampler.lone_frames[0] == MANY_LONE_FRAMES:
            note(lone_frames_message(self._layout.absence))
        return [report.event for report in reports] if reports else []

    def flush(self) -> list[Event]:
        """Settle what is under way, as at the end of the input. The stream can then start again, on any clock.

        Returns
        -------
        list of Event
        """
        return [report.event for report in self._feed(*self._end)]

    @abstractmethod
    def _feed(self, positions: Floats, times: Floats, adapter: Adapter) -> list[Report]:
        """Take (frames, joints, dims) positions. No frames at all stand for the end of the input."""

    @abstractmethod
    def _scores(self) -> Floats:
        """`scores`, in the order of the labels."""

    def _adapter(self, shape: tuple[int, ...]) -> Adapter:
        bodies = self.skeleton.bodies
        joints = len(self.skeleton.member)
        if shape[:-1] not in ((bodies, joints), (bodies * joints,)) or shape[-1] not in (2, 3):
            group = f"{bodies} bodies, " if bodies > 1 else ""
            raise KinelexError(
                f"A frame must have the shape ({group}{joints} joints, 2 or 3), not {shape}. "
                "If it comes from another tracker, name its skeleton when opening the stream."
            )
        self._adapters[shape] = self._layout.adapter(self.skeleton, shape[-1], self.up)
        return self._adapters[shape]
