"""One input in hand: its source, its format, and how far its counting has come."""

import time
from typing import Any

from msgspec.structs import replace

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import InputError
from stepprobe_stream.core.state.schema import Bookmark
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.formats.batch import Batch, Header
from stepprobe_stream.reading.formats.sniff import Layout, sniff
from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.options import Options
from stepprobe_stream.reading.position import Position
from stepprobe_stream.reading.source import Source

LARGE = 24 * limits.MIB  # enough to repay importing pyarrow
LARGE_CHUNK = limits.MIB // 4  # repays each call of pyarrow, and holds enough traces for a batch
STILL_SECONDS = 60  # after this long, a last line with no newline is taken to be complete
FEW_LINES = 30


class Cursor:
    """Only `Run` moves it."""

    def __init__(self, input: Input, position: Position, feed: Any) -> None:
        self.input, self.position = input, position
        self.options: Options = feed.options
        self.defaults, self.overrides = feed.given_by(input)
        self.schema = replace(feed.schema, supplied=(*self.defaults, *self.overrides))
        self.format = "jsonl"
        self.header: Header | None = None
        self.bookmark: Bookmark | None = None
        self.source: Any = None
        self.is_large, self.has_records, self.is_finished = False, bool(position.offset), False
        self.held = b""  # a record that began in earlier blocks, inside a quote
        self.held_when_tried = 0
        self.overlong: Position | None = None  # within a line that is being passed over

    @property
    def is_cut(self) -> bool:
        return bool(self.source.is_stopped or self.source.cut_off)

    @property
    def is_fresh(self) -> bool:
        return bool(time.time() - self.source.stamp[2] / 1e9 < STILL_SECONDS)

    @property
    def may_grow(self) -> bool:
        """Whether an unfinished last record is better left for later."""
        is_open = self.bookmark is not None and not self.input.is_closed
        return is_open and (self.options.follow or self.is_fresh)

    def examine(self, earlier: Header | None) -> str | None:
        """Find the format and pass the header, or say why that must wait for more text."""
        source, format = self.source, self.options.format
        head, known = source.head, self.bookmark and self.has_records and self.bookmark.header
        layout = Layout("csv", known) if known else Layout("parquet")
        try:
            if not (known or format == "parquet" or (format is None and source.is_parquet)):
                layout = sniff(head, self.schema, format, earlier)
        except InputError as error:
            lines = FEW_LINES if self.options.follow else 1
            is_young = self.may_grow and head.data.count(b"\n") < lines and b"\0" not in head.data
            if self.is_cut or (is_young and not head.more()):
                return str(error)
            raise
        is_mid_line = not head.data.endswith(b"\n") or self.options.follow
        if layout.is_guess and (self.is_cut or (self.may_grow and is_mid_line)):
            return "it has no header or record yet"
        self.format, self.header = layout.format, layout.header
        self.is_large = source.is_file and source.size >= LARGE
        if self.is_large and (self.header or self.schema.step_names) and source.can_seek:
            source.chunk_size = LARGE_CHUNK
        rest = layout.preamble[self.position.offset :]
        self.position.advance(rest, rest.count(b"\n"))
        if self.bookmark and not FORMATS[self.format].has_lines:
            with Source(self.input.path, self.options.encoding) as whole:
                self.position = Position(True).after(whole.chunks(), self.position.line)
        return None

    def position_within(self, batch: Batch, row: int) -> Position:
        """Where to go on from, once the rows of `batch` before `row` are counted."""
        if not batch.text:
            return self.position.after([], row)
        if row == len(batch.numbers):
            return self.position.after([batch.text], batch.newlines)
        lines = batch.numbers[row] - 1 - self.position.line
        unread = len(batch.text.split(b"\n", lines)[-1])
        return self.position.after([batch.text[: len(batch.text) - unread]], lines)
