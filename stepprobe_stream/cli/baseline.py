"""Gives each row of traces its deltas from the same model at a baseline quantization."""

from typing import Any

import msgspec

from stepprobe_stream.group_report import GroupReport
from stepprobe_stream.groups import GroupBy
from stepprobe_stream.reading.options import FILE
from stepprobe_stream.traces.report import delta
from stepprobe_stream.traces.tracker import TraceTracker


def with_baseline(report: GroupReport, groups: GroupBy[TraceTracker], quant: str) -> GroupReport:
    def family(key: Any) -> tuple[Any, ...]:
        """What a row shares with its baseline, which usually comes from another file."""
        return tuple(
            v for field, v in report.group(key).items() if field not in ("quantization", FILE)
        )

    baselines: dict[tuple[Any, ...], TraceTracker] = {}
    for key, member in groups.items():
        if report.group(key)["quantization"] == quant:
            pooled = baselines.setdefault(family(key), groups.template.fresh())
            pooled.counts.add_state(member.counts.dump())
    rows = dict(report.reports)
    for key, row in report.items():
        if (baseline := baselines.get(family(key))) is not None:
            rows[key] = msgspec.structs.replace(
                row,
                accuracy_delta=delta(row.accuracy, baseline.accuracy),
                ffs_delta=delta(row.avg_ffs, baseline.avg_ffs),
            )
    return msgspec.structs.replace(report, reports=rows)
