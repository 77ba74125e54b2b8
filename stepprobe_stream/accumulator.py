"""What every accumulator shares: merging, saving and pickling, all through its saved form."""

import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import MergeError, StateError
from stepprobe_stream.core.order import Guard, InFlight
from stepprobe_stream.core.state import file
from stepprobe_stream.core.state.schema import MIXED, GroupByState, Ledger, Saved
from stepprobe_stream.kinds import KINDS, imported

DEFAULT_ALPHA = 0.05


class Accumulator:
    """A subclass supplies `settings`, `report` and the state methods below.

    The state methods are called with the guard held.
    """

    kind: ClassVar[str]
    group: Any = None  # its key, in a GroupBy
    guard: Guard
    in_flight: InFlight
    ledger: Ledger
    source: Ledger  # tells how its records were read: its own ledger, or that of its groups

    def _begin(self) -> None:
        self.ledger = self.source = Ledger()
        self._reset_order()

    @property
    def size(self) -> int:
        """How many records it has taken, scored or not."""
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments. Accumulators merge only where these are equal."""
        raise NotImplementedError

    def report(self, *, alpha: float | None = None) -> Any:
        raise NotImplementedError

    def _dump(self) -> Any:
        raise NotImplementedError

    def _check_state(self, state: Any) -> None:
        """Raise if `_add_state` could not take all of `state`."""

    def _add_state(self, state: Any) -> None:
        raise NotImplementedError

    def _reset_order(self) -> None:
        """Start afresh whatever depends on order, as a merge must."""

    def _restore_order(self, state: Any) -> None:
        """Take from `state` what depends on order, which `_add_state` leaves out."""

    @classmethod
    def _empty_like(cls, state: Any) -> Self:
        return cls(**state.settings)

    @classmethod
    def from_state(cls, state: Any, ledger: Ledger | None = None) -> Self:
        try:
            restored = cls._empty_like(state)
            restored.ledger = restored.source = ledger or restored.ledger
            restored._add_state(state)
            restored._restore_order(state)
        except (ValueError, TypeError, LookupError) as error:
            raise StateError(f"the state is damaged: {error}") from None
        return restored

    @property
    def rejected(self) -> int:
        """How many bad records were passed over while reading files or pipes into this."""
        return self.ledger.rejected

    def describe(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def fresh(self) -> Self:
        """An empty accumulator with the same settings."""
        return type(self)(**self.settings)

    def is_like(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.settings == self.settings

    def state(self) -> Any:
        with self.guard:
            return self._dump()

    def add_state(self, state: Any) -> None:
        """Add the `state()` of an accumulator with the same settings: all of it, or nothing."""
        with self.guard:
            self._check_state(state)
            self._add_state(state)

    def merge(self, other: Self) -> Self:
        """Add `other`'s records to this accumulator and return it. `other` is unchanged.

        Windows and the drift alarm depend on order, so they start afresh.
        """
        if not self.is_like(other):
            given = other.describe() if isinstance(other, Accumulator) else type(other).__name__
            raise MergeError(f"cannot merge {given} into {self.describe()}")
        state = other.state()
        with self.guard:
            claims = [
                each.ledger.options for each in (self, other) if each.ledger.options or each.size
            ]
            self.add_state(state)
            self._reset_order()
            ours, theirs = self.ledger, other.ledger
            ours.add_counts(theirs)
            ours.options = _common(claims)
            ours.home = ours.home or theirs.home
            ours.bookmarks = theirs.bookmarks + ours.bookmarks
            ours.ended = ours.ended + theirs.ended
            ours.origins = list(dict.fromkeys(ours.origins + theirs.origins))
        return self

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Accumulator):
            return NotImplemented
        return self.fresh().merge(self).merge(other)

    def __radd__(self, other: object) -> Self:
        """Lets `sum(shards)` start from its 0."""
        return self.fresh().merge(self) if other == 0 else NotImplemented

    def to_bytes(self) -> bytes:
        """The content of a state file."""
        with self.guard:
            state = self._dump()
            if not self.ledger.origins and state != self.fresh()._dump():
                self.ledger.origins.append(os.urandom(8).hex())
            return file.encode(Saved(state, self.ledger))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to `path`, atomically and durably. `load` reads it back."""
        file.write_atomically(path, self.to_bytes())

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        # Through the saved format, so that the compiled and the plain build read each other.
        with self.guard:
            return unpickle, (type(self), file.encode(Saved(self._dump(), self.ledger)))


def unpickle(kind: type[Accumulator], content: bytes) -> Accumulator:
    saved = file.decode(content)
    return kind.from_state(saved.accumulator, saved.ledger)


def load(path: str | os.PathLike[str]) -> Any:
    """The accumulator saved at `path`, by its `save` or by the command line's `--state`."""
    with open(path, "rb") as source:
        try:
            saved = file.decode(source.read())
            return from_state(saved.accumulator, saved.ledger)
        except StateError as error:
            raise StateError(f"{os.fspath(path)}: {error}") from None


def from_state(state: Any, ledger: Ledger | None = None) -> Any:
    """An accumulator of the kind that `state` came from."""
    is_grouped = isinstance(state, GroupByState)
    kind = "groups:GroupBy" if is_grouped else KINDS[state.__struct_config__.tag].accumulator
    return imported(kind).from_state(state, ledger)


def chosen_alpha(given: float | None, own: float) -> float:
    return own if given is None else values.error_level(given)


def _common(claims: list[Any]) -> Any:
    """The reading options that hold for both sides of a merge."""
    if len(claims) < 2 or claims[0] == claims[1]:
        return claims[0] if claims else None
    first, second = (claim and claim | {"encoding": None} for claim in claims)
    return {k: v for k, v in first.items() if v} if first and first == second else MIXED
