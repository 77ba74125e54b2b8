"""The scores and groups of any report, in the one shape that the pictures need."""

from collections import Counter
from collections.abc import Callable, Iterable
from heapq import nlargest
from typing import Any, NamedTuple

from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.core.reports import Interval, Report
from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.kinds import KINDS, Kind, imported
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views.sentences import ENOUGH, is_rare

TITLES = {
    "skill": "Overall skill",
    "check_skill": "Check skill",
    "brier": "Brier score",
    "failure_rate": "Failure rate",
    "accuracy": "Accuracy",
    "ecr": "Error cascade rate",
    "base_rate_skill": "Skill against the base rate",
    "difference": "Brier, first minus second",
    "accuracy_difference": "Accuracy minus the baseline's",
    "failure_rate_difference": "Failure rate minus the baseline's",
}


class Point(NamedTuple):
    """A score after `n` records. Where it has no interval, that is just the value."""

    n: int
    value: float
    interval: Interval


def kind_of(report: object) -> Kind:
    if not (isinstance(report, Report) and report.kind):
        raise BadValueError(f"this needs a tracker's report(), not a {type(report).__name__}")
    return KINDS[report.kind]


def members(report: Report) -> dict[Any, Any]:
    """Each group's report by its key. A report without groups has the one key None."""
    if isinstance(report, GroupReport):
        return report.reports
    kind_of(report)
    return {None: report}


def records(report: Any) -> int:
    """How many forecasts or traces have been scored, over all groups."""
    if type(report) is GroupReport:
        return sum(map(records, report.values()))
    n: int = report.n_problems if type(report) is TraceReport else report.n
    return n


def largest(groups: dict[Any, Any], most: int) -> dict[Any, Any]:
    """The groups with the most records, in their own order."""
    sizes = dict(zip(groups, map(records, groups.values()), strict=True))
    chosen = set(nlargest(most, sizes, key=sizes.__getitem__))
    return {key: report for key, report in groups.items() if key in chosen}


def title_of(score: str, report: Any) -> str:
    if score == "difference":
        return f"Brier, {imported(kind_of(report).tables).minus(report)}"
    return TITLES[score]


def has_interval(report: Report, score: str) -> bool:
    return getattr(report, f"{score}_interval", None) is not None


def point(report: Report, score: str) -> Point | None:
    value = getattr(report, score)
    if value is None:
        return None
    return Point(
        records(report), value, getattr(report, f"{score}_interval", None) or (value, value)
    )


def headline_score(reports: Iterable[Any]) -> str:
    """The score to lead with: one for all of `reports`, so that they can be compared."""
    reports = list(reports)
    if all(getattr(report, "check_n", 0) >= ENOUGH for report in reports):
        return "check_skill"
    if any(map(is_rare, reports)):
        return "base_rate_skill"
    scores = kind_of(reports[0]).scores.split()
    return next((score for score in scores if any(point(r, score) for r in reports)), scores[0])


def error_counts(reports: Iterable[TraceReport]) -> Counter[str]:
    """The wrong steps of each type, over all of `reports`."""
    counts: Counter[str] = Counter()
    for report in reports:
        for name, share in report.error_type_dist.items():
            counts[name] += round(share * report.typed_errors)
    return counts


def distinct_labels(names: Iterable[Any], shorten: Callable[[Any], str]) -> list[str]:
    """Each name shortened, and numbered where shortening has made two alike."""
    labels = [shorten(name) for name in names]
    return [
        f"{label} #{labels[:at].count(label) + 1}" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    ]


def compact(n: float) -> str:
    """A count in at most five characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if n >= max(0.9995 * size, 10_000):
            return f"{n / size:.3g}{suffix}"
    return f"{n:,.0f}"
