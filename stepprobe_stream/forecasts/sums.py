# cython: boundscheck=False, wraparound=False
"""The kernel: the additive sums that a forecast goes into, from every interface.

Callers check the values and clamp p first. The classes share a module so that they can be inlined.
"""

import math
from array import array
from bisect import bisect_right
from typing import Any

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import LimitError
from stepprobe_stream.core.state.schema import (
    BinsState,
    CalibrationState,
    ForecastSumsState,
    SliceState,
)

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

FLOOR = limits.LEAST_LIKELIHOOD

# The histogram is 1,000 equal buckets, except that the ten at each end give way to buckets that
# shrink by a constant factor toward 0 and 1, where rare events and sure models live.
TAIL = 0.01
TAIL_BUCKETS = 280
BUCKETS_PER_LOG = 12.0
BUCKETS = 980 + 2 * TAIL_BUCKETS
ABOVE_HALF = 0.5000000000000001
EMPTY_SLICE = array("d", [0.0, 0.0, 0.0, 0.0, 1.0])


def brier_of(y: float, p: float) -> float:
    return (y - p) * (y - p) + y * (1.0 - y)


def likelihood_of(y: float, p: float) -> float:
    """The floored probability given to what happened. Its negative log is the log-loss."""
    if y == 0.5:
        return math.sqrt(max(p, FLOOR) * max(1.0 - p, FLOOR))
    return max(y * p + (1.0 - y) * (1.0 - p), FLOOR)


def onward(sums: Any, at: int) -> Any:
    """The sums from `at` on. Given one pointer, the compiler adds to two neighbours at once."""
    if cython.compiled:
        return sums + at
    else:  # noqa: RET505 - so that the compiler drops it
        return sums[at:]


def thousandths_in(p: float) -> int:
    return int(p * 1000.0 + 1e-9)  # the product may fall a hair short


def bucket_of(p: float) -> int:
    if TAIL <= p < 1.0 - TAIL:
        return thousandths_in(p) - 10 + TAIL_BUCKETS
    depth = int(math.log(TAIL / max(min(p, 1.0 - p), 1e-300)) * BUCKETS_PER_LOG)
    depth = min(depth, TAIL_BUCKETS - 1)
    return TAIL_BUCKETS - 1 - depth if p < 0.5 else BUCKETS - TAIL_BUCKETS + depth


class Axis:
    """Where a probability goes. A bin holds its lower edge, and the last one holds 1 too."""

    def __init__(self, edges: tuple[float, ...]) -> None:
        self.edges, self.size = edges, len(edges) - 1
        self.store = array("d", [*edges[: self.size], 2.0])
        self.bounds = values.doubles(self.store)
        self.guesses = [bisect_right(self.store, k / 1000.0) - 1 for k in range(1001)]

    def bin_of(self, p: float) -> int:
        """The usual edges are whole thousandths, so the guess is nearly always right."""
        bin = self.guesses[thousandths_in(p)]
        while (p < self.bounds[bin]) | (p >= self.bounds[bin + 1]):
            bin += -1 if p < self.bounds[bin] else 1
        return bin


