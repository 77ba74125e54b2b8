"""SIGINT, SIGTERM and SIGHUP end a run's input, so that all it has taken is still counted."""

import os
import signal
import time

GRACE_SECONDS = 0.2  # to count what had already arrived


class Signals:
    def __init__(self) -> None:
        self.number: int | None = None
        self.deadline = 0.0
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # nohup
                signal.signal(number, self._on_signal)

    def restore(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGPIPE"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.SIG_DFL)

    def _on_signal(self, number: int, frame: object) -> None:
        if self.number is None:
            self.number, self.deadline = number, time.monotonic() + GRACE_SECONDS
        elif time.monotonic() > self.deadline + 1.0:  # asked again, and we seem to be stuck
            os._exit(128 + number)

    def wants_stop(self, is_quiet: bool) -> bool:
        return self.number is not None and (is_quiet or time.monotonic() > self.deadline)

    def status_or(self, status: int) -> int:
        return status if self.number is None else 128 + self.number
