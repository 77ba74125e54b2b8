"""The calls of the forecast accumulators that run once per forecast."""

import math
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.order import Entry, Ordered
from stepprobe_stream.core.state.schema import BinsState, DriftState
from stepprobe_stream.forecasts import sums
from stepprobe_stream.forecasts.binning import EVIDENCE_AXIS, Binning, even_axis
from stepprobe_stream.forecasts.sums import Bins
from stepprobe_stream.inference import Evidence

DEFAULT_PROVENANCE = "duel"
NAN = float("nan")
ONE: Any = 1.0  # the default weight, known by its identity
OUTCOMES = (0.0, 0.5, 1.0)  # so that a window's items share them
BLOCK = 64
IN_LINE, PASSED = 0, 1  # positions in `dealing.PLACES`
BRIER, LOG_LOSS, SKILL, ECE, VERDICT = 0, 1, 2, 3, 4


class Losses(Struct, frozen=True, gc=False):
    """One resolved forecast's own scores. `log_loss` is its surprise, in nats."""

    p: float
    brier: float
    log_loss: float


class Forecast(Entry):
    """One that was dealt. `y` is NaN until it is answered."""

    def begin(self, p: float, weight: float) -> None:
        self.p, self.weight, self.y = p, weight, NAN
        self.is_open, self.since = False, NAN  # until it is named
        self.is_check, self.slot, self.place, self.number = False, 0, IN_LINE, -1
        self.details: Any = None


def new_forecast(p: float, weight: float) -> Forecast:
    """Compiled, this is much quicker than a call of the class."""
    forecast = Forecast.__new__(Forecast)
    forecast.begin(p, weight)
    return forecast


class Dealer(Ordered):
    """Hands answers to `take` in the order dealt, since the quick ones are a biased sample.

    An unanswered forecast holds up those behind it until `patience` more have been dealt.
    """

    def __init__(self, patience: int) -> None:
        super().__init__("forecast", "pending")
        self.patience = patience
        self.line: list[Any] = []
        self.front = self.waiting = self.dealt = self.answers = self.late = 0
        self.unscored = self.cancelled = 0

    def cancel(self, id: Any) -> None:
        """Drop the forecast frozen under `id`. It enters no score."""
        with self.guard:
            self.in_flight.pop(values.identifier(id, "id"))
            self.cancelled += 1
            self.advance(False)

    def deal(self, forecast: Forecast, id: Any, when: float) -> None:
        forecast.name(id, id if type(id) is int else values.identifier(id, "id"), self)
        if self.is_bare(when):
            self.join(forecast)
        else:
            with self.guard:
                forecast.since = self.stamp(when)
                self.join(forecast)

    def join(self, forecast: Forecast) -> None:
        self.in_flight.add(forecast)
        forecast.number = self.dealt
        self.dealt += 1
        self.line.append(forecast)
        if len(self.line) > self.front + 1:
            self.advance(False)

    def answer(self, forecast: Forecast, y: float) -> None:
        """For one that has just been taken out of flight."""
        forecast.y = y
        self.answers += 1
        if forecast.place == IN_LINE:
            self.waiting += 1
            self.advance(False)
        elif forecast.place == PASSED:
            self.take(forecast)
            if forecast.number >= 0 and self.dealt - forecast.number > self.patience:
                self.late += 1
                if 100 * self.late > self.answers:
                    self.patience = min(2 * self.patience, limits.IN_FLIGHT)

    def advance(self, releases_all: bool) -> None:
        while self.front < len(self.line):
            first = self.line[self.front]
            if first.is_open and not releases_all and self.dealt - first.number <= self.patience:
                break
            first.place = PASSED
            self.front += 1
            if first.y == first.y:
                self.waiting -= 1
                self.take(first)
        self.trim()

    def trim(self) -> None:
        if self.front >= 64 and 2 * self.front >= len(self.line):
            del self.line[: self.front]
            self.front = 0

    def tick(self, when: float) -> float:
        when = Ordered.tick(self, when)
        self.advance(False)
        return when

    def take(self, forecast: Forecast) -> None:
        raise NotImplementedError


