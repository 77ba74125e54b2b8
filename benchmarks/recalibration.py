"""Log-loss with the recalibrator, beside two kinds of online Platt scaling.

    python benchmarks/recalibration.py [FOLDER_OF_PUBLIC_DATA]

Each forecast is scored before it is learned from.
"""

import csv
import math
import random
import sys
from pathlib import Path

import numpy as np
from measuring import heading, row
from river import datasets, linear_model, naive_bayes, preprocessing, tree
from scipy.special import expit

from stepprobe_stream import Recalibrator
from stepprobe_stream.inference import log_odds

MODELS = {
    "`GaussianNB`": naive_bayes.GaussianNB(),
    "`HoeffdingTreeClassifier`": tree.HoeffdingTreeClassifier(),
    "`LogisticRegression`": preprocessing.StandardScaler() | linear_model.LogisticRegression(),
}
PUBLIC = {
    "nfl_elo/nfl_games.csv": ("result1", ["elo_prob1"]),
    "mlb_compare/mlb_2010_2019.csv": ("y", ["fivethirtyeight", "vegas"]),
    "corp/SF.FC.C1.csv": ("rlz.C1", ["NOAA"]),
    "corp/precip_Niamey_2016.csv": ("obs", ["ENS"]),
}


class PlattBySGD:
    margin = 1e-12

    def __init__(self, rate):
        self.rate, self.weights = rate, np.array([1.0, 0.0])

    def features(self, p):
        return np.array([log_odds(p, self.margin), 1.0])

    def adjust(self, p):
        return expit(self.weights @ self.features(p))

    def update(self, y, p):
        self.weights -= self.rate * self.step((self.adjust(p) - y) * self.features(p))

    def step(self, gradient):
        return gradient


class PlattByNewton(PlattBySGD):
    """The online Newton step, after Gupta and Ramdas (2023)."""

    margin = 0.01

    def __init__(self):
        super().__init__(10)
        self.curvature = 100 * np.eye(2)

    def step(self, gradient):
        self.curvature += np.outer(gradient, gradient)
        return np.linalg.solve(self.curvature, gradient)


def loss(y, p):
    return -y * math.log(max(p, 1e-12)) - (1 - y) * math.log(max(1 - p, 1e-12))


def log_loss(fix, pairs):
    total = 0
    for y, p in pairs:
        total += loss(y, fix.adjust(p))
        fix.update(y, p)
    return total / len(pairs)


def streams(folder):
    for data in (datasets.Phishing(), datasets.Bananas()):
        for name, untrained in MODELS.items():
            model, pairs = untrained.clone(), []
            for x, y in data:
                if chances := model.predict_proba_one(x):
                    pairs.append((y, chances.get(True, 0.0)))
                model.learn_one(x, y)
            yield f"{type(data).__name__}, {name}", pairs
    for path, (outcome, forecasters) in PUBLIC.items() if folder else ():
        for name in forecasters:
            with open(Path(folder, path), newline="") as file:
                cells = [(record[outcome], record[name]) for record in csv.DictReader(file)]
            pairs = [tuple(map(float, pair)) for pair in cells if "NA" not in pair]
            yield f"{Path(path).stem}, `{name}`", pairs
    rng = random.Random(0)
    ps = [float(expit(rng.gauss(0, 1))) for _ in range(5000)]
    yield "Simulated and already calibrated", [(rng.random() < p, p) for p in ps]


def worst_excess(ps):
    """The most that its total log-loss is ever above the model's, when every outcome hurts it."""
    fix, excess, worst = Recalibrator(), 0, 0
    for p in ps:
        q = fix.adjust(p)
        excess += loss(q < p, q) - loss(q < p, p)
        worst = max(worst, excess)
        fix.update(q < p, p)
    return worst


def main(folder=None):
    heading("Log-loss", "Stream", "Forecasts", "Model", "SGD", "Newton step", "`Recalibrator`")
    for name, pairs in streams(folder):
        own = sum(loss(y, p) for y, p in pairs) / len(pairs)
        by_sgd = min(log_loss(PlattBySGD(rate), pairs) for rate in (0.01, 0.1))
        losses = own, by_sgd, log_loss(PlattByNewton(), pairs), log_loss(Recalibrator(), pairs)
        row(name, f"{len(pairs):,}", *[f"{each:.4f}" for each in losses])
    rng = random.Random(0)
    draws = [rng.random, lambda: 0.5, lambda: rng.random() ** 9, lambda: rng.choice([0, 0.9, 1])]
    worst = max(worst_excess(draw() for _ in range(100_000)) for draw in draws)
    print(f"\nAgainst hostile outcomes the total is at most {worst:.3f} above; ln 4 is 1.386.")


if __name__ == "__main__":
    main(*sys.argv[1:])
