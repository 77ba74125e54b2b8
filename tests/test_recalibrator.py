"""The recalibrator against a slow version in numpy, its promise, and river's checks."""

import math
import pickle
import random

import numpy as np
import pytest
from river import checks, datasets, evaluate, linear_model, metrics, naive_bayes
from scipy.special import expit, logit

from stepprobe_stream import Recalibrator, load
from stepprobe_stream.integrations.river import Recalibrated


def slow_forecasts(pairs):
    priors = [np.full(2, 0.25), np.full(2, 0.25), np.array([0.1] + [0.25] * 10)]
    means, covariances = [0 * prior for prior in priors], [np.diag(prior) for prior in priors]
    shares = first = np.array([3, 1, 1, 1]) / 6
    for t, (y, p) in enumerate(pairs, 1):
        z, opinions = logit(np.clip(p, 1e-4, 1 - 1e-4)), [p]
        hats = np.maximum(0, 1 - 4 * np.abs(np.tanh(z / 2) - np.linspace(-1, 1, 9)))
        for k, restlessness in enumerate([1e-5, 3e-3, 1e-4]):
            x = np.array([z, 1, *hats])[: len(priors[k])]
            lever = covariances[k] @ x
            kappa = 1 / math.sqrt(1 + math.pi * (x @ lever) / 8)
            opinions.append(q := expit(kappa * (z + means[k] @ x)))
            means[k] += lever * kappa * (y - q)
            covariances[k] -= np.outer(lever, lever) * kappa**2 * q * (1 - q)
            covariances[k] += restlessness * np.diag(priors[k])
        yield shares @ opinions
        shares = shares * np.abs(1 - y - np.array(opinions))
        shares = shares / shares.sum() * (1 - (t + 1) ** -2) + first * (t + 1) ** -2


def overconfident(n):
    rng = np.random.default_rng(0)
    z = rng.normal(0, 1.5, n)
    return list(zip((rng.random(n) < expit(z)).tolist(), expit(3 * z).tolist(), strict=True))


def loss(y, p):
    return -math.log(max(1e-12, p if y else 1 - p))


def test_it_follows_the_method_and_counts_its_gain():
    fix, pairs, saved = Recalibrator(), overconfident(500), 0
    for (y, p), expected in zip(pairs, slow_forecasts(pairs), strict=True):
        assert fix.adjust(p) == pytest.approx(expected, abs=1e-9)
        saved += loss(y, p) - loss(y, expected)
        fix.update(y, p)
    assert (fix.n, fix.gain) == (500, pytest.approx(saved / 500))
    assert fix.gain > 0.1


@pytest.mark.parametrize("ps", [[0.5], [0, 1], [1e-9, 0.3, 0.9999], [0.01, 0.99, 0.5, 0.2]])
def test_outcomes_chosen_to_hurt_it_cost_under_ln_4(ps):
    fix, rng, excess = Recalibrator(), random.Random(0), 0
    for _ in range(3000):
        q = fix.adjust(p := rng.choice(ps))
        y = q < p
        excess += loss(y, q) - loss(y, p)
        assert excess <= math.log(4)
        fix.update(y, p)


def test_it_saves_takes_arrays_and_refuses_what_it_must(tmp_path):
    fix = Recalibrator()
    for y, p in overconfident(100):
        fix.update(y, p)
    fix.save(tmp_path / "fix")
    before, given = fix.state(), np.array([0, 0.25, 1])
    assert fix.adjust(given).tolist() == [fix.adjust(p) for p in (0, 0.25, 1)]
    assert given.tolist() == [0, 0.25, 1]
    for refused in (lambda: fix.update(2, 0.5), lambda: fix.adjust([0.5, 2]), lambda: fix + fix):
        with pytest.raises(ValueError, match=r"must be|cannot merge"):
            refused()
    for copy in (fix, load(tmp_path / "fix"), pickle.loads(pickle.dumps(fix))):
        assert copy.state() == before


@pytest.mark.parametrize("model", [linear_model.LogisticRegression(), naive_bayes.GaussianNB()])
def test_the_wrapper_passes_rivers_checks(model):
    checks.check_estimator(Recalibrated(model))


def test_the_wrapper_mends_naive_bayes():
    plain, mended = (
        evaluate.progressive_val_score(datasets.Phishing(), model, metrics.LogLoss()).get()
        for model in (naive_bayes.GaussianNB(), Recalibrated(naive_bayes.GaussianNB()))
    )
    assert (plain > 0.5, mended < 0.32) == (True, True)
