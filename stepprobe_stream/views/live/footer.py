"""The bottom rows of the terminal, held apart from whatever else is printed."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

SAVE_CURSOR, RESTORE_CURSOR = "\x1b7", "\x1b8"
ERASE_LINE, ERASE_BELOW = "\x1b[2K", "\x1b[J"
DOWN_OR_SCROLL = "\x1bD"
RELEASE = f"{SAVE_CURSOR}\x1b[r{RESTORE_CURSOR}{ERASE_BELOW}"


class Footer:
    """Shows lines under a scrolling region, and leaves the cursor inside that region.

    rich's `Live` erases upward from the cursor, and so wipes out what it did not print itself:
    the user's `print`, or the log of a producer upstream. Here the terminal keeps them apart.
    """

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._lock = threading.RLock()
        self._layout: tuple[os.terminal_size, int] | None = None
        # Ctrl-Z would otherwise leave the shell confined to the region.
        self._handles_suspend = (
            os.name == "posix"
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGTSTP) == signal.SIG_DFL
        )
        if self._handles_suspend:
            signal.signal(signal.SIGTSTP, self._suspend)

    def size(self) -> os.terminal_size:
        columns = rows = 0
        with suppress(OSError):
            columns, rows = os.get_terminal_size(self._terminal.fileno())
        return os.terminal_size((columns or 80, rows or 24))  # a bare pty says 0 by 0

    def show(self, lines: list[str], size: os.terminal_size) -> None:
        height = len(lines)
        above = size.lines - height
        with self._lock:
            codes = ""
            if self._layout != (size, height):
                codes = f"{RELEASE}{DOWN_OR_SCROLL * height}\x1b[{height}A"
            self._layout = (size, height)
            codes += f"{SAVE_CURSOR}\x1b[1;{above}r"
            for row, line in enumerate(lines, above + 1):
                codes += f"\x1b[{row};1H{ERASE_LINE}{line}"
            self._send(codes + RESTORE_CURSOR)

    @contextmanager
    def released(self) -> Iterator[None]:
        """Erase the lines, and keep other threads from showing any until the block ends."""
        with self._lock:
            if self._layout is not None:
                self._layout = None
                self._send(RELEASE)
            yield

    def close(self) -> None:
        with self.released():
            if self._handles_suspend:
                signal.signal(signal.SIGTSTP, signal.SIG_DFL)

    def _send(self, codes: str) -> None:
        # One write, past Python's buffer, so that nobody's text lands while the cursor is away.
        data = codes.encode(self._terminal.encoding, "replace")
        with suppress(OSError):  # a run may outlive its terminal
            while data:
                data = data[os.write(self._terminal.fileno(), data) :]

    def _suspend(self, *_: object) -> None:
        with self.released():
            signal.raise_signal(signal.SIGSTOP)
