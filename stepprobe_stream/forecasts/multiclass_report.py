"""The keys of the multiclass report. docs/metrics.md defines them."""

from typing import Any

from stepprobe_stream.core.reports import Interval, Report
from stepprobe_stream.forecasts.report import Bin, Binned, BinWithInterval


class ClassScores(Report, frozen=True):
    """One class against the rest, in the `n` records that offer it."""

    label: Any
    n: int
    predicted: float | None
    observed: float | None
    ece: float | None


class MulticlassWindow(Binned, frozen=True):
    n: int
    accuracy: float | None
    brier: float | None
    log_loss: float | None
    clipped: int
    ece: float | None
    bins: tuple[Bin, ...]


class MulticlassReport(MulticlassWindow, frozen=True):
    """The bins, `ece`, `auc` and the verdict are of the confidence in the top label."""

    kind = "multiclass"

    bins: tuple[BinWithInterval, ...]
    alpha: float
    accuracy_interval: Interval | None
    brier_interval: Interval | None
    classwise_ece: float | None
    by_class: tuple[ClassScores, ...]
    auc: float | None
    log_evidence: float | None
    miscalibrated: bool
    hint: str | None
    drift: bool
    drift_at: int | None
    drift_since: int
    alarms_since: int
    held: int
    unscored: int
    pending: int
    cancelled: int
    expired: int
    rejected: int
    biased: bool
    fixed_sample: bool
    time: float | None
    window: MulticlassWindow | None
