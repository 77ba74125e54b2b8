"""The sums that a window of forecasts keeps."""

from stepprobe_stream.core.state.schema import CalibrationState
from stepprobe_stream.forecasts.report import ForecastWindow, check_scores_of, scores_of
from stepprobe_stream.forecasts.sums import Axis, Calibration


class RecentSums:
    def __init__(self, axis: Axis) -> None:
        self.overall, self.checks = Calibration(axis), Calibration(axis)

    def add_item(self, item: tuple[float, float, bool]) -> None:
        y, p, is_check = item
        self.overall.add(y, p, 0)
        if is_check:
            self.checks.add(y, p, 0)

    def dump(self) -> tuple[CalibrationState, CalibrationState]:
        return self.overall.dump(), self.checks.dump()

    def add_state(self, state: tuple[CalibrationState, CalibrationState]) -> None:
        self.overall.add_state(state[0])
        self.checks.add_state(state[1])

    def report(self) -> ForecastWindow:
        return ForecastWindow(**scores_of(self.overall), **check_scores_of(self.checks))
