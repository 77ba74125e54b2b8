"""The whole picture of a report: the panels that suit its kind, laid out and saved."""

import io
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.reports import Report
from stepprobe_stream.core.state.file import write_atomically
from stepprobe_stream.group_report import key_parts
from stepprobe_stream.kinds import imported
from stepprobe_stream.views.history import History
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.depths import (
    plot_difference,
    plot_first_failures,
    plot_ssr,
    plot_survival,
)
from stepprobe_stream.views.plots.error_types import plot_error_types
from stepprobe_stream.views.plots.intervals import draw_history, draw_scores, plot_scores
from stepprobe_stream.views.plots.reliability import plot_reliability
from stepprobe_stream.views.plots.series import Series, literal, series_of
from stepprobe_stream.views.scores import kind_of, members
from stepprobe_stream.views.sections import tables_of, verdicts_in

FORMATS = (".png", ".svg", ".pdf")
PANEL_WIDTH, PANEL_HEIGHT = 4.6, 3.6


class Panel(NamedTuple):
    draw: Callable[..., object]  # called with ax=
    height: float = PANEL_HEIGHT


def save_figure(
    report: Report, path: str | os.PathLike[str], history: History | None = None
) -> None:
    """Write `make_figure`'s picture, as PNG, SVG or PDF according to the name."""
    if Path(path).suffix.lower() not in FORMATS:
        raise BadValueError(f"a plot's name must end in .png, .svg or .pdf: {shown(str(path))}")
    with rc_context({"pdf.fonttype": 42}):  # publishers refuse the default Type 3 fonts
        picture = io.BytesIO()
        make_figure(report, history).savefig(picture, dpi=150, format=Path(path).suffix[1:].lower())
    write_atomically(path, picture.getvalue())


def make_figure(report: Report, history: History | None = None) -> Figure:
    """Every plot that suits `report`, on a figure that pyplot knows nothing of."""
    series, groups = series_of(report), len(members(report))
    rows = _rows(report, series, history)
    heights = [max(panel.height for panel in row) for row in rows]
    width = max(7.0 if groups < 2 else 2 * PANEL_WIDTH, PANEL_WIDTH * max(map(len, rows)))
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.07)
    figure = Figure((width, sum(heights) + 0.4 + 0.06 * len(series)), layout=layout)
    # A subfigure for each row, so that long names in one do not squeeze the plots of another.
    strips = figure.subfigures(len(rows), 1, squeeze=False, height_ratios=heights)[:, 0]
    for strip, row in zip(strips, rows, strict=True):
        for panel, ax in zip(row, strip.subplots(1, len(row), squeeze=False)[0], strict=True):
            panel.draw(ax=ax)
    if groups == 1:
        figure.suptitle(_caption(series[0]), fontsize="medium")
    elif groups:
        _share_legend(figure, series, groups)
        if verdicts := verdicts_in({one.key: one.report for one in series}):
            figure.supxlabel(_drawable("\n".join(verdicts[:4])), fontsize="medium")
    return figure


def _rows(report: Report, series: list[Series], history: History | None) -> list[list[Panel]]:
    scores = Panel(partial(plot_scores, report), min(PANEL_HEIGHT, 1.2 + 0.3 * len(series)))
    summary = [scores] if len(series) > 1 else []
    if history is not None and history.has_trend():
        summary.append(Panel(partial(draw_history, history, series, None)))
    rows = imported(kind_of(series[0].report).plots)(report, series, summary) if series else []
    return list(filter(None, rows)) or [[scores]]


def comparison_rows(
    report: Report, series: list[Series], summary: list[Panel]
) -> list[list[Panel]]:
    return [summary]


def run_rows(report: Report, series: list[Series], summary: list[Panel]) -> list[list[Panel]]:
    has_depths = any(one.report.clean_difference_curve for one in series)
    return [[Panel(partial(plot_difference, report))] * has_depths + summary]


def forecast_rows(report: Report, series: list[Series], summary: list[Panel]) -> list[list[Panel]]:
    if len(series) == 1:
        return [[Panel(partial(plot_reliability, report), _with_counts(2)), *summary]]
    diagrams = [Panel(partial(_group_reliability, one), _with_counts(2)) for one in series]
    across = 2 if len(series) in (2, 4) else 3
    diagrams += [Panel(lambda ax: ax.set_axis_off())] * (-len(diagrams) % across)
    return [summary, *_in_rows(diagrams, across)]


def trace_rows(report: Report, series: list[Series], summary: list[Panel]) -> list[list[Panel]]:
    """Only the panels that have something to show."""
    tall, panels = _with_counts(len(series)), []
    if any(one.report.paired and one.report.paired.clean_difference_curve for one in series):
        panels.append(Panel(partial(plot_difference, report), tall))
    if paired := [one._replace(report=one.report.paired) for one in series if one.report.paired]:
        panels.append(Panel(partial(draw_scores, paired, None, 0)))
    if any(one.report.n_labelled for one in series):
        panels += [Panel(partial(plot, report), tall) for plot in (plot_survival, plot_ssr)]
    if any(one.report.n_failed for one in series):
        panels.append(Panel(partial(plot_first_failures, report)))
    if any(one.report.typed_errors for one in series):
        panels.append(Panel(partial(plot_error_types, report)))
    panels += summary
    if any(one.report.step_calibration.n for one in series):
        panels.append(Panel(lambda ax: plot_reliability(report, ax).set_box_aspect(0.85), tall))
    return _in_rows(panels, 2)


def _with_counts(rows: int) -> float:
    return PANEL_HEIGHT + axes.COUNT_ROW_INCHES * (rows + 1)


def _in_rows(panels: list[Panel], across: int) -> list[list[Panel]]:
    return [panels[at : at + across] for at in range(0, len(panels), across)]


def _group_reliability(series: Series, ax: Axes) -> None:
    plot_reliability(series.report, ax).set_title(series.label, fontsize="medium")


def _share_legend(figure: Figure, series: Sequence[Series], groups: int) -> None:
    """Put one legend above the figure in place of each panel's own list of the groups."""
    for ax in figure.axes:
        if (legend := ax.get_legend()) and legend.get_label() == axes.GROUP_LEGEND:
            legend.remove()
    figure.legend(
        handles=axes.legend_handles(series),
        title=axes.legend_title(len(series), groups),
        loc="outside upper center",
        ncols=3,
        frameon=False,
        fontsize="small",
    )


def _drawable(text: str) -> str:
    return "\n".join(literal(line, 120) for line in text.splitlines())


def _caption(series: Series) -> str:
    words = _drawable(tables_of(series.report).caption(series.report))
    is_nameless = series.key is None or {*key_parts(series.key)} <= {"unknown", "none"}
    return words if is_nameless else f"{series.label}\n{words}"
