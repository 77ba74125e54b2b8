"""Comparison reports as sentences and tables."""

from collections.abc import Iterator

from stepprobe_stream.forecasts.comparison_report import ComparisonReport
from stepprobe_stream.views import sentences
from stepprobe_stream.views.forecast_tables import score_row, score_table
from stepprobe_stream.views.layout import Section, counted, figure, level, span


def caption(report: ComparisonReport) -> str:
    pairs = counted(report.n, "forecast")
    if report.winner is None:
        return f"Too early to say which forecaster is better, after {pairs}"
    return f"The {report.winner} forecaster is better, at {level(report.alpha)} after {pairs}"


def sections(report: ComparisonReport) -> Iterator[Section]:
    yield caption(report)
    rows = [
        score_row("Brier of the first", report.brier_first, report.n, None, 6),
        score_row("Brier of the second", report.brier_second, report.n, None, 6),
        score_row("first minus second", report.difference, report.n, report.difference_interval, 6),
    ]
    yield score_table(report.alpha, rows)
    yield sentences.tally(report)


def summary(report: ComparisonReport) -> dict[str, str]:
    return {
        "n": f"{report.n:,}",
        "first": figure(report.brier_first, 4),
        "second": figure(report.brier_second, 4),
        "difference": figure(report.difference, 4),
        "interval": span(report.difference_interval, 4),
        "better": report.winner or "too early",
    }
