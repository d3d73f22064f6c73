"""One simulated person in front of one simulated tracker."""

from collections.abc import Iterable

import numpy as np

from kinelex.core.arrays import Floats
from kinelex.core.errors import KinelexError
from kinelex.core.event import Event
from kinelex.core.recording import Recording
from kinelex.datasets.simulated.actions import REPERTOIRE, departures
from kinelex.datasets.simulated.body import ANGLES, SKELETON, bone_lengths, pose

_REST = {"arm_lift": 5, "arm_swing": 10, "forearm_lift": 10, "thigh_lift": 2}
_FIDGET = {"lean": 1.2, "hop": 0, "thigh_lift": 1, "shin_lift": 1, "arm_lift": 2.5}  # degrees; 5 for the rest


class Performer:
    """A person with a build, pace, preferred hand and place in the room that `subject` and `seed` decide.

    Successive performances join without a jump, so they can feed a live stream.

    Parameters
    ----------
    subject : int
        Every third is left-handed.
    fps : float
    seed : int
    noise : float
        The tracker's jitter, in metres.
    lost : float
        The share of frames that the tracker misses.
    """

    def __init__(
        self, subject: int = 1, *, fps: float = 30, seed: int = 0, noise: float = 0.004, lost: float = 0.01
    ) -> None:
        self.subject = subject
        self.fps = fps
        self.noise = noise
        self.lost = lost
        self.left_handed = subject % 3 == 0
        self._random = random = np.random.default_rng([seed, subject])
        self._lengths = bone_lengths(random)
        self._pace = random.uniform(0.8, 1.25)
        self._turn = np.radians(random.uniform(-25, 25))
        self._place = random.uniform((-0.6, -1.0, 2.2), (0.6, -0.8, 3.2))
        self._fidget_rates = random.uniform(0.2, 1.8, (3, len(ANGLES)))
        self._clock = random.uniform(0, 1000)

    def perform(
        self, script: Iterable[str | float], speed: float = 1.0, hold: float = 0.0, size: float = 1.0
    ) -> tuple[Recording, list[Event]]:
        """Act out a script.

        Parameters
        ----------
        script : iterable of str or float
            Names of actions, and seconds of idling, such as [1.0, "wave", 0.5, "bow"].
        speed : float
            Times the performer's own pace.
        hold : float
            Seconds for which to stay in the middle of each action.
        size : float
            Times the usual angles, so 0.5 makes a squat shallow.

        Returns
        -------
        recording : Recording
        events : list of Event
        """
        parts: list[Floats] = [np.empty((0, len(ANGLES)))]
        events = []
        frame = 0
        for step in script:
            if isinstance(step, str):
                parts.append(size * self._act(step, speed, hold))
                events.append(Event(step, frame / self.fps, (frame + len(parts[-1])) / self.fps))
            else:
                parts.append(np.zeros((round(step * self.fps), len(ANGLES))))
            frame += len(parts[-1])
        positions = pose(np.concatenate(parts) + self._idling(frame), self._lengths)
        return Recording(self._tracked(positions), SKELETON, self.fps, subject=self.subject), events

    def _act(self, name: str, speed: float, hold: float) -> Floats:
        if name not in REPERTOIRE:
            raise KinelexError(f"The simulated performers cannot {name!r}. They know: {', '.join(REPERTOIRE)}.")
        seconds = REPERTOIRE[name].seconds * self._random.uniform(0.9, 1.1) / (self._pace * speed)
        progress = np.linspace(0, 1, max(2, round(seconds * self.fps)))
        progress = np.insert(progress, len(progress) // 2, np.full(round(hold * self.fps), 0.5))
        return departures(REPERTOIRE[name], progress, self.left_handed, self._random)

    def _idling(self, frames: int) -> Floats:
        """The resting angles, and the slow sway that never stops."""
        times = self._clock + np.arange(frames) / self.fps
        self._clock += frames / self.fps
        names = [angle.removeprefix("left_").removeprefix("right_") for angle in ANGLES]
        sway = sum(np.sin(times[:, None] * rates) for rates in self._fidget_rates) / 2
        rest, fidget = np.array([(_REST.get(name, 0), _FIDGET.get(name, 5)) for name in names]).T
        return np.asarray(rest + sway * fidget)

    def _tracked(self, positions: Floats) -> Floats:
        cos = np.cos(self._turn)
        sin = np.sin(self._turn)
        seen = positions @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + self._place
        seen += self._random.normal(0, self.noise, seen.shape)
        seen[self._random.random(len(seen)) < self.lost] = np.nan
        return np.asarray(seen)
