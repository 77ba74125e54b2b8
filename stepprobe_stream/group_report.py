"""The reports of several groups, side by side."""

from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from stepprobe_stream.core.reports import Report, scalar_name

LONGEST_PREFIX = 120  # MLflow takes 250 characters in all


class GroupReport(Report, frozen=True):
    """Reads like a dict from each group's key to its report."""

    by: tuple[str, ...]
    reports: dict[Any, Any]
    rejected: int = 0

    def __getitem__(self, key: Any) -> Any:
        if key not in self.reports:  # a UUID and its text are one key
            key = {_as_text(own): own for own in self.reports}.get(_as_text(key), key)
        return self.reports[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.reports)

    def __len__(self) -> int:
        return len(self.reports)

    def keys(self) -> KeysView[Any]:
        return self.reports.keys()

    def values(self) -> ValuesView[Any]:
        return self.reports.values()

    def items(self) -> ItemsView[Any, Any]:
        return self.reports.items()

    def group(self, key: Any) -> dict[str, Any]:
        """The key as field names with their values."""
        key = _as_text(key)
        if len(self.by) > 1:
            return dict(zip(self.by, key, strict=True))
        return {self.by[0] if self.by else "group": list(key) if isinstance(key, tuple) else key}

    def to_dict(self) -> dict[str, Any]:
        groups = [{"group": self.group(key), **report.to_dict()} for key, report in self.items()]
        return {"by": list(self.by), "groups": groups, "rejected": self.rejected}

    def scalars(self) -> dict[str, float]:
        flat = {"rejected": float(self.rejected)}
        used = set()
        for key, report in self.items():
            prefix = "/".join([scalar_name(str(part)) for part in key_parts(key)])
            if len(prefix) > LONGEST_PREFIX or prefix in used:  # as the keys 1 and "1" would be
                prefix = scalar_name(repr(key) + " ")
            used.add(prefix)
            flat |= {f"{prefix}/{name}": value for name, value in report.scalars().items()}
        return flat


def _as_text(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_as_text, key))
    return str(key) if hasattr(key, "urn") else key


def key_parts(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)
