"""The statistics against fixed vectors, scipy, scikit-learn and published results."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logsumexp
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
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
    ],
)
def test_bounds_match_their_vectors(function, arguments, expected):
    assert function(*arguments) == close(expected)


@pytest.mark.parametrize(
    ("sums", "expected"),
    [
        ((10, 7, 7), (0.216603887, 0.981523228)),
        ((50, 0, 0), (0, 0.106459116)),
        ((300, 37.5, 15), (0.093706902, 0.166095391)),
    ],
)
def test_the_bound_for_means_matches_its_vectors(sums, expected):
    assert inference.mean_interval(*sums, 0.05) == pytest.approx(expected, abs=1e-9)


def test_the_bound_for_means_is_where_scipy_finds_the_root():
    rng, stakes = np.random.default_rng(1), 2.0 ** np.arange(-6, 16)
    priors = 1 / (np.abs(np.arange(-6, 16)) + 2) ** 2
    for n in [1, 2, 5, 40, 1_000, 200_000] * 10:
        x = rng.random(n) ** rng.choice([0.01, 1, 30])
        s, q, alpha = x.sum(), (x * x).sum(), rng.choice([0.5, 0.05, 1e-9])
        gains = s * s / q * np.log1p(q / s / stakes) + np.log(priors / priors.sum() * alpha / 2)

        def wealth(mean, gains=gains, n=n):
            return logsumexp(gains - n * np.log1p(mean / stakes))

        root = brentq(wealth, 0, 1, xtol=1e-14) if wealth(0) > 0 else 0
        assert inference.mean_interval(n, s, q, alpha)[0] == pytest.approx(root, abs=1e-10)


def test_fixed_sample_intervals_are_scipys():
    rng = np.random.default_rng(1)
    ps, qs = rng.random((2, 200))
    ys = rng.random(200) < ps
    duels, versus = ForecastTracker(bins=1), Comparison()
    duels.update_many(ys, ps)
    versus.update_many(ys, ps, qs)
    report, losses = duels.report(fixed_sample=True), (ys - ps) ** 2
    assert report.brier_interval == close(tuple(stats.ttest_1samp(losses, 0).confidence_interval()))
    wilson = stats.binomtest(int(ys.sum()), 200).proportion_ci(method="wilson")
    assert report.bins[0].interval == close(tuple(wilson))
    paired = stats.ttest_rel(losses, (ys - qs) ** 2).confidence_interval()
    assert versus.report(fixed_sample=True).difference_interval == close(tuple(paired))
    assert report.log_evidence == duels.log_evidence
    assert "fixed-sample interval" in str(report)


@pytest.mark.parametrize("n", [300, 30_000])
@pytest.mark.parametrize(("mean", "stretch", "shift"), [(0, 1, 0), (0, 0.5, 0.3), (-4, 1.5, 2.5)])
def test_slope_and_intercept_are_scikit_learns(n, mean, stretch, shift):
    rng = np.random.default_rng(n)
    z = rng.normal(mean, 1.5, n)
    ys = rng.random(n) < expit(stretch * z + shift)
    fit = LogisticRegression(C=np.inf, tol=1e-9).fit(z[:, None], ys)
    report = report_of(ys, expit(z))
    expected = fit.coef_[0, 0], fit.intercept_[0]
    assert (report.slope, report.intercept) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("ys", "ps"), [([], []), ([1, 1], [0.2, 0.7]), ([0, 1], [0.2, 0.7]), ([0, 1], [0.4, 0.4])]
)
def test_a_fit_with_no_finite_answer_is_undefined(ys, ps):
    assert report_of(ys, ps).slope is report_of(ys, ps).intercept is None


def test_rare_events_match_their_vector():
    ys = [1] * 9 + [0] * 991 + [1] + [0] * 999
    evidence = report_of(ys, [0.001] * 1000 + [0.009] * 1000).log_evidence
    assert evidence == pytest.approx(10.300603450, abs=1e-9)


@pytest.mark.parametrize(
    ("times", "interval", "log_evidence"),
    [(1, (0, 0.677146053744), -0.096702718), (25, (0.174391924347, 0.309358075653), 48.011948902)],
)
def test_reports_match_their_vectors(times, interval, log_evidence):
    report = report_of(YS * times, PS * times)
    assert (report.brier, report.log_loss) == close((0.241875, 0.718491288268))
    assert report.brier_interval == close(interval)
    assert report.skill_interval == close((1 - 4 * interval[1], 1 - 4 * interval[0]))
    assert report.log_evidence == pytest.approx(log_evidence, rel=0, abs=1e-9)
    assert report.miscalibrated == (times > 1)


def test_the_drift_alarm_keeps_its_first_firing():
    tracker = ForecastTracker(drift=True)
    tracker.update_many(YS * 8, PS * 8)
    assert tracker.drift_at is None
    for _ in range(2):
        tracker.update_many(YS * 8, PS * 8)
        assert tracker.drift_at == 128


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
        histogram = np.column_stack([counts, wins, counts]).ravel()
        fit = isotonic_regression(wins / counts, weights=counts).x
        exact = np.sum(counts * fit**2 + wins * (1 - 2 * fit))
        assert inference.recalibrated_brier_sum(histogram) == pytest.approx(exact)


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