class BinaryScorer(Dealer):
    """Scores, and the alarms that watch them."""

    def __init__(self, binning: Binning, alpha: float, patience: int) -> None:
        super().__init__(patience)
        self.sums, self.evidence = binning.new_sums(), Bins(EVIDENCE_AXIS)
        self.weighed: Evidence | None = None
        self.alarm: DriftAlarm | None = None
        self.level, self.has_fine_bins = -math.log(alpha), binning.style == "quantile"

    @property
    def n(self) -> int:
        return self.sums.overall.count(0)

    @property
    def ece(self) -> Any:
        return self._ece if self.has_fine_bins else self.read(False, ECE)  # type: ignore[attr-defined]

    @property
    def miscalibrated(self) -> bool:
        return self.read(False, VERDICT) and not self.source.is_biased  # type: ignore[attr-defined]

    def read(self, of_checks: bool, score: int) -> Any:
        if self.is_bare(NAN):
            return self.derive(of_checks, score)
        with self.guard:
            self.refresh()
            return self.derive(of_checks, score)

    def derive(self, of_checks: bool, score: int) -> Any:
        scores = self.sums.checks if of_checks else self.sums.overall
        if score == BRIER:
            return scores.brier(0)
        if score == ECE:
            return scores.bins.calibration_error()
        if score == VERDICT:
            return self.reaches(self.level)
        return scores.skill(0) if score == SKILL else scores.log_loss(0)

    def weigh(self) -> Evidence:
        if self.weighed is None:
            self.weighed = Evidence()
        self.weighed.weigh(self.evidence.sums)
        return self.weighed

    def reaches(self, level: float) -> bool:
        return not self.sums.overall.weighted and self.weigh().reaches(level)

    def weighed_evidence(self) -> float:
        return self.weigh().log_evidence()

    def watch_drift(self, y: float, p: float) -> None:
        if self.alarm is not None and not self.sums.overall.weighted:
            self.alarm.add(y, p, self.sums.overall.count(0))

    def take(self, forecast: Forecast) -> None:
        self.evidence.count(forecast.y, forecast.p)
        self.watch_drift(forecast.y, forecast.p)

    def follow(self, y: float, p: float, weight: float, n: int, was_weighted: bool) -> bool:
        """Show the drift alarm the nth forecast, of a batch that is summed already."""
        is_weighted = was_weighted or weight != 1.0
        if self.alarm is not None and not is_weighted:
            self.alarm.add(y, p, n)
        return is_weighted

    def add_summed(self, state: Any, evidence: BinsState) -> None:
        self.sums.check_room(state.provenances)
        self.sums.add_state(state)
        self.evidence.add_state(evidence)


