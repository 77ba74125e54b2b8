"""Finds which file holds the text that each bookmark was left in. docs/state.md has the rules."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import FileChangedError, InputError
from stepprobe_stream.core.state.schema import Bookmark, Ledger
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.formats.batch import Header
from stepprobe_stream.reading.inputs import Input, rotation_of
from stepprobe_stream.reading.position import OPENING_BYTES, Position
from stepprobe_stream.reading.source import CHANGED, Source, Stamp

MOST_RECENT = 256
LOST = (
    "this file was {} after the state read it; give it a new name to add it, or begin a new state"
)
Match = tuple[Bookmark, Position | None]  # None: the file is as it was, and was not looked into


class Bookmarks:
    def __init__(self, ledger: Ledger, home: str, encoding: str) -> None:
        self.ledger, self.encoding = ledger, encoding
        self.recent: dict[str, Position] = {}  # by digest, so that a followed log is hashed once
        home = values.savable(home)
        for mark in ledger.bookmarks if ledger.home not in (None, home) else []:
            if mark.path.startswith(old := os.path.join(str(ledger.home), "")):
                moved = os.path.join(home, mark.path[len(old) :])  # the folder was copied whole
                mark.path = moved if os.path.isdir(os.path.dirname(moved)) else mark.path
        ledger.home = home

    def stamps(self) -> set[Stamp]:
        return {mark.stamp for mark in self.ledger.bookmarks if mark.length}

    def headers(self) -> dict[str, Header | None]:
        """The latest header of each log that is a table. One that had no rows may be stale."""
        tables = [mark for mark in self.ledger.bookmarks if mark.header]
        tables.sort(key=lambda mark: (mark.length > 0, rotation_of(mark.path), not mark.is_gone))
        return {rotation_of(mark.path)[0]: mark.header for mark in tables}

    def resumed(
        self,
        inputs: list[Input],
        list_again: Callable[[], list[Input]],
        on_replaced: Callable[[str], None] | None,
    ) -> list[tuple[Input, Bookmark | None, Position | None]]:
        """Each input that has something unread, with its bookmark and the position there.

        No bookmark moves unless a second listing shows that its log was not rotated meanwhile.
        A file that was replaced is refused, unless `on_replaced` is there to hear of it.
        """
        files = {values.savable(input.real_path): input for input in inputs if input.stamp}
        met = {mark.path for mark in self.ledger.bookmarks if mark.samples is None}
        self.own = {mark.path: mark for mark in self.ledger.bookmarks if not mark.is_gone}
        self.free = {id(m): m for m in self.ledger.bookmarks if m.length or m.samples}
        self.matches: dict[str, Match] = {}
        self._match_in_place(files)
        unmatched = {path: each for path, each in files.items() if path not in self.matches}
        self._match_moved(unmatched)
        lost = [(each, how) for path, each in files.items() if (how := self._lost(path, each))]
        logs = {each.log for each in unmatched.values() if each.log != each.real_path}
        logs |= {each.log for each, _ in lost}  # only these, or a busy folder would never be still
        if logs and self._arrangement(inputs, logs) != self._arrangement(list_again(), logs):
            raise FileChangedError(CHANGED)
        for input, how in lost:
            if on_replaced is None:
                raise InputError(LOST.format(how)).within(input.name)
            on_replaced(f"{input.name}: this file was {how}, so all that it holds is taken as new")
        self._move(files)
        plan: list[tuple[Input, Bookmark | None, Position | None]] = []
        for input in inputs:
            path, log = values.savable(input.real_path), values.savable(input.log)
            if path not in files:
                plan.append((input, None, None))
                continue
            if input.is_named or path in self.matches:
                met.add(log)
            mark, position = self.matches.get(path) or (self._new(path), None)
            if log not in met:
                self.leave(mark, input.stamp, self._start_of(input), None, is_finished=False)  # type: ignore[arg-type]
                mark.is_passed_over = True
            if mark.is_passed_over and input.is_named:
                mark.length, mark.is_passed_over, position = 0, False, None
            if not (mark.is_passed_over or (mark.is_finished and mark.stamp == input.stamp)):
                plan.append((input, mark, position or Position(True)))
        for log in {values.savable(input.log) for input in files.values()} - self.own.keys():
            self._new(log)  # from now on, whatever is rotated out of it is new
        return plan

    def leave(
        self, mark: Bookmark, stamp: Stamp, at: Position, header: Header | None, is_finished: bool
    ) -> None:
        self.recent.pop(mark.digest, None)
        self.recent[at.digest] = at.after([])
        if len(self.recent) > MOST_RECENT:
            del self.recent[next(iter(self.recent))]
        mark.stamp, mark.length, mark.line, mark.header = stamp, at.offset, at.line, header
        mark.digest, mark.opening, mark.is_finished = at.digest, at.opening, is_finished
        mark.samples = None

    def _arrangement(self, inputs: list[Input], logs: set[str]) -> list[object]:
        """What a rotation changes and an append does not, but all of a stamp that was trusted."""
        trusted = {mark.stamp for mark, position in self.matches.values() if position is None}
        return [
            (each.path, each.aliases, each.stamp and each.stamp[0], each.stamp in trusted)
            for each in inputs
            if each.log in logs
        ]

    def _new(self, path: str) -> Bookmark:
        if path not in self.own:
            self.own[path] = Bookmark(path, (0, 0, 0))
            self.ledger.bookmarks.append(self.own[path])
        return self.own[path]

    def _claim(self, path: str, mark: Bookmark, position: Position | None) -> None:
        self.matches[path] = self.free.pop(id(mark)), position

    def _match_in_place(self, files: dict[str, Input]) -> None:
        rotated = {m.stamp: m for m in self.free.values() if rotation_of(m.path)[0] != m.path}
        for path, input in files.items():
            for mark in (self.own.get(path), rotated.get(input.stamp)):  # type: ignore[arg-type]
                is_done = mark and (mark.is_finished or mark.is_passed_over)
                if mark and is_done and id(mark) in self.free and mark.stamp == input.stamp:
                    self._claim(path, mark, None)
                    break
        for path, input in files.items():
            for mark in filter(None, map(self.own.get, [path, *input.aliases])):
                is_open = path not in self.matches and id(mark) in self.free
                if is_open and (position := self._verified(mark, input.path)):
                    self._claim(path, mark, position)

    def _match_moved(self, files: dict[str, Input]) -> None:
        """By inode first, then by content, then as a copy that a truncation followed."""
        by_inode = {mark.stamp[0]: mark for mark in self.free.values()}
        for path, input in files.items():
            if input.stamp and (mark := by_inode.get(input.stamp[0])):
                self._try_moving(mark, path, input, None)
        index: dict[tuple[int, ...], dict[int, dict[str, list[Bookmark]]]] = {}
        for mark in self.free.values():
            lengths = index.setdefault(mark.opening, {})
            lengths.setdefault(mark.length, {}).setdefault(mark.digest, []).append(mark)
        for path, input in files.items():
            if path in self.matches or not self.free:
                continue
            opening = self._start_of(input).opening
            found = [index[key] for n in range(len(opening) + 1) if (key := opening[:n]) in index]
            for position in reversed(list(self._positions(input.path, sorted({*chain(*found)})))):
                for lengths in found:
                    marks = lengths.get(position.offset, {}).get(position.digest, [])
                    while marks and path not in self.matches:
                        self._try_moving(marks.pop(), path, input, position)
        for path, input in files.items():
            mark = self.own.get(values.savable(input.log))
            if mark and id(mark) in self.free and path not in self.matches and mark.path != path:
                self._try_moving(
                    mark, path, input, None if mark.samples else self._cut_short(mark, input)
                )

    def _try_moving(self, mark: Bookmark, path: str, input: Input, at: Position | None) -> None:
        if id(mark) not in self.free or not (at := at or self._verified(mark, input.path)):
            return
        is_renamed = input.stamp is not None and mark.stamp[0] == input.stamp[0]
        if not is_renamed and path == input.log == rotation_of(mark.path)[0] and mark.is_gone:
            return  # what was rotated away for good does not come back as the live log
        with suppress(OSError):
            if not os.path.samefile(mark.path, input.path) and self._verified(mark, mark.path):
                del self.free[id(mark)]  # its own file still holds it, so this one is a copy
                return
        self._claim(path, mark, at)

    def _cut_short(self, mark: Bookmark, input: Input) -> Position | None:
        """The end of a sibling that was copied before the log's last lines were counted."""
        opening = self._start_of(input).opening
        if not opening or opening != mark.opening[: len(opening)]:
            return None
        with Source(input.path, self.encoding) as source:
            end = Position(True).after(source.chunks())
        return end if end.offset < mark.length and not source.cut_off else None

    def _lost(self, path: str, input: Input) -> str | None:
        """What became of the text that was read under this name, if it is nowhere."""
        mark = self.own.get(path)
        if mark is None or path in self.matches or id(mark) not in self.free:
            return None
        if mark.is_passed_over or (
            input.log != input.real_path and self._start_of(input).opening != mark.opening
        ):
            return None  # the log's oldest file was dropped, and a later one has taken its name
        size = mark.samples[0] if mark.samples else mark.stamp[1]
        return "shortened" if input.stamp and input.stamp[1] < size else "replaced"

    def _move(self, files: dict[str, Input]) -> None:
        claimed = {id(mark) for mark, _ in self.matches.values()}
        for path in files.keys() & self.own.keys():
            mark = self.own[path]
            has_text = mark.length or mark.samples
            mark.is_gone = id(mark) not in claimed and bool(has_text or path in self.matches)
        for path, (mark, position) in self.matches.items():
            mark.path, mark.is_gone = path, False
            if position is not None:
                position.line = mark.line
                self.leave(mark, mark.stamp, position, mark.header, is_finished=False)
        self.ledger.bookmarks = [
            m for m in self.ledger.bookmarks if m.length or m.samples or not m.is_gone
        ]
        self.own = {mark.path: mark for mark in self.ledger.bookmarks if not mark.is_gone}

    def _verified(self, mark: Bookmark, path: str) -> Position | None:
        """The bookmark's position, if the file holds every byte that it stands for."""
        if known := self.recent.get(mark.digest):
            with suppress(InputError), Source(path, self.encoding) as source:
                if (
                    source.stamp[0] == mark.stamp[0]
                    and source.can_seek
                    and source.head.has_at(0, known.start)
                ):
                    next(
                        source.chunks(known.offset, known.tail), None
                    )  # raises if the tail is gone
                    return known.after([])
        if mark.samples is None:
            found = list(self._positions(path, [mark.length]))
            return found[0] if found and found[0].digest == mark.digest else None
        checksum, (size, expected) = imported("core.state.version1:sampled_checksum"), mark.samples
        with Source(path, self.encoding) as source:
            is_same = checksum(source.raw_chunks(), size) == expected
            with suppress(InputError):  # it may have been compressed since
                is_same = is_same or checksum(source.chunks(), size) == expected
        with Source(path, self.encoding) as source:
            if is_same and not mark.length:  # a format without lines
                return Position(True).after(source.chunks())
        return next(self._positions(path, [mark.length] * is_same), None)

    def _start_of(self, input: Input) -> Position:
        with suppress(InputError), Source(input.path, self.encoding) as source:
            while len(source.head.data) < OPENING_BYTES and source.head.more():
                pass
            return Position(True).after([bytes(source.head.data[:OPENING_BYTES])])
        return Position(True)

    def _positions(self, path: str, offsets: Iterable[int]) -> Iterator[Position]:
        """At each of some rising offsets that the file's text reaches."""
        position, rest = Position(True), b""
        with suppress(InputError), Source(path, self.encoding) as source:
            chunks = source.chunks()
            for offset in offsets:
                while position.offset < offset:
                    if not (rest := rest or next(chunks, b"")):
                        return
                    needed = offset - position.offset
                    position.advance(rest[:needed])
                    rest = rest[needed:]
                yield position.after([])
