"""Columns of forecasts, checked and summed in cache-sized chunks."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from stepprobe_stream.core import arrays, limits, values
from stepprobe_stream.core.arrays import Array
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.core.values import FLAGS, OUTCOMES, PROBABILITIES
from stepprobe_stream.forecasts.scorer import DEFAULT_PROVENANCE, ForecastScorer, PairedScorer
from stepprobe_stream.forecasts.sums import Axis, ForecastSums

CHUNK = 1 << 15
ROWS_PER_THREAD = 1 << 18


def check_column(given: Any) -> Array | bool:
    if type(given) is bool or not arrays.is_column(given):
        return values.flag(given, "random_check")
    column = arrays.column(given, "random_check", FLAGS)
    flags = column.astype(bool, copy=False)
    if column is not flags and (wrong := np.flatnonzero(column != flags)).size:
        values.checked([column[wrong[0]].item()], "random_check", FLAGS, wrong[0])
    return flags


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


def add_pairs(scorer: PairedScorer, y_true: Any, first: Any, second: Any) -> None:
    ys = arrays.column(y_true, "y_true", OUTCOMES)
    ps = arrays.column(first, "first", PROBABILITIES)
    qs = arrays.column(second, "second", PROBABILITIES)
    arrays.same_length(y_true=ys, first=ps, second=qs)
    ys, ps = arrays.checked_rows(ys, ps, 0, len(ys), "first")
    qs = arrays.checked_rows(ys, qs, 0, len(ys), "second")[1]
    arrays.uninterrupted(scorer.add_rows, ys, ps, qs)


class ForecastColumns(NamedTuple):
    ys: Array
    ps: Array
    checks: Array | bool
    provenances: list[str]
    codes: Array | None

    @classmethod
    def of(cls, y_true: Any, y_pred: Any, random_check: Any, provenance: Any) -> "ForecastColumns":
        ps = arrays.column(y_pred, "y_pred", PROBABILITIES)
        ys = arrays.column(y_true, "y_true", OUTCOMES)
        checks, (names, codes) = check_column(random_check), provenance_column(provenance)
        if len(ys) != len(ps) or not isinstance(checks, bool) or codes is not None:
            given = {"y_true": ys, "y_pred": ps, "random_check": checks, "provenance": codes}
            arrays.same_length(**{k: v for k, v in given.items() if isinstance(v, np.ndarray)})
        return cls(ys, ps, checks, names, codes)

    def add_to(self, scorer: ForecastScorer) -> None:
        """Many rows are summed aside, so that a bad one changes nothing and readers never wait."""
        rows = len(self.ps)
        if rows <= CHUNK:
            chunk = self._chunk(0, rows)
            with scorer.guard:
                slots = self._slots(scorer.sums, 0, rows)
            arrays.uninterrupted(scorer.add_rows, (*chunk, slots), rows, None)
        else:
            summed = self._summed(scorer.sums.overall.bins.axis).dump()
            ordered = (
                rows if scorer.alarm else min(rows, scorer.recent.size if scorer.recent else 0)
            )
            arrays.uninterrupted(scorer.add_rows, self._chunk(rows - ordered, rows), rows, summed)

    def _chunk(self, start: int, stop: int) -> tuple[Array, Array, Array]:
        checks = [self.checks] if isinstance(self.checks, bool) else self.checks[start:stop]
        y, p = arrays.checked_rows(self.ys, self.ps, start, stop, "y_pred")
        return y, p, np.array(checks, np.float64)

    def _slots(self, sums: ForecastSums, start: int, stop: int) -> Array:
        sums.check_room(self.provenances)
        slots = np.array([sums.slot_of(name) for name in self.provenances], np.float64)
        return slots if self.codes is None else slots.take(self.codes[start:stop])

    def _summed(self, axis: Axis) -> ForecastSums:
        """The sums of all rows, on as many threads as they can keep busy."""
        rows = len(self.ps)
        threads = max(1, min(limits.usable_cores(), rows // ROWS_PER_THREAD))

        def part(number: int) -> ForecastSums:
            sums, end = ForecastSums(axis), rows * (number + 1) // threads
            for start in range(rows * number // threads, end, CHUNK):
                stop = min(start + CHUNK, end)
                sums.add_rows(*self._chunk(start, stop), self._slots(sums, start, stop))
            return sums

        if threads == 1:
            return part(0)
        with ThreadPoolExecutor(threads) as pool:
            total, *others = pool.map(part, range(threads))
        for other in others:
            total.add_state(other.dump())
        return total
