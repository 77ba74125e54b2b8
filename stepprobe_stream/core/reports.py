"""What every report shares: its forms as a dict, as flat scalars, as text and as HTML."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import msgspec

Interval = tuple[float, float]

SCALAR_DEPTHS = 32
NOT_SCALARS = frozenset(["alpha", "lo", "hi", "depth", "ffs_counts", "time", "label"])


class Report(msgspec.Struct, frozen=True, gc=False):
    """A frozen snapshot. Its keys are its attributes, and an undefined value is None."""

    # A pickle lists the values in order, so a new key goes last and has a default.

    kind: ClassVar[str] = ""  # its row in the table of kinds; a part of a report has none

    def to_dict(self) -> dict[str, Any]:
        """The report in strict JSON types."""
        return msgspec.json.decode(msgspec.json.encode(self), type=dict)

    def scalars(self) -> dict[str, float]:
        """The defined numbers, under flat names that TensorBoard, MLflow and W&B all accept."""
        return dict(_scalars(self))

    def table(self, keys: str | Sequence[str] | None = None, format: str = "markdown") -> str:
        """Some keys, with a row for each group, as `markdown`, `csv` or `latex`."""
        from stepprobe_stream.views.paper import table_of

        return table_of(self, keys, format)

    def __str__(self) -> str:
        from stepprobe_stream.views.text import render

        return render(self)

    def _repr_html_(self) -> str:
        from stepprobe_stream.views.html import render

        return render(self)


def ratio(total: float, count: float) -> float | None:
    return total / count if count else None


def scalar_name(text: str) -> str:
    """A user's name as one harmless part of a scalar's name. Different names stay different."""
    safe = re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", text)[:48]
    return safe if safe == text and text else f"{safe}-{zlib.crc32(text.encode()):08x}"


def _scalars(report: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in msgspec.structs.asdict(report).items():
        if key in NOT_SCALARS or value is None or key.endswith("intervals"):
            continue
        if key.endswith("interval"):
            yield f"{prefix}{key}_low", value[0]
            yield f"{prefix}{key}_high", value[1]
        elif isinstance(value, dict):
            for name, share in value.items():
                yield f"{prefix}{key}/{scalar_name(name)}", share
        elif key in ("by_provenance", "by_class"):
            for row in value:
                name = row.provenance if key == "by_provenance" else str(row.label)
                yield from _scalars(row, f"{prefix}{key}/{scalar_name(name)}/")
        elif isinstance(value, tuple):
            for position, item in enumerate(value if "bins" in key else value[:SCALAR_DEPTHS]):
                yield from _scalar(item, f"{prefix}{key}/{position}")
        else:
            yield from _scalar(value, prefix + key)


def _scalar(value: object, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, msgspec.Struct):
        yield from _scalars(value, name + "/")
    elif isinstance(value, (int, float)):
        yield name, value + 0  # a bool becomes 0 or 1
