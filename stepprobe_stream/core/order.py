"""What keeps order beside the sums: the lock, the clock, windows, and the ids in flight."""

import math
import sys
import time
from _thread import RLock
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, MergeError, shown
from stepprobe_stream.core.state.schema import WindowState

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

COMPILED: bool = cython.compiled
IS_ATOMIC = COMPILED and getattr(sys, "_is_gil_enabled", lambda: True)()
MOST_IN_FLIGHT = limits.IN_FLIGHT
NAN = float("nan")
YEAR = 365 * 86_400.0
SLICES = 60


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


class Clock:
    """Now: the latest time given or, while none has been, the system's.

    A leap of over a year counts only once the next time confirms it, so one absurd time is moot.
    """

    def __init__(self) -> None:
        self.now = self.leap = NAN
        self.times_given = 0
        self.is_capped = False  # by the system's clock, as while following a log
        self.on_expiry: Callable[[Any], None] | None = None

    def see(self, when: float) -> float:
        """Take in a record's time, or NaN for none, and return the time that it counts at."""
        if when != when:
            if not self.times_given:
                self.now = time.time()
            return self.now
        if self.is_capped:
            when = min(when, time.time())
        self.times_given += 1
        leap, self.leap = self.leap, NAN
        if self.times_given == 1 or (self.times_given == 2 and when < self.now - YEAR):
            self.now, self.leap = when, self.now if self.times_given == 2 else NAN
        elif when <= self.now + YEAR:
            self.now = max(self.now, when)
        elif leap == leap:
            self.now = when if when < leap + YEAR else leap
        else:
            self.leap = when
        return min(when, self.now)

    def catch_up(self) -> None:
        """All that was written has been read, so now is what the system says."""
        if self.times_given:
            self.now, self.leap = max(self.now, time.time()), NAN


class Recent:
    """`new_sums` makes empty sums, with `add_item`, `dump` and `add_state`."""

    def push(self, item: Any, when: float) -> None:
        raise NotImplementedError


class TimeWindow(Recent):
    """The sums of a duration, as those of its sixty slices."""

    def __init__(self, seconds: float, new_sums: Callable[[], Any], clock: Clock) -> None:
        self.width, self.new_sums, self.clock = seconds / SLICES, new_sums, clock
        self.slices: dict[int, Any] = {}
        self.past: Any = None  # the sums of all but the latest slice, while they last
        self.latest = 0

    def push(self, item: Any, when: float) -> None:
        self.move_on()
        at = self.slice_of(when)
        if at > self.latest - SLICES:
            if at not in self.slices:
                self.slices[at] = self.new_sums()
            self.slices[at].add_item(item)
            if at != self.latest:
                self.past = None

    def slice_of(self, when: float) -> int:
        return int(math.floor(when / self.width))  # noqa: RUF046 - compiled, floor gives a double

    def move_on(self) -> None:
        latest = self.slice_of(self.clock.now)
        if latest != self.latest:
            self.slices = {at: sums for at, sums in self.slices.items() if at > latest - SLICES}
            self.latest, self.past = latest, None

    def sums(self) -> Any:
        self.move_on()
        if self.past is None:
            total = self.new_sums()
            for at in sorted(self.slices):
                if at < self.latest:
                    total.add_state(self.slices[at].dump())
            self.past = total.dump()
        total = self.new_sums()
        total.add_state(self.past)
        if self.latest in self.slices:
            total.add_state(self.slices[self.latest].dump())
        return total

    def dump(self) -> WindowState[Any, Any]:
        return WindowState(slices=[(at, sums.dump()) for at, sums in sorted(self.slices.items())])

    def restore(self, state: WindowState[Any, Any]) -> None:
        for at, sums in state.slices:
            self.slices.setdefault(at, self.new_sums()).add_state(sums)


