"""The report of a comparison."""

from stepprobe_stream.core.reports import Interval, Report

UNNAMED = ("first", "second")


class ComparisonReport(Report, frozen=True):
    kind = "comparison"

    n: int
    brier_first: float | None
    brier_second: float | None
    difference: float | None
    difference_interval: Interval | None
    winner: str | None
    alpha: float
    unscored: int
    rejected: int
    biased: bool = False
    names: tuple[str, str] = UNNAMED
    pending: int = 0
    held: int = 0
    cancelled: int = 0
    expired: int = 0
    fixed_sample: bool = False
    time: float | None = None
