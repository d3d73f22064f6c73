"""The seven descriptors as scikit-learn transformers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from sklearn.base import TransformerMixin

from kinelex._util.settings import Between, OneOf, check_settings
from kinelex.core.arrays import Floats
from kinelex.core.corpus import as_recordings
from kinelex.core.recording import Recording
from kinelex.descriptors.stats_calculus.angles import Triple
from kinelex.descriptors.stats_calculus.descriptor import PoseDescriptor
from kinelex.descriptors.stats_calculus.spectrum import DCT_ORDERS
from kinelex.estimator import Estimator
from kinelex.preprocess.layout import Layout

DESCRIPTORS: dict[str, type["StatsCalculusDescriptor"]] = {}  # by name


@dataclass(eq=False, repr=False, kw_only=True)
class StatsCalculusDescriptor(TransformerMixin, Estimator[PoseDescriptor]):  # type: ignore[misc]
    """Describe each frame by some signals P of the pose, as [P, Stats(P), Calculus(P)] over five frames.

    That is eight measures of each signal: its value; mean, variance, skewness and kurtosis; velocity, acceleration
    and jerk. The seven subclasses choose the signals. The defaults are the paper's.

    Parameters
    ----------
    smoothing : float, default 0
        The standard deviation, in frames, of a Gaussian filter on the signals.
    face_forward : bool, default False
        Undo the camera's angle around the body, where the skeleton shows which way it faces.
    head_angles : bool, default False
        Add the two angles that the paper proposes, to a descriptor that has angles.
    dct_order : {"written", "axis", "joint", "first"}, default "written"
        How a descriptor that has a cosine transform lists the features for it.

    Attributes
    ----------
    angles_ : list of (str, str, str)
        The joints of each angle, with its vertex in the middle. Empty for a descriptor without angles.

    References
    ----------
    Behnam, "Stats-Calculus Pose Descriptor Feeding A Discrete HMM Low-latency Detection And Recognition System For
    3D Skeletal Actions", section 5.
    """

    smoothing: Annotated[float, Between(0, 100)] = 0.0
    face_forward: bool = False
    head_angles: bool = False
    dct_order: Annotated[str, OneOf(*DCT_ORDERS)] = "written"

    steps: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, name: str = "", steps: str = "") -> None:
        """List one of the seven, and let its `help()` go on with the parameters that all of them share."""
        super().__init_subclass__()
        if name:
            DESCRIPTORS[name] = cls
            cls.steps = tuple(steps.split())
            cls.__doc__ = "\n\n".join([str(cls.__doc__), *str(StatsCalculusDescriptor.__doc__).split("\n\n")[2:]])

    @property
    def angles_(self) -> list[Triple]:
        """The joints of each angle, with its vertex in the middle."""
        return list(self.model_.angles)

    def fit(self, clips: Iterable[Recording], labels: object = None) -> Self:
        """Learn the bone lengths.

        Parameters
        ----------
        clips : list of Recording
        labels : ignored

        Returns
        -------
        self
        """
        check_settings(self)
        clips = as_recordings(clips)
        layout = Layout.of(clips, repairing=False)
        return self.adopt(PoseDescriptor.learn([*map(layout.conform, clips)], layout, self.steps, **self.get_params()))

    def transform(self, clips: Iterable[Recording]) -> list[Floats]:
        """Describe each frame. The end frames of a clip repeat outwards to fill their windows.

        Parameters
        ----------
        clips : list of Recording

        Returns
        -------
        list of ndarray of shape (frames, features)
            One for each clip, in bone lengths and radians.
        """
        model = self.model_
        return [model.features(model.padded_signals(model.layout.filled(clip))) for clip in as_recordings(clips)]


class CartesianDescriptor(StatsCalculusDescriptor, name="cartesian", steps="cartesian"):
    """Section 5.1: the joints' positions from the root. 8 features for each coordinate."""


class AngularDescriptor(StatsCalculusDescriptor, name="angular", steps="angles"):
    """Section 5.2: the angles named in `angles_`, which are 35 for a whole body in 3D. 8 features for each."""


class MixedDescriptor(StatsCalculusDescriptor, name="mixed", steps="cartesian angles"):
    """Section 5.3: the positions from the root, and the angles. 8 features for each coordinate and angle."""


class CentroDescriptor(StatsCalculusDescriptor, name="centro", steps="centro"):
    """Section 5.4: the joints' positions from the clip's centroid, so that travel shows. 8 features for each."""


class RelaCentroDescriptor(StatsCalculusDescriptor, name="rela-centro", steps="centro cartesian"):
    """Section 5.5: all of Centro's features, then all of Cartesian's. 16 features for each coordinate."""


class RelaCentroDCTDescriptor(StatsCalculusDescriptor, name="rela-centro-dct", steps="centro cartesian dct"):
    """Section 5.6: the first 100 coefficients of the cosine transform along a frame's Rela-Centro features."""


class RelaCentroDCTAMDFDescriptor(
    StatsCalculusDescriptor, name="rela-centro-dct-amdf", steps="centro cartesian dct amdf"
):
    """Section 5.7: the average magnitude differences of Rela-Centro's cosine coefficients, at 55 lags."""
