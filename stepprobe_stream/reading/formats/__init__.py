"""Bytes to batches of records. Knows nothing of trackers."""

from typing import NamedTuple


class Format(NamedTuple):
    """A format with lines has a parser class with `batches` and `is_whole`, and can be live,
    resumed and shared. Any other has a function that takes the source and reads it all."""

    endings: tuple[str, ...]  # what a folder's files are known by
    parser: str
    has_lines: bool


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson"), "reading.formats.json_lines:JsonLinesParser", True),
    "json": Format((".json",), "reading.formats.json_document:batches", False),
    "csv": Format((".csv",), "reading.formats.table:TableParser", True),
    "tsv": Format((".tsv",), "reading.formats.table:TableParser", True),
    "parquet": Format((".parquet",), "reading.formats.arrow:parquet_batches", False),
}
