"""The one ordered scheduler: workers score pieces ahead, and the run counts them in order.

A piece is a span of a file, a whole file, or text from a backed-up stream. Whatever a worker
declines or loses is read here, which gives exactly the counts and messages of one pass.
"""

import mmap
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec

from stepprobe_stream.core import limits
from stepprobe_stream.core.errors import InputError, UsageError
from stepprobe_stream.core.state.schema import Saved
from stepprobe_stream.groups import template_of
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.formats.batch import Header
from stepprobe_stream.reading.formats.chunks import CHUNK
from stepprobe_stream.reading.source import TAIL

WORTH_SHARING = 24 * limits.MIB  # below this, starting workers costs more than they save
SPAN_BYTES = 12 * limits.MIB
GROUPED_BYTES = 256 * limits.MIB  # in place of those two: a piece sends back the sums of each group
LEAST_SPAN = 2 * limits.MIB
BACKED_UP = 32 * 1024  # a block this large was waiting for us
RELAY_AFTER = 2 * limits.MIB
RELAY_WORKERS = 2  # unless asked for: more would take a pipe past 40 MB
RELAY_GROUPS = 16  # with more, sending their sums back costs what the workers save
PIPE_SLOT = limits.MIB * 3 // 2  # the text in a relayed piece; more would take a pipe past 40 MB
FILE_SLOT = 5 * limits.MIB
FILLING_SECONDS = 0.05
MOST_WAITING = 200  # each piece keeps its file open

relayed: dict[str, mmap.mmap] = {}  # by run; made before the workers fork, so that they share it


class Shard(msgspec.Struct):
    """What a worker made of a piece."""

    saved: Saved
    header: Header | None
    length: int
    lines: int
    tail: bytes
    rejections: list[tuple[str, int, str]]  # unit, number within the piece, cause
    unseen: dict[str, list[str]]


class Piece(NamedTuple):
    cursor: Any
    read_here: Callable[[], object]
    future: Any = None
    start: int | None = None  # where the cursor must stand for the worker's result to count
    text: Iterable[bytes] = ()  # read only for a bookmark's digest
    is_last: bool = False


