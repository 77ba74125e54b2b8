"""The logs that the bookmarks in states/v1-bookmarks.json were left in."""

import gzip
import io
import json

from support import forecast, lines


def records(start, stop):
    return [
        forecast(at % 97 / 100, at % 3 == 0, note="x" * (at % 300)) for at in range(start, stop)
    ]


def packed(content):
    sink = io.BytesIO()
    with gzip.GzipFile("", "wb", 0, sink, mtime=0) as file:  # stored, so any zlib gives these bytes
        file.write(content)
    return sink.getvalue()


LOGS = {
    "small.jsonl": lines(records(0, 20)),
    "large.jsonl": lines(records(20, 25_000)),
    "table.csv": b"Title\nchose_a,p_a\n1,0.25\n0,0.5\n",
    "packed.jsonl.gz": packed(lines(records(5, 50))),
    "whole.json": json.dumps(records(7, 30)).encode(),
}
