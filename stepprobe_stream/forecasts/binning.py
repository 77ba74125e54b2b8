"""How the bins on display are laid out."""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from stepprobe_stream import inference
from stepprobe_stream.core import limits, values
from stepprobe_stream.core.errors import BadValueError, shown
from stepprobe_stream.forecasts.sums import Axis, Bins, ForecastSums, bucket_edges

STYLES = ("uniform", "quantile", "log")
WIDEST_LOG_ODDS = math.log(9999)

Rows = list[tuple[float, ...]]  # per bin: count, weight, and the sums of p, y and (y - p)^2

axis_with = lru_cache(64)(Axis)
EVIDENCE_AXIS = axis_with(inference.EVIDENCE_EDGES)


def even_axis(bins: int) -> Axis:
    return axis_with(tuple([j / bins for j in range(bins + 1)]))


class Binning(NamedTuple):
    """Quantile bins are joined on each read from fine ones, so they serve the main bins only."""

    bins: int | tuple[float, ...]
    style: str
    main: Axis
    side: Axis  # for windows, checks and classes

    @classmethod
    def of(cls, bins: Any, style: Any) -> "Binning":
        if style not in STYLES:
            raise BadValueError(f"binning must be one of {STYLES}, not {shown(style)}")
        if isinstance(bins, (list, tuple)) or getattr(bins, "ndim", 0) == 1:
            edges = tuple([values.number(edge, "an edge") + 0.0 for edge in bins])
            is_rising = all(low < high for low, high in pairwise(edges))
            if not (
                2 <= len(edges) <= limits.BINS + 1
                and is_rising
                and edges[:: len(edges) - 1] == (0, 1)
            ):
                rule = f"rise from 0 to 1, for at most {limits.BINS:,} bins"
                raise BadValueError(f"the edges of the bins must {rule}, not {shown(edges)}")
            if style != "uniform":
                raise BadValueError(f"{style} binning lays out a number of bins, not given edges")
            return cls(edges, style, axis_with(edges), axis_with(edges))
        count = values.whole_number(bins, "bins", 1, limits.BINS)
        side = even_axis(count)
        if style == "log":
            odds = [math.exp(WIDEST_LOG_ODDS * (2 * j - count) / count) for j in range(1, count)]
            side = axis_with((0.0, *[each / (1 + each) for each in odds], 1.0))
        return cls(count, style, axis_with(bucket_edges()) if style == "quantile" else side, side)

    @property
    def settings(self) -> dict[str, Any]:
        bins = self.bins if isinstance(self.bins, int) else list(self.bins)
        return {"bins": bins, "binning": self.style}

    def new_sums(self) -> ForecastSums:
        return ForecastSums(self.main, self.side)

    def name(self, bins: Bins) -> str:
        if self.style == "quantile" and bins.axis is self.side:
            return "uniform"
        return self.style if isinstance(self.bins, int) else "edges"

    def shown(self, bins: Bins) -> Bins:
        """`bins` as a report gives them."""
        if self.name(bins) != "quantile":
            return bins
        state = bins.dump()
        so_far = list(accumulate(state.counts))
        if not so_far[-1]:
            return Bins(self.side)
        cuts = {0, len(so_far)}
        for j in range(1, self.side.size):
            target = so_far[-1] * j / self.side.size
            at = bisect_left(so_far, target)
            below = so_far[at] - state.counts[at]
            count = below if target - below < so_far[at] - target else so_far[at]
            cuts |= {bisect_left(so_far, count) + 1} if 0 < count < so_far[-1] else set()
        state.edges = [state.edges[at] for at in sorted(cuts)]
        for name in state.__struct_fields__[1:]:
            setattr(
                state, name, [sum(getattr(state, name)[a:b]) for a, b in pairwise(sorted(cuts))]
            )
        joined = Bins(Axis(tuple(state.edges)))
        joined.add_state(state)
        return joined