class Scheduler:
    def __init__(self, run: Any) -> None:
        self.run, self.options, observer = run, run.options, run.observer
        self.insists = self.options.scheduler is not None or (self.options.jobs or 1) > 1
        run.feed.refuses_events = self.insists
        order = observer.needs_order or order_setting(run.accumulator)
        if order and self.insists:
            raise UsageError(
                f"--{order} depends on order, so it cannot go with --jobs or --scheduler"
            )
        is_alone = order or not hasattr(os, "fork") or (observer.prefers_order and not self.insists)
        self.workers = (
            1 if is_alone else self.options.jobs or min(limits.usable_cores(), limits.JOBS)
        )
        self.has_many_groups = any(name in run.feed.schema.named for name in run.feed.by)
        self.token = os.urandom(8).hex()
        self.pool: Any = None
        self.queue: deque[Piece] = deque()
        self.sources: set[Any] = set()
        self.shares_files = self.is_counting = self.is_failing = False
        self.filling: Any = None  # the cursor whose text is being gathered, from `start` to `stop`
        self.start = self.stop = self.backlog = self.inputs = 0
        self.began_filling, self.slot = 0.0, PIPE_SLOT

    def begin(self, inputs: list[Any], unread: int) -> None:
        if self.options.scheduler is not None and any(input.path == "-" for input in inputs):
            raise UsageError("--scheduler needs named files that the workers can reach, not a pipe")
        enough = GROUPED_BYTES if self.has_many_groups else WORTH_SHARING
        self.inputs, self.is_failing = len(inputs), False
        self.slot = FILE_SLOT if all(input.stamp for input in inputs) else PIPE_SLOT
        self.start = self.stop = 0
        self.shares_files = self.insists or (self.workers > 1 and unread >= enough)
        if self.options.scheduler is not None:
            self.pool = imported("integrations.dask:Cluster")(
                self.options.scheduler, self.run.observer
            )
            self.workers = self.pool.count

    def close(self) -> None:
        try:
            self.drain()
        finally:
            if self.pool is not None:
                self.pool.shutdown()
            self.pool = None
            relayed.pop(self.token, None)
            for source in list(self.sources):
                self.release(source)

    def release(self, source: Any) -> None:
        self.sources.discard(source)
        source.close()

    def share(self, cursor: Any, read_rest: Callable[[], None]) -> None:
        """Have an input counted, in its turn."""
        source, future, at = cursor.source, None, cursor.position
        is_worth_it = self.insists or source.size >= CHUNK
        if self.shares_files and source.is_file and is_worth_it and self._may_submit():
            if FORMATS[cursor.format].has_lines and source.can_seek:
                for start, tail, stop, end in self._spans(source, at.offset, at.tail):
                    future = self._submit(cursor, "score_span", start, stop, end)
                    read_span = partial(self.run.read_lines, cursor, stop)
                    self._add(
                        Piece(cursor, read_span, future, start, source.chunks(start, tail, stop))
                    )
                future = None
            elif cursor.bookmark is None and (self.inputs > 1 or self.options.scheduler):
                future = self._submit(cursor, "score_file", source.size, at.line)
        if future is None and not (source.can_seek and self.queue):
            self.drain()
            read_rest()  # out of the queue, so that it may be relayed
            self.release(source)
        else:
            self._add(Piece(cursor, read_rest, future, is_last=True))

    def _spans(
        self, source: Any, start: int, tail: bytes
    ) -> Iterator[tuple[int, bytes, int, bytes]]:
        """Runs of whole lines, each end after its tail. They taper, so no worker ends alone."""
        size = source.size - start
        most = GROUPED_BYTES if self.has_many_groups else SPAN_BYTES
        is_small = size < limits.MIB and self.inputs >= self.workers
        count = 1 if is_small else self.workers * -(-size // (self.workers * most))
        while start < source.size and tail[-1:] in b"\n":
            left, length = source.size - start, -(-size // count)
            if not self.has_many_groups:
                length = min(length, max(LEAST_SPAN, left // (2 * self.workers)))
            stop = start + min(length, left) - 1
            source.file.seek(stop)
            with open(source.file.fileno(), "rb", closefd=False) as lines:
                stop += len(line := lines.readline(limits.RECORD_BYTES))
            if not (line.endswith(b"\n") and self._may_submit()) or source.is_stopped:
                return
            source.file.seek(max(0, stop - TAIL))
            end = source.file.read(min(stop, TAIL))
            yield start, tail, stop, end
            start, tail = stop, end

    def relays(self, cursor: Any, block: bytes) -> bool:
        """Take lines off the caller's hands, unless they are better counted there and now."""
        is_busy = self.stop > self.start and time.monotonic() < self.began_filling + FILLING_SECONDS
        is_backed_up = (
            type(block) is bytes
            and len(block) <= self.slot
            and (is_busy or len(block) >= BACKED_UP)
        )
        is_stream = self.options.scheduler is None and not (cursor.source.can_seek or cursor.held)
        self.backlog += len(block) if is_backed_up else 0
        has_few_groups = not self.run.feed.by or len(self.run.accumulator) <= RELAY_GROUPS
        is_worth_it = self.backlog > RELAY_AFTER and has_few_groups and not self.is_counting
        if not (is_backed_up and is_stream and is_worth_it and self._may_submit()):
            self.drain()
            return False
        if not (self.insists or self.pool):
            self.workers = min(self.workers, RELAY_WORKERS)
        memory = self._memory()
        if self.stop - self.start + len(block) > self.slot:
            self._add_relayed(self._submit(cursor, "score_relayed", self.start, self.stop))
        if self.stop == self.start:
            self.filling, self.began_filling = cursor, time.monotonic()
        memory[self.stop : self.stop + len(block)] = block
        self.stop += len(block)
        return True

    def _memory(self) -> mmap.mmap:
        if self.token not in relayed:
            relayed[self.token] = mmap.mmap(-1, (2 * self.workers + 1) * self.slot)
        return relayed[self.token]

    def _add_relayed(self, future: Any) -> None:
        cursor, blocks = self.filling, partial(blocks_in, self._memory(), self.start, self.stop)
        self.start = self.stop = (self.start + self.slot) % len(self._memory())

        def read_here() -> None:
            for block in blocks():
                self.run.count_text(cursor, block)

        self._add(Piece(cursor, read_here, future, None, blocks()), 2 * self.workers)

    def _may_submit(self) -> bool:
        has_workers = self.workers > 1 and not (self.pool and self.pool.is_broken)
        return has_workers and not (self.run.feed.has_met_events or self.is_failing)

    def _submit(self, cursor: Any, function: str, *where: Any) -> Any:
        if self.pool is None:
            self._memory()
            self.pool = imported("reading.processes:Processes")(self.workers, self.run.observer)
        task = imported("reading.worker:Task").of(self.token, self.run, cursor)
        return self.pool.submit(imported(f"reading.worker:{function}"), task, *where)

    def _add(self, piece: Piece, most: int = 0) -> None:
        self.queue.append(piece)
        while self.queue:
            is_ready = self.queue[0].future is None or self.queue[0].future.done()
            sent = len(self.queue) if most else sum(each.future is not None for each in self.queue)
            if (
                not is_ready
                and sent <= (most or 4 * self.workers)
                and len(self.queue) < MOST_WAITING
            ):
                return
            self._count_oldest()

    def drain(self) -> None:
        """Count everything taken so far."""
        if not (self.is_counting or self.is_failing):
            if self.stop > self.start:
                self._add_relayed(None)
            while self.queue:
                self._count_oldest()

    def _count_oldest(self) -> None:
        piece, self.is_counting = self.queue.popleft(), True
        try:
            with self.run.blaming(piece.cursor.input):
                shard = self._result(piece)
                if shard is None or not self.run.absorb(piece.cursor, shard, piece.text):
                    piece.read_here()
        except BaseException:  # the reading ends here, so nothing after this may be counted
            self.is_failing, self.stop = True, self.start
            self.queue.clear()
            raise
        finally:
            self.is_counting = False
        if piece.is_last:
            self.release(piece.cursor.source)

    def _result(self, piece: Piece) -> Shard | None:
        while piece.future is not None and piece.start in (None, piece.cursor.position.offset):
            try:
                return piece.future.result(timeout=0.05)  # type: ignore[no-any-return]
            except TimeoutError:
                self.pool.on_wait()
                self.run.observer.on_progress()
                if self.run.observer.wants_stop():
                    break
            except Exception as error:
                raise InputError(f"a worker failed: {error or type(error).__name__}") from None
        return None


def order_setting(accumulator: Any) -> str | None:
    """The setting, if any, that keeps `accumulator` from being filled in pieces."""
    setting = next(
        filter(template_of(accumulator).settings.get, ["window", "drift", "expire_after"]), None
    )
    return setting and setting.replace("_", "-")


def blocks_in(memory: mmap.mmap, start: int, stop: int) -> Iterator[bytes]:
    while start < stop:
        end = memory.find(b"\n", min(start + CHUNK, stop - 1), stop) + 1
        yield memory[start:end]
        start = end
