"""A run: the one read loop, and the one owner of the position, the counters and the bookmarks."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from stepprobe_stream.core import errors, limits
from stepprobe_stream.core.errors import BadValueError, FileChangedError, InputError
from stepprobe_stream.core.fields import names_in
from stepprobe_stream.core.state.schema import VOTERS, Bookmark
from stepprobe_stream.groups import members_of, template_of
from stepprobe_stream.kinds import KINDS, imported
from stepprobe_stream.reading.cursor import Cursor
from stepprobe_stream.reading.formats import FORMATS
from stepprobe_stream.reading.formats.batch import Batch, Header
from stepprobe_stream.reading.formats.chunks import TOO_LONG, Overlong, line_blocks
from stepprobe_stream.reading.inputs import Input, inputs_of
from stepprobe_stream.reading.options import SHOWN_REJECTIONS, Observer, Options
from stepprobe_stream.reading.parallel import Scheduler, Shard
from stepprobe_stream.reading.position import Position
from stepprobe_stream.reading.source import CHANGED, Source

RETRIES = 50
MOST_NOTES = 10_000
GROWN = (
    "the last line had no newline when the state counted it, and has grown since; "
    "give the file a new name to add it again, or begin a new state"
)


class Run:
    is_part = False  # a worker's, over one piece of the input

    def __init__(self, accumulator: Any, options: Options, observer: Observer) -> None:
        self.accumulator, self.options, self.observer = accumulator, options, observer
        self.feed = imported(KINDS[template_of(accumulator).kind].feed)(accumulator, options)
        self.feed.countdowns = None if observer.watch is None else {}
        self.ledger = ledger = accumulator.ledger
        if (size := accumulator.size) > ledger.records - ledger.rejected and not ledger.votes:
            ledger.records, ledger.votes = size + ledger.rejected, [1] * min(size, VOTERS)
        self.began_with = replace(ledger, votes=list(ledger.votes))
        self.scheduler = Scheduler(self)
        self.bookmarks: Any = None
        if options.home is not None:
            self.bookmarks = imported("reading.bookmarks:Bookmarks")(
                ledger, options.home, options.encoding
            )
        self.watched: set[str] = set()  # the files and folders that the inputs were found in
        self.notes: set[str] = set()
        self.parsers: dict[Any, Any] = {}
        self.headers: dict[str, Header | None] = {}  # the latest of each log
        self.cursor: Cursor | None = None
        self.batch: Batch | None = None
        self.row = self.total_bytes = self.finished_bytes = self.votes_counted = 0
        self.is_outvoted = False

    @property
    def rejected(self) -> int:
        return int(self.ledger.rejected - self.began_with.rejected)

    @property
    def taken(self) -> int:
        return int(self.ledger.records - self.began_with.records - self.rejected)

    @property
    def has_wrong_scale(self) -> bool:
        if self.votes_counted != len(self.ledger.votes):
            may_vote = len(self.began_with.votes) < VOTERS and not self.is_part
            self.votes_counted = len(self.ledger.votes)
            self.is_outvoted = may_vote and self.ledger.has_wrong_scale
        return self.is_outvoted

    @property
    def fraction(self) -> float | None:
        """How much of the files is read. None where there is a pipe."""
        cursor, done = self.cursor, self.finished_bytes
        if cursor is not None:
            done += cursor.position.offset if cursor.source.is_plain else cursor.source.bytes_read
        return min(1.0, done / self.total_bytes) if self.total_bytes else None

    def problems(self) -> list[str]:
        """What is wrong with the options, as only the records together can show."""
        if self.has_wrong_scale:
            wrong, right = self.ledger.votes.count(-1), self.ledger.votes.count(1)
            return [
                f"{wrong} of {wrong + right} probabilities are out of range at the start, so none "
                "is scored or saved; say how they are written with --scale percent, logit or "
                "logprob"
            ]
        return [
            errors.MissingFieldError(name, self.feed.schema.options[name]).beside(present)
            for name, present in self.feed.missing_fields().items()
            if present and not self.feed.began_with_ids
        ]

    def note(self, note: str) -> None:
        """Say something once, however often the inputs are looked at."""
        if note not in self.notes:
            if len(self.notes) == MOST_NOTES:
                self.notes.clear()
            self.notes.add(note)
            self.observer.on_note(note)

    def settle(self) -> None:
        """Bring the ledger's bookmarks and ids up to date, as a save needs."""
        self.ledger.ended = self.feed.ended.dump()
        self._leave_bookmark()

    # Inputs

    def read(self, paths: Sequence[str | Input]) -> None:
        """After an error, all that came before it is counted and bookmarked."""
        for retries in reversed(range(RETRIES)):
            try:
                self._read_once(paths)
                break
            except FileChangedError:
                # A follower never gives up, since its next look reads the files again.
                if not ((retries and self.bookmarks) or self.options.follow):
                    raise
                time.sleep(0.01)

    def _read_once(self, paths: Sequence[str | Input]) -> None:
        self._turn_to(None)
        known = self.bookmarks.stamps() if self.bookmarks else set()
        self.watched = set()
        listing = partial(inputs_of, paths, self.options, self.note, known, self.watched)
        inputs = listing()
        plan: Any = [(input, None, None) for input in inputs]
        if self.bookmarks:
            on_replaced = self.observer.on_note if self.options.follow else None
            try:
                plan = self.bookmarks.resumed(inputs, listing, on_replaced)
            except FileNotFoundError:
                raise FileChangedError(CHANGED) from None
            self.headers |= self.bookmarks.headers()
        sizes = [input.stamp and input.stamp[1] for input, _, _ in plan]
        self.total_bytes, self.finished_bytes = 0 if None in sizes else sum(sizes), 0
        unread = sum(filter(None, sizes)) - sum(at.offset for _, _, at in plan if at)
        with closing(self.scheduler):
            self.scheduler.begin([input for input, _, _ in plan], unread)
            for input, bookmark, position in plan:
                if self.observer.wants_stop() or self.is_hopeless:
                    break
                self.read_input(input, bookmark, position)

    def read_input(
        self, input: Input, bookmark: Bookmark | None, position: Position | None
    ) -> None:
        cursor = Cursor(input, position or Position(False), self.feed)
        cursor.bookmark = bookmark
        path = input.real_path if self.is_part else input.path
        with self.blaming(input):
            try:
                cursor.source = Source(
                    path, self.options.encoding, self._wants_stop, self.observer.tee
                )
            except FileNotFoundError:
                if input.stamp and bookmark:
                    raise FileChangedError(CHANGED) from None
                raise
            self.scheduler.sources.add(cursor.source)
            try:
                cause = cursor.examine(self.headers.get(input.log))
            finally:  # afterwards, so that it vouches for what was examined, or explains an error
                cursor.source.check_listed(input.stamp, by_inode=self.bookmarks is not None)
            if cause:
                self.scheduler.release(cursor.source)
                self._leave_rest(cursor, cause)
            else:
                self.headers[input.log] = cursor.header or self.headers.get(input.log)
                self.scheduler.share(cursor, partial(self._read_rest, cursor))

    def _wants_stop(self, is_quiet: bool) -> bool:
        if is_quiet:
            self.scheduler.drain()
            self.observer.on_progress()
        return self.observer.wants_stop(is_quiet) or self.is_hopeless

    @property
    def is_hopeless(self) -> bool:
        return len(self.ledger.votes) == VOTERS and self.has_wrong_scale

    @contextmanager
    def blaming(self, input: Input) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise error.within(input.name) from None
        except OSError as error:
            raise InputError(str(error.strerror or error)).within(input.name) from None

    def _read_rest(self, cursor: Cursor) -> None:
        self._turn_to(cursor)
        has_lines = FORMATS[cursor.format].has_lines
        cause = self._read_to_last_line(cursor) if has_lines else self._read_records(cursor)
        if cursor.source.cut_off or cause:
            self._leave_rest(cursor, cause)

    def _read_to_last_line(self, cursor: Cursor) -> str | None:
        last = self.read_lines(cursor, None)
        is_whole = not cursor.held and (not last.strip() or self._parser(cursor).is_whole(last))
        if is_whole or not (cursor.is_cut or cursor.may_grow):
            self.count_text(cursor, last if last.strip() or cursor.held else b"", is_last=True)
            cursor.is_finished = not cursor.is_cut
        elif not cursor.source.is_file:  # what was taken from a pipe cannot be read again
            self.count_text(cursor, b"", is_last=True)
        is_usual = cursor.is_finished or self.options.follow
        return None if is_usual else f"line {cursor.position.line + 1} looks half-written"

    def _read_records(self, cursor: Cursor) -> str | None:
        read = imported(FORMATS[cursor.format].parser)
        batches = read(cursor.source, cursor.schema, cursor.position.line)
        while not (cursor.source.is_file and self._wants_stop(False)):
            try:
                batch = next(batches, None)
            except InputError as error:
                if cursor.is_cut or (self.options.follow and cursor.is_fresh):
                    return str(error)
                raise
            if batch is None:
                cursor.is_finished = True
                break
            self.count(cursor, batch)
        return None

    def _leave_rest(self, cursor: Cursor, cause: str | None) -> None:
        source = cursor.source
        if source.cut_off and cursor.bookmark is None and not source.is_stopped:
            raise source.cut_off
        if not source.is_stopped:
            later = "until it changes" if self.options.follow else "for the next run"
            self.note(
                f"{cursor.input.name}: {source.cut_off or cause}, so the rest is left {later}"
            )

    def read_lines(self, cursor: Cursor, stop: int | None) -> bytes:
        """Count whole lines up to an offset or the end, and return what follows the last."""
        at, last = cursor.position.after([cursor.held]), b""
        is_inside_row = bool(cursor.header and cursor.has_records and at.tail[-1:] not in b"\r\n")
        try:
            for block in line_blocks(cursor.source.chunks(at.offset, at.tail, stop)):
                if is_inside_row and block[:1] not in b"\r\n":
                    raise InputError(GROWN)
                is_inside_row = False
                if type(block) is bytes and not block.endswith(b"\n"):
                    last = block
                elif not self.scheduler.relays(cursor, block):
                    self.count_text(cursor, block)
        finally:
            self.scheduler.drain()
        return last

    # Counting

    def count_text(self, cursor: Cursor, text: bytes, is_last: bool = False) -> None:
        if isinstance(text, Overlong):
            self.count_text(cursor, b"", is_last=True)
            cursor.overlong = (cursor.overlong or cursor.position).after([text], text[-1:] == b"\n")
            if text.endswith(b"\n"):
                self._turn_to(cursor)
                self._reject("line", cursor.overlong.line, TOO_LONG, 0)
                cursor.position, cursor.overlong, cursor.has_records = cursor.overlong, None, True
            return
        cursor.held += text
        is_last = is_last or (len(cursor.held) > max(len(text), limits.RECORD_BYTES))
        if not cursor.held or (
            not is_last and limits.MIB < len(cursor.held) < 2 * cursor.held_when_tried
        ):
            return  # parsing a huge cell again for each block would take quadratic time
        text, start, cursor.held = cursor.held, cursor.position.offset, b""
        for batch in self._parser(cursor).batches(text, cursor.position.line, is_last):
            self.count(cursor, batch)
        cursor.held = text[cursor.position.offset - start :]
        cursor.held_when_tried = len(cursor.held)

    def _parser(self, cursor: Cursor) -> Any:
        """Kept from file to file, since it learns the records' shape."""
        key = cursor.format, cursor.header, cursor.is_large, cursor.schema.supplied
        if key not in self.parsers:
            if len(self.parsers) > 16:
                self.parsers.clear()
            self.parsers[key] = imported(FORMATS[key[0]].parser)(cursor.schema, *key[1:3])
        return self.parsers[key]

    def count(self, cursor: Cursor, batch: Batch) -> None:
        self._turn_to(cursor)
        cursor.header = self.headers[cursor.input.log] = batch.header or cursor.header
        self.batch, self.row, rows = batch, 0, len(batch.numbers)
        if not self._count_whole(cursor, batch):
            self.feed.load(batch, cursor.defaults, cursor.overrides)
        while self.row < rows:
            self._count_rows(batch)
        cursor.position.advance(batch.text, batch.newlines if batch.text else rows)
        cursor.has_records |= rows > 0
        self.batch = None
        self.observer.on_progress()

    def _count_whole(self, cursor: Cursor, batch: Batch) -> bool:
        rows, countdowns = len(batch.numbers), self.feed.countdowns
        is_due = countdowns is not None and countdowns.get(self.accumulator, 0) <= rows
        if is_due or cursor.defaults or self.observer.every or not self.feed.take_whole(batch):
            return False
        if countdowns is not None:
            countdowns[self.accumulator] -= rows
        self.row = rows
        self.ledger.records += rows
        self.ledger.votes += [1] * min(rows, VOTERS - len(self.ledger.votes))
        return True

    def _count_rows(self, batch: Batch) -> None:
        """Count up to the end, or a bad row, and stop wherever someone must hear of it."""
        feed, ledger, every, rows = self.feed, self.ledger, self.observer.every, len(batch.numbers)
        unit, error = "line" if batch.text else "record", None
        until_report = every - self.taken % every if every else rows + 1
        while error is None and (start := self.row) < rows:
            is_voting, in_range = len(ledger.votes) < VOTERS, feed.in_range
            stop = start + (1 if is_voting else until_report)
            try:
                error = feed.take(start, stop if stop < rows else rows)
            except errors.LimitError as limit:
                raise InputError(str(limit), f"{unit} {batch.numbers[feed.row]}") from None
            finally:
                self.row = feed.row
                ledger.records += self.row - start
            if error is not None:
                self._reject_row(batch, unit, error)
            elif is_voting:
                ledger.votes.append(feed.in_range - in_range)
            if every and error is None and not (until_report := until_report - self.row + start):
                until_report = every
                self.observer.on_every()
            if feed.due is not None:
                self._show(feed.due)

    def _show(self, member: Any) -> None:
        if self.observer.watch is not None:
            self.feed.countdowns[member] = self.observer.watch(member)

    def _reject_row(self, batch: Batch, unit: str, error: BadValueError) -> None:
        cause, ledger = str(error), self.ledger
        if isinstance(error, errors.MissingFieldError) and self.rejected < SHOWN_REJECTIONS:
            present = names_in(batch.record_at(self.row))
            cause = error.beside(present)
            if self.feed.unseen.get(error.field) == []:
                self.feed.unseen[error.field] = present
        if isinstance(error, errors.BadOutcomeError):
            met = list(dict.fromkeys([*ledger.bad_spellings, error.written]))[:8]
            advice = f"; say what {', '.join(met)} means with {error.options}"
            cause += advice if error.options else ""
        self._reject(
            unit, batch.numbers[self.row], cause, -isinstance(error, errors.OutOfRangeError)
        )
        if isinstance(error, errors.BadOutcomeError):
            ledger.bad_outcomes, ledger.bad_spellings = ledger.bad_outcomes + 1, met
        self.feed.lose_row(self.row)
        self.row += 1

    def _reject(self, unit: str, number: int, cause: str, vote: int) -> None:
        if self.options.strict:
            raise InputError(cause, f"{unit} {number}")
        if self.rejected < SHOWN_REJECTIONS and self.cursor is not None:
            self.observer.on_rejected(self.cursor.input.name, unit, number, cause)
        self.ledger.records += 1
        self.ledger.rejected += 1
        self.ledger.votes += [vote] * (len(self.ledger.votes) < VOTERS)

    def absorb(self, cursor: Cursor, shard: Shard, text: Iterable[bytes]) -> bool:
        """Count what a worker scored as if it had been read here. False if it cannot be."""
        start = cursor.position
        if cursor.held or cursor.header != shard.header or self.feed.has_met_events:
            return False
        stop = start.offset + shard.length
        end = start.after(text if cursor.bookmark else [], shard.lines)
        if cursor.bookmark and (end.offset, end.tail) != (stop, shard.tail):
            return False
        try:
            self.accumulator.add_state(shard.saved.accumulator)
        except (errors.LimitError, errors.MergeError):  # reading it here will name the line
            return False
        self._turn_to(cursor)
        end.offset, end.tail, cursor.position = stop, shard.tail, end
        cursor.has_records |= shard.saved.ledger.records > 0
        for unit, number, cause in shard.rejections[: max(0, SHOWN_REJECTIONS - self.rejected)]:
            self.observer.on_rejected(cursor.input.name, unit, start.line + number, cause)
        self.ledger.add_counts(shard.saved.ledger)
        self.join_unseen(shard.unseen)
        for member in members_of(self.accumulator) if self.observer.watch else ():
            self._show(member)
        self.observer.on_progress()
        return True

    def join_unseen(self, theirs: dict[str, list[str]]) -> None:
        unseen = self.feed.unseen
        for name in list(unseen):
            present = unseen.pop(name)
            if name in theirs:
                unseen[name] = present or theirs[name]

    def _turn_to(self, cursor: Cursor | None) -> None:
        if cursor is not self.cursor:
            self._leave_bookmark()
            self.finished_bytes += (
                self.cursor.source.size if self.cursor and self.cursor.source else 0
            )
            self.cursor, self.batch = cursor, None

    def _leave_bookmark(self) -> None:
        cursor, batch = self.cursor, self.batch
        if cursor is None or cursor.bookmark is None:
            return
        at = cursor.position if batch is None else cursor.position_within(batch, self.row)
        if cursor.has_records or (batch is not None and self.row):
            self.bookmarks.leave(
                cursor.bookmark, cursor.source.stamp, at, cursor.header, cursor.is_finished
            )
        elif cursor.header:  # the rows may come only after a truncation has taken it
            cursor.bookmark.header = cursor.header
