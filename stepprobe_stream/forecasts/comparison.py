"""Which of two forecasters is better, and whether it is too early to say."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from stepprobe_stream import inference
from stepprobe_stream.accumulator import DEFAULT_ALPHA
from stepprobe_stream.core import values
from stepprobe_stream.core.errors import BadValueError, MergeError, shown
from stepprobe_stream.core.reports import Interval, ratio
from stepprobe_stream.core.state.schema import ComparisonState, DealtState, Ledger
from stepprobe_stream.figures import Asked, figure
from stepprobe_stream.forecasts.comparison_report import UNNAMED, ComparisonReport
from stepprobe_stream.forecasts.dealing import DEFAULT_PATIENCE, Dealing, checked_patience
from stepprobe_stream.forecasts.scorer import Forecast, PairedScorer
from stepprobe_stream.kinds import imported


class Comparison(PairedScorer, Dealing):
    """The difference in Brier score of two forecasters, valid whenever it is read.

    >>> versus = Comparison(names=("elo", "vegas"))
    >>> versus.update(True, 0.75, 0.5)
    >>> versus.difference, versus.winner
    (-0.1875, None)
    """

    kind = "comparison"
    report_type = ComparisonReport

    def __init__(
        self,
        alpha: float = DEFAULT_ALPHA,
        *,
        names: Sequence[str] = UNNAMED,
        patience: int = DEFAULT_PATIENCE,
        expire_after: timedelta | None = None,
    ) -> None:
        if not (
            isinstance(names, (list, tuple)) and [isinstance(n, str) for n in names] == [True] * 2
        ):
            raise BadValueError(f"names must be two texts, not {shown(names)}")
        super().__init__(checked_patience(patience))
        given = [values.savable(str(name)) for name in names]
        self._begin(alpha=alpha, names=given, patience=self.patience, expire_after=expire_after)

    def update_many(self, y_true: Any, first: Any, second: Any, *, time: Any = None) -> None:
        """Score columns of paired forecasts, all or none."""
        imported("forecasts.columns:add_pairs")(self, y_true, first, second, time)

    def report(self, *, alpha: float | None = None, fixed_sample: bool = False) -> ComparisonReport:
        return self.report_as(ComparisonReport, self.asked(alpha, fixed_sample))

    def is_like(self, other: object) -> bool:
        """Forecasters without names could be any two."""
        unnamed = {"names": None}
        return isinstance(other, Comparison) and self.settings | unnamed == other.settings | unnamed

    def __repr__(self) -> str:
        return f"<{self.describe()}: n={self.n}, difference={self.difference}>"

    @figure
    def names(self, _: Asked) -> tuple[str, ...]:
        given = tuple(self._settings["names"])
        return (_fields_in(self.source) or given) if given == UNNAMED else given

    @figure
    def brier_first(self, _: Asked) -> float | None:
        return ratio(self.first_sum, self.n)

    @figure
    def brier_second(self, _: Asked) -> float | None:
        return ratio(self.second_sum, self.n)

    @figure
    def difference(self, _: Asked) -> float | None:
        return ratio(self.first_sum - self.second_sum, self.n)

    @figure
    def difference_interval(self, asked: Asked) -> Interval | None:
        total, n = self.first_sum - self.second_sum, self.n
        if asked.fixed_sample or not n:
            return asked.difference(total, self.squared_brier_difference, n, self.differing)
        margin = inference.mixture_bound(self.squared_difference, asked.alpha)
        return max(-1.0, (total - margin) / n), min(1.0, (total + margin) / n)

    @figure
    def winner(self, asked: Asked) -> str | None:
        low, high = self.figure_of("difference_interval", asked) or (0, 0)
        return (
            None if self.source.is_biased or low <= 0 <= high else "first" if high < 0 else "second"
        )

    def _details_of(self, forecast: Forecast) -> dict[str, Any]:
        return {"second": forecast.details}

    def _restore_details(self, forecast: Forecast, saved: DealtState) -> None:
        forecast.details = saved.second

    def _dump(self) -> ComparisonState:
        sums = self.n, self.first_sum, self.second_sum
        squares = self.squared_difference, self.squared_brier_difference, self.differing
        return ComparisonState(
            self.settings, *sums, *squares, self._dump_dealer(), self._dump_clock()
        )

    def _check_state(self, state: ComparisonState) -> None:
        ours, theirs = self._settings["names"], state.settings["names"]
        if ours != theirs and list(UNNAMED) not in (ours, theirs):
            raise MergeError(f"cannot merge a comparison of {theirs} into one of {ours}")
        super()._check_state(state)

    def _check_reading(self, ours: Ledger, theirs: Ledger) -> None:
        first, second = _fields_in(ours), _fields_in(theirs)
        if first and second and first != second:
            raise MergeError(f"it compares {list(second)}, not {list(first)}")

    def _add_sums(self, state: ComparisonState) -> None:
        if tuple(self._settings["names"]) == UNNAMED:
            self._settings["names"] = state.settings.get("names", list(UNNAMED))
        self.n += state.n
        self.first_sum += state.first
        self.second_sum += state.second
        self.squared_difference += state.squared_difference
        self.squared_brier_difference += state.squared_brier_difference
        self.differing += state.differing
        self._add_dealer(state.dealer)


def _fields_in(ledger: Ledger) -> tuple[str, ...]:
    """The two that the forecasts were read from, if they were."""
    fields = (ledger.options or {}).get("p")
    return tuple(fields) if isinstance(fields, list) else ()
