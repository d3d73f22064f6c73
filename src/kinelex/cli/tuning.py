"""The options that change what a model decides."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from kinelex.cli.options import Method
from kinelex.core.errors import KinelexError, listing

Value = TypeVar("Value")

_ANSWERS = {"yes": True, "no": False}


@dataclass(frozen=True)
class Tuning:
    sensitivity: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]S", help="From 0 to 1: above 0.5 finds more, and raises more false alarms."),
    ] = None
    lookahead: Annotated[
        float | None, Option(metavar="SECONDS", help="How long to wait before settling an event. Longer is surer.")
    ] = None

    def settings(self, classes: Collection[Any]) -> dict[str, Any]:
        sensitivity = _per_class("--sensitivity", self.sensitivity, classes, float, "a number")
        return {"sensitivity": sensitivity, "lookahead": self.lookahead}

    def detector(self, model_file: Path) -> Any:
        """The detector in a model file, with these settings."""
        from kinelex.models.storage import load
        from kinelex.project.training import configure

        model = load(model_file)
        if not hasattr(model, "detect"):
            raise KinelexError(f"{model_file} can only name clips. For a detector, train again with --fps.")
        classes = model.classes_.tolist()
        settings, trained = self.settings(classes), getattr(model, "sensitivity", None)
        if isinstance(own := settings["sensitivity"], dict):  # the other classes keep what training gave them
            settings["sensitivity"] = (trained if isinstance(trained, dict) else dict.fromkeys(classes, trained)) | own
        configure(model, settings).stream()  # a bad setting is no fault of the input
        return model


@dataclass(frozen=True)
class Training(Tuning):
    """With the options that only training can heed."""

    method: Method = "auto"
    mirror: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]yes|no", help="Whether the other side counts too. By default, the data decides."),
    ] = None

    def settings(self, classes: Collection[Any]) -> dict[str, Any]:
        mirror = _per_class("--mirror", self.mirror, classes, lambda text: _ANSWERS[text.lower()], "yes or no")
        return super().settings(classes) | {"mirror": mirror}


def _per_class(
    option: str, items: list[str] | None, classes: Collection[Any], parse: Callable[[str], Value], kind: str
) -> Value | dict[Any, Value] | None:
    """VALUE for every class, or a dictionary if there is any LABEL=VALUE."""
    known = {str(label): label for label in classes}
    overall, own = None, {}
    for item in items or []:
        label, named, text = item.rpartition("=")
        if named and label not in known:
            raise KinelexError(f"{option}: there is no label {label!r}. The labels are: {listing(known, 40)}.")
        try:
            value = parse(text)
        except (ValueError, KeyError):
            raise KinelexError(f"{option} takes {kind}, alone or after LABEL=, not {item!r}.") from None
        if named:
            own[known[label]] = value
        else:
            overall = value
    if own and overall is not None:
        return dict.fromkeys(classes, overall) | own
    return own or overall
