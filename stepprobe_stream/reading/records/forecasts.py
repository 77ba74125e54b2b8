"""Forecast records, the events that freeze and resolve one, and records with two forecasts."""

from types import NoneType
from typing import Any

import msgspec

from stepprobe_stream.core import values
from stepprobe_stream.core.errors import MissingFieldError, UsageError
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.forecasts.scorer import DEFAULT_PROVENANCE
from stepprobe_stream.groups import template_of
from stepprobe_stream.reading.formats.batch import Batch, Schema
from stepprobe_stream.reading.options import USUAL, Options
from stepprobe_stream.reading.records import feed
from stepprobe_stream.reading.records.feed import Feed

EVENTS = frozenset(["forecast", "outcome", "cancel"])


class ForecastFeed(Feed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        if len(options.p) > 1:
            raise UsageError("--p was given twice; to compare two forecasters, use compare")
        self.p_name = p = options.p[0] if options.p else USUAL["p"]
        self.y_name = y = options.outcome or USUAL["outcome"]
        self.check_name = options.check or USUAL["check"]
        self.provenance_name = options.provenance or USUAL["provenance"]
        names = (p, y, self.check_name, self.provenance_name)
        schema = Schema(
            names=(*names, "event", "id"),
            headers=((p, y), ("event", "id", p), ("event", "id", y)),
            options=dict(zip(names, ["--p", "--outcome", "--check", "--provenance"], strict=True)),
            checks=checks_of((p,), y, self.scale),
            named=tuple(filter(None, [options.check, options.provenance])),
            numbers=(p,),
            categories=(self.provenance_name, "event"),
        )
        self.want(schema, (self.provenance_name,), (*options.p, *filter(None, [options.outcome])))
        self.last_cell, self.last_provenance = ABSENT, DEFAULT_PROVENANCE
        self.registry = template_of(accumulator).in_flight

    def bind(self, batch: Batch) -> None:
        self.ps = as_numbers(self.columns[0])
        self.ys, self.checks, self.provenances, self.events, self.ids = self.columns[1:6]

    def take_row(self, row: int) -> Any:
        if self.events is not None and (event := self.event_at(self.events, row, EVENTS)):
            key = values.cell_id(feed.cell_at(self.ids, row))
            return self.freeze(key, row) if event == "forecast" else self.release(key, event, row)
        p = values.cell_probability(
            needed(self.ps, row, self.p_name, "--p"), self.p_name, self.scale
        )
        y = values.cell_outcome(needed(self.ys, row, self.y_name, "--outcome"), self.y_name)
        is_check, provenance = self.check_at(row), self.provenance_at(row)
        tracker = self.member(row)
        if p != p or y != y:
            tracker.unscored += 1
        else:
            tracker.record(y, p, is_check, tracker.slot_of(provenance))
        self.in_range += p == p
        return tracker

    def freeze(self, key: Any, row: int) -> None:
        p = values.cell_probability(
            needed(self.ps, row, self.p_name, "--p"), self.p_name, self.scale
        )
        is_check, provenance = self.check_at(row), self.provenance_at(row)
        if self.entries(key):
            raise self.registry.taken(key)
        tracker = self.member(row)
        if p != p:
            tracker.unscored += 1
            self.ended.ignore(key)
            return
        self.make_room()
        tracker.hold(key, p, is_check, provenance)
        self.in_range += 1

    def release(self, key: Any, event: str, row: int) -> Any:
        y = 0.0
        if event == "outcome":
            y = values.cell_outcome(needed(self.ys, row, self.y_name, "--outcome"), self.y_name)
        entries = self.entries(key)
        if self.ended.ignored and self.ended.stop_ignoring(key) and not entries:
            return None
        if not entries:
            raise self.registry.unknown(key)
        tracker = entries[0].owner
        if event == "cancel" or y != y:
            tracker.cancel(key)
            tracker.cancelled -= y != y
            tracker.unscored += y != y
        else:
            tracker.resolve(key, y)
        return tracker

    def check_at(self, row: int) -> bool:
        return self.checks is not None and values.cell_flag(self.checks[row], self.check_name)

    def provenance_at(self, row: int) -> str:
        return self.provenance_of(feed.cell_at(self.provenances, row))

    def provenance_of(self, cell: Any) -> str:
        if cell is not self.last_cell:  # the decoders give one object for each spelling
            self.last_provenance = (
                values.cell_keyword(cell, self.provenance_name) or DEFAULT_PROVENANCE
            )
            self.last_cell = cell
        return self.last_provenance

    def group_value(self, cell: Any, field: str) -> str | None:
        is_provenance = field == self.provenance_name
        return self.provenance_of(cell) if is_provenance else values.cell_name(cell, field)

    def take_whole(self, batch: Batch) -> bool:
        arrays = None if self.by or self.scale else batch.arrays()
        if arrays is None:
            return False
        import numpy as np

        from stepprobe_stream.forecasts.columns import ForecastColumns

        ps, ys, checks, provenances, events, _ = arrays
        if events is not None or type(ps) is tuple or type(provenances) not in (tuple, NoneType):
            return False
        try:  # text comes as its distinct cells, and a code for each row
            if type(ys) is tuple:
                ys = np.array([values.cell_outcome(cell, "") for cell in ys[0]]).take(ys[1])
            if type(checks) is tuple:
                checks = np.array([values.cell_flag(cell, "") for cell in checks[0]]).take(
                    checks[1]
                )
            columns = ForecastColumns.of(ys, ps, False if checks is None else checks, "")
            if provenances is not None:
                names = [self.provenance_of(cell) for cell in provenances[0]]
                columns = columns._replace(provenances=names, codes=provenances[1])
            columns.add_to(self.accumulator)
        except ValueError:  # nothing was counted; the rows will say what is wrong, and where
            return False
        self.unseen.clear()
        return True


class PairFeed(Feed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        if len(options.p) != 2:
            raise UsageError("a comparison needs two fields: --p FIRST --p SECOND")
        self.first, self.second = options.p
        self.y_name = options.outcome or USUAL["outcome"]
        names = (*options.p, self.y_name)
        flags = dict(zip(names, ["--p", "--p", "--outcome"], strict=True))
        checks = checks_of(options.p, self.y_name, self.scale)
        named = (*options.p, *filter(None, [options.outcome]))
        self.want(Schema(names, (names,), flags, checks, numbers=options.p), (), named)

    def bind(self, batch: Batch) -> None:
        self.ps, self.qs = as_numbers(self.columns[0]), as_numbers(self.columns[1])
        self.ys = self.columns[2]

    def take_row(self, row: int) -> Any:
        p = values.cell_probability(needed(self.ps, row, self.first, "--p"), self.first, self.scale)
        q = values.cell_probability(
            needed(self.qs, row, self.second, "--p"), self.second, self.scale
        )
        y = values.cell_outcome(needed(self.ys, row, self.y_name, "--outcome"), self.y_name)
        comparison = self.member(row)
        if p != p or q != q or y != y:
            comparison.unscored += 1
        else:
            comparison.record(y, p, q)
        self.in_range += p == p and q == q
        return comparison


def needed(column: list[Any] | None, row: int, name: str, option: str) -> Any:
    cell = ABSENT if column is None else column[row]
    if cell is ABSENT:
        raise MissingFieldError(name, option)
    return cell


def checks_of(p_names: tuple[str, ...], y_name: str, scale: str | None) -> dict[str, Any]:
    checks = dict.fromkeys(p_names, lambda cell: values.cell_probability(cell, "", scale))
    return checks | {y_name: lambda cell: values.cell_outcome(cell, "")}


def as_numbers(column: list[Any] | None) -> list[Any] | None:
    """A column of plain numbers as text, converted at once. Any other is left as it is."""
    if column and isinstance(column[0], str):
        try:
            return msgspec.convert(column, list[float], strict=False)
        except (msgspec.ValidationError, UnicodeError):
            pass
    return column
