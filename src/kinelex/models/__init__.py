"""The methods, a package each. In each, `fit` belongs to a scikit-learn estimator and yields a frozen model."""
