"""What the accumulators of forecasts share beside their hot paths: pending ones, and alarms."""

import math
from typing import Any, ClassVar

from stepprobe_stream import inference
from stepprobe_stream.accumulator import Tracker
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.state.schema import (
    AlarmsState,
    DealerState,
    DealtState,
    restored_id,
    saved_id,
)
from stepprobe_stream.figures import Asked, figure, kept
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.report import Bin, BinWithInterval
from stepprobe_stream.forecasts.scorer import DriftAlarm, Forecast, new_forecast
from stepprobe_stream.forecasts.scores import BinFigures
from stepprobe_stream.forecasts.sums import Bins, Histogram

PLACES = ("in line", "passed", "unwatched")
DEFAULT_PATIENCE = 200


def checked_patience(patience: Any) -> int:
    return values.whole_number(patience, "patience", 1, limits.IN_FLIGHT)


class Dealing(Tracker):
    """For a subclass of `Dealer`, which says how to save what is particular to its forecasts."""

    held = kept("waiting")

    @figure
    def pending(self, _: Asked) -> int:
        return len(self.in_flight.entries)

    @figure
    def pending_ids(self, _: Asked) -> list[Any]:
        return [forecast.id for forecast in self.in_flight.entries.values()]

    @property
    def size(self: Any) -> int:
        dropped = self.unscored + self.cancelled + self.in_flight.expired
        return int(self.n + len(self.in_flight.entries) + dropped)

    def release_held(self: Any) -> None:
        with self.guard:
            self.advance(True)
            for forecast in self.in_flight.entries.values():
                forecast.number = -1  # its answer says nothing of how late answers come

    def _details_of(self, forecast: Forecast) -> dict[str, Any]:
        raise NotImplementedError

    def _restore_details(self, forecast: Forecast, saved: DealtState) -> None:
        raise NotImplementedError

    def _dump_dealer(self: Any) -> DealerState:
        passed = [
            each for each in self.in_flight.entries.values() if PLACES[each.place] != "in line"
        ]
        in_line = [each for each in self.line[self.front :] if each.is_open or each.y == each.y]
        forecasts = [
            DealtState(
                each.p,
                saved_id(each.id) if each.is_open else None,
                None if each.is_open else each.y,
                PLACES[each.place],  # type: ignore[arg-type]
                each.number,
                each.since if each.since == each.since else None,
                each.weight,
                **self._details_of(each),
            )
            for each in passed + in_line
        ]
        counts = self.unscored, self.cancelled, self.in_flight.expired
        return DealerState(forecasts, *counts, self.dealt, self.answers, self.late, self.patience)

    def _check_state(self, state: Any) -> None:
        self.in_flight.check_merge(
            [restored_id(f.id) for f in state.dealer.forecasts if f.y is None]
        )

    def _add_dealer(self: Any, state: DealerState) -> None:
        self.unscored += state.unscored
        self.cancelled += state.cancelled
        self.in_flight.expired += state.expired
        self.dealt, self.answers = self.dealt + state.dealt, self.answers + state.answers
        self.late, self.patience = self.late + state.late, max(self.patience, state.patience)
        for saved in state.forecasts:
            forecast = new_forecast(
                values.probability(saved.p, "p"), values.weight(saved.weight, "weight")
            )
            forecast.place, forecast.number = PLACES.index(saved.place), saved.number
            self._restore_details(forecast, saved)
            if saved.y is None:
                id = restored_id(saved.id)
                forecast.name(id, values.identifier(id, "id"), self)
                forecast.since = math.nan if saved.time is None else saved.time
                self.in_flight.add(forecast)
            else:
                forecast.y = values.outcome(saved.y, "y")
                self.waiting += 1
            if saved.place == "in line":
                self.line.append(forecast)

    def _reset_order(self) -> None:
        super()._reset_order()
        self.release_held()


