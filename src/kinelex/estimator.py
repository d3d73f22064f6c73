"""What all of Kinelex's estimators and transformers share."""

from collections.abc import Collection
from numbers import Integral, Real

from sklearn.base import BaseEstimator

from kinelex.core.errors import KinelexError, listing
from kinelex.core.read_options import ReadOptions
from kinelex.storable import Storable


class Estimator(Storable, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator that `kinelex.save` can write."""

    read_options_ = ReadOptions()  # how its training files were read, where they came from files

    def _require_fitted(self) -> None:
        if not any(name.endswith("_") and not name.startswith("_") for name in vars(self)):
            raise KinelexError(f"This {type(self).__name__} has not learnt anything yet. Call fit first.")

    def _check_number(self, name: str, least: float, most: float, *, whole: bool = False) -> None:
        value = getattr(self, name)
        if not (isinstance(value, Integral if whole else Real) and least <= float(value) <= most):
            raise KinelexError(f"{name} must be a {'whole ' * whole}number from {least} to {most}, not {value!r}.")

    def _check_choice(self, name: str, choices: Collection[str]) -> None:
        if (value := getattr(self, name)) not in list(choices):
            raise KinelexError(f"{name} must be one of {listing(map(repr, choices))}, not {value!r}.")
