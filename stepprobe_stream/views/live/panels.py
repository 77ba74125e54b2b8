"""One report in the live view: its sentences, its figures, then charts if there is room."""

from typing import Any

from stepprobe_stream.forecasts.comparison_report import ComparisonReport
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views import comparison_tables, run_tables, sentences, trace_tables
from stepprobe_stream.views.forecast_tables import score_table
from stepprobe_stream.views.history import History
from stepprobe_stream.views.layout import figure, span
from stepprobe_stream.views.live import charts
from stepprobe_stream.views.live.lines import ALARM, BOLD, Line, Space, beside, line, table_lines
from stepprobe_stream.views.scores import error_counts, headline_score, kind_of, title_of

CHART_ROWS = 24


def _trend(report: Any, history: History, key: Any, space: Space) -> list[Line]:
    score = headline_score([report])
    points, across = history.points(score, key), f"{kind_of(report).noun}s"
    return charts.trend(
        points, title_of(score, report), across, space, score.endswith("difference")
    )


def runs(report: Any, history: History, key: Any, space: Space) -> list[Line]:
    lines = [line(run_tables.caption(report), ALARM if report.verdict == "worse" else BOLD)]
    lines += [line(run_tables.tally(report)), []]
    room = _room_under(lines, space)
    if not charts.fit(room):
        return lines
    if not report.clean_difference_curve:
        return lines + _trend(report, history, key, room)
    left, right = room.halves(room.width // 2)
    return lines + beside(
        charts.difference(report, left), _trend(report, history, key, right), left.width
    )


def forecasts(report: Any, history: History, key: Any, space: Space) -> list[Line]:
    lines = [
        line(sentences.headline(report), BOLD),
        line(sentences.verdict(report), ALARM if report.miscalibrated else None),
    ]
    if report.drift:
        lines.append(line(sentences.drift(report), None if report.drift_at is None else ALARM))
    figures = f"Brier {figure(report.brier, 4)}, log-loss {figure(report.log_loss, 4)}"
    if window := report.window:
        figures += f"; last {window.n:,}: Brier {figure(window.brier, 4)}"
    lines += [line(figures), []]
    room = _room_under(lines, space)
    if charts.fit(room):
        left, right = room.halves(min(room.width // 2 - 1, 3 * room.height))
        trend = _trend(report, history, key, right)
        lines += beside(charts.reliability(report, left), trend, left.width)
    return lines


def comparison(report: ComparisonReport, history: History, key: Any, space: Space) -> list[Line]:
    lines = [
        line(space.name(comparison_tables.caption(report), 0), BOLD),
        line(f"Brier {figure(report.brier_first, 6)} and {figure(report.brier_second, 6)}"),
        line(f"Difference {figure(report.difference, 6)} {span(report.difference_interval, 6)}"),
        [],
    ]
    room = _room_under(lines, space)
    if charts.fit(room):
        lines += _trend(report, history, key, room)
    return lines


def traces(report: TraceReport, history: History, key: Any, space: Space) -> list[Line]:
    rows = trace_tables.main_rows(report)
    lines = [line(trace_tables.caption(report), BOLD), *table_lines(score_table(report, rows)), []]
    return lines + trace_charts({space.glyphs.dot: report}, lines, space)


def trace_charts(reports: dict[str, TraceReport], above: list[Line], space: Space) -> list[Line]:
    """A survival curve for each report, drawn with its key, and their error types together."""
    room = _room_under(above, space)
    if not charts.fit(room):
        return []
    left, right = room.halves(room.width // 2)
    survival = charts.survival({mark: r.survival_curve for mark, r in reports.items()}, left)
    for mark, report in reports.items():
        if report.paired is not None and report.paired.clean_difference_curve:
            difference = charts.difference(report.paired, right)
            return beside(
                survival, [[*line(f"{mark}: ", BOLD), *difference[0]], *difference[1:]], left.width
            )
    errors = charts.error_types(
        error_counts(reports.values()), right._replace(height=len(survival))
    )
    return beside(survival, errors, left.width)


def _room_under(lines: list[Line], space: Space) -> Space:
    return space._replace(height=min(CHART_ROWS, space.height - len(lines)))
