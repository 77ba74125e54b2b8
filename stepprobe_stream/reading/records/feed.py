"""What every kind of record shares: finding its fields and its group, and the loop over rows."""

from typing import Any

from msgspec.structs import replace

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import (
    BadValueError,
    LimitError,
    MissingFieldError,
    NeedsOrderError,
    UsageError,
)
from stepprobe_stream.core.fields import folded, names_in
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.groups import GroupBy, members_of, template_of
from stepprobe_stream.reading.formats.batch import Batch, Schema
from stepprobe_stream.reading.options import FILE, UNKNOWN, Options
from stepprobe_stream.reading.records.ended import EndedIds

NAN = float("nan")
MOST_IN_FLIGHT = limits.IN_FLIGHT
MOST_SPELLINGS = 10 * limits.NAMES


class Group:
    """What a record says of its group: a value for each field, or None where it says nothing."""

    def __init__(self, stated: tuple[str | None, ...]) -> None:
        self.stated = stated
        self.member: Any = None  # made only for a record that is good


class Feed:
    """A subclass says what it wants with `want`, and supplies `bind` and `take_row`."""

    def __init__(self, accumulator: Any, options: Options) -> None:
        self.accumulator, self.options, self.scale = accumulator, options, options.scale
        self.by: tuple[str, ...] = accumulator.by if isinstance(accumulator, GroupBy) else ()
        if isinstance(accumulator, GroupBy) and not self.by:
            raise UsageError(
                "to read records into a GroupBy, name their fields: GroupBy(..., by=...)"
            )
        self.directory = accumulator.directory if self.by else None
        self.whole = Group(())
        self.whole.member = accumulator
        self.shared: Group | None = None  # the group of every row, if the batch names none
        self.groups: dict[Any, Any] = {}  # a tree of cells as written, with groups as leaves
        self.spellings = self.row = self.in_range = 0
        self.ended = EndedIds(accumulator.ledger)
        self.labels, self.time_name, self.filter = options.labels(), options.time, ABSENT
        self.registry, self.when = template_of(accumulator).in_flight, NAN
        self.expires = template_of(accumulator).settings.get("expire_after") is not None
        self.is_part = self.refuses_events = self.has_met_events = False
        self.countdowns: dict[Any, int] | None = None  # the records until each member is `due`
        self.due: Any = None
        # Where ids are in flight already, the records may all be events that name few fields.
        self.began_with_ids = any(member.in_flight.entries for member in members_of(accumulator))

    def want(self, schema: Schema, optional: tuple[str, ...], needed: tuple[str, ...]) -> None:
        """Ask for the event, id and time, these fields, and the groups', which may be `optional`.

        `needed` are those that the user named, and without which a record is rejected.
        """
        groups = [name for name in self.by if name not in optional]
        named = tuple(filter(None, (*schema.named, self.time_name, *groups)))
        self.schema = replace(
            schema,
            names=("event", "id", self.time_name or "", *schema.names, *self.by),
            options=dict.fromkeys(self.by, "--by")
            | {self.time_name or "": "--time"}
            | schema.options,
            named=named,
            categories=("event", *schema.categories, *self.by),
        )
        # The fields that no record has had, each with those that one had instead.
        self.unseen: dict[str, list[str]] = {name: [] for name in (*named, *needed)}

    def refuse(self, *options: str) -> None:
        for name in options:
            if getattr(self.options, name):
                raise UsageError(
                    f"{name} has no meaning for {template_of(self.accumulator).describe()}"
                )

    def given_by(self, input: Any) -> tuple[dict[str, Any], dict[str, str]]:
        """The values that an input gives to records that lack them, and to all its records."""
        partition = {folded(key): value for key, value in input.partition().items()}
        defaults = {
            n: partition[folded(n)]
            for n in self.schema.names
            if partition and folded(n) in partition
        }
        if FILE in self.by:
            defaults.setdefault(FILE, input.label)
        return defaults, self.options.overrides | (
            {FILE: input.name} if self.options.by_file else {}
        )

    def load(self, batch: Batch, defaults: dict[str, Any], overrides: dict[str, str]) -> None:
        """Make `batch` the one that `take` works through."""
        size, self.problems, self.columns = len(batch.numbers), batch.problems, []
        for at, name in enumerate(self.schema.names):
            column = [overrides[name]] * size if name in overrides else batch.column(at)
            if name in defaults:
                column = [defaults[name] if c is ABSENT else c for c in column or [ABSENT] * size]
            if name in self.unseen and column and column.count(ABSENT) < size:
                del self.unseen[name]
            self.columns.append(column)
        self.group_columns = self.columns[len(self.columns) - len(self.by) :]
        self.shared = None
        if size and not any(self.group_columns):
            self.shared = self.group(0) if self.by else self.whole
        for name in self.schema.named if size and 0 not in self.problems else ():
            if self.unseen.get(name) == []:
                self.unseen[name] = names_in(batch.record_at(0))
        self.events, self.ids, self.times = self.columns[:3]
        self.bind(batch, self.columns[3 : len(self.columns) - len(self.by)])

    def take(self, start: int, stop: int) -> BadValueError | None:
        """Take rows until `row` is `stop`, a member is `due`, or a bad row gives an error."""
        self.row, self.due = start, None
        try:
            while self.row < stop and self.due is None:
                if self.problems and self.row in self.problems:
                    raise BadValueError(self.problems[self.row])
                if self.time_name is not None:
                    cell = needed(self.times, self.row, self.time_name, "--time")
                    is_first = self.when != self.when
                    self.when = values.cell_moment(cell, self.time_name)
                    if is_first and isinstance(cell, str):
                        self.refuse_day_number()
                scored = self.take_row(self.row)
                self.row += 1
                if self.countdowns is not None and scored is not None:
                    left = self.countdowns[scored] = self.countdowns.get(scored, 1) - 1
                    self.due = scored if left <= 0 else None
        except BadValueError as error:
            return error
        return None

    def refuse_day_number(self) -> None:
        """A spreadsheet counts days, and its years 2000 to 2100 would pass for one day of 1970."""
        if 36_526 <= self.when < 73_051 and not self.accumulator.clock.times_given:
            raise LimitError(
                f"{self.time_name} is {self.when:g}, which looks like a spreadsheet's day number; "
                "save the dates as ISO 8601 text"
            )

    def group(self, row: int) -> Group:
        if self.shared is not None:
            return self.shared
        node = self.groups
        for column in self.group_columns:
            node = node.get(spelling(cell_at(column, row)))  # type: ignore[assignment]
            if node is None:
                return self.new_group([cell_at(column, row) for column in self.group_columns])
        return node  # type: ignore[return-value]

    def new_group(self, cells: list[Any]) -> Group:
        group = Group(tuple(map(self.group_value, cells, self.by)))
        if self.spellings < MOST_SPELLINGS:
            self.spellings += 1
            node = self.groups
            for cell in cells[:-1]:
                node = node.setdefault(spelling(cell), {})
            node[spelling(cells[-1])] = group
        return group

    def group_value(self, cell: Any, field: str) -> str | None:
        return values.cell_name(cell, field)

    def member(self, row: int) -> Any:
        """The accumulator of a row's group. Called last, so that a bad row makes no group."""
        group = self.group(row)
        if group.member is None:
            key = tuple([value or UNKNOWN for value in group.stated])
            group.member = self.accumulator[key[0] if len(key) == 1 else key]
        return group.member

    def entries(self, key: Any) -> list[Any] | None:
        """What is in flight under an id, in any group, once what is due has expired."""
        found = self.found(key)
        for entry in list(found) if found and self.expires else ():
            entry.owner.tick(self.when)
        return self.found(key) if self.expires else found

    def found(self, key: Any) -> list[Any] | None:
        if self.directory is not None:
            return self.directory[key] if key in self.directory else None  # noqa: SIM401 - quicker
        entry = self.accumulator.in_flight.entries.get(key)
        return None if entry is None else [entry]

    def make_room(self) -> None:
        """The limit on ids in flight holds for all groups together."""
        if self.directory is not None and len(self.directory) >= MOST_IN_FLIGHT:
            oldest = next(iter(self.directory.values()))[0]
            oldest.owner.in_flight.expire(oldest)

    def check_filter(self, cell: Any) -> None:
        """lm-evaluation-harness writes each document once for each of its task's filters."""
        if "filter" not in self.by and cell != self.filter:
            if self.is_part:  # it cannot know what the other parts hold
                raise NeedsOrderError
            if self.filter is not ABSENT:
                raise LimitError("the samples have several values of filter; add --by filter")
            self.filter = cell

    def event_at(self, row: int, events: frozenset[str]) -> str | None:
        event = cell_at(self.events, row)
        if not isinstance(event, str):
            return None
        if event not in events and (event := event.strip().lower()) not in events:
            return None
        if self.refuses_events:
            raise NeedsOrderError
        self.has_met_events = True
        return event

    def keeps_problems(self) -> bool:
        return False

    def missing_fields(self) -> dict[str, list[str]]:
        """The fields that the user named and that no record has had, with some that one had."""
        return self.unseen

    def bind(self, batch: Batch, columns: list[Any]) -> None:
        """Prepare the columns of the fields that were wanted for `take_row`."""

    def take_row(self, row: int) -> Any:
        """Count a row and return the accumulator that scored it, or raise and change nothing."""
        raise NotImplementedError

    def take_whole(self, batch: Batch) -> bool:
        """Count a batch at once, column by column, if no row needs more than that."""
        return False

    def lose_row(self, row: int) -> None:
        """React to a row's rejection."""


def cell_at(column: list[Any] | None, row: int) -> Any:
    return ABSENT if column is None else column[row]


def needed(column: list[Any] | None, row: int, name: str, option: str) -> Any:
    cell = cell_at(column, row)
    if cell is ABSENT:
        raise MissingFieldError(name, option)
    return cell


def spelling(cell: Any) -> Any:
    """A dict key for a cell. As keys 1, 1.0 and true are equal, and a list is not allowed."""
    if type(cell) is str or type(cell) is int or cell is None or cell is ABSENT:
        return cell
    return (repr(cell),)