class Watching(Dealing, BinFigures):
    """For a subclass of `BinaryScorer`."""

    hints: ClassVar[dict[str, str]] = {}  # the faults that this kind calls by another name
    has_drift_alarm = False
    alarms_since = 0
    line: list[Any]
    weighed: Any

    drift = kept("has_drift_alarm")

    def _begin_watching(
        self: Any, layout: Binning, window: Any, drift: Any, alpha: Any, expire_after: Any
    ) -> None:
        self.layout, self.has_drift_alarm = layout, values.flag(drift, "drift")
        self.overall = self.sums.overall
        own = {"drift": self.has_drift_alarm, "patience": self.patience}
        self._begin(**layout.settings, window=window, alpha=alpha, **own, expire_after=expire_after)

    def reset_alarms(self: Any) -> None:
        """Start the evidence and the drift alarm afresh, as after a fix. The scores stay.

        What was dealt before this enters the scores only.
        """
        with self.guard:
            for forecast in self.in_flight.entries.values():
                forecast.place = PLACES.index("unwatched")
            self.line, self.front, self.waiting, self.weighed = [], 0, 0, None
            self.evidence.clear()
            self.alarms_since = self.n
            self._restart_drift()

    @figure
    def bins(self, asked: Asked) -> tuple[Bin, ...]:
        return self._bins_with_intervals(self._shown(asked), asked)

    @figure
    def auc(self, asked: Asked) -> float | None:
        return inference.roc_area(self._buckets(asked))

    @figure
    def log_evidence(self: Any, _: Asked) -> float | None:
        has_watched = self.n - self.waiting > self.alarms_since
        is_valid = has_watched and not (self.sums.overall.weighted or self.source.is_biased)
        return self.weighed_evidence() if is_valid else None

    @figure
    def _miscalibrated(self: Any, asked: Asked) -> bool:
        return self.reaches(-math.log(asked.alpha)) and not self.source.is_biased

    @figure
    def hint(self: Any, asked: Asked) -> str | None:
        if not self.reaches(-math.log(asked.alpha)) or self.source.is_biased:
            return None
        hint = inference.hint_of(self.evidence.store)
        return str(self.hints.get(hint, hint))

    @figure
    def drift_at(self: Any, _: Asked) -> int | None:
        return None if self.alarm is None or self.source.is_biased else self.alarm.drift_at

    @figure
    def drift_since(self: Any, _: Asked) -> int:
        return 0 if self.alarm is None else int(self.alarm.since)

    def _bins_with_intervals(self, bins: Bins, asked: Asked) -> tuple[Bin, ...]:
        """Bins whose edges move with the data have none, nor do weighted ones."""
        has_intervals = not self.overall.weighted and bins.axis is self.layout.side
        return bins.described(BinWithInterval, asked.rate if has_intervals else lambda *_: None)

    def _buckets(self: Any, asked: Asked) -> Any:
        return asked.once(Histogram.occupied, self.sums.histogram)

    def _restart_drift(self: Any) -> None:
        self.alarm = DriftAlarm(self.own_alpha, self.n) if self.has_drift_alarm else None

    def _reset_order(self) -> None:
        super()._reset_order()
        self._restart_drift()

    def _dump_alarms(self: Any) -> AlarmsState:
        return AlarmsState(
            self.evidence.dump(), self.alarms_since, self.alarm and self.alarm.dump()
        )

    def _check_state(self: Any, state: Any) -> None:
        self.sums.check_room(state.sums.provenances)
        Dealing._check_state(self, state)

    def _add_watched(self: Any, state: Any) -> None:
        self.add_summed(state.sums, state.alarms.evidence)
        self.alarms_since += state.alarms.since
        self._add_dealer(state.dealer)

    def _restore_order(self: Any, state: Any) -> None:
        Dealing._restore_order(self, state)
        if self.alarm is not None and state.alarms.drift is not None:
            self.alarm.restore(state.alarms.drift)
