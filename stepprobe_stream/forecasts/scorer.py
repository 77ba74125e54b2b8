"""The calls of the forecast accumulators that run once per forecast."""

import math
from typing import Any

from msgspec import Struct

from stepprobe_stream import inference
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.order import Entry, Guard, InFlight, Window
from stepprobe_stream.core.state.schema import DriftState
from stepprobe_stream.forecasts import sums
from stepprobe_stream.forecasts.sums import EVIDENCE_AXIS, Axis, Bins, ForecastSums

DEFAULT_PROVENANCE = "duel"
BLOCK = 64
BRIER, LOG_LOSS, SKILL = 0, 1, 2


class Losses(Struct, frozen=True, gc=False):
    """One resolved forecast's own scores. `log_loss` is its surprise, in nats."""

    p: float
    brier: float
    log_loss: float


class Forecast(Entry):
    """One that waits for its outcome."""

    p: float
    is_check: bool
    slot: int


class ForecastScorer:
    """The compiled half of `ForecastTracker`. See `Guard` for why `idle` may skip the lock."""

    def __init__(self, axis: Axis) -> None:
        self.guard = Guard()
        self.sums = ForecastSums(axis)
        self.recent: Window | None = None
        self.alarm: DriftAlarm | None = None
        self.in_flight = InFlight("forecast", "pending")
        self.spellings: dict[str, int] = {}  # provenance as given, to its slot
        self.first_slot, self.first_spelling = 0, object()
        self.unscored = self.cancelled = 0

    def update(
        self, y_true: Any, y_pred: Any, random_check: Any = False, provenance: str = "duel"
    ) -> None:
        """Score one forecast: `y_true` is true, false or 0.5 for a tie, `y_pred` a probability."""
        p = values.probability(y_pred, "y_pred")
        y = values.outcome(y_true, "y_true")
        is_check = values.flag(random_check, "random_check")
        self.record(y, p, is_check, self.slot_of(provenance))

    def forecast(
        self, id: Any, y_pred: Any, random_check: Any = False, provenance: str = "duel"
    ) -> None:
        """Freeze a forecast and its tags under `id`, until `resolve` or `cancel`."""
        self.hold(
            id,
            values.probability(y_pred, "y_pred"),
            values.flag(random_check, "random_check"),
            provenance,
        )

    def hold(self, id: Any, p: float, is_check: bool, provenance: Any) -> None:
        forecast = Forecast.__new__(Forecast)
        forecast.name(id, values.identifier(id, "id"), self)
        forecast.p, forecast.is_check, forecast.slot = p, is_check, self.slot_of(provenance)
        if self.guard.idle:
            self.in_flight.add(forecast)
        else:
            with self.guard:
                self.in_flight.add(forecast)

    def resolve(self, id: Any, y_true: Any) -> Losses:
        """Score the forecast frozen under `id`, and return its own losses."""
        key = values.identifier(id, "id")
        y = values.outcome(y_true, "y_true")
        if self.guard.idle:
            p = self.settle(key, y)
        else:
            with self.guard.mutex:
                p = self.settle(key, y)
        return Losses(p, sums.brier_of(y, p), 0.0 - math.log(sums.likelihood_of(y, p)))

    def cancel(self, id: Any) -> None:
        """Drop the forecast frozen under `id`. It enters no score."""
        with self.guard:
            self.in_flight.remove(self.in_flight.get(values.identifier(id, "id")))
            self.cancelled += 1

    @property
    def n(self) -> int:
        return self.sums.overall.count(0)

    @property
    def check_n(self) -> int:
        return self.sums.checks.count(0)

    @property
    def pending(self) -> int:
        return len(self.in_flight.entries)

    @property
    def brier(self) -> float | None:
        return self.read(False, BRIER)

    @property
    def log_loss(self) -> float | None:
        return self.read(False, LOG_LOSS)

    @property
    def skill(self) -> float | None:
        return self.read(False, SKILL)

    @property
    def check_brier(self) -> float | None:
        return self.read(True, BRIER)

    @property
    def check_log_loss(self) -> float | None:
        return self.read(True, LOG_LOSS)

    @property
    def check_skill(self) -> float | None:
        return self.read(True, SKILL)

    def read(self, of_checks: bool, score: int) -> float | None:
        if self.guard.idle:
            return self.derive(of_checks, score)
        with self.guard.mutex:
            return self.derive(of_checks, score)

    def derive(self, of_checks: bool, score: int) -> float | None:
        scores = self.sums.checks if of_checks else self.sums.overall
        if score == BRIER:
            return scores.brier(0)
        return scores.skill(0) if score == SKILL else scores.log_loss(0)

    def slot_of(self, provenance: Any) -> int:
        if provenance is self.first_spelling:  # most callers only ever have one
            return self.first_slot
        slot = self.spellings.get(provenance) if type(provenance) is str else None
        if slot is None:
            name = values.keyword(provenance, "provenance") or DEFAULT_PROVENANCE
            with self.guard:
                slot = self.sums.slot_of(name)
                if not self.spellings:
                    self.first_slot, self.first_spelling = slot, provenance
                if len(self.spellings) < 2 * limits.NAMES:
                    self.spellings[provenance] = slot
        return slot

    def record(self, y: float, p: float, is_check: bool, slot: int) -> None:
        if self.guard.idle:
            self.add(y, p, is_check, slot)
        else:
            with self.guard.mutex:
                self.add(y, p, is_check, slot)

    def add(self, y: float, p: float, is_check: bool, slot: int) -> None:
        self.sums.add(y, p, is_check, slot)
        if self.recent is not None:
            self.recent.push((y, p, is_check))
        if self.alarm is not None:
            self.alarm.add(y, p, self.sums.overall.count(0))

    def settle(self, key: Any, y: float) -> float:
        forecast = self.in_flight.get(key)
        self.in_flight.remove(forecast)
        self.add(y, forecast.p, forecast.is_check, forecast.slot)
        return forecast.p  # type: ignore[no-any-return]

    def add_rows(self, columns: tuple[Any, ...], rows: int, summed: Any) -> None:
        """Take checked rows. Where they are `summed` already, only the last need be given."""
        with self.guard:
            n = self.sums.overall.count(0) + rows - len(columns[1])
            if summed is None:
                self.sums.add_rows(columns[0], columns[1], columns[2], columns[3])
            else:
                self.sums.check_room(summed.provenances)
                self.sums.add_state(summed)
            if self.recent is not None or self.alarm is not None:
                self.follow_rows(columns[0], columns[1], columns[2], n, rows)

    def follow_rows(self, y_column: Any, p_column: Any, tags: Any, n: int, rows: int) -> None:
        ys, ps, checks = values.doubles(y_column), values.doubles(p_column), values.doubles(tags)
        given, check_step = len(p_column), len(tags) > 1
        if self.recent is not None and rows > given:
            self.recent.skip(rows - given)
        for row in range(given):
            y, p = ys[row], values.clamped(ps[row])
            if self.recent is not None:
                self.recent.push((y, p, checks[row * check_step] != 0.0))
            if self.alarm is not None:
                self.alarm.add(y, p, n + row + 1)