class ForecastScorer(BinaryScorer):
    """The compiled half of `ForecastTracker`."""

    def __init__(self, binning: Binning, alpha: float, patience: int) -> None:
        super().__init__(binning, alpha, patience)
        self.spellings: dict[str, int] = {}  # provenance as given, to its slot
        self.first_slot, self.first_spelling = 0, object()
        self.spare: Forecast | None = None  # done with; a duel loop need not allocate the next

    def update(
        self,
        y_true: Any,
        y_pred: Any,
        random_check: Any = False,
        provenance: str = "duel",
        *,
        weight: Any = ONE,
        time: Any = None,
    ) -> None:
        """Score one forecast: `y_true` is true, false or 0.5 for a tie, `y_pred` a probability."""
        p = chance_of_true(y_pred) if type(y_pred) is dict else values.probability(y_pred, "y_pred")
        y = values.outcome(y_true, "y_true")
        is_check = random_check is not False and values.flag(random_check, "random_check")
        amount = 1.0 if weight is ONE else values.weight(weight, "weight")
        when = NAN if time is None else values.moment(time, "time")
        if p == p:
            self.record(y, p, amount, is_check, self.slot_of(provenance), when)
        else:
            with self.guard:
                self.unscored += 1

    def forecast(
        self,
        id: Any,
        y_pred: Any,
        random_check: Any = False,
        provenance: str = "duel",
        *,
        weight: Any = ONE,
        time: Any = None,
    ) -> None:
        """Freeze a forecast and its tags under `id`, until `resolve` or `cancel`."""
        is_dict = type(y_pred) is dict and len(y_pred) > 0
        p = chance_of_true(y_pred) if is_dict else values.probability(y_pred, "y_pred")
        is_check = random_check is not False and values.flag(random_check, "random_check")
        amount = 1.0 if weight is ONE else values.weight(weight, "weight")
        self.hold(
            id,
            p,
            amount,
            is_check,
            provenance,
            NAN if time is None else values.moment(time, "time"),
        )

    def resolve(self, id: Any, y_true: Any, *, time: Any = None) -> Losses:
        """Score the forecast frozen under `id`, and return its own losses."""
        y = values.outcome(y_true, "y_true")
        when = NAN if time is None else values.moment(time, "time")
        p = self.release(id if type(id) is int else values.identifier(id, "id"), y, when)
        return Losses(p, sums.brier_of(y, p), 0.0 - math.log(sums.likelihood_of(y, p)))

    @property
    def brier(self) -> Any:
        return self.read(False, BRIER)

    @property
    def log_loss(self) -> Any:
        return self.read(False, LOG_LOSS)

    @property
    def skill(self) -> Any:
        return self.read(False, SKILL)

    @property
    def check_brier(self) -> Any:
        return self.read(True, BRIER)

    @property
    def check_log_loss(self) -> Any:
        return self.read(True, LOG_LOSS)

    @property
    def check_skill(self) -> Any:
        return self.read(True, SKILL)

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

    def record(
        self, y: float, p: float, weight: float, is_check: bool, slot: int, when: float
    ) -> None:
        if self.is_bare(when):
            self.add(y, p, weight, is_check, slot, when, True)
        else:
            with self.guard:
                self.add(y, p, weight, is_check, slot, self.timed(when), True)

    def add(
        self,
        y: float,
        p: float,
        weight: float,
        is_check: bool,
        slot: int,
        when: float,
        is_due: bool,
    ) -> None:
        """The alarms see it now if it `is_due`, and otherwise in its turn."""
        self.sums.add(y, p, weight, is_check, slot, self.evidence if is_due else None)
        if is_due:
            self.watch_drift(y, p)
        if self.recent is not None:
            self.remember(y, p, weight, is_check, when)

    def remember(self, y: float, p: float, weight: float, is_check: bool, when: float) -> None:
        halves = int(2.0 * y)
        self.recent.push((OUTCOMES[halves], p, is_check, ONE if weight == 1.0 else weight), when)

    def hold(
        self, id: Any, p: float, weight: float, is_check: bool, provenance: Any, when: float
    ) -> None:
        if self.spare is not None and self.guard.idle:  # so no other thread can take it too
            forecast, self.spare = self.spare, None
            forecast.begin(p, weight)
        else:
            forecast = new_forecast(p, weight)
        forecast.is_check, forecast.slot = is_check, self.slot_of(provenance)
        self.deal(forecast, id, when)

    def release(self, key: Any, y: float, when: float) -> float:
        if self.is_bare(when):
            return self.settle(key, y, when)
        with self.guard:
            return self.settle(key, y, self.timed(when))

    def settle(self, key: Any, y: float, when: float) -> float:
        forecast = self.in_flight.pop(key)
        is_due = forecast.place == IN_LINE and len(self.line) == self.front + 1  # it is alone there
        self.add(y, forecast.p, forecast.weight, forecast.is_check, forecast.slot, when, is_due)
        if is_due:
            self.answers, self.front, self.spare = self.answers + 1, self.front + 1, forecast
            self.trim()
        else:
            self.answer(forecast, y)
        return forecast.p  # type: ignore[no-any-return]

    def add_rows(self, columns: tuple[Any, ...], times: Any, rows: int, summed: Any) -> None:
        """Take checked rows. Where they are `summed` already, only the last need be given."""
        with self.guard:
            n = self.sums.overall.count(0) + rows - len(columns[1])
            was_weighted = self.sums.overall.weighted > 0
            if summed is None:
                self.sums.add_rows(columns, self.evidence)
            else:
                self.add_summed(summed[0], summed[1])
            if (
                self.recent is not None
                or self.alarm is not None
                or self.is_timed
                or times[0] == times[0]
            ):
                self.follow_rows(columns, times, n, rows, was_weighted)

    def follow_rows(
        self, columns: tuple[Any, ...], times: Any, n: int, rows: int, is_weighted: bool
    ) -> None:
        ys, ps, given = values.doubles(columns[0]), values.doubles(columns[1]), len(columns[1])
        weights, weight_step = values.doubles(columns[2]), len(columns[2]) > 1
        checks, check_step = values.doubles(columns[3]), len(columns[3]) > 1
        whens, time_step = values.doubles(times), len(times) > 1
        if self.recent is not None and rows > given:
            self.recent.skip(rows - given)
        for row in range(given):
            y, p, weight = ys[row], ps[row], weights[row * weight_step]
            when = self.timed(whens[row * time_step])
            if self.recent is not None:
                self.remember(y, p, weight, checks[row * check_step] != 0.0, when)
            is_weighted = self.follow(y, p, weight, n + row + 1, is_weighted)


