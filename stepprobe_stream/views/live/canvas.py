"""A chart drawn in character cells."""

from itertools import groupby

from rich.segment import Segment
from rich.style import Style

from stepprobe_stream.core.reports import Interval
from stepprobe_stream.views.live.lines import FAINT, Line, Space

FRAME_ROWS = 3  # the title, the axis and its labels


class Canvas:
    """Marks at (x, y), with x from 0 to 1 and y within `limits`. A later mark hides an earlier."""

    def __init__(self, space: Space, limits: Interval = (0.0, 1.0), digits: int = 1) -> None:
        self._glyphs = space.glyphs
        self._limits = low, high = limits
        self.rows = (space.height - FRAME_ROWS - 1) | 1  # odd, so that the middle has a row
        self._labels = {self._row(y): f"{y:z.{digits}f}" for y in (low, (low + high) / 2, high)}
        self._margin = max(map(len, self._labels.values()))
        self.columns = space.width - self._margin - 1
        self._cells: list[list[tuple[str, Style | None]]] = [
            [(" ", None)] * self.columns for _ in range(self.rows)
        ]

    def across(self) -> list[float]:
        """The x of each column."""
        return [column / (self.columns - 1) for column in range(self.columns)]

    def mark(self, x: float, y: float, glyph: str, style: Style) -> None:
        if self._limits[0] <= y <= self._limits[1]:
            self.span(x, (y, y), glyph, style)

    def span(self, x: float, interval: Interval, glyph: str, style: Style) -> None:
        column, cell = round(x * (self.columns - 1)), (glyph, style)
        for row in range(
            max(0, self._row(interval[1])), min(self.rows, self._row(interval[0]) + 1)
        ):
            self._cells[row][column] = cell

    def lines(self, title: Line, first: str, x_label: str, last: str) -> list[Line]:
        glyphs, indent = self._glyphs, " " * self._margin
        lines = [title]
        for row, cells in enumerate(self._cells):
            axis = Segment(self._labels.get(row, "").rjust(self._margin) + glyphs.upright, FAINT)
            runs = [
                Segment(glyph * len(list(run)), style) for (glyph, style), run in groupby(cells)
            ]
            lines.append([axis, *runs])
        room = self.columns - len(first) - len(last)
        middle = (x_label if len(x_label) + 2 <= room else "").center(room)
        lines.append([Segment(indent + glyphs.corner + glyphs.across * self.columns, FAINT)])
        lines.append([Segment(f"{indent} {first}{middle}{last}", FAINT)])
        return lines

    def _row(self, y: float) -> int:
        low, high = self._limits
        return round((high - y) / (high - low) * (self.rows - 1))
