"""The statistics against fixed vectors, scipy, scikit-learn and published results."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import expit, logsumexp
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from stepprobe_stream import Comparison, ForecastTracker, inference

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not here")

PS = [0.9, 0.9, 0.75, 0.7, 0.5, 0.25, 0.2, 0.1]
YS = [1, 0, 1, 1, 0, 0, 1, 0]


def report_of(ys, ps):
    tracker = ForecastTracker()
    tracker.update_many(ys, ps)
    return tracker.report()


def close(expected):
    return pytest.approx(expected, rel=0, abs=1e-11)


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (inference.mixture_bound, (0, 0.05), 2.4477468306808166),
        (inference.mixture_bound, (10, 0.05), 9.606401928868575),
        (inference.mixture_bound, (1000, 0.05), 113.63590781856598),
        (inference.bernstein_bound, (10, 1, 0.005), 17.607304589311234),
        (inference.bernstein_bound, (10, 0.125, 0.005), 14.121935535893924),
        (inference.rate_interval, (7, 10, 0.05), (0.21269586613343922, 0.9725516522019367)),
        (inference.rate_interval, (0, 50, 0.05), (0, 0.09609287185067228)),
    ],
)
def test_bounds_match_their_vectors(function, arguments, expected):
    assert function(*arguments) == close(expected)


@pytest.mark.parametrize(
    ("times", "interval", "log_evidence"),
    [
        (1, (0, 0.677146053744), -0.103179932954),
        (25, (0.174391924347, 0.309358075653), 31.387135913001),
        (250, (0.218671629959, 0.265078370041), 486.068617875943),
    ],
)
def test_reports_match_their_vectors(times, interval, log_evidence):
    report = report_of(YS * times, PS * times)
    assert (report.brier, report.log_loss) == close((0.241875, 0.718491288268))
    assert report.brier_interval == close(interval)
    assert report.skill_interval == close((1 - 4 * interval[1], 1 - 4 * interval[0]))
    assert report.log_evidence == pytest.approx(log_evidence, rel=0, abs=1e-9)
    assert report.miscalibrated == (times > 1)


def test_the_drift_alarm_matches_its_vectors_and_keeps_its_first_firing():
    tracker = ForecastTracker(drift=True)
    for expected, drift_at in [
        (1.349509251565, None),
        (6.669817269603, 128),
        (12.164704461531, 128),
    ]:
        tracker.update_many(YS * 8, PS * 8)
        assert logsumexp(tracker.alarm.log_wealth, b=1 / 24) == close(expected)
        assert tracker.drift_at == drift_at


@pytest.mark.parametrize(
    ("truth_of", "hint"),
    [
        (lambda z: z, None),
        (lambda z: z / 2, "overconfident"),
        (lambda z: z * 2, "underconfident"),
        (lambda z: z - 0.5, "too_high"),
        (lambda z: z + 0.5, "too_low"),
        (lambda z: z + np.where(expit(z) * 10 % 2 < 1, 0.7, -0.7), "uneven"),
    ],
)
def test_the_hint_names_the_fault(truth_of, hint):
    rng = np.random.default_rng(1)
    log_odds = rng.normal(0, 1, 5_000)
    assert report_of(rng.random(5_000) < expit(truth_of(log_odds)), expit(log_odds)).hint == hint


def test_debiased_ece_finds_the_true_gap_where_plain_ece_finds_noise():
    rng = np.random.default_rng(1)
    small = [report_of(rng.random(50) < ps, ps) for ps in rng.random((200, 50))]
    assert np.median([report.ece for report in small]) > 0.08
    assert np.median([report.ece_debiased for report in small]) < 0.01
    ps = rng.uniform(0.1, 1, 100_000)
    assert report_of(rng.random(len(ps)) < ps - 0.1, ps).ece_debiased == pytest.approx(
        0.1, abs=0.005
    )


def test_pooling_agrees_with_scipy():
    rng = np.random.default_rng(1)
    for size in [1, 2, 3, 10, 300] * 20:
        counts = rng.integers(1, 6, size)
        wins = rng.binomial(2 * counts, np.linspace(0.2, 0.8, size)) / 2  # halves are ties
        cells = list(zip(range(size), map(float, counts), map(float, wins), strict=True))
        pools = inference.pool_adjacent_violators(cells)
        ours = np.repeat([won / n for n, won in pools], [int(n) for n, _ in pools])
        exact = isotonic_regression(wins / counts, weights=counts).x
        np.testing.assert_allclose(ours, np.repeat(exact, counts), atol=1e-12)


@pytest.mark.parametrize("n", [2_000, 50_000])
@pytest.mark.parametrize(
    ("kind", "log_odds", "auc_bound", "fit_bound"),
    [
        ("ordinary", (0, 1.5), 1e-4, 4e-4),
        ("duel-like", (0, 0.5), 1e-4, 4e-4),
        ("rare-event", (-6, 1.5), 3e-3, 5e-5),
        ("near-certain", (6, 1.5), 3e-3, 5e-5),
    ],
)
def test_the_histogram_stays_near_scikit_learn(kind, log_odds, auc_bound, fit_bound, n):
    """With `-s`, prints the errors that docs/statistics.md states."""
    errors = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        ps = expit(rng.normal(*log_odds, n))
        ys = (rng.random(n) < ps).astype(float)
        report = report_of(ys, ps)
        recalibrated = np.mean((IsotonicRegression().fit_transform(ps, ys) - ys) ** 2)
        parts = report.decomposition
        assert parts.unc == pytest.approx(ys.var())
        assert parts.mcb - parts.dsc + parts.unc == pytest.approx(np.mean((ps - ys) ** 2))
        fit_error = abs(parts.dsc - (ys.var() - recalibrated))
        errors.append((abs(report.auc - roc_auc_score(ys, ps)), fit_error, fit_error / ys.var()))
    auc, fit, relative_fit = np.max(errors, axis=0)
    print(f"\n{kind}, n {n:,}: AUC {auc:.1e}, MCB and DSC {fit:.1e} ({relative_fit:.2%} of UNC)")
    assert auc < auc_bound
    assert fit < fit_bound


def columns(path, *names):
    with (DATA / path).open(newline="") as file:
        rows = [[row[name] for name in names] for row in csv.DictReader(file)]
    return np.array([row for row in rows if "NA" not in row], float).T


@needs_data
@pytest.mark.parametrize(
    ("path", "outcome", "forecaster", "published"),
    [
        ("precip_Niamey_2016.csv", "obs", "ENS", (0.066, 0.044, 0.244)),
        ("precip_Niamey_2016.csv", "obs", "EPC", (0.022, 0.032, 0.244)),
        ("precip_Niamey_2016.csv", "obs", "EMOS", (0.018, 0.030, 0.244)),
        ("precip_Niamey_2016.csv", "obs", "Logistic", (0.017, 0.056, 0.244)),
        ("SF.FC.C1.csv", "rlz.C1", "NOAA", (0.005, 0.071, 0.191)),
    ],
)
def test_the_decomposition_of_dimitriadis_gneiting_and_jordan(path, outcome, forecaster, published):
    parts = report_of(*columns(f"corp/{path}", outcome, forecaster)).decomposition
    assert (parts.mcb, parts.dsc, parts.unc) == pytest.approx(published, abs=0.001)


@needs_data
def test_vegas_beats_fivethirtyeight_with_a_narrower_interval_than_choe_and_ramdas():
    versus = Comparison()
    versus.update_many(*columns("mlb_compare/mlb_2010_2019.csv", "y", "fivethirtyeight", "vegas"))
    report = versus.report()
    low, high = report.difference_interval
    assert report.winner == "second"
    assert report.difference == pytest.approx(0.001633, abs=1e-6)
    assert (high - low) / 2 == pytest.approx(0.000806, abs=1e-6)  # theirs is 0.001018
