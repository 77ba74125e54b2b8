"""The tracker of forecasts over many classes."""

import math
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, ClassVar

from stepprobe_stream.accumulator import DEFAULT_ALPHA
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.reports import Interval, ratio
from stepprobe_stream.core.state.schema import (
    CalibrationState,
    DealtState,
    MulticlassState,
    restored_id,
    saved_id,
)
from stepprobe_stream.figures import Asked, figure, kept, report_of
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.classes import ClassScorer, ClassSums, frozen
from stepprobe_stream.forecasts.dealing import DEFAULT_PATIENCE, Watching, checked_patience
from stepprobe_stream.forecasts.multiclass_report import (
    ClassScores,
    MulticlassReport,
    MulticlassWindow,
)
from stepprobe_stream.forecasts.scorer import Forecast
from stepprobe_stream.forecasts.scores import BinFigures
from stepprobe_stream.forecasts.sums import Calibration
from stepprobe_stream.groups import order_of
from stepprobe_stream.kinds import imported

MOST_LOSS = -math.log(limits.LEAST_LIKELIHOOD)  # of a probability that was floored
Item = tuple[float, float, float, float, float]  # top label right, its p, weight, Brier, log-loss


class ClassFigures(BinFigures):
    classes: Any

    clipped = kept("classes.clipped")

    @figure
    def accuracy(self, _: Asked) -> float | None:
        return self._mean_outcome()

    @figure
    def brier(self, _: Asked) -> float | None:
        return ratio(self.classes.brier_sum, self.overall.weight())

    @figure
    def log_loss(self, _: Asked) -> float | None:
        return ratio(self.classes.loss_sum, self.overall.weight())


class RecentClassSums(ClassFigures):
    """The sums that a window keeps: nothing for each class."""

    def __init__(self, layout: Binning) -> None:
        self.layout, self.overall = layout, Calibration(layout.side)
        self.classes = SimpleNamespace(brier_sum=0.0, loss_sum=0.0, clipped=0)

    def checked(self, item: Item) -> Item:
        return item[0], values.probability(item[1], "p"), item[2], item[3], item[4]

    def add_item(self, item: Item) -> None:
        y, p, weight, brier, loss = item
        self.overall.add(y, p, weight, 0)
        self._add(weight * brier, weight * loss, loss >= MOST_LOSS)

    def dump(self) -> tuple[CalibrationState, float, float, int]:
        return (
            self.overall.dump(),
            self.classes.brier_sum,
            self.classes.loss_sum,
            self.classes.clipped,
        )

    def add_state(self, state: tuple[CalibrationState, float, float, int]) -> None:
        self.overall.add_state(state[0])
        self._add(*state[1:])

    def _add(self, brier: float, loss: float, clipped: int) -> None:
        self.classes.brier_sum += brier
        self.classes.loss_sum += loss
        self.classes.clipped += clipped


class MulticlassTracker(ClassScorer, Watching, ClassFigures):
    """Live scores of forecasts over many classes, with a verdict on the top label's confidence.

    The settings are those of `ForecastTracker`.

    >>> answers = MulticlassTracker()
    >>> answers.update(2, [0.25, 0.25, 0.5])
    >>> answers.update("draw", {"home": 0.5, "draw": 0.25, "away": 0.25})
    >>> answers.accuracy, answers.brier
    (0.5, 0.625)
    """

    kind = "multiclass"
    report_type = MulticlassReport
    hints: ClassVar = {"too_high": "overconfident", "too_low": "underconfident"}

    def __init__(
        self,
        bins: Any = 5,
        binning: str = "uniform",
        window: int | timedelta | None = None,
        drift: bool = False,
        alpha: float = DEFAULT_ALPHA,
        *,
        patience: int = DEFAULT_PATIENCE,
        expire_after: timedelta | None = None,
    ) -> None:
        layout = Binning.of(bins, binning)
        super().__init__(layout, values.error_level(alpha), checked_patience(patience))
        self._begin_watching(layout, window, drift, alpha, expire_after)

    def update_many(
        self, labels: Any, matrix: Any, classes: Any = None, *, weight: Any = 1.0, time: Any = None
    ) -> None:
        """Score a row of probabilities for each label, all or none. `classes` names the columns."""
        imported("forecasts.class_columns:add_matrix")(self, labels, matrix, classes, weight, time)

    def report(self, *, alpha: float | None = None, fixed_sample: bool = False) -> MulticlassReport:
        return self.report_as(MulticlassReport, self.asked(alpha, fixed_sample))

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, accuracy={self.accuracy}>"

    @figure
    def accuracy_interval(self, asked: Asked) -> Interval | None:
        right = round((self._mean_outcome() or 0) * self.n)
        return None if self.overall.weighted else asked.rate(right, self.n)

    @figure
    def brier_interval(self, asked: Asked) -> Interval | None:
        halved = asked.mean(self.classes.brier_sum / 2, self.classes.brier_squares / 4, self.n)
        return None if self.overall.weighted or halved is None else (2 * halved[0], 2 * halved[1])

    @figure
    def by_class(self, asked: Asked) -> tuple[ClassScores, ...]:
        return asked.once(_class_scores, self.classes)

    @figure
    def classwise_ece(self, asked: Asked) -> float | None:
        errors = [row.ece for row in asked.once(_class_scores, self.classes) if row.ece is not None]
        return ratio(sum(errors), len(errors))

    @figure
    def window(self, asked: Asked) -> MulticlassWindow | None:
        return (
            None if self.recent is None else report_of(self.recent.sums(), MulticlassWindow, asked)
        )

    def _new_window_sums(self) -> RecentClassSums:
        return RecentClassSums(self.layout)

    def _details_of(self, forecast: Forecast) -> dict[str, Any]:
        if not isinstance(forecast.details, dict):
            return {"probabilities": forecast.details or []}
        labels = [
            label if isinstance(label, bool) else saved_id(label) for label in forecast.details
        ]
        return {"classes": labels, "probabilities": list(forecast.details.values())}

    def _restore_details(self, forecast: Forecast, saved: DealtState) -> None:
        if saved.y is None:
            named = zip(map(restored_id, saved.classes or []), saved.probabilities, strict=False)
            forecast.details = frozen(saved.probabilities if saved.classes is None else dict(named))

    def _dump(self) -> MulticlassState:
        parts = self.sums.dump(), self.classes.dump(), self._dump_alarms(), self._dump_dealer()
        return MulticlassState(self.settings, *parts, self._dump_window(), self._dump_clock())

    def _check_state(self, state: MulticlassState) -> None:
        self.classes.check_room([restored_id(each.label) for each in state.classes.classes])
        super()._check_state(state)

    def _add_sums(self, state: MulticlassState) -> None:
        self.classes.add_state(state.classes)
        self._add_watched(state)


def _class_scores(sums: ClassSums) -> tuple[ClassScores, ...]:
    """By label, so that the order does not depend on which records came first."""
    rows = []
    for each in sorted(sums.dump().classes, key=lambda each: order_of(restored_id(each.label))):
        totals = max(0.0, each.y_sum - sum(each.gaps)), each.y_sum, sum(map(abs, each.gaps))
        means = [ratio(total, each.weight) for total in totals]
        rows.append(ClassScores(restored_id(each.label), int(each.count), *means))
    return tuple(rows)
