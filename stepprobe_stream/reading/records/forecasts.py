"""Records of forecasts, whole or as the events that freeze and resolve one."""

import math
from array import array
from typing import Any

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, LimitError, UsageError
from stepprobe_stream.core.values import ABSENT
from stepprobe_stream.forecasts.classes import softmax
from stepprobe_stream.forecasts.scorer import DEFAULT_PROVENANCE, new_forecast
from stepprobe_stream.kinds import imported
from stepprobe_stream.reading.formats.batch import Batch, Schema
from stepprobe_stream.reading.formats.columns import Meaning, as_numbers
from stepprobe_stream.reading.options import LABELS, USUAL, Options
from stepprobe_stream.reading.records import feed
from stepprobe_stream.reading.records.feed import Feed

EVENTS = frozenset(["forecast", "outcome", "cancel"])
NO_TIME = array("d", [math.nan])


class DealingFeed(Feed):
    """A subclass supplies `score`, `freeze`, `outcome` and `resolve`. None is a blank."""

    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        self.weight_name = options.weight
        self.ys: Any = None
        self.weights: Any = None
        self.meanings: list[Meaning] = []  # of its fields, if it can take whole columns

    def take_row(self, row: int) -> Any:
        if self.events is None or (event := self.event_at(row, EVENTS)) is None:
            return self.score(row)
        key = values.cell_id(feed.cell_at(self.ids, row))
        if event == "forecast":
            return self.take_forecast(key, row)
        y = self.outcome(row) if event == "outcome" else None
        entries = self.entries(key)
        if self.ended.ignored and self.ended.stop_ignoring(key) and not entries:
            return None
        if not entries:
            raise self.registry.unknown(key)
        dealer = entries[0].owner
        if y is not None:
            self.resolve(dealer, entries[0], y)
        else:
            dealer.cancel(key)
            dealer.cancelled -= event == "outcome"
            dealer.unscored += event == "outcome"
        return dealer

    def take_forecast(self, key: Any, row: int) -> Any:
        if self.entries(key):
            raise self.registry.taken(key)
        forecast = self.freeze(row)
        dealer = self.member(row)
        if forecast is None:
            dealer.unscored += 1
            self.ended.ignore(key)
        else:
            self.make_room()
            dealer.deal(forecast, key, self.when)
            self.in_range += 1
        return dealer

    def weight_at(self, row: int) -> float:
        if self.weight_name is None:
            return 1.0
        return values.cell_weight(
            feed.needed(self.weights, row, self.weight_name, "--weight"), self.weight_name
        )

    def chance_at(self, column: Any, row: int, name: str) -> float:
        if column is not None and type(cell := column[row]) is float and self.scale is None:
            p = cell
            if 0.0 < p < 1.0:
                return p
        return values.cell_probability(feed.needed(column, row, name, "--p"), name, self.scale)

    def truth_at(self, row: int) -> float:
        if self.ys is not None and self.labels is None and isinstance(self.ys[row], bool):
            return 1.0 * (self.ys[row] is True)
        return values.cell_outcome(
            feed.needed(self.ys, row, self.y_name, "--outcome"), self.y_name, self.labels
        )

    def binary_schema(self, p_names: tuple[str, ...], more: dict[str, Any]) -> Schema:
        """`more` has the option and the usual name of each further field."""
        if len(self.options.outcome) > 1:
            raise UsageError("--outcome was given twice")
        self.y_name = y = self.options.outcome[0] if self.options.outcome else USUAL["outcome"]
        given = {option: getattr(self.options, option) for option in more}
        names = {option: given[option] or usual for option, usual in more.items()}
        checks = dict.fromkeys(p_names, lambda cell: values.cell_probability(cell, "", self.scale))
        return Schema(
            names=(*p_names, y, *names.values()),
            headers=((*p_names, y), ("event", "id", *p_names), ("event", "id", y)),
            options={name: f"--{option}" for option, name in names.items()}
            | dict.fromkeys(p_names, "--p")
            | {y: "--outcome"},
            checks=checks | {y: lambda cell: values.cell_outcome(cell, "", self.labels)},
            named=tuple(given.values()),
            numbers=p_names,
            flags=("" if self.labels else y, names.get("check", "")),
            categories=(names.get("provenance", ""),),
        )

    def binary_meanings(self, forecasters: int) -> list[Meaning]:
        scale, labels = self.scale, self.labels

        def truth(cell: Any) -> float:  # a blank may be a label, but a missing field is none
            return math.nan if cell is ABSENT else values.cell_outcome(cell, "", labels)

        chance = Meaning(lambda cell: values.cell_probability(cell, "", scale), -1 if scale else 1)
        return [*[chance] * forecasters, Meaning(truth)]

    def take_whole(self, batch: Batch) -> bool:
        is_plain = self.meanings and not (self.by or self.time_name or self.unseen)
        if not (is_plain and batch.numbers) or batch.problems or batch.column(0) is not None:
            return False
        try:
            self.add_columns(batch)
        except (BadValueError, LimitError):  # nothing was counted; the rows will say why, and where
            return False
        return True

    def doubles(self, batch: Batch, field: int) -> Any:
        """One of the schema's own fields. If no row has it, the one number that stands for that."""
        found = batch.doubles(3 + field, self.meanings[field])
        return self.meanings[field].of_cells([ABSENT]) if found is None else found

    def add_columns(self, batch: Batch) -> None:
        raise NotImplementedError

    def score(self, row: int) -> Any:
        raise NotImplementedError

    def freeze(self, row: int) -> Any:
        raise NotImplementedError

    def outcome(self, row: int) -> Any:
        y = self.truth_at(row)
        return y if y == y else None

    def resolve(self, dealer: Any, forecast: Any, y: Any) -> None:
        dealer.resolve(forecast.key, y, time=self.when if self.when == self.when else None)


