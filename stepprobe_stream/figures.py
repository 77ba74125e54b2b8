"""A report key is one method, which serves as a live read and fills in the report."""

import math
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from stepprobe_stream import inference
from stepprobe_stream.core.reports import Interval

Value = TypeVar("Value")
Reader = Callable[[Any, "Asked"], Any]

ENOUGH_DIFFERENCES = 10  # with fewer that are not 0, Student's t is far too narrow


class Asked(Struct):
    """The options of one reading, and the intervals that they call for."""

    alpha: float
    fixed_sample: bool = False
    max_depth: int | None = None
    threshold: int = 50  # in hundredths
    baseline_accuracy: float | None = None
    baseline_ffs: float | None = None
    baselines: Any = None  # knows each group of traces' baseline
    found: dict[Any, Any] = field(default_factory=dict)

    def once(self, work: Callable[[Any], Value], source: Any) -> Value:
        """For work that several keys of one report share."""
        known = self.found.get(work)
        if known is None or known[0] is not source:
            known = self.found[work] = source, work(source)
        return known[1]

    def rate(self, total: float, n: float, among: int = 1) -> Interval | None:
        """For a share of `n`. `among` such intervals make their promise together."""
        if not (self.fixed_sample and n):
            return inference.mean_interval(n, total, total, self.alpha / among)
        from statistics import NormalDist

        z = NormalDist().inv_cdf(self.alpha / among / 2)
        half = -z * math.sqrt(total * (n - total) / n + z * z / 4)  # Wilson's
        return _within_unit(total + z * z / 2, half, n + z * z)

    def mean(
        self, total: float, squares: float, n: float, may_use_t: bool = True
    ) -> Interval | None:
        """For the mean of `n` values in [0, 1]."""
        scatter = squares - total * total / n if n else 0.0
        if not (self.fixed_sample and may_use_t and n > 1 and scatter > 1e-12 * squares):
            return inference.mean_interval(n, total, squares, self.alpha)
        from scipy.special import stdtrit

        half = -float(stdtrit(n - 1, self.alpha / 2)) * math.sqrt(n * scatter / (n - 1))
        return _within_unit(total, half, n)

    def difference(self, total: float, squares: float, n: float, nonzero: float) -> Interval | None:
        """For the mean of `n` values in [-1, 1]."""
        halved = self.mean(
            (total + n) / 2, (squares + 2 * total + n) / 4, n, nonzero >= ENOUGH_DIFFERENCES
        )
        return halved and (2 * halved[0] - 1, 2 * halved[1] - 1)


def _within_unit(middle: float, half: float, n: float) -> Interval:
    return max(0.0, (middle - half) / n), min(1.0, (middle + half) / n)


class figure(Generic[Value]):
    """Marks a method that takes an `Asked`. As an attribute it reads with the owner's settings."""

    def __init__(self, compute: Callable[[Any, Asked], Value]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> Value:
        if owner is None:
            return self  # type: ignore[return-value]
        with owner.guard:
            owner.refresh()
            return self.compute(owner, Asked(owner.own_alpha))

    def __set__(self, owner: Any, value: object) -> None:
        raise AttributeError("a figure is derived from the records, and cannot be set")


class Promising:
    """The keys that say what a report's intervals promise."""

    @figure
    def alpha(self, asked: Asked) -> float:
        return asked.alpha

    @figure
    def fixed_sample(self, asked: Asked) -> bool:
        return asked.fixed_sample


def kept(path: str) -> figure[Any]:
    """A figure that is just an attribute of a part."""
    get = attrgetter(path)
    return figure(lambda owner, _: get(owner))


def _find_reader(kind: type, key: str) -> Reader:
    for base in kind.__mro__:
        for name in (key, f"_{key}"):  # the latter where the key's own name is taken
            if isinstance(found := vars(base).get(name), figure):
                return found.compute
    return kept(key).compute


reader_of: Callable[[type, str], Reader] = cache(_find_reader)


@cache
def _readers(kind: type, report: Any) -> tuple[list[Reader], list[tuple[str, Reader]]]:
    """Those of the keys that can be given by position, which is quicker, and of the others."""
    named = [key for key in report.__struct_fields__ if key not in report.__match_args__]
    by_position = [reader_of(kind, key) for key in report.__match_args__]
    return by_position, [(key, reader_of(kind, key)) for key in named]


def report_of(owner: Any, report: type[Value], asked: Asked) -> Value:
    by_position, by_name = _readers(type(owner), report)  # type: ignore[arg-type]
    named = {key: read(owner, asked) for key, read in by_name}
    return report(*[read(owner, asked) for read in by_position], **named)
