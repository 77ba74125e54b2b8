"""JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.reading.formats.batch import BOM, Batch, Schema, is_utf8
from stepprobe_stream.reading.formats.columns import RecordDecoder, count_lines, loads

FIRST_LINE = re.compile(rb"\s*[^\n]*")


class JsonLinesParser:
    def __init__(self, schema: Schema, header: None, is_large: bool) -> None:
        self.decoder = RecordDecoder(schema)

    def batches(self, text: bytes, line: int, is_last: bool) -> Iterator[Batch]:
        """The records of some whole lines, which follow line number `line`."""
        newlines, joints = count_lines(text)
        numbers: Sequence[int] = range(line + 1, line + 1 + newlines)
        is_valid = is_utf8(text)
        self.decoder.prepare(FIRST_LINE.match(text)[0])  # type: ignore[index]

        def record_at(row: int) -> Any:
            skipped = numbers[row] - line - 1
            return loads(text.split(b"\n", skipped + 1)[skipped])

        is_even = is_valid and newlines == joints + 1 and text.endswith(b"\n")
        if is_even and (batch := self.decoder.decode_together(text, numbers, record_at)):
            yield batch.of_lines(text, newlines)
            return
        lines = text.removeprefix(BOM).split(b"\n") if not text.isspace() else []
        numbers = list(compress(range(line + 1, line + 1 + len(lines)), map(bytes.strip, lines)))
        columns, problems = self.decoder.decode_each(list(filter(bytes.strip, lines)), is_valid)
        yield Batch(columns, numbers, record_at, problems).of_lines(text, newlines)

    def is_whole(self, last_line: bytes) -> bool:
        """Whether a last line that has no newline is surely complete."""
        try:
            return isinstance(loads(last_line), dict)
        except BadValueError:
            return False
