"""The reliability diagram."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from stepprobe_stream.core.reports import Report
from stepprobe_stream.forecasts.report import Bin, ForecastReport
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views.layout import level
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.series import Series, series_of
from stepprobe_stream.views.scores import members

TABULATED_BINS = 10
BAR_HEIGHT = 0.15


def plot_reliability(report: Report, ax: Axes | None = None) -> Axes:
    """Observed frequency against predicted probability, with intervals and the bins' counts.

    One report shows all its forecasts beside its random checks; several groups show a line each.
    For traces, it is the steps' `p` against their labels.
    """
    groups = members(report)
    of_steps = any(isinstance(member, TraceReport) for member in groups.values())
    series = series_of(report, TraceReport if of_steps else ForecastReport)
    subject = " of a right step" if of_steps else ""
    ax = axes.prepared(ax, f"Predicted probability{subject}", "Observed frequency", series)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.plot([0, 1], [0, 1], **axes.GUIDE)
    curves = [(s, s.report.step_calibration.bins if of_steps else s.report.bins) for s in series]
    if not any(bin.n for _, bins in curves for bin in bins):
        axes.say(ax, "No labelled step has a p" if of_steps else "No forecasts yet")
        return ax
    first = series[0].report
    if len(series) == 1 and not of_steps and first.check_n:
        curves = [
            (Series(None, first, "All forecasts", 0), first.bins),
            (Series(None, first, "Random checks", 1), first.check_bins),
        ]
        handles = axes.legend_handles([one for one, _ in curves])
        ax.legend(handles=handles, fontsize="small", frameon=False, loc="best")
    with_intervals = not of_steps and len(curves) <= axes.MOST_BANDS
    for one, bins in curves:
        _curve(ax, one, bins, with_intervals)
    if with_intervals:
        ax.set_ylabel(f"Observed frequency, {level(first.alpha)} interval")
    _counts(ax, curves, "Steps" if of_steps else "Forecasts")
    axes.group_legend(ax, series, len(groups))
    return ax


def _curve(ax: Axes, series: Series, bins: Sequence[Any], with_intervals: bool) -> None:
    filled = [bin for bin in bins if bin.n]
    xs = [bin.predicted for bin in filled]
    stroke = series.stroke
    if len(filled) > 4 * TABULATED_BINS:
        stroke |= {"linestyle": "none", "markersize": 2}
    ax.plot(xs, [bin.observed for bin in filled], zorder=3, **stroke)
    if with_intervals:
        lows, highs = ([bin.interval[end] for bin in filled] for end in (0, 1))
        width = min(1.5, 40 / len(bins))
        ax.vlines(xs, lows, highs, color=series.colour, linewidth=width, alpha=0.55)


def _counts(ax: Axes, curves: Sequence[tuple[Series, Sequence[Bin]]], noun: str) -> None:
    bins = curves[0][1]
    rows = [(one, [bin.n for bin in own]) for one, own in curves]
    edges = [0.0, *[bin.hi for bin in bins]]
    if len(bins) <= TABULATED_BINS:
        ax.set_xticks(edges, [f"{edge:.2g}" for edge in edges])
        middles = [(bin.lo + bin.hi) / 2 for bin in bins]
        axes.count_table(ax, f"{noun} in each bin", middles, rows)
        return
    most = max(max(counts) for _, counts in rows)
    for one, counts in rows:
        heights = [BAR_HEIGHT * n / most for n in counts]
        ax.stairs(heights, edges, fill=True, color=one.colour, alpha=0.25, linewidth=0)
    ax.set_xlabel(f"{ax.get_xlabel()}\nShaded: {noun.lower()} in each bin, at most {most:,}")
