"""What keeps order beside the sums: the lock, the window of recent items, the ids in flight."""

import math
import sys
from _thread import RLock
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, MergeError, shown

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

COMPILED: bool = cython.compiled
IS_ATOMIC = COMPILED and getattr(sys, "_is_gil_enabled", lambda: True)()
MOST_IN_FLIGHT = limits.IN_FLIGHT


class Guard:
    """Keeps an accumulator consistent across threads.

    Long work runs inside `with guard`. A hot path calls no Python code once compiled, so the
    interpreter lock already makes it atomic: it may run bare while `idle` is true, and takes
    `mutex` otherwise. In the plain build, or without that lock, `idle` is never true.
    """

    def __init__(self) -> None:
        self.mutex = RLock()
        self.idle = IS_ATOMIC
        self.holds = 0

    def __enter__(self) -> None:
        self.mutex.acquire()
        self.idle = False
        self.holds += 1

    def __exit__(self, *raised: object) -> None:
        self.holds -= 1
        self.idle = IS_ATOMIC and self.holds == 0
        self.mutex.release()


class Window:
    """A ring of items whose sums are only ever added to, so nothing that left it leaves a trace.

    An update just stores the item. A read brings two things up to date: the sums of this lap
    of the ring, and checkpoints that sum the previous lap from every `stride`-th item to its
    end. It adds one checkpoint and fewer than `stride` items to the former.

    `new_sums` makes empty sums, with `add_item`, `dump` and `add_state`.
    """

    def __init__(self, size: int, new_sums: Callable[[], Any]) -> None:
        self.size = size
        self.new_sums = new_sums
        self.stride = max(16, 2 * math.isqrt(size))
        self.summed = 0
        self.restore([], 0)

    def restore(self, items: list[Any], position: int) -> None:
        if not 0 <= position <= len(items) <= self.size or position == self.size:
            raise ValueError("the window's items do not fit its size")
        self.items = items
        self.position = position
        self.is_new_lap = True

    def push(self, item: Any) -> None:
        if self.position < len(self.items):
            self.items[self.position] = item
        else:
            self.items.append(item)
        self.position += 1
        if self.position == self.size:
            self.position = 0
            self.is_new_lap = True

    def skip(self, count: int) -> None:
        """Pass over `count` items. The caller then pushes a whole window's worth."""
        self.restore([None] * self.size, (self.position + count) % self.size)

    def sums(self) -> Any:
        if self.is_new_lap:
            self._begin_lap()
        for item in self.items[self.summed : self.position]:
            self.lap.add_item(item)
        self.summed = self.position

        total = self.new_sums()
        checkpoint = self._next_checkpoint()
        for item in self.items[self.position : checkpoint]:
            total.add_item(item)
        if checkpoint in self.checkpoints:
            total.add_state(self.checkpoints[checkpoint])
        total.add_state(self.lap.dump())
        return total

    def _next_checkpoint(self) -> int:
        return (self.position + self.stride - 1) // self.stride * self.stride

    def _begin_lap(self) -> None:
        self.lap = self.new_sums()
        self.summed = 0
        self.checkpoints: dict[int, Any] = {}
        tail = self.new_sums()
        for start in reversed(range(self._next_checkpoint(), len(self.items), self.stride)):
            for item in self.items[start : start + self.stride]:
                tail.add_item(item)
            self.checkpoints[start] = tail.dump()
        self.is_new_lap = False


class Entry:
    """A forecast or a trace in flight. `id` is as it was given, and `key` is what finds it."""

    def name(self, id: Any, key: Any, owner: Any) -> None:
        self.id = id if id is key or id is None else values.identifier(id, "id", None)
        self.key, self.owner, self.is_open = key, owner, True


Directory = OrderedDict[Any, list[Entry]]  # the entries of all the groups by key, oldest first


class InFlight:
    """The one registry of ids. When it is full, the oldest entry expires to make room."""

    def __init__(self, noun: str, state: str) -> None:
        self.noun, self.state = noun, state
        self.entries: OrderedDict[Any, Any] = OrderedDict()
        self.directory: Directory | None = None
        self.expired = 0

    def add(self, entry: Entry) -> None:
        if entry.key in self.entries:
            raise self.taken(entry.id)
        if len(self.entries) >= MOST_IN_FLIGHT:
            self.expire(next(iter(self.entries.values())))
        self.entries[entry.key] = entry
        if self.directory is not None:
            self.directory.setdefault(entry.key, []).append(entry)

    def get(self, key: Any) -> Any:
        try:
            return self.entries[key]
        except KeyError:
            raise self.unknown(key) from None

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.key]
        entry.is_open = False
        if self.directory is not None:
            self.directory[entry.key].remove(entry)
            if not self.directory[entry.key]:
                del self.directory[entry.key]

    def expire(self, entry: Entry) -> None:
        self.remove(entry)
        self.expired += 1

    def list_in(self, directory: Directory) -> None:
        self.directory = directory
        for key, entry in self.entries.items():
            directory.setdefault(key, []).append(entry)

    def check_merge(self, ids: list[Any]) -> None:
        """Refuse a merge that would confuse two things in flight, or hold too many."""
        what = f"{self.state} {self.noun}s"
        for id in ids:
            if id is not None and values.identifier(id, "id") in self.entries:
                raise MergeError(f"cannot merge: both sides have {what} with id {shown(id)}")
        if len(self.entries) + len(ids) > MOST_IN_FLIGHT:
            raise MergeError(f"cannot merge: more than the limit of {MOST_IN_FLIGHT:,} {what}")

    def taken(self, id: Any) -> BadValueError:
        return BadValueError(f"a {self.noun} with id {shown(id)} is already {self.state}")

    def unknown(self, id: Any) -> BadValueError:
        return BadValueError(f"no {self.noun} with id {shown(id)} is {self.state}")
