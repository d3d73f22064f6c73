"""From a Corpus to the one model that serves `predict`, `detect` and `serve`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kinelex.core.corpus import Corpus, labels_of
from kinelex.core.errors import KinelexError, listing, note
from kinelex.core.read_options import ReadOptions
from kinelex.models import methods
from kinelex.project.choices import Choices
from kinelex.project.files import with_joints


def train(
    corpus: Corpus,
    method: str = "auto",
    *,
    options: ReadOptions | None = None,
    joints: Sequence[str] = (),
    chosen: Choices | None = None,
    **settings: Any,
) -> Any:
    """Train as `kinelex train` does: a detector, or the recogniser alone when a frame rate is unknown.

    Parameters
    ----------
    corpus : Corpus
        Such as `project.load` gives.
    method : {"auto", "dam", "stats-calculus"}, default "auto"
    options : ReadOptions, optional
        How the corpus was read. The model's file keeps them, so that the commands read later files likewise.
    joints : sequence of str, optional
        The model looks only at these, but takes whole frames.
    chosen : dict of dict, optional
        The kinds and sensitivities that were chosen in the studio, by label. `settings` come before them.
    **settings
        The estimator's own, such as `sensitivity`, `lookahead`, `mirror` and `kinds`. None keeps the default.

    Returns
    -------
    estimator
        Fitted, and ready for `kinelex.save`.
    """
    if not any(map(labels_of, corpus.annotations)):
        raise KinelexError("No action is labelled in these recordings. Give at least one example.")
    source = corpus.recordings[0].skeleton
    corpus = Corpus([with_joints(recording, joints) for recording in corpus.recordings], corpus.annotations)
    if untimed := [recording.title for recording in corpus.recordings if recording.times is None]:
        note(
            f"The frame rate of {listing(dict.fromkeys(untimed), 2)} is unknown, so this is a recogniser alone: "
            "it serves predict, but not detect, and learns no background. For a detector, give --fps."
        )
        clips = corpus.clips()
        estimator = configure(methods.classifier(method), settings, chosen).fit(clips.recordings, clips.labels)
    else:
        estimator = configure(methods.detector(method), settings, chosen).fit(corpus.recordings, corpus.annotations)
    model = estimator.model_
    layout = replace(model.layout, source=source)
    return estimator.adopt(replace(model, layout=layout, read_options=options or ReadOptions()))


def configure(estimator: Any, settings: Mapping[str, Any], chosen: Choices | None = None) -> Any:
    """Set the parameters, such as `sensitivity`, `lookahead` and `mirror`, whose value is not None.

    What was `chosen` in the studio fills in for each label that they leave open, if the estimator has that parameter.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    if lacking := [name for name in given if name not in estimator.get_params()]:
        option = _option(lacking[0])
        raise KinelexError(f"A {type(estimator).__name__} has no --{option}. The default method's detector does.")
    for name, by_label in (chosen or {}).items():
        own = given.get(name, {})
        if name in estimator.get_params() and isinstance(own, dict) and by_label.keys() - own.keys():
            given[name] = by_label | own
            used = listing(f"{label}={value}" for label, value in by_label.items() if label not in own)
            note(f"Going on with the studio's --{_option(name)} {used}.")
    return estimator.set_params(**given)


def _option(parameter: str) -> str:
    return "kind" if parameter == "kinds" else parameter
