"""Limits that stand beside a setting's default, as in `frames: Annotated[int, Between(2, 1000)] = 25`."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from kinelex.core.errors import KinelexError, listing


@dataclass(frozen=True)
class Between:
    """A number from `least` to `most`: a whole one, unless its type allows a float."""

    least: float
    most: float

    def check(self, name: str, value: Any, kind: Any = int) -> None:
        whole = not isinstance(0.5, kind)
        if not (isinstance(value, Integral if whole else Real) and self.least <= float(value) <= self.most):
            number = "whole number" if whole else "number"
            raise KinelexError(f"{name} must be a {number} from {self.least} to {self.most}, not {value!r}.")


class OneOf:
    """One of some names."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __repr__(self) -> str:
        return f"OneOf{self.choices}"

    def check(self, name: str, value: Any, kind: Any = str) -> None:
        if value not in self.choices:
            raise KinelexError(f"{name} must be one of {listing(map(repr, self.choices))}, not {value!r}.")


def check_settings(settings: Any) -> None:
    """Check each field of a dataclass against the limits in its annotation. None passes where the type allows it."""
    for field in fields(settings):
        for limit in getattr(field.type, "__metadata__", ()):
            value = getattr(settings, field.name)
            kind = getattr(field.type, "__origin__")  # noqa: B009  # to a type checker, an annotation is only a type
            if not (value is None and isinstance(None, kind)):
                limit.check(field.name, value, kind)
