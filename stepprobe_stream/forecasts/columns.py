"""Columns of forecasts, checked and summed in cache-sized chunks."""

from typing import Any, NamedTuple

import numpy as np

from stepprobe_stream.core import arrays, values
from stepprobe_stream.core.arrays import Array
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.values import FLAGS, MOMENTS, OUTCOMES, PROBABILITIES, WEIGHTS
from stepprobe_stream.forecasts.binning import EVIDENCE_AXIS
from stepprobe_stream.forecasts.scorer import DEFAULT_PROVENANCE, PairedScorer
from stepprobe_stream.forecasts.sums import Bins, ForecastSums

CHUNK = 16_000  # rows whose doubles stay under 128 KiB, from where malloc maps fresh pages


def provenance_column(given: Any) -> tuple[list[str], Array | None]:
    """The distinct provenances and, unless there is one for all, each row's position in them."""
    if type(given) is str or not arrays.is_column(given):
        return [values.keyword(values.unwrapped(given), "provenance") or DEFAULT_PROVENANCE], None
    texts = arrays.as_array(given).tolist() if hasattr(given, "__array__") else list(given)
    try:
        positions = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        names = [values.keyword(text, "provenance") or DEFAULT_PROVENANCE for text in positions]
    except (TypeError, BadValueError):
        row = next(row for row, text in enumerate(texts) if not isinstance(text, str))
        message = f"row {row}: provenance must be text, not {shown(texts[row])}"
        raise BadValueError(message) from None
    return names, np.fromiter(map(positions.__getitem__, texts), np.intc, len(texts))


def add_pairs(scorer: PairedScorer, y_true: Any, first: Any, second: Any, time: Any) -> None:
    ys = arrays.column(y_true, "y_true", OUTCOMES)
    ps = arrays.column(first, "first", PROBABILITIES)
    qs = arrays.column(second, "second", PROBABILITIES)
    arrays.same_length(y_true=ys, first=ps, second=qs)
    ys, ps = arrays.checked_rows(ys, ps, 0, len(ys), "first")
    qs = arrays.checked_rows(ys, qs, 0, len(ys), "second")[1]
    times = arrays.one_or_column(time, "time", MOMENTS, len(ys))
    arrays.uninterrupted(scorer.add_rows, ys, ps, qs, times)


class ForecastColumns(NamedTuple):
    ys: Array
    ps: Array
    weights: Array
    checks: Array
    times: Array
    provenances: list[str]
    codes: Array | None

    @classmethod
    def of(
        cls, y_true: Any, y_pred: Any, random_check: Any, provenance: Any, weight: Any, time: Any
    ) -> "ForecastColumns":
        ps = arrays.column(y_pred, "y_pred", PROBABILITIES)
        ys = arrays.column(y_true, "y_true", OUTCOMES)
        names, codes = provenance_column(provenance)
        arrays.same_length(y_true=ys, y_pred=ps, **{} if codes is None else {"provenance": codes})
        weights = arrays.one_or_column(weight, "weight", WEIGHTS, len(ps))
        checks = arrays.one_or_column(random_check, "random_check", FLAGS, len(ps))
        times = arrays.one_or_column(time, "time", MOMENTS, len(ps))
        return cls(ys, ps, weights, checks, times, names, codes)

    def add_to(self, tracker: Any) -> None:
        """Many rows are summed aside, so that a bad one changes nothing and readers never wait."""
        rows = ordered = len(self.ps)
        if rows <= CHUNK:
            columns, summed = self._chunk(0, rows), None
            with tracker.guard:
                columns += (self._slots(tracker.sums, 0, rows),)
        else:
            summed = self._summed(tracker)
            if not (tracker.alarm or tracker.is_timed or self.times[0] == self.times[0]):
                ordered = min(rows, tracker.recent.size if tracker.recent else 0)
            columns = self._chunk(rows - ordered, rows)
        arrays.uninterrupted(tracker.add_rows, columns, self.times, rows, summed)

    def _chunk(self, start: int, stop: int) -> tuple[Array, ...]:
        y, p = arrays.checked_rows(self.ys, self.ps, start, stop, "y_pred")
        return (
            y,
            p,
            arrays.rows_of(self.weights, start, stop),
            arrays.rows_of(self.checks, start, stop),
        )

    def _slots(self, sums: ForecastSums, start: int, stop: int) -> Array:
        sums.check_room(self.provenances)
        slots = np.array([sums.slot_of(name) for name in self.provenances], np.float64)
        return slots if self.codes is None else slots.take(self.codes[start:stop])

    def _summed(self, tracker: Any) -> tuple[Any, Any]:
        is_single = self.codes is None  # then its one provenance's scores are those of all rows

        def part(first: int, end: int) -> tuple[ForecastSums, Bins]:
            sums, evidence = tracker.layout.new_sums(), Bins(EVIDENCE_AXIS)
            for start in range(first, end, CHUNK):
                stop = min(start + CHUNK, end)
                slots = np.zeros(1) if is_single else self._slots(sums, start, stop)
                sums.add_rows((*self._chunk(start, stop), slots), evidence)
            return sums, evidence

        (sums, evidence), *others = arrays.in_parts(part, len(self.ps), len(self.ps))
        for more_sums, more_evidence in others:
            sums.add_state(more_sums.dump())
            evidence.add_state(more_evidence.dump())
        state = sums.dump()
        if is_single:
            state.provenances, state.overall.slices = self.provenances, state.overall.slices * 2
        return state, evidence.dump()
