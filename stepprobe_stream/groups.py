"""One accumulator for each value of a key."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, Generic, Self, TypeVar

from stepprobe_stream.accumulator import Accumulator, Tracker, from_state
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, LimitError, shown
from stepprobe_stream.core.order import Clock, Directory, Guard, TimeWindow
from stepprobe_stream.core.state.schema import GroupByState, Ledger, restored_id, saved_id
from stepprobe_stream.group_report import GroupReport

Member = TypeVar("Member", bound=Tracker)


class GroupBy(Accumulator, Generic[Member]):
    """Makes an empty accumulator with `template`'s settings the first time a key is used.

    A key is text, a whole number, a UUID or a tuple of those. `by` names its parts, for tables.

    >>> from stepprobe_stream import ForecastTracker
    >>> by_model = GroupBy(ForecastTracker(), by="model")
    >>> by_model["llama"].update(True, 0.5)
    >>> by_model.report()["llama"].brier
    0.25
    """

    def __init__(self, template: Member, by: str | Sequence[str] = ()) -> None:
        if not isinstance(template, Tracker):
            raise BadValueError(f"GroupBy needs a tracker or a Comparison, not {shown(template)}")
        self.template: Member = template.fresh()
        self.by = (by,) if isinstance(by, str) else tuple(by)
        self.guard = Guard()
        self.directory: Directory = OrderedDict()
        self._groups: dict[Any, Any] = {}  # each member's `group` is its key as it was given
        self.clock, self.ledger = Clock(), Ledger()

    @classmethod
    def holding(cls, key: Any, member: Member, by: Sequence[str]) -> Self:
        """Groups whose only member is this very accumulator, which hands over its ledger."""
        groups = cls(member, by)
        groups.clock, groups.ledger, member.ledger = member.clock, member.ledger, Ledger()
        groups._adopt(key, key, member)
        return groups

    def _adopt(self, key: Any, given: Any, member: Any) -> None:
        """The members share one lock, since they share the clock and the directory of ids."""
        member.guard, member.source, member.clock = self.guard, self.ledger, self.clock
        if isinstance(member.recent, TimeWindow):
            member.recent.clock = self.clock
        member.group = values.identifier(given, "a group's key", None)
        member.in_flight.list_in(self.directory)
        self._groups[key] = member

    @property
    def size(self) -> int:
        return sum(member.size for _, member in self.items())

    @property
    def settings(self) -> dict[str, Any]:
        return {"template": self.template, "by": self.by}

    def describe(self) -> str:
        return f"GroupBy({self.template.describe()}, by={self.by!r})"

    def is_like(self, other: object) -> bool:
        return (
            isinstance(other, GroupBy)
            and self.by == other.by
            and self.template.is_like(other.template)
        )

    def __getitem__(self, given: Any) -> Member:
        if type(given) is str and (known := self._groups.get(given)) is not None:
            return known  # type: ignore[no-any-return]
        key = values.identifier(given, "a group's key")
        if key not in self._groups:
            if len(self.by) > 1 and not (isinstance(key, tuple) and len(key) == len(self.by)):
                raise BadValueError(f"a key needs one part for each of {self.by}, not {shown(key)}")
            with self.guard:
                self._check_room([key])
                if key not in self._groups:
                    self._adopt(key, given, self.template.fresh())
        member: Member = self._groups[key]
        return member

    def __contains__(self, key: object) -> bool:
        try:
            return values.identifier(key, "") in self._groups
        except BadValueError:
            return False

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[Any]:
        return iter([key for key, _ in self.items()])

    def items(self) -> list[tuple[Any, Member]]:
        """Each key with its accumulator, in the order of the keys."""
        with self.guard:
            members = [self._groups[key] for key in sorted(self._groups, key=order_of)]
        return [(member.group, member) for member in members]

    def report(self, **options: Any) -> GroupReport:
        """A report for each group. The options are those of the groups' own `report`."""
        reports = {key: member.report(**options) for key, member in self.items()}  # type: ignore[attr-defined]
        return GroupReport(self.by, reports, self.rejected)

    def resolve(self, id: Any, y_true: Any, *, time: Any = None) -> Any:
        """Answer a pending forecast, in whichever group it was dealt."""
        with self.guard:
            return self._owner_of(id).resolve(id, y_true, time=time)

    def cancel(self, id: Any) -> None:
        with self.guard:
            self._owner_of(id).cancel(id)

    def reset_alarms(self) -> None:
        for member in members_of(self):
            member.reset_alarms()

    def release_held(self) -> None:
        for member in members_of(self):
            member.release_held()

    def _owner_of(self, id: Any) -> Any:
        if not hasattr(self.template, "resolve"):
            raise BadValueError(f"a {type(self.template).__name__} has no pending forecasts")
        entries = self.directory.get(values.identifier(id, "id"))
        if entries is None:
            raise self.template.in_flight.unknown(id)
        if len(entries) > 1:
            groups = [entry.owner.group for entry in entries]
            raise BadValueError(f"the id {shown(id)} is pending in several groups: {shown(groups)}")
        return entries[0].owner

    def __repr__(self) -> str:
        return f"<{self.describe()}: {len(self)} groups>"

    def _check_room(self, keys: list[Any]) -> None:
        if len(self._groups) + sum(key not in self._groups for key in keys) > limits.NAMES:
            raise LimitError(f"more than the limit of {limits.NAMES:,} distinct groups")

    @classmethod
    def _empty_like(cls, state: GroupByState) -> Self:
        return cls(from_state(state.template), state.by)

    def _dump(self) -> GroupByState:
        groups = [(saved_id(key), member.state()) for key, member in self.items()]
        return GroupByState(self.template.state(), list(self.by), groups)

    def _check_state(self, state: GroupByState) -> None:
        groups = {values.identifier(restored_id(key), ""): group for key, group in state.groups}
        self._check_room(list(groups))
        for key in groups.keys() & self._groups.keys():
            self._groups[key]._check_state(groups[key])

    def _check_reading(self, ours: Ledger, theirs: Ledger) -> None:
        self.template._check_reading(ours, theirs)

    def _add_state(self, state: GroupByState) -> None:
        for key, group in state.groups:
            self[restored_id(key)]._add_state(group)

    def _reset_order(self) -> None:
        for member in self._groups.values():
            member._reset_order()

    def _restore_order(self, state: GroupByState) -> None:
        for key, group in state.groups:
            self[restored_id(key)]._restore_order(group)


def template_of(accumulator: Any) -> Any:
    """An accumulator of the kind that takes the records."""
    return accumulator.template if isinstance(accumulator, GroupBy) else accumulator


def members_of(accumulator: Any) -> list[Any]:
    is_grouped = isinstance(accumulator, GroupBy)
    return [member for _, member in accumulator.items()] if is_grouped else [accumulator]


def order_of(key: Any) -> tuple[Any, ...]:
    if isinstance(key, tuple):
        return 2, [order_of(part) for part in key]
    if isinstance(key, str):  # shorter numbers first, so that "9" comes before "10"
        return 1, not key.isdecimal(), len(key) * key.isdecimal(), key
    return (0, key) if isinstance(key, int) else order_of(str(key))
