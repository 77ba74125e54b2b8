"""`--output`: a file of metrics for each input, named as StepProbe's batch script names them."""

import json
import os
import re
from collections import Counter
from typing import Any

import msgspec

from stepprobe_stream.cli.arguments import Arguments
from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.reading.formats.chunks import COMPRESSED_ENDING
from stepprobe_stream.reading.options import FILE, TAGS


def metric_files(records: list[dict[str, Any]], options: Arguments) -> dict[str, bytes]:
    """The path and content of each, or a refusal of all."""
    rows_of_file = Counter(record["group"][FILE] for record in records)
    planned: dict[str, bytes] = {}
    for record in records:
        source = record["group"][FILE]
        path = os.path.join(options.output, _name(record, options, rows_of_file[source] > 1))
        if path in planned:
            raise UsageError(f"{path}: two reports would share this name; rename one input")
        _check_replaceable(path, record)
        planned[path] = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    return planned


def _name(record: dict[str, Any], options: Arguments, is_mixed: bool) -> str:
    group = dict(record["group"])
    stem = os.path.splitext(COMPRESSED_ENDING.sub("", os.path.basename(group.pop(FILE))))[0]
    tags = [options.model, options.quant]
    if is_mixed:
        tags = [record[tag] for tag in TAGS] + [
            v for field, v in group.items() if field not in TAGS
        ]
    safe = [re.sub(r"[^\w.+=@,-]|^[.-]", _escaped, tag) for tag in tags if tag]
    return "_".join([*safe, stem, "metrics.json"])


def _escaped(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))


def _check_replaceable(path: str, record: dict[str, Any]) -> None:
    if not os.path.lexists(path):
        return
    try:
        with open(path, "rb") as file:
            earlier = json.load(file)
        tags = [earlier[tag] for tag in TAGS]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(f"{path} exists and is not a report, so it is left alone") from None
    if tags != [record[tag] for tag in TAGS]:
        raise UsageError(
            f"{path} holds the report of {tags[0]} at {tags[1]}, so it is left alone; "
            "give --model and --quant, or another --output"
        )
