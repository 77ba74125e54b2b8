"""The reliability diagram."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.core.reports import Report
from stepprobe_stream.forecasts.report import Bin
from stepprobe_stream.views.layout import chance, interval_name
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.series import Series, series_of
from stepprobe_stream.views.scores import members

TABULATED_BINS = 10
BAR_HEIGHT = 0.15
FEW = 10  # the line passes a bin of fewer by
RARE = 0.05
SUBJECTS = {
    "forecasts": ("Predicted probability", "Forecasts"),
    "multiclass": ("Confidence in the top label", "Forecasts"),
    "traces": ("Predicted probability of a right step", "Steps"),
}

Curve = tuple[Series, Sequence[Any]]


def plot_reliability(report: Report, ax: Axes | None = None) -> Axes:
    """Observed frequency against predicted probability, with intervals and the bins' counts.

    One report shows all its forecasts beside its random checks; several groups show a line each.
    For traces, it is the steps' `p` against their labels. Rare events get log-odds axes.
    """
    series = series_of(report)
    kind = series[0].report.kind if series else "forecasts"
    if kind not in SUBJECTS:
        raise BadValueError(
            f"this plot needs a ForecastReport, not a {type(series[0].report).__name__}"
        )
    x_label, noun = SUBJECTS[kind]
    ax = axes.prepared(ax, x_label, "Observed frequency", series)
    scores = [getattr(one.report, "step_calibration", one.report) for one in series]
    curves: list[Curve] = [(one, each.bins) for one, each in zip(series, scores, strict=True)]
    if not any(each.n for each in scores):
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.say(ax, "No labelled step has a p" if kind == "traces" else "No forecasts yet")
        return ax
    first = series[0].report
    if len(series) == 1 and getattr(first, "check_n", None):
        curves = [
            (Series(None, first, "All forecasts", 0), first.bins),
            (Series(None, first, "Random checks", 1), first.check_bins),
        ]
        handles = axes.legend_handles([one for one, _ in curves])
        ax.legend(handles=handles, fontsize="small", frameon=False, loc="best")
    ends = _log_odds_axes(ax, curves) if any(map(_needs_log_odds, scores)) else (0.0, 1.0)
    if ends == (0, 1):
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.plot(ends, ends, **axes.GUIDE)
    has_intervals = any(getattr(bin, "interval", None) for _, bins in curves for bin in bins)
    with_intervals = has_intervals and len(curves) <= axes.MOST_BANDS
    for one, bins in curves:
        _curve(ax, one, bins, with_intervals, ends)
    if with_intervals:
        ax.set_ylabel(f"Observed frequency, {interval_name(first)}")
    _counts(ax, curves, noun, ends)
    axes.group_legend(ax, series, len(members(report)))
    return ax


def _needs_log_odds(scores: Any) -> bool:
    rate = getattr(scores, "base_rate", None)
    return scores.binning == "log" or (rate is not None and 0 < min(rate, 1 - rate) < RARE)


def _log_odds_axes(ax: Axes, curves: Sequence[Curve]) -> tuple[float, float]:
    """The ends of both axes: whole powers of ten that hold every point but those at 0 and 1."""
    ps = [
        p
        for _, bins in curves
        for bin in bins
        for p in (bin.predicted, bin.observed)
        if p and p < 1
    ]
    low, high = (
        max(1, min(8, math.ceil(-math.log10(p / 1.5))))
        for p in (min(ps, default=0.5), 1 - max(ps, default=0.5))
    )
    step = 1 if low + high <= 7 else 2
    ticks = [
        *[10.0**-k for k in range(low, 0, -step)],
        0.5,
        *[1 - 10.0**-k for k in range(high, 0, -step)][::-1],
    ]
    ax.set(xscale="logit", yscale="logit", xlim=(ticks[0], ticks[-1]), ylim=(ticks[0], ticks[-1]))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, list(map(chance, ticks)), fontsize="small")
        axis.set_minor_locator(NullLocator())
    axes.note(ax, "log-odds axes")
    return ticks[0], ticks[-1]


def _curve(
    ax: Axes, series: Series, bins: Sequence[Any], with_intervals: bool, ends: Sequence[float]
) -> None:
    def within(p: float) -> float:
        return min(ends[1], max(ends[0], p))

    filled = [bin for bin in bins if bin.observed is not None]
    xs, ys = [within(bin.predicted) for bin in filled], [within(bin.observed) for bin in filled]
    most = max([bin.n for bin in filled], default=1)
    if len(filled) <= 4 * TABULATED_BINS:
        steady = [at for at, bin in enumerate(filled) if bin.n >= min(FEW, most)]
        stroke: dict[str, Any] = series.stroke | {"marker": ""}
        ax.plot([xs[at] for at in steady], [ys[at] for at in steady], zorder=3, **stroke)
    largest = 45 if len(filled) <= 4 * TABULATED_BINS else 8
    areas = [2 + largest * (math.log1p(bin.n) / math.log1p(most)) ** 2 for bin in filled]
    ax.scatter(xs, ys, areas, series.colour, marker=series.marks["marker"], zorder=4, clip_on=False)
    if with_intervals and filled and filled[0].interval:
        lows, highs = ([within(bin.interval[end]) for bin in filled] for end in (0, 1))
        ax.vlines(
            xs, lows, highs, color=series.colour, linewidth=min(1.5, 40 / len(bins)), alpha=0.55
        )


def _counts(ax: Axes, curves: Sequence[Curve], noun: str, ends: Sequence[float]) -> None:
    bins: Sequence[Bin] = curves[0][1]
    edges = [0.0, *[bin.hi for bin in bins]]
    is_even = all(
        [bin.lo for bin in own] == [at / len(bins) for at in range(len(bins))] for _, own in curves
    )
    rows = [(one, [bin.n for bin in own]) for one, own in curves]
    most = max(max(counts) for _, counts in rows)
    if not is_even or ends != (0, 1):
        ax.set_xlabel(f"{ax.get_xlabel()}\nLarger marks hold more {noun.lower()}, at most {most:,}")
    elif len(bins) <= TABULATED_BINS:
        ax.set_xticks(edges, [f"{edge:.2g}" for edge in edges])
        axes.count_table(ax, f"{noun} in each bin", [(bin.lo + bin.hi) / 2 for bin in bins], rows)
    else:
        for one, counts in rows:
            heights = [BAR_HEIGHT * n / most for n in counts]
            ax.stairs(heights, edges, fill=True, color=one.colour, alpha=0.25, linewidth=0)
        ax.set_xlabel(f"{ax.get_xlabel()}\nShaded: {noun.lower()} in each bin, at most {most:,}")
