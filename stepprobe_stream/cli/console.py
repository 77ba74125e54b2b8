"""Standard output and standard error, and the live view that shares a terminal with them."""

import errno
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from stepprobe_stream.core.errors import UsageError, escaped
from stepprobe_stream.core.reports import Report

if TYPE_CHECKING:
    from stepprobe_stream.views.live.screen import Screen

STDIN, STDOUT, STDERR = 0, 1, 2


class StdoutClosed(Exception):
    pass


class Console:
    """Nothing waits for more input to be written, so whoever watches has each report at once."""

    def __init__(self, reports_to_stderr: bool = False) -> None:
        self.results = STDERR if reports_to_stderr else STDOUT
        self.screen: Screen | None = None
        self.gathered = bytearray()
        self.failure: Exception | None = None  # of stdout; it ends the input, not the counting

    def say(self, message: str) -> None:
        self._write_text(STDERR, f"stepprobe-stream: {escaped(message)}\n")

    def result(self, text: str) -> None:
        self._write_text(self.results, text + "\n")

    def gather(self, result: bytes) -> None:
        """Keep a result until the next `flush`, which comes after each batch of records."""
        self.gathered += result
        if len(self.gathered) > 1 << 16:
            self.flush()

    def flush(self) -> None:
        if self.gathered:
            results, self.gathered = bytes(self.gathered), bytearray()
            self.write(results, self.results)

    def write(self, content: bytes, descriptor: int = STDOUT) -> None:
        if descriptor == STDOUT and sys.stdout is None:
            self.failure = StdoutClosed()
        if self.failure if descriptor == STDOUT else sys.stderr is None:
            return
        try:
            rest = memoryview(content)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        except OSError as error:
            if descriptor == STDOUT:  # of stderr, nobody is left to tell
                is_closed = error.errno in (errno.EPIPE, errno.EINVAL)  # the latter on Windows
                cause = f"cannot write to stdout: {error.strerror}"
                self.failure = StdoutClosed() if is_closed else UsageError(cause)

    def check(self) -> None:
        if self.failure is not None:
            raise self.failure

    def draw(self, report: Report, fraction: float | None) -> None:
        if self.screen is None:
            from stepprobe_stream.views.live.screen import Screen

            self.screen = Screen()
        self.screen.draw(report, fraction)

    def close_screen(self) -> None:
        if self.screen is not None:
            screen, self.screen = self.screen, None
            with suppress(OSError):
                screen.close()

    def _write_text(self, descriptor: int, text: str) -> None:
        self.flush()
        stream = sys.stdout if descriptor == STDOUT else sys.stderr
        self.write(
            text.encode(stream.encoding if stream else "utf-8", "backslashreplace"), descriptor
        )
