"""Records that are held whole: a JSON array or object, several in a row, or Python's own dicts."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import BadValueError, InputError
from stepprobe_stream.reading.formats.batch import BOM, NOT_UTF8, Batch, Columns, Schema, is_utf8
from stepprobe_stream.reading.formats.columns import RecordDecoder, as_object, loads

ROWS = 2048


def batches(source: Any, schema: Schema, skip: int) -> Iterator[Batch]:
    records = _records(_whole(source.chunks()), schema)
    decoder = RecordDecoder(schema)
    for first in range(skip, len(records), ROWS):
        yield _batch(decoder, records[first : first + ROWS], first)


def _batch(decoder: RecordDecoder, texts: list[Any], done: int) -> Batch:
    def record_at(row: int) -> Any:
        return loads(bytes(texts[row]))

    numbers = range(done + 1, done + 1 + len(texts))
    decoder.prepare(bytes(texts[0]))
    if batch := decoder.decode_together(b"\n".join(texts), numbers, record_at):
        return batch
    columns, problems = decoder.decode_each(list(map(bytes, texts)), True)
    return Batch(columns, numbers, record_at, problems)


def object_batches(records: Iterator[Any], schema: Schema) -> Iterator[Batch]:
    decoder, done = RecordDecoder(schema), 0
    while some := list(islice(records, ROWS)):
        columns: Columns = [None] * len(schema.names)
        problems = {}
        for row, record in enumerate(some):
            try:
                decoder.fill(columns, len(some), row, as_object(record))
            except BadValueError as error:
                problems[row] = str(error)
        yield Batch(columns, range(done + 1, done + 1 + len(some)), some.__getitem__, problems)
        done += len(some)


def is_save_file(record: dict[str, Any], schema: Schema) -> bool:
    """Auracle's exported session state, which lists its records under this key."""
    return "forecasts" in record and not schema.is_header(list(record))


def _whole(chunks: Iterator[bytes]) -> bytes:
    text = bytearray()
    for chunk in chunks:
        text += chunk
        if len(text) > limits.DOCUMENT_BYTES:
            raise InputError(
                f"a JSON document is held whole, and this one is over the limit of "
                f"{limits.DOCUMENT_BYTES // limits.MIB} MiB; JSON Lines have no such limit"
            )
    if not is_utf8(text):  # type: ignore[arg-type]
        raise InputError(NOT_UTF8)
    return text.removeprefix(BOM) if text.startswith(BOM) else text  # type: ignore[return-value]


def _records(text: bytes, schema: Schema) -> list[Any]:
    """The text of each record."""
    try:
        try:
            documents = msgspec.json.Decoder(
                list[msgspec.Raw] | dict[str, msgspec.Raw]
            ).decode_lines(text)
        except msgspec.DecodeError:
            documents = list(_leniently(text.decode()))
        records: list[Any] = []
        for document in documents:
            if isinstance(document, list):
                records += document
            elif is_save_file(document, schema):
                records += _records(bytes(document["forecasts"]), schema)
            else:
                records.append(msgspec.json.encode(document))
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    return records


def _leniently(text: str) -> Iterator[Any]:
    """The same through the standard parser, which takes NaN and says on which line it fails."""

    def raw(value: Any) -> msgspec.Raw:
        return msgspec.Raw(json.dumps(value).encode())

    decoder = json.JSONDecoder()
    end = 0
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        document, end = decoder.raw_decode(text, start)
        if isinstance(document, dict):
            yield {
                ascii(key)[1:-1] if not key.isprintable() else key: raw(value)
                for key, value in document.items()
            }
        else:
            yield [raw(value) for value in (document if isinstance(document, list) else [document])]
