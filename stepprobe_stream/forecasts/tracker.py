"""The forecast tracker."""

from datetime import timedelta
from typing import Any

from stepprobe_stream import inference
from stepprobe_stream.accumulator import DEFAULT_ALPHA
from stepprobe_stream.core import values
from stepprobe_stream.core.reports import Interval
from stepprobe_stream.core.state.schema import DealtState, ForecastTrackerState
from stepprobe_stream.figures import Asked, figure, report_of
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.dealing import DEFAULT_PATIENCE, Watching, checked_patience
from stepprobe_stream.forecasts.report import (
    Bin,
    Decomposition,
    ForecastReport,
    ForecastWindow,
    ProvenanceScores,
)
from stepprobe_stream.forecasts.scorer import Forecast, ForecastScorer
from stepprobe_stream.forecasts.scores import CheckFigures, RecentSums
from stepprobe_stream.kinds import imported


class ForecastTracker(ForecastScorer, Watching, CheckFigures):
    """Live scores of probability forecasts, in constant memory.

    `window` adds the scores of the last so many forecasts or so much time, `drift` turns the drift
    alarm on, and `alpha` is the chance that an interval ever misses or an alarm ever fires falsely.
    Every key of the report is also an attribute, which computes only itself.

    >>> duels = ForecastTracker()
    >>> duels.update(True, 0.75)
    >>> duels.forecast("duel-7", 0.5, random_check=True)
    >>> duels.resolve("duel-7", False).brier
    0.25
    >>> duels.n, duels.brier, duels.check_skill
    (2, 0.15625, 0.0)
    """

    kind = "forecasts"
    report_type = ForecastReport

    def __init__(
        self,
        bins: Any = 5,
        window: int | timedelta | None = None,
        drift: bool = False,
        alpha: float = DEFAULT_ALPHA,
        *,
        binning: str = "uniform",
        patience: int = DEFAULT_PATIENCE,
        expire_after: timedelta | None = None,
    ) -> None:
        layout = Binning.of(bins, binning)
        super().__init__(layout, values.error_level(alpha), checked_patience(patience))
        self.checks = self.sums.checks
        self._begin_watching(layout, window, drift, alpha, expire_after)

    def update_many(
        self,
        y_true: Any,
        y_pred: Any,
        random_check: Any = False,
        provenance: Any = "duel",
        *,
        weight: Any = 1.0,
        time: Any = None,
    ) -> None:
        """Score columns of forecasts, all or none. The other arguments may be columns too."""
        columns = imported("forecasts.columns:ForecastColumns")  # numpy takes long to import
        columns.of(y_true, y_pred, random_check, provenance, weight, time).add_to(self)

    def report(self, *, alpha: float | None = None, fixed_sample: bool = False) -> ForecastReport:
        """Every figure as of now. `alpha` overrides the tracker's, except for the drift alarm.

        `fixed_sample` gives ordinary intervals, which hold only for one look at finished data.
        """
        return self.report_as(ForecastReport, self.asked(alpha, fixed_sample))

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, brier={self.brier}>"

    @figure
    def check_bins(self, asked: Asked) -> tuple[Bin, ...]:
        return self._bins_with_intervals(self.checks.bins, asked)

    @figure
    def by_provenance(self, _: Asked) -> tuple[ProvenanceScores, ...]:
        scores, rows = self.overall, []
        for name, at in sorted(self.sums.provenances.items()):
            if n := scores.count(at):
                own = scores.brier(at), scores.log_loss(at), scores.skill(at)
                rows.append(ProvenanceScores(name, n, *own))
        return tuple(rows)

    @figure
    def brier_interval(self, asked: Asked) -> Interval | None:
        return self._brier_bounds(asked)

    def _brier_bounds(self, asked: Asked) -> Interval | None:
        n, total, sums = self.n, self.overall.brier_sum(0), self.sums
        if self.overall.weighted:
            return None
        if asked.fixed_sample:
            return asked.mean(total, self.overall.brier_squares, n)
        return inference.brier_interval(n, total, sums.spread, sums.squared_noise, asked.alpha)

    @figure
    def skill_interval(self, asked: Asked) -> Interval | None:
        return _as_skill(self._brier_bounds(asked))

    @figure
    def check_skill_interval(self, asked: Asked) -> Interval | None:
        checks = self.checks
        if self.overall.weighted:
            return None
        return _as_skill(asked.mean(checks.brier_sum(0), checks.brier_squares, checks.count(0)))

    @figure
    def decomposition(self, asked: Asked) -> Decomposition | None:
        brier, rate = self.overall.brier(0), self._mean_outcome()
        if brier is None or rate is None:
            return None
        unc = rate * (1.0 - rate)
        fitted = inference.recalibrated_brier_sum(self._buckets(asked))
        # The exact fit beats both the forecasts and a constant; the histogram's may fall short.
        recalibrated = min(fitted / self.overall.weight(), brier, unc)
        return Decomposition(mcb=brier - recalibrated, dsc=unc - recalibrated, unc=unc)

    @figure
    def slope(self, asked: Asked) -> float | None:
        fit = asked.once(inference.logistic_fit, self._buckets(asked))
        return None if fit is None else fit[0]

    @figure
    def intercept(self, asked: Asked) -> float | None:
        fit = asked.once(inference.logistic_fit, self._buckets(asked))
        return None if fit is None else fit[1]

    @figure
    def window(self, asked: Asked) -> ForecastWindow | None:
        return None if self.recent is None else report_of(self.recent.sums(), ForecastWindow, asked)

    def _new_window_sums(self) -> RecentSums:
        return RecentSums(self.layout)

    def _details_of(self, forecast: Forecast) -> dict[str, Any]:
        return {
            "random_check": forecast.is_check,
            "provenance": self._provenances[forecast.slot - 1],
        }

    def _restore_details(self, forecast: Forecast, saved: DealtState) -> None:
        forecast.is_check, forecast.slot = saved.random_check, self.sums.slot_of(saved.provenance)

    def _dump(self) -> ForecastTrackerState:
        self._provenances = list(self.sums.provenances)
        parts = self.sums.dump(), self._dump_alarms(), self._dump_dealer()
        return ForecastTrackerState(self.settings, *parts, self._dump_window(), self._dump_clock())

    def _add_sums(self, state: ForecastTrackerState) -> None:
        self._add_watched(state)


def _as_skill(brier: Interval | None) -> Interval | None:
    return None if brier is None else (1.0 - 4.0 * brier[1], 1.0 - 4.0 * brier[0])
