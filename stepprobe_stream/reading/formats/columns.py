# cython: boundscheck=False, wraparound=False
"""The loops that turn decoded rows into columns: of JSON texts, of dicts and of a table."""

import json
import re
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.fields import Plans, dig
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.reading.formats.batch import NOT_UTF8, Batch, Columns, Schema, is_utf8
from stepprobe_stream.reading.formats.json_shape import Shape

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
SPREAD_OUT = "JSON that spans lines begins here, but that is read only as a file of its own"
PREFIXED = rb'[^{"]+\{\s*".*\}\s*'
HAS_PREFIX = (
    "text stands before the JSON; cut it off, as docker compose logs --no-log-prefix or "
    "sed 's/^[^{]*//' does"
)
LESSONS = 8  # records learned from in one batch
MOST_TEXTS = 1000


def loads(text: bytes) -> Any:
    """The standard parser, which also takes the NaN and Infinity that Python writes."""
    try:
        return json.loads(text.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise BadValueError(NOT_UTF8) from None
    except RecursionError:
        raise BadValueError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        if text.strip() in (b"[", b"{"):
            raise BadValueError(SPREAD_OUT) from None
        if re.fullmatch(PREFIXED, text) and not text.lstrip().startswith(b"["):
            raise BadValueError(HAS_PREFIX) from None
        cause = error.msg.removesuffix(" at")
        raise BadValueError(f"not valid JSON ({cause} at column {error.colno})") from None
    except ValueError:
        raise BadValueError("a number has too many digits") from None


def without_constants(text: bytes) -> bytes:
    """Lets msgspec past the NaN and Infinity in fields that it skips, and no others.

    It refuses 1e999 in a field that it reads, and a tab inside a string, so wherever the
    exchange could alter a value, the record goes to `loads` as it was written.
    """
    for constant in (b"-Infinity", b"Infinity", b"NaN"):
        text = text.replace(constant, b"\t1e999\t")
    return text


def salvaged(text: bytes) -> dict[str, Any]:
    """The event and id of a broken record, if they can be made out, so its trace is not trusted."""
    pairs = re.findall(rb'"(?:event|id)"\s*:\s*(?:"[^"\\]*"|-?\d+(?=\s*[,}]))', text[:4096])
    try:
        return dict(loads(b"{%b}" % b",".join(reversed(pairs)))) if pairs else {}
    except BadValueError:
        return {}


class StructBatch(Batch):
    """Records that all fit the decoder's shape. A column is taken out only if it is asked for."""

    def __init__(
        self, rows: list[Any], getters: list[Any], numbers: Sequence[int], record_at: Any
    ) -> None:
        super().__init__([], numbers, record_at)
        self.rows, self.getters = rows, getters

    def column(self, position: int) -> list[Any] | None:
        return column_of(self.rows, self.getters[position])

    def doubles(self, position: int, meaning: Any) -> Any:
        slot, path = self.getters[position] or (None, "")
        if (
            slot is None
            or path
            or (meaning.highest > 0 and type(values.cell_in(self.rows[0], slot)) is str)
        ):
            return super().doubles(position, meaning)
        return meaning.of_rows(self.rows, slot)


class RecordDecoder:
    def __init__(self, schema: Schema) -> None:
        self.shape = Shape(schema)
        self.plans = Plans(schema.names)

    def prepare(self, first: bytes) -> None:
        """Bring the fast decoder up to date, with what a batch's first record teaches too."""
        try:
            self.shape.decoder.decode(first)
        except REFUSED:
            with suppress(BadValueError):
                self.shape.learn(as_object(loads(first)))
        if self.shape.is_stale:
            self.shape.rebuild()

    def decode_together(self, text: bytes, numbers: Sequence[int], record_at: Any) -> Batch | None:
        """The quickest way, if `text` is one record for each number, and all fit the shape."""
        try:
            rows = self.shape.decoder.decode_lines(text)
        except REFUSED:
            standard = without_constants(text)
            return None if standard == text else self.decode_together(standard, numbers, record_at)
        is_whole = len(rows) == len(numbers)
        return StructBatch(rows, self.shape.getters, numbers, record_at) if is_whole else None

    def decode_each(self, texts: list[bytes], is_valid: bool) -> tuple[Columns, dict[int, str]]:
        """The columns, and the problems by row. `is_valid` says that all are known to be UTF-8."""
        decode = self.shape.decoder.decode
        rows = []
        misfits = []
        for text in texts:
            try:
                if is_valid or is_utf8(text):
                    rows.append(decode(text))
                    continue
            except REFUSED:
                pass
            misfits.append(len(rows))
            rows.append(self.shape.blank)
        columns = [column_of(rows, getter) for getter in self.shape.getters]
        problems = {}
        lessons = LESSONS
        for row in misfits:
            try:
                record = as_object(loads(texts[row]))
                self.fill(columns, len(rows), row, record)
                if lessons:
                    self.shape.learn(record)
                    lessons -= 1
            except BadValueError as error:
                problems[row] = str(error)
                self.fill(columns, len(rows), row, salvaged(texts[row]))
        return columns, problems

    def fill(self, columns: Columns, size: int, row: int, record: dict[str, Any]) -> None:
        for at, key, path in self.plans[tuple(record)]:
            column = columns[at]
            if column is None:
                column = columns[at] = [ABSENT] * size
            column[row] = dig(record[key], path) if path else record[key]


def dig_column(column: list[Any], path: str) -> list[Any]:
    if not path:
        return column
    return [
        cell[path] if type(cell) is dict and path in cell else dig(cell, path) for cell in column
    ]


def column_of(rows: list[Any], getter: tuple[Any, str] | None) -> list[Any] | None:
    """One field of each struct, given its slot and the path from there."""
    if getter is None:
        return None
    slot, column = getter[0], [None] * len(rows)
    for at in range(len(rows)):
        column[at] = values.cell_in(rows[at], slot)
    return dig_column(column, getter[1])


class Meaning:
    """Turns a field's cells into doubles, calling `convert` once for a cell that keeps coming.

    A float from 0 to `highest` stands for itself. A bad or a blank cell raises BadValueError.
    """

    def __init__(self, convert: Callable[[Any], float], highest: float = -1.0) -> None:
        self.convert, self.highest = convert, highest
        self.texts: dict[str, float] = {}
        # By address, which finds true, false and a category's names without a branch.
        self.cells, self.numbers = [object()] * 64, [0.0] * 64

    def of_cells(self, cells: list[Any]) -> "array[float]":
        return self.of_rows(as_numbers(cells) if self.highest > 0.0 else cells, None)

    def of_rows(self, rows: list[Any], slot: Any) -> "array[float]":
        store = values.zeros(len(rows))
        out = values.doubles(store)
        for row in range(len(rows)):
            cell = rows[row] if slot is None else values.cell_in(rows[row], slot)
            if type(cell) is float:
                number = cell
                if 0.0 <= number <= self.highest:
                    out[row] = number + 0.0  # never a negative zero
                    continue
            at = address_of(cell) // 16 % 64
            if self.cells[at] is not cell:
                self.numbers[at] = self.of_cell(cell)
                self.cells[at] = cell
            out[row] = self.numbers[at]
        return store

    def of_cell(self, cell: Any) -> float:
        number = self.texts.get(cell) if type(cell) is str else None
        if number is None:
            number = self.convert(cell)
            if number != number:
                raise BadValueError("a cell is blank")
            if type(cell) is str and len(cell) < 100 and len(self.texts) < MOST_TEXTS:
                self.texts[cell] = number
        return number


def address_of(cell: Any) -> int:
    if cython.compiled:
        return cython.cast(cython.size_t, cython.cast("void *", cell))  # type: ignore[no-any-return]
    else:  # noqa: RET505 - so that the compiler drops it
        return id(cell)


def as_numbers(column: Any) -> Any:
    """A column of plain numbers as text, converted at once. Any other is left as it is."""
    if column and isinstance(column[0], str):
        with suppress(msgspec.ValidationError, UnicodeError):
            return msgspec.convert(column, list[float], strict=False)
    return column


def as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValueError(f"a record must be a JSON object, not {shown(value)}")
    return value


def survey(text: bytes) -> tuple[int, int, bool]:
    """The newlines, how many stand between a closing and an opening brace, and if it is UTF-8.

    Such a newline cannot be inside a JSON value, so it must part two records.
    """
    if not cython.compiled or len(text) < 4:
        return text.count(b"\n"), text.count(b"}\n{") + text.count(b"}\r\n{"), is_utf8(text)
    view = text
    last = len(text) - 1
    newlines = (view[0] == 10) + (view[1] == 10) + (view[last] == 10)
    joints, bits = int(text.startswith(b"}\n{")), view[0] | view[1] | view[last]
    for first in range(2, last, 240):  # few enough at a time to count in a vector of bytes
        few_newlines = few_joints = 0
        for at in range(first, min(first + 240, last)):
            few_newlines += view[at] == 10
            bits |= view[at]
        for at in range(first, min(first + 240, last) if few_newlines else first):
            is_closed = (view[at - 1] == 125) | ((view[at - 1] == 13) & (view[at - 2] == 125))
            few_joints += (view[at] == 10) & (view[at + 1] == 123) & is_closed
        newlines += few_newlines
        joints += few_joints
    return newlines, joints, bits < 128 or is_utf8(text)


def are_regular(rows: list[list[str]], width: int) -> bool:
    """False if any row of a table is blank or ragged."""
    for row in rows:  # noqa: SIM110 - compiled, a loop is far quicker than a generator
        if len(row) != width or is_blank(row):
            return False
    return True


def is_blank(row: list[str]) -> bool:
    for cell in row:  # noqa: SIM110
        if cell and not cell.isspace():
            return False
    return True


def cells_at(rows: list[list[Any]], position: int) -> list[Any]:
    return [row[position] if position < len(row) else ABSENT for row in rows]
