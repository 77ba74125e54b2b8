"""Comparison reports as sentences and tables."""

from collections.abc import Iterator

from stepprobe_stream.forecasts.comparison_report import UNNAMED, ComparisonReport
from stepprobe_stream.views import sentences
from stepprobe_stream.views.forecast_tables import score_row, score_table
from stepprobe_stream.views.layout import Section, counted, figure, level, printable, span


def caption(report: ComparisonReport) -> str:
    pairs = counted(report.n, "forecast")
    first, second = names_of(report)
    if report.winner is None:
        which = "which forecaster" if report.names == UNNAMED else f"whether {first} or {second}"
        doubt = "Unclear" if report.fixed_sample else "Too early to say"
        return f"{doubt} {which} is better, after {pairs}"
    better, worse = (first, second) if report.winner == "first" else (second, first)
    claim = (
        f"The {report.winner} forecaster is better"
        if report.names == UNNAMED
        else f"{better} is better than {worse}"
    )
    return f"{claim}, at {level(report.alpha)} after {pairs}"


def minus(report: ComparisonReport) -> str:
    return " minus ".join(printable(name, 30) for name in report.names)


def names_of(report: ComparisonReport) -> list[str]:
    return ["the " * (report.names == UNNAMED) + printable(name, 30) for name in report.names]


def sections(report: ComparisonReport) -> Iterator[Section]:
    yield caption(report)
    first, second = names_of(report)
    rows = [
        score_row(f"Brier of {first}", report.brier_first, report.n, None, 6),
        score_row(f"Brier of {second}", report.brier_second, report.n, None, 6),
        score_row(minus(report), report.difference, report.n, report.difference_interval, 6),
    ]
    yield score_table(report, rows)
    yield sentences.tally(report)


def summary(report: ComparisonReport) -> dict[str, str]:
    return {
        "n": f"{report.n:,}",
        "first": figure(report.brier_first, 4),
        "second": figure(report.brier_second, 4),
        "difference": figure(report.difference, 4),
        "interval": span(report.difference_interval, 4),
        "better": printable(report.names[report.winner == "second"], 30)
        if report.winner
        else "too early",
    }