def chance_of_true(by_class: dict[Any, Any]) -> float:
    """From river's dict. NaN if it is empty, as an untrained model's is."""
    if len(by_class) != (True in by_class) + (False in by_class):
        raise BadValueError(
            f"y_pred must have the keys True and False, not {shown(list(by_class))}"
        )
    return values.probability(by_class.get(True, 0.0), "y_pred") if by_class else NAN


class PairedScorer(Dealer):
    """The compiled half of `Comparison`."""

    def __init__(self, patience: int) -> None:
        super().__init__(patience)
        self.n = self.differing = 0
        self.first_sum = self.second_sum = 0.0
        self.squared_difference = self.squared_brier_difference = 0.0

    def update(self, y_true: Any, first: Any, second: Any, *, time: Any = None) -> None:
        """Score two forecasts of one outcome."""
        p, q = values.probability(first, "first"), values.probability(second, "second")
        y = values.outcome(y_true, "y_true")
        when = NAN if time is None else values.moment(time, "time")
        self.record(y, p, q, when)

    def forecast(self, id: Any, first: Any, second: Any, *, time: Any = None) -> None:
        """Freeze both forecasts under `id`, until `resolve` or `cancel`."""
        forecast = new_forecast(values.probability(first, "first"), 1.0)
        forecast.details = values.probability(second, "second")
        self.deal(forecast, id, values.moment(time, "time"))

    def resolve(self, id: Any, y_true: Any, *, time: Any = None) -> None:
        """Answer the forecasts frozen under `id`. They count once those dealt before them do."""
        y, when = values.outcome(y_true, "y_true"), values.moment(time, "time")
        with self.guard:
            self.tick(when)
            self.answer(self.in_flight.pop(values.identifier(id, "id")), y)

    def record(self, y: float, p: float, q: float, when: float) -> None:
        if self.is_bare(when):
            self.add(y, p, q)
        else:
            with self.guard:
                self.tick(when)
                self.add(y, p, q)

    def take(self, forecast: Forecast) -> None:
        self.add(forecast.y, forecast.p, forecast.details)

    def add(self, y: float, p: float, q: float) -> None:
        first, second = sums.brier_of(y, p), sums.brier_of(y, q)
        self.n += 1
        self.differing += first != second
        self.first_sum += first
        self.second_sum += second
        self.squared_difference += (p - q) * (p - q)
        self.squared_brier_difference += (first - second) * (first - second)

    def add_rows(self, y_column: Any, first: Any, second: Any, times: Any) -> None:
        ys, ps, qs = values.doubles(y_column), values.doubles(first), values.doubles(second)
        with self.guard:
            for when in times.tolist():
                self.tick(when)
            for row in range(len(y_column)):
                self.add(ys[row], ps[row], qs[row])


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
        self.block.count(y, p)
        self.filled += 1
        if self.filled >= BLOCK:
            self.close_block(n)

    def close_block(self, n: int) -> None:
        self.blocks += 1
        log_stake = math.log(1.0 / math.sqrt(self.blocks) - 1.0 / math.sqrt(self.blocks + 1))
        evidence, log_wealth, wealth = Evidence(), [], 0.0
        evidence.weigh(self.block.sums)
        for k in range(24):
            carried = self.log_wealth[k] if self.log_wealth else -math.inf
            staked = max(carried, log_stake) + math.log1p(math.exp(-abs(carried - log_stake)))
            log_wealth.append(staked + evidence.ratios[k])
            wealth += math.exp(min(700.0, staked + evidence.ratios[k])) / 24.0
        if self.drift_at is None and wealth >= 1.0 / self.alpha:
            self.drift_at = n
        self.log_wealth, self.filled = log_wealth, 0
        self.block.clear()

    def dump(self) -> DriftState:
        return DriftState(
            self.block.dump(), self.blocks, self.log_wealth, self.drift_at, self.since
        )

    def restore(self, state: DriftState) -> None:
        self.block.add_state(state.block)
        self.filled, self.since = int(sum(state.block.counts)), state.since
        self.blocks, self.log_wealth, self.drift_at = state.blocks, state.log_wealth, state.drift_at


