"""The live view's charts."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from stepprobe_stream.views.live.canvas import Canvas
from stepprobe_stream.views.live.lines import BOLD, FAINT, MAIN, SECOND, Line, Space, line
from stepprobe_stream.views.scores import Point, compact

LEAST_ROWS, LEAST_COLUMNS = 8, 50
CURVE_STYLES = [Style(color=name) for name in ("cyan", "yellow", "magenta", "green", "blue")]


def fit(space: Space) -> bool:
    """Whether two charts can be read side by side here."""
    return space.height >= LEAST_ROWS and space.width >= LEAST_COLUMNS


def reliability(report: Any, space: Space) -> list[Line]:
    canvas, glyphs = Canvas(space), space.glyphs
    for row in range(canvas.rows):
        canvas.mark(row / (canvas.rows - 1), row / (canvas.rows - 1), glyphs.guide, FAINT)
    title = [Segment("Observed", BOLD)]
    series = [
        ("checks", getattr(report, "check_bins", ()), glyphs.diamond, SECOND),
        ("all", report.bins, glyphs.dot, MAIN),
    ]
    points = []
    for name, bins, glyph, style in series:
        for bin in bins:
            if bin.predicted is not None and bin.observed is not None:
                if bin.interval:
                    canvas.span(bin.predicted, bin.interval, glyphs.upright, style)
                points.append((bin.predicted, bin.observed, glyph, style))
        if any(bin.n for bin in bins):
            title.insert(1, Segment(f"  {glyph} {name}", style))
    for point in points:  # last, so that no interval hides a point
        canvas.mark(*point)
    return canvas.lines(title, "0", "predicted", "1")


def trend(points: list[Point], name: str, across: str, space: Space, has_zero: bool) -> list[Line]:
    title = [Segment(space.name(name, space.width), BOLD)]
    if any(point.interval[0] < point.interval[1] for point in points):
        title.append(Segment(f"  {space.glyphs.band} interval", FAINT))
    if not points:
        return Canvas(space).lines(title, "", across, "")
    # Early intervals are so wide that they would flatten the rest, so the later ones set the scale.
    ends = [end for point in points[len(points) // 4 :] for end in (*point.interval, point.value)]
    if has_zero:
        ends.append(0.0)
    low, high = min(ends), max(*ends, min(ends) + 1e-9)
    canvas = Canvas(space, (low, high), digits=max(2, 1 - math.floor(math.log10(high - low))))
    for x, point in zip(canvas.across(), _spread(points, canvas.columns), strict=True):
        canvas.span(x, point.interval, space.glyphs.band, FAINT)
        canvas.mark(x, 0.0, space.glyphs.across, FAINT)
        canvas.mark(x, point.value, space.glyphs.dot, MAIN)
    return canvas.lines(title, compact(points[0].n), across, compact(points[-1].n))


def difference(paired: Any, space: Space) -> list[Line]:
    """Two runs' difference in the share of traces that are still clean, by depth."""
    curve = zip(paired.clean_difference_curve, paired.clean_difference_intervals, strict=True)
    points = [Point(depth, value, interval) for depth, (value, interval) in enumerate(curve)]
    return trend(points, "Clean share minus baseline", "depth", space, has_zero=True)


def survival(curves: dict[str, Sequence[float]], space: Space) -> list[Line]:
    """Each curve as steps, drawn with its own character."""
    canvas = Canvas(space)
    depths = max([1, *map(len, curves.values())])
    for (glyph, curve), style in zip(curves.items(), cycle(CURVE_STYLES)):
        for column, x in enumerate(canvas.across()):
            if (depth := column * depths // canvas.columns) < len(curve):
                canvas.mark(x, curve[depth], glyph, style)
    return canvas.lines(line("Survival: no wrong step yet", BOLD), "0", "depth", f"{depths - 1:,}")


def error_types(counts: Counter[str], space: Space) -> list[Line]:
    title = line("Error types", BOLD)
    if not counts:
        return [title, line("no wrong step has a type", FAINT)]
    room = space.height - 1
    common = counts.most_common(room if len(counts) <= room else room - 1)
    names = [space.name(name, space.width // 2) for name, _ in common]
    width, total = min(max(map(cell_len, names)), space.width // 2), counts.total()
    lines = [title]
    for name, (_, count) in zip(names, common, strict=True):
        bar = space.glyphs.block * round(count / common[0][1] * (space.width - width - 6))
        label = f"{set_cell_size(name, width)} {count / total:4.0%} "
        lines.append([Segment(label), Segment(bar, MAIN)])
    if len(common) < len(counts):
        lines.append(line(f"and {len(counts) - len(common):,} more", FAINT))
    return lines


def sparkline(values: Sequence[float], low: float, high: float, space: Space) -> str:
    levels = space.glyphs.levels
    scale = (len(levels) - 1) / (high - low) if high > low else 0.0
    return "".join([levels[round((value - low) * scale)] for value in values])


def trend_sparkline(points: list[Point], width: int, space: Space) -> str:
    if len(points) < 2:
        return ""
    values = [point.value for point in _spread(points, width + 1)[1:]]
    # Scaled to the interval at least, so that noise does not look like movement.
    ends = [*values, *points[-1].interval]
    return sparkline(values, min(ends), max(ends), space)


def _spread(points: list[Point], count: int) -> list[Point]:
    """The points at `count` evenly spaced numbers of records."""
    ns = [point.n for point in points]
    targets = [ns[0] + (ns[-1] - ns[0]) * at // (count - 1) for at in range(count)]
    return [points[bisect_left(ns, n)] for n in targets]
