"""The options that change what a model decides."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from kinelex.cli.options import Method
from kinelex.core.errors import KinelexError, listing

if TYPE_CHECKING:
    from kinelex.models.base import Model
    from kinelex.models.stream import StreamModel

Value = TypeVar("Value")

_ANSWERS = {"yes": True, "no": False}
_KINDS = {"gesture": "gesture", "state": "state"}


@dataclass(frozen=True)
class Deciding:
    sensitivity: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]S", help="From 0 to 1: above 0.5 finds more, and raises more false alarms."),
    ] = None
    lookahead: Annotated[
        float | None, Option(metavar="SECONDS", help="Wait this long after an action; longer has fewer false alarms.")
    ] = None

    def settings(self, classes: Collection[Any]) -> dict[str, Any]:
        sensitivity = _per_class("--sensitivity", self.sensitivity, classes, float, "a number")
        return {"sensitivity": sensitivity, "lookahead": self.lookahead}

    def model(self, model_file: Path) -> "Model":
        """The model in a file. It need be a detector only if a setting is given."""
        from kinelex.persistence import load_model

        return load_model(model_file) if self == type(self)() else self.detector(model_file)

    def detector(self, model_file: Path) -> "StreamModel":
        """The detector in a model file, with these settings."""
        from kinelex.models.stream import StreamModel
        from kinelex.persistence import load_model

        model = load_model(model_file)
        if not isinstance(model, StreamModel):
            raise KinelexError(f"{model_file} can only name clips. For a detector, train again with --fps.")
        labels = model.labels.tolist()
        given = {name: value for name, value in self.settings(labels).items() if value is not None}
        if lacking := [name for name in given if name not in model.tunable]:
            raise KinelexError(f"The model {model_file} has no --{lacking[0]}. The default method's detector does.")
        if isinstance(own := given.get("sensitivity"), dict):  # the other classes keep what training gave them
            trained = vars(model)["sensitivity"]
            given["sensitivity"] = (trained if isinstance(trained, dict) else dict.fromkeys(labels, trained)) | own
        return model.tuned(**given)


@dataclass(frozen=True)
class Tuning(Deciding):
    """With the option that only a run of a trained model can heed."""

    only: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="No other action can occur, so this one is easier to find. May be repeated."),
    ] = None

    def settings(self, classes: Collection[Any]) -> dict[str, Any]:
        only = [_label("--only", text, classes) for text in self.only] if self.only else None
        return super().settings(classes) | {"only": only}


@dataclass(frozen=True)
class Training(Deciding):
    """With the options that only training can heed."""

    method: Method = "auto"
    mirror: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]yes|no", help="Whether an action's mirror image counts too. By default, learnt."),
    ] = None
    kind: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]gesture|state", help="A gesture is counted, and a state lasts. By default, learnt."),
    ] = None

    def settings(self, classes: Collection[Any]) -> dict[str, Any]:
        mirror = _per_class("--mirror", self.mirror, classes, lambda text: _ANSWERS[text.lower()], "yes or no")
        kinds = _per_class("--kind", self.kind, classes, lambda text: _KINDS[text.lower()], "gesture or state")
        kinds = dict.fromkeys(classes, kinds) if isinstance(kinds, str) else kinds
        return super().settings(classes) | {"mirror": mirror, "kinds": kinds}


def _label(option: str, text: str, classes: Collection[Any]) -> Any:
    known = {str(label): label for label in classes}
    if text not in known:
        raise KinelexError(f"{option}: there is no label {text!r}. The labels are: {listing(known, 40)}.")
    return known[text]


def _per_class(
    option: str, items: list[str] | None, classes: Collection[Any], parse: Callable[[str], Value], kind: str
) -> Value | dict[Any, Value] | None:
    """VALUE for every class, or a dictionary if there is any LABEL=VALUE."""
    overall = None
    own = {}
    for item in items or []:
        label, named, text = item.rpartition("=")
        try:
            value = parse(text)
        except (ValueError, KeyError):
            raise KinelexError(f"{option} takes {kind}, alone or after LABEL=, not {item!r}.") from None
        if named:
            own[_label(option, label, classes)] = value
        else:
            overall = value
    if own and overall is not None:
        return dict.fromkeys(classes, overall) | own
    return own or overall
