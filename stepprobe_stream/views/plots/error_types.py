"""The shares of the error types."""

from matplotlib.axes import Axes

from stepprobe_stream.core.reports import Report
from stepprobe_stream.traces.report import TraceReport
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.series import literal, series_of
from stepprobe_stream.views.scores import distinct_labels, error_counts, members

MOST_TYPES = 12


def plot_error_types(report: Report, ax: Axes | None = None) -> Axes:
    """Each type's share of the typed wrong steps: bars for one group, markers for several."""
    series = series_of(report, TraceReport)
    ax = axes.prepared(ax, "Share of typed wrong steps", "Error type", series)
    counts = error_counts(one.report for one in series)
    if not counts:
        ax.set(xticks=[], yticks=[])
        axes.say(ax, "No wrong step has a type")
        return ax
    names = [name for name, _ in counts.most_common(MOST_TYPES)]
    rows = range(len(names))
    for one in series:
        shares = [one.report.error_type_dist.get(name, 0.0) for name in names]
        if len(series) == 1:
            ax.barh(rows, shares, 0.7, color=one.colour)
        elif one.report.typed_errors:
            offset = 0.6 * ((one.position + 0.5) / len(series) - 0.5)
            ax.plot(shares, [row + offset for row in rows], ls="none", clip_on=False, **one.marks)
    ax.set_yticks(rows, distinct_labels(names, lambda name: literal(name, 22)), size="small")
    ax.set(xlim=(0, None), ylim=(max(4, len(names)) - 0.5, -0.5))
    ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.grid(False, axis="y")
    if len(series) > 1:
        for row in rows[1::2]:
            ax.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0)
    untyped = sum(one.report.untyped_errors for one in series)
    cut = f"top {len(names)} of {len(counts):,}; " if len(names) < len(counts) else ""
    axes.note(ax, f"{cut}{counts.total():,} typed, {untyped:,} untyped")
    axes.group_legend(ax, series, len(members(report)))
    return ax