class Bins:
    """For each bin of an axis: the count, the weight, and the sums of p, y and (y - p)^2."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        self.store = values.zeros(5 * axis.size)
        self.sums = values.doubles(self.store)

    def add(self, y: float, p: float, weight: float) -> None:
        self.add_at(self.axis.bin_of(p), y, p, weight)

    def add_at(self, bin: int, y: float, p: float, weight: float) -> None:
        row = onward(self.sums, 5 * bin)
        row[0] += 1.0
        row[1] += weight
        row[2] += weight * p
        row[3] += weight * y
        row[4] += weight * (y - p) * (y - p)

    def count(self, y: float, p: float) -> None:
        self.count_at(self.axis.bin_of(p), y, p)

    def count_at(self, bin: int, y: float, p: float) -> None:
        """For the evidence, which needs only the count and the sums of p and y."""
        row = onward(self.sums, 5 * bin)
        row[0] += 1.0
        row[2] += p
        row[3] += y

    def rows(self) -> list[tuple[float, float, float, float, float]]:
        return [
            (
                self.sums[at],
                self.sums[at + 1],
                self.sums[at + 2],
                self.sums[at + 3],
                self.sums[at + 4],
            )
            for at in range(0, 5 * self.axis.size, 5)
        ]

    def calibration_error(self) -> float | None:
        gaps = weight = 0.0
        for at in range(0, 5 * self.axis.size, 5):
            gaps += abs(self.sums[at + 3] - self.sums[at + 2])
            weight += self.sums[at + 1]
        return gaps / weight if weight > 0.0 else None

    def worst_gap(self) -> float | None:
        worst = -1.0
        for at in range(0, 5 * self.axis.size, 5):
            if self.sums[at + 1]:
                worst = max(worst, abs(self.sums[at + 3] - self.sums[at + 2]) / self.sums[at + 1])
        return worst if worst >= 0.0 else None

    def excess_squared_gaps(self) -> float:
        """What the bins' squared gaps have beyond their noise, for unweighted forecasts."""
        excess = 0.0
        for at in range(0, 5 * self.axis.size, 5):
            gap = self.sums[at + 3] - self.sums[at + 2]
            if self.sums[at] >= 2.0:
                excess += (gap * gap - self.sums[at + 4]) / (self.sums[at] - 1.0)
        return excess

    def wins(self) -> float:
        total = 0.0
        for at in range(0, 5 * self.axis.size, 5):
            total += self.sums[at + 3]
        return total

    def described(self, kind: Any, rate: Any) -> tuple[Any, ...]:
        """`kind(lo, hi, n, predicted, observed)` of each, then `rate(wins, n, bins)` if given."""
        reports, edges, size = [], self.axis.edges, self.axis.size
        for bin in range(size):
            n, weight, wins = self.sums[5 * bin], self.sums[5 * bin + 1], self.sums[5 * bin + 3]
            predicted = self.sums[5 * bin + 2] / weight if weight else None
            row = edges[bin], edges[bin + 1], int(n), predicted, wins / weight if weight else None
            more = () if rate is None else (rate(wins, n, size) if n else None,)
            reports.append(kind(*row + more))
        return tuple(reports)

    def clear(self) -> None:
        for at in range(5 * self.axis.size):
            self.sums[at] = 0.0

    def dump(self) -> BinsState:
        return BinsState(list(self.axis.edges), *[self.store[at::5].tolist() for at in range(5)])

    def add_state(self, state: BinsState) -> None:
        columns = (state.counts, state.weights, state.p_sums, state.y_sums, state.squared_errors)
        if tuple(state.edges) != self.axis.edges or set(map(len, columns)) != {self.axis.size}:
            raise ValueError("the bins do not match their edges")
        for at in range(5 * self.axis.size):
            self.sums[at] += columns[at % 5][at // 5]


class Calibration:
    """Scores and bins. Slot 0 scores every forecast, and further slots score slices of them.

    A slot multiplies likelihoods, and takes one logarithm only when the product gets small.
    """

    def __init__(self, axis: Axis) -> None:
        self.bins = Bins(axis)
        self.hits = self.brier_squares = self.squared_weights = 0.0
        self.ties = self.clipped = self.slots = self.weighted = 0
        self.store = array("d")
        self.reserve(1)

    def reserve(self, slots: int) -> None:
        if slots > self.slots:
            if 5 * slots > len(self.store):
                self.store = self.store + EMPTY_SLICE * slots
                self.scores = values.doubles(self.store)
            self.slots = slots

    def add(self, y: float, p: float, weight: float, slot: int) -> None:
        self.add_at(self.bins.axis.bin_of(p), y, p, weight, slot)

    def add_at(self, bin: int, y: float, p: float, weight: float, slot: int) -> None:
        self.bins.add_at(bin, y, p, weight)
        brier, likelihood = brier_of(y, p), likelihood_of(y, p)
        if y == 0.5:
            self.ties += 1
            self.hits += 0.5 * weight * (p != 0.5)
            self.clipped += min(p, 1.0 - p) < FLOOR
        else:
            # No branch on whether it is a hit, since that defies prediction.
            self.hits += weight * (0.5 + math.copysign(0.5, likelihood - ABOVE_HALF))
            if likelihood == FLOOR:
                self.clipped += abs(1.0 - y - p) < FLOOR
        if weight != 1.0:
            self.weighted += 1
            self.scores[3] -= weight * math.log(likelihood)
            if slot:
                self.scores[5 * slot + 3] -= weight * math.log(likelihood)
            likelihood = 1.0
        self.score(0, 1.0, weight, weight * brier, likelihood)
        if slot:
            self.score(slot, 1.0, weight, weight * brier, likelihood)
        self.brier_squares += brier * brier
        self.squared_weights += weight * weight

    def score(self, slot: int, n: float, weight: float, brier: float, likelihood: float) -> None:
        row = onward(self.scores, 5 * slot)
        row[0] += n
        row[1] += weight
        row[2] += brier
        row[4] *= likelihood
        if row[4] < 1e-140:  # two such products can still be multiplied in a merge
            row[3] -= math.log(row[4])
            row[4] = 1.0

    def count(self, slot: int) -> int:
        return int(self.scores[5 * slot])

    def weight(self) -> float:
        return float(self.scores[1])

    def brier_sum(self, slot: int) -> float:
        return float(self.scores[5 * slot + 2])

    def brier(self, slot: int) -> float | None:
        weight = self.scores[5 * slot + 1]
        return self.scores[5 * slot + 2] / weight if weight else None

    def skill(self, slot: int) -> float | None:
        weight = self.scores[5 * slot + 1]
        return 1.0 - 4.0 * (self.scores[5 * slot + 2] / weight) if weight else None

    def log_loss(self, slot: int) -> float | None:
        weight = self.scores[5 * slot + 1]
        total = self.scores[5 * slot + 3] - math.log(self.scores[5 * slot + 4])
        return total / weight if weight else None

    def dump(self) -> CalibrationState:
        slices = [SliceState(*self.store[5 * at : 5 * at + 5]) for at in range(self.slots)]
        squares = self.brier_squares, self.squared_weights, self.weighted > 0
        return CalibrationState(
            slices, self.bins.dump(), self.hits, self.ties, self.clipped, *squares
        )

    def add_state(self, state: CalibrationState, slots: list[int] | None = None) -> None:
        """`slots` says which of ours each of the state's slices goes to; by default the same."""
        self.bins.add_state(state.bins)
        self.hits += state.hits
        self.ties += state.ties
        self.clipped += state.clipped
        self.brier_squares += state.brier_squares
        self.squared_weights += state.squared_weights
        self.weighted += state.is_weighted
        for slot, sums in zip(slots or range(len(state.slices)), state.slices, strict=True):
            self.reserve(slot + 1)
            self.scores[5 * slot + 3] += sums.log_loss
            self.score(slot, sums.count, sums.weight, sums.brier, sums.likelihood)


class Histogram:
    """For each bucket, by rising p: the weight, and the sums of y and of p."""

    def __init__(self) -> None:
        self.store = values.zeros(3 * BUCKETS)
        self.sums = values.doubles(self.store)

    def add_at(self, bucket: int, y: float, p: float, weight: float) -> None:
        row = onward(self.sums, 3 * bucket)
        row[0] += weight
        row[1] += weight * y
        row[2] += weight * p

    def occupied(self) -> "array[float]":
        """The sums of the buckets that have weight, which is all that a fit needs to look at."""
        found, count = [0] * 1540, 0
        for first in range(0, BUCKETS, 4):  # four at a time, since most may be empty
            row = onward(self.sums, 3 * first)
            if (row[0] + row[3]) + (row[6] + row[9]) > 0.0:
                for bucket in range(first, first + 4):
                    found[count] = bucket
                    count += self.sums[3 * bucket] > 0.0
        store = values.zeros(3 * count)
        out = values.doubles(store)
        for at in range(count):
            row = onward(self.sums, 3 * found[at])
            out[3 * at], out[3 * at + 1], out[3 * at + 2] = row[0], row[1], row[2]
        return store

    def dump(self) -> list[tuple[int, float, float, float]]:
        return [
            (at // 3, self.sums[at], self.sums[at + 1], self.sums[at + 2])
            for at in range(0, 3 * BUCKETS, 3)
            if self.sums[at]
        ]

    def add_state(self, state: list[tuple[int, float, float, float]]) -> None:
        for bucket, weight, wins, p_sum in state:
            if not (0 <= bucket < BUCKETS and p_sum >= 0.0):
                raise ValueError(f"the histogram's bucket {bucket} is impossible")
            self.sums[3 * bucket] += weight
            self.sums[3 * bucket + 1] += wins
            self.sums[3 * bucket + 2] += p_sum


class ForecastSums:
    """Every lifetime sum of a set of forecasts, with a histogram that ranks them."""

    def __init__(self, axis: Axis, check_axis: Axis) -> None:
        self.overall, self.checks = Calibration(axis), Calibration(check_axis)
        self.provenances: dict[str, int] = {}  # name to slot of `overall`
        self.histogram = Histogram()
        self.spread = self.squared_noise = 0.0

    def add(
        self, y: float, p: float, weight: float, is_check: bool, slot: int, evidence: Bins | None
    ) -> None:
        """`evidence` counts it too, unless it must wait for its turn there."""
        bin, bucket = self.overall.bins.axis.bin_of(p), bucket_of(p)
        if evidence is not None:
            evidence.count(y, p)
        if weight == 1.0:  # the same call, but the compiler can leave out the products
            self.add_at(bin, bucket, y, p, 1.0, slot)
        else:
            self.add_at(bin, bucket, y, p, weight, slot)
        if is_check:
            self.checks.add(y, p, weight, 0)

    def add_at(self, bin: int, bucket: int, y: float, p: float, weight: float, slot: int) -> None:
        self.overall.add_at(bin, y, p, weight, slot)
        self.histogram.add_at(bucket, y, p, weight)
        noise = (1.0 - 2.0 * p) * (y - p)
        self.spread += (p - 0.5) * (p - 0.5)
        self.squared_noise += noise * noise

    def add_rows(self, columns: tuple[Any, ...], evidence: Bins) -> None:
        """Columns of doubles: y, p, weight, check and slot. The last three may be one long."""
        ys, ps, rows = values.doubles(columns[0]), values.doubles(columns[1]), len(columns[1])
        weights, weight_step = values.doubles(columns[2]), len(columns[2]) > 1
        checks, check_step = values.doubles(columns[3]), len(columns[3]) > 1
        slots, slot_step = values.doubles(columns[4]), len(columns[4]) > 1
        is_even = rows > 0 and not weight_step and weights[0] == 1.0
        is_bare = is_even and not slot_step and slots[0] == 0.0
        bins, watched, buckets, checked = [0] * 256, [0] * 256, [0] * 256, [0] * 256
        with cython.nogil:
            for first in range(0, rows, 256):
                size, found = min(256, rows - first), 0
                # Finding the places first spares each addition the wait for its address.
                for k in range(size):
                    p = ps[first + k]
                    bins[k], buckets[k] = self.overall.bins.axis.bin_of(p), bucket_of(p)
                    watched[k] = evidence.axis.bin_of(p)
                for k in range(size * is_bare):  # each constant spares the compiled loop some work
                    y, p = ys[first + k], ps[first + k]
                    self.add_at(bins[k], buckets[k], y, p, 1.0, 0)
                    evidence.count_at(watched[k], y, p)
                for k in range(size * (not is_bare)):
                    y, p, slot = ys[first + k], ps[first + k], int(slots[(first + k) * slot_step])
                    if is_even:
                        self.add_at(bins[k], buckets[k], y, p, 1.0, slot)
                    else:
                        weight = weights[(first + k) * weight_step]
                        self.add_at(bins[k], buckets[k], y, p, weight, slot)
                    evidence.count_at(watched[k], y, p)
                # Listed first, since a branch on each row would defy prediction.
                for k in range(size if check_step or checks[0] != 0.0 else 0):
                    checked[found] = k
                    found += checks[(first + k) * check_step] != 0.0
                for k in range(found):
                    row = first + checked[k]
                    self.checks.add(ys[row], ps[row], weights[row * weight_step], 0)

    def check_room(self, provenances: list[str]) -> None:
        new = {name for name in provenances if name not in self.provenances}
        if len(self.provenances) + len(new) > limits.NAMES:
            raise LimitError(f"more than the limit of {limits.NAMES:,} distinct provenances")

    def slot_of(self, provenance: str) -> int:
        if provenance not in self.provenances:
            self.check_room([provenance])
            self.overall.reserve(len(self.provenances) + 2)
            self.provenances[provenance] = len(self.provenances) + 1
        return self.provenances[provenance]

    def dump(self) -> ForecastSumsState:
        parts = (
            self.overall.dump(),
            self.checks.dump(),
            list(self.provenances),
            self.histogram.dump(),
        )
        return ForecastSumsState(*parts, self.spread, self.squared_noise)

    def add_state(self, state: ForecastSumsState) -> None:
        slots = (
            [0] + [self.slot_of(name) for name in state.provenances] if state.provenances else None
        )
        self.overall.add_state(state.overall, slots)
        self.checks.add_state(state.checks)
        self.histogram.add_state(state.histogram)
        self.spread += state.spread
        self.squared_noise += state.squared_noise


def bucket_edges() -> tuple[float, ...]:
    low = [TAIL * math.exp(-depth / BUCKETS_PER_LOG) for depth in range(TAIL_BUCKETS - 1, 0, -1)]
    middle = [thousandth / 1000.0 for thousandth in range(10, 991)]
    return (0.0, *low, *middle, *[1.0 - edge for edge in reversed(low)], 1.0)
