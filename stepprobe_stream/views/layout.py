"""Tables of text, and the formatting that every view shares."""

import math
from typing import Any, NamedTuple

from stepprobe_stream.core.errors import escaped
from stepprobe_stream.core.reports import Interval


class Table(NamedTuple):
    """The first `text_columns` columns hold names, and the others figures."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


Section = Table | str


def printable(text: object, width: int = 0) -> str:
    """A user's text with control characters spelled out, cut in the middle to `width`."""
    safe = escaped(str(text))
    if 0 < width < len(safe):
        head = (width - 3) // 2
        return f"{safe[:head]}...{safe[len(safe) - (width - 3 - head) :]}"
    return safe


def figure(value: float | None, digits: int = 3, sign: str = "") -> str:
    if value is None:
        return "-"
    if 0 < abs(value) < 10**-digits or abs(value) >= 1e6:  # rare events must not read as zero
        return f"{value:{sign}.1e}"
    return f"{value:{sign}.{digits}f}"


def chance(p: float) -> str:
    """A probability in three digits that count from its nearer end."""
    return (
        f"{p:.3g}"
        if p < 0.9 or p == 1
        else f"{p:.{2 - math.floor(math.log10(1 - p))}f}".rstrip("0")
    )


def span(interval: Interval | None, digits: int = 3) -> str:
    if interval is None:
        return ""
    if max(map(abs, interval)) < 2 * 10**-digits:
        return f"[{figure(interval[0], digits)}, {figure(interval[1], digits)}]"
    return f"[{interval[0]:.{digits}f}, {interval[1]:.{digits}f}]"


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):.10g}%"


def interval_name(report: Any) -> str:
    return f"{level(report.alpha)} {'fixed-sample ' * report.fixed_sample}interval"


def sampled(depths: int) -> list[int]:
    """The first depths, where most traces are, then an even spread to the last."""
    if depths <= 20:
        return list(range(depths))
    return [*range(10), *[9 + (depths - 10) * k // 6 for k in range(1, 7)]]


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
