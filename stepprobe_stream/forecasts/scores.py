"""The keys that any set of forecasts has, each derived from the sums when it is read."""

import math

from stepprobe_stream.core import values
from stepprobe_stream.core.reports import ratio
from stepprobe_stream.core.state.schema import CalibrationState
from stepprobe_stream.figures import Asked, figure, kept
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.report import Bin
from stepprobe_stream.forecasts.sums import Bins, Calibration

Item = tuple[float, float, bool, float]  # y, p, random_check, weight


class BinFigures:
    overall: Calibration
    layout: Binning

    @figure
    def _n(self, _: Asked) -> int:
        return self.overall.count(0)

    @figure
    def total_weight(self, _: Asked) -> float:
        return self.overall.weight()

    @figure
    def effective_n(self, _: Asked) -> float | None:
        return ratio(self.overall.weight() ** 2, self.overall.squared_weights)

    @figure
    def weighted(self, _: Asked) -> bool:
        return self.overall.weighted > 0

    @figure
    def binning(self, _: Asked) -> str:
        return self.layout.name(self.overall.bins)

    @figure
    def bins(self, asked: Asked) -> tuple[Bin, ...]:
        return self._shown(asked).described(Bin, None)

    @figure
    def _ece(self, asked: Asked) -> float | None:
        return self._shown(asked).calibration_error()

    @figure
    def mce(self, asked: Asked) -> float | None:
        return self._shown(asked).worst_gap()

    def _shown(self, asked: Asked) -> Bins:
        if self.layout.main is self.layout.side:
            return self.overall.bins
        return asked.once(self.layout.shown, self.overall.bins)

    def _mean_outcome(self) -> float | None:
        return ratio(self.overall.bins.wins(), self.overall.weight())


class ScoreFigures(BinFigures):
    ties = kept("overall.ties")
    clipped = kept("overall.clipped")

    @figure
    def _brier(self, _: Asked) -> float | None:
        return self.overall.brier(0)

    @figure
    def _log_loss(self, _: Asked) -> float | None:
        return self.overall.log_loss(0)

    @figure
    def _skill(self, _: Asked) -> float | None:
        return self.overall.skill(0)

    @figure
    def base_rate(self, _: Asked) -> float | None:
        return self._mean_outcome()

    @figure
    def base_rate_skill(self, _: Asked) -> float | None:
        rate, brier = self._mean_outcome(), self.overall.brier(0)
        return (
            1.0 - brier / (rate * (1.0 - rate))
            if brier is not None and rate and rate < 1 - 1e-15
            else None
        )

    @figure
    def hit_rate(self, _: Asked) -> float | None:
        return ratio(self.overall.hits, self.overall.weight())

    @figure
    def ece_debiased(self, asked: Asked) -> float | None:
        if self.overall.weighted or not self.overall.count(0):
            return None
        excess = self._shown(asked).excess_squared_gaps()
        return math.sqrt(max(0.0, excess / self.overall.count(0)))


class CheckFigures(ScoreFigures):
    checks: Calibration

    @figure
    def check_n(self, _: Asked) -> int:
        return self.checks.count(0)

    @figure
    def _check_brier(self, _: Asked) -> float | None:
        return self.checks.brier(0)

    @figure
    def _check_log_loss(self, _: Asked) -> float | None:
        return self.checks.log_loss(0)

    @figure
    def _check_skill(self, _: Asked) -> float | None:
        return self.checks.skill(0)


class RecentSums(CheckFigures):
    """The sums that a window of forecasts keeps."""

    def __init__(self, layout: Binning) -> None:
        self.layout = layout
        self.overall, self.checks = Calibration(layout.side), Calibration(layout.side)

    def checked(self, item: Item) -> Item:
        """The kernel trusts p to find its bin, and a saved one could be anything."""
        return item[0], values.probability(item[1], "p"), item[2], item[3]

    def add_item(self, item: Item) -> None:
        y, p, is_check, weight = item
        self.overall.add(y, p, weight, 0)
        if is_check:
            self.checks.add(y, p, weight, 0)

    def dump(self) -> tuple[CalibrationState, CalibrationState]:
        return self.overall.dump(), self.checks.dump()

    def add_state(self, state: tuple[CalibrationState, CalibrationState]) -> None:
        self.overall.add_state(state[0])
        self.checks.add_state(state[1])
