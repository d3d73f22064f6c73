"""The default recogniser: ridge regression on a signature of each clip, calibrated on held-out people."""
