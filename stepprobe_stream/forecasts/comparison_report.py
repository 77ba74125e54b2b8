"""The report of a comparison."""

from typing import Any

from stepprobe_stream import inference
from stepprobe_stream.core.reports import Interval, Report, ratio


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


def comparison_report(sums: Any, alpha: float) -> ComparisonReport:
    difference = ratio(sums.first_sum - sums.second_sum, sums.n)
    interval = winner = None
    if difference is not None:
        margin = inference.mixture_bound(sums.squared_difference, alpha) / sums.n
        interval = (max(-1.0, difference - margin), min(1.0, difference + margin))
        if abs(difference) > margin and not sums.source.is_biased:
            winner = "first" if difference < 0 else "second"
    return ComparisonReport(
        n=sums.n,
        brier_first=ratio(sums.first_sum, sums.n),
        brier_second=ratio(sums.second_sum, sums.n),
        difference=difference,
        difference_interval=interval,
        winner=winner,
        alpha=alpha,
        unscored=sums.unscored,
        rejected=sums.rejected,
        biased=sums.source.is_biased,
    )
