"""The kernel of forecasts over many classes. The top label goes on to the binary one."""

import math
from array import array
from collections.abc import Mapping
from typing import Any

from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import (
    BadOutcomeError,
    BadValueError,
    LimitError,
    OutOfRangeError,
    shown,
)
from stepprobe_stream.core.state.schema import ClassState, ClassSumsState, restored_id, saved_id
from stepprobe_stream.forecasts.binning import Binning
from stepprobe_stream.forecasts.scorer import BinaryScorer, Losses, new_forecast
from stepprobe_stream.forecasts.sums import Axis

try:
    import cython
except ImportError:
    from stepprobe_stream.core import uncompiled as cython

NAN = float("nan")
FLOOR = limits.LEAST_LIKELIHOOD
FEW = 16  # classes whose numbers fit on the stack
MOST_CLASSES = limits.NAMES


def label_of(value: Any) -> Any:
    plain = values.unwrapped(value)
    return plain if isinstance(plain, bool) else values.identifier(plain, "a label", None)


def softmax(numbers: list[Any]) -> list[float]:
    top, total, odds = max(numbers, default=0.0), 0.0, []
    for number in numbers:
        odd = math.exp(number - top)
        total += odd
        odds.append(odd)
    return [odd / total for odd in odds]


def not_a_distribution(ps: list[float]) -> BadValueError:
    fault = f"sum to {sum(ps):.6g}, not to 1" if min(ps, default=0) >= 0 else "hold a negative one"
    return OutOfRangeError(f"the probabilities {shown(ps)} {fault}")


def position_of(y_true: Any, size: int) -> int:
    try:
        return values.whole_number(y_true, "the label, as a position,", 0, size - 1)
    except BadValueError as error:
        raise BadOutcomeError(str(error), shown(y_true), "") from None


class OwnScores:
    """Those of one forecast."""

    def judge(self, ps: Any, size: int, truth: int) -> bool:
        """False unless the probabilities sum to 1 within 0.02, and none is negative."""
        total = squares = lowest = highest = 0.0
        for k in range(size):
            p = ps[k]
            total += p
            squares += p * p
            lowest, highest = min(p, lowest), max(p, highest)
        if not (abs(total - 1.0) <= 0.02 + 1e-12 and lowest >= -1e-6):
            return False
        self.is_right = ps[truth] == highest
        for k in range(truth * self.is_right):  # of equals, the first is the top label
            self.is_right &= ps[k] < highest
        self.scale = 1.0 if abs(total - 1.0) < 1e-9 else 1.0 / total  # rounding must cross no edge
        self.confidence = values.clamped(highest * self.scale)
        self.given = values.clamped(ps[truth] * self.scale)
        others = max(0.0, squares - ps[truth] * ps[truth]) * self.scale * self.scale
        self.brier = others + (1.0 - self.given) * (1.0 - self.given)
        self.loss = 0.0 - math.log(max(self.given, FLOOR))
        return True


def add_classes(
    bins: Any, y_true: Any, y_pred: Any, w: Any, sign: float, is_of_top_label: bool
) -> None:
    """For a river metric. A Brier score goes in halved, in the place of p."""
    weight = values.weight(w, "w")
    y_pred = y_pred if type(y_pred) is dict else plain_forecast(y_pred)
    labels = list(y_pred) if type(y_pred) is dict else None
    if labels == []:  # an untrained model has made no forecast
        return
    few, size, own = [0.0] * 17, len(y_pred), OwnScores.__new__(OwnScores)
    ps = few
    if size > FEW:
        store = values.zeros(size + 1)
        ps = values.doubles(store)
    for k in range(size):
        p = y_pred[k if labels is None else labels[k]]
        ps[k] = p if type(p) is float else values.number(p, "a probability")
    if labels is None:
        truth = position_of(y_true, size)
    else:
        truth = labels.index(y_true) if y_true in y_pred else size
    if not own.judge(ps, size + 1, truth):
        raise not_a_distribution([ps[k] for k in range(size)])
    if weight and is_of_top_label:
        bins.put(1.0 * own.is_right, own.confidence, sign * weight)
    elif weight:
        bins.put(0.0, values.clamped(own.brier / 2.0), sign * weight)


