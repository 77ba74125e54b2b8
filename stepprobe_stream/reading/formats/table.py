"""CSV and TSV below their header, through the standard `csv` module."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import chain
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import BadValueError
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.formats.batch import BOM, NOT_UTF8, Batch, Header, Schema, is_utf8
from stepprobe_stream.reading.formats.columns import are_regular, cells_at, dig_column, is_blank

Row = list[str] | str  # the cells, or why there are none
UNCLOSED = "a quote opens here and is not closed properly"
MOST_LINES = 1000  # in one record
FOLDED = bytes.maketrans(bytes(range(65, 91)) + b" -", bytes(range(97, 123)) + b"__")


def rows_of(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def one_per_line(lines: list[str], delimiter: str) -> list[list[str]] | None:
    try:
        rows = list(rows_of(chain(lines, [""]), delimiter))
    except csv.Error:
        return None
    return rows[:-1] if len(rows) == len(lines) + 1 else None  # an open quote swallows a line


class TableParser:
    def __init__(self, schema: Schema, header: Header, is_large: bool) -> None:
        self.schema, self.header, (self.delimiter, self.names) = schema, header, header
        self.routes = schema.routes_in(self.names)
        self.header_words = [
            {_word(name.encode(errors="replace")) for name in names if name not in schema.supplied}
            for names in schema.headers
        ]
        self.telling_words = {max(words, key=len, default=b"") for words in self.header_words}
        self.quick = None  # it makes no Python object for each cell, but takes long to import
        if is_large and find_spec("pyarrow"):
            self.quick = imported("reading.formats.arrow:PlainRows")(schema, header)
        csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))

    def is_whole(self, last_line: bytes) -> bool:
        return False  # 0.7 may be the start of 0.75

    def batches(self, text: bytes, line: int, is_last: bool) -> Iterator[Batch]:
        """Stops short of a record whose quote is still open, unless `is_last`."""
        if self.quick is not None and (batch := self.quick.batch(text, line)):
            yield batch
            return
        lines = text.decode(errors="surrogateescape").removesuffix("\n").split("\n")
        folded = text.translate(FOLDED)
        has_header = any(word in folded for word in self.telling_words) and any(
            all(word in folded for word in words) for words in self.header_words
        )
        rows = one_per_line(lines, self.delimiter) if is_utf8(text) else None
        if rows is None or has_header or not are_regular(rows, len(self.names)):
            yield from self._row_by_row(text, lines, rows, line, is_last, has_header)
        else:
            numbers = range(line + 1, line + 1 + len(lines))
            yield self._batch(rows, numbers, {}).of_lines(text, text.count(b"\n"), self.header)

    def _batch(self, rows: list[Any], numbers: Sequence[int], problems: dict[int, str]) -> Batch:
        columns = [
            route and dig_column(cells_at(rows, self.names.index(route[0])), route[1])
            for route in self.routes
        ]
        return Batch(
            columns, numbers, lambda at: dict(zip(self.names, rows[at], strict=False)), problems
        )

    def _row_by_row(
        self, text: bytes, lines: list[str], parsed: Any, line: int, is_last: bool, has_header: bool
    ) -> Iterator[Batch]:
        """A batch for each stretch of rows under one header."""
        raw, parser, is_valid = io.BytesIO(text).readlines(), self, is_utf8(text)
        rows: list[list[str]] = []
        numbers: list[int] = []
        problems: dict[int, str] = {}
        first = at = 0

        def stretch(header: Header) -> Batch:
            used = b"".join(raw[first:at])
            return parser._batch(rows, numbers, problems).of_lines(used, used.count(b"\n"), header)

        while at < len(lines):
            row, length = (parsed[at], 1) if parsed else parser._record_at(lines, at, is_last)
            if not length:
                break
            if not (is_valid or is_utf8(b"".join(raw[at : at + length]))):
                row = NOT_UTF8
            if has_header and (header := parser._header_in(row, b"".join(raw[at : at + length]))):
                if header != parser.header:  # as where two files were joined
                    yield stretch(parser.header)
                    parser, first = TableParser(self.schema, header, False), at
                    rows, numbers, problems = [], [], {}
            elif isinstance(row, str) or not is_blank(row):
                if problem := row if isinstance(row, str) else parser._excess_in(row):
                    problems[len(rows)] = problem
                rows.append([] if isinstance(row, str) else row)
                numbers.append(line + 1 + at)
            at += length
        yield stretch(parser.header)

    def _header_in(self, row: Row, text: bytes) -> Header | None:
        words = set(map(_word, text.split(self.delimiter.encode())))
        if isinstance(row, str) or not any(needed <= words for needed in self.header_words):
            return None
        names = tuple(name.removeprefix("\ufeff").strip().strip('"') for name in row)
        return (self.delimiter, names) if self.schema.is_header(names) else None

    def _excess_in(self, row: list[str]) -> str | None:
        if is_blank(row[len(self.names) :]):
            return None
        cause = f"a cell that holds {self.delimiter!r} needs quotes"
        if len(row) == len(self.names) + 1:
            cause += ", and row names from R need write.table(..., row.names = FALSE)"
        return f"the row has {len(row)} cells and the header {len(self.names)}; {cause}"

    def _record_at(self, lines: list[str], at: int, is_last: bool) -> tuple[Row, int]:
        """The record that begins at a line, and its number of lines: 0 if more must come."""
        if alone := one_per_line(lines[at : at + 1], self.delimiter):
            return alone[0], 1
        if '"' not in lines[at]:
            return "a carriage return stands inside the row", 1
        pair = [each.removesuffix("\r").split(self.delimiter) for each in lines[at : at + 2]]
        if len(pair) == 2 and all(map(self._is_record, pair)):
            return pair[0], 1  # the quote is stray
        if len(pair) == 1:
            return UNCLOSED, int(is_last)
        count = 2
        while True:  # a longer look each time, so that a hopeless quote costs little
            some = [each + "\n" for each in lines[at : at + min(count, MOST_LINES)]]
            reader = rows_of(chain(some, ['"']), self.delimiter, strict=True)
            try:
                row = next(reader)
            except csv.Error:
                return UNCLOSED, 1
            if len(row) > len(self.names):
                return UNCLOSED, 1
            if reader.line_num <= len(some):
                return row, reader.line_num
            if len(some) < count:
                return UNCLOSED, int(is_last or len(some) == MOST_LINES)
            count *= 2

    def _is_record(self, row: list[str]) -> bool:
        if len(row) != len(self.names):
            return False
        found = zip(self.schema.names, self.routes, strict=True)
        cells = {
            name: row[self.names.index(route[0])] for name, route in found if route and not route[1]
        }
        try:
            meanings = [
                check(cells[name]) for name, check in self.schema.checks.items() if name in cells
            ]
        except BadValueError:
            return False
        return any(meaning is not None and meaning == meaning for meaning in meanings)


def _word(name: bytes) -> bytes:
    """A rough form of a column's name, quick to make, that is equal wherever the names match."""
    return name.removeprefix(BOM).translate(FOLDED).strip(b'_"\t\r\n').partition(b".")[0]
