"""MiniRocket's accuracy on the splits of `kinelex benchmark`: python -m benchmarks.peer_accuracy DIR"""

import sys
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.minirocket import MiniRocket
from kinelex.datasets import DATASETS
from kinelex.evaluation import Experiment, run
from kinelex.evaluation.benchmarking import choose_protocol, plan

PROTOCOLS = [
    ("msr-action3d", "sets"),
    ("msr-action3d", "all-splits"),
    *((dataset, "standard") for dataset in DATASETS),
    *((dataset, "few-examples") for dataset in ("msr-action3d", "utkinect", "msrc12")),
]


class Peer(MiniRocket, BaseEstimator):
    def predict_proba(self, clips):
        return (self.predict(clips)[:, None] == self.classes_).astype(np.float64)

    @property
    def classes_(self):
        return self.classifier.classes_


if __name__ == "__main__":
    for dataset, name in PROTOCOLS:
        entries = plan(choose_protocol(dataset, name), sys.argv[1])
        for row in run(replace(entry, model=Peer()) for entry in entries if isinstance(entry, Experiment)).rows:
            print(f"{dataset}, {name}, {row.name}: {row.mean:.1f}", flush=True)
