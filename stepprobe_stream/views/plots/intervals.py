"""A score with its interval: over time, or group by group."""

from collections.abc import Sequence
from datetime import UTC

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import EngFormatter, MaxNLocator

from stepprobe_stream.core.errors import BadValueError, listed, shown
from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.history import History
from stepprobe_stream.views.layout import interval_name
from stepprobe_stream.views.plots import axes
from stepprobe_stream.views.plots.series import Series, chosen_series, literal, series_of
from stepprobe_stream.views.scores import (
    Point,
    has_interval,
    headline_score,
    kind_of,
    members,
    point,
    title_of,
)

SIGNED = ("skill", "difference")  # where a score ends so, zero is no skill, or a draw


def plot_history(history: History, score: str | None = None, ax: Axes | None = None) -> Axes:
    """A score against the number of records. For a comparison, that is the difference.

    `score` is a report key that has an interval; the default is the report's headline.
    """
    if not isinstance(history, History):
        raise BadValueError(f"plot_history needs a History, not a {type(history).__name__}")
    return draw_history(history, chosen_series(history.latest), score, ax)


def draw_history(
    history: History, series: Sequence[Series], score: str | None, ax: Axes | None
) -> Axes:
    if not series:
        return _nothing(axes.prepared(ax, "Records scored", "Score"))
    score, banded = _chosen(score, series), len(series) <= axes.MOST_BANDS
    noun = kind_of(series[0].report).noun
    x_label = f"{noun.capitalize()}s scored{' in the group' if len(series) > 1 else ''}"
    ax = axes.prepared(ax, x_label, _title(score, series, banded), series)
    curves = [(one, points) for one in series if (points := history.points(score, one.key))]
    if not curves:
        return _nothing(ax)
    is_dated = all(None not in history.times(score, one.key) for one, _ in curves)
    for one, points in curves:
        ns, values, intervals = zip(*points, strict=True)
        if is_dated:
            ns = tuple(time / 86_400 for time in history.times(score, one.key) if time is not None)
        lows, highs = zip(*intervals, strict=True)
        ax.plot(ns, values, markevery=[-1], **one.stroke)
        if banded:
            ax.fill_between(ns, lows, highs, color=one.colour, **axes.BAND)
            ax.vlines(ns[-1], lows[-1], highs[-1], color=one.colour, linewidth=1)
    if score.endswith(SIGNED):
        ax.axhline(0, **axes.GUIDE)
    ax.set_ylim(_limits([points for _, points in curves], score, banded))
    if is_dated:  # matplotlib counts days since 1970
        ax.set_xlabel("Time (UTC)")
        dates = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(dates)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(dates, UTC))  # type: ignore[no-untyped-call]
    else:
        ax.set_xlim(0, None)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.group_legend(ax, series, len(history.latest))
    return ax


def plot_scores(report: Report, score: str | None = None, ax: Axes | None = None) -> Axes:
    """One score and its interval for each group. `score` is as in `plot_history`."""
    return draw_scores(series_of(report), score, len(members(report)), ax)


def draw_scores(series: Sequence[Series], score: str | None, groups: int, ax: Axes | None) -> Axes:
    if not series:
        return _nothing(axes.prepared(ax, "Score", "Group"))
    score = _chosen(score, series)
    ax = axes.prepared(ax, _title(score, series), "", series)
    points = [
        (row, one, now) for row, one in enumerate(series) if (now := point(one.report, score))
    ]
    if not points:
        return _nothing(ax)
    for row, one, now in points:
        ax.hlines(row, *now.interval, color=one.colour)
        ax.plot(now.value, row, **one.marks)
    if score.endswith(SIGNED):
        ax.axvline(0, **axes.GUIDE)
    ax.set_yticks(range(len(series)), [one.label for one in series], size="small")
    ax.set_ylim(len(series) - 0.5, -0.5)
    ax.locator_params("x", nbins=4)
    axes.note(ax, axes.legend_title(len(series), groups) or "")
    return ax


def _chosen(score: str | None, series: Sequence[Series]) -> str:
    scores = kind_of(series[0].report).scores.split()
    if score is not None and score not in scores:
        raise BadValueError(f"score must be one of {listed(list(scores))}, not {shown(score)}")
    return score or headline_score(one.report for one in series)


def _title(score: str, series: Sequence[Series], banded: bool = True) -> str:
    first = series[0].report
    title = literal(title_of(score, first), 70)
    is_bare = getattr(first, score) is not None and not has_interval(first, score)
    return title if is_bare or not banded else f"{title}, {interval_name(first)}"


def _nothing(ax: Axes) -> Axes:
    ax.set(xticks=[], yticks=[])
    axes.say(ax, "No score yet")
    return ax


def _limits(curves: list[list[Point]], score: str, banded: bool) -> tuple[float, float]:
    """The first tenth of a run is left out: its intervals are so wide as to flatten the rest."""
    later = [now for points in curves for now in points if 10 * now.n >= points[-1].n]
    ends = [now.value for now in later]
    ends += [end for now in (later if banded else [c[-1] for c in curves]) for end in now.interval]
    if score.endswith("difference"):
        ends.append(0.0)
    margin = max((max(ends) - min(ends)) / 20, 1e-9)
    return min(ends) - margin, max(ends) + margin