class ClassSums:
    """For each class: its count, weight and sum of y, then for each bin the sum of y - p."""

    def __init__(self, axis: Axis) -> None:
        self.axis, self.width = axis, 3 + axis.size
        self.rows: dict[Any, int] = {}  # by label
        self.store, self.first_edge = array("d"), axis.edges[1]
        self.position_store = array("d")  # the rows of the labels 0, 1, ...
        self.positions, self.last = 0, OwnScores()
        self.brier_sum = self.brier_squares = self.loss_sum = 0.0
        self.clipped = 0

    def check_room(self, labels: list[Any]) -> None:
        if (
            len(self.rows) + len({label for label in labels if label not in self.rows})
            > MOST_CLASSES
        ):
            raise LimitError(f"more than the limit of {MOST_CLASSES:,} distinct classes")

    def enrol(self, labels: list[Any]) -> None:
        self.check_room(labels)
        for label in labels:
            self.rows.setdefault(label, len(self.rows))
        if len(self.store) < self.width * len(self.rows):
            more = max(self.width * len(self.rows) - len(self.store), len(self.store) // 8)
            self.store = self.store + values.zeros(more)
            self.sums = values.doubles(self.store)

    def enrol_positions(self, size: int) -> None:
        if size > self.positions:
            self.enrol(list(range(size)))
            self.position_store = array("d", [self.rows[label] for label in range(size)])
            self.position_rows, self.positions = values.doubles(self.position_store), size

    def offer(self, rows: Any, size: int, count: int, weight: float) -> None:
        """Count some forecasts, of this weight in all, for each class that they offered."""
        for k in range(size):
            row = int(rows[k])
            self.sums[row * self.width] += count
            self.sums[row * self.width + 1] += weight

    def add(self, ps: Any, rows: Any, size: int, truth: int, weight: float) -> None:
        """Add the forecast that `last` has just judged."""
        sums, width, scale, first_edge = self.sums, self.width, self.last.scale, self.first_edge
        for k in range(size):
            row, p = int(rows[k]), ps[k] * scale
            at = row * width + 3
            if p >= first_edge:  # of many classes, few are
                at += self.axis.bin_of(min(p, 1.0))
            sums[at] -= weight * p
        row = int(rows[truth])
        sums[row * width + 2] += weight
        sums[row * width + 3 + self.axis.bin_of(self.last.given)] += weight
        self.brier_sum += weight * self.last.brier
        self.brier_squares += self.last.brier * self.last.brier
        self.loss_sum += weight * self.last.loss
        self.clipped += self.last.given < FLOOR

    def add_rows(
        self, matrix: Any, size: int, truth_column: Any, weight_column: Any, scored: Any
    ) -> int:
        """Add rows over the first `size` classes, and return the first bad one or -1.

        `scored` gets four columns: whether the top label was right, its p, Brier and log-loss.
        """
        count, row_store = len(truth_column), array("d", range(size))
        truths = values.doubles(truth_column)
        rows = values.doubles(row_store)
        out = values.doubles(scored)
        weights, weight_step = values.doubles(weight_column), len(weight_column) > 1
        all_ps, bad, all_weight = values.doubles(matrix), -1, 0.0
        with cython.nogil:
            for row in range(count):
                if cython.compiled:  # noqa: SIM108 - so that the compiler drops the other branch
                    ps = all_ps + row * size
                else:
                    ps = all_ps[row * size : (row + 1) * size]
                truth = int(truths[row])
                if not self.last.judge(ps, size, truth):
                    bad = row
                    break
                self.add(ps, rows, size, truth, weights[row * weight_step])
                all_weight += weights[row * weight_step]
                out[row], out[count + row] = self.last.is_right, self.last.confidence
                out[2 * count + row], out[3 * count + row] = self.last.brier, self.last.loss
        self.offer(rows, size, count, all_weight)
        return bad

    def dump(self) -> ClassSumsState:
        classes = []
        for label, row in self.rows.items():
            sums = self.store[row * self.width : (row + 1) * self.width].tolist()
            saved = label if isinstance(label, bool) else saved_id(label)
            classes.append(ClassState(saved, sums[0], sums[1], sums[2], sums[3:]))
        return ClassSumsState(
            classes, self.brier_sum, self.brier_squares, self.loss_sum, self.clipped
        )

    def add_state(self, state: ClassSumsState) -> None:
        labels = [restored_id(each.label) for each in state.classes]
        self.enrol(labels)
        for label, each in zip(labels, state.classes, strict=True):
            first = self.rows[label] * self.width
            for at, amount in zip(
                range(first, first + self.width),
                [each.count, each.weight, each.y_sum, *each.gaps],
                strict=True,
            ):
                self.sums[at] += amount
        self.brier_sum += state.brier
        self.brier_squares += state.brier_squares
        self.loss_sum += state.log_loss
        self.clipped += state.clipped


class ClassScorer(BinaryScorer):
    """The compiled half of `MulticlassTracker`."""

    def __init__(self, binning: Binning, alpha: float, patience: int) -> None:
        super().__init__(binning, alpha, patience)
        self.classes = ClassSums(binning.side)

    def update(self, y_true: Any, y_pred: Any, *, weight: Any = 1.0, time: Any = None) -> None:
        """Score a position with a sequence of probabilities, or a label with a dict of them."""
        amount = values.weight(weight, "weight")
        when = NAN if time is None else values.moment(time, "time")
        if type(y_pred) is not list and type(y_pred) is not dict:
            y_pred = plain_forecast(y_pred)
        if not y_pred and type(y_pred) is dict:  # as an untrained river model gives
            with self.guard:
                self.unscored += 1
        else:
            self.score(y_true, y_pred, amount, when, None)

    def forecast(self, id: Any, y_pred: Any, *, weight: Any = 1.0, time: Any = None) -> None:
        """Freeze a forecast under `id`, until `resolve` or `cancel`."""
        forecast = new_forecast(0.0, values.weight(weight, "weight"))
        forecast.details = frozen(plain_forecast(y_pred))
        self.deal(forecast, id, values.moment(time, "time"))

    def resolve(self, id: Any, y_true: Any, *, time: Any = None) -> Losses:
        """Score the forecast frozen under `id`. The losses' `p` is that of what happened."""
        when = values.moment(time, "time")
        with self.guard:
            when = self.timed(when)
            forecast: Any = self.in_flight.get(values.identifier(id, "id"))
            self.score(y_true, forecast.details, forecast.weight, when, forecast)
            return Losses(self.classes.last.given, self.classes.last.brier, self.classes.last.loss)

    def score(self, y_true: Any, y_pred: Any, weight: float, when: float, dealt: Any) -> None:
        few_ps, few_rows, size = [0.0] * 17, [0.0] * 17, len(y_pred)
        ps, rows = few_ps, few_rows
        if size > FEW:
            stores = values.zeros(size + 1), values.zeros(size + 1)
            ps, rows = values.doubles(stores[0]), values.doubles(stores[1])
        k, truth, is_known = 0, -1, True
        if type(y_pred) is dict:
            true_row = self.classes.rows.get(
                y_true if type(y_true) is str else label_of(y_true), -1
            )
            for label, p in y_pred.items():
                if k < size:
                    ps[k] = p if type(p) is float else values.number(p, "a probability")
                    row = self.classes.rows.get(label, -1)
                    rows[k] = row
                    is_known = is_known and row >= 0
                    truth = k if row == true_row else truth
                    k += 1
            is_known = is_known and true_row >= 0
            if truth < 0:  # it was given no chance
                ps[size], rows[size], truth, size = 0.0, true_row, size, size + 1
        else:
            for k in range(size):
                p = y_pred[k]
                ps[k] = p if type(p) is float else values.number(p, "a probability")
            truth, is_known = position_of(y_true, size), size <= self.classes.positions
            for k in range(size * is_known):
                rows[k] = self.classes.position_rows[k]
        if not is_known:
            self.score(y_true, self.enrolled(y_true, y_pred), weight, when, dealt)
        elif self.is_bare(when):
            self.add(ps, rows, size, truth, weight, when, dealt)
        else:
            with self.guard:
                self.add(ps, rows, size, truth, weight, when, dealt)

    def enrolled(self, y_true: Any, y_pred: Any) -> Any:
        y_pred = frozen(y_pred)
        with self.guard:
            if type(y_pred) is dict:
                self.classes.enrol([*y_pred, label_of(y_true)])
            else:
                self.classes.enrol_positions(len(y_pred))
        return y_pred

    def add(
        self, ps: Any, rows: Any, size: int, truth: int, weight: float, when: float, dealt: Any
    ) -> None:
        if not self.classes.last.judge(ps, size, truth):
            raise not_a_distribution([ps[k] for k in range(size)])
        when = self.timed(when) if dealt is None else when
        self.classes.offer(rows, size, 1, weight)
        self.classes.add(ps, rows, size, truth, weight)
        y, p = 1.0 * self.classes.last.is_right, self.classes.last.confidence
        self.sums.add(y, p, weight, False, 0, self.evidence if dealt is None else None)
        if self.recent is not None:
            self.recent.push((y, p, weight, self.classes.last.brier, self.classes.last.loss), when)
        if dealt is None:
            self.watch_drift(y, p)
        else:
            dealt.p, dealt.details = p, None
            self.answer(self.in_flight.pop(dealt.key), y)

    def add_batch(self, summed: tuple[Any, ...], rows: Any) -> None:
        """`rows` has the window's items with their times, where their order matters."""
        with self.guard:
            n, is_weighted = self.sums.overall.count(0), self.sums.overall.weighted > 0
            self.classes.add_state(summed[2])
            self.add_summed(summed[0], summed[1])
            for y, p, weight, brier, loss, when in rows:
                when, n = self.timed(when), n + 1
                if self.recent is not None:
                    self.recent.push((y, p, weight, brier, loss), when)
                is_weighted = self.follow(y, p, weight, n, is_weighted)


def plain_forecast(y_pred: Any) -> Any:
    if isinstance(y_pred, Mapping):
        return dict(y_pred)
    if getattr(y_pred, "ndim", 0) == 1 and hasattr(y_pred, "keys"):  # a pandas Series
        return dict(y_pred.items())
    if isinstance(y_pred, (list, tuple)) or getattr(y_pred, "ndim", 0) == 1:
        return y_pred.tolist() if hasattr(y_pred, "tolist") else list(y_pred)
    raise BadValueError(
        f"y_pred must be a sequence or a dict of probabilities, not {shown(y_pred)}"
    )


def frozen(y_pred: Any) -> Any:
    """A checked copy in plain types."""
    is_named = isinstance(y_pred, dict)
    store = array(
        "d", [values.number(p, "a probability") for p in (y_pred.values() if is_named else y_pred)]
    )
    if not OwnScores().judge(values.doubles(store), len(store), 0):
        raise not_a_distribution(store.tolist())
    if len(store) > MOST_CLASSES:
        raise LimitError(f"more than the limit of {MOST_CLASSES:,} distinct classes")
    return (
        dict(zip([label_of(label) for label in y_pred], store, strict=True))
        if is_named
        else store.tolist()
    )
