"""Brier score, Brier skill and expected calibration error as river metrics."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any

from river.metrics.base import BinaryMetric

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.state.schema import BinsState
from stepprobe_stream.forecasts.report import expected_calibration_error
from stepprobe_stream.forecasts.sums import Bins, even_axis

__all__ = ["ECE", "Brier", "BrierSkill"]


class _RevertibleBins:
    """The kernel's bins, with weights and taking back, in a form that river can copy and pickle."""

    def __init__(self, size: int, held: int = 0, state: list[float] | None = None) -> None:
        self.bins = Bins(even_axis(size))
        self.held = held
        if state is not None:  # each bin's weight and three sums
            sums = [state[at::4] for at in range(4)]
            self.bins.add_state(BinsState(list(self.bins.axis.edges), sums[0], *sums))

    def add(self, y: float, p: float, weight: float) -> None:
        """A negative weight takes a forecast back."""
        if weight < 0 and not self.held:
            raise BadValueError("there is no forecast to revert")
        self.held += 1 if weight > 0 else -1
        if not self.held:
            self.bins = Bins(self.bins.axis)  # subtracting would leave rounding residue
        elif y == 0.5:
            self.bins.add(1.0, p, weight / 2)
            self.bins.add(0.0, p, weight / 2)
        else:
            self.bins.add(y, p, weight)

    def __reduce__(self) -> tuple[Any, ...]:
        return _RevertibleBins, (self.bins.axis.size, self.held, [*chain(*self.bins.rows())])


class _BinnedMetric(BinaryMetric):
    """While empty it reads as its worst possible value.

    River sorts and subtracts these values, so None or NaN would break its model selection, and
    with infinity a bandit would never try that arm again.
    """

    _fmt = ".6f"
    _knows_pos_val = True  # until then, a misspelt one would score as perfect

    def __init__(self, bins: int, pos_val: Any) -> None:
        super().__init__(pos_val=pos_val)
        self._sums = _RevertibleBins(bins)
        self._knows_pos_val = pos_val is True

    @property
    def requires_labels(self) -> bool:
        return False

    @property
    def bigger_is_better(self) -> bool:
        return False

    def update(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        self._add(y_true, y_pred, w, 1.0)

    def revert(self, y_true: Any, y_pred: Any, w: float = 1.0) -> None:
        self._add(y_true, y_pred, w, -1.0)

    def __repr__(self) -> str:
        value = format(self.get(), self._fmt) if self._sums.held else "no forecasts yet"
        if self._sums.held and not self._knows_pos_val:
            value = f"pos_val {self.pos_val!r} has not been seen"
        return f"{type(self).__name__}: {value}"

    def _loss(self, mean: float | None) -> float:
        """The worst if there is none. Rounding in a revert can push a mean just out of [0, 1]."""
        return min(1.0, max(0.0, mean)) if mean is not None and self._knows_pos_val else 1.0

    def _add(self, y_true: Any, y_pred: Any, w: float, sign: float) -> None:
        is_seen = self._knows_pos_val or y_true == self.pos_val
        if isinstance(y_pred, (dict, Mapping)):
            is_seen = is_seen or self.pos_val in y_pred
            if not y_pred:  # an untrained model has made no forecast
                return
            y_pred = y_pred.get(self.pos_val, 0.0)
        p = values.probability(y_pred, "y_pred")
        y = self._outcome(y_true)
        weight = w if type(w) is float else values.number(w, "w")
        if not 0.0 <= weight < math.inf:
            raise BadValueError(f"w must be a finite weight of 0 or more, not {shown(w)}")
        self._knows_pos_val = bool(is_seen)
        if weight:
            self._sums.add(y, p, sign * weight)

    def _outcome(self, y_true: Any) -> float:
        if self.pos_val is not True:
            return float(y_true == self.pos_val)
        # Taking "spam" and "ham" both as losses, forecast at 0, would score as perfect.
        try:
            return values.outcome(y_true, "y_true")
        except BadValueError as error:
            raise BadValueError(f"{error}; for other labels, set pos_val") from None


class Brier(_BinnedMetric):
    """The Brier score of the probability of `pos_val`: 0 is perfect, a coin gets 0.25.

    >>> metric = Brier()
    >>> metric.update(True, {True: 0.75, False: 0.25})
    >>> metric
    Brier: 0.062500
    """

    def __init__(self, pos_val: Any = True) -> None:
        super().__init__(1, pos_val)

    def get(self) -> float:
        weight, _, _, squares = self._sums.bins.rows()[0]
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


class ECE(_BinnedMetric):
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
        return self._loss(expected_calibration_error(self._sums.bins.rows()))
