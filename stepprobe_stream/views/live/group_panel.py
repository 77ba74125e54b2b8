"""Several groups in the live view, a row each."""

from string import ascii_uppercase
from typing import Any

from rich.cells import cell_len

from stepprobe_stream.forecasts.report import ForecastReport
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views.history import History
from stepprobe_stream.views.layout import Table, figure, span
from stepprobe_stream.views.live import charts
from stepprobe_stream.views.live.lines import BOLD, FAINT, Line, Space, line, table_lines
from stepprobe_stream.views.live.panels import trace_charts
from stepprobe_stream.views.scores import distinct_labels, error_counts, headline_score, largest
from stepprobe_stream.views.sections import filled_columns, group_label, tables_of, verdicts_in

SPARK_COLUMNS = 8
NAME_COLUMNS = 18
CHARTED_GROUPS = len(charts.CURVE_STYLES)
FIRST_TO_GO = ("log-loss", "checks", "Brier", "first", "second", "trend", "open", "survival")


def group_panel(groups: dict[Any, Any], history: History, space: Space) -> list[Line]:
    verdicts = verdicts_in(largest(groups, CHARTED_GROUPS))[: max(0, space.height - 5)]
    lead = [line(space.name(words, 0), BOLD) for words in verdicts]
    return lead + _rows(groups, history, space.below(len(lead)))


def _rows(groups: dict[Any, Any], history: History, space: Space) -> list[Line]:
    shown = largest(groups, max(1, space.height - 3))  # the header and two notes take a row each
    reports = list(shown.values())
    of_traces = isinstance(reports[0], TraceReport)
    charted = (
        of_traces and len(groups) <= CHARTED_GROUPS and charts.fit(space.below(len(shown) + 2))
    )
    names = [group_label(key, 0, shown) for key in shown]
    if of_traces:
        depths = max(len(report.survival_curve) for report in reports)
        rows = [_trace_row(report, 0 if charted else depths, space) for report in reports]
    else:
        score = headline_score(reports)
        trends = [
            charts.trend_sparkline(history.points(score, key), SPARK_COLUMNS, space)
            for key in shown
        ]
        rows = [
            _forecast_row(report, score) | {"trend": trend}
            for report, trend in zip(reports, trends, strict=True)
        ]
    if charted:
        names = [f"{mark} {name}" for mark, name in zip(ascii_uppercase, names, strict=False)]
    lines = table_lines(_fitted(names, rows, space))
    if len(shown) < len(groups):
        lines.append(line(f"and {len(groups) - len(shown):,} more, none larger", FAINT))
    if charted:
        lines.append([])
        lines += trace_charts(dict(zip(ascii_uppercase, reports, strict=False)), lines, space)
    elif of_traces and (counts := error_counts(reports)):
        total = counts.total()
        shares = [f"{space.name(name, 16)} {n / total:.0%}" for name, n in counts.most_common(3)]
        lines.append(line(f"Top errors here: {', '.join(shares)}"))
    return lines


def _forecast_row(report: Any, score: str) -> dict[str, str]:
    row: dict[str, str] = tables_of(report).summary(report)
    if not isinstance(report, ForecastReport):
        return row
    if score == "base_rate_skill":  # the same for every row, so that they can be compared
        row |= {"skill vs base rate": figure(report.base_rate_skill), "AUC": figure(report.auc)}
        return row | dict.fromkeys(["skill", "interval", "check skill"], "")
    if score != "check_skill":
        return row | {"check skill": ""}
    verdicts = {name: row.pop(name) for name in ("interval", "verdict", "drift at")}
    return row | verdicts | {"skill": "", "interval": span(report.check_skill_interval, 2)}


def _trace_row(report: TraceReport, depths: int, space: Space) -> dict[str, str]:
    """`depths` is the same for every row, so that a column of the curves is one depth."""
    columns, curve = min(depths, SPARK_COLUMNS), report.survival_curve
    sampled = [at * depths // columns for at in range(columns)]
    spark = charts.sparkline([curve[depth] for depth in sampled if depth < len(curve)], 0, 1, space)
    return {
        "n": f"{report.n_problems:,}",
        "accuracy": figure(report.accuracy),
        "failure rate": figure(report.failure_rate),
        "FFS": figure(report.avg_ffs, 2),
        "ECR": figure(report.ecr),
        "step AUC": figure(report.step_calibration.auc) if report.step_calibration.n else "",
        "open": f"{report.open:,}" if report.open else "",
        "survival": spark.ljust(columns),
    }


def _fitted(names: list[str], rows: list[dict[str, str]], space: Space) -> Table:
    """Drop blank columns, then the least needed ones, and give the names what is left."""
    widths = {
        column: 2 + max(len(column), *[len(row[column]) for row in rows])
        for column in filled_columns(rows)
    }
    for column in FIRST_TO_GO:
        if space.width - sum(widths.values()) < min(NAME_COLUMNS, max(map(cell_len, names))):
            widths.pop(column, None)
    room = max(12, space.width - sum(widths.values()))
    labels = _labels(names, room, space)
    for cut in range(room - 1, 6, -1):  # wide characters and numbering take extra cells
        if max(map(cell_len, labels)) <= room:
            break
        labels = _labels(names, cut, space)
    cells = [
        [label, *map(row.__getitem__, widths)] for label, row in zip(labels, rows, strict=True)
    ]
    return Table(["", *widths], cells)


def _labels(names: list[str], width: int, space: Space) -> list[str]:
    return distinct_labels(names, lambda name: space.name(name, width))
