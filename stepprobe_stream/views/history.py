"""Scores over time, in bounded memory."""

from typing import Any

from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.scores import Point, kind_of, members, point, records

POINTS = 256
FEWEST_POINTS = 16
GROUPS = 48  # with more, each keeps fewer points


class History:
    """The scores that have an interval, as they stood in each report added.

    It follows every group, and thins each score evenly to at most 256 points, always keeping the
    first and the latest.

    >>> from stepprobe_stream import ForecastTracker
    >>> duels, history = ForecastTracker(), History()
    >>> for won in (True, False):
    ...     duels.update(won, 0.75)
    ...     history.add(duels.report())
    >>> [(point.n, point.value) for point in history.points("brier")]
    [(1, 0.0625), (2, 0.3125)]
    """

    def __init__(self) -> None:
        self.latest: dict[Any, Any] = {}  # the last report of each group
        self._series: dict[tuple[Any, str], _Series] = {}

    def add(self, report: Report) -> None:
        for key, member in members(report).items():
            self.add_group(key, member)

    def add_group(self, key: Any, report: Report) -> None:
        self.latest[key] = report
        most = max(FEWEST_POINTS, POINTS * GROUPS // max(GROUPS, len(self.latest)))
        for score in kind_of(report).scores.split():
            if now := point(report, score):
                self._series.setdefault((key, score), _Series()).add(
                    now, getattr(report, "time", None), most
                )

    def points(self, score: str, group: Any = None) -> list[Point]:
        """`n`, `value` and `interval` of one score, oldest first. `group` is a group's key."""
        series = self._series.get((group, score))
        return [] if series is None else list(series.points)

    def times(self, score: str, group: Any = None) -> list[float | None]:
        """The time of each point in epoch seconds, where the records had times."""
        series = self._series.get((group, score))
        return [] if series is None else list(series.times)

    def has_trend(self) -> bool:
        """Whether any score was seen at two different counts."""
        return any(
            series.points[0].n < records(self.latest[key])
            for (key, _), series in self._series.items()
        )


class _Series:
    """Every `stride`-th point, then the latest. The stride doubles when the list is full."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.times: list[float | None] = []
        self.stride = 1
        self.added = 0

    def add(self, point: Point, time: float | None, most: int) -> None:
        if self.points and point.n == self.points[-1].n:
            return  # a stream that stands still must not thin its own past away
        if (self.added - 1) % self.stride:
            del self.points[-1], self.times[-1]
        while len(self.points) >= most:
            del self.points[1::2], self.times[1::2]
            self.stride *= 2
        self.points.append(point)
        self.times.append(time)
        self.added += 1
