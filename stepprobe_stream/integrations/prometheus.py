"""Reports as Prometheus metrics. docs/prometheus.md lists their names."""

import re
import threading
from collections.abc import Iterator
from typing import Any

import msgspec

from stepprobe_stream.core.errors import UsageError
from stepprobe_stream.core.extras import require
from stepprobe_stream.core.reports import SCALAR_DEPTHS, Report
from stepprobe_stream.group_report import GroupReport

require("prometheus_client", "prometheus")

from prometheus_client import CollectorRegistry, registry, start_http_server  # noqa: E402
from prometheus_client.core import Metric  # noqa: E402

Labels = dict[str, str]
Sample = tuple[str, Labels, float]

COUNTERS = {"n", "n_problems", "check_n", "n_graded", "n_labelled", "n_failed", "ties", "clipped"}
COUNTERS |= {"unscored", "cancelled", "aborted", "expired", "rejected"}
LEFT_OUT = {"lo", "hi", "depth", "provenance", "label", "binning", "names", "ffs_counts"}
RENAMED = {"avg_token_count": "avg_tokens", "time": "now_timestamp_seconds"}
ROWS = {
    "bins": "bin",
    "check_bins": "check_bin",
    "by_provenance": "provenance",
    "by_class": "class",
    "by_depth": "depth",
}
OWN_LABELS = {"bin", "provenance", "class", "depth", "k", "error_type", "hint", "verdict", "winner"}
OWN_LABELS |= {"le", "quantile", "job", "instance"}  # Prometheus's own
FRESH_SECONDS = 2.0


class Collector(registry.Collector):
    """Serves the report of any tracker or `GroupBy`, as of each scrape.

    >>> from prometheus_client import CollectorRegistry
    >>> from stepprobe_stream import ForecastTracker
    >>> duels, metrics = ForecastTracker(), CollectorRegistry()
    >>> metrics.register(Collector(duels))
    >>> duels.update(True, 0.75)
    >>> metrics.get_sample_value("stepprobe_brier")
    0.0625
    """

    def __init__(self, accumulator: Any) -> None:
        self.accumulator = accumulator

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for key, labels, value in _samples_of(self.accumulator.report()):
            name, is_counter = f"stepprobe_{key}", key in COUNTERS
            if name not in families:
                words = f"The report's {key.replace('_', ' ')}, as the manual defines it."
                families[name] = Metric(name, words, "counter" if is_counter else "gauge")
            families[name].add_sample(name + "_total" * is_counter, labels, value)
        yield from families.values()


def _samples_of(report: Report | None) -> Iterator[Sample]:
    if not isinstance(report, GroupReport):
        yield from _samples(report, "", {}) if report else ()
        return
    yield "rejected", {}, report.rejected
    names: list[str] = []
    for field in report.by or ["group"]:
        name = re.sub(r"[^a-z0-9]+", "_", field.lower()).strip("_")
        while name in OWN_LABELS or name in names or not name[:1].isalpha():
            name = f"group_{name}"
        names.append(name)
    used: set[tuple[str, ...]] = set()
    for key, member in report.items():
        labels = _unused(dict(zip(names, map(str, report.group(key).values()), strict=True)), used)
        samples = _samples(member, "", labels)
        yield from (sample for sample in samples if sample[0] != "rejected")


def _samples(report: Any, prefix: str, labels: Labels) -> Iterator[Sample]:
    for key, value in msgspec.structs.asdict(report).items():
        name = prefix + RENAMED.get(key, key)
        if key == "verdict":
            yield "regression", labels, float(value == "worse")
        if key == "drift":  # in a report, whether the alarm is on; here, whether it has fired
            value = report.drift_at is not None if value else None
        if value is None or key in LEFT_OUT or key.endswith("intervals"):
            continue
        if key.endswith("interval"):
            yield f"{name}_low", labels, value[0]
            yield f"{name}_high", labels, value[1]
        elif isinstance(value, str):
            yield name, labels | {key: value}, 1.0
        elif isinstance(value, dict):
            yield from (
                (name, labels | {"error_type": kind}, share) for kind, share in value.items()
            )
        elif key in ROWS:
            used: set[tuple[str, ...]] = set()
            for row in value[: SCALAR_DEPTHS if key == "by_depth" else None]:
                own = _unused(_label_of(row), used)
                yield from _samples(row, f"{prefix}{ROWS[key]}_", labels | own)
        elif isinstance(value, tuple):
            label, first = ("k", 1) if key == "pass_at_k" else ("depth", 0)
            yield from (
                (name, labels | {label: str(at)}, each)
                for at, each in enumerate(value[:SCALAR_DEPTHS], first)
            )
        elif isinstance(value, msgspec.Struct):
            yield from _samples(value, f"{name}_", labels)
        else:
            yield name, labels, float(value)


def _unused(labels: Labels, used: set[tuple[str, ...]]) -> Labels:
    """The keys 1 and "1" differ, so the later one is quoted."""
    while tuple(labels.values()) in used:
        labels = {name: f"'{text}'" for name, text in labels.items()}
    used.add(tuple(labels.values()))
    return labels


def _label_of(row: Any) -> Labels:
    if hasattr(row, "lo"):
        return {"bin": f"{row.lo:.12g}-{row.hi:.12g}"}
    key = row.__struct_fields__[0]
    return {"class" if key == "label" else key: str(getattr(row, key))}


class Server:
    """Serves reports that the reading makes between two batches, so no scraper can hold it up."""

    def __init__(self, host: str, port: int) -> None:
        self.is_wanted, self.latest = False, None
        self.made = threading.Condition()
        metrics = CollectorRegistry()
        metrics.register(Collector(self))
        try:
            self.server, _ = start_http_server(port, host, metrics)
        except OSError as error:
            raise UsageError(
                f"--prometheus: cannot listen on {host}:{port}: {error.strerror}"
            ) from None
        self.server.handle_error = lambda *_: None  # type: ignore[method-assign]  # a scraper's own trouble
        self.server.RequestHandlerClass.timeout = 30  # type: ignore[attr-defined]

    def report(self) -> Any:
        with self.made:
            self.is_wanted = True
            self.made.wait(FRESH_SECONDS)
            return self.latest

    def offer(self, report: Any) -> None:
        with self.made:
            self.is_wanted, self.latest = False, report
            self.made.notify_all()
