"""The estimators that the names of `--method` stand for."""

from typing import Any

import kinelex
from kinelex.core.errors import KinelexError

# For trimmed clips, and for long recordings and streams. Each is imported only when it is asked for.
METHODS = {
    "auto": ("Recognizer", "Detector"),
    "dam": ("DAMClassifier", "WindowDetector"),
    "stats-calculus": ("StatsCalculusClassifier", "StatsCalculusDetector"),
}


def classifier(method: str = "auto") -> Any:
    """A new estimator for trimmed clips."""
    return getattr(kinelex, METHODS[check_method(method)][0])()


def detector(method: str = "auto") -> Any:
    """A new estimator for long recordings and streams."""
    kind = getattr(kinelex, METHODS[check_method(method)][1])
    return kind(classifier(method)) if kind.__name__ == "WindowDetector" else kind()


def check_method(method: str) -> str:
    if method not in METHODS:
        raise KinelexError(f"There is no method named {method!r}. The methods are: {', '.join(METHODS)}.")
    return method
