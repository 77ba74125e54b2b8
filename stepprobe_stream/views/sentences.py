"""What a report says, in a sentence. Every view uses these words."""

from typing import Any

from stepprobe_stream.views.layout import counted, figure, span

ENOUGH = 20
TOP_LABEL_FAULTS = {
    "overconfident": "overconfident (the top label is right less often than it says)",
    "underconfident": "underconfident (the top label is right more often than it says)",
    "uneven": "uneven (too sure in some ranges, too unsure in others)",
}
TALLIED = (
    "ties",
    "clipped",
    "unscored",
    "pending",
    "held",
    "cancelled",
    "open",
    "aborted",
    "expired",
)
BIASED = (
    "No verdict: over 1% of the records were rejected for their outcome's value, so the rest is a "
    "biased sample. Say what the values mean with --positive, --negative, --tie or --skip, or for "
    "many classes with --classes"
)
FAULTS = {
    "overconfident": "overconfident (the probabilities are too extreme)",
    "underconfident": "underconfident (the probabilities stay too near one half)",
    "too_high": "the probabilities are too high",
    "too_low": "the probabilities are too low",
    "uneven": "uneven (too high in some ranges, too low in others)",
}


def is_rare(scores: Any) -> bool:
    """Whether a model that knows nothing but the base rate would look skilled against a coin."""
    return getattr(scores, "base_rate", None) is not None and not 0.35 <= scores.base_rate <= 0.65


def headline(report: Any) -> str:
    forecasts = counted(report.n, "forecast")
    if report.n < ENOUGH:
        return f"Too early to say: {forecasts}, and it takes {ENOUGH}"
    if report.kind == "multiclass":
        return f"Accuracy {_with(report.accuracy, report.accuracy_interval)} on {forecasts}"
    if report.check_n >= ENOUGH:
        skill = _with(report.check_skill, report.check_skill_interval)
        return f"Check skill {skill} on {counted(report.check_n, 'random check')}"
    checks = f" (under {ENOUGH} checks)" if report.check_n else ""
    if is_rare(report):
        return f"{rare_scores(report)} on {forecasts}{checks}"
    return f"Overall skill {_with(report.skill, report.skill_interval)} on {forecasts}{checks}"


def rare_scores(scores: Any) -> str:
    if scores.base_rate_skill is None:
        return "Skill is undefined: every outcome was the same"
    rate = f"{100 * scores.base_rate:.{4 if scores.base_rate > 0.99 else 3}g}%"
    skill = figure(scores.base_rate_skill)
    return f"Skill {skill} against the base rate of {rate}, AUC {figure(scores.auc)}"


def _with(value: float | None, interval: Any) -> str:
    return f"{figure(value)} {span(interval)}".rstrip()


def verdict(report: Any) -> str:
    if report.biased:
        return "Verdict: none, on a biased sample"
    if report.weighted:
        return "Verdict: none, nor intervals, since a weight may depend on the outcome"
    since = f" (since the reset at forecast {report.alarms_since:,})" if report.alarms_since else ""
    faults = TOP_LABEL_FAULTS if report.kind == "multiclass" else FAULTS
    words = faults[report.hint] if report.hint else "no evidence of miscalibration yet"
    return f"Verdict: {words}{since}"


def alarm_cells(report: Any) -> dict[str, str]:
    """For a row in a table of groups."""
    return {
        "verdict": report.hint or ("-" if report.biased or report.weighted else "none yet"),
        "drift at": "" if report.drift_at is None else f"{report.drift_at:,}",
    }


def drift(report: Any) -> str:
    if report.drift_at is None and report.drift_since > report.alarms_since:
        return f"Drift: no alarm since a merge reset it, at forecast {report.drift_since:,}"
    if report.drift_at is None:
        return "Drift: no alarm yet"
    return f"Drift: the alarm fired at forecast {report.drift_at:,}"


def tally(*reports: Any, rejected: int | None = None) -> str:
    """The counts that are not zero."""
    counts = {name: sum([getattr(report, name, 0) for report in reports]) for name in TALLIED}
    counts["rejected"] = reports[0].rejected if rejected is None else rejected
    return ", ".join(f"{n:,} {name.replace('ties', 'tied')}" for name, n in counts.items() if n)