class RevertibleBins:
    """The kernel's bins as a river metric needs them: with taking back, and any label to win."""

    def __init__(
        self, size: int, held: int = 0, state: Any = None, knows_label: bool = True
    ) -> None:
        self.bins, self.held, self.knows_label = Bins(even_axis(size)), held, knows_label
        if state is not None:  # each bin's weight and three sums
            columns = [state[at::4] for at in range(4)]
            self.bins.add_state(BinsState(list(self.bins.axis.edges), columns[0], *columns))

    def add(self, y_true: Any, y_pred: Any, w: Any, sign: float, label: Any) -> None:
        """A negative sign takes a forecast back."""
        knows_label = self.knows_label or bool(y_true == label)
        if type(y_pred) is not float and isinstance(y_pred, (dict, Mapping)):
            if not y_pred:  # an untrained model has made no forecast
                return
            knows_label, y_pred = knows_label or label in y_pred, y_pred.get(label, 0.0)
        p, weight = values.probability(y_pred, "y_pred"), values.weight(w, "w")
        try:  # taking "spam" and "ham" both as losses, forecast at 0, would score as perfect
            y = values.outcome(y_true, "y_true") if label is True else float(y_true == label)
        except BadValueError as error:
            raise BadValueError(f"{error}; for other labels, set pos_val") from None
        if weight:
            self.put(y, p, sign * weight)
        self.knows_label = knows_label

    def put(self, y: float, p: float, weight: float) -> None:
        if weight < 0.0 and not self.held:
            raise BadValueError("there is no forecast to revert")
        self.held += 1 if weight > 0.0 else -1
        if not self.held:
            self.bins.clear()  # subtracting would leave rounding residue
        elif y == 0.5:
            self.bins.add(1.0, p, weight / 2.0)
            self.bins.add(0.0, p, weight / 2.0)
        else:
            self.bins.add(y, p, weight)

    def __reduce__(self) -> tuple[Any, ...]:
        state = [number for row in self.bins.rows() for number in row[1:]]
        return RevertibleBins, (self.bins.axis.size, self.held, state, self.knows_label)
