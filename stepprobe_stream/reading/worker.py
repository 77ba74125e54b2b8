"""What a worker does, in a local process or on a cluster: a small run of its own over one piece.

It answers None to an event, an error or a record that runs on, and the piece is then read again.
"""

import gc
import os
from _thread import get_ident
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Self

import msgspec

from stepprobe_stream.core.errors import StepprobeError
from stepprobe_stream.core.state.schema import Saved
from stepprobe_stream.groups import GroupBy, template_of
from stepprobe_stream.reading.cursor import Cursor
from stepprobe_stream.reading.formats.batch import Header
from stepprobe_stream.reading.formats.chunks import line_blocks
from stepprobe_stream.reading.inputs import Input
from stepprobe_stream.reading.options import Observer, Options
from stepprobe_stream.reading.parallel import Shard, blocks_in, relayed
from stepprobe_stream.reading.position import Position
from stepprobe_stream.reading.run import Run
from stepprobe_stream.reading.source import Source


class Task(NamedTuple):
    token: str
    kind: type
    settings: dict[str, Any]
    by: tuple[str, ...]
    options: Options
    input: Input
    format: str
    header: Header | None
    is_large: bool
    chunk_size: int

    @classmethod
    def of(cls, token: str, run: Run, cursor: Cursor) -> Self:
        template = template_of(run.accumulator)
        options = msgspec.structs.replace(
            run.options,
            home=None,
            jobs=1,
            scheduler=None,
            follow=False,
            pairs=run.feed.keeps_problems(),
        )
        layout = cursor.format, cursor.header, cursor.is_large, cursor.source.chunk_size
        return cls(
            token, type(template), template.settings, run.feed.by, options, cursor.input, *layout
        )


class Collector(Observer):
    def __init__(self) -> None:
        self.rejections: list[tuple[str, int, str]] = []

    def on_rejected(self, name: str, unit: str, number: int, cause: str) -> None:
        self.rejections.append((unit, number, cause))


def score_span(task: Task, start: int, stop: int, tail: bytes) -> Shard | None:
    """`tail` is how the span ends in the file that the run has open."""
    with Source(task.input.real_path, "utf-8") as source:
        source.chunk_size = task.chunk_size
        source.file.seek(stop - len(tail))
        if source.file.read(len(tail)) != tail:
            return None
        return _score_blocks(
            task, line_blocks(source.raw_chunks(start, b"", stop)), stop - start, tail
        )


def score_relayed(task: Task, start: int, stop: int) -> Shard | None:
    return _score_blocks(task, blocks_in(relayed[task.token], start, stop), stop - start, b"")


def score_file(task: Task, size: int, first_line: int) -> Shard | None:
    def read(run: Run) -> Shard | None:
        run.read_input(task.input, None, None)
        return _shard(run, task, Position(False), first_line)

    return _scored(task, read) if os.path.getsize(task.input.real_path) == size else None


def _score_blocks(task: Task, blocks: Any, length: int, tail: bytes) -> Shard | None:
    def read(run: Run) -> Shard | None:
        cursor = Cursor(task.input, Position(False), run.feed)
        cursor.format, cursor.header, cursor.is_large = task.format, task.header, task.is_large
        for block in blocks:
            run.count_text(cursor, block)
        end = cursor.position
        end.tail = tail or end.tail
        return (
            _shard(run, task, end, 0)
            if (end.offset, cursor.header) == (length, task.header)
            else None
        )

    return _scored(task, read)


def _scored(task: Task, read: Callable[[Run], Shard | None]) -> Shard | None:
    gc.collect(0)  # the last piece's run is a cycle, and too few objects to set off a collection
    template = task.kind(**task.settings)
    run = Run(GroupBy(template, task.by) if task.by else template, task.options, Collector())
    run.feed.refuses_events = run.feed.is_part = run.is_part = True
    run.parsers = _parsers(task.token, get_ident())
    try:
        return read(run)
    except StepprobeError:
        return None


def _shard(run: Any, task: Task, end: Position, first_line: int) -> Shard:
    rejections = [(unit, n - first_line, cause) for unit, n, cause in run.observer.rejections]
    saved, unseen = Saved(run.accumulator.state(), run.ledger), run.feed.missing_fields()
    return Shard(saved, task.header, end.offset, end.line, end.tail, rejections, unseen)


@lru_cache(16)
def _parsers(token: str, thread: int) -> dict[Any, Any]:
    """Kept from piece to piece of one run, since they learn the records' shape."""
    return {}