class ForecastFeed(DealingFeed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        self.refuse("classes", "id")
        if len(options.p) > 1:
            raise UsageError("--p was given twice; to compare two forecasters, use compare")
        more = {"check": USUAL["check"], "provenance": USUAL["provenance"], "weight": ""}
        schema = self.binary_schema(options.p or (USUAL["p"],), more)
        self.p_name, _, self.check_name, self.provenance_name, _ = schema.names
        self.want(schema, (self.provenance_name,), (*options.p, *options.outcome))
        self.alone: Any = None if self.by else accumulator
        self.meanings = [
            *self.binary_meanings(1),
            Meaning(lambda cell: values.cell_flag(cell, "")),
            Meaning(self.slot_of),
            Meaning(lambda cell: values.cell_weight(cell, ""), limits.WEIGHT),
        ]

    def bind(self, batch: Batch, columns: list[Any]) -> None:
        self.ps = as_numbers(columns[0])
        self.ys, self.checks, self.provenances, self.weights = columns[1:]

    def score(self, row: int) -> Any:
        p, y = self.chance_at(self.ps, row, self.p_name), self.truth_at(row)
        is_check = self.check_at(row)
        provenance = self.provenance_of(
            ABSENT if self.provenances is None else self.provenances[row]
        )
        weight = self.weight_at(row) if p == p and y == y else 1.0
        tracker = self.member(row) if self.alone is None else self.alone
        if p != p or y != y:
            tracker.unscored += 1
        else:
            tracker.record(y, p, weight, is_check, tracker.slot_of(provenance), self.when)
        self.in_range += p == p
        return tracker

    def freeze(self, row: int) -> Any:
        p = self.chance_at(self.ps, row, self.p_name)
        is_check = self.check_at(row)
        provenance = self.provenance_of(feed.cell_at(self.provenances, row))
        if p != p:
            return None
        forecast = new_forecast(p, self.weight_at(row))
        tracker = self.member(row)
        forecast.is_check, forecast.slot = is_check, tracker.slot_of(provenance)
        return forecast

    def resolve(self, dealer: Any, forecast: Any, y: Any) -> None:
        tracker = dealer
        tracker.release(forecast.key, y, self.when)

    def check_at(self, row: int) -> bool:
        return self.checks is not None and values.cell_flag(self.checks[row], self.check_name)

    def provenance_of(self, cell: Any) -> str:
        name = None if cell is ABSENT else values.cell_keyword(cell, self.provenance_name)
        return name or DEFAULT_PROVENANCE

    def group_value(self, cell: Any, field: str) -> str | None:
        is_provenance = field == self.provenance_name
        return self.provenance_of(cell) if is_provenance else values.cell_name(cell, field)

    def slot_of(self, cell: Any) -> int:
        return self.alone.slot_of(self.provenance_of(cell))  # type: ignore[no-any-return]

    def add_columns(self, batch: Batch) -> None:
        ps, ys, checks = self.doubles(batch, 0), self.doubles(batch, 1), self.doubles(batch, 2)
        weights = self.doubles(batch, 4) if self.weight_name else array("d", [1.0])
        slots = self.doubles(batch, 3)  # last, so that no bad row makes a slot
        self.alone.add_rows((ys, ps, weights, checks, slots), NO_TIME, len(ps), None)


class PairFeed(DealingFeed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        self.refuse("classes", "id", "weight")
        if len(options.p) != 2:
            raise UsageError("a comparison needs two fields: --p FIRST --p SECOND")
        self.first, self.second = options.p
        self.want(self.binary_schema(options.p, {}), (), (*options.p, *options.outcome))
        self.meanings = self.binary_meanings(2)

    def add_columns(self, batch: Batch) -> None:
        ps, qs, ys = self.doubles(batch, 0), self.doubles(batch, 1), self.doubles(batch, 2)
        self.accumulator.add_rows(ys, ps, qs, NO_TIME)

    def bind(self, batch: Batch, columns: list[Any]) -> None:
        self.ps, self.qs, self.ys = as_numbers(columns[0]), as_numbers(columns[1]), columns[2]

    def score(self, row: int) -> Any:
        p, q = self.chance_at(self.ps, row, self.first), self.chance_at(self.qs, row, self.second)
        y = self.truth_at(row)
        comparison = self.member(row)
        if p != p or q != q or y != y:
            comparison.unscored += 1
        else:
            comparison.record(y, p, q, self.when)
        self.in_range += p == p and q == q
        return comparison

    def freeze(self, row: int) -> Any:
        forecast = new_forecast(self.chance_at(self.ps, row, self.first), 1.0)
        forecast.details = self.chance_at(self.qs, row, self.second)
        return None if math.isnan(forecast.p + forecast.details) else forecast


class ClassFeed(DealingFeed):
    def __init__(self, accumulator: Any, options: Options) -> None:
        super().__init__(accumulator, options)
        self.refuse("check", "provenance", "id", *LABELS)
        self.reader = imported("reading.records.classes:ClassCells")(options)
        self.p_names, self.y_names = options.p or ("probabilities",), options.outcome or ("label",)
        ps, ys = self.p_names, self.y_names
        self.is_plain = len(ps) == len(ys) == 1 and not options.classes and self.scale != "percent"
        harness = ("filtered_resps", "target", "filter") if not options.p else ("", "", "")
        flags = (
            dict.fromkeys(ps, "--p")
            | dict.fromkeys(ys, "--outcome")
            | {options.weight or "": "--weight"}
        )
        headers = ((*ps, *ys), ("event", "id", *ps), ("event", "id", *ys), harness[:2])
        checks = dict.fromkeys(ps * (len(ps) > 1), lambda cell: values.cell_number(cell, ""))
        names = (*ps, *ys, *harness, options.weight or "")
        schema = Schema(
            names, headers[: 3 + (not options.p)], flags, checks, (options.weight or "",)
        )
        self.want(schema, ("filter",), (*options.p, *options.outcome))

    def bind(self, batch: Batch, columns: list[Any]) -> None:
        count = len(self.p_names)
        self.p_columns = [as_numbers(column) for column in columns[:count]]
        self.y_columns = columns[count:-4]
        self.harness_columns = columns[-4:-1]
        self.weights = columns[-1]

    def score(self, row: int) -> Any:
        if self.is_plain and (scored := self.score_as_written(row)) is not None:
            return scored
        y_pred, y_true = self.forecast_at(row), self.outcome(row)
        if y_pred is not None and y_true is not None:
            y_true, weight = self.reader.truth(y_true, y_pred), self.weight_at(row)
            y_pred = self.reader.checked(y_pred) if self.by else y_pred  # a bad row makes no group
            tracker = self.member(row)
            tracker.score(y_true, y_pred, weight, self.when, None)
        else:
            tracker = self.member(row)
            tracker.unscored += 1
        self.in_range += y_pred is not None
        return tracker

    def score_as_written(self, row: int) -> Any:
        """The usual record needs no converting. None leaves any other to the general path."""
        cell, label = feed.cell_at(self.p_columns[0], row), feed.cell_at(self.y_columns[0], row)
        tracker = self.group(row).member
        if tracker is None:
            return None
        if type(cell) is dict and type(label) is str and self.scale is None:
            if not (label in cell and cell.keys() <= tracker.classes.rows.keys()):
                return None
        elif type(cell) is not list or type(label) is not int:
            return None
        elif self.scale is not None:
            if set(map(type, cell)) != {float}:
                return None
            cell = softmax(cell)
        try:
            tracker.score(label, cell, self.weight_at(row), self.when, None)
        except BadValueError:
            return None
        self.in_range += 1
        return tracker

    def freeze(self, row: int) -> Any:
        if (y_pred := self.forecast_at(row)) is None:
            return None
        forecast = new_forecast(0.0, self.weight_at(row))
        forecast.details = self.reader.checked(y_pred)
        return forecast

    def outcome(self, row: int) -> Any:
        if self.is_from_harness(row) and not self.options.outcome:
            return self.reader.outcome(
                [feed.needed(self.harness_columns[1], row, "target", "--outcome")]
            )
        named = zip(self.y_columns, self.y_names, strict=True)
        return self.reader.outcome(
            [feed.needed(column, row, name, "--outcome") for column, name in named]
        )

    def resolve(self, dealer: Any, forecast: Any, y: Any) -> None:
        DealingFeed.resolve(self, dealer, forecast, self.reader.truth(y, forecast.details))

    def is_from_harness(self, row: int) -> bool:
        has_samples = feed.cell_at(self.harness_columns[0], row) is not ABSENT
        return has_samples and feed.cell_at(self.p_columns[0], row) is ABSENT

    def forecast_at(self, row: int) -> Any:
        if self.is_from_harness(row):
            self.check_filter(feed.cell_at(self.harness_columns[2], row))
            return self.reader.from_harness(self.harness_columns[0][row])
        if len(self.p_names) == 1:
            return self.reader.forecast(feed.needed(self.p_columns[0], row, self.p_names[0], "--p"))
        named = zip(self.p_columns, self.p_names, strict=True)
        return self.reader.forecast(
            [feed.needed(column, row, name, "--p") for column, name in named]
        )
