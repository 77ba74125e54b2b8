"""What is read through Arrow: Parquet, dataframes, and the plain rows of a large table."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import InputError
from stepprobe_stream.core.extras import require
from stepprobe_stream.core.fields import Route
from stepprobe_stream.core.values import NO_WORDS, YES_WORDS
from stepprobe_stream.reading.formats.batch import Batch, Header, Schema
from stepprobe_stream.reading.formats.columns import dig_column, survey

require("pyarrow", "parquet")

import numpy as np  # noqa: E402
import pyarrow as pa  # noqa: E402

MOST_ROWS = 1 << 15
FEW_NAMES = 256
BATCH_BYTES = 4 * limits.MIB


class ArrowBatch(Batch):
    def __init__(
        self, table: Any, routes: list[Route | None], first: int, names: Sequence[str]
    ) -> None:
        def record_at(row: int) -> Any:
            return dict.fromkeys(names) | table.slice(row, 1).to_pylist()[0]

        super().__init__([], range(first + 1, first + 1 + table.num_rows), record_at)
        self.table, self.routes = table, routes

    def column(self, position: int) -> list[Any] | None:
        route = self.routes[position]
        if route is None:
            return None
        array = self.table.column(route[0])
        try:
            plain = _as_numpy(array)
            if isinstance(plain, tuple):
                plain = np.array(plain[0], object).take(plain[1])
            return dig_column(array.to_pylist() if plain is None else plain.tolist(), route[1])
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"cannot read the column {route[0]!r}: {error}") from None

    def doubles(self, position: int, meaning: Any) -> Any:
        route = self.routes[position]
        plain = None if route is None or route[1] else _as_numpy(self.table.column(route[0]))
        if isinstance(plain, np.ndarray):
            if plain.dtype == bool:
                plain = [False, True], plain.view(np.uint8)
            elif plain.min() >= 0 and float(plain.max()) <= meaning.highest:
                return np.add(plain, 0.0, dtype=np.float64)  # never a negative zero
            elif ((ones := plain == 1) | (plain == 0)).all():
                plain = np.array([0, 1], plain.dtype).tolist(), ones.view(np.uint8)
        if isinstance(plain, tuple) and len(plain[0]) <= FEW_NAMES:
            numbers = meaning.of_cells(plain[0])
            is_own_code = numbers.tolist() == [0.0, 1.0]
            return plain[1].astype(np.float64) if is_own_code else np.take(numbers, plain[1])
        return super().doubles(position, meaning)


def _as_numpy(array: Any) -> Any:
    """Numbers and flags as an array, text as (distinct cells, codes); None if it has nulls."""
    if array.null_count:
        return None
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        array = array.dictionary_encode()
    if pa.types.is_dictionary(array.type):
        return array.dictionary.to_pylist(), _as_numpy(array.indices)
    if pa.types.is_boolean(array.type):
        bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
        return bits[array.offset : array.offset + len(array)].view(bool)
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return np.from_dlpack(array)  # to_numpy would spend a third of a second importing pandas
    return None


def _keys(routes: list[Route | None]) -> list[str]:
    return list(dict.fromkeys(route[0] for route in routes if route))


def frame_batches(frame: Any, schema: Schema) -> Iterator[Batch]:
    """The rows of a pandas dataframe."""
    names = [str(name) for name in frame.columns]
    routes, done = schema.routes_in(names), 0
    for some in pa.Table.from_pandas(frame[_keys(routes)], preserve_index=False).to_batches(
        MOST_ROWS
    ):
        yield ArrowBatch(some, routes, done, names)
        done += some.num_rows


def parquet_batches(source: Any, schema: Schema, skip: int) -> Iterator[Batch]:
    import pyarrow.parquet as pq

    try:
        with source.seekable() as file:  # Parquet is read from its end
            footer = pq.read_metadata(file)
            columns = footer.schema.to_arrow_schema()
            routes = schema.routes_in(columns.names)
            groups = [footer.row_group(at) for at in range(footer.num_row_groups)]
            parts = [group.column(at) for group in groups for at in range(group.num_columns)]
            # Text is quickest as a dictionary, which pyarrow cannot make of a DELTA encoding.
            texts = {
                k
                for k in _keys(routes)
                if columns.field(k).type in (pa.string(), pa.large_string())
            }
            texts -= {part.path_in_schema for part in parts if "DELTA" in str(part.encodings)}
            options = {"read_dictionary": [*texts], "buffer_size": limits.MIB, "pre_buffer": False}
            size = max(1, sum(group.total_byte_size for group in groups))
            rows = max(16, min(MOST_ROWS, BATCH_BYTES * footer.num_rows // size))
            reader, done = pq.ParquetFile(file, metadata=footer, **options), 0
            tables = reader.iter_batches(rows, columns=_keys(routes), use_threads=False)
            with ThreadPoolExecutor(1) as ahead:  # decodes the next batch while this one is scored
                coming = ahead.submit(next, tables, None)
                while (table := coming.result()) is not None:
                    coming = ahead.submit(next, tables, None)
                    if (first := max(done, skip)) < done + table.num_rows:
                        yield ArrowBatch(table.slice(first - done), routes, first, columns.names)
                    done += table.num_rows
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"not a readable Parquet file: {error}") from None


class PlainRows:
    """Takes only blocks of unquoted, even rows with clean numbers, and leaves the rest to `csv`."""

    def __init__(self, schema: Schema, header: Header) -> None:
        from pyarrow import csv

        self.header, self.routes, self.read = header, schema.routes_in(header[1]), csv.read_csv
        types = dict.fromkeys(_keys(self.routes), pa.dictionary(pa.int32(), pa.string()))
        flags: dict[str, Any] = {}
        for name, route in zip(schema.names, self.routes, strict=True):
            if route and self.routes.count(route) == 1:
                types |= {route[0]: pa.float64()} if name in schema.numbers else {}
                flags |= {route[0]: pa.bool_()} if name in schema.flags else {}
        # A blank row or another header then fails as a number, and so is not taken.
        self.can_tell = pa.float64() in types.values()
        self.options = (
            csv.ReadOptions(column_names=header[1], use_threads=False),
            csv.ParseOptions(delimiter=header[0], ignore_empty_lines=False),
        )
        words = {"true_values": YES_WORDS, "false_values": NO_WORDS, "null_values": []}
        self.conversions = [  # the quicker one is given up at the first cell that it cannot take
            csv.ConvertOptions(column_types=each, include_columns=[*types], **words)
            for each in (types | flags, types)
        ]

    def batch(self, text: bytes, line: int) -> Batch | None:
        newlines, _, is_valid = survey(text)
        if not (self.can_tell and b'"' not in text and text.endswith(b"\n") and is_valid):
            return None
        try:
            tables = self.read(
                pa.BufferReader(text), *self.options, self.conversions[0]
            ).to_batches()
        except pa.ArrowException:  # a signal ends its work this way too
            del self.conversions[:-1]
            return None
        if len(tables) != 1 or tables[0].num_rows != newlines:
            return None
        batch = ArrowBatch(tables[0], self.routes, line, self.header[1])
        return batch.of_lines(text, tables[0].num_rows, self.header)
