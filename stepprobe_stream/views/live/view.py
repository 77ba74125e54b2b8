"""The live view around a user's own loop."""

import sys
import threading
import time
from typing import Protocol, Self

from stepprobe_stream.core.reports import Report
from stepprobe_stream.views.live.screen import Screen

PERIOD = 0.25
CPU_SHARE = 0.03


class Reporter(Protocol):
    def report(self) -> Report: ...


class LiveView:
    """Shows `tracker` on stderr while the block runs, then prints its final report there.

    What the block prints scrolls above the view. With no terminal there is only the final report.

    >>> from stepprobe_stream import ForecastTracker
    >>> duels = ForecastTracker()
    >>> with LiveView(duels):
    ...     duels.update(True, 0.75)
    """

    def __init__(self, tracker: Reporter) -> None:
        self._tracker = tracker

    def __enter__(self) -> Self:
        first = self._tracker.report()  # here, so that a wrong argument fails in the caller
        self._screen = Screen()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._redraw, args=[first], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *raised: object) -> None:
        self._done.set()
        try:
            self._thread.join()
        finally:
            self._screen.close()
        gap = "\n" if self._screen.visible else ""  # the cursor may stand after a "^C"
        print(f"{gap}{self._tracker.report()}", file=sys.stderr)

    def _redraw(self, first: Report) -> None:
        self._screen.draw(first)
        cost = 0.0
        # The report of thousands of groups is slow to make, so it is made less often.
        while self._screen.visible and not self._done.wait(max(PERIOD, cost / CPU_SHARE)):
            began = time.thread_time()
            self._screen.draw(self._tracker.report())
            cost = time.thread_time() - began