class Window(Recent):
    """A ring of items whose sums are only ever added to, so nothing that left it leaves a trace.

    An update just stores the item. A read brings two things up to date: the sums of this lap
    of the ring, and checkpoints that sum the previous lap from every `stride`-th item to its
    end. It adds one checkpoint and fewer than `stride` items to the former.
    """

    def __init__(self, size: int, new_sums: Callable[[], Any]) -> None:
        self.size = size
        self.new_sums = new_sums
        self.stride = max(16, 2 * math.isqrt(size))
        self.summed = 0
        self.begin([], 0)

    def dump(self) -> WindowState[Any, Any]:
        return WindowState(list(self.items), self.position)

    def restore(self, state: WindowState[Any, Any]) -> None:
        self.begin(list(map(self.new_sums().checked, state.items)), state.position)

    def begin(self, items: list[Any], position: int) -> None:
        if not 0 <= position <= len(items) <= self.size or position == self.size:
            raise ValueError("the window's items do not fit its size")
        self.items = items
        self.position = position
        self.is_new_lap = True

    def push(self, item: Any, when: float) -> None:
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
        self.begin([None] * self.size, (self.position + count) % self.size)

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
        self.since, self.has_moved = NAN, True  # if it is used again, its old place by age is void


Directory = OrderedDict[Any, list[Entry]]  # the entries of all the groups by key, oldest first


class InFlight:
    """The one registry of ids. When it is full, the oldest entry expires to make room."""

    def __init__(self, noun: str, state: str) -> None:
        self.noun, self.state = noun, state
        self.entries: dict[Any, Any] = {}
        self.by_age: list[Any] = []  # a copy, oldest last: finding a dict's first item can be slow
        self.directory: Directory | None = None
        self.expired = 0

    def add(self, entry: Entry) -> None:
        if self.entries.setdefault(entry.key, entry) is not entry:
            raise self.taken(entry.id)
        if len(self.entries) > MOST_IN_FLIGHT:
            self.expire(self.oldest())
        if self.directory is not None:
            self.directory.setdefault(entry.key, []).append(entry)

    def get(self, key: Any) -> Any:
        entry = self.entries.get(key)
        if entry is None:
            raise self.unknown(key)
        return entry

    def pop(self, key: Any) -> Any:
        entry = self.entries.pop(key, None)
        if entry is None:
            raise self.unknown(key)
        entry.is_open = False
        if self.directory is not None:
            self.directory[entry.key].remove(entry)
            if not self.directory[entry.key]:
                del self.directory[entry.key]
        return entry

    def touch(self, entry: Entry, when: float) -> None:
        """Make an entry the youngest."""
        self.entries[entry.key] = self.entries.pop(entry.key)
        entry.since, entry.has_moved = max(when, entry.since), True

    def oldest(self) -> Any:
        while self.entries:
            if not self.by_age:
                self.by_age = list(reversed(self.entries.values()))
                for entry in self.by_age:
                    entry.has_moved = False
            entry = self.by_age[-1]
            if entry.is_open and not entry.has_moved:
                return entry
            self.by_age.pop()
        return None

    def expire(self, entry: Entry) -> None:
        self.pop(entry.key)
        self.expired += 1
        if entry.owner.clock.on_expiry is not None:
            entry.owner.clock.on_expiry(entry)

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


class Ordered:
    """What every scorer keeps beside its sums."""

    def __init__(self, noun: str, state: str) -> None:
        self.guard = Guard()
        self.clock = Clock()
        self.in_flight = InFlight(noun, state)
        self.recent: Any = None
        self.lifetime = math.inf
        self.is_timed = False

    def is_bare(self, when: float) -> bool:
        """Whether a hot path may skip the lock and the clock. `Guard` says why that is safe."""
        return self.guard.idle and not self.is_timed and when != when

    def tick(self, when: float) -> float:
        """Move the clock on, expire what is overdue, and return the time that `when` counts at."""
        when = self.clock.see(when)
        while self.lifetime < math.inf:
            entry = self.in_flight.oldest()
            if entry is None or self.clock.leap == self.clock.leap:
                break
            if not entry.since <= self.clock.now:  # its own time was in doubt, or proved absurd
                entry.since = self.clock.now
            if self.clock.now - entry.since <= self.lifetime:
                break
            self.in_flight.expire(entry)
        return when

    def timed(self, when: float) -> float:
        """`tick`, unless no time is in use."""
        return self.tick(when) if self.is_timed or when == when else when

    def stamp(self, when: float) -> float:
        """Tick, and return the time to count an entry's age from: NaN while a leap is in doubt."""
        when = self.timed(when)
        return when if self.clock.leap != self.clock.leap else NAN

    def refresh(self) -> None:
        if self.is_timed:
            self.tick(NAN)
