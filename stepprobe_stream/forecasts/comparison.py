"""Which of two forecasters is better, and whether it is too early to say."""

from typing import Any

from stepprobe_stream.accumulator import DEFAULT_ALPHA, Accumulator, chosen_alpha
from stepprobe_stream.core import values
from stepprobe_stream.core.state.schema import ComparisonState
from stepprobe_stream.forecasts.comparison_report import ComparisonReport, comparison_report
from stepprobe_stream.forecasts.scorer import PairedScorer


class Comparison(PairedScorer, Accumulator):
    """The difference in Brier score of two forecasters, valid whenever it is read.

    >>> versus = Comparison()
    >>> versus.update(True, 0.75, 0.5)
    >>> versus.difference, versus.winner
    (-0.1875, None)
    """

    kind = "comparison"

    def __init__(self, alpha: float = DEFAULT_ALPHA) -> None:
        self._alpha = values.error_level(alpha)
        super().__init__()
        self._begin()

    @property
    def size(self) -> int:
        return self.n + self.unscored

    @property
    def settings(self) -> dict[str, Any]:
        return {"alpha": self._alpha}

    @property
    def difference(self) -> float | None:
        return self.report().difference

    @property
    def winner(self) -> str | None:
        return self.report().winner

    def update_many(self, y_true: Any, first: Any, second: Any) -> None:
        """Score columns of paired forecasts, all or none."""
        from stepprobe_stream.forecasts.columns import add_pairs

        add_pairs(self, y_true, first, second)

    def report(self, *, alpha: float | None = None) -> ComparisonReport:
        with self.guard:
            return comparison_report(self, chosen_alpha(alpha, self._alpha))

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, difference={self.difference}>"

    def _dump(self) -> ComparisonState:
        sums = (self.first_sum, self.second_sum, self.squared_difference)
        return ComparisonState(self.settings, self.n, *sums, self.unscored)

    def _add_state(self, state: ComparisonState) -> None:
        self.n += state.n
        self.first_sum += state.first
        self.second_sum += state.second
        self.squared_difference += state.squared_difference
        self.unscored += state.unscored
