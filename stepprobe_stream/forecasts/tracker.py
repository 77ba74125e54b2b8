"""The forecast tracker."""

from functools import partial
from typing import Any

from stepprobe_stream.accumulator import DEFAULT_ALPHA, Accumulator, chosen_alpha
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.order import Window
from stepprobe_stream.core.state.schema import ForecastTrackerState, restored_id, saved_id
from stepprobe_stream.forecasts.recent import RecentSums
from stepprobe_stream.forecasts.report import ForecastReport, lifetime_scores_of, verdict_of
from stepprobe_stream.forecasts.scorer import DriftAlarm, ForecastScorer
from stepprobe_stream.forecasts.sums import even_axis
from stepprobe_stream.kinds import imported


class ForecastTracker(ForecastScorer, Accumulator):
    """Live scores of probability forecasts, in constant memory.

    `window` adds the scores of the last so many forecasts, `drift` turns the drift alarm on, and
    `alpha` is the chance that an interval ever misses or that an alarm ever fires falsely.

    >>> duels = ForecastTracker()
    >>> duels.update(True, 0.75)
    >>> duels.forecast("duel-7", 0.5, random_check=True)
    >>> duels.resolve("duel-7", False).brier
    0.25
    >>> duels.n, duels.brier, duels.check_skill
    (2, 0.15625, 0.0)
    """

    kind = "forecasts"

    def __init__(
        self,
        bins: int = 5,
        window: int | None = None,
        drift: bool = False,
        alpha: float = DEFAULT_ALPHA,
    ) -> None:
        self._bins = values.whole_number(bins, "bins", 1, limits.BINS)
        self._window = values.window_size(window)
        self._drift = values.flag(drift, "drift")
        self._alpha = values.error_level(alpha)
        super().__init__(even_axis(self._bins))
        self._begin()

    @property
    def size(self) -> int:
        return self.n + self.pending + self.unscored + self.cancelled + self.in_flight.expired

    @property
    def drift_at(self) -> int | None:
        return None if self.alarm is None or self.source.is_biased else self.alarm.drift_at

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "bins": self._bins,
            "window": self._window,
            "drift": self._drift,
            "alpha": self._alpha,
        }

    @property
    def pending_ids(self) -> list[Any]:
        with self.guard:
            return [forecast.id for forecast in self.in_flight.entries.values()]

    @property
    def log_evidence(self) -> float | None:
        with self.guard:
            return verdict_of(self.sums, self._alpha, self.source.is_biased)[0]

    @property
    def hint(self) -> str | None:
        with self.guard:
            return verdict_of(self.sums, self._alpha, self.source.is_biased)[1]

    @property
    def miscalibrated(self) -> bool:
        return self.hint is not None

    def update_many(
        self, y_true: Any, y_pred: Any, random_check: Any = False, provenance: Any = "duel"
    ) -> None:
        """Score columns of forecasts, all or none. Each tag is one value or a column."""
        columns = imported("forecasts.columns:ForecastColumns")  # numpy takes long to import
        columns.of(y_true, y_pred, random_check, provenance).add_to(self)

    def report(self, *, alpha: float | None = None) -> ForecastReport:
        """Every figure as of now. `alpha` overrides the tracker's, except for the drift alarm."""
        with self.guard:
            return ForecastReport(
                **lifetime_scores_of(
                    self.sums, chosen_alpha(alpha, self._alpha), self.source.is_biased
                ),
                biased=self.source.is_biased,
                expired=self.in_flight.expired,
                drift=self._drift,
                drift_at=self.drift_at,
                drift_since=self.alarm.since if self.alarm else 0,
                unscored=self.unscored,
                pending=self.pending,
                cancelled=self.cancelled,
                rejected=self.rejected,
                window=None if self.recent is None else self.recent.sums().report(),
            )

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, brier={self.brier}>"

    def _reset_order(self) -> None:
        if self._window is not None:
            self.recent = Window(self._window, partial(RecentSums, even_axis(self._bins)))
        if self._drift:
            self.alarm = DriftAlarm(self._alpha, self.n)

    def _dump(self) -> ForecastTrackerState:
        sums = self.sums.dump()
        return ForecastTrackerState(
            settings=self.settings,
            sums=sums,
            unscored=self.unscored,
            cancelled=self.cancelled,
            expired=self.in_flight.expired,
            pending=[
                (saved_id(each.id), each.p, each.is_check, sums.provenances[each.slot - 1])
                for each in self.in_flight.entries.values()
            ],
            window=[] if self.recent is None else list(self.recent.items),
            window_position=0 if self.recent is None else self.recent.position,
            drift=None if self.alarm is None else self.alarm.dump(),
        )

    def _check_state(self, state: ForecastTrackerState) -> None:
        self.sums.check_room(state.sums.provenances)
        self.in_flight.check_merge([restored_id(frozen[0]) for frozen in state.pending])

    def _add_state(self, state: ForecastTrackerState) -> None:
        self.sums.add_state(state.sums)
        self.unscored += state.unscored
        self.cancelled += state.cancelled
        self.in_flight.expired += state.expired
        for key, p, is_check, provenance in state.pending:
            self.forecast(restored_id(key), p, is_check, provenance)

    def _restore_order(self, state: ForecastTrackerState) -> None:
        if self.recent is not None:
            # The kernel trusts p to find its bin.
            items = [(y, values.probability(p, "p"), check) for y, p, check in state.window]
            self.recent.restore(items, state.window_position)
        if self.alarm is not None and state.drift is not None:
            self.alarm.restore(state.drift)
