"""Draws each report it is given, with the rate and the trend since the ones before."""

import locale
import sys
import time
from collections import deque

from rich.console import Console
from rich.segment import Segment, Segments

from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.history import History
from stepprobe_stream.views.live.footer import Footer
from stepprobe_stream.views.live.frame import Progress, frame
from stepprobe_stream.views.live.lines import ASCII, UNICODE, Line, Space
from stepprobe_stream.views.scores import records

MOST_COLUMNS, MOST_ROWS = 120, 32
ROWS_FOR_OTHERS = 3
RATE_DRAWS = 240  # about a minute


class Screen:
    """The live view on stderr. It writes nothing unless that is a terminal which can redraw."""

    def __init__(self) -> None:
        self._console = console = Console(stderr=True)
        self.visible = sys.stderr.isatty() and not (
            console.is_dumb_terminal or console.legacy_windows
        )
        self._footer = Footer(sys.stderr) if self.visible else None
        # In the C locale Python writes UTF-8 regardless, so the stream alone does not tell.
        plain = console.options.ascii_only or "utf" not in locale.getencoding().lower()
        self._glyphs = ASCII if plain else UNICODE
        self._history = History()
        self._counts: deque[tuple[float, int]] = deque(maxlen=RATE_DRAWS)

    def draw(self, report: Report, fraction: float | None = None) -> None:
        """Show `report`. `fraction` is how much of the input has been read, if that is known."""
        if self._footer is None:
            return
        self._history.add(report)
        progress = self._progress(records(report), fraction)
        size = self._footer.size()
        rows = min(size.lines - ROWS_FOR_OTHERS, MOST_ROWS)
        if rows < 1:
            return
        # The last column stays empty: writing there makes some terminals wrap.
        space = Space(min(size.columns - 1, MOST_COLUMNS), rows, self._glyphs)
        lines = frame(report, self._history, progress, space)
        self._footer.show(self._styled(lines, space.width), size)

    def close(self) -> None:
        """Erase the view and give the whole terminal back."""
        if self._footer is not None:
            self._footer.close()
            self._footer = None

    def _progress(self, n: int, fraction: float | None) -> Progress:
        now = time.monotonic()
        self._counts.append((now, n))
        then, n_then = self._counts[0]
        return Progress(n, (n - n_then) / (now - then) if now > then else None, fraction)

    def _styled(self, lines: list[Line], width: int) -> list[str]:
        segments = []
        for line in lines:
            segments += [*Segment.adjust_line_length(line, width, pad=False), Segment.line()]
        with self._console.capture() as captured:
            self._console.print(Segments(segments), crop=False)
        return captured.get().splitlines()
