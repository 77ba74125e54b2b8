"""Forecast reports as sentences and tables."""

from collections.abc import Iterator
from typing import Any

from stepprobe_stream.core.reports import Interval
from stepprobe_stream.forecasts.report import Bin, ForecastReport, Scores
from stepprobe_stream.views import sentences
from stepprobe_stream.views.layout import (
    Section,
    Table,
    chance,
    figure,
    interval_name,
    printable,
    span,
)


def score_row(
    name: str, value: float | None, n: int, interval: Interval | None = None, digits: int = 4
) -> list[str]:
    return [name, figure(value, digits), f"{n:,}", span(interval, digits)]


def score_table(report: Any, rows: list[list[str]], title: str = "score") -> Table:
    return Table([title, "value", "n", interval_name(report)], rows)


def caption(report: Any) -> str:
    lines = [sentences.headline(report), sentences.verdict(report)]
    return "\n".join([*lines, sentences.drift(report)] if report.drift else lines)


def sections(report: ForecastReport) -> Iterator[Section]:
    yield caption(report)
    yield score_table(report, _score_rows(report))
    if report.n:
        yield bin_table("reliability", report.bins)
    if report.check_n:
        yield bin_table("checks only", report.check_bins)
    if [row.provenance for row in report.by_provenance] not in ([], ["duel"]):
        rows = [
            [
                printable(row.provenance, 40),
                *_three_scores(row.n, row.brier, row.log_loss, row.skill),
            ]
            for row in report.by_provenance
        ]
        yield Table(["provenance", "n", "Brier", "log-loss", "skill"], rows)
    if report.window is not None:
        yield brief_table("window", report.window)
        yield bin_table("window bins", report.window.bins)
    yield sentences.tally(report)


def _score_rows(report: ForecastReport) -> list[list[str]]:
    n, checks = report.n, report.check_n
    rows = [
        score_row("Brier", report.brier, n, report.brier_interval),
        score_row("log-loss", report.log_loss, n),
        score_row("skill vs a coin", report.skill, n, report.skill_interval),
        score_row("skill vs base rate", report.base_rate_skill, n),
    ]
    if checks:
        rows += [
            score_row("check skill", report.check_skill, checks, report.check_skill_interval),
            score_row("check log-loss", report.check_log_loss, checks),
        ]
    rows += [
        score_row("base rate", report.base_rate, n),
        score_row("hit rate", report.hit_rate, n),
        score_row("AUC", report.auc, n),
        score_row("ECE", report.ece, n),
        score_row("largest gap (MCE)", report.mce, n),
        score_row("RMS gap, debiased", report.ece_debiased, n),
        score_row("slope", report.slope, n),
        score_row("intercept", report.intercept, n),
    ]
    if report.weighted:
        rows.append(score_row("effective n", report.effective_n, n, digits=1))
    if report.decomposition is not None:
        rows += [
            score_row("miscalibration (MCB)", report.decomposition.mcb, n),
            score_row("discrimination (DSC)", report.decomposition.dsc, n),
            score_row("uncertainty (UNC)", report.decomposition.unc, n),
        ]
    return rows


def _three_scores(n: int, *scores: float | None) -> list[str]:
    return [f"{n:,}", *[figure(score, 4) for score in scores]]


def brief_table(title: str, scores: Scores) -> Table:
    is_rare = sentences.is_rare(scores)
    name, skill = (
        ("skill vs base rate", scores.base_rate_skill) if is_rare else ("skill", scores.skill)
    )
    row = _three_scores(scores.n, scores.brier, scores.log_loss, skill, scores.ece)
    return Table(["", "n", "Brier", "log-loss", name, "ECE"], [[title, *row]])


def bin_table(title: str, bins: tuple[Bin, ...]) -> Table:
    is_even = all(row.lo == at / len(bins) for at, row in enumerate(bins))
    digits = 2 if 100 % len(bins) == 0 else 3
    rows = [
        [
            f"{row.lo:.{digits}f}-{row.hi:.{digits}f}"
            if is_even
            else f"{chance(row.lo)} to {chance(row.hi)}",
            f"{row.n:,}",
            figure(row.predicted),
            figure(row.observed),
            span(getattr(row, "interval", None)),
        ]
        for row in bins
    ]
    last = "interval" if hasattr(bins[0], "interval") else ""
    return Table([title, "n", "predicted", "observed", last], rows)


def summary(report: ForecastReport) -> dict[str, str]:
    """This report's row in a table of groups."""
    is_rare = sentences.is_rare(report) and report.check_n < sentences.ENOUGH
    return {
        "n": f"{report.n:,}",
        "Brier": figure(report.brier, 4),
        "log-loss": figure(report.log_loss, 4),
        "skill vs base rate": figure(report.base_rate_skill) if is_rare else "",
        "AUC": figure(report.auc) if is_rare else "",
        "skill": "" if is_rare else figure(report.skill),
        "interval": "" if is_rare else span(report.skill_interval, 2),
        "checks": f"{report.check_n:,}" if report.check_n else "",
        "check skill": figure(report.check_skill) if report.check_n else "",
        **sentences.alarm_cells(report),
    }
