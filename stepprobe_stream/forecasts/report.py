"""Forecast reports, derived from the sums on each read. docs/metrics.md defines the keys."""

import math
from typing import Any

from stepprobe_stream import inference
from stepprobe_stream.core.reports import Interval, Report, ratio
from stepprobe_stream.forecasts.sums import Calibration, ForecastSums


class Bin(Report, frozen=True):
    lo: float
    hi: float
    n: int
    predicted: float | None
    observed: float | None


class BinWithInterval(Bin, frozen=True):
    interval: Interval | None


class ProvenanceScores(Report, frozen=True):
    provenance: str
    n: int
    brier: float | None
    log_loss: float | None
    skill: float | None


class Decomposition(Report, frozen=True):
    """brier = mcb - dsc + unc: miscalibration, discrimination and uncertainty."""

    mcb: float
    dsc: float
    unc: float


class Scores(Report, frozen=True):
    """What any set of forecasts can report, with no promise attached."""

    n: int
    brier: float | None
    log_loss: float | None
    skill: float | None
    base_rate: float | None
    base_rate_skill: float | None
    hit_rate: float | None
    ece: float | None
    ece_debiased: float | None
    ties: int
    clipped: int
    bins: tuple[Bin, ...]


class ForecastWindow(Scores, frozen=True):
    """The scores of the last N forecasts, and of the random checks among them."""

    check_n: int
    check_brier: float | None
    check_log_loss: float | None
    check_skill: float | None


class ForecastReport(ForecastWindow, frozen=True):
    """The lifetime scores, with intervals and a verdict that stay valid when watched."""

    kind = "forecasts"

    bins: tuple[BinWithInterval, ...]
    check_bins: tuple[BinWithInterval, ...]
    by_provenance: tuple[ProvenanceScores, ...]
    alpha: float
    brier_interval: Interval | None
    skill_interval: Interval | None
    check_skill_interval: Interval | None
    log_evidence: float | None
    miscalibrated: bool
    hint: str | None
    drift: bool
    drift_at: int | None
    decomposition: Decomposition | None
    auc: float | None
    unscored: int
    pending: int
    cancelled: int
    rejected: int
    window: ForecastWindow | None
    expired: int = 0
    biased: bool = False
    drift_since: int = 0


def expected_calibration_error(rows: inference.Rows) -> float | None:
    return ratio(sum([abs(y - p) for _, p, y, _ in rows]), sum([row[0] for row in rows]))


def bin_reports(rows: inference.Rows, alpha: float | None = None) -> tuple[Bin, ...]:
    size = len(rows)
    reports: list[Bin] = []
    for j, (n, p_sum, y_sum, _) in enumerate(rows):
        figures = (j / size, (j + 1) / size, int(n), ratio(p_sum, n), ratio(y_sum, n))
        if alpha is None:
            reports.append(Bin(*figures))
        else:
            interval = inference.rate_interval(y_sum, n, alpha / size)
            reports.append(BinWithInterval(*figures, interval))
    return tuple(reports)


def scores_of(scores: Calibration, alpha: float | None = None) -> dict[str, Any]:
    """The fields of `Scores`. With `alpha`, the bins have intervals."""
    n, brier, rows = scores.count(0), scores.brier(0), scores.bins.rows()
    base_rate = ratio(sum([row[2] for row in rows]), n)
    uncertainty = 0.0 if base_rate is None else base_rate * (1.0 - base_rate)
    excess = sum([((y - p) ** 2 - squares) / (m - 1) for m, p, y, squares in rows if m >= 2])
    return {
        "n": n,
        "brier": brier,
        "log_loss": scores.log_loss(0),
        "skill": scores.skill(0),
        "base_rate": base_rate,
        "base_rate_skill": 1.0 - brier / uncertainty if brier is not None and uncertainty else None,
        "hit_rate": ratio(scores.hits, n),
        "ece": expected_calibration_error(rows),
        "ece_debiased": math.sqrt(max(0.0, excess / n)) if n else None,
        "ties": scores.ties,
        "clipped": scores.clipped,
        "bins": bin_reports(rows, alpha),
    }


def check_scores_of(checks: Calibration) -> dict[str, Any]:
    return {
        "check_n": checks.count(0),
        "check_brier": checks.brier(0),
        "check_log_loss": checks.log_loss(0),
        "check_skill": checks.skill(0),
    }


def verdict_of(
    sums: ForecastSums, alpha: float, is_biased: bool
) -> tuple[float | None, str | None]:
    """The log evidence of miscalibration and, once that is decisive, the hint."""
    if is_biased or not sums.overall.count(0):
        return None, None
    log_evidence, hint = inference.weigh(sums.evidence.rows())
    return log_evidence, hint if inference.is_decisive(log_evidence, alpha) else None


def lifetime_scores_of(sums: ForecastSums, alpha: float, is_biased: bool) -> dict[str, Any]:
    """The fields of `ForecastReport` that come from the sums."""
    overall, checks = sums.overall, sums.checks
    scores = scores_of(overall, alpha)
    brier_interval = inference.brier_interval(
        overall.count(0), overall.brier_sum(0), sums.spread, sums.squared_noise, alpha
    )
    pool_interval = inference.pool_brier_interval(
        checks.count(0), checks.brier_sum(0), sums.check_squared_excess, alpha
    )
    log_evidence, hint = verdict_of(sums, alpha, is_biased)
    buckets = sums.occupied_buckets()
    return {
        **scores,
        **check_scores_of(checks),
        "check_bins": bin_reports(checks.bins.rows(), alpha),
        "by_provenance": tuple(
            ProvenanceScores(name, n, overall.brier(at), overall.log_loss(at), overall.skill(at))
            for name, at in sorted(sums.provenances.items())
            if (n := overall.count(at))
        ),
        "alpha": alpha,
        "brier_interval": brier_interval,
        "skill_interval": _as_skill(brier_interval),
        "check_skill_interval": _as_skill(pool_interval),
        "log_evidence": log_evidence,
        "miscalibrated": hint is not None,
        "hint": hint,
        "decomposition": _decomposed(buckets, scores) if buckets else None,
        "auc": inference.roc_area(buckets),
    }


def _as_skill(brier: Interval | None) -> Interval | None:
    return None if brier is None else (1.0 - 4.0 * brier[1], 1.0 - 4.0 * brier[0])


def _decomposed(buckets: inference.Buckets, scores: dict[str, Any]) -> Decomposition:
    brier, unc = scores["brier"], scores["base_rate"] * (1.0 - scores["base_rate"])
    # The exact fit beats both the forecasts and a constant; the histogram's may fall just short.
    recalibrated = min(inference.recalibrated_brier_sum(buckets) / scores["n"], brier, unc)
    return Decomposition(mcb=brier - recalibrated, dsc=unc - recalibrated, unc=unc)
