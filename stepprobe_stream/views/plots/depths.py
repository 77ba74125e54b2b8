"""Traces by depth: survival, SSR, and where the first failure falls."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from stepprobe_stream.core.reports import Report
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views.layout import counted, figure, interval_name
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.series import Series, series_of
from stepprobe_stream.views.scores import members

DEPTH = "Depth (steps, from 0)"
MOST_MARKERS = 20
MOST_BARS = 60
FEW_TRACES = 10


def plot_survival(report: Report, ax: Axes | None = None) -> Axes:
    """The Kaplan-Meier curve of each group, with the numbers at risk."""
    series = series_of(report, TraceReport)
    ax = axes.prepared(ax, DEPTH, "Survival (Kaplan-Meier)", series)
    for one in series:
        _curve(ax, one, one.report.survival_curve, drawstyle="steps-post")
    _depth_axis(ax, "Traces at risk", [(one, one.report.at_risk) for one in series])
    axes.group_legend(ax, series, len(members(report)))
    return ax


def plot_ssr(report: Report, ax: Axes | None = None) -> Axes:
    """The Step Survival Rate of each group, with the number of traces behind each depth."""
    series = series_of(report, TraceReport)
    ax = axes.prepared(ax, DEPTH, "Step survival rate (SSR)", series)
    for one in series:
        curve, intervals = one.report.ssr_curve, one.report.ssr_intervals
        if len(series) > axes.MOST_BANDS:
            # With no band to say so, a tail that rests on a few traces would look like a finding.
            _curve(ax, one, curve[: sum(n >= FEW_TRACES for n in one.report.ssr_n)])
            ax.plot(curve, color=one.colour, linewidth=0.8, alpha=0.3)
            axes.note(ax, f"faint: under {FEW_TRACES} traces")
        elif curve:
            _curve(ax, one, curve)
            lows, highs = zip(*intervals, strict=True)
            ax.fill_between(range(len(curve)), lows, highs, color=one.colour, **axes.BAND)
            ax.set_ylabel(f"Step survival rate, {interval_name(one.report)}")
    _depth_axis(ax, "Traces this long", [(one, one.report.ssr_n) for one in series])
    axes.group_legend(ax, series, len(members(report)))
    return ax


def plot_difference(report: Report, ax: Axes | None = None) -> Axes:
    """By depth, the share of traces with no wrong step yet, less that of the baseline."""
    series = series_of(report)
    ax = axes.prepared(ax, DEPTH, "Clean share minus the baseline's", series)
    pairs = [(one, getattr(one.report, "paired", one.report)) for one in series]
    drawn = [(one, pair) for one, pair in pairs if getattr(pair, "clean_difference_curve", None)]
    for one, pair in drawn:
        _curve(ax, one, pair.clean_difference_curve)
        if len(drawn) <= axes.MOST_BANDS:
            lows, highs = zip(*pair.clean_difference_intervals, strict=True)
            ax.fill_between(range(len(lows)), lows, highs, color=one.colour, **axes.BAND)
            axes.note(ax, f"band: {interval_name(pair)}")
    ax.axhline(0, **axes.GUIDE)
    ax.set_xticks(_ticks(max([len(pair.clean_difference_curve) for _, pair in drawn], default=0)))
    if not drawn:
        axes.say(ax, "No problem has labelled steps in both runs")
    axes.group_legend(ax, series, len(members(report)))
    return ax


def plot_first_failures(report: Report, ax: Axes | None = None) -> Axes:
    """The histogram of the First Failure Step: counts for one group, shares for several."""
    series = series_of(report, TraceReport)
    y_label = "Share of failed traces" if len(series) > 1 else "Failed traces"
    ax = axes.prepared(ax, "First failure step (depth, from 0)", y_label, series)
    depths = max([len(one.report.ffs_counts) for one in series], default=0)
    if not depths:
        ax.set(xticks=[], yticks=[])
        axes.say(ax, "No trace has a wrong step")
        return ax
    width = -(-depths // (MOST_BARS if len(series) == 1 else MOST_MARKERS))
    starts = range(0, depths, width)
    middles = [start + (width - 1) / 2 for start in starts]
    for one in series:
        counts = [sum(one.report.ffs_counts[start : start + width]) for start in starts]
        if len(series) == 1:
            ax.bar(middles, counts, 0.85 * width, color=one.colour)
            ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
            failed, mean = counted(one.report.n_failed, "trace"), figure(one.report.avg_ffs, 2)
            axes.note(ax, f"{failed}, mean {mean}")
        elif one.report.n_failed:
            ax.plot(middles, [n / one.report.n_failed for n in counts], **one.stroke)
    if width > 1:
        ax.set_ylabel(f"{y_label} per {width:,} depths")
    ax.set(xlim=(-0.6 * width, starts[-1] + 1.1 * width - 0.5), ylim=(0, None))
    ax.set_xticks(_ticks(depths))
    axes.group_legend(ax, series, len(members(report)))
    return ax


def _curve(ax: Axes, series: Series, values: Sequence[float], **options: Any) -> None:
    ax.plot(values, markevery=1 + len(values) // MOST_MARKERS, **series.stroke, **options)


def _depth_axis(ax: Axes, title: str, rows: list[tuple[Series, Sequence[int]]]) -> None:
    depths = max([len(counts) for _, counts in rows], default=0)
    ticks, last = _ticks(depths), max(1, depths - 1)
    ax.set(xticks=ticks, xlim=(-0.04 * last, 1.04 * last), ylim=(-0.02, 1.02))
    if not depths:
        axes.say(ax, "No labelled steps yet")
        return
    at_ticks = [(one, [ns[at] if at < len(ns) else 0 for at in ticks]) for one, ns in rows]
    axes.count_table(ax, title, ticks, at_ticks)


def _ticks(depths: int) -> list[int]:
    locator = MaxNLocator(8, integer=True, steps=[1, 2, 5, 10])
    return [int(at) for at in locator.tick_values(0, max(1, depths - 1)) if 0 <= at < depths]
