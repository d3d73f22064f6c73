"""What all of Kinelex's estimators and transformers share."""

from typing import Generic, Self, TypeVar

from sklearn.base import BaseEstimator

from kinelex.core.errors import KinelexError

Frozen = TypeVar("Frozen")


class NotFittedError(KinelexError, AttributeError):
    """An AttributeError too, so that `hasattr(estimator, "classes_")` tells whether it is fitted."""


class Estimator(BaseEstimator, Generic[Frozen]):  # type: ignore[misc]
    """A scikit-learn estimator whose `fit` yields a frozen model, which does all the rest of the work."""

    _model: Frozen

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @property
    def model_(self) -> Frozen:
        """What `fit` learnt: arrays and constants that run without scikit-learn."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} has not learnt anything yet. Call fit first.")
        return self._model

    def adopt(self, model: Frozen) -> Self:
        """Become fitted, with a frozen model that an estimator of this class has learnt. Returns self."""
        self._model = model
        return self
