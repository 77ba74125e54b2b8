"""river: calibration metrics, and a wrapper that recalibrates a classifier."""

from collections.abc import Iterator
from typing import Any

from river import base, linear_model
from river.metrics.base import BinaryMetric, MultiClassMetric

from stepprobe_stream.core import limits, values
from stepprobe_stream.forecasts.classes import add_classes
from stepprobe_stream.forecasts.recalibrator import Recalibrator
from stepprobe_stream.forecasts.scorer import RevertibleBins, chance_of_true

__all__ = ["ECE", "Brier", "BrierSkill", "MulticlassBrier", "Recalibrated", "TopLabelECE"]

_RevertibleBins = RevertibleBins  # the name in released pickles


class _Loss:
    """While empty it reads as its worst possible value.

    River sorts and subtracts these values, so None or NaN would break its model selection, and
    with infinity a bandit would never try that arm again.
    """

    _fmt = ".6f"
    _sums: RevertibleBins

    @property
    def requires_labels(self) -> bool:
        return False

    @property
    def bigger_is_better(self) -> bool:
        return False

    def __repr__(self: Any) -> str:
        value = format(self.get(), self._fmt) if self._sums.held else "no forecasts yet"
        if self._sums.held and not self._sums.knows_label:
            value = f"pos_val {self.pos_val!r} has not been seen"
        return f"{type(self).__name__}: {value}"

    def _loss(self, mean: float | None) -> float:
        """The worst if there is none. Rounding in a revert can push a mean just out of [0, 1]."""
        return min(1.0, max(0.0, mean)) if mean is not None and self._sums.knows_label else 1.0


class _BinaryLoss(_Loss, BinaryMetric):
    def __init__(self, bins: int, pos_val: Any) -> None:
        super().__init__(pos_val=pos_val)
        self._sums = RevertibleBins(bins, knows_label=pos_val is True)

    def update(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        self._sums.add(y_true, y_pred, w, 1.0, self.pos_val)

    def revert(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        self._sums.add(y_true, y_pred, w, -1.0, self.pos_val)


class Brier(_BinaryLoss):
    """The Brier score of the probability of `pos_val`: 0 is perfect, a coin gets 0.25.

    >>> metric = Brier()
    >>> metric.update(True, {True: 0.75, False: 0.25})
    >>> metric
    Brier: 0.062500
    """

    def __init__(self, pos_val: Any = True) -> None:
        super().__init__(1, pos_val)

    def get(self) -> float:
        _, weight, _, _, squares = self._sums.bins.rows()[0]
        return self._loss(squares / weight if weight > 0 else None)


class BrierSkill(Brier):
    """1 - Brier / 0.25: 1 is perfect, and a coin gets 0.

    >>> metric = BrierSkill()
    >>> metric.update(True, 0.75)
    >>> metric.get()
    0.75
    """

    @property
    def bigger_is_better(self) -> bool:
        return True

    def get(self) -> float:
        return 1.0 - 4.0 * super().get()


class ECE(_BinaryLoss):
    """The mean gap between predicted and observed frequency, over equal bins of probability.

    >>> metric = ECE(bins=10)
    >>> metric.update(False, 0.25)
    >>> metric.get()
    0.25
    """

    def __init__(self, bins: int = 5, pos_val: Any = True) -> None:
        self.bins = values.whole_number(bins, "bins", 1, limits.BINS)
        super().__init__(self.bins, pos_val)

    def get(self) -> float:
        return self._loss(self._sums.bins.calibration_error())


class _ClassLoss(_Loss, MultiClassMetric):
    _is_of_top_label = False

    def __init__(self, bins: int) -> None:
        super().__init__()
        self._sums = RevertibleBins(bins)

    def update(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        add_classes(self._sums, y_true, y_pred, w, 1.0, self._is_of_top_label)

    def revert(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        add_classes(self._sums, y_true, y_pred, w, -1.0, self._is_of_top_label)


class MulticlassBrier(_ClassLoss):
    """The squared error summed over the classes: 0 is perfect, and 2 is the worst.

    >>> metric = MulticlassBrier()
    >>> metric.update("draw", {"home": 0.5, "draw": 0.25, "away": 0.25})
    >>> metric.get()
    0.875
    """

    def __init__(self) -> None:
        super().__init__(1)

    def get(self) -> float:
        _, weight, halves, _, _ = self._sums.bins.rows()[0]
        return 2.0 * self._loss(halves / weight if weight > 0 else None)


class TopLabelECE(_ClassLoss):
    """The mean gap between the confidence in the top label and how often that is right.

    >>> metric = TopLabelECE()
    >>> metric.update("home", {"home": 0.75, "away": 0.25})
    >>> metric.get()
    0.25
    """

    _is_of_top_label = True

    def __init__(self, bins: int = 5) -> None:
        self.bins = values.whole_number(bins, "bins", 1, limits.BINS)
        super().__init__(self.bins)

    def get(self) -> float:
        return self._loss(self._sums.bins.calibration_error())


class Recalibrated(base.Wrapper[Any], base.Classifier):
    """A binary classifier whose probabilities are corrected, online, by a `Recalibrator`.

    >>> from river import naive_bayes
    >>> model = Recalibrated(naive_bayes.GaussianNB())
    >>> for x, y in [(0.0, False), (0.2, False), (0.9, True), (1.0, True)]:
    ...     model.learn_one({"x": x}, y)
    >>> model.predict_one({"x": 0.95})
    True
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.recalibrator = Recalibrator()

    @property
    def _wrapped_model(self) -> Any:
        return self.model

    @property
    def _multiclass(self) -> bool:
        return False

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"model": linear_model.LogisticRegression()}

    def learn_one(self, x: Any, y: Any, **more: Any) -> None:
        values.flag(y, "a binary classifier's label")
        p = chance_of_true(self.model.predict_proba_one(x))  # before the model knows the answer
        self.model.learn_one(x, y, **more)
        if p == p:
            self.recalibrator.update(y, p)

    def predict_proba_one(self, x: Any, **more: Any) -> dict[Any, float]:
        p = chance_of_true(self.model.predict_proba_one(x, **more))
        q = self.recalibrator.adjust(p) if p == p else 0.5
        return {False: 1.0 - q, True: q}
