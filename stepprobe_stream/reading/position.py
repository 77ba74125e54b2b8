"""How far into a text the counting has come, and a digest of all that lies before."""

import zlib
from collections.abc import Iterable
from typing import Any

from stepprobe_stream.reading.source import TAIL

OPENING_LINES, OPENING_BYTES = 8, 4096


class Position:
    def __init__(self, with_digest: bool) -> None:
        self.offset = self.line = 0
        self.tail = b""  # the last bytes before `offset`
        self.start = b""  # and the first
        self.hasher: Any = None
        if with_digest:
            from xxhash import xxh3_128

            self.hasher = xxh3_128()

    def advance(self, text: bytes, newlines: int = 0) -> None:
        if self.hasher is not None:
            self.hasher.update(text)
            if self.offset < OPENING_BYTES:
                self.start += text[: OPENING_BYTES - self.offset]
        self.offset += len(text)
        self.line += newlines
        self.tail = (self.tail + text[-TAIL:])[-TAIL:]

    def after(self, chunks: Iterable[bytes], newlines: int = 0) -> "Position":
        later = Position(False)
        later.offset, later.line = self.offset, self.line + newlines
        later.tail, later.start = self.tail, self.start
        later.hasher = self.hasher and self.hasher.copy()
        for chunk in chunks:
            later.advance(chunk)
        return later

    @property
    def digest(self) -> str:
        return str(self.hasher.hexdigest())

    @property
    def opening(self) -> tuple[int, ...]:
        """A checksum of each of the first few whole lines, to look a text up by."""
        *lines, rest = self.start.split(b"\n", OPENING_LINES)
        is_one_long_line = not lines and len(rest) == OPENING_BYTES
        return tuple(map(zlib.crc32, [rest] if is_one_long_line else lines))
