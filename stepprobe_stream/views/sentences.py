"""What a report says, in a sentence. Every view uses these words."""

from typing import Any

from stepprobe_stream.forecasts.report import ForecastReport
from stepprobe_stream.views.layout import counted, figure, span

ENOUGH = 20
TALLIED = ("ties", "clipped", "unscored", "pending", "cancelled", "open", "aborted", "expired")
BIASED = (
    "No verdict: over 1% of the records were rejected for their outcome's value, so the rest is a "
    "biased sample. Say what the values mean with --positive, --negative, --tie or --skip"
)
FAULTS = {
    "overconfident": "overconfident (the probabilities are too extreme)",
    "underconfident": "underconfident (the probabilities stay too near one half)",
    "too_high": "the probabilities are too high",
    "too_low": "the probabilities are too low",
    "uneven": "uneven (too high in some ranges, too low in others)",
}


def headline(report: ForecastReport) -> str:
    if report.n < ENOUGH:
        return f"Too early to say: {counted(report.n, 'forecast')}, and it takes {ENOUGH}"
    if report.check_n >= ENOUGH:
        return (
            f"Check skill {figure(report.check_skill)} {span(report.check_skill_interval)} "
            f"on {counted(report.check_n, 'random check')}"
        )
    return (
        f"Overall skill {figure(report.skill)} {span(report.skill_interval)} "
        f"on {counted(report.n, 'forecast')} (under {ENOUGH} checks)"
    )


def verdict(report: ForecastReport) -> str:
    if report.biased:
        return "Verdict: none, on a biased sample"
    if report.hint is None:
        return "Verdict: no evidence of miscalibration yet"
    return f"Verdict: {FAULTS[report.hint]}"


def drift(report: ForecastReport) -> str:
    if report.drift_at is None and report.drift_since:
        return f"Drift: no alarm since a merge reset it, at forecast {report.drift_since:,}"
    if report.drift_at is None:
        return "Drift: no alarm yet"
    return f"Drift: the alarm fired at forecast {report.drift_at:,}"


def tally(*reports: Any, rejected: int | None = None) -> str:
    """The counts that are not zero."""
    counts = {name: sum([getattr(report, name, 0) for report in reports]) for name in TALLIED}
    counts["rejected"] = reports[0].rejected if rejected is None else rejected
    return ", ".join(f"{n:,} {name.replace('ties', 'tied')}" for name, n in counts.items() if n)
