"""What a feed asks of a format, and what it gets: records, as columns of unconverted cells."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from stepprobe_stream.core.errors import BadValueError, InputError, MissingFieldError
from stepprobe_stream.core.fields import Route, route_to, routes_to

BOM = b"\xef\xbb\xbf"
NOT_UTF8 = "the text is not UTF-8; name its encoding with --encoding, such as cp1252 or utf-16"

Header = tuple[str, tuple[str, ...]]  # a table's delimiter and columns
Columns = list[list[Any] | None]


class Schema(Struct, frozen=True):
    """The fields of a kind of record. Batches have one column for each of `names`."""

    names: tuple[str, ...]
    headers: tuple[tuple[str, ...], ...]  # a table has all of one of these; the first is usual
    options: dict[str, str]  # the option that renames a field
    checks: Mapping[
        str, Callable[[Any], object]
    ]  # each raises unless a cell of that field is valid
    named: tuple[str, ...] = ()  # optional fields that the user asked for by name
    step_names: tuple[str, ...] = ()  # the keys of a step's index, label, p and error type
    numbers: tuple[str, ...] = ()  # fields that hold a number in every record
    categories: tuple[str, ...] = ()  # fields likely to hold the same few names throughout
    flags: tuple[str, ...] = ()  # fields where the usual words for yes and no have that meaning
    supplied: tuple[str, ...] = ()  # fields that the input's path gives

    def lacks(self, name: str, columns: Sequence[str]) -> bool:
        return name not in self.supplied and not routes_to(name, columns)

    def is_header(self, columns: Sequence[str]) -> bool:
        return any(not any(self.lacks(name, columns) for name in names) for names in self.headers)

    def routes_in(self, columns: Sequence[str]) -> list[Route | None]:
        for name in self.named if self.is_header(columns) else self.headers[0]:
            if self.lacks(name, columns):
                missing = MissingFieldError(name, self.options.get(name, ""))
                raise InputError(missing.beside([column.strip() for column in columns]))
        try:
            return [route_to(name, columns) for name in self.names]
        except BadValueError as error:
            raise InputError(str(error)) from None


class Batch:
    """`numbers` has each row's line, or record number. A column that no row has may be None."""

    text = b""  # the lines that it came from, if the format has any
    newlines = 0
    header: Header | None = None  # the table's, from here on

    def __init__(
        self,
        columns: Columns,
        numbers: Sequence[int],
        record_at: Callable[[int], dict[str, Any]],
        problems: dict[int, str] | None = None,
    ) -> None:
        self.columns, self.numbers = columns, numbers
        self.record_at = record_at  # all the fields that a row has, for messages
        self.problems = problems or {}  # why a row could not be read at all

    def of_lines(self, text: bytes, newlines: int, header: Header | None = None) -> "Batch":
        self.text, self.newlines, self.header = text, newlines, header
        return self

    def column(self, position: int) -> list[Any] | None:
        return self.columns[position]

    def doubles(self, position: int, meaning: Any) -> Any:
        """A column as a buffer of numbers, by a `Meaning`. None if no row has it."""
        column = self.column(position)
        return None if column is None else meaning.of_cells(column)


def is_utf8(text: bytes) -> bool:
    try:
        return text.isascii() or bool(text.decode())
    except UnicodeDecodeError:
        return False
