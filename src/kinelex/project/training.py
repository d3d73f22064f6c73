"""From a Corpus to the one model that serves `predict`, `detect` and `serve`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kinelex.core.corpus import Corpus
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.read_options import ReadOptions
from kinelex.models import methods
from kinelex.project.files import with_joints


def train(
    corpus: Corpus,
    method: str = "auto",
    *,
    options: ReadOptions | None = None,
    joints: Sequence[str] = (),
    **settings: Any,
) -> Any:
    """Fit a detector, or the recogniser alone when a frame rate is unknown. It remembers `options`.

    It looks only at `joints`, if there are any, but takes whole frames. `settings` are those of `configure`.
    """
    if not any(annotation != [] for annotation in corpus.annotations):
        raise KinelexError("No action is labelled in these recordings. Give at least one example.")
    source = corpus.recordings[0].skeleton
    corpus = Corpus([with_joints(recording, joints) for recording in corpus.recordings], corpus.annotations)
    if untimed := [recording.title for recording in corpus.recordings if recording.times is None]:
        note(
            f"The frame rate of {listing(dict.fromkeys(untimed), 2)} is unknown, so this is a recogniser alone: "
            "it serves predict, but not detect, and learns no background. For a detector, give --fps."
        )
        clips = corpus.clips()
        model = configure(methods.classifier(method), settings).fit(clips.recordings, clips.labels)
    else:
        model = configure(methods.detector(method), settings).fit(corpus.recordings, corpus.annotations)
        model.stream()  # some settings are checked only then, and a model with a bad one must not be saved
    model.layout_ = replace(model.layout_, source=source)
    model.read_options_ = options or ReadOptions()
    return model


def configure(model: Any, settings: Mapping[str, Any]) -> Any:
    """Set the parameters, such as `sensitivity`, `lookahead` and `mirror`, whose value is not None."""
    given = {name: value for name, value in settings.items() if value is not None}
    if lacking := [name for name in given if name not in vars(model)]:
        raise KinelexError(f"A {type(model).__name__} has no --{lacking[0]}. The default method's detector does.")
    vars(model).update(given)
    return model
