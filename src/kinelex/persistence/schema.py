"""What a model file holds.

    {"version": 2, "estimator": {"name": ..., "settings": ...}, "read_options": ..., "model": {"kind": ..., ...}}

"model" alone decides the answers. "estimator" is what `load` wraps it in, and "read_options" is metadata. Once a
version is released, any change to these keys or their meaning needs a new VERSION and a migration.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import kinelex
from kinelex import descriptors
from kinelex.core.errors import KinelexError
from kinelex.core.group import Group
from kinelex.core.read_options import ReadOptions
from kinelex.core.skeleton import Skeleton
from kinelex.descriptors.group import GroupFeatures
from kinelex.descriptors.posture import PostureFeatures
from kinelex.descriptors.signature import Signature
from kinelex.descriptors.signature.constants import SignatureConstants
from kinelex.descriptors.signature.path import Anatomy
from kinelex.descriptors.stats_calculus.descriptor import PoseDescriptor
from kinelex.descriptors.stats_calculus.projection import Projection
from kinelex.hmm.model import HMM
from kinelex.models.base import Model
from kinelex.models.dam.model import DAMModel, Vocabulary
from kinelex.models.detector.constants import SearchConstants, SwingConstants, VerdictConstants
from kinelex.models.detector.model import DetectorModel
from kinelex.models.detector.network import MinGRU
from kinelex.models.form.angles import Bends
from kinelex.models.form.extent import Reaches
from kinelex.models.form.likeness import Courses
from kinelex.models.form.model import Form
from kinelex.models.form.repetition import Cleaning
from kinelex.models.recognizer.model import Background, Calibration, RecognizerModel
from kinelex.models.stats_calculus.detection import StatsCalculusStreamModel
from kinelex.models.stats_calculus.model import Codebook, StatsCalculusModel
from kinelex.models.stats_calculus.ranges import Ranges
from kinelex.models.window.model import WindowModel
from kinelex.persistence.fields import Array, Either, Field, Many, OrNone, Record, Scalar, Tagged, UserValue
from kinelex.preprocess.layout import Layout
from kinelex.preprocess.postures import Normalisation

VERSION = 2

NUMBER = Scalar(float)
WHOLE = Scalar(int)
FLAG = Scalar(bool)
TEXT = Scalar(str)
floats = partial(Array, "f")
indices = partial(Array, "i")
flags = partial(Array, "b")


def numbers(keys: str) -> dict[str, Field]:
    return dict.fromkeys(keys.split(), NUMBER)


# The parts that all methods share.

_ESTIMATORS = {
    kinelex: """Recognizer Detector WindowDetector DAMClassifier DAMTransformer StatsCalculusClassifier
        StatsCalculusDetector""",
    descriptors: """CartesianDescriptor AngularDescriptor MixedDescriptor CentroDescriptor RelaCentroDescriptor
        RelaCentroDCTDescriptor RelaCentroDCTAMDFDescriptor""",
}
ESTIMATOR = SETTING = UserValue(
    {name: partial(getattr, package, name) for package, names in _ESTIMATORS.items() for name in names.split()}
)
BODY = Record(
    Skeleton,
    joints=Many(TEXT),
    bones=Many(Many(TEXT)),
    mirror=Many(Many(TEXT)),
    heading=OrNone(Many(TEXT)),
    name=OrNone(TEXT),
)
SKELETON = Either(BODY, Record(Group, member=BODY, bodies=WHOLE, sided=FLAG))
READ_OPTIONS = Record(
    ReadOptions,
    skeleton=OrNone(SKELETON),
    fps=SETTING,
    up=OrNone(TEXT),
    image_size=OrNone(Many(NUMBER)),
    mirrored=FLAG,
    format=OrNone(TEXT),
    people=OrNone(WHOLE),
)
LAYOUT = Record(
    Layout,
    skeleton=SKELETON,
    dims=WHOLE,
    up=OrNone(TEXT),
    source=SKELETON,
    source_dims=WHOLE,
    **numbers("longest_gap flicker absence glitch"),
)
NORMALISATION = Record(Normalisation, proportions=floats("links"), **numbers("size_memory facing_memory glitch"))
MODEL = Tagged()
FOR_CLIPS: dict[str, Field] = {"layout": LAYOUT, "labels": Array("Uiub", "classes")}
FOR_STREAMS: dict[str, Field] = {**FOR_CLIPS, "recognizer": MODEL, "rate": NUMBER}

# The default recogniser.

ANATOMY = Record(
    Anatomy,
    links=indices("joints, 2"),
    limbs=indices("limbs + 1"),
    resting=floats("joints, dims"),
    lengths=floats("joints"),
    spans=indices("spans, 2"),
    facing=indices("pairs, 3"),
    mirror=indices("joints in view"),
    bodies=WHOLE,
    interchangeable=WHOLE,
)
SIGNATURE = Record(
    Signature,
    anatomy=ANATOMY,
    centre=floats("rows"),
    axes=floats("2, 48, rows"),
    prototypes=floats("rows of the limbs, 64"),
    constants=Record(
        SignatureConstants,
        fine_frames=WHOLE,
        **numbers("effort_share short_bone touching slow_clip resting_weight active_weight span_weight"),
        **numbers("flattening inverse_temperature faint prototype_weight"),
        **numbers("lead velocity_weight speed_weight lasting_posture"),
    ),
)
MODEL.records["recognizer"] = Record(
    RecognizerModel,
    **FOR_CLIPS,
    signature=SIGNATURE,
    background=Record(Background, axes=floats("axes, half a signature"), movements=floats("movements, axes")),
    readout=floats("2 * classes + 1, signature"),
    mirrored=flags("classes"),
    calibration=Record(
        Calibration,
        inverse_temperature=NUMBER,
        threshold=NUMBER,
        wary_threshold=NUMBER,
        least_amplitude=floats("classes"),
        usual_shapes=floats("classes, spans"),
        strictness=floats("classes, spans"),
        **numbers("likeness_weight rivalry by_score by_background shape_tolerance by_shape veto"),
    ),
)

# The default detector.

FORM = Record(
    Form,
    cleaning=Record(
        Cleaning,
        links=indices("links, 2"),
        proportions=floats("links"),
        longest_glitch=WHOLE,
        **numbers("abrupt least_seen size_quantile"),
    ),
    mirrored=flags("classes"),
    reaches=Record(
        Reaches,
        usual=floats("classes, 2 * joints"),
        weights=floats("classes, 2 * joints"),
        twins=indices("classes, 2 * joints"),
        root=WHOLE,
        memory=WHOLE,
        least_weight=NUMBER,
    ),
    courses=Record(
        Courses,
        pairs=indices("pairs, 2"),
        usual=floats("classes, measures, pairs + 1, dims"),
        precision=floats("classes, measures, pairs + 1, dims"),
        weights=floats("classes, measures, pairs + 1, 1"),
        **numbers("effort_share halfway"),
    ),
    bends=Record(Bends, corners=indices("angles, 3"), bounds=floats("classes, angles, 2, 2")),
)
SCALING: dict[str, Field] = {"mean": floats("features"), "scale": floats("features"), **numbers("slow extreme")}
POSTURE_FEATURES = Record(PostureFeatures, links=indices("links, 2"), **SCALING)
GROUP_FEATURES = Record(
    GroupFeatures,
    bodies=WHOLE,
    sided=FLAG,
    root=WHOLE,
    facing=indices("pairs, 3"),
    landmarks=indices("landmarks"),
    **SCALING,
    touching=NUMBER,
)
MODEL.records["detector"] = Record(
    DetectorModel,
    **FOR_STREAMS,
    normalisation=NORMALISATION,
    features=Either(POSTURE_FEATURES, GROUP_FEATURES),
    network=Record(
        MinGRU,
        input_weights=floats("features + 1, width"),
        gate_weights=floats("layers, width + 1, 2 * width"),
        mixing_weights=floats("layers, width + 1, width"),
        output_weights=floats("width + 1, states"),
    ),
    lag=WHOLE,
    shares=floats("states"),
    states=flags("classes"),
    exhaustive=FLAG,
    checked=flags("classes"),
    swinging=flags("classes"),
    durations=floats("classes, 2"),
    form=FORM,
    familiar=floats("classes"),
    sensitivity=SETTING,
    lookahead=NUMBER,
    only=SETTING,
    swing=Record(
        SwingConstants,
        **numbers("smoothing centre_memory direction_memory amplitude_memory least_amplitude extreme"),
        **numbers("guidance outer_depth"),
    ),
    search=Record(
        SearchConstants,
        **numbers(
            "entry state_entry state_exit brief change leaning rarity early late floor haste unusual most_unusual"
        ),
        **numbers("swing_haste reversal least_return shortfall"),
        slack=WHOLE,
        memory=WHOLE,
        patience=NUMBER,
    ),
    verdict=Record(
        VerdictConstants,
        **numbers("doubt by_familiarity by_belief usual_belief wariness evidence shown long still"),
        **numbers("expected borrowed by_expectation"),
    ),
)

# Sliding windows.

MODEL.records["windows"] = Record(
    WindowModel,
    **FOR_STREAMS,
    normalisation=NORMALISATION,
    classifier=MODEL,
    lengths=indices("lengths"),
    durations=floats("classes"),
    least_spreads=floats("classes"),
    **numbers("threshold stride"),
    sensitivity=SETTING,
    **numbers("lookahead still fresh"),
)

# DAM.

MODEL.records["dam-vocabulary"] = VOCABULARY = Record(
    Vocabulary,
    layout=LAYOUT,
    frames=WHOLE,
    window=WHOLE,
    **numbers("smoothing power softness"),
    levels=WHOLE,
    rotation_invariant=FLAG,
    direction_invariant=FLAG,
    axes=OrNone(floats("joints * dims, components")),
    centres=floats("cells, features"),
    cutoff=NUMBER,
)
MODEL.records["dam"] = Record(
    DAMModel,
    **FOR_CLIPS,
    vocabulary=VOCABULARY,
    posteriors=floats("segments * cells, classes"),
    most_error=floats("classes"),
    least_reach=floats("classes"),
    most_reach=floats("classes"),
    specialists=Many(MODEL),
)

# Stats-Calculus.

MODEL.records["stats-calculus-descriptor"] = DESCRIPTOR = Record(
    PoseDescriptor,
    layout=LAYOUT,
    steps=Many(TEXT),
    smoothing=NUMBER,
    face_forward=FLAG,
    dct_order=TEXT,
    angles=Many(Many(TEXT)),
    lengths=floats("bones"),
    resting=floats("bones, dims"),
)
CODEBOOK = Record(
    Codebook,
    descriptor=DESCRIPTOR,
    projection=Record(Projection, mean=floats("features"), axes=floats("components, features"), unit=FLAG),
    centres=floats("symbols, components"),
)
MARKOV = Record(HMM, start=floats("states"), transitions=floats("states, states"), emissions=floats("states, symbols"))
RANGES = Record(
    Ranges,
    bounds=floats("classes, 2, 3 * channels"),
    tolerances=floats("classes"),
    least_reach=floats("classes"),
    longest_step=NUMBER,
)
MODEL.records["stats-calculus"] = Record(
    StatsCalculusModel,
    **FOR_CLIPS,
    codebook=CODEBOOK,
    hmms=Many(MARKOV),
    ranges=RANGES,
    rate=OrNone(NUMBER),
    fps=OrNone(NUMBER),
    summed=FLAG,
    **numbers("independent_frames usable_share"),
)
MODEL.records["stats-calculus-detector"] = Record(
    StatsCalculusStreamModel,
    **FOR_STREAMS,
    codebook=CODEBOOK,
    hmms=Many(MARKOV),
    background=MARKOV,
    ranges=RANGES,
    **numbers("lag penalty"),
    window=OrNone(WHOLE),
    **numbers("memory glitch blank_cost"),
    patience=WHOLE,
    longest_checked=WHOLE,
)


def document_of(estimator: Any) -> dict[str, Any]:
    if not ESTIMATOR.is_estimator(estimator):
        raise KinelexError(f"Only Kinelex's own estimators can be saved, not a {type(estimator).__name__}.")
    model = estimator.model_
    return {
        "version": VERSION,
        "estimator": ESTIMATOR.write(estimator),
        "read_options": READ_OPTIONS.write(model.read_options if isinstance(model, Model) else ReadOptions()),
        "model": MODEL.write(model),
    }


def model_in(document: dict[str, Any]) -> Any:
    """The frozen model of a document of the present version."""
    model = MODEL.read(document["model"])
    return (
        replace(model, read_options=READ_OPTIONS.read(document["read_options"])) if isinstance(model, Model) else model
    )
