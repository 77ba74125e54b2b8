"""The river metrics, inside river's own evaluator, windows, bundles and model selection."""

import copy
import math
import pickle
import random

import numpy as np
import pytest
from river import (
    bandit,
    datasets,
    evaluate,
    linear_model,
    metrics,
    model_selection,
    naive_bayes,
    optim,
    preprocessing,
    utils,
)
from sklearn.metrics import brier_score_loss

from stepprobe_stream import ForecastTracker
from stepprobe_stream.integrations.river import ECE, Brier, BrierSkill

every_metric = pytest.mark.parametrize("kind", [Brier, BrierSkill, ECE])
PHISHING = list(datasets.Phishing())


def batch_value(kind, ys, ps, weights=None):
    ys, ps = np.array(ys, float), np.array(ps)
    weights = np.ones(len(ys)) if weights is None else np.array(weights)
    if kind is ECE:
        gaps, _ = np.histogram(ps, bins=5, range=(0, 1), weights=weights * (ys - ps))
        return np.abs(gaps).sum() / weights.sum()
    brier = brier_score_loss(ys, ps, sample_weight=weights)
    return brier if kind is Brier else 1 - brier / 0.25


def forecasts(n):
    rng = random.Random(1)
    ps = [rng.random() for _ in range(n)]
    return [rng.random() < p**2 for p in ps], ps


def fed(metric, *columns):
    for row in zip(*columns, strict=True):
        metric.update(*row)
    return metric


def logistic(rate=0.1):
    return preprocessing.StandardScaler() | linear_model.LogisticRegression(optim.SGD(rate))


@every_metric
@pytest.mark.parametrize("delay", [None, 25])
def test_progressive_validation_scores_each_forecast_as_it_was_made(kind, delay):
    model, ps = logistic(), []
    lag = delay or 1
    for now, (x, _) in enumerate(PHISHING):
        if now >= lag:
            model.learn_one(*PHISHING[now - lag])
        ps.append(model.predict_proba_one(x)[True])
    metric = evaluate.progressive_val_score(PHISHING, logistic(), kind(), delay=delay)
    assert metric.get() == pytest.approx(batch_value(kind, [y for _, y in PHISHING], ps))


@every_metric
def test_weights_are_honoured_in_update_and_revert(kind):
    ys, ps = forecasts(60)
    weights = [0, 0.5, 3] * 20
    metric = fed(kind(), ys, ps, weights)
    assert metric.get() == pytest.approx(batch_value(kind, ys, ps, weights))
    for row in zip(ys[:30], ps[:30], weights[:30], strict=True):
        metric.revert(*row)
    assert metric.get() == pytest.approx(batch_value(kind, ys[30:], ps[30:], weights[30:]))


@every_metric
@pytest.mark.parametrize("size", [1, 50])
def test_a_rolling_metric_holds_the_last_forecasts(kind, size):
    ys, ps = forecasts(2000)
    rolling = fed(utils.Rolling(kind, window_size=size), ys, ps)
    assert rolling.get() == pytest.approx(batch_value(kind, ys[-size:], ps[-size:]), abs=1e-12)


def test_rounding_in_a_revert_never_leaves_a_negative_brier():
    rng = random.Random(2)
    for _ in range(200):
        ps = [rng.random() for _ in range(3)] + [1.0] * 3
        assert 0 <= fed(utils.Rolling(Brier, window_size=3), [True] * 6, ps).get() < 1e-15


@every_metric
def test_reverting_everything_leaves_an_empty_metric(kind):
    rows = [(True, 0.3, 0.1), (False, 0.9, 0.2), (True, 0.7, 0.3)]
    metric = fed(kind(), *zip(*rows, strict=True))
    for row in rows:
        metric.revert(*row)
    assert (metric.get(), repr(metric)) == (kind().get(), repr(kind()))
    with pytest.raises(ValueError, match="no forecast to revert"):
        metric.revert(*rows[0])


@every_metric
def test_an_empty_metric_says_so_and_loses_to_a_poor_one(kind):
    empty, poor = kind(), fed(kind(), [False], [0.99])
    assert str(empty) == f"{kind.__name__}: no forecasts yet"
    assert poor.is_better_than(empty)
    assert not empty.is_better_than(poor)
    assert sorted([poor, empty]) == [empty, poor]


