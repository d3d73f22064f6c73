"""The estimators that the names of `--method` stand for."""

from typing import Any

import kinelex
from kinelex.core.errors import KinelexError

METHODS = ("auto", "dam", "stats-calculus")


def classifier(method: str = "auto") -> Any:
    """A new model for trimmed clips."""
    match check_method(method):
        case "dam":
            return kinelex.DAMClassifier()
        case "stats-calculus":
            return kinelex.StatsCalculusClassifier()
    return kinelex.Recognizer()


def detector(method: str = "auto") -> Any:
    """A new model for long recordings and streams."""
    match check_method(method):
        case "dam":
            return kinelex.WindowDetector(classifier(method))
        case "stats-calculus":
            return kinelex.StatsCalculusDetector()
    return kinelex.Detector()


def check_method(method: str) -> str:
    if method not in METHODS:
        raise KinelexError(f"There is no method named {method!r}. The methods are: {', '.join(METHODS)}.")
    return method