class PairedScorer:
    """The compiled half of `Comparison`."""

    def __init__(self) -> None:
        self.guard = Guard()
        self.in_flight = InFlight("forecast", "pending")
        self.n = self.unscored = 0
        self.first_sum = self.second_sum = self.squared_difference = 0.0

    def update(self, y_true: Any, first: Any, second: Any) -> None:
        """Score two forecasts of one outcome."""
        p, q = values.probability(first, "first"), values.probability(second, "second")
        self.record(values.outcome(y_true, "y_true"), p, q)

    def record(self, y: float, p: float, q: float) -> None:
        if self.guard.idle:
            self.add(y, p, q)
        else:
            with self.guard.mutex:
                self.add(y, p, q)

    def add(self, y: float, p: float, q: float) -> None:
        self.n += 1
        self.first_sum += sums.brier_of(y, p)
        self.second_sum += sums.brier_of(y, q)
        self.squared_difference += (p - q) * (p - q)

    def add_rows(self, y_column: Any, first: Any, second: Any) -> None:
        ys, ps, qs = values.doubles(y_column), values.doubles(first), values.doubles(second)
        with self.guard:
            for row in range(len(y_column)):
                self.add(ys[row], values.clamped(ps[row]), values.clamped(qs[row]))


class DriftAlarm:
    """Starts a new bet on each alternative with every block, so old calm cannot hide a fault.

    The stakes add up to 1 over all time, which keeps the chance of a false alarm under alpha.
    """

    def __init__(self, alpha: float, since: int) -> None:
        self.alpha, self.since = alpha, since
        self.block = Bins(EVIDENCE_AXIS)
        self.filled = self.blocks = 0
        self.log_wealth: list[float] = []
        self.drift_at: int | None = None

    def add(self, y: float, p: float, n: int) -> None:
        self.block.add(y, p, 1.0)
        self.filled += 1
        if self.filled == BLOCK:
            self.close_block(n)

    def close_block(self, n: int) -> None:
        self.blocks += 1
        log_stake = math.log(1.0 / math.sqrt(self.blocks) - 1.0 / math.sqrt(self.blocks + 1))
        ratios = inference.log_likelihood_ratios(self.block.rows())
        for k in range(len(ratios)):
            carried = self.log_wealth[k] if self.log_wealth else -math.inf
            ratios[k] += inference.log_add(carried, log_stake)
        self.log_wealth = ratios
        if self.drift_at is None and inference.log_mean(ratios) >= -math.log(self.alpha):
            self.drift_at = n
        self.block = Bins(EVIDENCE_AXIS)
        self.filled = 0

    def dump(self) -> DriftState:
        return DriftState(
            self.block.dump(), self.blocks, self.log_wealth, self.drift_at, self.since
        )

    def restore(self, state: DriftState) -> None:
        self.block.add_state(state.block)
        self.filled, self.since = int(sum(state.block.counts)), state.since
        self.blocks, self.log_wealth, self.drift_at = state.blocks, state.log_wealth, state.drift_at