@every_metric
def test_the_empty_forecast_of_an_untrained_model_is_skipped(kind):
    rolling = fed(utils.Rolling(kind, window_size=2), [True, True, False], [{}, 0.9, 0.3])
    assert rolling.get() == pytest.approx(batch_value(kind, [1, 0], [0.9, 0.3]))


@every_metric
@pytest.mark.parametrize(
    ("row", "named"),
    [
        ((True, 85), "85"),
        ((True, math.nan), "nan"),
        ((True, {True: -0.1}), "-0.1"),
        ((0.7, True), "y_pred"),
        (("spam", {"spam": 0.9, "ham": 0.1}), "pos_val"),
        ((True, 0.5, -1), "-1"),
        ((True, 0.5, math.inf), "inf"),
        ((True, 0.5, math.nan), "nan"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(kind, row, named):
    metric = fed(kind(), [True], [0.7])
    for call in (metric.update, metric.revert):
        with pytest.raises(ValueError, match=named):
            call(*row)
    assert metric.get() == pytest.approx(batch_value(kind, [1], [0.7]))


def test_pos_val_picks_the_class_and_an_unseen_class_has_no_chance():
    metric = fed(Brier(pos_val="spam"), ["ham", "spam"], [{"spam": 0.2, "ham": 0.8}, {"ham": 1.0}])
    assert metric.get() == pytest.approx((0.04 + 1) / 2)


def test_ties_and_bin_edges_score_as_in_the_tracker():
    ys, ps = [0.5, 1, 0, 0.5, 1, 0], [0.8, 0.2, 1.0, 0.0, 0.6, 0.59]
    report = fed(ForecastTracker(), ys, ps).report()
    bundle = fed(Brier() + BrierSkill() + ECE(), ys, ps)
    assert bundle.get() == pytest.approx([report.brier, report.skill, report.ece])


def test_a_bundle_with_rivers_own_metrics_passes_weights():
    bundle = metrics.Accuracy() + Brier()
    fed(bundle, [True, False], [{True: 0.9, False: 0.1}] * 2, [3, 1])
    assert bundle.get() == pytest.approx([0.75, (3 * 0.01 + 0.81) / 4])
    assert str(bundle) == "Accuracy: 75.00%\nBrier: 0.210000"


def test_a_clone_keeps_the_settings_and_none_of_the_data():
    clone = fed(ECE(bins=1, pos_val="a"), ["a"], [0.1]).clone()
    assert fed(clone, ["a", "b"], [0.1, 0.9]).get() == pytest.approx(0)


@every_metric
@pytest.mark.parametrize(
    "copied",
    [
        copy.deepcopy,
        lambda metric: pickle.loads(pickle.dumps(metric)),
        lambda metric: metric.clone(include_attributes=True),
    ],
)
def test_a_copy_carries_on_by_itself(kind, copied):
    original = fed(kind(), [True], [0.7])
    twin = fed(copied(original), [False], [0.1])
    assert twin.get() == pytest.approx(batch_value(kind, [1, 0], [0.7, 0.1]))
    assert original.get() == pytest.approx(batch_value(kind, [1], [0.7]))


@pytest.mark.parametrize("kind", [Brier, BrierSkill])
@pytest.mark.parametrize(
    "selector",
    [
        lambda *given: model_selection.SuccessiveHalvingClassifier(*given, budget=400),
        lambda *given: model_selection.BanditClassifier(*given, bandit.UCB(delta=4, seed=1)),
        lambda *given: model_selection.BanditClassifier(
            *given, bandit.EpsilonGreedy(epsilon=0.3, seed=1)
        ),
    ],
)
def test_model_selection_finds_the_learner_though_it_starts_with_no_forecast(kind, selector):
    learner = naive_bayes.GaussianNB()
    assert learner.predict_proba_one(PHISHING[0][0]) == {}
    chooser = selector([logistic(rate=0), learner], kind())
    for x, y in PHISHING:
        chooser.learn_one(x, y)
    assert chooser.best_model is learner


def test_a_pos_val_that_was_never_seen_scores_worst_and_a_late_one_works():
    wrong, late = Brier(pos_val="Spam"), Brier(pos_val="spam")
    for metric in (wrong, late):
        metric.update("ham", {"ham": 1.0})
        metric.update("spam", {"ham": 0.5, "spam": 0.5})
    assert (wrong.get(), late.get()) == (1, 0.125)
    assert "has not been seen" in repr(wrong)
