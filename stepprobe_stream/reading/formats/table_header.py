"""Finds a table's header and delimiter among its first lines."""

import re

from stepprobe_stream.core.errors import InputError
from stepprobe_stream.reading.formats.batch import Header, Schema
from stepprobe_stream.reading.formats.table import one_per_line

ENOUGH_ROWS = 30  # this many rows of one width with a number, and no header above them, are data
LONGEST_HEADER = 1 << 20
MOST_LINES = 20  # in a header
NUMBER = re.compile(r"[-+]?[\d.,]+")


class HeaderSearch:
    """The header is the first line that names the needed fields, so no delimiter is guessed."""

    def __init__(self, schema: Schema, delimiters: str) -> None:
        self.schema, self.delimiters = schema, delimiters
        self.runs = dict.fromkeys(delimiters, (0, 0))  # the last width, and rows of it in a row
        self.begun: dict[str, list[str]] = {}  # the lines since a quote was opened
        self.is_table = self.is_hopeless = self.is_spaced = False
        self.likeliest: list[str] = []  # for the message, if no line will do
        self.likeness = (0, 0)

    def offer(self, line: str) -> Header | None:
        """The header, if this line is it or ends it."""
        if len(line) > LONGEST_HEADER:
            return None
        for delimiter in self.delimiters:
            begun = self.begun.pop(delimiter, [])
            for lines in [[*begun, line], [line]] if begun else [[line]]:
                rows = one_per_line(["".join(lines)], delimiter)
                cells = [cell.strip() for cell in rows[0]] if rows else []
                if rows is None and len(lines) < MOST_LINES:
                    self.begun.setdefault(delimiter, lines)
                elif self.schema.is_header(cells):
                    return delimiter, tuple(cells)
            if line.strip() and cells and not line.startswith("#"):
                self._weigh(delimiter, cells)
        self.is_spaced |= self.schema.is_header(line.replace('"', "").split()[:100])
        return None

    def explain(self, is_surely_a_table: bool) -> None:
        """Raise with the cause, if the lines were a table whose header would not do."""
        if self.is_spaced:
            raise InputError(
                "the columns are parted by spaces, as by R's write.table; "
                "save them with write.csv(..., row.names = FALSE)"
            )
        if is_surely_a_table or self.is_table or self.likeness[0]:
            self.schema.routes_in(self.likeliest)

    def _weigh(self, delimiter: str, cells: list[str]) -> None:
        width, run = self.runs[delimiter]
        run = run + 1 if len(cells) == width > 1 else 1
        self.runs[delimiter] = (len(cells), run)
        self.is_table |= run >= 2
        self.is_hopeless |= run >= ENOUGH_ROWS and any(map(NUMBER.fullmatch, cells))
        known = sum(not self.schema.lacks(name, cells) for name in self.schema.headers[0])
        likeness = (known, sum(map(bool, cells)) + (not cells[0]))  # an index column has no name
        if likeness > self.likeness:
            self.likeness, self.likeliest = likeness, cells
