"""Tells an input's format from its first lines, the same way however they arrive."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import InputError
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.formats.batch import BOM, NOT_UTF8, Header, Schema, is_utf8
from stepprobe_stream.reading.formats.chunks import TOO_LONG, Head
from stepprobe_stream.reading.formats.json_document import is_save_file

BY_COLUMN = (
    "the JSON holds whole columns, as pandas' to_json() writes them; "
    'save it with to_json(orient="records", lines=True)'
)


class Layout(NamedTuple):
    format: str
    header: Header | None = None
    preamble: bytes = b""  # a table's titles and header
    is_guess: bool = False  # neither a header nor a record was found


def sniff(head: Head, schema: Schema, format: str | None, earlier: Header | None) -> Layout:
    """`earlier` is the header of the same log before it was rotated."""
    if format in ("jsonl", "json"):
        return Layout(format)
    start = len(BOM) if head.has_at(0, BOM) else 0
    first = head.search(rb"\S", start)
    if first < 0:
        return Layout("jsonl")
    if format is None and head.data[first] == ord("["):
        second = head.search(rb"\S", first + 1)
        if second < 0 or head.data[second] in b'{[]"':
            return Layout("json")
    if format is None and head.data[first] == ord("{"):
        lines = (line for line, _ in head.lines(first) if line.strip())
        if b"\0" not in (line := next(lines))[:4]:  # UTF-16 goes on to get its message
            return Layout("json" if _begins_document(line, lines, schema) else "jsonl")
    return _after_titles(head, start, schema, format, earlier)


def _begins_document(line: bytes, later: Iterator[bytes], schema: Schema) -> bool:
    """Whether an object on the first line is more than the first of many lines."""
    if len(line) > limits.RECORD_BYTES:
        return b'"forecasts"' in line
    text = line.decode(errors="replace").rstrip()
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        if error.pos < len(text):
            return False
        second = next(later, b"{").lstrip()  # the object is unfinished: cut off, or indented?
        return not second.startswith(b"{") or (text.endswith("[") and second != b"{")
    except (ValueError, RecursionError):
        return False
    if _is_by_column(record, schema):
        raise InputError(BY_COLUMN)
    return is_save_file(record, schema)


def _is_by_column(record: dict[str, Any], schema: Schema) -> bool:
    first = next(iter(record.values()), None)
    if not isinstance(first, dict) or not set(schema.headers[0]) <= record.keys():
        return False
    return all(
        isinstance(cells, dict) and cells.keys() == first.keys() for cells in record.values()
    )


def _after_titles(
    head: Head, start: int, schema: Schema, format: str | None, earlier: Header | None
) -> Layout:
    """Look past titles and banners for a header or a JSON record."""
    delimiters = "\t" if format == "tsv" else ",;\t|"
    search = imported("reading.formats.table_header:HeaderSearch")(schema, delimiters)
    number = end = 0
    is_binary = is_foreign = False
    for number, (line, end) in enumerate(islice(head.lines(start), limits.LEADING_LINES), 1):
        if len(line) > limits.RECORD_BYTES:
            raise InputError(f"line {number}: {TOO_LONG}")
        is_binary |= b"\0" in line
        is_foreign |= not is_utf8(line)
        if format is None and _holds_json(line, schema, is_binary or is_foreign):
            return Layout("jsonl")
        if header := search.offer(line.decode(errors="replace")):
            schema.routes_in(header[1])  # refuses a header that lacks a named field
            return Layout("csv", header, bytes(head.data[:end]))
        if search.is_hopeless or end > limits.RECORD_BYTES:
            break
    if earlier is not None and not is_binary:
        return Layout("csv", earlier)
    if is_binary or is_foreign:
        raise InputError(f"not JSON, CSV, Parquet or those compressed, or {NOT_UTF8}")
    search.explain(format is not None)
    if number == limits.LEADING_LINES or end > limits.RECORD_BYTES:
        raise InputError(f"no record or header within the limit of {number:,} leading lines")
    return Layout("jsonl", is_guess=True)  # so that each line is named and counted as bad


def _holds_json(line: bytes, schema: Schema, follows_noise: bool) -> bool:
    """Behind a prefix only a whole record counts, since a table's cell may hold JSON too."""
    prefix, brace, rest = line.partition(b"{")
    if brace and not prefix.strip():
        return b'{"' in line or not follows_noise
    with suppress(ValueError, RecursionError):
        return bool(brace) and schema.is_header(list(json.loads(brace + rest)))
    return False
