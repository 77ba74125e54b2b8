"""JSON Lines."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.reading.formats.batch import BOM, Batch, Schema
from stepprobe_stream.reading.formats.columns import RecordDecoder, loads, survey


class JsonLinesParser:
    def __init__(self, schema: Schema, header: None, is_large: bool) -> None:
        self.decoder = RecordDecoder(schema)
        self.was_even = False  # the last batch fitted the decoder, so there is nothing to learn

    def batches(self, text: bytes, line: int, is_last: bool) -> Iterator[Batch]:
        """The records of some whole lines, which follow line number `line`."""
        newlines, joints, is_valid = survey(text)
        numbers: Sequence[int] = range(line + 1, line + 1 + newlines)
        if not self.was_even:
            self.decoder.prepare(text.lstrip().partition(b"\n")[0])

        def record_at(row: int) -> Any:
            skipped = numbers[row] - line - 1
            return loads(text.split(b"\n", skipped + 1)[skipped])

        is_even = is_valid and newlines == joints + 1 and text.endswith(b"\n")
        batch = self.decoder.decode_together(text, numbers, record_at) if is_even else None
        self.was_even = batch is not None
        if batch is not None:
            yield batch.of_lines(text, newlines)
            return
        lines = text.removeprefix(BOM).split(b"\n") if not text.isspace() else []
        filled = list(filter(bytes.strip, lines))
        if len(filled) != newlines or not text.endswith(b"\n"):
            every = range(line + 1, line + 1 + len(lines))
            numbers = list(compress(every, map(bytes.strip, lines)))
        columns, problems = self.decoder.decode_each(filled, is_valid)
        yield Batch(columns, numbers, record_at, problems).of_lines(text, newlines)

    def is_whole(self, last_line: bytes) -> bool:
        """Whether a last line that has no newline is surely complete."""
        try:
            return isinstance(loads(last_line), dict)
        except BadValueError:
            return False
